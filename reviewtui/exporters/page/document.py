"""The whole page: a list of the categories, their cards, then their cases."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files

from reviewtui.exporters.page.cards import drawn
from reviewtui.exporters.page.cases import Cases, anchor
from reviewtui.exporters.page.tags import Html, tag
from reviewtui.reports.parts import Sentence
from reviewtui.reports.scorecard import card_sheet
from reviewtui.scoring.card import Scorecard
from reviewtui.text import count


def page(title: str, cards: list[Scorecard], cases: Cases) -> Iterator[str]:
    """The page in pieces, none larger than a card or a case."""
    sheets = {card.name: list(card_sheet(card, cases.unnamed)) for card in cards}
    yield f'<!doctype html>\n<html lang="en">{_head(title)}<body>\n'
    yield tag(
        "header.top",
        tag("p.eyebrow", "Model scorecards"),
        tag("h1", title),
        tag("p.dim", "Each category has its own card. Nothing is added up across them."),
        id="top",
    )
    leads = ((part for part in sheets[card.name] if isinstance(part, Sentence)) for card in cards)
    yield tag("nav", (_entry(card, next(lead, None)) for card, lead in zip(cards, leads, strict=True)))
    yield "<main>\n"
    for card in cards:
        links = tag("p.links", _link("Answers ↓", "answers", card), tag("a", "Top ↑", href="#top"))
        parts = drawn(sheets[card.name], cases.locate)
        yield tag("section.card", links, parts, id=anchor("card", card.name)) + "\n"
    if cards:
        box = tag("input", type="checkbox", id="typed")
        yield tag("label.typed", box, " Show the text as typed, with markdown's signs and LaTeX")
    for card in cards:
        yield tag("h2.part", card.name, tag("span.dim", " · answers"), id=anchor("answers", card.name))
        models, back = [model.name for model in card.models], _link(f"{card.name} ↑", "card", card)
        yield from (cases.section(row, models, back) + "\n" for row in card.rows)
    yield f"</main>{tag('footer.dim', 'Exported by reviewtui.')}</body></html>\n"


def _head(title: str) -> Html:
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'"
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=f"{policy}; base-uri 'none'"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title}: model scorecards"),
        tag("style", Html(style)),
    )


def _link(words: str, place: str, card: Scorecard) -> Html:
    return tag("a", words, href="#" + anchor(place, card.name))


def _entry(card: Scorecard, lead: Sentence | None) -> Html:
    return tag(
        "a",
        tag("span.name", tag("b", card.name), tag("span.dim", count(card.cases, "case"))),
        lead and tag(f"span.{lead.tone}", lead.text),
        href="#" + anchor("card", card.name),
    )
