import random

import pytest
from PIL import Image

from reviewtui.reports.render import pictures
from reviewtui.reports.render.pictures import Picture
from reviewtui.reports.render.spans import plain, width_of
from reviewtui.reports.render.themes import THEMES
from tests.pictures import picture, saved


def corners(data):
    """The colours at the top left and the bottom right."""
    rows, style = Picture(data).rows(20, 10, in_colour=True), THEMES["dark"].style
    return style(rows[0][0][1]).color.triplet, style(rows[-1][-1][1]).bgcolor.triplet


def test_a_photo_stands_upright():
    image, exif = Image.new("RGB", (80, 40), "blue"), Image.Exif()
    image.paste("red", (0, 20, 80, 40))
    exif[0x0112] = 6
    data = saved(image, "JPEG", exif=exif)
    top_left, bottom_right = corners(data)
    assert Picture(data).size == (40, 80) and top_left.red > 200 and bottom_right.blue > 200


@pytest.mark.parametrize(("ink", "paper"), [("black", "#ffffff"), ("white", "#202020")])
def test_ink_on_transparency_stands_out(ink, paper):
    image = Image.new("RGBA", (40, 40))
    image.paste(ink, (15, 15, 25, 25))
    assert corners(saved(image))[0].hex == paper


def test_sixteen_bits_are_scaled():
    assert corners(picture(0x8080, mode="I;16"))[0].hex == "#808080"


def test_any_shape_fits_any_room():
    rng = random.Random(1)
    for _ in range(60):
        shown = Picture(picture(size=(rng.choice([1, 7, 900]), rng.choice([1, 30, 700]))))
        width, height = rng.randint(1, 90), rng.randint(1, 30)
        rows = shown.rows(width, height, in_colour=rng.random() < 0.5)
        (own_width,) = set(map(width_of, rows))
        assert own_width <= width and len(rows) <= height


def test_without_colour_it_is_shades():
    rows = Picture(saved(Image.linear_gradient("L"))).rows(10, 5, in_colour=False)
    assert "".join(plain(row)[0] for row in rows) == " ░▒▓█"


def test_what_cannot_be_shown_says_why(monkeypatch):
    with pytest.raises(ValueError, match="damaged"):
        Picture(picture()[:50])
    monkeypatch.setattr(pictures, "_MAX_PIXELS", 799)
    with pytest.raises(ValueError, match="million pixels"):
        Picture(picture())
