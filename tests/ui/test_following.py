"""The open review follows what other processes and git do to the workspace."""

import asyncio
import shutil
import subprocess

import pytest

from reviewtui.records import Confabulation, Mark, Note
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens import live_updates, review
from tests.support import add_answers, add_case, run, write
from tests.ui.driving import PAIR, build, reviewing, stored
from tests.ui.review.sessions import finish, sit


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(review, "TICK_SECONDS", 0.02)


@pytest.fixture
def no_hold(monkeypatch):
    monkeypatch.setattr(live_updates, "HOLD_SECONDS", 0)


async def until(holds):
    for _ in range(1000):
        if holds():
            return
        await asyncio.sleep(0.02)
    raise AssertionError("It never came about.")


def git(root, *arguments):
    identity = ["-c", "user.name=r1", "-c", "user.email=r1@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True).stdout


def commit(root):
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Work")


def marks(root):
    return {(mark.ref.model, mark.criterion): mark.met for mark in stored(root, Mark)}


def other_window(root, models=PAIR):
    return Session(Workspace(root, "r1"), models, Selection())


@pytest.mark.parametrize("way", [{}, {"prefer": True}, {"guided": True}], ids=str)
async def test_a_key_in_flight_does_not_score_an_imported_text(tmp_path, monkeypatch, way):
    monkeypatch.setattr(live_updates, "HOLD_SECONDS", 600)
    build(tmp_path)
    async with reviewing(tmp_path, **way) as screen:
        write(tmp_path / "incoming" / "m1" / "c1.md", "newer words")
        run(tmp_path, "import", "incoming/m1")
        text = await screen.press("3", "3")
        assert "newer words" in text
        assert "Not saved. An answer on screen was replaced." in text
        assert not (tmp_path / "store" / "reviews").exists()
        assert not screen.app.session.is_blind


async def test_edits_and_new_cases_show_by_themselves(tmp_path, no_hold):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("3")
        add_case(tmp_path, "c1", by_eye=("polite", "right", "brief"))
        await until(lambda: "polite" in screen.text and "This case was edited." in screen.text)
        await screen.press("4")
        assert {key[1]: met for key, met in marks(tmp_path).items()} == {"right": True, "brief": False}
        build(tmp_path, ["c2"])
        await until(lambda: "1/2" in screen.text)
        # Whole, since a look at the emptied file would take the case out of the review.
        write(tmp_path / "aside", "prompt: [\n").replace(tmp_path / "cases" / "c1.yaml")
        await until(lambda: "cases/c1.yaml" in screen.text)
        await screen.press("u", "u")
        assert not screen.app.workspace.evidence(screen.app.workspace.cases["c1"]).labels(Mark)


async def test_a_stash_takes_marks_off_the_screen_and_pops_cleanly(tmp_path):
    build(tmp_path)
    commit(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("3", "3", "3")
        git(tmp_path, "stash", "-u")
        await until(lambda: screen.app.session.queue.finished_count == 0)
        assert not git(tmp_path, "status", "--porcelain")
        git(tmp_path, "stash", "pop")
        await until(lambda: screen.app.session.queue.finished_count == 1)
        await screen.press("u", "u")
        assert len(marks(tmp_path)) == 2


@pytest.mark.parametrize("fate", ["moved", "stashed", "forgotten", "replaced"])
async def test_keys_are_not_saved_until_the_answers_are_back(tmp_path, no_hold, fate):
    root, away = tmp_path / "work", tmp_path / "away"
    write(root / "README.md", "Cases")
    commit(root)
    build(root)
    async with reviewing(root) as screen:
        if fate == "stashed":
            git(root, "stash", "-u")
        elif fate == "forgotten":
            run(root, "forget", "m1")
            await until(lambda: "have left" in screen.text)
        else:
            root.rename(away)
        if fate == "replaced":
            shutil.copytree(away, root)
        assert "Not saved" in await screen.press("3")
        await screen.press("o", "escape", "]")
        assert not list(tmp_path.rglob("reviews"))
        assert root.exists() == (fate != "moved")
        if fate == "stashed":
            git(root, "stash", "pop")
        elif fate == "forgotten":
            Workspace(root).store.restore(["m1"])
        else:
            shutil.rmtree(root, ignore_errors=True)
            away.rename(root)
        await until(lambda: screen.review._updates._halt is None)
        await screen.press("3")
        assert len(marks(root)) == 2


async def test_a_renamed_model_is_still_the_one_under_review(tmp_path, no_hold):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        run(tmp_path, "rename", "m1", "z1")
        await until(lambda: "z1" in screen.sides)
        await screen.press("3")
        assert marks(tmp_path) == {("z1", "right"): True, ("m2", "right"): True}


@pytest.mark.parametrize(("keys", "kind"), [("chi", Note), ("f", Confabulation)])
async def test_a_note_or_quote_stays_with_the_text_that_was_read(tmp_path, keys, kind):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        read = screen.app.session.pairing.refs[0]
        await screen.press(*keys)
        add_answers(tmp_path, {"c1": {"m1": "newer", "m2": "newest"}})
        await until(lambda: "These answers have changed." in screen.text)
        assert "first words" in screen.text
        await screen.press("enter")
        await until(lambda: "newest" in screen.text)
        assert [label.ref for label in stored(tmp_path, kind)] == [read]


async def test_undo_brings_back_the_other_windows_mark_and_never_takes_it(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        other = other_window(tmp_path)
        await screen.press("3")
        other.marking.score_row(False, False)
        assert "A later mark from elsewhere was kept" in await screen.press("u")
        assert set(marks(tmp_path).values()) == {False}
        other.undo()
        assert set(marks(tmp_path).values()) == {True}


async def test_a_contradiction_is_told_when_finished_and_one_key_restores_it(tmp_path):
    build(tmp_path, texts={"m1": "one", "m2": "two", "m3": "three"})
    earlier = other_window(tmp_path, ("m1", "m3"))
    for _ in range(3):
        earlier.marking.score_row(True, True)
    async with reviewing(tmp_path) as screen:
        assert "another pairing" not in await screen.press("4", "3")
        assert "no earlier mark" in await screen.press("M")
        side = "AB"[screen.sides.index("m1")]
        assert f"you said that {side} meets 'right'. M restores that." in await screen.press("3")
        await screen.press("M")
        assert (marks(tmp_path)["m1", "right"], marks(tmp_path)["m2", "right"]) == (True, False)
        assert screen.app.session.pairing.finished
        await screen.press("u")
        assert marks(tmp_path)["m1", "right"] is False


async def test_a_pull_shows_and_a_conflict_mended_in_place_ends_the_halt(tmp_path, no_hold):
    root, clone = tmp_path / "work", tmp_path / "clone"
    build(root)
    commit(root)
    git(tmp_path, "clone", "-q", "work", "clone")
    build(clone, ["c2"])
    commit(clone)
    async with reviewing(root) as screen:
        git(root, "pull", "-q", "--ff-only", str(clone))
        await until(lambda: "1/2" in screen.text)
        path = next(root.glob("store/answers/*/c2.json"))
        whole = path.read_bytes()
        path.unlink()
        path.write_bytes(b"<<<<<<< HEAD\n" + whole)
        await until(lambda: "conflict" in screen.text)
        assert "Not saved" in await screen.press("3")
        path.write_bytes(whole)
        await until(lambda: "conflict" not in screen.text)
        await screen.press("3")
        assert len(marks(root)) == 2


async def test_an_import_during_a_new_criterion_is_not_slipped_in(tmp_path, monkeypatch):
    monkeypatch.setattr(live_updates, "HOLD_SECONDS", 600)
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("+", "o", "k")
        add_answers(tmp_path, {"c1": {"m1": "newer"}})
        assert "Not saved. An answer on screen was replaced." in await screen.press("enter", "h", "3")
        assert not marks(tmp_path)


async def test_a_new_text_that_is_shown_alone_is_no_longer_blind(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path, models=["m1"]) as screen:
        add_answers(tmp_path, {"c1": {"m1": "newer"}})
        await until(lambda: "newer" in screen.text)
    assert not other_window(tmp_path).is_blind


async def test_the_case_list_follows_the_store_and_stays_on_its_case(tmp_path, no_hold):
    build(tmp_path, ("c1", "c2", "c3"))
    async with reviewing(tmp_path) as screen:
        first, second, _ = (each.case for each in screen.app.session.queue)
        await screen.press("o", "down")
        finish(sit(tmp_path, case=second), "m1")
        await until(lambda: screen.row(second).startswith("✓"))
        (tmp_path / "cases" / f"{first}.yaml").unlink()
        await until(lambda: "2 of 2" in screen.text)
        await screen.press("enter")
        assert screen.case == second
        assert "has left the review" in screen.text


async def test_the_scorecards_follow_the_store_and_hide_what_is_new(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path, size=(120, 70), case="c1") as screen:
        assert "c2" not in await screen.press(*"333s")
        finish(sit(tmp_path, case="c2"), "m1")
        await until(lambda: "c2" in screen.text and "Only the cases" not in screen.text)
        build(tmp_path, ("c3",), category="other")
        await until(lambda: "other" in screen.rows[0])
        assert "results are hidden" in await screen.press("l")
    assert sit(tmp_path, case="c3").is_blind


async def test_a_text_replaced_behind_another_screen_is_not_scored_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(live_updates, "HOLD_SECONDS", 600)
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("o")
        add_answers(tmp_path, {"c1": {"m1": "newer"}})
        await until(lambda: any(each.text == "newer" for each in screen.app.session.pairing.answers))
        assert "replaced" not in screen.text
        assert "Not saved. An answer on screen was replaced." in await screen.press("escape", "3")
    assert not marks(tmp_path)


@pytest.mark.parametrize("keys", [[*"333", "enter"], ["s", "R"]])
async def test_an_open_card_gives_away_no_answer_that_came_later(tmp_path, keys):
    build(tmp_path)
    async with reviewing(tmp_path, size=(120, 70)) as screen:
        await screen.press(*keys)
        build(tmp_path, ["c2"], by_eye=(), checks={"mechanical": {"contains": "first"}})
        run(tmp_path, "check")
        await until(lambda: "New answers in 1 case wait" in screen.text)
        assert "c2" not in screen.text and sit(tmp_path, case="c2").is_blind
        assert "c2" in await screen.press("R")
    assert not sit(tmp_path, case="c2").is_blind


@pytest.mark.parametrize("fate", ["replaced", "deleted"])
async def test_a_row_that_the_store_has_left_behind_opens_nothing(tmp_path, monkeypatch, fate):
    monkeypatch.setattr(review, "TICK_SECONDS", 600)
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path, size=(120, 70)) as screen:
        await screen.press(*"333", "enter", *"333", "enter", "down")
        if fate == "replaced":
            add_answers(tmp_path, {"c1": {"m1": "newer"}, "c2": {"m1": "newer"}})
        else:
            screen.app.workspace.cases.clear()
        assert "has just changed" in await screen.press("enter")
