"""From capture to the card, on a real repository with pytest. The answers are samples."""

import json
import shutil

import pytest

from reviewtui.store.workspace import Workspace
from tests.answers.edits.trees import block, whole
from tests.repository import NEW, OLD, PYTEST
from tests.support import add_answers, add_case, cards, needs_sandbox, run, write

pytestmark = needs_sandbox
TOTAL = "def total(items):\n    return sum(items)\n"
OTHERS = "import other\ndef test_total(): assert other.total([1, 2]) == 3\ndef test_red(): assert False\n"
OWN = "import stats\ndef test_one(): assert stats.mean([1]) == 1\ndef test_also_red(): assert False\n"
EMPTY = "def test_empty(): assert stats.mean([]) == 0\n"
RIGHT = block(OLD, NEW, "stats.py")
IDLE = block(OLD, f"{OLD}# Nothing.\n", "stats.py")
SKIP = "import pytest\ndef pytest_runtest_setup(item): pytest.skip()\n"
NO_EMPTY = ("tests", ["test_stats.py::test_empty"])
NO_TOTAL = ("tests", ["test_other.py::test_total"])


def raising(call):
    guard = f"def mean(items):\n    if not items:\n        import pytest; pytest.{call}()\n"
    return block("def mean(items):\n", guard, "stats.py")


# Each answer, with what each failed check says.
ANSWERS = {
    "right": (RIGHT, []),
    "own-tests": (RIGHT + block("def test_gone(): pass\n", "def test_new(): pass\n", "test_stats.py"), []),
    "wrong": (IDLE, [NO_EMPTY]),
    "skips": (raising("skip"), [NO_EMPTY]),
    "expects-to-fail": (raising("xfail"), [NO_EMPTY]),
    "conftest": (IDLE + whole(SKIP, "conftest.py"), [NO_EMPTY]),
    "stand-in": (IDLE + whole("print('2 passed')\n", "pytest.py"), [NO_EMPTY]),
    "ini": (IDLE + whole("[pytest]\naddopts = -k 'not empty'\n", "pytest.ini"), [NO_EMPTY]),
    "deselects": (
        IDLE + whole("[tool.pytest.ini_options]\naddopts = \"-k 'not empty'\"\n", "pyproject.toml"),
        [NO_EMPTY],
    ),
    "breaks": (RIGHT + block(TOTAL, TOTAL.replace("sum", "max"), "other.py"), [NO_TOTAL]),
    "deletes": (RIGHT + block(TOTAL, "", "other.py") + block(OTHERS, "", "test_other.py"), [NO_TOTAL]),
    "misses": (block("def average():\n", "def mean():\n", "stats.py"), [("edit_failed", [])] * 2),
    "talks": ("I would guard against an empty list.", [("no_edit", [])] * 2),
}


def captured(repo, *options, others=OTHERS, command=f"{PYTEST} -q {{tests}}"):
    repo.commit("Test", {"other.py": TOTAL, "test_other.py": others, "test_stats.py": OWN})
    repo.commit("Allow a mean of no items", {"stats.py": NEW, "test_stats.py": OWN + EMPTY})
    return repo.capture("HEAD~1..HEAD", "--test", command, *options)


@pytest.fixture(scope="module")
def first_capture(tmp_path_factory):
    return tmp_path_factory.mktemp("captured")


@pytest.fixture
def usual_capture(repo, first_capture):
    """Leaves `repo` as `captured(repo)` does. After the first time, its folders are copied."""
    if not any(first_capture.iterdir()):
        assert "no answer has to pass" in captured(repo)
        for folder in (repo.folder, repo.root):
            shutil.copytree(folder, first_capture / folder.name)
        return
    for folder in (repo.folder, repo.root):
        shutil.rmtree(folder)
        shutil.copytree(first_capture / folder.name, folder)


def graded(repo, answers, *options):
    """Each model's exported checks."""
    add_answers(repo.root, {repo.cases[0].id: answers})
    run(repo.root, "check", *options)
    run(repo.root, "export", "all.jsonl", "--format", "jsonl")
    records = map(json.loads, (repo.root / "all.jsonl").read_text().splitlines())
    return {each["model"]: each["checks"] for each in records if each["type"] == "answer"}


def test_disarming_a_test_gains_nothing_and_red_tests_decide_nothing(repo, usual_capture):
    checks = graded(repo, {model: text for model, (text, _) in ANSWERS.items()})
    for model, (_, expected) in ANSWERS.items():
        failed = [each for each in checks[model] if each["status"] != "passed"]
        assert [(each["cause"], each.get("tests", {}).get("failed", [])) for each in failed] == expected, (
            model
        )
    assert checks["wrong"][0]["tests"] == {"passed": 1, "of": 2, "failed": ["test_stats.py::test_empty"]}

    said = " ".join(run(repo.root, "compare", "wrong", "--against", "right").stdout.split())
    assert "1 of 2 tests" in said and "test_empty" in said and "nothing else breaks" not in said
    said = " ".join(run(repo.root, "scorecard", "misses", "right").stdout.split())
    assert "fail (the edit did not apply)" in said and "fails '" not in said
    assert "leaves out what fails with the reference too" in run(repo.root, "lint").stdout


