"""tau-bench's result files, which do not name their model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from reviewtui.answers.turns import content_text, tool_call
from reviewtui.cases.model import Case
from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow, loads
from reviewtui.importers.batch import Batch
from reviewtui.importers.chats import asked_in, conversation_answer
from reviewtui.records import OUT_OF_STEPS, Message
from reviewtui.text import to_json

_RESULT = "API output: "


class _Call(Struct):
    name: str
    arguments: Any


class _Action(Struct):
    name: str
    kwargs: Any = None


class _Task(Struct):
    instruction: str
    actions: list[_Action] = []
    outputs: list[str] = []


class _Info(Struct):
    task: _Task | None = None
    error: Any = None
    reward_info: Any = True  # Null if the steps ran out before the conversation ended.


class _Trial(Struct):
    task_id: str | int
    traj: list[Message]
    info: _Info
    reward: float | None = None
    trial: int = 0


def recognises(rows: list[JsonRow]) -> bool:
    return rows[0].has("task_id", "traj")


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    model, trials = batch.model(str(path), None), []
    for row in rows:
        with batch.reporting():
            trials.append((row.where, row.as_a(_Trial)))
    # A trial that failed does not describe its task, so the others come first.
    for where, trial in sorted(trials, key=lambda each: each[1].info.task is None):
        with batch.reporting():
            task, case_id = trial.info.task, batch.case_id(trial.task_id)
            case = batch.known(case_id)
            if task:
                case = batch.add_case(where, _case(case_id, task, trial, path, batch))
            if case is None:
                raise InputError(where, f"no trial describes task {trial.task_id}: {trial.info.error}")
            repeat = trial.trial + 1
            if task is None or not trial.traj:
                batch.add_failure(where, case, model, repeat, str(trial.info.error or "The trial is empty."))
                continue
            ending = OUT_OF_STEPS if trial.info.reward_info is None else None
            answer = conversation_answer(
                where, model, repeat, _with_calls(trial.traj), keeps_messages=True, finish_reason=ending
            )
            ref = batch.add_answer(where, case, answer)
            if trial.reward is not None:
                batch.add_reward(where, case, ref, "tau-bench", trial.reward)


def _with_calls(messages: list[Message]) -> list[Message]:
    """The messages with real tool calls, which the act and react agents write as text."""
    made: list[Message] = []
    for message in messages:
        said = content_text(message.get("content"))
        if made and message.get("role") == "user" and said.startswith(_RESULT):
            thought, _, action = content_text(made[-1].get("content")).rpartition("Action:")
            with suppress(InputError):
                call = JsonRow("", loads(action, "")).as_a(_Call)
                call_id = f"call-{len(made)}"
                calls = [tool_call(call_id, call.name, to_json(call.arguments))]
                made[-1] = {**made[-1], "content": thought.strip(), "tool_calls": calls}
                message = {"role": "tool", "tool_call_id": call_id, "content": said.removeprefix(_RESULT)}
        made.append(message)
    return made


def _case(case_id: str, task: _Task, trial: _Trial, path: Path, batch: Batch) -> Case:
    system = asked_in([*trial.traj[:1], {"role": "user"}]).system
    # The file's name usually holds the model's, which must not show as the category.
    hints = f"{(system or '')[:80]} {path.stem}".lower()
    domain = next((name for name in ("airline", "retail") if name in hints), "tau-bench")
    actions = [action for action in task.actions if action.name != "respond"]
    steps = [f"{number}. `{each.name}` {to_json(each.kwargs)}" for number, each in enumerate(actions, 1)]
    said = [f"\nThe replies must give: {', '.join(task.outputs)}"] if task.outputs else []
    reference = "\n".join([*(steps or ["No tool call is needed."]), *said])
    category = batch.category(None, domain)
    return Case(
        case_id, category, task.instruction, system, reference=reference, reference_steps=len(actions)
    )
