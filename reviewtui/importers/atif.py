"""Trajectories in ATIF, the form in which Harbor keeps what an agent did."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.answers.turns import tool_call
from reviewtui.cases.model import Case
from reviewtui.errors import InputError
from reviewtui.files.json_rows import MAX_FILE_BYTES, JsonRow, loads
from reviewtui.importers.batch import Batch, make_answer
from reviewtui.records import Answer, Message
from reviewtui.secrets import blanked, keys_in_environment, secrets_in, without_keys
from reviewtui.text import (
    JsonObject,
    amount,
    as_object,
    digest,
    each_text,
    objects,
    read_text,
    to_json,
    whole_amount,
)

_Content = str | list[JsonObject] | None
_USAGE = {"cost": "cost_usd", "input_tokens": "prompt_tokens", "output_tokens": "completion_tokens"}


class _Call(Struct):
    function_name: str
    tool_call_id: str = ""
    arguments: Any = {}


class _Result(Struct):
    source_call_id: str | None = None
    content: _Content = None
    subagent_trajectory_ref: Any = None
    extra: Any = None


class _Observation(Struct):
    results: list[_Result] = []


class _Step(Struct):
    source: Literal["system", "user", "agent"]
    message: _Content = None
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None
    observation: _Observation | None = None
    metrics: Any = None
    is_copied_context: bool | None = None
    extra: Any = None

    @property
    def results(self) -> list[_Result]:
        return self.observation.results if self.observation else []


class _Agent(Struct):
    name: str
    model_name: str | None = None


class Trajectory(Struct):
    agent: _Agent
    steps: list[_Step]
    final_metrics: Any = None
    continued_trajectory_ref: str | None = None

    def turns(self) -> tuple[str, list[_Step]]:
        """The user's last words before the first reply, and the main agent's steps from that reply on."""
        own = (each for each in self.steps if not as_object(each.extra).get("is_sidechain"))
        steps = [each for each in own if each.source != "system" and not each.is_copied_context]
        # What comes before the user's first words is a warm-up, in which an agent introduces itself.
        steps = list(dropwhile(lambda each: each.source != "user", steps)) or steps
        opening = list(takewhile(lambda each: each.source == "user", steps))
        return _text(opening[-1].message) if opening else "", steps[len(opening) :]

    def total(self, name: str) -> float | None:
        known = [n for each in self.steps if (n := amount(as_object(each.metrics).get(name))) is not None]
        given = amount(as_object(self.final_metrics).get(f"total_{name}"))
        return sum(known) if given is None and known else given


def row_in(path: Path) -> JsonRow:
    return JsonRow(str(path), loads(text_in(path), str(path)))


def text_in(path: Path) -> str:
    if path.is_symlink():  # An agent can leave one in its logs.
        raise InputError(str(path), "this is a link, so it is not read.")
    return read_text(path, MAX_FILE_BYTES)


def whole(path: Path, row: JsonRow) -> Trajectory:
    """The trajectory with its continuations, which lie beside it. Each counts the totals from the start."""
    first, seen = row.as_a(Trajectory), {path.name}
    while name := first.continued_trajectory_ref:
        if name in seen or Path(name).name != name:
            raise InputError(
                row.where, f"'{name}' cannot be its continuation: it must be another file beside it."
            )
        seen.add(name)
        part = row_in(path.parent / name).as_a(Trajectory)
        first = Trajectory(
            first.agent, first.steps + part.steps, part.final_metrics, part.continued_trajectory_ref
        )
    return first


def _text(content: _Content) -> str:
    if not isinstance(content, list):
        return content or ""
    return "\n".join(
        str(part.get("text") or "") if part.get("type") == "text" else f"[{part.get('type')}]"
        for part in content
    )


def _messages(steps: Sequence[_Step]) -> Iterator[Message]:
    has_yielded, said = False, list[str]()
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        text, calls = _text(step.message), step.tool_calls or []
        if step.source == "user":
            # While the agent is at work, only its own program speaks as the user.
            yield from [{"role": "user", "content": text}] * has_yielded
            continue
        has_yielded = not (calls or step.results)
        if has_yielded and following and following.source == "agent":
            said.append(text)  # Some agents' words are a step apart from the call that they lead up to.
            continue
        # Harbor's own words for a call that came with none.
        is_filler = text in (
            "(tool use)",
            *(f"Executed {each.function_name} {each.tool_call_id}" for each in calls),
        )
        made = [tool_call(each.tool_call_id, each.function_name, each.arguments) for each in calls]
        text, said = "\n\n".join(filter(None, (*said, "" if is_filler else text))), []
        yield {"role": "assistant", "content": text} | ({"tool_calls": made} if made else {})
        named = {each.source_call_id for each in step.results}
        waiting = [each.tool_call_id for each in calls if each.tool_call_id not in named]
        # With no ids, results come in the calls' order. One for several calls follows the last.
        del waiting[: -sum(not each.source_call_id for each in step.results)]
        for result in step.results:
            call = result.source_call_id or (waiting.pop(0) if waiting else None)
            flags = as_object(result.extra) or as_object(step.extra if len(calls) == 1 else None)
            error = {"is_error": True} if flags.get("is_error") or flags.get("tool_result_is_error") else {}
            role = {"role": "user"} if call is None else {"role": "tool", "tool_call_id": call, **error}
            yield {**role, "content": _text(result.content)}


def answer_of(
    where: str, model: str, repeat: int, case: Case, parts: Sequence[Trajectory], edit: str = "", **facts: Any
) -> Answer:
    """The steps of these trajectories as one answer. Its text is the last message, and then `edit`."""
    steps = [part.turns()[1] for part in parts]
    thoughts = "\n\n".join(each.reasoning_content for own in steps for each in own if each.reasoning_content)
    messages, texts = [message for own in steps for message in _messages(own)], [thoughts]
    each_text(messages, texts.append)
    texts += (to_json(call["function"]) for each in messages for call in each.get("tool_calls", ()))
    found = secrets_in("\n".join(texts), keys_in_environment())
    if secrets := {each.value for each in found if each.is_certain or each.value not in case.prompt + edit}:
        messages, thoughts = each_text([messages, thoughts], partial(blanked, values=secrets))
    for call in (call["function"] for each in messages for call in each.get("tool_calls", ())):
        call["arguments"] = to_json(call["arguments"])
    has_final = messages and messages[-1]["role"] == "assistant" and "tool_calls" not in messages[-1]
    text = "\n\n".join(filter(None, (messages.pop()["content"] if has_final else "", edit)))
    for ours, theirs in _USAGE.items():
        totals = [total for part in parts if (total := part.total(theirs)) is not None]
        given = sum(totals) if facts.get(ours) is None and totals else facts.get(ours)
        facts[ours] = given if ours == "cost" else whole_amount(given)
    kept = (*messages, {"role": "assistant", "content": text}) if messages else ()
    return make_answer(
        where, model, repeat, text, reasoning=thoughts or None, messages=kept, is_split=True, **facts
    )


def recognises(rows: list[JsonRow]) -> bool:
    return str(as_object(rows[0].data).get("schema_version")).startswith("ATIF")


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    batch.trajectories += [(path, row) for row in rows]


def add_trajectories(batch: Batch) -> None:
    """Adds those that came with no trial. A subagent's or a continuation is no answer of its own."""
    found, parts = [], set[Path]()
    for path, row in batch.trajectories:
        with batch.reporting():
            found.append((path, row, trajectory := whole(path, row)))
            results = (each for step in trajectory.steps for each in step.results)
            refs = (ref for each in results for ref in objects(each.subagent_trajectory_ref))
            others = (row.data.get("continued_trajectory_ref"), *(ref.get("trajectory_path") for ref in refs))
            parts.update(path.parent / str(name) for name in others if name)
    found = [each for each in found if each[0] not in parts]
    names = ["/".join(filter(None, (each.agent.name, each.agent.model_name))) for _, _, each in found]
    for (path, row, trajectory), name in zip(found, names, strict=True):
        with batch.reporting():
            prompt, steps = trajectory.turns()
            if not (prompt.strip() and steps):
                raise InputError(
                    row.where,
                    "it lacks the user's prompt or the agent's reply. Import its trial's folder.",
                )
            batch.require_one_model(row.where, set(names) if batch.options.model else set())
            asked = Case("", batch.category(None, "trajectories"), without_keys(prompt))
            model = batch.model(row.where, name)
            case = batch.add_case(row.where, replace(asked, id=batch.id_for_prompt(asked)))
            repeat = batch.next_attempt(case, model, trial := digest(row.data), path)
            answer = answer_of(
                row.where, model, repeat, case, [trajectory], agent=trajectory.agent.name, trial=trial
            )
            batch.add_answer(row.where, case, answer, asked)
