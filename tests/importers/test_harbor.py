"""Harbor's jobs, and ATIF trajectories."""

import json
import shutil

import pytest

from reviewtui.answers.turns import steps_of, turns_of
from reviewtui.cases.model import UNKNOWN_PROMPT
from reviewtui.importers.harbor import task_name
from reviewtui.records import Mark
from reviewtui.store.workspace import Workspace
from tests.importers.harbor_jobs import PROMPT, calling, trajectory, trial
from tests.support import SHARED_DATA, add_case, needs_shared_data, run, stored_text, write

DIFF = "diff --git a/stats.py b/stats.py\n"
DIFF += "--- a/stats.py\n+++ b/stats.py\n@@ -1 +1 @@\n-def mean(items):\n+def mean(x):\n"
KEY = "sk-ant-api03-" + "a1B2c3D4" * 11


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "work").mkdir()
    return folder


@pytest.fixture
def job(tmp_path):
    return tmp_path / "jobs/first"


@pytest.fixture
def ours(repo):
    """The name of a task that was exported from `repo`'s workspace."""
    place = {"path": str(repo.folder), "base": repo.git("rev-parse", "HEAD")}
    add_case(repo.root, "mean", by_eye=(), checks={"mechanical": "true"}, repo=place)
    return f"{task_name('mean')}.{repo.cases[0].prompt_hash}"


def imported(root, *arguments, expect=0):
    """The only case's evidence. Importing again must change nothing."""
    run(root, "import", *arguments, expect=expect)
    before = stored_text(root)
    run(root, "import", *arguments, expect=expect)
    assert stored_text(root) == before
    (case,) = (workspace := Workspace(root)).cases.values()
    return workspace.evidence(case)


def texts(evidence):
    return {repeat: answer.text for (_, repeat), answer in evidence.answers.items()}


def labels(evidence):
    return {each.ref.repeat: each.met for each in evidence.labels(Mark, judge=True)}


def test_a_trial_keeps_its_steps_and_cost_but_not_its_agents_own_words(root, job):
    injected = {"source": "user", "message": "Helper's reminder"}
    aside = {"source": "agent", "message": "Helper's subagent", "extra": {"is_sidechain": True}}
    trial(
        job, "t1", steps=[calling("a", "no", tool_result_is_error=True), injected, aside, calling("b", KEY)]
    )
    evidence = imported(root, job)
    answer = evidence.answers["codex/m1", 1]
    assert (evidence.case.id, evidence.case.prompt, labels(evidence)) == ("count", PROMPT, {1: True})
    assert [(each.name, each.arguments, each.result, each.failed) for each in steps_of(answer.messages)] == [
        ("Bash", '{"command": "ls"}', "no", True),
        ("Bash", '{"command": "ls"}', "[key]", False),
    ]
    assert answer.messages[-1] == {"role": "assistant", "content": "Two."} and answer.text == "Two."
    assert (answer.agent, answer.cost, answer.input_tokens, answer.latency_ms) == ("codex", 0.5, 900, 45_000)
    assert "Helper" not in stored_text(root)


@pytest.mark.parametrize("path", ["..", ".", "t1", "t1/result.json", "result.json"])
def test_any_level_of_a_job_can_be_named(root, job, path):
    trial(job, "t1")
    write(job / "result.json", '{"n_total_trials": 1, "stats": {}}')
    assert texts(imported(root, job / path)) == {1: "Two."}


def test_a_foreign_prompt_is_the_tasks_and_never_an_agents_wrapping(root, job, tmp_path):
    trial(job, "t1", agent="terminus-2", prompt=f"You are Terminus.\n{PROMPT}\nYour terminal:")
    assert imported(root, job).case.prompt == UNKNOWN_PROMPT
    write(tmp_path / "tasks/count/instruction.md", f"<!-- canary GUID -->\n\n{PROMPT}\n")
    trial(job, "t2")
    (other := tmp_path / "other").mkdir()
    evidence = imported(other, job)
    assert evidence.case.prompt == PROMPT and len(evidence.answers) == 2
    trial(job, "t3", prompt="Count the folders.")
    assert list(imported(other, job).stale) == [("codex/m1", 2)]


