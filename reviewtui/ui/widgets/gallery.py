"""A case's images on screen. They are decoded on another thread, so that no key waits for one."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from reviewtui.cases.images import image_bytes
from reviewtui.cases.model import Image
from reviewtui.errors import InputError
from reviewtui.reports.render.lines import Line, caption
from reviewtui.reports.render.spans import Row, clipped, padded, width_of
from reviewtui.text import MB, one_line

if TYPE_CHECKING:
    from reviewtui.reports.render.pictures import Picture

_LEAST_WIDTH = 10
_decoder = ThreadPoolExecutor(1)


@lru_cache(maxsize=40)
def _decoded(image: Image) -> "Picture | str":
    """The picture, or why there is none."""
    try:
        from reviewtui.reports.render.pictures import Picture

        return Picture(image_bytes(image))
    except ImportError:
        return "for a preview: pip install pillow"
    except InputError as error:
        return f"no preview: it {error.problem.message.rstrip('.')}"
    except ValueError as error:
        return f"no preview: {error}"


class Gallery:
    def __init__(self, images: Sequence[Image], key: str) -> None:
        self._images, self._key = images, key
        self._jobs: list[Future[Picture | str]] = []
        self._ready: list[Picture | str] = []
        self._in_colour = not os.environ.get("NO_COLOR")
        self.strip = lru_cache(maxsize=4)(self._strip)

    def start(self, redraw: Callable[[], object]) -> None:
        self._jobs = [_decoder.submit(_decoded, image) for image in self._images]
        for job in self._jobs:
            job.add_done_callback(lambda _: redraw())

    def stop(self) -> None:
        for job in self._jobs:
            job.cancel()

    def collect(self) -> int:
        """Takes what has been decoded, so that nothing changes within a frame. Returns how many are."""
        for job in self._jobs[len(self._ready) :]:
            if not job.done() or job.cancelled():
                break
            self._ready.append(job.result())
            self.strip.cache_clear()
        return len(self._ready)

    @property
    def may_show(self) -> bool:
        """Whether there is a picture, or one may still come."""
        return len(self._ready) < len(self._images) or not all(isinstance(each, str) for each in self._ready)

    def _about(self, number: int) -> Row:
        image, found = self._images[number], self._ready[number] if number < len(self._ready) else ""
        size = f"{image.size / MB:.1f} MB" if image.size >= MB else f"{-(-image.size // 1000)} kB"
        name = [(one_line(PurePosixPath(image.path).name), "strong @do:image"), (f" · {size}", "dim")]
        if isinstance(found, str):
            return [*name, (f" · {found}", "warn")] if found else name
        return [*name, (" · {}×{}".format(*found.size), "dim")]

    def summary(self, width: int) -> Row:
        """One row on all the images."""
        opens = [(f"  {self._key}", "key @do:image"), (" opens", "dim @do:image")]
        faulty = next((at for at, each in enumerate(self._ready) if isinstance(each, str)), None)
        about = self._about(faulty or 0)
        if self._images[1:]:
            several = (f"{len(self._images)} images", "strong @do:image")
            about = [several] if faulty is None else [several, (": ", "dim"), *about]
        room = width - width_of(opens)
        # A long name gives way to what is said about it.
        at = 2 if about[1:] and self._images[1:] else 0
        about[at : at + 1] = clipped([about[at]], max(10, room - width_of(about) + width_of([about[at]])))
        return [*clipped(about, room), *opens]

    def _strip(self, width: int, height: int) -> list[Row]:
        """As many pictures as fit side by side, in rows of one width."""
        pictures = [each for each in self._ready if not isinstance(each, str)][: width // _LEAST_WIDTH]
        rows: list[Row] = [[] for _ in range(height)]
        for picture in pictures:
            drawn = picture.rows(width // len(pictures) - 1, height, in_colour=self._in_colour)
            for row, part in zip(rows, [*drawn, *[[]] * height], strict=False):
                row += [*padded(part, width_of(drawn[0])), (" ", "")]
        return rows

    def lines(self, height: int) -> Iterator[Line]:
        """Each image under its name, at most so many rows high."""
        for number in range(len(self._images)):
            yield caption(self._about(number), landmark=True)
            if number < len(self._ready) and not isinstance(picture := self._ready[number], str):
                yield Line("", partial(picture.rows, height=height, in_colour=self._in_colour))
