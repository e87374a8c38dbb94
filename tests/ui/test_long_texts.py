"""Jumps, searches and diffs on long texts, with each step run from the test."""

import threading
from contextlib import asynccontextmanager

import pytest

from reviewtui.records import Confabulation, Mark
from reviewtui.ui.jobs import Job
from tests.patch_sample import build_patches
from tests.ui.driving import build, key, reviewing, stored

TEXTS = {name: f"opening {name}\n" + "\n" * 900 + "the needle\n```c\nint last;\n```" for name in ("m1", "m2")}


@pytest.fixture
def gate(monkeypatch):
    """No job gets on until it is set."""
    event, advance = threading.Event(), Job.advance
    monkeypatch.setattr(Job, "advance", lambda job: not event.is_set() or advance(job))
    return event


@asynccontextmanager
async def stalled(root):
    build(root, ("c1", "c2"), TEXTS)
    async with reviewing(root) as ui:
        # The order of cases is shuffled.
        await ui.press(*"]" * (ui.case != "c1"))
        assert ui.case == "c1"
        yield ui


async def typed(ui, *keys):
    await ui.post(*map(key, keys))
    return ui.text


async def finished(ui, gate):
    gate.set()
    return await ui.press()


@pytest.mark.parametrize("keys", [*"GdFY}", ["/", *"needle", "enter"]])
async def test_marks_work_meanwhile_and_escape_moves_nothing(tmp_path, gate, keys):
    async with stalled(tmp_path) as ui:
        assert "esc cancel" in await typed(ui, *keys, "3")
        assert len(stored(tmp_path, Mark)) == 2
        assert "esc cancel" not in await typed(ui, "escape")
        assert "opening" in await finished(ui, gate)
        assert ui.review.answers.page == "answer"


async def test_keys_typed_ahead_act_on_where_the_search_leads(tmp_path, gate):
    async with stalled(tmp_path) as ui:
        assert "4 keys waiting" in await typed(ui, "/", *"needle", "enter", "f", "enter", "]", "3")
        assert not stored(tmp_path, Confabulation)
        await finished(ui, gate)
        assert ui.case == "c2"
    assert [mark.quote for mark in stored(tmp_path, Confabulation)] == ["the needle"]
    assert (len(stored(tmp_path, Mark)), len(stored(tmp_path, Mark, "c2"))) == (0, 2)


async def test_escape_drops_the_waiting_keys_and_says_so(tmp_path, gate):
    async with stalled(tmp_path) as ui:
        assert "3 keys typed ahead" in await typed(ui, "G", "f", "enter", "3", "escape")
        await finished(ui, gate)
    assert not stored(tmp_path, Confabulation) and not stored(tmp_path, Mark)


async def test_leaving_the_case_ends_its_work(tmp_path, gate):
    async with stalled(tmp_path) as ui:
        assert "esc cancel" not in await typed(ui, "d", "]")
        await finished(ui, gate)
        assert (ui.case, ui.review.answers.page) == ("c2", "answer")


async def test_a_long_patch_shows_its_text_until_it_is_read(tmp_path, gate, monkeypatch):
    gate.set()
    build_patches(tmp_path)
    async with reviewing(tmp_path) as ui:
        at_once = ui.text
    monkeypatch.setattr("reviewtui.ui.widgets.patch_pages.LONG_ANSWERS", 0)
    gate.clear()
    async with reviewing(tmp_path, waits=False) as ui:
        assert "Reading the patch" in ui.text
        assert "patch not read yet" in await typed(ui, "escape")
        gate.set()
        assert await ui.press("P") == at_once
        assert await ui.press("?", "escape") == at_once


@pytest.mark.parametrize("between", [[], ["j"], ["?", "?"], ["c", "x", "enter"]])
async def test_keys_for_the_next_case_do_not_wait_for_the_last_ones_job(tmp_path, gate, between):
    async with stalled(tmp_path) as ui:
        assert "Cancelled" not in await typed(ui, "G", "]", *between, "3")
        assert len(stored(tmp_path, Mark, "c2")) == 2
