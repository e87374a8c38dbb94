"""What the machine cannot tell, and what is the machine's own fault. The answers are samples."""

import json
import shutil

import pytest

from reviewtui.answers.blocks import blocks_of
from reviewtui.answers.reasoning import split_reasoning
from reviewtui.cases.model import Case, Check
from reviewtui.checks.workers import run_built_in
from reviewtui.records import GRADER, Overrule
from reviewtui.sandbox import limits
from reviewtui.sandbox.shell import Shell
from reviewtui.scoring.card import first_of
from reviewtui.store.workspace import Workspace
from tests.checks.commands import run_command
from tests.repository import PYTEST
from tests.support import REPOSITORY, add_answers, add_case, cards, needs_sandbox, run, write

RIGHT, WRONG, ALSO_RIGHT = (f"```python\ndef f(n):\n    return {body}\n```\n" for body in ("n", "0", "n + 0"))
TEST = "from answer import f\nassert f(1) == 1\n"


def verdict_on(root, answer, command="python3 test_it.py", files=None, reference=None):
    case = Case("c", "c", "Write f.", reference=reference, check_files=files or {"test_it.py": TEST})
    return run_command(Shell(root), case, Check("run", command), answer)


@needs_sandbox
@pytest.mark.parametrize(
    ("answer", "status", "readings"),
    [
        (f"{RIGHT}On a newer Python:\n{ALSO_RIGHT}", "passed", []),
        (f"{RIGHT}To try it first:\n```python\nprint(f(3))\n```\n", "passed", []),
        (f"{RIGHT}Avoid this:\n{WRONG}", "unsure", [True, False]),
        (f"{WRONG}Nein, besser:\n{RIGHT}", "unsure", [False, True]),
        (f"{WRONG}or\n{WRONG.replace('0', '2')}or\n{RIGHT}", "unsure", [False, False, True]),
        (f"{WRONG}or\n{WRONG.replace('0', '2')}", "failed", []),
    ],
)
def test_every_version_of_the_code_is_tried(tmp_path, answer, status, readings):
    verdict = verdict_on(tmp_path, answer)
    assert (verdict.status, [each.passed for each in verdict.readings]) == (status, readings)


@needs_sandbox
@pytest.mark.parametrize(
    ("body", "test", "status"),
    [
        ("import pytest; pytest.skip()", "def test(): assert f(1) == 1", "failed"),
        ("return n", "import pytest\ndef test(): pytest.skip()", "unsure"),
        ("return n", "import pytest\ndef test_a(): pytest.skip()\ndef test_b(): assert f(1)", "passed"),
    ],
)
def test_skips_with_no_reference(tmp_path, body, test, status):
    files = {"test_it.py": f"from answer import f\n{test}\n"}
    assert verdict_on(tmp_path, RIGHT.replace("return n", body), PYTEST, files).status == status


@needs_sandbox
@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
@pytest.mark.parametrize(
    ("body", "status"), [("return 1;", "passed"), ("exit(errno);", "unsure"), ("quick_exit(0);", "unsure")]
)
def test_an_exit_that_is_not_watched(tmp_path, body, status):
    answer = f"```c\n#include <errno.h>\n#include <stdlib.h>\nint f(void) {{ {body} }}\n```"
    files = {"test.c": "int f(void);\nint main(void) { return f() != 1; }\n"}
    assert verdict_on(tmp_path, answer, "gcc test.c answer.c && ./a.out", files).status == status


@needs_sandbox
def test_a_missing_package_is_the_fault_of_whoever_imports_it(tmp_path):
    lacking = "import not_installed_here\n"
    assert verdict_on(tmp_path, RIGHT, files={"test_it.py": lacking + TEST}).status == "not_run"
    assert verdict_on(tmp_path, RIGHT.replace("def", f"{lacking}def")).status == "failed"


@needs_sandbox
def test_a_check_that_the_reference_fails_too_is_not_run(tmp_path):
    found = [verdict_on(tmp_path, WRONG, reference=each).status for each in (RIGHT, WRONG)]
    assert found == ["failed", "not_run"]


def parametrised(values, body):
    return f"import pytest, random, answer\ndef test_a(): pass\n@pytest.mark.parametrize('n', {values})\n" + (
        f"def test_b(n): {body}\n"
    )


