"""Draws text without a screen, and the properties that every drawing must have."""

import re

from reviewtui.reports.render.inline import unmasked
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.spans import plain, text_of, width_of
from reviewtui.reports.render.viewport import Viewport


def rows_of(lines, width=76):
    return [row for line in lines for row in line.rows(width)]


def drawn(text, width=76, mask=unmasked):
    return [plain(row).rstrip() for row in rows_of(markdown_lines(text, mask), width)]


def said(text, width=76, mask=unmasked):
    return text_of(rows_of(markdown_lines(text, mask), width))


def with_role(rows, wanted):
    return [text for row in rows for text, role in row if wanted in role.split()]


def screen(viewport):
    return [viewport.row(place) for place in viewport.visible()]


def _letters(text):
    return [character for character in text if character.isalnum()]


def _within(wanted, shown):
    rest = iter(shown)
    return all(character in rest for character in wanted)


def assert_faithful(text, widths, make=markdown_lines):
    lines = list(make(text))
    assert "".join(line.source for line in lines) == text
    for width in widths:
        for line in lines:
            rows = line.rows(width)
            shown = "\n".join(map(plain, rows))
            assert all(width_of(row) <= width for row in rows), (width, line.source)
            assert not re.search("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", "".join(map(plain, rows)))
            if re.search(r"\$|\\[(\[]|\\begin", line.source) and with_role(line.rows(10_000), "maths"):
                continue
            wanted = _letters(line.source)
            if "|" in line.source:
                # The rows of a table's cells are interleaved.
                wanted, shown = sorted(wanted), sorted(shown)
            assert _within(wanted, shown), (width, line.source)


def assert_lazy_is_whole(text, random, steps=8):
    """Whatever the reader does, the screen is a slice of the whole drawing."""
    viewport, lines = Viewport(markdown_lines(text), len(text)), list(markdown_lines(text))
    width, height = random.randint(4, 100), random.randint(1, 30)
    viewport.resize(width, height)
    assert screen(viewport) == rows_of(lines, width)[:height]
    for _ in range(steps if lines else 0):
        action = random.choice(["scroll", "scroll", "jump", "resize", "bottom"])
        if action == "scroll":
            viewport.scroll(random.randint(-40, 40))
        elif action == "jump":
            viewport.jump(random.randrange(len(lines)), random.randint(0, 3))
        elif action == "bottom":
            viewport.to_bottom()
        else:
            width, height = random.randint(4, 100), random.randint(1, 30)
            viewport.resize(width, height)
        whole = rows_of(lines, width)
        start = len(rows_of(lines[: viewport.top[0]], width)) + viewport.top[1]
        assert screen(viewport) == whole[start : start + height]
        assert len(screen(viewport)) == min(height, len(whole))
