"""Harbor's jobs: a folder for each trial, with its result, its trajectory and the verifier's files."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from reviewtui.answers.edits.scan import checkout_diff
from reviewtui.cases.model import UNKNOWN_PROMPT, Case
from reviewtui.errors import InputError
from reviewtui.files.bounds import links_out
from reviewtui.files.json_rows import JsonRow
from reviewtui.files.names import files_under, portable_name
from reviewtui.importers import atif
from reviewtui.importers.batch import Batch
from reviewtui.records import OUT_OF_TIME
from reviewtui.secrets import keys_in_environment, secrets_in, without_keys
from reviewtui.text import JsonObject, amount, as_object, digest

_OURS = "reviewtui/"
_TIMED_OUT = "AgentTimeoutError"
# Harbor hands these the instruction as it is. Others wrap it in words of their own.
_UNWRAPPED = ("claude-code", "codex", "gemini-cli", "opencode")
_SET_UP = (
    "import_path",
    "kwargs",
    "skills",
    "mcp_servers",
    "base_url",
    "load_trajectory",
    "resume_trajectory",
)
_USAGE = {"cost": "cost_usd", "input_tokens": "n_input_tokens", "output_tokens": "n_output_tokens"}


class _Span(Struct):
    started_at: datetime | None = None
    finished_at: datetime | None = None


class _Exception(Struct):
    exception_type: str
    exception_message: str = ""
    occurred_at: datetime | None = None


class _Phase(Struct, kw_only=True):
    """A trial, or one step of a task that has several."""

    step_name: str = ""
    agent_result: JsonObject | None = None
    exception_info: _Exception | None = None
    agent_execution: _Span | None = None
    verifier: _Span | None = None


class _Agent(Struct):
    name: str
    model_info: JsonObject | None = None


class _Trial(_Phase, kw_only=True):
    id: str = ""
    task_name: str
    agent_info: _Agent
    config: JsonObject = {}
    source: str | None = None
    started_at: str | None = None
    verifier_result: JsonObject | None = None
    step_results: list[_Phase] | None = None

    @property
    def set_up(self) -> JsonObject:
        """What sets it apart from the plain agent. Keys and limits do not."""
        agent = as_object(self.config.get("agent"))
        found = {name: agent.get(name) for name in _SET_UP}
        found["name"] = agent.get("name") != self.agent_info.name and agent.get("name")
        found |= {name: self.config.get(name) for name in ("extra_instructions", "extra_instruction_paths")}
        variables = as_object(agent.get("env"))
        found |= {
            name: variables[name] for name in variables if not re.search("KEY|TOKEN$|SECRET|PASS", name)
        }
        return {name: value for name, value in found.items() if value}

    @property
    def contestant(self) -> str:
        model = as_object(self.agent_info.model_info)
        name = as_object(self.config.get("agent")).get("model_name") or model.get("name")
        plain = self.agent_info.name + (f"/{name}" if name else "")
        return f"{plain}+{digest(self.set_up)[:6]}" if self.set_up else plain


def task_name(case_id: str) -> str:
    """An exported task's name, up to the hash of its wording. Every trial's result repeats it."""
    return _OURS + portable_name(case_id).replace("+", ".")


def recognises(rows: list[JsonRow]) -> bool:
    return rows[0].has("agent_info", "task_name") or rows[0].has("n_total_trials", "stats")


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    """A trial's result.json stands for the trial, and a job's for the job."""
    files = map(Path, files_under(path.parent, batch.problems, batch.root))
    if not (trials := [path] if rows[0].has("task_name") else trials_among(files)):
        raise InputError(str(path), "this is a Harbor job's summary, and no trial's folder is beside it.")
    read_trials(trials, batch)


def trials_among(files: Iterable[Path]) -> list[Path]:
    """The result.json of each trial, also where that is not written yet."""
    found = dict[Path, None]()
    for file in files:
        if file.name == "result.json" and (file.parent / "agent/trajectory.json").exists():
            found[file] = None
        elif file.name == "result.json":
            with suppress(InputError):
                found |= {file: None} if atif.row_in(file).has("agent_info", "task_name") else {}
        elif file.name == "trial.log" and file.with_name("config.json").exists():
            found[file.with_name("result.json")] = None
    return [file for file in found if not any(each / file.name in found for each in file.parents[1:])]


def read_trials(results: list[Path], batch: Batch) -> None:
    trials, prompts = [], dict[str, str]()
    for path in batch.options.track(results):
        with batch.reporting():
            if not path.exists():
                raise InputError(str(path.parent), "this trial has not finished. Import it when it has.")
            trial = (row := atif.row_in(path)).as_a(_Trial)
            trial.id = trial.id or digest([path.parent.name, row.data])
            parts = _trajectories(path.parent, trial)
            is_ours = trial.task_name.startswith(_OURS)
            prompt = "" if is_ours else _instruction(path.parent, trial, parts, batch)
            prompts[trial.task_name] = prompts.get(trial.task_name) or prompt
            trials.append((trial, path.parent, parts, prompt))
    ours = {task_name(each): case for case in batch.existing.values() for each in case.ids}
    trials.sort(key=lambda each: (each[0].started_at or "", each[0].id))
    with batch.reporting():
        batch.require_one_model(str(batch.paths[0]), {each[0].contestant for each in trials})
        for trial, folder, parts, prompt in trials:
            with batch.reporting():
                name, _, wording = trial.task_name.rpartition(".")
                if not trial.task_name.startswith(_OURS):
                    case = _foreign_case(str(folder), trial, prompts[trial.task_name], batch)
                    wording = _wording(str(folder), case, parts, prompt, batch)
                elif name in ours:
                    case = ours[name]
                    if wording == case.prompt_hash:  # The task may have been edited since its export.
                        wording = _wording(str(folder), case, parts, "", batch) or wording
                elif trial.task_name in ours:
                    case, wording = ours[trial.task_name], ""
                else:
                    raise InputError(
                        str(folder), f"this workspace lacks the case of the task '{name or wording}'."
                    )
                _add(folder, trial, parts, case, wording or None, batch)


def _trajectories(folder: Path, trial: _Trial) -> list[atif.Trajectory]:
    places = [folder / "steps" / Path(each.step_name).name for each in trial.step_results or ()] or [folder]
    paths = [path for each in places if (path := each / "agent/trajectory.json").exists()]
    # A step that resumes repeats all before it.
    paths = paths[-1:] if "resume_trajectory" in trial.set_up else paths
    # What ended the trial may have cut its file off, and a time-out must not be dropped for that.
    with suppress(*[InputError] * bool(trial.exception_info)):
        return [atif.whole(path, atif.row_in(path)) for path in paths]
    return []


def _holds(parts: list[atif.Trajectory], prompt: str) -> bool:
    """Whether the agent was given this prompt, for all that its trajectory tells."""
    said = parts[0].turns()[0] if parts else ""
    return not said or "".join(without_keys(prompt).split()) in "".join(without_keys(said).split())


def _instruction(folder: Path, trial: _Trial, parts: list[atif.Trajectory], batch: Batch) -> str:
    """The task's own words, or nothing. Its path is from where Harbor ran, which is likely above the job."""
    step = f"steps/{trial.step_results[0].step_name}" if trial.step_results else ""
    if task := as_object(trial.config.get("task")).get("path"):
        for path in (start / str(task) / step / "instruction.md" for start in folder.absolute().parents):
            with suppress(InputError, ValueError):
                # Harbor takes out the marks that keep a benchmark out of training data.
                text = re.sub(r"(?i)\A(?:\s*(?:<!--|#).*canary.*\n)+", "", atif.text_in(path))
                if _holds(parts, text) and not links_out(batch.root, [path]):
                    return without_keys(text.strip())
    is_wrapped = trial.agent_info.name not in _UNWRAPPED or any(
        each in str(trial.set_up) for each in ("prompt_template", "extra_instruction")
    )
    return without_keys(parts[0].turns()[0].strip()) if parts and not is_wrapped else ""


