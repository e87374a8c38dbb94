"""Hostile answers, time limits, and the commands that run built-in checks."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewtui.cases.model import Check
from reviewtui.checks import workers
from reviewtui.checks.workers import run_built_in, stop_children, validate
from reviewtui.errors import UserError
from reviewtui.store.workspace import Workspace
from tests.support import REPOSITORY, add_case, cards, run, run_process, write

CATASTROPHIC = ("(a+)+$", "a" * 60 + "!")
HOSTILE = {
    "tower": "9**9**9 m",
    "tower under a root": r"\boxed{\sqrt{9^{9^{9^9}}}}",
    "nested powers": "(((9^999)^999)^999)^999",
    "factorial": "x = 99999999!",
    "exponent": "1e999999999 m",
    "unit tower": "5 m**9**9**9",
    "deep braces": r"\boxed" + "{" * 1500 + "7" + "}" * 1500,
    "open braces": r"\boxed{" * 100_000,
    "deep brackets": "(" * 400 + "x" + ")" * 400,
    "deep JSON": '{"v": ' * 50_000,
    "5 MB of digits": "7" * 5_000_000,
    "5 MB of values": "1 or 2, " * 625_000,
    "5 MB of lines": "word\n" * 1_000_000,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_answer_fails_without_reaching_the_time_limit(name):
    for check in (Check("number", "5 m"), Check("number", "5", field="v"), Check("expression", "2*q")):
        verdict = run_built_in(check, HOSTILE[name])
        assert verdict.status == "failed"
        assert len(verdict.output) < 1000
        assert "Timed out" not in verdict.output


def test_the_end_of_a_huge_answer_is_read():
    assert run_built_in(Check("number", "5 m"), "word " * 1_000_000 + "\nIt is 5 m.").status == "passed"


@pytest.mark.parametrize("kind", ["number", "unit", "expression"])
def test_nothing_is_evaluated_as_code(tmp_path, kind):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    for answer in (code, rf"\boxed{{{code}}}", f"5 {code}"):
        assert run_built_in(Check(kind, "5 km" if kind == "number" else "km"), answer).status == "failed"
    assert validate(Check(kind, code)).status == "failed"
    assert not (tmp_path / "ran").exists()


def test_a_time_out_fails_and_the_next_check_runs():
    pattern, answer = CATASTROPHIC
    verdict = run_built_in(Check("matches", pattern, timeout=0.2), answer)
    assert (verdict.status, verdict.output) == ("failed", "Timed out after 0.2 s.")
    assert run_built_in(Check("matches", pattern), "aa").status == "passed"


def test_an_interrupted_check_is_not_a_result():
    pattern, answer = CATASTROPHIC
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_built_in, Check("matches", pattern), answer)
        while not workers._busy:
            time.sleep(0.01)
        stop_children()
        assert running.result().status == "not_run"


def test_threads_get_their_own_results():
    with ThreadPoolExecutor(3) as pool:
        verdicts = pool.map(lambda n: run_built_in(Check("contains", f"<{n}>"), f"<{n}>"), range(60))
        assert all(f"<{n}>" in verdict.output for n, verdict in enumerate(verdicts))


def test_a_child_exits_when_its_pipe_closes():
    command = [sys.executable, "-m", "reviewtui.checks.builtin.worker"]
    assert subprocess.run(command, input=b"", cwd=REPOSITORY, timeout=60).returncode == 0


@pytest.mark.parametrize(
    "check",
    [
        Check("number", "5 blorps"),
        Check("number", "4 or 5"),
        Check("number", "1,5"),
        Check("number", "5 m", tolerance="1 kg"),
        Check("unit", "m/blorp"),
        Check("expression", "sqrt(2*g"),
    ],
)
def test_a_faulty_check_is_not_run(check):
    verdict = run_built_in(check, "5")
    assert verdict.status == "not_run"
    assert "is faulty" in verdict.output


def add_drop(root, **fields):
    mechanical = [{"number": "4.43 m/s"}, {"unit": "m/s"}, {"contains": "4.43"}]
    add_case(root, "drop", by_eye=(), checks={"mechanical": mechanical}, **fields)
    write(root / "answers/right/drop.md", "It is 4.43 m/s.")
    write(root / "answers/wrong/drop.md", "It is 4.43 m.")


def counts(root):
    return [list(model["checks"].values()) for model in cards(root)["general"]["models"]]


def test_import_runs_them_and_no_module_of_the_workspace(tmp_path):
    add_drop(tmp_path)
    write(tmp_path / "pint.py", "raise SystemExit")
    run_process(tmp_path, "import", "answers", env={"PYTHONPATH": f".:{REPOSITORY}"})
    assert sorted(counts(tmp_path)) == [[1, 2, 0], [3, 0, 0]]


def test_without_the_extra_they_are_not_run_and_say_how_to_install_it(tmp_path):
    add_drop(tmp_path)
    write(tmp_path / "bare/pint.py", "raise ModuleNotFoundError(\"No module named 'pint'\")")
    bare = {"PYTHONPATH": f"{tmp_path / 'bare'}:{REPOSITORY}"}
    assert "pip install '.[science]'" in run_process(tmp_path, "import", "answers", env=bare).stderr
    assert counts(tmp_path) == [[1, 0, 2], [1, 0, 2]]
    assert "pip install '.[science]'" in run_process(tmp_path, "lint", env=bare).stderr


def test_lint_lists_a_faulty_check_with_no_reference_and_a_failing_reference(tmp_path):
    add_drop(tmp_path, reference="4.43 km/s")
    add_case(tmp_path, "typo", checks={"mechanical": [{"unit": "blorp"}]})
    printed = " ".join(run(tmp_path, "lint", expect=2).stdout.split())
    assert "typo.yaml: the check 'unit blorp' is faulty: 'blorp' is not a known unit." in printed
    assert "the reference fails its own check 'number 4.43 m/s'" in printed
    assert "1 valid case, 1 error, 0 warnings. References pass 2 of 3 checks." in printed


def test_the_program_itself_imports_neither_pint_nor_sympy():
    code = "import json, sys, reviewtui.cli.review, reviewtui.cli.lint; print(json.dumps(list(sys.modules)))"
    modules = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=REPOSITORY))
    assert not {"pint", "sympy"} & set(modules)


def test_an_unknown_kind_is_an_error_and_no_text_check():
    with pytest.raises(UserError, match="no check of the kind 'sounds_like'"):
        run_built_in(Check("sounds_like", "yes"), "yes")


def test_a_timeout_of_30_is_30_seconds_and_keeps_stored_results(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "TIME_LIMIT", 0.001)
    slow = {"matches": CATASTROPHIC[0]}
    add_case(tmp_path, "c1", checks={"mechanical": [slow, slow | {"timeout": 30}]})
    case = Workspace(tmp_path).cases["c1"]
    unset, given = case.checks
    assert "Timed out" in run_built_in(unset, "a" * 21 + "!").output
    assert "Timed out" not in run_built_in(given, "a" * 21 + "!").output
    assert case.check_hash(given) == case.check_hash(unset)
