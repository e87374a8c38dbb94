"""An image as rows of half blocks. Only this imports Pillow, which is optional."""

from io import BytesIO
from itertools import groupby

from PIL import Image, ImageOps, ImageStat

from reviewtui.reports.render.spans import GUTTER, Row
from reviewtui.reports.render.themes import PIXELS

_MAX_PIXELS = 64_000_000
_KEPT = (480, 480)  # More than a terminal shows.
_SHADES = " ░▒▓█"
# Pillow's own guard would print a warning over the screen. Ours is lower.
Image.MAX_IMAGE_PIXELS = None


class Picture:
    def __init__(self, data: bytes) -> None:
        """Decodes the first frame, upright and opaque. A `ValueError` says why it cannot."""
        try:
            image: Image.Image = Image.open(BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP"))
            self.size = image.size
            if image.width * image.height <= _MAX_PIXELS:
                self._small = self._shrunk(image)
                return
        except Exception:  # Pillow's decoders raise errors of many kinds.
            raise ValueError("the file is damaged") from None
        raise ValueError(f"it has over {_MAX_PIXELS // 10**6} million pixels")

    def _shrunk(self, image: Image.Image) -> Image.Image:
        image.draft(None, _KEPT)
        if image.getexif().get(0x0112) in (5, 6, 7, 8):  # Stored on its side.
            self.size = self.size[::-1]
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):
            image = image.point(lambda value: value / 257)
        image = image.convert("RGBA")
        image.thumbnail(_KEPT)
        # What is transparent gets the background against which the rest stands out.
        ink = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
        paper = "#202020" if ink.count[0] and ink.mean[0] > 190 else "white"
        return Image.alpha_composite(Image.new("RGBA", image.size, paper), image).convert("RGB")

    def rows(self, width: int, height: int, *, in_colour: bool) -> list[Row]:
        """The picture in its own shape, within so many cells. A cell is twice as high as wide."""
        scale = min(width / self.size[0], 2 * height / self.size[1])
        columns, lines = max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale / 2))
        if not in_colour:
            grey = self._small.convert("L").resize((columns, lines), Image.Resampling.BOX)
            shades = "".join(
                _SHADES[each * len(_SHADES) // 256] for each in ImageOps.autocontrast(grey).tobytes()
            )
            return [[(shades[at : at + columns], GUTTER)] for at in range(0, len(shades), columns)]
        colours = (
            self._small.resize((columns, 2 * lines), Image.Resampling.LANCZOS).tobytes().hex(" ", 3).split()
        )
        halves = [colours[at : at + columns] for at in range(0, len(colours), columns)]
        return [
            [
                ("▀" * len(list(run)), f"{GUTTER} {PIXELS}{a}{b}")
                for (a, b), run in groupby(zip(*pair, strict=True))
            ]
            for pair in zip(halves[::2], halves[1::2], strict=True)
        ]