def _foreign_case(where: str, trial: _Trial, prompt: str, batch: Batch) -> Case:
    if known := batch.known(case_id := batch.case_id(trial.task_name)):
        return known
    if not prompt:
        batch.warn_once(where, "a task's instruction.md was not found, so fill in its case's prompt.")
    category = batch.category(None, trial.source or "harbor")
    return batch.add_case(where, Case(case_id, category, prompt or UNKNOWN_PROMPT))


def _wording(where: str, case: Case, parts: list[atif.Trajectory], prompt: str, batch: Batch) -> str:
    """The hash of another prompt than the case's, if the trial is known to have had one."""
    is_same = prompt.split() == case.prompt.split() if prompt else _holds(parts, case.prompt)
    if is_same or not case.prompt_hash:
        return ""
    batch.warn_once(where, f"it is stale, since '{case.id}' has another prompt. --id-prefix keeps it apart.")
    return digest(prompt or parts[0].turns()[0])


def _reward(where: str, trial: _Trial, batch: Batch) -> float | None:
    rewards = as_object(as_object(trial.verifier_result).get("rewards"))
    reward = amount(next(iter(rewards.values())) if len(rewards) == 1 else rewards.get("reward"))
    if rewards and (reward is None or reward > 1):
        batch.warn_once(where, "the rewards are not one number from 0 to 1, so they give no label.")
        return None
    return reward


