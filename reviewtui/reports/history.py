"""A category's history as the parts of a report: a row for each model, and under each figure its trend."""

from collections.abc import Callable, Iterator, Sequence

from reviewtui.reports.parts import UNKNOWN, Bar, Cell, Part, Sentence, Tone, known, without_empty_columns
from reviewtui.reports.wording import duration, money, percent
from reviewtui.scoring.history import History, Run
from reviewtui.text import count, listing

_BLOCKS = "▁▂▃▄▅▆▇█"
_FIGURES: dict[str, tuple[Callable[[Run], float | None], Callable[[float], str]]] = {
    "cost": (lambda run: run.mean_cost, money),
    "time": (lambda run: run.mean_latency_ms, duration),
    "tokens in": (lambda run: run.mean_input_tokens, "{:,.0f}".format),
    "tokens out": (lambda run: run.mean_output_tokens, "{:,.0f}".format),
}


def history_sheet(history: History) -> Iterator[Part]:
    runs = history.runs
    if not history.cases:
        yield Sentence("No case is scored for every model yet.", "warn")
        return
    luck = " A change is in points, and could be luck unless it is clear." * any(run.change for run in runs)
    yield Sentence(f"On the same {count(history.cases, 'case')}.{luck}", "dim")
    rows = list(map(_row, runs))
    if sum(run.pass_rate is not None for run in runs) > 1:
        trends = (_trend([figure(run) for run in runs]) for figure, _ in _FIGURES.values())
        rate = _trend([run.pass_rate for run in runs], top=1)
        rows.append([Cell("trend", "dim"), UNKNOWN, rate, UNKNOWN, UNKNOWN, *trends, UNKNOWN])
    yield without_empty_columns(["model", "run on", "rate", "", "change", *_FIGURES, "note"], rows)
    if history.left_out:
        yield Sentence(f"Left out, since some model has no result there: {listing(history.left_out)}.", "dim")
    if undated := [run.model for run in runs if run.ran_on is None]:
        said = f"Listed last, and not by time, since no date is stored: {listing(undated)}."
        yield Sentence(said, "warn", "Name the models in the order that you want.")


def _row(run: Run) -> list[Cell]:
    notes = [f"{run.confabulated:,} confabulated"] * bool(run.confabulated)
    if run.stopped_early or run.pending:
        notes.append("stopped early" if run.stopped_early else f"{run.pending:,} pending")
    elif run.pass_rate is None:
        notes.append("too few cases")
    tone: Tone = "bad" if run.confabulated else "accent"
    return [
        Cell(run.model, "strong"),
        known(run.ran_on, str),
        known(run.pass_rate, percent),
        Cell("", tone, bar=Bar(run.pass_rate, *run.interval))
        if run.pass_rate is not None and run.interval
        else UNKNOWN,
        _change(run),
        *(known(figure(run), show) for figure, show in _FIGURES.values()),
        Cell(", ".join(notes), "bad" if run.confabulated else "dim") if notes else UNKNOWN,
    ]


def _change(run: Run) -> Cell:
    if not run.change:
        return UNKNOWN if run.change is None else Cell("none")
    points = f"{round(100 * run.change, 1):+g}"
    if run.is_clear:
        return Cell(f"{points}, clear", "good" if run.change > 0 else "bad")
    return Cell(points)


def _trend(values: Sequence[float | None], top: float = 0) -> Cell:
    """Drawn from zero, so that a small change looks small."""
    given = [value for value in values if value is not None]
    if not given[1:]:
        return UNKNOWN
    heights = tuple(None if value is None else value / (top or max(given) or 1) for value in values)
    blocks = ("·" if each is None else _BLOCKS[round(each * (len(_BLOCKS) - 1))] for each in heights)
    return Cell("".join(blocks), "accent", trend=heights)
