"""Every screen as text. After a change that is meant: python -m tests.ui.test_snapshots"""

import shutil
from pathlib import Path

import pytest

from tests.support import write
from tests.tour import tour
from tests.ui.driving import rows_of

FOLDER = Path(__file__).with_name("snapshots")
SIZES = {"80x24": (80, 24), "160x50": (160, 50)}


def screens(size):
    found = {}

    def save(name, app):
        found[name] = "".join(row.rstrip() + "\n" for row in rows_of(app))

    tour(SIZES[size], save)
    del found["light"]  # Only its colours differ.
    return found


@pytest.mark.parametrize("size", SIZES)
def test_each_screen_looks_as_it_did(size):
    stored = {path.stem: path.read_text(encoding="utf-8") for path in (FOLDER / size).iterdir()}
    drawn = screens(size)
    assert drawn.keys() == stored.keys()
    for name, text in drawn.items():
        assert text == stored[name], f"'{name}' changed. If that is meant: python -m tests.ui.test_snapshots"


if __name__ == "__main__":
    for size in SIZES:
        drawn = screens(size)
        shutil.rmtree(FOLDER / size, ignore_errors=True)
        for name, text in drawn.items():
            write(FOLDER / size / f"{name}.txt", text)
