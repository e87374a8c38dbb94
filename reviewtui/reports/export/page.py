"""The HTML export: one page with the overview, and then each category's card and cases."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from datetime import date
from hashlib import sha256
from importlib.resources import files
from itertools import pairwise

from reviewtui.reports.case_table import unanimous
from reviewtui.reports.export.html import Content, Html, tag, verbatim
from reviewtui.reports.export.page_cases import CaseSections, html_id
from reviewtui.reports.export.report import Report
from reviewtui.reports.headline import badge
from reviewtui.reports.overview import TITLE, overview
from reviewtui.reports.parts import UNKNOWN, Bar, Cell, Excerpt, Heading, Locate, Part, Table, Target
from reviewtui.reports.wording import percent, percent_range
from reviewtui.scoring.card import Scorecard
from reviewtui.text import count

_MOST_OPEN_CASES = 15  # A longer list is folded, so that the next card stays near.
_MOST_PHONE_COLUMNS = 2


def page(report: Report, images_left_out: list[str]) -> Iterator[str]:
    """The page in pieces, none larger than a card or a case. It lists the images that do not fit."""
    cards, work, today = report.cards, report.root.resolve().name, date.today()
    cases = CaseSections(report.evidence, report.unnamed, images_left_out)
    head = _head(f"{report.title}: {work}")
    yield f'<!doctype html>\n<html lang="en">{head}<body>\n'
    day = tag("time", f"{today.day} {today:%B %Y}", datetime=today.isoformat())
    yield tag("header.top", tag("h1", report.title), tag("p.dim", f"{work} · ", day), id="top")
    yield "<main>\n"
    if cards[1:]:
        rows = _parts(overview(cards), lambda target: "#" + html_id("card", target.case))
        yield tag("nav.card.overview", rows, aria_label=TITLE)
    for card in cards:
        _, *parts = report.sheet(card, has_cases=report.is_summary)
        top = tag("a.up", "Top ↑", href="#top") if cards[1:] else None
        yield f'<section class="card" id="{html_id("card", card.name)}">'
        yield tag("header", tag("h2", card.name), _badge(badge(card)), top)
        yield _topics(parts, (lambda target: None) if report.is_summary else cases.locate)
        yield from () if report.is_summary else _cases(card, cases)
        yield "</section>\n"
    yield "</main>"
    if cards and not report.is_summary:
        box = tag("input", type="checkbox", id="typed")
        yield tag("label.typed", box, " Show answers as typed")
    said = "Exported by reviewtui. Each category stands alone: nothing is added up across them."
    yield f"{tag('footer.dim', said)}</body></html>\n"


def _cases(card: Scorecard, cases: CaseSections) -> Iterator[str]:
    yield tag("div.topic", _parts([Heading("Cases"), *unanimous(card)], cases.locate))
    yield f'<details class="cases"{" open" * (card.cases <= _MOST_OPEN_CASES)}>'
    yield tag("summary", f"{count(card.cases, 'case')}, with the answers")
    models = {model.name for model in card.models}
    yield from (cases.section(row, models) + "\n" for row in card.rows)
    yield "</details>"


def _badge(cell: Cell) -> Html:
    return tag(f"span.badge.{cell.tone}", cell.text)


def _head(title: str) -> Html:
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'"
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=f"{policy}; base-uri 'none'"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(style)),
    )


# Report parts as HTML.


def _topics(parts: Iterable[Part], locate: Locate) -> Html:
    """The opening, then a box for each heading, so that narrow ones can share a row."""
    topics: list[list[Part]] = [[]]
    for part in parts:
        if isinstance(part, Heading) and part.level == 2:
            topics.append([])
        topics[-1].append(part)
    boxes = (tag("div.topic", _parts(topic, locate)) for topic in topics[1:])
    return Html(tag("div.opening", _parts(topics[0], locate)) + tag("div.topics", boxes))


def _parts(parts: Iterable[Part], locate: Locate) -> Iterator[Html]:
    for part in parts:
        if isinstance(part, Heading):
            yield tag(f"h{part.level + 1}", part.text)
        elif isinstance(part, Excerpt):
            caption = tag("figcaption", _linked(part.caption, part.target, locate))
            yield tag(f"figure.excerpt.{part.tone}", caption, verbatim(part.text))
        elif isinstance(part, Table):
            yield _table(part, locate)
        else:
            yield tag(f"p.{part.tone}", part.text)


def _table(table: Table, locate: Locate) -> Html:
    """On a phone the rows of a wide one become blocks, in which each cell has its column's name."""
    shape = ".tall" * (len(table.rows) > 20) + ".wide" * (len(table.header) > _MOST_PHONE_COLUMNS)
    head = tag("tr", (tag("th", name, scope="col") for name in table.header))
    rows = (tag("tr", (_cell(table, at, cell, locate) for at, cell in enumerate(row))) for row in table.rows)
    return tag(f"div.scroll{shape}", tag("table", tag("thead", head), tag("tbody", rows)))


def _linked(text: str, target: Target | None, locate: Locate) -> Content:
    link = target and locate(target)
    return tag("a", text, href=link) if link else text


def _cell(table: Table, column: int, cell: Cell, locate: Locate) -> Html:
    if cell.bar:
        return tag(f"td.chart.{cell.tone}", _bar(cell.bar))
    kind = "none" if cell == UNKNOWN else "long" if len(cell.text) > 28 else ""
    shown = _trend(cell.trend) if cell.trend else tag("span", _linked(cell.text, cell.target, locate))
    model = "model" * (column in table.models)
    return tag(f"td.{cell.tone}.{kind}.{model}", shown, data_label=table.header[column])


def _trend(heights: tuple[float | None, ...]) -> Html:
    """A line through the models' figures, first to last, above a line at zero."""
    points = [
        (f"{at / (len(heights) - 1):.1%}", f"{1 - height:.1%}")
        for at, height in enumerate(heights)
        if height is not None
    ]
    return tag(
        "svg.trend",
        tag("title", "From the first model to the last"),
        tag("line.track", x1="0", x2="100%", y1="100%", y2="100%"),
        (tag("line.step", x1=a[0], y1=a[1], x2=b[0], y2=b[1]) for a, b in pairwise(points)),
        (tag("circle", cx=x, cy=y, r="3") for x, y in points),
        role="img",
    )


def _bar(bar: Bar) -> Html:
    """A dot at the rate, on a band for its interval. It is SVG, which prints where backgrounds do not."""
    rate, low, high = (f"{value:.1%}" for value in bar)
    words = f"{percent(bar.rate)}, with an interval of {percent_range((bar.low, bar.high))}"
    return tag(
        "svg.bar",
        tag("title", words),
        tag("line.track", x1="0", x2="100%", y1="10", y2="10"),
        (tag("line.track", x1=at, x2=at, y1="5", y2="15") for at in ("0", "50%", "100%")),
        tag("line.interval", x1=low, x2=high, y1="10", y2="10"),
        tag("circle", cx=rate, cy="10", r="5"),
        role="img",
    )
