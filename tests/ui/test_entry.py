"""Editing one line."""

import pytest

from reviewtui.reports.render.spans import plain, width_of
from reviewtui.ui.widgets.line_input import LineInput


def after(entry, keys):
    for key in keys.split():
        entry.press(key)
    return entry.text


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("alt+backspace", "one two "),
        ("home alt+d", " two three"),
        ("alt+b ctrl+left X end Y", "one Xtwo threeY"),
        ("home alt+f ctrl+delete", "one three"),
        ("alt+left ctrl+k left ctrl+u", " "),
        ("alt+enter f5 tab alt+3", "one two three"),
    ],
)
def test_keys_edit_by_word(keys, text):
    assert after(LineInput("note", "one two three"), keys) == text


@pytest.mark.parametrize("letter", ["語", "e\u0301", "👍🏽", "👩\u200d👩\u200d👧", "🇯🇵", "❤\ufe0f"])
def test_what_looks_like_one_letter_is_edited_as_one(letter):
    assert after(LineInput("note", letter * 2), "backspace") == letter
    assert after(LineInput("note", letter * 3), "home delete right x") == f"{letter}x{letter}"
    assert all(width_of(LineInput("note", letter * 30).draw(width)) == width for width in range(20, 40))


def test_candidates_are_shown_and_tab_takes_the_first():
    entry = LineInput("note", "too #l")
    entry.complete = lambda word: [tag for tag in ("#long", "#lazy") if tag.startswith(word)]
    assert plain(entry.draw(60, "enter done")).endswith("tab #long #lazy ")
    assert after(entry, "tab tab x tab") == "too #long x"