def _edit(path: Path) -> str | None:
    if not path.exists():
        return None
    atif.text_in(path)  # For its errors. It changes line ends, which a diff must keep.
    # The heading stays even over an empty diff, or one that the message quotes would be taken for the edit.
    return checkout_diff(path.read_bytes().decode())


def _add(
    folder: Path, trial: _Trial, parts: list[atif.Trajectory], case: Case, wording: str | None, batch: Batch
) -> None:
    where, phases = str(folder), [trial, *(trial.step_results or ())]
    edit, reward = _edit(folder / "verifier/answer.diff"), _reward(where, trial, batch)
    errors = [(each, each.exception_info) for each in phases if each.exception_info]
    is_late = any(error.exception_type == _TIMED_OUT for _, error in errors)
    # Once the verifier has saved the edit, what becomes of the verifier is no matter: we grade it.
    faults = [
        f"{error.exception_type}: {without_keys(error.exception_message)}"
        for phase, error in errors
        if error.exception_type != _TIMED_OUT
        and not (edit and case.repo and _is_after(error, phase.verifier))
    ]
    if case.repo and not edit:
        edit = checkout_diff("")
        if reward or not is_late:
            faults.append("The trial has no verifier/answer.diff, so its edit is not known.")
    if edit and any(each.is_certain for each in secrets_in(edit, keys_in_environment())):
        faults.append("Its edit holds a key, so it is not stored.")
    # A trial that is graded again is still one attempt.
    attempt = str(as_object(trial.config.get("source_trial")).get("trial_id") or trial.id)
    model = batch.model(where, trial.contestant)
    repeat = batch.next_attempt(case, model, attempt, folder.absolute().parent)
    if batch.jobs[attempt] != batch.first_jobs.setdefault((case.id, model), batch.jobs[attempt]):
        batch.warn_once(
            where, f"several jobs count as repeats of {model}. If they differ, import each with --model."
        )
    if faults:
        batch.add_failure(where, case, model, repeat, faults[0], attempt)
        return
    facts: dict[str, Any] = {"agent": trial.agent_info.name, "trial": attempt, "prompt_hash": wording}
    for ours, theirs in _USAGE.items():
        known = [n for each in phases if (n := amount(as_object(each.agent_result).get(theirs))) is not None]
        facts[ours] = sum(known) if known else None
    spans = [(span.started_at, span.finished_at) for each in phases if (span := each.agent_execution)]
    seconds = sum(end.timestamp() - start.timestamp() for start, end in spans if start and end)
    facts["latency_ms"] = amount(round(seconds * 1000)) or None
    facts["finish_reason"] = OUT_OF_TIME if is_late else None
    answer = atif.answer_of(where, model, repeat, case, parts, edit or "", **facts)
    ref = batch.add_answer(where, case, answer)
    if reward is not None:
        batch.add_reward(where, case, ref, "Harbor", reward)
    elif is_late and not case.repo:
        batch.add_score(where, case, ref, "Harbor", False, "out of time, with no reward")


def _is_after(error: _Exception, verifier: _Span | None) -> bool:
    start = verifier and verifier.started_at
    return bool(start and error.occurred_at and error.occurred_at.timestamp() >= start.timestamp())
