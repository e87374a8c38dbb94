"""Other tools' files that are tables, each known by its content."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from reviewtui.answers.turns import content_text
from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow, read_rows
from reviewtui.importers.batch import Batch
from reviewtui.importers.tables.cells import messages_in, with_plain_calls
from reviewtui.importers.tables.columns import ABSENT, cell_at, named, value_at
from reviewtui.text import JsonObject, as_object, listing

_JSON = (".json", ".jsonl", ".ndjson")
_PEEKED_BYTES = 100_000


class Format(NamedTuple):
    name: str
    keys: str  # Paths that one of the first rows has. With ! before it, one that it lacks.
    # The path of each field that the usual names do not find; an empty one leaves it out. `$.` starts at the
    # document. `passed` is the tool's verdict, `preferred` is above 0 if it prefers the first of two answers.
    columns: Mapping[str, str] = {}  # Several paths have spaces between them.
    rows: tuple[str, ...] = ()  # Where in a document the rows may be.
    # Makes the rows a plain table, with a second file or with values worked out from others.
    reshape: Callable[[Path, list[JsonRow], Batch], list[JsonRow]] | None = None
    derived: Callable[[JsonObject], JsonObject] | None = None  # Cells that a row's own others give.
    is_sampled: bool = False  # Equal replies are repeats, not a row logged twice.
    is_agent: bool = False  # Later user messages come from a program, so they are not the case's turns.
    no_answers: str = ""  # Why the file is passed over.

    def as_table(self, path: Path, rows: list[JsonRow], batch: Batch) -> list[JsonRow]:
        if self.derived:
            return [_with(row, self.derived(as_object(row.data))) for row in rows]
        return self.reshape(path, rows, batch) if self.reshape else rows


def _first(data: Any, *paths: str) -> Any:
    """The value at the first of the paths that has one."""
    found = (cell_at(data, path) for path in paths)
    return next((each for each in found if each is not None), None)


def _with(row: JsonRow, cells: dict[str, Any]) -> JsonRow:
    return JsonRow(row.where, row.data | cells) if isinstance(row.data, dict) else row


def _request(row: JsonObject) -> Any:
    return _first(row, "body.messages", "body.input", "body.prompt")


def _requests_in(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as opened:
            if b'"custom_id"' not in (start := opened.read(_PEEKED_BYTES)) or b'"status_code"' in start[:500]:
                return {}
        rows = (row.data for row in read_rows(file, []) if row.has("custom_id", "body"))
        return {str(row["custom_id"]): _request(row) for row in rows}
    except (OSError, InputError):
        return {}


def _requests_for(path: Path, ids: set[str], batch: Batch) -> tuple[Path, dict[str, Any]]:
    """The file with these requests: among those that the user named, else beside the results."""
    beside = sorted(each for each in path.parent.iterdir() if each.suffix.lower() in _JSON)
    for files in (batch.paths, beside):
        found = {file: _requests_in(file) for file in files if file != path and file.is_file()}
        most = max((len(ids & each.keys()) for each in found.values()), default=0)
        if best := [file for file, each in found.items() if 0 < most == len(ids & each.keys())]:
            if any(found[file].get(each) != found[best[0]].get(each) for file in best[1:] for each in ids):
                names = listing([file.name for file in best])
                raise InputError(
                    str(path),
                    f"each of {names} has requests with these ids. Import this file with its own alone.",
                )
            return best[0], found[best[0]]
    return path, {}


def _batch_results(path: Path, rows: list[JsonRow], batch: Batch) -> list[JsonRow]:
    source, requests = _requests_for(path, {str(cell_at(row.data, "custom_id")) for row in rows}, batch)
    models = (cell_at(row.data, "response.body.model") for row in rows)
    model, made = next(filter(None, models), None), []
    for row in rows:
        body = cell_at(row.data, "response.body")
        body = {"model": model, "choices": _output_of(body)} | as_object(body)
        error = _first(row.data, "error.message", "response.body.error.message", "error")
        cells = {"response": {"body": body}, "error": error}
        if requests:
            cells["request"] = requests.get(str(cell_at(row.data, "custom_id")))
            cells["$"] = {"stem": source.stem}
        made.append(_with(row, cells))
    return made


def _output_of(body: Any) -> list[Any] | None:
    """The last message of a reply in the Responses protocol."""
    output = cell_at(body, "output")
    return [each for each in output if cell_at(each, "role")][-1:] if isinstance(output, list) else None


def _harness_samples(path: Path, rows: list[JsonRow], batch: Batch) -> list[JsonRow]:
    if isinstance(cell_at(rows[0].data, "resps.0.0"), list | float):
        raise InputError(str(path), "this task compared likelihoods, so the model wrote no answers.")
    name = re.fullmatch(r"(?:samples_)?(.+?)(?:_(\d{4}-\d\d-\d\dT[-\d.]+))?", path.stem)
    task, date = name.groups() if name else (path.stem, None)
    results = path.with_name(f"results_{date}.json")
    run = [row.data for row in read_rows(results, [])] if results.is_file() else []
    model = _first(run, "0.model_name", f"0.configs.{task}.metadata.model")
    made = []
    for row in rows:
        sent = _first(row.data, "arguments.gen_args_0.arg_0", "arguments.0.0")
        # Each task counts its documents from 0.
        case_id = f"{task}-{cell_at(row.data, 'doc_id')}"
        cells = {"task+doc_id": case_id, "task": batch.options.category or task}
        prompt = sent[0] if isinstance(sent, list) and len(sent) == 1 and isinstance(sent[0], str) else sent
        made.append(_with(row, cells | {"prompt": prompt} | ({"model": model} if model else {})))
    return made


def _arena_answers(path: Path, rows: list[JsonRow], batch: Batch) -> list[JsonRow]:
    file = path.absolute().parent.parent / "question.jsonl"
    questions = read_rows(file, []) if file.is_file() else []
    categories = {str(cell_at(row.data, "uid")): cell_at(row.data, "category") for row in questions}
    if not categories:
        return rows
    return [_with(row, {"category": categories.get(str(cell_at(row.data, "uid")))}) for row in rows]


def _tau2_simulations(path: Path, rows: list[JsonRow], batch: Batch) -> list[JsonRow]:
    tasks = cell_at(rows[0].data, "$.tasks")
    scenarios = {
        str(cell_at(task, "id")): _scenario(task) for task in (tasks if isinstance(tasks, list) else ())
    }
    made = []
    for row in rows:
        messages = list(map(with_plain_calls, messages_in(cell_at(row.data, "messages"))))
        opening = next((each["content"] for each in messages if each["role"] == "user"), None)
        task, trial = str(cell_at(row.data, "task_id")), cell_at(row.data, "trial")
        scenarios[task] = scenarios.get(task) or content_text(opening)
        repeat = trial + 1 if isinstance(trial, int) else None
        made.append(_with(row, {"messages": messages, "scenario": scenarios[task], "repeat": repeat}))
    return made


def _scenario(task: Any) -> str:
    given = cell_at(task, "user_scenario.instructions")
    names = ("reason_for_call", "known_info", "unknown_info", "task_instructions")
    parts = [given.get(name) for name in names] if isinstance(given, dict) else [given]
    return "\n\n".join(filter(None, map(content_text, parts)))


def _mini_messages(row: JsonObject) -> JsonObject:
    return {"messages": [each for each in messages_in(cell_at(row, "messages")) if each["role"] != "exit"]}


def _evalplus_verdict(row: JsonObject) -> JsonObject:
    passed = cell_at(row, "base_status") == "pass" and cell_at(row, "plus_status") in ("pass", None)
    return {"plus_status+base_status": passed}


def _swe_patch(row: JsonObject) -> JsonObject:
    """An agent that left no patch has not solved its task, which is no failed request."""
    return {"model_patch": row["model_patch"] or ""} if "model_patch" in row else {}


TABLE = Format("a table", "")
_NO_PROMPT = "!prompt !question !instruction !input !query"
FORMATS = (
    Format(
        "OpenAI Batch results",
        "custom_id response.body",
        {
            "id": "custom_id",
            "prompt": "request",
            "answer": "response.body.choices",
            "model": "response.body.model",
            "finish_reason": "response.body.choices.0.finish_reason",
            "input_tokens": "response.body.usage.prompt_tokens",
            "output_tokens": "response.body.usage.completion_tokens",
            "error": "error",
        },
        reshape=_batch_results,
    ),
    Format(
        "OpenAI Batch requests",
        "custom_id body !response",
        {"id": "custom_id", "prompt": "request", "answer": ""},
        derived=lambda row: {"request": _request(row)},
    ),
    Format(
        "lm-evaluation-harness",
        "doc_id doc resps arguments",
        {"id": "task+doc_id", "category": "task", "answer": "resps", "passed": "exact_match"},
        reshape=_harness_samples,
    ),
    Format("lm-evaluation-harness", "results configs versions", no_answers="its samples_ files hold them"),
    Format("Arena-Hard", "uid ans_id messages", {"answer": "messages"}, reshape=_arena_answers),
    Format("Arena-Hard", "uid prompt category cluster !model", {"answer": ""}),
    Format("Arena-Hard", "uid prompt category subcategory !model", {"answer": ""}),
    Format("Arena-Hard", "uid judge games", no_answers="its judgements are not imported"),
    Format(
        "LLM Comparator",
        "input_text output_text_a output_text_b",
        {
            "answer": "output_text_a output_text_b",
            "model": "$.models.0.name $.models.1.name",
            "preferred": "score",
        },
        rows=("examples",),
    ),
    Format(
        "DeepEval",
        "input actualOutput",
        {"answer": "actualOutput", "passed": "success", "model": "$.hyperparameters.model"},
        rows=("testRunData.testCases", "testCases"),
    ),
    Format(
        "tau2-bench",
        "task_id messages termination_reason",
        {
            "id": "task_id",
            "prompt": "scenario",
            "answer": "messages",
            "model": "$.info.agent_info.llm",
            "category": "$.info.environment_info.domain_name",
            "cost": "agent_cost",
            "passed": "reward_info.reward",
        },
        rows=("simulations",),
        reshape=_tau2_simulations,
        is_sampled=True,
        is_agent=True,
    ),
    Format(
        "SWE-bench predictions",
        "instance_id model_patch " + _NO_PROMPT,
        {"id": "instance_id", "answer": "model_patch", "prompt": "problem_statement"},
        rows=(".",),
        derived=_swe_patch,
    ),
    Format(
        "mini-swe-agent",
        "messages trajectory_format",
        {
            "id": "instance_id",
            "answer": "messages",
            "model": "info.config.model.model_name",
            "cost": "info.model_stats.instance_cost",
        },
        derived=_mini_messages,
        is_agent=True,
    ),
    # Its prompts differ from model to model, where the instruction and its input do not.
    Format("self-instruct", "prompt instruction input response target", {"prompt": "instruction"}),
    Format(
        "EvalPlus",
        "solution base_status",
        {"answer": "solution", "passed": "plus_status+base_status"},
        rows=("eval",),
        derived=_evalplus_verdict,
        is_sampled=True,
    ),
    Format(
        "EvalPlus",
        "task_id solution !response !output !answer " + _NO_PROMPT,
        {"answer": "solution"},
        is_sampled=True,
    ),
    Format("HumanEval samples", "task_id completion", {"passed": "passed"}, is_sampled=True),
    Format("Ragas", "user_input response retrieved_contexts", {"answer": "response"}),
    Format("Ragas", "user_input response reference_contexts", {"answer": "response"}),
    Format("MMLU-Pro", "question_id question options answer_index pred"),
    Format("reviewtui's own CSV", "case model outcome score prompt answer", {"outcome": "outcome"}),
)


def format_of(rows: list[JsonRow]) -> Format:
    firsts = [row.data for row in rows[:20] if isinstance(row.data, dict)]
    for each in FORMATS:
        for data in firsts:
            fits = (
                (value_at(data, key.lstrip("!")) is ABSENT) == (key[0] == "!") for key in each.keys.split()
            )
            if all(fits) and not (each.columns.get("answer") == "" and named("answer", data)):
                return each
    return TABLE