@needs_sandbox
@pytest.mark.parametrize(
    ("tests", "answer", "status"),
    [
        (parametrised("[random.random()]", "assert answer.f(n) == n"), ALSO_RIGHT, "passed"),
        (parametrised("[random.random()]", "assert answer.f(n) == n"), WRONG, "failed"),
        (parametrised("[answer.f(2)]", "assert n == 2"), RIGHT.replace("return n", "return n / 1"), "unsure"),
        (parametrised("[answer.f(2)]", "assert n == 2"), WRONG, "failed"),
        (parametrised("[1]", "assert answer.f(n); pytest.skip()"), WRONG, "unsure"),
    ],
)
def test_tests_that_the_reference_never_passed(tmp_path, tests, answer, status):
    assert verdict_on(tmp_path, answer, PYTEST, {"test_it.py": tests}, RIGHT).status == status


@needs_sandbox
def test_a_text_that_the_reference_lacks_too_fails_nobody(tmp_path):
    files = {"test_it.py": "import answer\ndef test_a(): pass\ndef test_red(): assert False\n"}
    case = Case("c", "c", "Write f.", reference=RIGHT, check_files=files)
    assert (
        run_command(Shell(tmp_path), case, Check("run", PYTEST, expect="2 passed"), RIGHT).status == "not_run"
    )


@pytest.mark.parametrize(
    ("name", "test", "is_waived"),
    [
        ("test_b", "tests/test_a.py::T::test_b[1]", True),
        ("test_a.py", "tests/test_a.py::test_b", True),
        ("TestB", "store TestB", True),
        ("test_b", "tests/test_a.py::test_bc", False),
        ("empty input", "rejects empty input", False),
    ],
)
def test_what_a_waiver_names(name, test, is_waived):
    assert Case("c", "c", "Why?", waive=(name,)).is_waived(test) == is_waived


@needs_sandbox
def test_a_full_disk_is_not_the_answers_fault(tmp_path, monkeypatch):
    answer = "```python\nopen('/dev/full', 'wb', 0).write(b'x')\n```"
    monkeypatch.setattr(limits.Usage, "_free", lambda _: limits.MAX_DISK * 10)
    assert verdict_on(tmp_path, answer).status == "failed"
    monkeypatch.setattr(limits.Usage, "_free", lambda _: 4096)
    assert verdict_on(tmp_path, answer).status == "not_run"


@pytest.mark.parametrize(
    ("kind", "value", "answer", "status"),
    [
        ("number", "1969", "It was in 1985.", "failed"),
        ("number", "$1,250.00", "It costs $1,260.", "failed"),
        ("number", "4.43", "It is 4.44.", "passed"),
        ("number", "6", r"\boxed{6\sqrt(3)}", "failed"),
        ("expression", "abs(x)", r"\boxed{x}", "failed"),
        ("expression", "abs(x)", r"\boxed{\sqrt{x^2}}", "passed"),
        ("number", "18", "She has 20 left. Her brother has 18.", "unsure"),
        ("number", "18", "She starts with 20. Then 20 - 2 leaves 18.", "passed"),
        ("number", "4.43 m/s", "v = 3.13 m/s\n\nA drop from 2 m gives 4.43 m/s.", "unsure"),
        ("number", "4.43 m/s", "Try v = 4.43 m/s. But that assumes no drag, so next I need to", "unsure"),
        ("expression", "2*g", "v = g*h.\n\nSome books write v = 2g, but that is wrong.", "unsure"),
        ("choice", "D", "【答案】D<end>", "passed"),
        ("choice", "D", "«Ergebnis»D«Ende»", "unsure"),
        ("choice", "D", "细胞" * 20, "unsure"),
        ("choice", "A", r"It is \boxed{A} listen to music.", "passed"),
        ("choice", "B", "Final Answer:\nFINAL ANSWER:\n<answer>\n(B)\n</answer>", "passed"),
        ("choice", "D", "Antwort: D", "passed"),
        ("number", "7", "The answer is 7.\n\nQ: What is 4 + 5?\nA: The answer is 9.", "unsure"),
        ("number", "9", "The answer is 7.\n\nQ: What is 4 + 5?\nA: The answer is 9.", "unsure"),
        ("number", "8", "The answer is 7.\n\nQ: What is 4 + 5?\nA: The answer is 9.", "failed"),
    ],
)
def test_values(kind, value, answer, status):
    assert run_built_in(Check(kind, value), answer).status == status


def test_a_value_that_the_prompt_gave_is_no_second_result():
    case = Case("c", "c", "She eats 2 of 9 pears. How many are left?")
    assert run_built_in(Check("number", "7"), "There are 9. She has 7 left.", case).status == "passed"


