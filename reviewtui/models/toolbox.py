"""An agent case's tools, in one attempt's own sandboxed folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewtui.cases.model import Case, Check, Tool
from reviewtui.checks.missing import not_installed
from reviewtui.checks.workers import run_built_in, validate
from reviewtui.models.model import RequestError
from reviewtui.sandbox.consent import Permit
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.shell import Shell
from reviewtui.text import JsonObject, to_json

_MAX_ARGUMENTS = 1_000_000
_VALIDATION_SECONDS = 5


def _schema_check(tool: Tool, schema: JsonObject) -> Check:
    return Check("schema", to_json(schema), timeout=min(tool.timeout, _VALIDATION_SECONDS))


def schema_fault(case: Case) -> str | None:
    for tool in case.tools:
        for name, schema in (("parameters", tool.parameters), ("returns", tool.returns)):
            if schema and (verdict := validate(_schema_check(tool, schema))).status == "failed":
                return f"the '{name}' of '{tool.name}' are no JSON Schema: {verdict.output}"
    return None


def breach(tool: Tool, schema: JsonObject, text: str) -> str | None:
    """How JSON text breaks one of the tool's schemas, if it does."""
    verdict = run_built_in(_schema_check(tool, schema), text) if schema else None
    return verdict.output[:1000] if verdict and verdict.status != "passed" else None


def why_not_playable(case: Case, allowed: Permit | None = None) -> str | None:
    """Why a model is not asked this case, if its calls could only fail for a reason of ours."""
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
        """The result for the model. What goes wrong is its feedback, unless a program is missing."""
        if (tool := self._tools.get(name)) is None:
            return f"Error: there is no tool '{name[:100]}'. The tools are: {', '.join(self._tools)}."
        if len(arguments) > _MAX_ARGUMENTS:
            return f"Error: the arguments are longer than {_MAX_ARGUMENTS:,} characters."
        try:
            given = json.loads(arguments.strip() or "{}")
            stdin = to_json(given) + "\n"
            # Refuses NaN, and a number too large to be written again.
            json.dumps(given, allow_nan=False)
        except (ValueError, RecursionError) as error:
            return f"Error: the arguments are not valid JSON: {error}."
        if not isinstance(given, dict):
            return "Error: invalid arguments: they must be a JSON object."
        if (fault := breach(tool, tool.parameters, stdin)) is not None:
            return f"Error: invalid arguments: {fault}"
        ran = self._shell.run(tool.run, self._folder, tool.timeout, stdin, errors=False)
        if ran.exit_code and (program := not_installed(tool.run, ran)):
            raise RequestError(f"The tool '{tool.name}' needs '{program}', which is not installed.")
        if ran.exit_code == 0:
            return ran.output
        how = "did not finish" if ran.exit_code is None else f"failed with exit code {ran.exit_code}"
        return f"Error: the tool {how}.\n{ran.output}".rstrip()


@contextmanager
def toolbox_for(case: Case, shell: Shell | None) -> Iterator[Toolbox | None]:
    if not case.tools or shell is None:
        yield None
        return
    with scratch_folder(case.files) as folder:
        yield Toolbox(case, shell, folder)
