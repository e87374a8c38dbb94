"""promptfoo's results, as JSON or JSON Lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from reviewtui.answers.turns import content_text
from reviewtui.cases.model import Case
from reviewtui.cases.parse import clean_name, name_fault
from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow, loads, rows_of_list
from reviewtui.importers.batch import Batch, make_answer
from reviewtui.importers.chats import annotated, asked_in, is_chat, settings_in, texts_in
from reviewtui.records import Answer, Note, Ref
from reviewtui.text import amount, as_object, digest, objects, whole_amount

_GIVEN_OUTPUT = "providerOutput"  # The model's name for a text that the test itself holds.
_RUBRICS = ("llm-rubric", "g-eval", "model-graded-closedqa")
_REFERENCES = ("equals", "factuality", "model-graded-factuality", "similar")
_REFERENCE_NAMES = ("reference", "expected", "expected_output")
_PROMPT_NAMES = ("prompt", "question", "query", "input", "message")
_PROVIDER_ERROR = 2
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class _Assertion(Struct):
    type: str = ""
    value: Any = None
    config: dict[str, Any] | None = None
    inner: "list[_Assertion] | None" = field(name="assert", default=None)


class _Grading(Struct, rename="camel"):
    passed: bool = field(name="pass", default=False)
    reason: str | None = None
    comment: str | None = None
    assertion: _Assertion | None = None
    component_results: "list[_Grading] | None" = None
    metadata: dict[str, Any] | None = None

    def parts(self) -> Iterator["_Grading"]:
        """This grade, and those within it at any depth."""
        yield self
        for each in self.component_results or ():
            yield from each.parts()


class _Test(Struct):
    description: str | None = None
    vars: dict[str, Any] | None = None
    provider: Any = None
    provider_output: Any = field(name="providerOutput", default=None)
    metadata: dict[str, Any] | None = None
    assertions: list[_Assertion] | None = field(name="assert", default=None)


class _Response(Struct, rename="camel"):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    cost: Any = None
    finish_reason: str | None = None
    token_usage: dict[str, Any] | None = None


class _Result(Struct, rename="camel"):
    provider: dict[str, Any] | str
    prompt: dict[str, Any]
    response: _Response | None = None
    test_case: _Test | None = None
    vars: dict[str, Any] | None = None
    grading_result: _Grading | None = None
    error: Any = None
    failure_reason: int | None = None
    cost: Any = None
    latency_ms: Any = None
    prompt_idx: int = 0
    test_idx: int = 0
    repeat_index: int = 0

    @property
    def provider_name(self) -> str:
        return _name(self.provider)

    @property
    def test(self) -> _Test:
        return self.test_case or _Test()

    @property
    def variables(self) -> dict[str, Any]:
        return self.vars or self.test.vars or {}

    @property
    def grades(self) -> list[_Grading]:
        return list(self.grading_result.parts()) if self.grading_result else []

    @property
    def other_answerer(self) -> str | None:
        """The test's own provider or given output, if that answered in place of the column's provider."""
        test = self.test
        if test.provider_output:
            return _GIVEN_OUTPUT
        if not test.provider:
            return None
        name = _name(test.provider) or "the test's provider"
        kind = test.provider.get("id") if isinstance(test.provider, dict) else test.provider
        # Simulated users and red-team strategies talk to the column's provider.
        is_go_between = str(kind).startswith(("promptfoo:simulated-user", "promptfoo:redteam:"))
        return None if is_go_between or name == self.provider_name else name


def _name(provider: Any) -> str:
    if isinstance(provider, dict):
        return str(provider.get("label") or provider.get("id") or provider.get("modelName") or "")
    return str(provider)


def _results(rows: list[JsonRow]) -> list[JsonRow] | None:
    data = rows[0].data
    for _ in range(2):
        data = data.get("results", data) if isinstance(data, dict) else data
    found = rows_of_list(rows[0].where, data) if isinstance(data, list) else rows
    is_theirs = rows[0].has("evalId", "results") or any(
        row.has("provider", "prompt", "success") and isinstance(row.data["prompt"], dict)
        for row in found[:10]
    )
    return found if is_theirs else None


def recognises(rows: list[JsonRow]) -> bool:
    return _results(rows) is not None


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    config = rows[0].data.get("config") if rows[0].has("results") else None
    results = []
    for row in _results(rows) or ():
        with batch.reporting():
            results.append((row.where, row.as_a(_Result)))
    rendered, entries = _rendered([result for _, result in results]), []
    for where, result in results:
        with batch.reporting():
            entries.append((where, result, _case(result, rendered, path, batch)))
    if not entries:
        raise InputError(str(path), "these promptfoo results hold no answer.")
    names = _model_names([result for _, result, _ in entries if not result.other_answerer])
    others = {str(result.other_answerer) for _, result, _ in entries}
    batch.require_one_model(str(path), set(names.values()) or others)
    wordings = defaultdict(set)
    for _, _, asked in entries:
        wordings[asked.id].add(asked.prompt_hash)
    repeats: dict[tuple[str, str], int] = defaultdict(int)
    given_outputs = set()
    for where, result, asked in sorted(entries, key=lambda each: (each[1].repeat_index, each[1].test_idx)):
        with batch.reporting():
            case_id = _case_id(asked, len(wordings[asked.id]) > 1, batch)
            case = batch.add_case(where, replace(asked, id=case_id))
            if result.other_answerer == _GIVEN_OUTPUT:
                # Every column and repeat holds the same text.
                if (given := (case.id, digest((result.response or _Response()).output))) in given_outputs:
                    continue
                given_outputs.add(given)
            model = _model(where, result, names, batch)
            repeats[case.id, model] = repeat = max(repeats[case.id, model], result.repeat_index) + 1
            if cause := _failure(result):
                batch.add_failure(where, case, model, repeat, cause)
            else:
                answer = _answer(where, result, model, repeat, config, batch)
                _add_grades(where, result, case, batch.add_answer(where, case, answer, asked), batch)


def _model(where: str, result: _Result, names: dict[tuple[str, int], str], batch: Batch) -> str:
    if not (name := result.other_answerer):
        return batch.model(where, names[result.provider_name, result.prompt_idx])
    if fault := name_fault(name):
        raise InputError(where, f"the name of the test's own provider {fault}.")
    # Where a column's model answered too, --model is for that one.
    model = clean_name(name) if names else batch.model(where, name)
    batch.warn_once(
        where, f"a test has its own provider or output: its answer is by '{model}', not the column's model."
    )
    return model


def _case_id(asked: Case, has_other_wordings: bool, batch: Batch) -> str:
    """A test's id. Under several prompt templates it is several cases, which a later run finds again."""
    if not asked.id:
        return batch.id_for_prompt(asked)
    marked = f"{asked.id}-{str(asked.prompt_hash)[:6]}"
    plain = batch.known(asked.id)
    if plain and asked.prompt_hash in (plain.prompt_hash, batch.settings.as_written(plain).prompt_hash):
        return asked.id
    return marked if has_other_wordings or batch.known(marked) else asked.id


