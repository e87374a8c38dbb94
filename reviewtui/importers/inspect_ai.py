"""Inspect AI's logs: a zip archive (.eval), or one JSON file."""

import math
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from reviewtui.answers.turns import content_text, tool_call
from reviewtui.cases.model import Case
from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow, loads, rows_of_list
from reviewtui.importers.batch import Batch
from reviewtui.importers.chats import (
    annotated,
    asked_in,
    conversation_answer,
    settings_in,
    texts_in,
    tools_in,
)
from reviewtui.records import OUT_OF_STEPS, Answer, Message, Ref
from reviewtui.text import MB, amount, each_text, objects, to_json, whole_amount

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MAX_UNPACKED = 2000 * MB
MAX_MEMBER = 100 * MB
_DAMAGE = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, OSError, ValueError)
_ATTACHED = ("attachment://", "tc://")  # The second is in the first logs.


def _chat_message(message: Message, attachments: dict[str, str]) -> Message:
    """One of Inspect's messages in OpenAI's chat form."""
    names = ("role", "content", "tool_call_id", "reasoning")
    made = {name: _resolved(message[name], attachments) for name in names if message.get(name) is not None}
    if isinstance(made.get("content"), list):
        made["content"] = list(map(_part, made["content"]))
    error = message.get("error") or message.get("tool_error")
    if cause := error.get("message") if isinstance(error, dict) else error:
        made["content"] = f"Error: {cause}\n{content_text(made.get('content'))}".strip()
    if isinstance(calls := _resolved(message.get("tool_calls"), attachments), list) and calls:
        made["tool_calls"] = [
            tool_call(call.get("id"), call.get("function"), to_json(call.get("arguments", {})))
            for call in objects(calls)
        ]
    return made


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """The value with its long texts and images, which the log keeps apart, put back in."""

    def whole(text: str) -> str:
        return attachments.get(text.partition("://")[2], text) if text.startswith(_ATTACHED) else text

    return each_text(value, whole)


def _part(part: Any) -> Any:
    if not isinstance(part, dict):
        return {"type": "text", "text": content_text(part)}
    kind = part.get("type", "text")
    if kind == "image":
        return {"type": "image_url", "image_url": {"url": part.get("image")}}
    if kind in ("text", "reasoning"):
        return {name: each for name, each in part.items() if each is not None} | {"type": kind}
    # Audio, video, documents and a provider's own tools cannot be shown.
    return {"type": "text", "text": f"[{kind}]"}


# The model calls among a sample's events.


class _Choice(Struct):
    message: Message | None = None
    stop_reason: Any = None


class _Output(Struct):
    choices: list[_Choice] | None = None
    completion: str | None = None
    usage: dict[str, Any] | None = None
    time: Any = None
    error: Any = None

    @property
    def first(self) -> _Choice:
        return self.choices[0] if self.choices else _Choice()


class _Call(Struct):
    model: str = ""
    role: str | None = None
    input: list[Message] = []
    input_refs: list[tuple[int, int]] | None = None  # Ranges of the sample's pool of messages.
    tools: Any = None
    output: _Output = field(default_factory=_Output)
    error: Any = None
    pending: bool | None = None

    @property
    def has_reply(self) -> bool:
        return bool(self.output.first.message) and not (self.error or self.output.error or self.pending)


def _calls_in(where: str, events: Iterable[dict[str, Any]]) -> tuple[list[_Call], list[_Call]]:
    """The solver's calls and the graders'.

    A grader's lie within a scorer's span or, in older logs, between the two ends of its step.
    """
    solving, grading = list[_Call](), list[_Call]()
    spans, is_in_step = set[str](), False
    for event in events:
        kind, is_scorer = event.get("event"), event.get("type") in ("scorer", "scorers")
        if kind == "span_begin" and (is_scorer or str(event.get("parent_id")) in spans):
            spans.add(str(event.get("id")))
        elif kind == "step" and is_scorer:
            is_in_step = event.get("action") == "begin"
        elif kind == "model":
            call = JsonRow(where, event).as_a(_Call)
            is_graders = is_in_step or str(event.get("span_id")) in spans or call.role == "grader"
            (grading if is_graders else solving).append(call)
    return solving, grading


