"""One model against each of the others, with each count that the headline may give."""

from collections.abc import Iterator

from reviewtui.reports.parts import UNKNOWN, Cell, Heading, Part, Sentence, without_empty_columns
from reviewtui.reports.wording import passed, price_beside, rival_of, votes
from reviewtui.scoring.card import Measure, Pair, Scorecard
from reviewtui.scoring.pick import pairs_of
from reviewtui.scoring.preferred import most_preferred
from reviewtui.text import count

_WINS = (
    "'to prove' is how many more wins in a row would prove a lead. "
    "A win is a case that one model passes and the other fails, or in which its answer is preferred."
)


def head_to_head(card: Scorecard) -> Iterator[Part]:
    met = [pair for pair in card.pairs if pair.passes or pair.a_wins + pair.b_wins + pair.ties]
    if not met:
        return
    yield Heading("Head to head")
    front = _front_runner(card, met)
    shown = {front: list(pairs_of(front, met).values())}
    if (found := card.decision) and front not in (found.new, found.current):
        shown[found.new] = [pair for pair in met if {pair.a, pair.b} == {found.new, found.current}]
    out = {model.name for model in card.models if model.disqualified}

    def is_open(pair: Pair) -> bool:
        """No run of wins settles anything against a disqualified model, or for one."""
        return not out & {pair.a, pair.b}

    for model, pairs in shown.items():
        if rows := [row for pair in pairs for row in _rows(model, pair, is_open(pair))]:
            header = [f"{model} against", "on", "cases", "result", "how sure", "to prove"]
            yield without_empty_columns(header, rows)
    pairs = [pair for own in shown.values() for pair in own]
    if any(not lead.proven for pair in filter(is_open, pairs) for lead in pair.leads.values()):
        yield Sentence(_WINS, "dim")
    if open_eyed := sum(pair.not_blind for pair in pairs):
        why = "given after a reveal or in a queue chosen by results"
        yield Sentence(f"Counted, but left out of the proof: {count(open_eyed, 'preference')} {why}.", "dim")
    if len(met) > len(pairs):
        yield Sentence("For any other two models, run 'reviewtui scorecard A B'.", "dim")


def _front_runner(card: Scorecard, met: list[Pair]) -> str:
    """The pick or, without one, the model that is nearest to it."""
    names = {name for pair in met for name in (pair.a, pair.b)}
    if card.pick and card.pick.model in names:
        return card.pick.model
    preferred = [each.model for each in most_preferred(card.models, card.pairs)]
    return max(
        (model for model in card.models if model.name in names),
        key=lambda each: (not each.disqualified, each.candidate, each.pass_rate or 0, each.name in preferred),
    ).name


def _rows(model: str, pair: Pair, is_open: bool) -> Iterator[list[Cell]]:
    def row(on: str, cases: int, result: str, sure: list[Cell]) -> list[Cell]:
        rival = Cell(rival_of(model, pair), "strong")
        return [rival, Cell(on), Cell(f"{cases:,}"), Cell(result), sure[0], sure[1] if is_open else UNKNOWN]

    if pair.passes:
        yield row(
            "passes", pair.passes.cases, " to ".join(passed(model, pair)), _how_sure(model, pair, "passes")
        )
    if voted := pair.a_wins + pair.b_wins + pair.ties:
        tied = f", {pair.ties:,} tied" if pair.ties else ""
        sure = _how_sure(model, pair, "preference")
        if pair.preference and pair.preference.cases != voted:
            sure[0] = sure[0]._replace(text=f"{sure[0].text}, over {count(pair.preference.cases, 'case')}")
        yield row("preference", voted, "{:,} to {:,}".format(*votes(model, pair)) + tied, sure)
    if (ahead := pair.ahead) and ahead.on in ("cost", "latency"):
        result = price_beside(pair.price(model), pair.price(rival_of(model, pair)))
        yield row(
            ahead.on.replace("latency", "time"), ahead.cases, result, [Cell("only a tie-break"), UNKNOWN]
        )


def _how_sure(model: str, pair: Pair, on: Measure) -> list[Cell]:
    lead, clear = pair.leads.get(on), pair.clear.get(on)
    if lead and lead.proven:
        return [
            Cell("proven better", "good") if lead.proven == model else Cell("proven worse", "bad"),
            UNKNOWN,
        ]
    wins = Cell(count(lead.wins_needed, "win")) if lead else UNKNOWN
    if clear:
        return [Cell("clearly better", "good") if clear == model else Cell("clearly worse", "bad"), wins]
    is_level = lead.leader is None if lead else pair.a_wins == pair.b_wins
    return [Cell("no lead" if is_level else "could be luck"), wins]