def _assertions(result: _Result) -> list[_Assertion]:
    """A test's assertions. Older results have no test, but their grades name what was asserted."""
    graded = (result.grading_result.component_results or []) if result.grading_result else []
    listed = result.test_case.assertions if result.test_case else [each.assertion for each in graded]
    return [each for outer in listed or () if outer for each in outer.inner or [outer]]


def _rendered(results: list[_Result]) -> dict[str, str]:
    """Assertions' values as promptfoo filled them in. A failed request has none, so results share them."""
    return {
        digest([grade.assertion.value, result.variables]): text
        for result in results
        for grade in result.grades
        if grade.assertion
        and grade.assertion.type in (*_RUBRICS, *_REFERENCES)
        and isinstance(text := (grade.metadata or {}).get("renderedAssertionValue"), str)
    }


def _filled(value: Any, variables: dict[str, Any], rendered: dict[str, str]) -> str:
    """An assertion's value with its variables filled in. Empty for a file that older results only name."""
    if rendered and (text := rendered.get(digest([value, variables]))) is not None:
        return text.strip()
    text = _VARIABLE.sub(lambda found: content_text(variables.get(found[1], found[0])), content_text(value))
    return "" if text.startswith("file://") else text.strip()


def _prompt(result: _Result) -> str:
    """What was sent or, where a provider made its own prompt, the variables that it was given."""
    raw = content_text(result.prompt.get("raw"))
    if raw.strip() not in ("", "[prompt stripped]"):
        return raw
    given = {
        name: content_text(value)
        for name, value in result.variables.items()
        if name not in _REFERENCE_NAMES and not name.startswith("_")
    }
    if len(given) == 1 and (name := next(iter(given))) in _PROMPT_NAMES:
        return given[name]
    return "\n".join(f"{name}: {text}" for name, text in given.items()) or raw