def test_a_longer_or_reworded_prompt_is_another_one(root, job):
    trial(job, "t1")
    trial(job, "t2", prompt=f"{PROMPT} And the folders.")
    evidence = imported(root, job)
    assert (list(evidence.answers), list(evidence.stale)) == ([("codex/m1", 1)], [("codex/m1", 2)])
    write(path := root / evidence.case.path, path.read_text().replace("files", "links"))
    assert not imported(root, job).answers


def test_agents_models_and_set_ups_are_contestants(root, job):
    trial(job, "t1")
    trial(job, "t2", agent="opencode")
    trial(job, "t3", config={"model_name": "m2"})
    trial(job, "t4", config={"kwargs": {"reasoning_effort": "high"}})
    trial(job, "t5", config={"env": {"OPENAI_API_KEY": "other"}, "override_timeout_sec": 5})
    slots = sorted(
        (model.partition("+")[0], "+" in model, repeat) for model, repeat in imported(root, job).answers
    )
    assert slots == [
        ("codex/m1", False, 1),
        ("codex/m1", False, 2),
        ("codex/m1", True, 1),
        ("codex/m2", False, 1),
        ("opencode/m1", False, 1),
    ]
    assert "holds several" in run(root, "import", job, "--model=x", expect=1).stderr


@pytest.mark.parametrize("at_once", [False, True])
def test_a_second_job_fills_failed_repeats_and_then_adds_more(root, job, at_once):
    trial(job, "t1", error=("ApiRateLimitError", 1))
    trial(job, "t2", said="B", reward=0)
    if not at_once:
        evidence = imported(root, job)
        assert texts(evidence) == {2: "B"} and "ApiRateLimitError" in evidence.failures["codex/m1", 1].cause
    trial(job.with_name("second"), "t1", said="C")
    trial(job.with_name("second"), "t2", said="B")
    evidence = imported(root, job.parent)
    assert texts(evidence) == {1: "C", 2: "B", 3: "B"} and not evidence.failures
    assert labels(evidence) == {1: True, 2: False, 3: True}


def test_trials_are_known_after_a_rename_a_regrade_and_an_export(root, job, tmp_path):
    trial(job, "t1")
    trial(job, "t2", error=("CancelledError", 1))
    imported(root, job)
    run(root, "rename", "codex/m1", "mine")
    assert list(imported(root, job).answers) == [("mine", 1)]
    again = trial(job.with_name("regrade"), "t1", reward=0)
    data = json.loads((again / "result.json").read_text())
    data["config"]["source_trial"] = {"trial_id": "first-t1"}
    write(again / "result.json", json.dumps(data))
    assert labels(imported(root, again)) == {1: False}
    run(root, "export", tmp_path / "all.jsonl", "--format=jsonl")
    (other := tmp_path / "other").mkdir()
    run(other, "import", tmp_path / "all.jsonl")
    evidence = imported(other, job)
    assert (list(evidence.answers), list(evidence.failures)) == ([("mine", 1)], [("mine", 2)])


