"""Jumps, searches and diffs on long texts, with each step run from the test."""

import os
from contextlib import asynccontextmanager

import pytest
from textual import events

from reviewtui.records import Confabulation, Mark
from tests.patch_sample import build_patches
from tests.ui.driving import build, reviewing, stored

TEXTS = {name: f"opening {name}\n" + "\n" * 900 + "the needle\n```c\nint last;\n```" for name in ("m1", "m2")}


@asynccontextmanager
async def stalled(root, monkeypatch):
    build(root, ("c1", "c2"), TEXTS)
    monkeypatch.setattr("reviewtui.ui.work.FIRST_SLICE_SECONDS", 0)
    async with reviewing(root) as ui:
        # The order of cases is shuffled.
        await ui.press(*"]" * (ui.case != "c1"))
        assert ui.case == "c1"
        ui.app._is_ready = False
        yield ui


async def typed(ui, *keys):
    await ui.post(*(events.Key(key, None) for key in keys))
    return ui.text


async def finished(ui):
    ui.app._is_ready = True
    ui.app._plan_slice()
    return await ui.press()


@pytest.mark.parametrize("keys", [*"GdFY}", ["/", *"needle", "enter"]])
async def test_marks_work_meanwhile_and_escape_moves_nothing(tmp_path, monkeypatch, keys):
    async with stalled(tmp_path, monkeypatch) as ui:
        assert "esc cancel" in await typed(ui, *keys, "3")
        assert len(stored(tmp_path, Mark)) == 2
        assert "esc cancel" not in await typed(ui, "escape")
        assert "opening" in await finished(ui)
        assert ui.app.view.page == "answer"


async def test_keys_typed_ahead_act_on_where_the_search_leads(tmp_path, monkeypatch):
    async with stalled(tmp_path, monkeypatch) as ui:
        assert "4 keys waiting" in await typed(ui, "/", *"needle", "enter", "f", "enter", "]", "3")
        assert not stored(tmp_path, Confabulation)
        await finished(ui)
        assert ui.case == "c2"
    assert [mark.quote for mark in stored(tmp_path, Confabulation)] == ["the needle"]
    assert (len(stored(tmp_path, Mark)), len(stored(tmp_path, Mark, "c2"))) == (0, 2)


async def test_escape_drops_the_waiting_keys_and_says_so(tmp_path, monkeypatch):
    async with stalled(tmp_path, monkeypatch) as ui:
        assert "3 keys typed ahead" in await typed(ui, "G", "f", "enter", "3", "escape")
        await finished(ui)
    assert not stored(tmp_path, Confabulation) and not stored(tmp_path, Mark)


async def test_leaving_the_case_ends_its_work(tmp_path, monkeypatch):
    async with stalled(tmp_path, monkeypatch) as ui:
        assert "esc cancel" not in await typed(ui, "d", "]")
        await finished(ui)
        assert (ui.case, ui.app.view.page) == ("c2", "answer")


async def test_a_long_patch_shows_its_text_until_it_is_read(tmp_path, monkeypatch):
    build_patches(tmp_path)
    async with reviewing(tmp_path) as ui:
        at_once = ui.text
    monkeypatch.setattr("reviewtui.ui.widgets.patch_pages.LONG_ANSWERS", 0)
    monkeypatch.setattr("reviewtui.ui.work.FIRST_SLICE_SECONDS", 0)
    monkeypatch.setattr("reviewtui.ui.app.ReviewApp._plan_slice", lambda app: None)
    async with reviewing(tmp_path) as ui:
        assert "Reading the patch" in ui.text
        assert "patch not read yet" in await typed(ui, "escape")
        settings = os.environ["XDG_CONFIG_HOME"]
        monkeypatch.undo()
        monkeypatch.setenv("XDG_CONFIG_HOME", settings)
        assert await ui.press("P") == at_once
        assert await ui.press("?", "escape") == at_once
