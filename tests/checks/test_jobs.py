import json
import shutil

import pytest

from reviewtui.checks.jobs import Checker, jobs_for, permit_for
from reviewtui.importers.batch import ImportOptions
from reviewtui.importers.discover import read_paths
from reviewtui.importers.intake import Intake
from reviewtui.sandbox.consent import Consent
from reviewtui.scoring.outcomes import outcome_of
from reviewtui.store.workspace import Workspace
from tests.support import SHARED_DATA, add_answers, add_case, needs_sandbox, needs_shared_data, run, write

GOOD, BAD = "```sh\nexit 0\n```", "```sh\nexit 1\n```"


def run_checks(root, again=False, **consent):
    """Returns how many checks were tried."""
    workspace = Workspace(root)
    jobs = [
        job for each in workspace.all_evidence() for job in jobs_for(each, each.answers.values(), again=again)
    ]
    checker = Checker(workspace, permit_for(workspace, Consent(**consent), jobs), again=again)
    for job, verdicts in checker.run(jobs):
        checker.store(job, verdicts)
    return len(jobs)


def statuses(root, case_id="c1"):
    workspace = Workspace(root)
    evidence = workspace.evidence(workspace.cases[case_id])
    return [outcome_of(evidence, answer, 100).checks[0] for _, answer in sorted(evidence.answers.items())]


def make(root, mechanical="sh answer.sh", **answers):
    add_case(root, "c1", checks={"mechanical": mechanical})
    add_answers(root, {"c1": answers or {"m1": GOOD}})
    return root


@pytest.fixture
def bare_path(tmp_path_factory, monkeypatch):
    """A PATH that has a shell and no bubblewrap."""
    folder = tmp_path_factory.mktemp("programs")
    (folder / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@needs_sandbox
def test_one_runaway_answer_does_not_stop_the_others(tmp_path):
    loop = "```sh\nwhile :; do :; done\n```"
    make(tmp_path, m1=GOOD, m2=GOOD, m3=BAD, m4="")
    add_case(tmp_path, "c0", checks={"mechanical": {"run": "sh answer.sh", "timeout": 0.3}})
    add_answers(tmp_path, {"c0": {"m1": loop}})
    assert run_checks(tmp_path) == 4
    assert statuses(tmp_path, "c0") == ["failed"]
    assert statuses(tmp_path) == ["passed", "passed", "failed", "failed"]
    assert run_checks(tmp_path) == 0


@pytest.mark.parametrize(
    "changed",
    [
        {"mechanical": "sh -n answer.sh"},
        {"mechanical": {"run": "sh answer.sh", "block": "last"}},
        {"mechanical": "sh answer.sh", "files": {"data": "x"}},
    ],
)
def test_a_result_belongs_to_the_whole_definition(tmp_path, changed):
    run_checks(make(tmp_path), no_sandbox=True)
    add_case(tmp_path, "c1", checks=changed)
    assert statuses(tmp_path) == ["not_run"]
    add_case(tmp_path, "c1", checks={"mechanical": "sh answer.sh"})
    assert statuses(tmp_path) == ["passed"]


def test_not_run_is_tried_again_and_never_replaces_a_result(tmp_path, bare_path):
    run_checks(make(tmp_path, m1=GOOD, m2=BAD))
    assert statuses(tmp_path) == ["not_run", "not_run"]
    run_checks(tmp_path, no_sandbox=True)
    assert run_checks(tmp_path, again=True) == 2
    assert statuses(tmp_path) == ["passed", "failed"]


def test_a_missing_timeout_program_is_not_the_answers_fault(tmp_path, bare_path):
    run_checks(make(tmp_path, "timeout 5 sh answer.sh"), no_sandbox=True)
    assert statuses(tmp_path) == ["not_run"]


@pytest.mark.parametrize(
    ("reply", "status", "times_asked"),
    [("no", "not_run", 2), ("", "not_run", 2), ("yes", "passed", 2), ("always", "passed", 1)],
)
def test_without_a_sandbox_the_user_is_asked(tmp_path, bare_path, reply, status, times_asked):
    shown = []

    def ask(question, commands, options):
        shown.append(commands)
        return reply

    make(tmp_path, m1=GOOD, m2=BAD)
    for _ in range(2):
        run_checks(tmp_path, again=True, ask=ask)
    assert statuses(tmp_path)[0] == status
    assert shown == [["sh answer.sh"]] * times_asked


def test_consent_does_not_travel_with_a_workspace(tmp_path, bare_path):
    run_checks(make(tmp_path / "a"), ask=lambda *_: "always")
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b")
    write(copy / "reviewtui.yaml", f"sandbox: false\nno_sandbox: true\nrun_without_sandbox: [{copy}]")
    add_answers(copy, {"c1": {"m2": GOOD}})
    run_checks(copy)
    assert statuses(copy) == ["passed", "not_run"]


def test_a_bubblewrap_that_cannot_start_is_no_sandbox(tmp_path, bare_path):
    write(bare_path / "bwrap", "#!/bin/sh\necho no user namespaces; exit 1").chmod(0o755)
    run_checks(make(tmp_path))
    [result] = Workspace(tmp_path).store.read(["c1"], ["checks"])
    assert result.status == "not_run" and "no user namespaces" in result.output


@needs_sandbox
@needs_shared_data
def test_humaneval_matches_its_labels(tmp_path):
    root = shutil.copytree(SHARED_DATA / "humaneval-folder", tmp_path / "work")
    endless = root / "cases" / "humaneval-39.yaml"  # One of its answers runs until the time limit.
    write(endless, endless.read_text().replace("timeout: 10", "timeout: 3"))
    workspace = Workspace(root)
    report = Intake(
        workspace, read_paths([root / "answers"], workspace.cases, ImportOptions()), dry_run=False
    ).run()
    assert (report.counts, report.problems) == ({"new": 328}, [])
    run_checks(root)
    labels = json.loads((root / "expected.json").read_text())
    assert {
        (model, evidence.case.id): outcome_of(evidence, answer, 100).checks
        for evidence in Workspace(root).all_evidence()
        for (model, _), answer in evidence.answers.items()
    } == {
        (model, case): ("passed" if passed else "failed",)
        for model, by_case in labels.items()
        for case, passed in by_case.items()
    }


def test_a_result_keeps_why_its_block_was_chosen(tmp_path):
    add_case(tmp_path, "c1", checks={"mechanical": "sh answer.sh"})
    add_answers(tmp_path, {"c1": {"m1": "So:\n```sh\ntrue\n```"}})
    run(tmp_path, "check", "--no-sandbox")
    workspace = Workspace(tmp_path)
    evidence = workspace.evidence(workspace.cases["c1"])
    result = evidence.result(evidence.answers["m1", 1].ref, evidence.case.checks[0])
    assert "answer.sh is from line 2" in result.why
