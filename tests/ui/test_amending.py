"""+, W and C through the real app, with real files."""

import shlex
import signal
import sys
import time
from contextlib import nullcontext

import pytest

from reviewtui.records import ImportedCommand, Mark
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, run, write
from tests.terminal import Terminal
from tests.ui.driving import build, reviewing, stored

WAYS = pytest.mark.parametrize("way", [{}, {"guided": True}, {"prefer": True}], ids=str)


def files(root):
    return {path.name: path.read_text() for path in (root / "cases").glob("*.yaml")}


def criteria(root, case="c1"):
    return [each.text for each in Workspace(root).cases[case].criteria]


def status(root):
    return " ".join(run(root, "status").stdout.split())


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Sets an editor that replaces one text by another."""
    script = "import sys, pathlib; a, b, p = sys.argv[1:]; p = pathlib.Path(p); "
    script += "p.write_text(p.read_text().replace(a, b))"
    monkeypatch.setattr("reviewtui.ui.app.ReviewApp.suspend", lambda self: nullcontext())
    return lambda old, new: monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", script, old, new]))


async def test_adding_is_undone_and_redone_in_order_with_marks(tmp_path):
    build(tmp_path)
    before = files(tmp_path)
    async with reviewing(tmp_path) as screen:
        assert "2 answers became pending" in await screen.press(*"333+", *"kind", "enter", "h")
        assert files(tmp_path) == {"c1.yaml": before["c1.yaml"] + "  - kind\n"}
        await screen.press("3")
        assert len(stored(tmp_path, Mark)) == 6
        assert "Undone: added a criterion." in await screen.press("u", "u")
        assert "kind" not in screen.text
        assert (files(tmp_path), len(stored(tmp_path, Mark))) == (before, 4)
        await screen.press("u", "u", *["ctrl+r"] * 4)
        assert "finished" in await screen.press("k")
    assert (criteria(tmp_path), len(stored(tmp_path, Mark))) == (["right", "brief", "kind"], 6)


@WAYS
async def test_adding_and_rewording_in_every_way_to_review(tmp_path, way):
    build(tmp_path, ("c1", "c2"))
    before = files(tmp_path)
    async with reviewing(tmp_path, **way) as screen:
        case = screen.case
        await screen.press("+", *"kind", "enter", "h", "up", "up", "W", *["enter"] * ("prefer" in way))
        assert "Reworded in 2 cases" in await screen.press("!", "enter", "a", "y")
        assert (screen.case, criteria(tmp_path, case)) == (case, ["right!", "brief", "kind"])
        await screen.press("u", "u")
    assert files(tmp_path) == before


async def test_rewording_stays_in_the_category_and_keeps_marks(tmp_path):
    build(tmp_path, ("c1", "c2"))
    build(tmp_path, ("c3",), category="other")
    async with reviewing(tmp_path, case="c1") as screen:
        assert "Reword it where?" in await screen.press("3", "up", "W", "!", "enter")
        assert "No answer became pending" in await screen.press("a", "y")
    assert [criteria(tmp_path, case)[0] for case in ("c1", "c2", "c3")] == ["right!", "right!", "right"]
    assert [mark.criterion for mark in stored(tmp_path, Mark)] == ["right!"] * 2


async def test_no_key_gets_past_a_question(tmp_path):
    build(tmp_path, ("c1", "c2"))
    before = files(tmp_path)
    async with reviewing(tmp_path, case="c1") as screen:
        assert "still hold?" in await screen.press("W", "!", "enter", *"1234ynuq", "enter", "h", *"1234ha")
        assert "still hold?" not in await screen.press("escape")
    assert (files(tmp_path), stored(tmp_path, Mark)) == (before, [])


async def test_a_file_that_changed_is_not_undone(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("+", *"kind", "enter", "h")
        write(tmp_path / "cases" / "c1.yaml", text := files(tmp_path)["c1.yaml"] + "# mine\n")
        assert "has changed on disk" in await screen.press("u")
    assert files(tmp_path) == {"c1.yaml": text}


@pytest.mark.parametrize("reviewer", ["r1", "r2"])
async def test_marks_dropped_on_purpose_are_not_reported(tmp_path, reviewer):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press(*"333")
    async with reviewing(tmp_path, reviewer=reviewer) as screen:
        assert "2 answers became pending" in await screen.press("W", "!", "enter", "n")
        assert "stopped counting" not in status(tmp_path)
        await screen.press("u")
    add_case(tmp_path, "c1", by_eye=("correct", "brief"))
    assert "2 marks stopped counting" in status(tmp_path)


async def test_the_line_that_status_and_lint_give_brings_the_marks_back(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press(*"333")
    head = "prompt: Why?\nchecks:\n  by_eye:\n  - right\n  - kind\n  "
    write(tmp_path / "cases" / "c1.yaml", head + "- {text: 'brief, too', weight: 2}\n")
    line = '- {text: "brief, too", weight: 2, was: brief}'
    for printed in (status(tmp_path), run(tmp_path, "lint").stdout):
        assert "2 marks stopped counting" in printed
        assert line in printed
    write(tmp_path / "cases" / "c1.yaml", head + line)
    assert "stopped counting" not in status(tmp_path)
    assert {mark.criterion for mark in stored(tmp_path, Mark)} == {"right", "brief, too"}


@WAYS
@pytest.mark.parametrize("cases", [("c1",), ("c1", "c2")])
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("id: c", "id: d", "count again with 'was: c"),
        ("category: general", "category: other", "now in other"),
        ("Why?", "How?", "Loaded cases/"),
        ("checks:", "checks:\n  mechanical: [{contains: first}]", "Loaded cases/"),
        ("checks:", "retired: true\nchecks:", "Retired c"),
    ],
)
async def test_the_review_goes_on_after_any_edit(tmp_path, editor, way, cases, old, new, said):
    build(tmp_path, cases)
    editor(old, new)
    async with reviewing(tmp_path, size=(200, 40), **way) as screen:
        await screen.press("w")
        assert said in await screen.press("C")
        await screen.press("ctrl+r", "3", "u", "u", "]", "+", "x", "enter", "h", "enter", "o", "s")
        assert screen.app.is_running


@pytest.mark.parametrize(
    ("old", "new", "said"), [("Why?", "[Why?", "cases/c1.yaml:"), ("id: c1", "id: c2", "also used by")]
)
async def test_a_fault_offers_the_editor_again(tmp_path, editor, old, new, said):
    build(tmp_path, ("c1", "c2"))
    editor(old, new)
    async with reviewing(tmp_path, case="c1") as screen:
        assert said in await screen.press("C")
        await screen.press("escape", "3")
        assert "edit again" in await screen.press("C")
        editor(new.lstrip("[") if "id" in new else "[[Why?", old)
        assert "the case is the same" in await screen.press("e")
    assert len(stored(tmp_path, Mark)) == 2


async def test_retiring_the_last_case_can_be_taken_back(tmp_path, editor):
    build(tmp_path)
    async with reviewing(tmp_path, size=(200, 40)) as screen:
        editor("checks:", "retired: true\nchecks:")
        assert "Nothing else is left" in await screen.press("C", "3")
        editor("retired: true", "")
        await screen.press("e", "4")
    assert [mark.met for mark in stored(tmp_path, Mark)] == [False, False]


async def test_new_checks_run_unless_they_need_agreement(tmp_path, editor):
    build(tmp_path)
    workspace = Workspace(tmp_path)
    workspace.store.append(["c1"], [ImportedCommand(command="exit 0")])
    editor("checks:", "checks:\n  mechanical: [{contains: first}, exit 0]")
    async with reviewing(tmp_path, size=(200, 40)) as screen:
        await screen.press("C")
        assert "has 2 checks left to run" in screen.text
        evidence = screen.app.session.pairing.evidence
    results = [
        [evidence.result(answer.ref, check).status for check in evidence.case.checks]
        for _, answer in sorted(evidence.answers.items())
    ]
    assert results == [["passed", "not_run"], ["failed", "not_run"]]


async def test_nothing_is_added_while_another_file_has_a_fault(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        write(tmp_path / "cases" / "c2.yaml", "prompt: [")
        assert "Not saved" in await screen.press("+", "x", "enter", "h")
        (tmp_path / "cases" / "c2.yaml").unlink()
        assert criteria(tmp_path) == ["right", "brief"]
        await screen.press("enter", "h")
    assert criteria(tmp_path) == ["right", "brief", "x"]


@pytest.mark.parametrize("written", [1, 12])
def test_a_kill_while_rewording_leaves_whole_files_and_every_mark(tmp_path, written):
    cases = [f"c{number:02}" for number in range(40)]
    build(tmp_path, cases)
    watched = tmp_path / "cases" / f"{cases[written]}.yaml"
    with Terminal(tmp_path, "review", "--case", "c00") as terminal:
        terminal.wait_for("brief")
        terminal.send("3\x1b[AW!\ra")
        terminal.wait_for("still hold?")
        terminal.send("y")
        deadline = time.monotonic() + 60
        while "right!" not in watched.read_text():
            assert time.monotonic() < deadline
        terminal.process.send_signal(signal.SIGKILL)
    workspace = Workspace(tmp_path)
    assert (workspace.problems, list(workspace.cases)) == ([], cases)
    found = {(case.criteria[0].text, case.criteria[0].was) for case in workspace.cases.values()}
    assert found <= {("right", ()), ("right!", ("right",))}
    assert [mark.criterion for mark in stored(tmp_path, Mark, "c00")] == ["right!"] * 2


async def test_undoing_past_a_rewording_leaves_no_mark_on_the_new_words(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("3", "up", "W", "!", "enter", "y", "4", "u", "u")
        assert [(mark.criterion, mark.met) for mark in stored(tmp_path, Mark)] == [("right", True)] * 2
        await screen.press("u")
        assert stored(tmp_path, Mark) == []
        await screen.press(*["ctrl+r"] * 3)
        assert [(mark.criterion, mark.met) for mark in stored(tmp_path, Mark)] == [("right!", False)] * 2


@WAYS
@pytest.mark.parametrize(("key", "kept"), [("y", 2), ("n", 0), ("escape", 0)])
async def test_an_edited_prompt_asks_whether_its_answers_hold(tmp_path, editor, way, key, kept):
    for case_id in ("c1", "c2"):
        add_case(tmp_path, case_id, prompt="Why?")
        add_answers(
            tmp_path,
            {case_id: {"m1": "a", "m2": "b"}},
            prompt_hash=Workspace(tmp_path).cases[case_id].prompt_hash,
        )
    async with reviewing(tmp_path, size=(200, 40), **way) as screen:
        edited = screen.case
        for old, new, reply in (("Why?", "How?", "y"), ("How?", "Who?", key)):
            editor(old, new)
            assert "still the same question?" in await screen.press("C")
            assert ("2 answers became stale" in await screen.press(reply)) == (reply != "y")
        assert (screen.case == edited) == bool(kept)
    workspace = Workspace(tmp_path)
    assert len(workspace.evidence(workspace.cases[edited]).answers) == kept


async def test_a_criterion_for_the_category_is_written_once_and_reworded_there(tmp_path):
    build(tmp_path, ("c1", "c2"))
    build(tmp_path, ("c3",), category="other")
    before = files(tmp_path)
    async with reviewing(tmp_path, case="c1") as screen:
        assert "the whole category, general" in await screen.press(*"333+", *"kind", "enter")
        assert "2 answers became pending" in await screen.press("a")
        assert screen.row("kind") == "▶ · kind ·"
        assert "Reworded in 2 cases" in await screen.press("W", "!", "enter", "y")
        assert [criteria(tmp_path, case)[0] for case in ("c1", "c2", "c3")] == ["kind!", "kind!", "right"]
        await screen.press("u", "u")
    assert (files(tmp_path), criteria(tmp_path, "c2")) == (before, ["right", "brief"])
