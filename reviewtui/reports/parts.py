"""A report before it has a format. The screen, the terminal and markdown all draw these parts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")
Tone = Literal["", "strong", "dim", "good", "bad", "warn", "accent"]


class Target(NamedTuple):
    """The stored answer that a part of a report rests on."""

    case: str
    model: str
    repeat: int = 1
    hash: str = ""
    judge: str = ""  # Then it is that judge's words on the answer,
    other: str = ""  # or on its pairing with this model's.


Locate = Callable[[Target], str | None]  # Where a link to that answer leads, if anywhere.


class Bar(NamedTuple):
    rate: float
    low: float
    high: float


class Cell(NamedTuple):
    text: str
    tone: Tone = ""
    target: Target | None = None
    bar: Bar | None = None  # Drawn in place of the text where there is a screen.
    trend: tuple[float | None, ...] = ()  # The same on the page: a line through these heights, from 0 to 1.
    brief: str = ""  # Takes the text's place in a narrow terminal.
    naming: tuple[str, str] | None = (
        None  # The text with {} for a model, and that model, which may get a number.
    )


class Heading(NamedTuple):
    text: str
    level: int = 2


class Sentence(NamedTuple):
    text: str
    tone: Tone = ""
    how: str = ""  # What to run or press about it. An export leaves that out: its reader has no workspace.

    @property
    def in_full(self) -> str:
        return f"{self.text} {self.how}".strip()


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    models: range = range(0)  # The columns that are headed by a model's name.
    key: str = ""  # What the signs in its brief cells mean.


class Excerpt(NamedTuple):
    caption: str
    text: str
    target: Target | None = None
    tone: Tone = "bad"


Part = Heading | Sentence | Table | Excerpt
UNKNOWN = Cell("–", "dim")
MOST_MODEL_COLUMNS = 8  # More do not fit 80 columns.


def known(value: T | None, show: Callable[[T], str]) -> Cell:
    return UNKNOWN if value is None else Cell(show(value))


def without_empty_columns(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    kept = [index for index in range(len(header)) if any(row[index] != UNKNOWN for row in rows)]
    return Table([header[index] for index in kept], [[row[index] for index in kept] for row in rows])


def by_model(
    title: str, models: Sequence[str], rows: Sequence[tuple[Cell, Mapping[str, Cell]]], key: str = ""
) -> Iterator[Table]:
    """A column for each model, in as many tables as that takes. A row is its name and its cells by model."""
    for start in range(0, len(models), MOST_MODEL_COLUMNS):
        block = models[start : start + MOST_MODEL_COLUMNS]
        cells = [[name, *(own.get(model, UNKNOWN) for model in block)] for name, own in rows]
        if cells := [row for row in cells if set(row[1:]) != {UNKNOWN}]:
            yield Table([title, *block], cells, range(1, len(block) + 1), key)