def _total_usage(calls: Iterable[_Call]) -> dict[str, float]:
    total: dict[str, float] = {}
    for call in calls:
        for name, given in (call.output.usage or {}).items():
            if (count := amount(given)) is not None:
                total[name] = total.get(name, 0) + count
    return total


def _conversation(calls: Iterable[_Call], pool: list[Message], attachments: dict[str, str]) -> list[Message]:
    """One conversation out of several calls: the messages that each added, and then its reply."""

    def gist(message: Message) -> tuple[Any, str]:
        return message.get("role"), content_text(_chat_message(message, attachments).get("content"))

    messages: list[Message] = []
    before: list[Message] = []
    for call in calls:
        given = call.input or [each for start, end in call.input_refs or () for each in pool[start:end]]
        shared = 0
        for old, new in zip(before, given, strict=False):
            if old != new and gist(old) != gist(new):
                break
            shared += 1
        before = [*given, {"role": "assistant", **(call.output.first.message or {})}]
        messages += before[shared:]
    return [_chat_message(each, attachments) for each in messages]


# Scores, which become a judge's labels.

_GRADES = {"c": 1, "yes": 1, "true": 1, "p": 0.5, "i": 0, "n": 0, "no": 0, "false": 0}


class _Scored(NamedTuple):
    where: str
    case: Case
    ref: Ref
    scores: dict[str, dict[str, Any]]


def _add_scores(where: str, scored: list[_Scored], batch: Batch) -> None:
    credits = [{name: _credit(score.get("value")) for name, score in each.scores.items()} for each in scored]
    given = [(name, credit) for each in credits for name, credit in each.items() if not math.isnan(credit)]
    # On a scale from 1 to 5, a 1 is no pass.
    scales = {name for name, credit in given if not 0 <= credit <= 1}
    partial = {name for name, credit in given if 0 < credit < 1} - scales
    for kind, names in (("scores", scales), ("partial scores", partial)):
        for name in sorted(names):
            batch.warn(where, f"the {kind} of '{name}' say neither pass nor fail, so they are not imported.")
    for (place, case, ref, scores), credit in zip(scored, credits, strict=True):
        kept = {name: each for name, each in scores.items() if name not in scales and credit[name] in (0, 1)}
        reasons = (
            f"{name}: {each['value']} {each.get('explanation') or ''}".strip() for name, each in kept.items()
        )
        if kept:
            passed = all(credit[name] for name in kept)
            batch.add_score(place, case, ref, "inspect", passed, "; ".join(reasons))


def _credit(value: Any) -> float:
    """A score as the number that Inspect takes it for: NaN if unscored, infinite if it is no number."""
    if value is None:
        return math.nan
    with suppress(TypeError, ValueError, OverflowError):
        return float(_GRADES.get(value.lower(), value) if isinstance(value, str) else value)
    return math.inf


# The log and its samples.


class _Run(Struct):
    task: str
    model: str


class _Header(Struct):
    eval: _Run
    plan: dict[str, Any] = {}
    status: str = "started"


class _Pools(Struct):
    messages: list[Message] = []


class _Transcript(Struct):
    events: list[dict[str, Any]] = []
    content: dict[str, str] = {}


class _Sample(Struct):
    id: str | int
    input: str | list[Message]
    epoch: int = 1
    target: Any = None
    messages: list[Message] = []
    output: _Output | None = None
    scores: dict[str, dict[str, Any]] | None = None
    score: dict[str, Any] | None = None  # In the first logs.
    metadata: dict[str, Any] | None = None
    model_usage: dict[str, dict[str, Any]] = {}
    attachments: dict[str, str] = {}
    events: list[dict[str, Any]] | None = None
    error: dict[str, Any] | None = None
    events_data: _Pools | None = None
    message_pool: list[Message] | None = None  # In the first logs that had a pool.
    transcript: _Transcript = field(default_factory=_Transcript)  # In the first logs.
    invalidation: Any = None
    limit: Any = None
    working_time: float | None = None

    def __post_init__(self) -> None:
        """Brings it to the present form, with attachments put back in all but its messages and events."""
        self.attachments = self.attachments or self.transcript.content
        self.events = self.events or self.transcript.events
        self.input, self.target, self.metadata = self.resolved([self.input, self.target, self.metadata])

    def resolved(self, value: Any) -> Any:
        return _resolved(value, self.attachments)

    def chat(self, messages: Iterable[Message]) -> list[Message]:
        return [_chat_message(each, self.attachments) for each in messages]


