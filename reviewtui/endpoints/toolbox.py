"""An agent case's tools, in one attempt's own sandboxed folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reviewtui.cases.model import Case, Tool
from reviewtui.checks.consent import Permit
from reviewtui.checks.sandbox import Shell, scratch_folder
from reviewtui.text import to_json

MAX_ARGUMENTS = 1_000_000


def _validator(tool: Tool) -> Any:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    # With an empty registry, a $ref is never fetched.
    return validators.validator_for(tool.parameters, Draft202012Validator)(
        tool.parameters, registry=Registry()
    )


def schema_fault(case: Case) -> str | None:
    for tool in case.tools:
        from jsonschema import SchemaError

        try:
            _validator(tool).check_schema(tool.parameters)
        except (SchemaError, TypeError, AttributeError) as error:
            return f"the 'parameters' of '{tool.name}' are no JSON Schema: {getattr(error, 'message', error)}"
    return None


def why_not_playable(case: Case, allowed: Permit | None = None) -> str | None:
    """A model is not asked if its calls could only fail for a reason of ours."""
    if case.prompt_hash is None:
        return "the prompt is still to be filled in."
    if not all(tool.run for tool in case.tools) or (case.reference_steps and not case.tools):
        return "an agent case needs 'tools', each with a 'run' command."
    refusals = (allowed.refusals.get(tool.run) for tool in case.tools) if allowed else ()
    return schema_fault(case) or next(filter(None, refusals), None)


class Toolbox:
    def __init__(self, case: Case, shell: Shell, folder: Path) -> None:
        self._tools, self._shell, self._folder = {tool.name: tool for tool in case.tools}, shell, folder

    def call(self, name: str, arguments: str) -> str:
        """The result for the model. Whatever goes wrong is its feedback."""
        if (tool := self._tools.get(name)) is None:
            return f"Error: there is no tool '{name[:100]}'. The tools are: {', '.join(self._tools)}."
        if len(arguments) > MAX_ARGUMENTS:
            return f"Error: the arguments are longer than {MAX_ARGUMENTS:,} characters."
        try:
            given = json.loads(arguments.strip() or "{}", parse_constant=_refuse)
            fault = _fault(tool, given)
            stdin = to_json(given) + "\n"
        except (ValueError, RecursionError) as error:
            return f"Error: the arguments are not valid JSON: {error}."
        if fault:
            return f"Error: invalid arguments: {fault[:1000]}"
        ran = self._shell.run(tool.run, self._folder, tool.timeout, stdin, errors=False)
        if ran.exit_code == 0:
            return ran.output
        how = "did not finish" if ran.exit_code is None else f"failed with exit code {ran.exit_code}"
        return f"Error: the tool {how}.\n{ran.output}".rstrip()


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")


def _fault(tool: Tool, given: object) -> str | None:
    from referencing.exceptions import Unresolvable

    if not isinstance(given, dict):
        return "they must be a JSON object."
    try:
        errors = list(_validator(tool).iter_errors(given))
    except Unresolvable as error:
        return f"the tool's schema refers to '{error.ref}', which is not in it."
    places = ((error.json_path.removeprefix("$").removeprefix("."), error.message) for error in errors[:5])
    return "; ".join(f"{place}: {message}" if place else message for place, message in places) or None


@contextmanager
def toolbox_for(case: Case, shell: Shell | None) -> Iterator[Toolbox | None]:
    if not case.tools or shell is None:
        yield None
        return
    with scratch_folder(case.files) as folder:
        yield Toolbox(case, shell, folder)
