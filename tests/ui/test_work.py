"""Long work, here the scorecards, with every step in a slice of its own."""

import asyncio
import threading

import pytest

from reviewtui.records import Reveal
from reviewtui.ui.jobs import Job
from reviewtui.ui.screens import results
from tests.support import write
from tests.ui.driving import build, reviewing, stored

CASES = [f"c{number}" for number in range(12)]


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """Holds the card back until it is set."""
    build(tmp_path, CASES)
    monkeypatch.setattr("reviewtui.ui.jobs.FIRST_SLICE_SECONDS", 0)
    monkeypatch.setattr("reviewtui.ui.jobs.SLICE_SECONDS", 0)
    event, real = threading.Event(), results.scorecards
    monkeypatch.setattr(results, "scorecards", lambda *a, **k: event.wait(60) and real(*a, **k))
    yield event
    event.set()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0)


def seen(root):
    return [len(stored(root, Reveal, case)) for case in CASES]


async def test_keys_work_meanwhile_and_a_cancelled_look_leaves_no_trace(tmp_path, gate):
    async with reviewing(tmp_path) as screen:
        await screen.press("s", "R")
        await until(lambda: "91%" in screen.text)
        assert "Counting" in screen.rows[-2]
        assert "esc cancel" in screen.rows[-2]
        assert "Counting" not in await screen.press("?")
        assert "Counting" in await screen.press("escape")
        assert "Scorecards" not in await screen.press("escape")
        gate.set()
        await screen.pilot.pause(0.05)
        assert screen.app.session.is_blind
    assert not any(seen(tmp_path))


@pytest.mark.parametrize("keys", [["escape", "escape"], ["q"]])
async def test_a_card_that_showed_is_saved_as_seen_whatever_comes_next(tmp_path, gate, monkeypatch, keys):
    gate.set()
    saves, advance = threading.Event(), Job.advance
    monkeypatch.setattr(
        Job, "advance", lambda job: ("Saving" in job.label and not saves.is_set()) or advance(job)
    )
    async with reviewing(tmp_path) as screen:
        await screen.press("s", "R")
        await until(lambda: screen.app.saving)
        assert not all(seen(tmp_path))
        assert not screen.app.session.is_blind
        await screen.press(*keys)
        saves.set()
        await until(lambda: not screen.app.saving)
        assert screen.app.is_leaving == (keys == ["q"])
    assert seen(tmp_path) == [2] * len(CASES)


async def test_a_damaged_file_ends_the_work_with_its_message(tmp_path, gate):
    async with reviewing(tmp_path) as screen:
        write(next(tmp_path.glob("store/answers/*/c9.json")), "{")
        await screen.press("s")
        await until(lambda: "damaged" in screen.text)
        assert "Scorecards" not in screen.text
