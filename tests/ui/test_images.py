import asyncio
import os
import sys
import threading

import pytest

from reviewtui.records import Mark
from reviewtui.ui.widgets import gallery
from tests.pictures import picture
from tests.support import write
from tests.ui.driving import build, reviewing, stored


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "cases/a $b.png", picture())
    build(tmp_path, images=["a $b.png"])
    return tmp_path


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


async def test_keys_count_while_the_preview_is_made_and_it_comes_by_itself(root):
    gallery._decoder.submit((busy := threading.Event()).wait, 20)
    async with reviewing(root, size=(80, 24)) as ui:
        assert "▀" not in await ui.press("3") and len(stored(root, Mark)) == 2
        busy.set()
        await until(lambda: "▀" in ui.text)
        small = ui.text.count("▀")
        assert "a $b.png · 1 kB · 40×20  i opens" in ui.text and "first words" in ui.text
        assert (await ui.press("p")).count("▀") > small
        for size in ((160, 50), (30, 10), (8, 4), (80, 24)):
            await ui.resize(*size)
            await ui.press("G", "p", "p", "j", "p")
        assert "▀" in ui.text


async def test_without_pillow_it_says_what_to_install(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    monkeypatch.delitem(sys.modules, "reviewtui.reports.render.pictures", raising=False)
    async with reviewing(root, size=(80, 24)) as ui:
        await until(lambda: "a $b.png · 1 kB · for a preview: pip install pillow" in ui.text)


async def test_a_key_opens_the_file_or_gives_its_path(root, monkeypatch):
    for name in ("xdg-open", "open"):
        write(root / "bin" / name, f'#!/bin/sh\necho "$1" > {root}/opened\n').chmod(0o755)
    monkeypatch.setenv("DISPLAY", "none")
    async with reviewing(root, size=(200, 24)) as ui:
        with monkeypatch.context() as patch:
            patch.setenv("PATH", os.devnull)
            assert f"No viewer here for the image. It is at {root}/cases/a $b.png" in await ui.press("i")
            patch.setenv("PATH", str(root / "bin"))
            await ui.press("i")
        opened = root / "opened"
        await until(lambda: opened.exists() and opened.read_text() == f"{root}/cases/a $b.png\n")