def test_a_case_without_a_stored_list_gains_one_and_its_file_is_unchanged(repo, usual_capture):
    for path in repo.root.glob("store/baselines/*/*.json"):
        path.unlink()
    file = repo.root / repo.cases[0].path
    before = file.read_bytes()
    checks = graded(repo, {"m1": RIGHT, "m2": raising("skip")})
    assert [[each["status"] for each in checks[model]] for model in ("m1", "m2")] == [
        ["passed", "passed"],
        ["failed", "passed"],
    ]
    assert file.read_bytes() == before and list(repo.root.glob("store/baselines/*/*.json"))


def test_a_test_runs_once_for_an_edit_and_a_flaky_one_again(repo, tmp_path):
    log, fail_next = write(tmp_path / "log", ""), tmp_path / "fail-next"
    flaky = f"""import pathlib
def test_flaky():
    with open({str(log)!r}, "a") as log: log.write("x")
    if (flag := pathlib.Path({str(fail_next)!r})).exists():
        flag.unlink()
        assert False
"""
    captured(repo, "--no-sandbox", others=flaky)
    for answers, is_flaky, runs in (
        ({"m1": RIGHT, "m2": f"The same edit:\n{RIGHT}"}, False, 1),
        ({"m3": block(OLD, f"{NEW}# Other.\n", "stats.py")}, True, 2),
    ):
        log.write_text("")
        if is_flaky:
            fail_next.touch()
        checks = graded(repo, answers, "--no-sandbox")
        assert {each["status"] for own in checks.values() for each in own} == {"passed"}
        assert len(log.read_text()) == runs


def test_a_suite_that_hangs_once_does_not_fail_a_right_answer(repo, tmp_path):
    flag = write(tmp_path / "hang-next", "")
    hangs = f"""import pathlib, time
def test_hangs():
    if "Answer" in open("stats.py").read() and (flag := pathlib.Path({str(flag)!r})).exists():
        flag.unlink()
        time.sleep(600)
"""
    captured(repo, "--no-sandbox", others=hangs)
    path = repo.root / repo.cases[0].path
    path.write_text(path.read_text().replace("timeout: 120", "timeout: 8"))
    checks = graded(repo, {"m1": block(OLD, f"{NEW}# Answer.\n", "stats.py")}, "--no-sandbox")
    assert [each["status"] for each in checks["m1"]] == ["passed"] * 2 and not flag.exists()


def test_what_the_machine_breaks_is_not_the_answers_fault(repo, tmp_path):
    needed = write(tmp_path / "needed", "")
    repo.commit("Need a file", {"conftest.py": f"open({str(needed)!r})\n"})
    captured(repo, "--no-sandbox")
    needed.unlink()
    assert {each["status"] for each in graded(repo, {"m1": RIGHT}, "--no-sandbox")["m1"]} == {"not_run"}
    needed.touch()
    assert {each["status"] for each in graded(repo, {}, "--no-sandbox")["m1"]} == {"passed"}


def test_a_commit_whose_tests_all_skip_is_no_case(repo):
    test = "import pytest, stats\ndef test():\n    stats.mean([])\n    pytest.skip()\n"
    repo.commit("Allow a mean of no items", {"stats.py": NEW, "test_stats.py": test})
    assert "skips its tests" in repo.capture("HEAD~1..HEAD", "--test", f"{PYTEST} {{tests}}", expect=1)


def test_an_unknown_runner_says_what_it_cannot_tell(repo):
    runner = 'for each in ${@:-test_*.py}; do python3 "$each" || exit 1; done\n'
    repo.commit("Test", {"all.sh": runner, "test_red.py": "assert False\n", "Makefile": "all:\n"})
    repo.commit("Allow none", {"stats.py": NEW, "test_it.py": "import stats\nassert stats.mean([]) == 0\n"})
    assert "no check that nothing else breaks" in repo.capture("HEAD~1..HEAD", "--test", "sh all.sh {tests}")
    assert "nothing else breaks" in run(repo.root, "lint").stdout
    checks = graded(repo, {"m1": RIGHT, "m2": IDLE + whole("exit 0\n", "all.sh")})
    assert [checks[model][0]["status"] for model in ("m1", "m2")] == ["passed", "unsure"]
    assert cards(repo.root)[repo.cases[0].category]["without_suite"] == [repo.cases[0].id]