def recognises(rows: list[JsonRow]) -> bool:
    return rows[0].has("eval", "version") or rows[0].has("eval", "samples")


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    samples = rows[0].data.get("samples")
    _log(rows[0], rows_of_list(str(path), samples if isinstance(samples, list) else []), batch)


def read_archive(path: Path, batch: Batch) -> None:
    def rows(names: Iterable[str]) -> Iterator[JsonRow]:
        for name in names:
            with batch.reporting():
                yield JsonRow(f"{path}, {name}", loads(archive.read(name), f"{path}, {name}"))

    try:
        with zipfile.ZipFile(path) as archive:
            # The library never unpacks more than a member declares.
            sizes = [member.file_size for member in archive.infolist()]
            if sum(sizes) > MAX_UNPACKED or max(sizes, default=0) > MAX_MEMBER:
                limits = f"{MAX_UNPACKED // MB:,} MB unpacked, and {MAX_MEMBER // MB} MB for one file in it"
                raise InputError(str(path), f"the archive is over its limits: {limits}.")
            names = dict.fromkeys(archive.namelist())
            # A run that was cut off has only its journal.
            headers = (name for name in ("header.json", "_journal/start.json") if name in names)
            if (header := next(rows(headers), None)) is None:
                raise InputError(str(path), "this archive is not an Inspect log. Unpack it.")
            samples = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
            _log(header, rows(samples), batch)
    except _DAMAGE as error:
        raise InputError(str(path), f"the archive is damaged: {error}.") from None


def _log(top: JsonRow, samples: Iterable[JsonRow], batch: Batch) -> None:
    header, unanswered, found, invalidated = top.as_a(_Header), [], False, 0
    if header.status in ("cancelled", "error"):
        batch.warn(top.where, f"the run's status is '{header.status}', so it may lack samples.")
    model, scored = batch.model(top.where, header.eval.model), []
    for row in samples:
        found = True
        with batch.reporting():
            sample = row.as_a(_Sample)
            if sample.invalidation is not None:
                invalidated += 1
                continue
            attempt = _Attempt(row.where, header, sample, batch)
            if attempt.messages and not (sample.error or attempt.output.error):
                case = batch.add_case(row.where, attempt.asked)
                ref = batch.add_answer(row.where, case, attempt.answer(model), attempt.asked)
                scores = sample.scores or ({"score": sample.score} if sample.score else {})
                scored.append(_Scored(row.where, case, ref, sample.resolved(scores)))
            else:
                unanswered.append((row.where, attempt.asked, sample.epoch, attempt.cause()))
    _add_scores(top.where, scored, batch)
    if invalidated:
        batch.warn(top.where, f"samples that were invalidated in Inspect are left out: {invalidated:,}.")
    # These come last, since a sample that failed early has not got its whole prompt.
    for where, asked, epoch, cause in unanswered:
        with batch.reporting():
            known = batch.known(asked.id)
            case = known if known and asked.prompt.strip() in known.prompt else batch.add_case(where, asked)
            batch.add_failure(where, case, model, epoch, cause)
    if not found:
        raise InputError(top.where, "this Inspect log holds no samples.")


def _opening(asked: Case) -> list[Message]:
    system = [{"role": "system", "content": asked.system}] if asked.system else []
    return [*system, {"role": "user", "content": asked.prompt}]


