import random
import re

import pytest

from reviewtui.cases import amend
from reviewtui.cases.load import load_cases
from reviewtui.cases.model import DEFAULT_CRITERION
from reviewtui.errors import UserError
from reviewtui.store.workspace import Workspace
from tests.support import write

HEAD = "# About 日本語 😀\nprompt: Why?  # asked\n"
LAYOUTS = [
    HEAD
    + "checks:\n  by_eye:\n    - one  # first\n\n    - two  # second\n  # files\n  files: {a: b}\n# end\n",
    HEAD + "checks:\n  by_eye:\n  - one\n  - two",
    HEAD + "checks:\n    By-Eye:\n        -   'one'\n        -   \"two\"\n",
    HEAD + "checks:\n  by_eye: [one, two]  # both\n",
    HEAD + "checks:\n  by_eye: [\n    one,  # first\n    two,  # second\n  ]\n",
    HEAD + "checks:\n  by_eye: [\n    one,\n    two  # second\n  ]\n",
    HEAD + "checks: {by_eye: [one, {text: two, weight: 2}], mechanical: 'true'}\n",
    HEAD + "checks: {by_eye: one}\n",
    HEAD + "checks:\n  by_eye: one  # only\n",
    HEAD + "checks:\n  by_eye:\n    text: one  # only\n    weight: 2\n",
    HEAD + "checks:\n  by_eye: >-\n    one\n    long\n\nreference: r\n",
    HEAD + "checks:\n  by_eye:\n    - >\n      one\n      long\n\n    - mentions X: not Y\n",
    HEAD + "checks:\n  by_eye:\n    - weight: 2  # heavy\n      text: one\n      was: zero\n",
    HEAD + "checks:\n  by_eye:\n    - text: one\n      was:\n      - zero\n      - nil\n      weight: 2\n",
    HEAD + "checks:\n  by_eye: &all\n    - &first {text: one, was: [zero]}\n",
    HEAD + "checks:\n  by_eye:  # none yet\n",
    HEAD + "checks:\n  by_eye: ~\n",
    HEAD + "checks:\n  by_eye: []\n",
    HEAD + "checks:  # none\nreference: r\n",
    HEAD + "checks: null\n",
    HEAD + "checks:\n  mechanical:\n    - run: |\n        true\n\n# end\n",
    HEAD + "reference: |+\n  kept\n\n",
    HEAD + "reference: |\n  # no comment\n",
    "---\n" + HEAD + "...\n",
    '{"prompt": "Why?",\n "checks": {"by_eye": ["one"]}}\n',
    "{prompt: Why}",
]
TEXTS = [
    "plain",
    "a: b",
    "has # sign",
    "[x], {y}",
    "- dash",
    "no",
    "12",
    'say "it\'s"',
    "日本語",
    "*a",
    "\\n \x85x",
    "is it?",
]


def load(root):
    catalogue = load_cases(root)
    assert not [each for each in catalogue.problems if not each.warning]
    return catalogue.cases["c"]


def comments(path):
    return re.findall(r"# \w+\s*$", path.read_text(), re.M)


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("source", LAYOUTS)
def test_any_run_of_changes_keeps_the_comments_and_can_be_undone(tmp_path, source, windows):
    saved = ("\ufeff" + source.replace("\n", "\r\n") if windows else source).encode()
    path, lot = write(tmp_path / "cases" / "c.yaml", saved), random.Random(source + str(windows))
    kept = [each.strip() for each in comments(path)]
    original = load(tmp_path)
    for _ in range(3):
        done, case = [], original
        for text in lot.sample(TEXTS, 4):
            hold = lot.random() < 0.6
            old = lot.choice([None, *(each.text for each in case.criteria)])
            wanted = [text if each.text == old else each.text for each in case.criteria] + [text] * (not old)
            done.append(
                amend.reworded(tmp_path, case, old, text, marks_hold=hold)
                if old
                else amend.added(tmp_path, case, text)
            )
            amend.write(done[-1:])
            case = load(tmp_path)
            assert [each.text for each in case.criteria] == wanted
            assert (old in case.criteria[wanted.index(text)].was) == bool(old and hold)
            assert [each.strip() for each in comments(path)] == kept
            assert not (windows and "\n" in source and re.search(rb"(?<!\r)\n", path.read_bytes()))
        amend.write([each.reversed() for each in reversed(done)])
        assert path.read_bytes() == saved


def test_only_the_lines_meant_change(tmp_path):
    path = write(tmp_path / "cases" / "c.yaml", LAYOUTS[0])
    amend.write([amend.added(tmp_path, load(tmp_path), "three")])
    amend.write([amend.reworded(tmp_path, load(tmp_path), "one", "uno", marks_hold=True)])
    wanted = LAYOUTS[0].replace("- one  # first", "- text: uno  # first\n      was: one")
    assert path.read_text() == wanted.replace("# second\n", "# second\n    - three\n")


def test_the_default_criterion_stays_so_that_its_marks_count(tmp_path):
    write(tmp_path / "cases" / "c.yaml", HEAD)
    amend.write([amend.added(tmp_path, load(tmp_path), "brief")])
    assert [each.text for each in load(tmp_path).by_eye] == [DEFAULT_CRITERION, "brief"]


def test_if_one_file_changed_meanwhile_none_is_written(tmp_path):
    first, second = (write(tmp_path / "cases" / f"{name}.yaml", LAYOUTS[0]) for name in "ab")
    cases = load_cases(tmp_path).cases.values()
    changes = [amend.reworded(tmp_path, case, "one", "uno", marks_hold=True) for case in cases]
    write(second, LAYOUTS[1])
    with pytest.raises(UserError, match=r"b\.yaml has changed"):
        amend.write(changes)
    assert (first.read_text(), second.read_text()) == (LAYOUTS[0], LAYOUTS[1])


def test_a_linked_file_stays_a_link(tmp_path):
    real = write(tmp_path / "elsewhere.yaml", LAYOUTS[0])
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases" / "c.yaml").symlink_to(real)
    amend.write([amend.added(tmp_path, load(tmp_path), "three")])
    assert "three" in real.read_text()


@pytest.mark.parametrize("marks_hold", [True, False])
@pytest.mark.parametrize(
    "criterion",
    [
        "- >-  # keep me\n      is right",
        "- text: >-  # keep me\n        is right\n      weight: 2",
        "- text: is right\n      was:  # keep me\n        - older",
        "- text: is right\n      was:\n        - older  # keep me\n        - 'not a # comment'",
        "- text: is right\n      was: [older,  # keep me\n        oldest]",
    ],
)
def test_a_comment_inside_a_criterion_stays(tmp_path, criterion, marks_hold):
    path = write(
        tmp_path / "cases/c.yaml", f"prompt: Why?\nchecks:\n  by_eye:\n    {criterion}\n    - last\n"
    )
    workspace = Workspace(tmp_path)
    workspace.amend(
        [amend.reworded(tmp_path, workspace.cases["c"], "is right", "is true", marks_hold=marks_hold)]
    )
    assert [each.text for each in Workspace(tmp_path).cases["c"].by_eye] == ["is true", "last"]
    assert path.read_text().count("# keep me") == 1 and "\n      # comment" not in path.read_text()
