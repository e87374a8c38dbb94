"""The parts of a report as lines, for the screen and the terminal alike."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from reviewtui.reports.parts import Bar, Cell, Excerpt, Heading, Part, Sentence, Table
from reviewtui.reports.render.grid import Grid
from reviewtui.reports.render.lines import Line, blank, caption, plain_lines
from reviewtui.reports.render.spans import Row, wrap
from reviewtui.text import one_line

_MIN_BAR, _MAX_BAR = 7, 30
_MAX_SPLIT_ROWS = 40
_SHORT = 12  # A column this narrow is not made to wrap.
_ROOMY = 22  # A column this wide can wrap and still be read.


def _bar_spans(bar: Bar, size: int, tone: str) -> Row:
    """The rate as a dot, inside its interval, on a track from 0 to 100%."""
    low, rate, high = (min(size - 1, int(share * size)) for share in (bar.low, bar.rate, bar.high))
    return [
        ("┄" * low, "faint"),
        ("━" * (rate - low), tone),
        ("●", f"{tone} strong"),
        ("━" * (high - rate), tone),
        ("┄" * (size - 1 - high), "faint"),
    ]


def report_lines(parts: Iterable[Part]) -> Iterator[Line]:
    previous: Part | None = None
    for part in parts:
        follows_on = isinstance(previous, Heading | Sentence) and isinstance(part, Sentence | Table)
        if previous and not follows_on:
            yield blank()
        previous = part
        if isinstance(part, Heading):
            text = one_line(part.text)
            yield caption([(f" {text} ", "badge") if part.level == 1 else (text, "heading")])
        elif isinstance(part, Sentence):
            tone = f"{part.tone} strong" if part.tone in ("good", "accent") else part.tone
            yield caption([(one_line(part.in_full), tone)])
        elif isinstance(part, Excerpt):
            heading = caption([(one_line(part.caption), part.tone)])
            heading.target = part.target
            yield heading
            yield from plain_lines(part.text, edge=[("▎ ", part.tone or "faint")])
        else:
            yield from _table(part)


def _grid(table: Table, columns: Sequence[int], bar_size: int = _MIN_BAR) -> Grid:
    def spans(cell: Cell) -> Row:
        return _bar_spans(cell.bar, bar_size, cell.tone) if cell.bar else [(one_line(cell.text), cell.tone)]

    header = [[(one_line(table.header[column]), "dim")] if table.header[column] else [] for column in columns]
    return Grid([header, *([spans(row[column]) for column in columns] for row in table.rows)], gap="  ")


def _table(table: Table) -> Iterator[Line]:
    targets = [next((cell.target for cell in row if cell.target), None) for row in table.rows]
    if len(table.rows) <= _MAX_SPLIT_ROWS and not (any(targets) or table.models):
        yield Line("", partial(_in_sections, table))
        return
    fitted = cache(partial(_fitted, table))

    def rows(index: int, width: int) -> list[Row]:
        grid, key = fitted(width)
        above = [row for line in key for row in wrap([(line, "dim")], width, [], [])] if index == 0 else []
        return above + grid.row(index, width) + (grid.rule(width) if index == 0 else [])

    for index, target in enumerate([None, *targets]):
        yield Line("", partial(rows, index), target=target)


def _fitted(table: Table, width: int) -> tuple[Grid, list[str]]:
    """The table for this width, and its key. First its cells turn brief, and then the models get numbers."""
    columns, key = range(len(table.header)), []
    grid = _grid(table, columns)
    if not grid.fits(width, 10_000) and any(cell.brief for row in table.rows for cell in row):
        brief = [[cell._replace(text=cell.brief or cell.text) for cell in row] for row in table.rows]
        table, key = table._replace(rows=brief), [table.key]
        grid = _grid(table, columns)
    if table.models[1:] and not grid.fits(width, _ROOMY):
        numbers = {table.header[column]: f"#{number}" for number, column in enumerate(table.models, 1)}
        key.append(", ".join(f"{number} {name}" for name, number in numbers.items()))
        header = [numbers[name] if at in table.models else name for at, name in enumerate(table.header)]
        rows = [[_numbered(cell, numbers) for cell in row] for row in table.rows]
        grid = _grid(table._replace(header=header, rows=rows), columns)
    return grid, [one_line(line) for line in key if line]


def _numbered(cell: Cell, numbers: dict[str, str]) -> Cell:
    words, model = cell.naming or ("", "")
    return cell._replace(text=words.format(numbers[model])) if model in numbers else cell


def _in_sections(table: Table, width: int) -> list[Row]:
    """Columns that do not fit go into a table below, which repeats the first."""
    least = _grid(table, range(len(table.header))).least(_SHORT)
    sections = [[0]]
    for column in range(1, len(least)):
        if len(sections[-1]) > 1 and sum(least[each] + 2 for each in sections[-1]) + least[column] > width:
            sections.append([0])
        sections[-1].append(column)
    rows: list[Row] = []
    for columns in sections:
        # A bar cannot wrap, so it takes what the other columns leave.
        spare = width + 2 - sum(size + 2 for size in _grid(table, columns).widths(10_000) or ())
        grid = _grid(table, columns, min(_MAX_BAR, _MIN_BAR + max(0, spare)))
        rows += [*([[]] if rows else []), *grid.row(0, width), *grid.rule(width)]
        rows += [row for index in range(len(table.rows)) for row in grid.row(index + 1, width)]
    return rows
