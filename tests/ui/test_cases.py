"""`reviewtui cases`, with assertions on the cases' files."""

import gc
import random
from contextlib import asynccontextmanager, nullcontext

import pytest

from reviewtui.store.workspace import Workspace
from reviewtui.ui.app import ReviewApp
from reviewtui.ui.review.sorting import Sorting
from reviewtui.ui.screens.cases import Cases
from tests.capture.test_mining import COMMAND, test_file
from tests.repository import NEW, OLD
from tests.support import add_answers, needs_sandbox, run, write
from tests.terminal import Terminal
from tests.ui.driving import Driver, reviewing


@asynccontextmanager
async def sorting(root, size=(100, 30)):
    workspace = Workspace(root)
    app = ReviewApp(workspace, lambda: Cases(Sorting(workspace, [*workspace.cases.values()])))
    try:
        async with app.run_test(size=size) as pilot:
            await (driver := Driver(pilot)).press()
            yield driver
    finally:
        gc.unfreeze()


def files(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.glob("cases/**/*.yaml")}


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "cases/general/a.yaml", "# Mine.\r\nprompt: |\r\n  Why [b]?\r\n")
    write(tmp_path / "cases/general/b.yaml", "{prompt: How?, reference: Like so., kept: false}")
    write(tmp_path / "cases/general/c.yaml", "prompt: How now?\nvariant_of: b\nvariant: wording")
    write(tmp_path / "cases/sql/d.yaml", "prompt: When?\ncategory: sql  # For now.\n")
    return tmp_path


async def test_keep_retire_and_move_are_saved_and_undone_to_the_byte(root):
    before = files(root)
    async with sorting(root, (80, 24)) as screen:
        assert "Why [b]?" in screen.text and "answers the prompt correctly" in screen.text
        assert "Like so." in await screen.press("enter", "e")
        assert "with 1 variant" in await screen.press("m", "1")
        await screen.press("r", "enter", "m", "n", *"bug fixes", "enter")
        cases = Workspace(root).cases
        assert [(case.category, case.kept, case.retired) for case in cases.values()] == [
            ("bug fixes", False, False),
            ("general", True, False),
            ("sql", False, True),
            ("sql", True, False),
        ]
        assert cases["b"].path == "cases/sql/b.yaml" and b"# For now." in files(root)[cases["d"].path]
        assert "That was the last" in await screen.press("enter")
        assert "nothing to undo" in await screen.press(*"u" * 7)
    assert files(root) == before


async def test_any_keys_leave_a_valid_workspace_that_undo_restores(root):
    before, chance = files(root), random.Random(5)
    keys = ["enter", "r", "u", "up", "down", "m 1", "m escape", "V", *"epzjkG.", "tab", "? escape", "space"]
    async with sorting(root, (60, 14)) as screen:
        for _ in range(6):
            await screen.press(*" ".join(chance.choices(keys, k=12)).split())
            assert not [each for each in Workspace(root).problems if not each.warning]
        await screen.press("escape", *"u" * 72)
    assert files(root) == before


async def test_a_file_that_changed_meanwhile_keeps_that_change(root):
    async with sorting(root) as screen:
        write(root / "cases/general/a.yaml", "prompt: Newer.\n")
        assert "has changed on disk" in await screen.press("enter") and "Newer." in screen.text
        assert not Workspace(root).cases["a"].kept
        await screen.press("enter")
    assert files(root)["cases/general/a.yaml"] == b"prompt: Newer.\nkept: true\n"


@pytest.mark.parametrize("lines", [1, 6])
async def test_a_hand_written_case_whose_test_needs_a_name_is_marked(tmp_path, lines):
    case = (
        "prompt: Add two numbers.\nreference: |\n  ```python\n  def plus(a, b):\n      return a + b\n  ```\n"
    )
    case = "".join(case.splitlines(keepends=True)[:lines])
    write(tmp_path / "cases/a.yaml", case + "checks: {files: {t.py: 'from answer import plus'}}\n")
    async with sorting(tmp_path) as screen:
        assert "The tests need `plus`" in screen.text and "from answer import plus" in screen.text


