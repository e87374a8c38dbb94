"""Commits are proven by really running their tests."""

import pytest

from reviewtui.answers.edits.roles import is_test, runnable
from reviewtui.models.briefing import first_message
from tests.repository import NEW, OLD
from tests.support import needs_sandbox, run
from tests.terminal import Terminal

pytestmark = needs_sandbox
COMMAND = ("--test", "python3 -m unittest {tests}")


def test_file(assertion):
    return f"import unittest, stats\nclass T(unittest.TestCase):\n    def test(self): assert {assertion}\n"


test_file.__test__ = False
FIX = {"stats.py": NEW, "test_empty.py": test_file("stats.mean([]) == 0")}
MEDIAN = "def median(items, *, low=False):\n    return sorted(items)[len(items) // 2]\n"


def test_only_commits_that_flip_become_cases(repo):
    fix = repo.commit(
        "Allow a mean of no items", {**FIX, "CHANGELOG.md": "Spoiler.\n", ".env": "KEY=secret\n"}
    )
    repo.commit("Tidy", {"stats.py": NEW + "# Tidy.\n", "test_one.py": test_file("stats.mean([1]) == 1")})
    repo.commit("Comment", {"stats.py": NEW})
    repo.commit("Release", {"v.py": '__version__ = "7.0.6"\n', "test_v.py": test_file("__import__('v')")})
    repo.commit("Break", {"stats.py": NEW + "\n", "test_bad.py": test_file("False")})
    newest = repo.commit(
        "Add a median of items", {"stats.py": NEW + MEDIAN, "test_m.py": test_file("stats.median([1])")}
    )

    assert "1 new case from 1 commit" in repo.capture("HEAD~200..HEAD", *COMMAND, "--limit", "1")
    assert [case.repo.fix for case in repo.cases] == [newest]
    said = repo.capture("HEAD~200..HEAD", *COMMAND, "--by-eye", "is tidy")
    for reason in (
        "is a case",
        "changes no test",
        "changes no source",
        "passes its",
        "fails its",
        "has no parent",
    ):
        assert f" 1 {reason}" in said
    median, mean = repo.cases
    assert (mean.repo.fix, mean.repo.path, mean.repo.tests) == (fix, "../repo", ("test_empty.py",))
    assert [check.name for check in mean.checks] == ["the commit's tests", "nothing else breaks"]
    assert (len(median.checks), median.by_eye, mean.by_eye[0].text) == (2, mean.by_eye, "is tidy")
    sent = first_message(repo.root, mean)
    assert mean.prompt == "Make this change:\n\nAllow a mean of no items\n" and mean.repo.show == (
        "stats.py",
    )
    assert OLD in sent and "SEARCH" in sent and "`def median(items)`" in median.prompt
    for spoiler in ("max(1", "assert", "Spoiler", "secret"):
        assert spoiler not in sent
    assert "sorted" not in median.prompt and "secret" not in mean.reference
    assert "References pass 4 of 4" in run(repo.root, "lint").stdout
    assert "0 new cases" in repo.capture("HEAD~200..HEAD", *COMMAND)


def test_a_branch_is_one_case_unless_its_own_commits_are(repo):
    for branch, commits in {
        "split": [
            ("Test no items", {"test_empty.py": FIX["test_empty.py"]}),
            ("Allow none", {"stats.py": NEW}),
        ],
        "whole": [("Add a median", {"stats.py": NEW + MEDIAN, "test_m.py": test_file("stats.median([1])")})],
    }.items():
        repo.git("switch", "-c", branch)
        for commit in commits:
            repo.commit(*commit)
        repo.git("switch", "main")
        repo.git("merge", "--no-ff", branch, "-m", f"Merge pull request #1 from x/{branch}\n\nTitle {branch}")
    assert "1 merges a commit that is a case" in repo.capture("HEAD~2..HEAD", *COMMAND)
    median, merged = repo.cases
    assert median.repo.fix == repo.git("rev-parse", "whole")
    assert (
        "Title split\n\nTest no items\n\nAllow none" in merged.prompt and "pull request" not in merged.prompt
    )


def test_a_branch_that_took_in_the_main_line_is_one_case(repo):
    repo.git("switch", "-c", "topic")
    fix = repo.commit("Allow a mean of no items", FIX)
    repo.git("switch", "main")
    repo.commit("Other work", {"other.py": "x = 1\n"})
    repo.git("switch", "topic")
    repo.git("merge", "main", "-m", "Merge branch 'main' into topic")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "topic", "-m", "Merge branch 'topic'")
    repo.capture("HEAD~2..HEAD", *COMMAND)
    assert [case.repo.fix for case in repo.cases] == [fix]


def test_a_diagnosis_shows_the_failure_and_not_the_message(repo):
    repo.commit("Avoid dividing by zero", FIX)
    repo.capture("HEAD", *COMMAND)
    repo.capture("HEAD", *COMMAND, "--ask", "diagnose")
    _, case = repo.cases
    assert "ZeroDivisionError" in case.prompt and "Avoid" not in case.prompt and len(case.by_eye) == 2
    assert str(repo.folder) not in case.prompt