def test_later_trials_follow_a_rename_unless_they_are_named(root, job):
    trial(job, "t1", said="A")
    imported(root, job)
    run(root, "rename", "codex/m1", "ours")
    run(root, "rename", "ours", "mine")
    trial(second := job.with_name("second"), "t1", said="B", reward=0)
    assert "count as mine's" in run(root, "import", second, "--dry-run").stderr
    evidence = imported(root, second)
    assert list(evidence.answers) == [("mine", 1), ("mine", 2)] and labels(evidence) == {1: True, 2: False}
    trial(third := job.with_name("third"), "t1", said="C")
    assert ("codex/m1", 1) in imported(root, third, "--model", "codex/m1").answers
    trial(fourth := job.with_name("fourth"), "t1", said="D")
    assert ("codex/m1", 2) in imported(root, fourth).answers


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"diff": DIFF, "reward": 0}, "passed"),
        ({"diff": "", "said": f"I would do this:\n```diff\n{DIFF}```"}, "failed"),
        ({"diff": "", "said": f"Changes made in the checkout:\n```diff\n{DIFF}```"}, "failed"),
        ({"said": f"```diff\n{DIFF}```"}, "no verifier/answer.diff"),
        ({"diff": DIFF, "error": ("AgentTimeoutError", 1)}, "passed"),
        ({"error": ("AgentTimeoutError", 1), "reward": None}, "failed"),
        ({"error": ("AgentTimeoutError", 1)}, "no verifier/answer.diff"),
        ({"diff": DIFF, "error": ("VerifierTimeoutError", 2), "reward": None}, "passed"),
        ({"error": ("VerifierTimeoutError", 2), "reward": None}, "VerifierTimeoutError"),
        ({"diff": DIFF, "error": ("NonZeroAgentExitCodeError", 1)}, "NonZeroAgentExitCodeError"),
        ({"error": ("AgentSetupTimeoutError", 0), "reward": None}, "AgentSetupTimeoutError"),
        ({"diff": DIFF.replace("(x)", f"(x='{KEY}')")}, "holds a key"),
    ],
)
def test_what_becomes_of_a_trial_of_our_task(repo, ours, job, given, expected):
    trial(job, "t1", ours, prompt=repo.cases[0].prompt, **given)
    evidence = imported(repo.root, job, "--no-sandbox")
    if expected in ("passed", "failed"):
        (answer,) = evidence.answers.values()
        assert evidence.result(answer.ref, evidence.case.checks[0]).status == expected
        assert (answer.finish_reason == "timeout") == ("AgentTimeoutError" in given.get("error", ()))
    else:
        assert expected in evidence.failures["codex/m1", 1].cause and not labels(evidence)


def test_a_trial_of_another_wording_is_stale_until_a_new_job_takes_its_place(repo, ours, job):
    trial(job, "t1", f"{task_name('mean')}.0123456789abcdef", diff=DIFF)
    assert list(imported(repo.root, job, "--no-check").stale) == [("codex/m1", 1)]
    trial(job.with_name("second"), "t1", ours, diff=DIFF, prompt=repo.cases[0].prompt)
    evidence = imported(repo.root, job.parent, "--no-check")
    assert texts(evidence) == {1: f"Two.\n\nChanges made in the checkout:\n\n```diff\n{DIFF}```"}
    assert not evidence.stale
    trial(job, "t2", "reviewtui/gone.0123456789abcdef", diff=DIFF)
    assert "lacks the case" in run(repo.root, "import", job, "--no-check", expect=1).stderr


def test_only_a_full_reward_is_a_pass_and_a_time_out_is_never_dropped(root, job):
    for number, reward in enumerate([1, 0.6, 7, None]):
        trial(job, f"t{number}", reward=reward)
    trial(job, "t4", reward=None, said="", error=("AgentTimeoutError", 1))
    evidence = imported(root, job)
    assert len(evidence.answers) == 5 and labels(evidence) == {1: True, 2: False, 5: False}


@pytest.mark.parametrize("name", ["result.json", "agent/trajectory.json"])
def test_a_half_written_trial_is_named_and_comes_in_later(root, job, name):
    whole = (trial(job, "t1", said="A") / name).read_text()
    trial(job, "t2", said="B")
    write(job / "t1" / name, whole[:200])
    (job / "t1/trial.log").unlink()
    (trial(job, "t3") / "result.json").unlink()
    said = run(root, "import", job, expect=1).stderr
    assert f"t1/{name}" in said and "cut off" in said and "t3: this trial has not finished" in said
    write(job / "t1" / name, whole)
    assert texts(imported(root, job, expect=1)) == {1: "B", 2: "A"}


def test_a_link_in_a_trial_is_not_read(root, job, tmp_path):
    (folder := trial(job, "t1") / "verifier").mkdir()
    (folder / "answer.diff").symlink_to(write(tmp_path / "private", "mine"))
    assert "is a link" in run(root, "import", job, expect=1).stderr


