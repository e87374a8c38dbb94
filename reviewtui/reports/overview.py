"""Which model for which work: a row for each category, and no totals."""

from collections.abc import Collection, Iterator, Sequence

from reviewtui.reports.headline import badge
from reviewtui.reports.parts import MOST_MODEL_COLUMNS, UNKNOWN, Cell, Part, Sentence, Table, Target
from reviewtui.scoring.card import ModelCard, Scorecard

TITLE = "Which model for which work"
_HIDDEN = Cell("under review", "dim")
_SIGNS = {"✖": "confabulated", "?": "pending", "~": "missing"}


def overview(cards: Sequence[Scorecard], hidden: Collection[str] = ()) -> Iterator[Part]:
    """A category's link has its name in place of a case. The review may not show the `hidden` ones yet."""
    names = sorted({model.name for card in cards for model in card.models})
    rows = [
        [Cell(card.name, "strong", Target(card.name, "")), _HIDDEN if card.name in hidden else badge(card)]
        for card in cards
    ]
    results = [{model.name: _result(card, model) for model in card.models} for card in cards]
    signs = "".join(cell.brief for own in results for cell in own.values())
    key = "Signs: " + ", ".join(f"{sign} {words}" for sign, words in _SIGNS.items() if sign in signs) + "."
    header = ["category", " or ".join(sorted({"decision" if card.decision else "pick" for card in cards}))]
    if len(names) <= MOST_MODEL_COLUMNS:
        rows = [
            [*row, *(own.get(name, UNKNOWN) for name in names)]
            for row, own in zip(rows, results, strict=True)
        ]
        yield Table([*header, *names], rows, range(2, 2 + len(names)), key)
    else:
        rows = [[*row, _listed(card, own)] for row, card, own in zip(rows, cards, results, strict=True)]
        yield Table([*header, "each model"], rows, key=key)
    yield Sentence(" ".join(_footnotes(cards, signs)), "dim")


def _footnotes(cards: Sequence[Scorecard], signs: str) -> Iterator[str]:
    in_use = {card.decision.current if card.decision else None for card in cards}
    if len(in_use) == 1 and (current := in_use.pop()):
        yield f"The model in use is {current}."
    yield "Each figure is the answers that passed, of those scored."
    if any(model.stopped_early for card in cards for model in card.models):
        yield "A model that was stopped could not catch up, so it was not read to the end."
    if "✖" in signs:
        yield "A confabulation is a confident invention, and rules a model out of its category."
    if any(
        card.pick and card.pick.against and not card.decision and badge(card).tone != "good" for card in cards
    ):
        yield "A model that leads is ahead so far: that could be luck, or some answers are unread."


def _result(card: Scorecard, model: ModelCard) -> Cell:
    passes = [f"{model.passed:,}/{model.scored:,}"] * (model.pass_rate is not None)
    unknown = (model.pending, max(model.stale, len(model.failed_requests)))
    if model.stopped_early:
        passes, unknown = ["stopped"], (0, 0)
    counts = [
        (sign, number) for sign, number in zip(_SIGNS, (model.confabulated, *unknown), strict=True) if number
    ]
    is_pick = card.pick is not None and card.pick.model == model.name
    return Cell(
        ", ".join([*passes, *(f"{number:,} {_SIGNS[sign]}" for sign, number in counts)]) or UNKNOWN.text,
        "bad" if model.disqualified else "strong" if is_pick else "" if model.scored else "dim",
        brief=" ".join([*passes, *(f"{sign}{number:,}" for sign, number in counts)]) if counts else "",
    )


def _listed(card: Scorecard, results: dict[str, Cell]) -> Cell:
    """More models than there is room for columns, the best first."""
    ranked = sorted(
        card.models, key=lambda each: (each.disqualified, each.stopped_early, -(each.pass_rate or 0))
    )
    cells = {model.name: results[model.name] for model in ranked}
    return Cell(
        "; ".join(f"{name} {cell.text}" for name, cell in cells.items()),
        brief="; ".join(f"{name} {cell.brief or cell.text}" for name, cell in cells.items()),
    )