def _model_names(results: list[_Result]) -> dict[tuple[str, int], str]:
    """The models' names, by provider and column. A provider listed twice with no label is two models."""
    columns: dict[tuple[str, str], list[int]] = defaultdict(list)
    for name, index, label in sorted(
        {(each.provider_name, each.prompt_idx, str(each.prompt.get("label"))) for each in results}
    ):
        columns[name, label].append(index)
    return {
        (name, index): f"{name} #{number}" if number > 1 else name
        for (name, _), indexes in columns.items()
        for number, index in enumerate(indexes, 1)
    }


def _case(result: _Result, rendered: dict[str, str], path: Path, batch: Batch) -> Case:
    test, variables, raw = result.test, result.variables, _prompt(result)
    notes, assertions = {**variables, **(test.metadata or {})}, _assertions(result)
    try:
        chat = loads(raw, "")
    except InputError:
        chat = None
    references: list[object] = [
        _filled(each.value, variables, rendered) for each in assertions if each.type in _REFERENCES
    ]
    references += [notes.get(name) for name in _REFERENCE_NAMES]
    name = next(iter(texts_in([(test.metadata or {}).get("id"), test.description])), "")
    case = replace(
        asked_in(chat) if is_chat(chat) else Case("", "", raw),
        id="" if name_fault(name) or len(name) > 80 else batch.case_id(name),
        category=batch.category(notes.get("category"), path.stem),
        reference=next(filter(None, map(content_text, references)), None),
    )
    graded = (each for each in assertions if each.type in _RUBRICS)
    rubrics = [_filled(text, variables, rendered) for each in graded for text in texts_in(each.value)]
    commands = [text for each in assertions for text in texts_in((each.config or {}).get("cmd"))]
    return annotated(case, test.metadata or {}, filter(None, rubrics), commands)


def _settings(config: Any, result: _Result) -> dict[str, Any] | None:
    if result.other_answerer and (test := result.test_case):
        is_configured = isinstance(test.provider, dict) and not test.provider_output
        return settings_in(test.provider.get("config")) if is_configured else None
    listed = objects(as_object(config).get("providers"))
    own = [each for each in listed if (each.get("label") or each.get("id")) == result.provider_name]
    return settings_in(own[0].get("config")) if len(own) == 1 else None


def _failure(result: _Result) -> str:
    response = result.response or _Response()
    # The result's own `error` is also set by a failed assertion, so it alone says nothing.
    has_error = response.error or result.failure_reason == _PROVIDER_ERROR
    if response.output is None or (has_error and not response.output):
        return content_text(response.error or result.error) or "The provider gave no output."
    return ""


def _answer(where: str, result: _Result, model: str, repeat: int, config: Any, batch: Batch) -> Answer:
    response = result.response or _Response()
    if response.output == "[output stripped]":
        raise InputError(
            where, "promptfoo left the answer out. Export without PROMPTFOO_STRIP_RESPONSE_OUTPUT."
        )
    if isinstance(response.output, str) and response.output.startswith("Thinking: "):
        batch.warn_once(
            where,
            "promptfoo put the reasoning before the answer, with nothing to show where it ends, "
            "so it is part of the text. 'showThinking: false' in the provider's config leaves it out.",
        )
    usage = response.token_usage or {}
    took_no_time = response.cached or result.other_answerer == _GIVEN_OUTPUT
    return make_answer(
        where,
        model,
        repeat,
        content_text(response.output),
        finish_reason=response.finish_reason,
        cost=amount(response.cost) or amount(result.cost) or None,  # It writes 0 where it knows no price.
        latency_ms=None if took_no_time else amount(result.latency_ms),
        input_tokens=whole_amount(usage.get("prompt")) or None,
        output_tokens=whole_amount(usage.get("completion")) or None,
        settings=_settings(config, result),
    )


def _add_grades(where: str, result: _Result, case: Case, ref: Ref, batch: Batch) -> None:
    if grading := result.grading_result:
        parts = grading.component_results or ([grading] if grading.assertion else [])
        rated = [each for each in parts if each.assertion and each.assertion.type == "human"]
        if any((each.metadata or {}).get("graderError") for each in result.grades):
            batch.warn_once(where, "where promptfoo's grader failed to run, the answer has no label.")
        elif automatic := [each for each in parts if each not in rated]:
            passed = all(each.passed for each in automatic) if rated else grading.passed
            reason = "; ".join(each.reason or "" for each in automatic)
            batch.add_score(where, case, ref, "promptfoo", passed, reason)
        # A rating from the viewer names no criterion and no person, so it becomes a note and not a mark.
        for each in rated:
            text = f"Rated {'pass' if each.passed else 'fail'}. {each.comment or grading.comment or ''}"
            batch.add_record(where, case, Note(ref=ref, by="promptfoo's viewer", text=text.strip()))