class _Attempt:
    """One sample: what was asked, and the conversation that the run's model had."""

    def __init__(self, where: str, header: _Header, sample: _Sample, batch: Batch) -> None:
        self.where, self.header, self.sample = where, header, sample
        self.output = sample.output or _Output()
        self.solving, self.grading = _calls_in(where, sample.events or ())
        self.own = [call for call in self.solving if call.model == header.eval.model]
        self.messages = sample.chat(sample.messages)
        generated = [
            each.get("role") == "assistant" and each.get("source") != "input" for each in sample.messages
        ]
        first = [*generated, True].index(True)
        self.asked = self._case(self.messages[:first], batch)
        if not any(generated):
            self.messages = self._replies_elsewhere()
        elif any(each.get("role") == "assistant" for each in self.messages[:first]):
            self.messages[:first] = _opening(self.asked)

    def _case(self, opening: list[Message], batch: Batch) -> Case:
        sample, notes = self.sample, self.sample.metadata or {}
        tools = next((call.tools for call in self.solving if call.tools), None)
        given = [{"role": "user", "content": sample.input}] if isinstance(sample.input, str) else sample.input
        case = replace(
            asked_in(opening or sample.chat(given)),
            id=batch.case_id(sample.id),
            category=batch.category(notes.get("category"), self.header.eval.task.rpartition("/")[2]),
            reference="\n".join(texts_in(sample.target)) or None,
            reference_steps=whole_amount(notes.get("reference_steps")),
            tools=tools_in(sample.resolved(tools)),
        )
        return annotated(case, notes)

    def _replies_elsewhere(self) -> list[Message]:
        """The conversation of a solver that called the model itself, and left the sample's messages alone."""
        sample, replied = self.sample, [call for call in self.own if call.has_reply]
        pool = sample.events_data.messages if sample.events_data else sample.message_pool or []
        messages = _conversation(replied, pool, sample.attachments)
        # Its output is what was scored, and may be put together from several replies.
        final = _chat_message(self.output.first.message or {}, sample.attachments)
        text = content_text(final.get("content"))
        is_new = text and not (messages and text == content_text(messages[-1].get("content")))
        if is_new and (replied or not self.solving):
            return [*(messages or _opening(self.asked)), {**final, "role": "assistant"}]
        return messages

    def cause(self) -> str:
        error = (self.sample.error or {}).get("message") or self.output.error
        if not error and (others := sorted({call.model for call in self.solving if call.has_reply})):
            return f"The sample has no reply from the run's model, only from {', '.join(others)}."
        return content_text(self.sample.resolved(error)) or "The sample has no reply."

    def _usage(self, is_one_reply: bool) -> dict[str, Any]:
        """What the answer used. The sample's total for a model also counts that model's work as a grader."""
        model, own, last = self.header.eval.model, _total_usage(self.own), self.output.usage
        if any(call.model == model for call in self.grading) or (is_one_reply and last and not self.solving):
            return own or (last if is_one_reply else None) or {}
        return self.sample.model_usage.get(model) or own or last or {}

    def answer(self, model: str) -> Answer:
        sample, messages, output = self.sample, self.messages, self.output
        if self.own and not output.choices and not output.completion:
            output = self.own[-1].output
        replies = [index for index, each in enumerate(messages) if each.get("role") == "assistant"]
        is_one_reply = len(replies) == 1
        usage = self._usage(is_one_reply)
        # Inspect counts cached input apart.
        inputs = [
            whole_amount(usage.get(f"input_tokens{end}")) for end in ("", "_cache_read", "_cache_write")
        ]
        seconds = amount(output.time if is_one_reply else sample.working_time)
        if seconds and not is_one_reply:
            seconds = amount(seconds - sum(amount(call.output.time) or 0 for call in self.grading))
        completion = sample.resolved(output.completion or "")
        return conversation_answer(
            self.where,
            model,
            sample.epoch,
            messages,
            # An agent may hand in its answer through a tool.
            submitted=completion if any(each.get("tool_calls") for each in messages) else "",
            # A solver may have sent other words than the sample's, and those are kept.
            keeps_messages=self.asked.is_for_agents
            or (replies[0] > 0 and asked_in(messages[: replies[0]]).prompt != self.asked.prompt),
            finish_reason=OUT_OF_STEPS if sample.limit else content_text(output.first.stop_reason) or None,
            cost=amount(usage.get("total_cost")),
            latency_ms=None if seconds is None else round(1000 * seconds, 1),
            input_tokens=None if inputs[0] is None else sum(filter(None, inputs)),
            output_tokens=whole_amount(usage.get("output_tokens")),
            settings=settings_in(self.header.plan.get("config")),
        )