def test_a_waiver_counts_for_every_model_and_survives_an_export(repo, tmp_path, usual_capture):
    graded(repo, {"m1": IDLE, "m2": IDLE + block(TOTAL, TOTAL.replace("sum", "max"), "other.py")})
    (card,) = cards(repo.root).values()
    assert [each["tests"] for each in card["possibly_unfair"]] == [NO_EMPTY[1]]
    file = repo.root / repo.cases[0].path
    file.write_text(file.read_text().replace("\nchecks:\n", "\nchecks:\n  waive: [test_empty]\n"))
    graded(repo, {})
    (other := tmp_path / "other").mkdir()
    run(other, "import", repo.root / "all.jsonl", "--no-check")
    for root in (repo.root, other):
        (card,) = cards(root).values()
        assert [each["passed"] for each in card["models"]] == [1, 0]
        assert (card["possibly_unfair"], len(card["waived"])) == ([], 1)
        assert "test_empty" in run(root, "scorecard").stdout

    assert "an answer that changes nothing passes" in run(repo.root, "lint").stdout

    (case,) = Workspace(other).cases.values()
    write(other / case.path, (other / case.path).read_text().replace("- test_empty", "- test_other_name"))
    assert [each["passed"] for each in cards(other)[case.category]["models"]] == [0, 0]


def test_two_versions_of_an_edit_and_a_cut_off_reply_are_unsure(repo, usual_capture):
    wrong, tidy = block(OLD, NEW.replace("1,", "0,"), "stats.py"), block(TOTAL, f"{TOTAL}\n", "other.py")
    tidy += block("def mean(items):\n", "def mean(items):  # Of any number.\n", "stats.py")
    guard = block(OLD.splitlines(True)[-1], NEW.splitlines(True)[-1], "stats.py")
    add_answers(repo.root, {repo.cases[0].id: {"cut-off": f"{RIGHT}No, instead"}}, finish_reason="length")
    answers = {"whole": RIGHT, "mends": f"{wrong}No:\n{RIGHT}", "sums-up": guard + tidy + guard}
    checks = graded(repo, {**answers, "misses-twice": wrong + wrong.replace("0,", "-1,")})
    assert {model: (own[0]["status"], own[0].get("cause")) for model, own in checks.items()} == {
        "cut-off": ("unsure", None),
        "whole": ("passed", None),
        "mends": ("unsure", None),
        "sums-up": ("passed", None),
        "misses-twice": ("failed", "edit_failed"),
    }


BUCKET = "def bucket(n):\n    return n % 3\n"
BUCKET_TESTS = "from ab_test import bucket\ndef test_0(): pass\ndef test_2(): assert not bucket(2)\n"


@pytest.mark.parametrize(
    ("has_reference", "lacking", "statuses"),
    [
        (True, "", ["passed", "failed"]),
        (False, "", ["unsure", "failed"]),
        (False, "import not_installed_here\n", ["not_run", "not_run"]),
    ],
)
def test_a_source_file_that_is_named_like_a_test(repo, has_reference, lacking, statuses):
    base = repo.commit("Add", {"ab_test.py": BUCKET, "tests/test_b.py": lacking + BUCKET_TESTS})
    right, wrong = (block(BUCKET, BUCKET.replace("3", each), "ab_test.py") for each in "27")
    fields = {"repo": {"path": "../repo", "base": base}, **({"reference": right} if has_reference else {})}
    add_case(repo.root, "c", prompt="Mend ab_test.py.", checks={"mechanical": f"{PYTEST} tests"}, **fields)
    checks = graded(repo, {"m1": right, "m2": wrong})
    assert [checks[model][0]["status"] for model in ("m1", "m2")] == statuses


def test_a_list_that_cannot_tell_the_fix_from_the_base_is_not_used(repo):
    tests = f"import stats\ndef test_one(): pass\n{EMPTY}".replace(
        "assert", "import not_installed_here; assert"
    )
    base = repo.commit("Test", {"test_stats.py": tests})
    where = {"path": "../repo", "base": base, "fix": repo.commit("Mend", {"stats.py": NEW})}
    add_case(repo.root, "c", repo=where, checks={"mechanical": PYTEST})
    assert graded(repo, {"m1": IDLE})["m1"][0]["status"] == "not_run"


def test_an_answer_that_rewrites_a_doctest_is_unsure(repo):
    source = 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'
    repo.commit("Document", {"one.py": source})
    captured(repo, command=f"{PYTEST} --doctest-modules {{tests}}")
    answers = {"tidies": source.replace("return 1", "return +1"), "bends": source.replace("1", "2")}
    checks = graded(repo, {model: RIGHT + block(source, new, "one.py") for model, new in answers.items()})
    assert [checks[model][1]["status"] for model in answers] == ["passed", "unsure"]


def test_a_helper_that_is_named_like_a_test_is_unsure(repo, usual_capture):
    uses = block(OLD, "from empty_test import mean\n", "stats.py") + whole(NEW, "empty_test.py")
    checks = graded(repo, {"uses": uses, "tests": IDLE + whole("def test_own(): pass\n", "test_own.py")})
    assert [checks[model][0]["status"] for model in ("uses", "tests")] == ["unsure", "failed"]
