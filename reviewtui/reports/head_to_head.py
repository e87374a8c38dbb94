"""The model in front against each of the others, where the table of passes does not already say it."""

from collections.abc import Iterator

from reviewtui.reports.parts import Cell, Heading, Part, Sentence, Table
from reviewtui.reports.wording import passed_words, votes
from reviewtui.scoring.card import Measure, Pair, Scorecard
from reviewtui.scoring.pick import most_preferred
from reviewtui.text import count


def front_runner(card: Scorecard) -> str:
    """The pick or, without one, the model that is nearest to it."""
    if card.pick:
        return card.pick.model
    preferred = [each.model for each in most_preferred(card.models, card.pairs)]
    return max(
        card.models,
        key=lambda each: (not each.disqualified, each.candidate, each.pass_rate or 0, each.name in preferred),
    ).name


def standing(model: str, pair: Pair, on: Measure) -> Cell:
    """How surely this model is ahead of the other, or behind it."""
    lead = pair.leads.get(on)
    proven, clear = lead and lead.proven, pair.clear.get(on)
    wins, losses = votes(model, pair)
    by_votes = None if wins == losses else model if wins > losses else pair.other(model)
    if (leader := proven or clear or (lead.leader if lead else by_votes)) is None:
        return Cell("level", "dim")
    way = "ahead" if leader == model else "behind"
    if proven or clear:
        return Cell(f"{'proven' if proven else 'clearly'} {way}", "good" if leader == model else "bad")
    return Cell(f"not clearly {way}", "dim")


def head_to_head_section(card: Scorecard) -> Iterator[Part]:
    if not card.models:
        return
    front = front_runner(card)
    shown = [(front, pair) for pair in card.pairs.of(front).values()]
    if (found := card.decision) and found.pair and front not in (found.new, found.current):
        shown.append((found.new, found.pair))
    if rows := [row for model, pair in shown for row in _rows(card, model, pair)]:
        yield Heading("Head to head")
        yield Table(["models", "on", "result", "how sure"], rows)
    if not_blind := sum(pair.not_blind for _, pair in shown):
        why = "given after a reveal or in a queue chosen by results"
        yield Sentence(f"Counted, but left out of the proof: {count(not_blind, 'preference')} {why}.", "dim")


def _who_leads(model: str, pair: Pair, on: Measure) -> Cell:
    own = standing(model, pair, on)
    return own._replace(text=f"{model} is {own.text}")


def _rows(card: Scorecard, model: str, pair: Pair) -> Iterator[list[Cell]]:
    names = Cell(f"{model} against {pair.other(model)}", "strong")
    both = (card.model(name) for name in (pair.a, pair.b))
    if pair.passes and any(each.scored_cases != pair.passes.cases for each in both):
        result = (
            f"{' to '.join(passed_words(model, pair))}, on the {count(pair.passes.cases, 'case')} of both"
        )
        yield [names, Cell("passes"), Cell(result), _who_leads(model, pair, "passes")]
    if voted := pair.a_wins + pair.b_wins + pair.ties:
        result = "{:,} to {:,}".format(*votes(model, pair)) + f", {pair.ties:,} tied" * bool(pair.ties)
        sure = _who_leads(model, pair, "preference")
        if pair.preference and pair.preference.cases != voted:
            sure = sure._replace(text=f"{sure.text}, over {count(pair.preference.cases, 'case')}")
        yield [names, Cell("preference"), Cell(result), sure]
