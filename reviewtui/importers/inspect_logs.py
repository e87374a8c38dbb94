"""Inspect AI's logs: a zip archive (.eval), or one JSON file."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.cases.model import Case
from reviewtui.errors import InputError
from reviewtui.importers.batch import Batch
from reviewtui.importers.chats import (
    annotated,
    asked_in,
    conversation_answer,
    settings_in,
    texts_in,
    tools_in,
)
from reviewtui.importers.documents import Row, items, loads
from reviewtui.messages import content_text
from reviewtui.records import Message
from reviewtui.text import MB, amount, to_json, whole_amount

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MAX_UNPACKED = 2000 * MB
MAX_MEMBER = 100 * MB
_ATTACHED = "attachment://"
_GRADES = {
    "c": True,
    "i": False,
    "p": False,
    "n": False,
    "yes": True,
    "no": False,
    "true": True,
    "false": False,
}


class _Run(Struct):
    task: str
    model: str


class _Header(Struct):
    eval: _Run
    plan: dict[str, Any] = {}
    status: str = "started"


class _Sample(Struct):
    id: str | int
    input: str | list[Message]
    epoch: int = 1
    target: Any = None
    messages: list[Message] = []
    output: dict[str, Any] | None = None
    scores: dict[str, dict[str, Any]] | None = None
    metadata: dict[str, Any] | None = None
    model_usage: dict[str, dict[str, Any]] = {}
    attachments: dict[str, str] = {}
    events: list[dict[str, Any]] | None = None
    error: dict[str, Any] | None = None
    limit: Any = None
    working_time: float | None = None


def recognises(rows: list[Row]) -> bool:
    return rows[0].has("eval", "version") or rows[0].has("eval", "samples")


def read(path: Path, rows: list[Row], batch: Batch) -> None:
    samples = rows[0].data.get("samples")
    _log(rows[0], items(str(path), samples if isinstance(samples, list) else []), batch)


def read_archive(path: Path, batch: Batch) -> None:
    def rows(names: Iterable[str]) -> Iterator[Row]:
        for name in names:
            with batch.reporting():
                yield Row(f"{path}, {name}", loads(archive.read(name), f"{path}, {name}"))

    try:
        with zipfile.ZipFile(path) as archive:
            # The library never unpacks more than a member declares.
            sizes = [member.file_size for member in archive.infolist()]
            if sum(sizes) > MAX_UNPACKED or max(sizes, default=0) > MAX_MEMBER:
                limits = f"{MAX_UNPACKED // MB:,} MB unpacked, and {MAX_MEMBER // MB} MB for one file in it"
                raise InputError(str(path), f"the archive is over its limits: {limits}.")
            names = dict.fromkeys(archive.namelist())
            # A run that was cut off has only its journal.
            header = next(
                rows(name for name in ("header.json", "_journal/start.json") if name in names), None
            )
            if header is None:
                raise InputError(
                    str(path), "this archive is not an Inspect log. Save a spreadsheet as CSV first."
                )
            _log(
                header,
                rows(name for name in names if name.startswith("samples/") and name.endswith(".json")),
                batch,
            )
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(str(path), f"the archive is damaged: {error}.") from None


def _log(top: Row, samples: Iterable[Row], batch: Batch) -> None:
    header, unanswered, found = top.as_a(_Header), [], False
    if header.status in ("cancelled", "error"):
        batch.warn(top.where, f"the run's status is '{header.status}', so it may lack samples.")
    model = batch.model(top.where, header.eval.model)
    for row in samples:
        found = True
        with batch.reporting():
            sample = row.as_a(_Sample)
            messages = [_message(each, sample.attachments) for each in sample.messages]
            generated = [
                each.get("role") == "assistant" and each.get("source") != "input" for each in sample.messages
            ]
            if any(generated) and not sample.error and not (sample.output or {}).get("error"):
                _answer(row.where, header, sample, messages, generated.index(True), batch)
            else:
                unanswered.append((row.where, replace(sample, events=None)))
    # These come last, since a sample that failed early has not got its whole prompt.
    for where, sample in unanswered:
        with batch.reporting():
            given = (
                [{"role": "user", "content": sample.input}] if isinstance(sample.input, str) else sample.input
            )
            opening = [_message(each, sample.attachments) for each in given]
            case = batch.known(batch.case_id(sample.id)) or batch.add_case(
                where, _case(header, sample, opening, batch)
            )
            cause = (
                (sample.error or {}).get("message")
                or (sample.output or {}).get("error")
                or "The sample has no reply."
            )
            batch.add_failure(where, case, model, sample.epoch, str(cause))
    if not found:
        raise InputError(top.where, "this Inspect log holds no samples.")


def _message(message: Message, attachments: dict[str, str]) -> Message:
    """In OpenAI's form."""

    def resolved(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(resolved, value))
        if isinstance(value, dict) and value.get("type") == "image":
            return {"type": "image_url", "image_url": {"url": resolved(value.get("image"))}}
        if isinstance(value, dict):
            return {name: resolved(each) for name, each in value.items() if each is not None}
        is_attached = isinstance(value, str) and value.startswith(_ATTACHED)
        return attachments.get(value.removeprefix(_ATTACHED), value) if is_attached else value

    made = resolved({name: message.get(name) for name in ("role", "content", "tool_call_id", "reasoning")})
    if isinstance(error := message.get("error"), dict):
        made["content"] = f"Error: {error.get('message')}\n{content_text(made.get('content'))}".strip()
    if isinstance(calls := resolved(message.get("tool_calls")), list) and calls:
        made["tool_calls"] = [
            {
                "id": call.get("id"),
                "type": "function",
                "function": {"name": call.get("function"), "arguments": to_json(call.get("arguments", {}))},
            }
            for call in calls
            if isinstance(call, dict)
        ]
    return dict(made)