def test_paths_choose_what_is_shown_and_a_needed_file_is_named(repo):
    repo.commit("Prepare", {"lib/other.py": "x = 1\n"})
    repo.commit("Allow a mean of no items", {**FIX, "lib/other.py": "x = 2\n"})
    assert "need the change to stats.py" in repo.capture("HEAD", *COMMAND, "--path", "lib")
    assert repo.cases[0].repo.show == ("lib/other.py",)
    assert "edits stats.py, which a model is not shown" in run(repo.root, "cases").stdout
    assert "no source" in repo.capture("HEAD", *COMMAND, "--ask", "diagnose", "--exclude", "*.py", expect=1)


def test_no_test_that_must_pass_rests_on_a_document_that_the_prompt_leaves_out(repo):
    test_guide = test_file("open('guide.md').read() == ' '.join(n for n in dir(stats) if n[0] != '_')")
    repo.commit("Test the guide", {"guide.md": "mean", "test_guide.py": test_guide})
    median = {"stats.py": OLD + MEDIAN, "test_m.py": test_file("stats.median([1])")}
    repo.commit("Add a median of items", {**median, "guide.md": "mean median"})
    assert "the other tests need a change in guide.md" in repo.capture("HEAD", *COMMAND)
    assert (len(repo.cases[0].checks), repo.cases[0].waive) == (2, ("test_guide.T.test",))


def test_criteria_reach_earlier_cases_that_have_none(repo):
    repo.commit("Allow a mean of no items", FIX)
    repo.capture("HEAD", *COMMAND)
    both = ("--by-eye", "is tidy", "--by-eye", "is short")
    assert "Added --by-eye to 1 earlier case" in repo.capture("HEAD", *COMMAND, *both)
    assert "criteria" not in repo.capture("HEAD", *COMMAND, *both)
    assert "Left with their own criteria" in repo.capture("HEAD", *COMMAND, "--by-eye", "is fast")
    assert [each.text for each in repo.cases[0].by_eye] == ["is tidy", "is short"]


def test_a_message_with_windows_line_ends_gives_a_prompt_that_can_be_read(repo):
    repo.commit("Allow a mean of no items", FIX)
    repo.git(
        "commit", "--amend", "--cleanup=verbatim", "-F", "-", stdin="Allow none\r\n\r\n* One\r\n* Two\r\n"
    )
    repo.capture("HEAD", *COMMAND)
    assert "  * One\n  * Two\n" in (repo.root / repo.cases[0].path).read_text()


def test_it_names_a_draft_of_the_same_commit_and_the_size_of_a_long_prompt(repo):
    padding = "# Some words.\n" * 1400
    repo.commit("Pad", {"stats.py": OLD + padding})
    repo.commit("Allow a mean of no items", {**FIX, "stats.py": NEW + padding})
    repo.capture("HEAD")
    (draft,) = repo.cases
    said = repo.capture("HEAD", *COMMAND)
    assert f"{draft.path} is the same commit without tests" in said and "about 6,000 tokens" in said


def test_with_no_case_it_shows_why(repo):
    repo.commit("Needs more", {"stats.py": NEW, "test_x.py": "import absent_package\n"})
    assert "No module named 'absent_package'" in repo.capture("HEAD", *COMMAND, expect=1)
    assert "'absent-runner' is not installed" in repo.capture("HEAD", "--test", "absent-runner", expect=1)
    assert '--test "pytest -q {tests}"' in repo.capture("HEAD")


def test_ctrl_c_keeps_the_cases_so_far(repo):
    repo.commit("Hang", {"stats.py": OLD + "\n", "test_slow.py": "import time; time.sleep(600)"})
    repo.git("rm", "test_slow.py")
    repo.commit("Unhang", {})
    repo.commit("Allow a mean of no items", FIX)
    with Terminal(repo.root, "capture", "--git", "HEAD~3..HEAD", "--repo", repo.folder, *COMMAND) as terminal:
        terminal.wait_for("1 case")
        terminal.send("\x03")
        assert terminal.exit_code() == 130
    assert len(repo.cases) == 1


@pytest.mark.parametrize(
    ("path", "role"),
    [
        *(
            (path, "run")
            for path in ("tests/test_a.py", "a/b_test.go", "src/a.spec.ts", "test/a.js", "x/FooTest.java")
        ),
        *(
            (path, "hidden")
            for path in ("tests/__init__.py", "conftest.py", "test/fixtures/a.js", "a/testdata/b.go")
        ),
        *(
            (path, "source")
            for path in ("src/latest.py", "contest.js", "pkg/testing/tools.py", "attest/a.py")
        ),
    ],
)
def test_what_a_file_is_for(path, role):
    assert role == ("source" if not is_test(path) else "run" if runnable([path]) else "hidden")