def test_the_steps_of_a_task_are_one_answer(root, job):
    steps = [{"step_name": name, "agent_result": {"cost_usd": 1}} for name in ("one", "two")]
    folder = trial(job, "t1", result={"step_results": steps, "agent_result": None})
    shutil.rmtree(folder / "agent")
    write(folder / "steps/one/agent/trajectory.json", json.dumps(trajectory([calling("a", "1")], "First.")))
    write(folder / "steps/two/agent/trajectory.json", json.dumps(trajectory([calling("b", "2")], "Last.")))
    (answer,) = imported(root, job).answers.values()
    assert (answer.text, answer.cost, len(steps_of(answer.messages))) == ("Last.", 2, 2)


def test_continuations_and_subagents_are_no_answers_of_their_own(root, job):
    first = calling("a", "1")
    first["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_path": "sub.json"}]
    rest = trajectory([calling("b", "2")], final_metrics={"total_cost_usd": 3})
    rest["steps"][1]["is_copied_context"] = True
    write(job / "run.json", json.dumps(trajectory([first], "", continued_trajectory_ref="more.json")))
    write(job / "more.json", json.dumps(rest))
    write(job / "sub.json", json.dumps(trajectory(prompt="Sum up.")))
    (answer,) = imported(root, job).answers.values()
    assert (answer.ref.model, answer.cost, len(steps_of(answer.messages))) == ("helper/m1", 3, 2)
    write(job / "run.json", json.dumps(trajectory(continued_trajectory_ref="../elsewhere.json")))
    assert "beside it" in run(root, "import", job / "run.json", expect=1).stderr


def test_one_result_for_several_calls_follows_the_last(root, job):
    step = calling("a", "screen")
    step["tool_calls"].append({"tool_call_id": "b", "function_name": "Keys", "arguments": {}})
    del step["observation"]["results"][0]["source_call_id"]
    (answer,) = imported(root, write(job / "a.json", json.dumps(trajectory([step])))).answers.values()
    assert [each.result for each in steps_of(answer.messages)] == [None, "screen"]


@needs_shared_data
def test_a_trajectory_alone_is_a_case_and_an_answer(root):
    evidence = imported(root, SHARED_DATA / "faults/atif-trajectory")
    (answer,) = evidence.answers.values()
    assert (evidence.case.prompt, answer.text) == ("How many text files are here?", "There are two.")
    assert [each.result for each in steps_of(answer.messages)] == ["a.txt\nb.txt"]


def test_a_time_out_that_cut_its_trajectory_off_is_still_an_answer(root, job):
    trial(job, "t1", reward=None, error=("AgentTimeoutError", 1))
    write(job / "t1/agent/trajectory.json", '{"steps": [')
    assert [answer.truncated for answer in imported(root, job).answers.values()] == [True]


def test_jobs_that_cannot_be_told_apart_are_pointed_out(root, job):
    trial(job, "t1")
    trial(job.with_name("second"), "t2")
    assert "import each with --model" in run(root, "import", job.parent).stderr


def test_a_result_needs_only_the_task_and_the_agent(root, job):
    trial(job, "t1")
    data = json.loads((file := job / "t1/result.json").read_text())
    write(file, json.dumps({name: data[name] for name in ("task_name", "agent_info")}))
    assert len(imported(root, job).answers) == len(imported(root, job).answers) == 1


def test_words_before_a_call_are_its_thought_and_no_reply(root, job):
    words = [{"source": "agent", "message": each} for each in ("", "I will look.")]
    trial(job, "t1", steps=[*words, calling("c1", "a.txt")])
    (answer,) = imported(root, job).answers.values()
    assert [(turn.kind, turn.text) for turn in turns_of(answer, PROMPT)] == [
        ("step", "I will look."),
        ("final", "Two."),
    ]


@pytest.mark.parametrize(("asked", "is_stale"), [(f"Work in /app. {PROMPT}", False), ("Delete them.", True)])
def test_a_trial_of_ours_that_was_asked_something_else_is_stale(root, job, asked, is_stale):
    add_case(root, "count", prompt=PROMPT)
    name = f"{task_name('count')}.{Workspace(root).cases['count'].prompt_hash}"
    trial(job, "t1", name, prompt=asked)
    evidence = imported(root, job)
    assert (bool(evidence.stale), bool(evidence.answers)) == (is_stale, not is_stale)
