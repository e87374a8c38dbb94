"""The figures and phrases that several reports share."""

from collections.abc import Callable

from reviewtui.scoring.card import ModelCard, Pair, Preferred
from reviewtui.scoring.rule import MeanPrice
from reviewtui.text import count


def percent(share: float) -> str:
    """A share as a percentage that never rounds to all or nothing when it is neither."""
    for decimals in range(3):
        shown = f"{100 * share:.{decimals}f}"
        if 0 < float(shown) < 100 or not 0 < share < 1:
            return f"{shown}%"
    return "99.99%" if share > 0.5 else "0.01%"


def percent_range(ends: tuple[float, float]) -> str:
    return f"{percent(ends[0])[:-1]}–{percent(ends[1])}"


def money(amount: float) -> str:
    if amount == 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    decimals = 2 - int(f"{amount:e}".partition("e")[2])
    return f"${amount:.{decimals}f}"


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


DISQUALIFIED = "disqualified for confabulating"
STILL_BLIND = "An answer here still waits for marks, so none has its name."
SURE = {
    "proven": "That lead is proven.",
    "clear": "A lead that large is seldom luck.",
    "could be luck": "That lead could be luck.",
}
_PARTS = ("a third", "a quarter", "a fifth", "a sixth", "a seventh", "an eighth", "a ninth", "a tenth")
_FRACTIONS = {2: "half"} | {parts: f"{name} of" for parts, name in enumerate(_PARTS, 3)}


def joined(words: list[str], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = [*words[:most], f"{len(words) - most:,} more"] if words[most + 1 :] else words
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def are(names: list[str]) -> str:
    return f"{joined(names)} {'are' if names[1:] else 'is'}"


def without_advice(message: str) -> tuple[str, str]:
    """A stored message's first sentence, which says what went wrong, and the rest, which says what to do."""
    what, stop, rest = message.partition(". ")
    return what + stop.strip(), rest


def preference_words(each: Preferred) -> str:
    loser = each.b if each.winner == each.a else each.a
    return f"{each.winner} over {loser}" if each.winner else f"{each.a} ties {each.b}"


def votes(model: str, pair: Pair) -> tuple[int, int]:
    """The cases in which this model was preferred, then those in which the other was."""
    return (pair.a_wins, pair.b_wins) if pair.a == model else (pair.b_wins, pair.a_wins)


def passed_words(model: str, pair: Pair) -> tuple[str, str]:
    """What this model and the other passed of the cases scored for both: counts, where those are whole."""
    rates = pair.pass_rates
    assert rates
    ours, theirs = (rates.a, rates.b) if pair.a == model else (rates.b, rates.a)
    if rates.whole:
        return f"{round(ours * rates.cases):,}", f"{round(theirs * rates.cases):,}"
    if percent(ours) == percent(theirs) and pair.passes and pair.passes.leader:
        return f"{ours:.2%}", f"{theirs:.2%}"
    return percent(ours), percent(theirs)


def result_words(model: str, pair: Pair, rank: str = "") -> str:
    """How this model did beside the other, with the preferences if those put it ahead."""
    assert pair.passes
    other, (ours, theirs) = pair.other(model), passed_words(model, pair)
    cases = count(pair.passes.cases, "case")
    words = f"it and {rank}{other} both pass {ours} of {cases}"
    if pair.passes.leader:
        words = f"it passes {ours} of {cases}, {rank}{other} {theirs}"
    if not (pair.ahead and pair.is_ahead(model)) or pair.ahead.on == "passes":
        return words
    if pair.ahead.on != "preference":
        return f"{words}, and {model} {price_beside(pair.price(model), pair.price(other))}"
    wins, losses = votes(model, pair)
    if wins > losses:
        return f"{words}, and reviewers preferred {model} in {count(wins, 'case')} and {other} in {losses:,}"
    return f"{words}, and reviewers' votes lean to {model}, though it won {wins:,} and {other} {losses:,}"


def _ratio(ours: float, theirs: float) -> str:
    """Words to put before 'the price' or 'the time': 'a tenth of', '60% of' or '3 times'."""
    if ours > theirs:
        times = ours / theirs
        return f"{round(times, 1):g} times" if times < 10 else f"{times:,.0f} times"
    parts = theirs / ours if ours else 0
    if parts and (parts > 5 or abs(parts - round(parts)) < 0.05 * parts):
        return _FRACTIONS.get(round(parts), f"1/{parts:,.0f} of")
    return f"{percent(ours / theirs)} of"


def share_of_price(ours: MeanPrice, theirs: MeanPrice) -> str:
    return f"at {_ratio(ours.cost, theirs.cost)} the price" if ours.cost and theirs.cost else "at no cost"


def price_beside(ours: MeanPrice, theirs: MeanPrice) -> str:
    """Words to follow a model's name, on how its cost and time differ from another's, if they do."""
    said = []
    if MeanPrice(ours.cost).is_cheaper(MeanPrice(theirs.cost)):
        said.append(
            f"costs {_ratio(ours.cost, theirs.cost)} the price" if ours.cost and theirs.cost else "is free"
        )
    elif MeanPrice(theirs.cost).is_cheaper(MeanPrice(ours.cost)):
        said.append(
            f"costs {_ratio(ours.cost, theirs.cost)} as much" if ours.cost and theirs.cost else "is not free"
        )
    is_dearer = bool(said) and (ours.cost or 0) > (theirs.cost or 0)
    # Time is told where it is all that differs, or points the other way.
    if theirs.is_faster(ours) and not is_dearer and ours.latency_ms and theirs.latency_ms:
        said.append(f"takes {_ratio(ours.latency_ms, theirs.latency_ms)} as long")
    elif ours.is_faster(theirs) and (is_dearer or not said):
        said.append(f"takes {_ratio(ours.latency_ms or 0, theirs.latency_ms or 0)} the time")
    return " but ".join(said)


def already_decided(models: list[ModelCard]) -> str:
    """How many pending answers fail, or pass, whatever marks they get."""

    def tally(fixed: Callable[[ModelCard], int]) -> str:
        waiting = [model for model in models if model.pending]
        counts = [f"{fixed(model):,} of {model.pending:,} by {model.name}" for model in waiting]
        return joined(counts) if any(map(fixed, waiting)) else ""

    both = {
        "failed": tally(lambda each: each.already_failed),
        "passed": tally(lambda each: each.already_passed),
    }
    return "; ".join(f"{counts} have already {verb}" for verb, counts in both.items() if counts)