@needs_sandbox
async def test_marks_follow_an_edit_and_a_waiver(repo, monkeypatch):
    test = test_file("stats.mean([]) == 0") + "    def test_name(self): assert stats.LEAST\n"
    repo.commit("Divide by max(1, len(items))", {"stats.py": NEW + "LEAST = 1\n", "test_it.py": test})
    repo.capture("HEAD", *COMMAND)
    (case,) = repo.cases
    edit = f"stats.py\n<<<<<<< SEARCH\n{OLD}=======\n{NEW}%s>>>>>>> REPLACE\n"
    add_answers(repo.root, {case.id: {"m1": edit % "", "m2": edit % "# Done.\n"}})
    run(repo.root, "check")
    monkeypatch.setenv(
        "VISUAL", "sed -i -e '/^  - `LEAST/d' -e 's/Divide by.*/Let the mean of nothing be 0/'"
    )
    monkeypatch.setattr(ReviewApp, "suspend", lambda self: nullcontext())
    async with sorting(repo.root, (160, 50)) as screen:
        assert "quotes the real change: `max(1, len(items))`" in screen.text
        assert "Every model fails test_it.T.test_name" in screen.text and "m1" not in screen.text
        assert "stats.LEAST" in screen.text and "LEAST = 1" not in screen.text
        await screen.press("e", "p")
        assert "LEAST = 1" in screen.text and "def mean(items):" in screen.text
        assert "The tests need `LEAST`" in await screen.press("C") and "quotes" not in screen.text
        assert "Nothing is flagged" in await screen.press("V", "enter")
    assert repo.cases[0].waive == ("test_it.T.test_name",)
    async with reviewing(repo.root, size=(160, 50)) as screen:
        assert "With 1 file" in screen.text and "SEARCH/REPLACE blocks" in await screen.press("p")


async def test_undo_passes_an_edit_that_was_left_faulty_and_then_mended(root, monkeypatch):
    write(root / "cases/general/a.yaml", "prompt: |\n  Why?")
    before = files(root)
    monkeypatch.setattr(ReviewApp, "suspend", lambda self: nullcontext())
    async with sorting(root) as screen:
        await screen.press("r", "up")
        assert Workspace(root).cases["a"].retired and Workspace(root).cases["a"].prompt == "Why?"
        monkeypatch.setenv("VISUAL", "sed -i 's/prompt:/[prompt:/'")
        assert "Not loaded" in await screen.press("C") and "has an error" in await screen.press("enter")
        assert "Not loaded" not in await screen.press("u") and Workspace(root).cases["a"].retired
        await screen.press("C")
        monkeypatch.setenv("VISUAL", "sed -i 's/.prompt:/prompt:/; s/Why/How/'")
        assert "How?" in await screen.press("C")
        await screen.press("u", "u")
    assert files(root) == before


def test_a_retired_case_is_still_listed_and_can_be_brought_back(tmp_path):
    write(tmp_path / "cases/a.yaml", "prompt: Why?\nretired: true\n")
    with Terminal(tmp_path, "cases", "--category", "General") as terminal:
        terminal.wait_for("0 left")
        terminal.send("\rq")
        assert terminal.exit_code() == 0
    assert Workspace(tmp_path).cases_in(None)[0].kept


async def test_a_page_key_that_was_typed_ahead_skips_no_line(root):
    write(root / "cases/general/b.yaml", "prompt: |\n" + "".join(f"  line {n}.\n" for n in range(99)))
    async with sorting(root, (80, 24)) as screen:
        shown = await screen.press("h", "down", "space")
        await screen.press("g")
        assert "line 0." not in shown and shown == await screen.press("space")