def _case(header: _Header, sample: _Sample, opening: list[Message], batch: Batch) -> Case:
    notes = sample.metadata or {}
    case = replace(
        asked_in(opening),
        id=batch.case_id(sample.id),
        category=batch.category(notes.get("category"), header.eval.task.rpartition("/")[2]),
        reference="\n".join(texts_in(sample.target)) or None,
        reference_steps=whole_amount(notes.get("reference_steps")),
        tools=tools_in(next((event["tools"] for event in sample.events or () if event.get("tools")), None)),
    )
    return annotated(case, notes)


def _answer(
    where: str, header: _Header, sample: _Sample, messages: list[Message], first: int, batch: Batch
) -> None:
    asked = _case(header, sample, messages[:first], batch)
    case = batch.add_case(where, asked)
    if any(each.get("role") == "assistant" for each in messages[:first]):
        system = [{"role": "system", "content": asked.system}] if asked.system else []
        messages = [*system, {"role": "user", "content": asked.prompt}, *messages[first:]]
    output = sample.output or {}
    usage = sample.model_usage.get(header.eval.model) or output.get("usage") or {}
    # Inspect counts cached input apart.
    inputs = [whole_amount(usage.get(f"input_tokens{part}")) for part in ("", "_cache_read", "_cache_write")]
    is_one_reply = sum(each.get("role") == "assistant" for each in messages) == 1
    seconds = amount(output.get("time") if is_one_reply else sample.working_time)
    stopped = next(
        (each.get("stop_reason") for each in output.get("choices") or () if isinstance(each, dict)), None
    )
    answer = conversation_answer(
        where,
        batch.model(where, header.eval.model),
        sample.epoch,
        messages,
        finish_reason="max_steps" if sample.limit else stopped and str(stopped),
        cost=amount(usage.get("total_cost")),
        latency_ms=None if seconds is None else round(1000 * seconds, 1),
        input_tokens=None if inputs[0] is None else sum(filter(None, inputs)),
        output_tokens=whole_amount(usage.get("output_tokens")),
        settings=settings_in(header.plan.get("config")),
    )
    ref = batch.add_answer(where, case, answer, asked)
    scores = {
        name: score
        for name, score in (sample.scores or {}).items()
        if _passed(score.get("value")) is not None
    }
    if scores:
        reason = "; ".join(
            f"{name}: {each['value']} {each.get('explanation') or ''}".strip()
            for name, each in scores.items()
        )
        batch.add_score(
            where, case, ref, "inspect", all(_passed(each["value"]) for each in scores.values()), reason
        )


def _passed(value: Any) -> bool | None:
    """None for a score on a scale of its own."""
    if isinstance(value, str):
        return _GRADES.get(value.lower())
    return value == 1 if isinstance(value, int | float) and 0 <= value <= 1 else None