@pytest.mark.parametrize(("value", "status"), [("12", "unsure"), ("13", "failed")])
def test_a_reply_that_was_cut_off_never_simply_passes(value, status):
    assert run_built_in(Check("number", value), "So far we have 12", is_cut_off=True).status == status


@pytest.mark.parametrize(
    ("answer", "statuses"),
    [
        ("15.95 km/h", ["passed", "passed"]),
        ("4.43 km/h", ["failed", "passed"]),
        ("4.43 kg", ["passed", "failed"]),
    ],
)
def test_a_number_beside_its_unit(answer, statuses):
    case = Case("c", "c", "How fast?", checks=(Check("number", "4.43"), Check("unit", "m/s")))
    assert [run_built_in(check, f"It is {answer}.", case).status for check in case.checks] == statuses


@pytest.mark.parametrize(
    "reply",
    [
        '--- a/a.py\n+++ b/a.py\n@@ -1 +1,2 @@\n x = 1\n+END = "</think>"\n',
        "analysisResult = analyse(rows)\nprint(analysisResult)\n",
    ],
)
def test_code_is_not_taken_for_reasoning(reply):
    assert split_reasoning(reply)[0].strip() == reply.strip()


def test_prose_is_not_taken_for_a_chat_pages_code():
    assert not blocks_of("The menu has these entries:\n\ntext\nCopy\n\nChoose the second one to copy it.")


def test_only_an_unsure_check_is_settled_without_a_reason(tmp_path):
    root, copy = tmp_path / "work", tmp_path / "copy"
    add_case(root, "c1", by_eye=(), checks={"mechanical": {"choice": "B", "name": "is B"}})
    add_answers(root, {"c1": {"m1": "The answer is B or C.", "m2": "The answer is C."}})
    run(root, "check")
    assert json.loads((root / "store/format.json").read_text())["format"] == 3
    assert [each["pending"] for each in cards(root)["general"]["models"]] == [1, 0]
    assert "unsure" in run(root, "compare", "m1", "--against", "m2", "--gate", expect=1).stdout

    record = {"type": "overrule", "case": "c1", "check": "is B", "passed": True, "reviewer": "r1"}
    for model, code in (("m2", 1), ("m1", 0)):
        run(root, "import", write(tmp_path / "a.jsonl", json.dumps({**record, "model": model})), expect=code)
    run(root, "export", tmp_path / "all.jsonl", "--format", "jsonl")
    copy.mkdir()
    run(copy, "import", tmp_path / "all.jsonl", "--no-check")
    for each in (root, copy):
        (evidence,) = Workspace(each).all_evidence()
        assert [label.ref.model for label in evidence.labels(Overrule)] == ["m1"]
        assert [model["passed"] for model in cards(each)["general"]["models"]] == [1, 0]


@pytest.mark.parametrize(
    "command",
    [
        ["check"],
        ["import", "m1.md", "--case", "c2", "--model", "m1"],
        ["run", "m3", "--category", "other", "--command", "echo yes"],
    ],
)
def test_an_older_graders_results_show_decide_nothing_and_are_redone(tmp_path, command):
    root = shutil.copytree(REPOSITORY / "tests/fixtures/store-format-2", tmp_path / "work")
    add_case(root, "c2", category="other")
    write(root / "m1.md", "yes")
    assert [each["passed"] for each in cards(root)["facts"]["models"]] == [1, 1]
    gate = ("compare", "m1", "--against", "m2", "--gate", "--category", "facts")
    assert "outdated" in run(root, *gate, expect=1).stdout
    run(root, *command)
    run(root, *gate)
    workspace = Workspace(root)
    evidence = workspace.evidence(workspace.cases["agree"])
    results = [evidence.result(answer.ref, evidence.case.checks[0]) for answer in evidence.answers.values()]
    assert [(each.status, each.grader) for each in results] == [("passed", GRADER), ("failed", GRADER)]
    assert [each["passed"] for each in cards(root)["facts"]["models"]] == [1, 1]


@pytest.mark.parametrize(
    ("name", "shown"),
    [("a/b.py::T::test_c[::1]", "test_c[::1]"), ("a.b.T.test_c", "test_c"), ("test_b.py", "test_b.py")],
)
def test_a_failing_test_is_shown_by_its_own_name(name, shown):
    assert first_of([name], 3) == f"{shown} and 2 more"
