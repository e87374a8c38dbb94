"""Switch or stay in plain words, for a card and for `compare`, with the cases and overrules behind it."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence

from reviewtui.reports.parts import Cell, Excerpt, Heading, Part, Sentence, Table, Target, Tone
from reviewtui.reports.wording import SURE, joined, percent, price_beside, share_of_price
from reviewtui.scoring.card import CaseChange, Decision, Lack, Overruled, Quote, Scorecard, Wait
from reviewtui.scoring.decision import NO_ANSWER, STALE
from reviewtui.scoring.results import MIX_UP_REMEDY
from reviewtui.scoring.rule import ENOUGH, FEW, Advice, MeanPrice
from reviewtui.text import count, one_line

TITLES: dict[Advice, str] = {
    "switch": "Switch to {}",
    "promising": "Promising",
    "stay": "Stay with {}",
    "neither": "Neither",
    "undecided": "Not yet",
}
_TONES: dict[Advice, Tone] = {
    "switch": "good",
    "promising": "accent",
    "stay": "accent",
    "neither": "bad",
    "undecided": "warn",
}
# What answers lack, said of one and of several.
_LACKS: dict[Lack, tuple[str, str]] = {
    "stale": ("is stale", "are stale"),
    "missing": ("is missing", "are missing"),
    "unchecked": ("lacks a check's result", "lack a check's result"),
    "unread": ("is unread", "are unread"),
    "unsure": ("has a check that is unsure", "have a check that is unsure"),
    "disputed": ("is disputed", "are disputed"),
    "not_looked_at": ("needs a look for a confabulation", "need a look for a confabulation"),
}


def decision_sentence(found: Decision) -> Sentence:
    return Sentence(f"{_title(found)}. {why(found)}", _TONES[found.decision], _how(found))


def _how(found: Decision) -> str:
    return MIX_UP_REMEDY if found.mix_up else f"Run '{found.waits_for.command}'." if found.waits_for else ""


def without_remedy(mix_up: str) -> str:
    return mix_up.replace(f" {MIX_UP_REMEDY}", "")


def advised(found: Decision) -> str:
    return (found.current or "") if found.decision == "stay" else found.new


def _title(found: Decision) -> str:
    return TITLES[found.decision].format(advised(found))


def why(found: Decision) -> str:
    new, old = found.new, found.current
    if old is None:
        return "This category has no 'current' model to compare with."
    if old == new:
        return "It is the model that you use here."
    if found.mix_up:
        return without_remedy(found.mix_up)
    if found.waits_for:
        return _not_yet(found, found.waits_for, old)
    if found.reason == "disqualified":
        return _disqualified(found, old)
    if found.reason == "low":
        counts = f"{new} passes {_passed(found, new, of=True)}, {old} {_passed(found, old)}"
        return f"Both pass under a quarter: {counts}."
    return _for_old(found, old) if found.decision == "stay" else _for_new(found, old)


def _passed(found: Decision, model: str, *, least: bool = False, of: bool = False) -> str:
    """How much a model passes at most, or with `least` at least. With `of`, out of how many cases."""
    own = found.figures[model]
    rate = own.least if least else own.most
    bound = "" if own.least == own.most else "at least " if least else "at most "
    if found.whole:
        return f"{bound}{round(rate * found.cases):,}" + f" of {found.cases:,}" * of
    return f"{bound}{percent(rate)}" + f" of {count(found.cases, 'case')}" * of


def _counts(found: Decision, ahead: str, behind: str) -> str:
    return f"passes {_passed(found, ahead, least=True, of=True)}, {behind} {_passed(found, behind)}"


def _preferred(found: Decision, ahead: str, behind: str) -> str:
    wins, losses = (found.figures[model].preferred for model in (ahead, behind))
    return f"Reviewers preferred {ahead} in {count(wins, 'case')}, {behind} in {losses:,}"


def _clearly_preferred(found: Decision, ahead: str, behind: str) -> str:
    """The preferences, if they clearly go to a model that the decision turns down."""
    is_clear = found.pair and found.pair.clear.get("preference") == ahead
    return _preferred(found, ahead, behind) if is_clear else ""


def _for_new(found: Decision, old: str) -> str:
    new, switches = found.new, found.decision == "switch"
    subject, ours, theirs = "It" if switches else new, found.figures[new].price, found.figures[old].price
    price = price_beside(ours, theirs)
    counts = f"{subject} {_counts(found, new, old)}"
    if found.reason == "cost":
        counts += f", {share_of_price(ours, theirs)}"
    elif found.reason == "preference":
        counts = f"{_preferred(found, new, old)}; {new} {_counts(found, new, old)}"
    if price and found.reason != "cost":
        counts += f", {'and' if _saves(ours, theirs) else 'though'} {new} {price}"
    if switches:
        sure = SURE[found.sure] if found.sure else "It is unlikely to be 10 points worse."
        return f"{counts}. {_despite(sure, _clearly_preferred(found, old, new))}"
    more = count(_round_number(found.more_cases or 0), "more case")
    if found.reason == "latency":
        tell = f", but about {more} would tell if it is as good" * bool(found.more_cases)
        return f"{counts}. Speed alone is no reason to switch{tell}."
    doubt = "That lead could be luck" if found.sure else "Too few to be sure"
    return f"{counts}. {doubt}: about {more} would tell."


def _despite(sure: str, preferred: str) -> str:
    return f"{sure[:-1]}, though r{preferred[1:]}." if preferred else sure


def _saves(ours: MeanPrice, theirs: MeanPrice) -> bool:
    """Whether what `price_beside` says first is in this model's favour."""
    own, other = MeanPrice(ours.cost), MeanPrice(theirs.cost)
    return own.is_cheaper(other) or (ours.is_faster(theirs) and not other.is_cheaper(own))


def _round_number(cases: int) -> int:
    step = 1 if cases <= 10 else 5 if cases <= 50 else 10
    return -(-cases // step) * step


def _for_old(found: Decision, old: str) -> str:
    new = found.new
    if found.sure:
        counts = (
            _preferred(found, old, new) if found.reason == "preference" else f"It {_counts(found, old, new)}"
        )
        return f"{counts}. {_despite(SURE[found.sure], _clearly_preferred(found, new, old))}"
    ours, theirs = found.figures[new].price, found.figures[old].price
    price = price_beside(ours, theirs)
    price = price and f", {'though' if _saves(ours, theirs) else 'and'} {new} {price}"
    is_known = all(own.least == own.most for own in found.figures.values())
    counts = f"{new} passes {_passed(found, new, of=True)}, {old} {_passed(found, old, least=True)}"
    if preferred := _clearly_preferred(found, new, old):
        return f"{preferred}, but {counts}{price}."
    too_few = " That is too few cases to tell." * (found.cases < FEW)
    what = "difference" if is_known else "gain, however the open answers go"
    return f"No clear {what}: {counts}{price}.{too_few}"


def _disqualified(found: Decision, old: str) -> str:
    new = found.new
    if found.disqualified[1:]:
        return f"Both {old} and {new} confabulated."
    if new in found.disqualified:
        return f"{new} confabulated, which rules it out here."
    switches = found.decision == "switch"
    words = f"{old} confabulated, and {new} passes {_passed(found, new, least=switches, of=True)}"
    if switches:
        price = price_beside(found.figures[new].price, found.figures[old].price)
        return f"{words}." + f" It {price}." * bool(price)
    if found.figures[new].most < ENOUGH:
        return f"{words}."
    return f"{words}. That is clearly less than {old}, with {_passed(found, old, least=True)}."


def _not_yet(found: Decision, wait: Wait, old: str) -> str:
    answers = f"{wait.answers:,} of {count(wait.of, 'answer')} by {joined(wait.models)}"
    return f"{answers} {_LACKS[wait.lack][wait.answers != 1]}. {_so_far(found, old)}".strip()


def _so_far(found: Decision, old: str) -> str:
    new, rates = found.new, found.pair and found.pair.pass_rates
    out = f"{old} confabulated" if found.disqualified else ""
    failed = [
        f"{own.already_failed:,} by {model}" for model, own in found.figures.items() if own.already_failed
    ]
    scored = ""
    if rates:
        ahead, behind = sorted((new, old), key=lambda model: -found.pass_rates[model])
        high, low = (
            f"{round(rate * rates.cases):,}" if rates.whole else percent(rate)
            for rate in (found.pass_rates[ahead], found.pass_rates[behind])
        )
        scored = f"{high} each" if high == low else f"{high} to {low} for {ahead}"
        scored += f" on {count(rates.cases, 'case')}"
    more = f"{'another ' * bool(scored)}{joined(failed)} already failed"
    said = "; ".join(filter(None, (scored, more * bool(failed), out)))
    return said and f"So far: {said}."


def compare_command(models: Iterable[str], in_use: Iterable[str | None]) -> str:
    """The command that gives the decision on the first of these models that has one to beat."""
    current = set(filter(None, in_use))
    new = next((model for model in sorted(models, key=current.__contains__) if current - {model}), None)
    return f"reviewtui compare {shlex.quote(new)}" if new else ""


def quoted(model: str, quotes: Iterable[Quote]) -> Iterator[Excerpt]:
    """Each confabulation, with where to find it and why it is false."""
    for quote in quotes:
        replaced = " (the answer has since been replaced, or is stale)" if quote.replaced else ""
        where = quote.case + f", repeat {quote.repeat}" * (quote.repeat > 1)
        where += " (a retired case)" if quote.retired else replaced
        caption = f"{model} confabulated in {where}, marked by {quote.reviewer}"
        target = Target(quote.case, model, quote.repeat, quote.hash)
        lead = ":" if quote.note_is_why else ", whose note on the answer is:"
        yield Excerpt(f"{caption}{lead} {quote.note}" if quote.note else caption, quote.quote, target)


# Check results that a person overruled.


def overrule_notice(found: Sequence[Overruled]) -> Iterator[Sentence]:
    if checks := {(each.case, each.model, each.repeat, each.check): each.counts_as for each in found}:
        split = list(checks.values()).count("disputed")
        pending = f" Reviewers disagree on {split:,}, which {'has' if split == 1 else 'have'} no result."
        yield Sentence(
            f"People overruled {count(len(checks), 'check result')}.{pending * bool(split)}", "warn"
        )


def _overrule_table(found: Sequence[Overruled]) -> Iterator[Table]:
    if found:
        yield Table(["answer", "check", "machine", "overruled"], list(map(_row, found)))


def overrules_section(card: Scorecard) -> Iterator[Part]:
    if card.overrules:
        yield Heading("Overruled checks")
        yield from _overrule_table(card.overrules)


def _row(each: Overruled) -> list[Cell]:
    repeat = f", repeat {each.repeat}" * (each.repeat > 1)
    said = "passed" if each.passed else "failed"
    aside = "" if each.counts_as == said else " (disputed)" if each.counts_as == "disputed" else " (outvoted)"
    return [
        Cell(f"{each.case}, {each.model}{repeat}", target=Target(each.case, each.model, each.repeat)),
        Cell(one_line(each.check)),
        Cell(each.machine.replace("_", " ")),
        Cell(f"{said} by {each.reviewer}{aside}{f': {each.reason}' if each.reason else ''}", "warn"),
    ]


# The report of `compare`.

_MOST_CASES = 50


def comparison_sheet(decisions: Sequence[Decision], unnamed: Collection[str] = ()) -> Iterator[Part]:
    """What `compare` prints: each decision, then its cases. Those in `unnamed` are only counted."""
    rows = [
        [
            Cell(found.name, "strong"),
            Cell(_title(found), _TONES[found.decision]),
            Cell(f"{why(found)} {_how(found)}".strip()),
        ]
        for found in decisions
    ]
    yield Table(["category", "decision", "why"], rows)
    for found in decisions:
        if details := list(_details(found, unnamed)):
            yield Heading(found.name, 1)
            yield from details


def _details(found: Decision, unnamed: Collection[str]) -> Iterator[Part]:
    lists: list[tuple[str, Tone, list[CaseChange]]] = [
        ("Worse", "bad", found.worse),
        ("Better", "good", found.better),
        ("Varies", "dim", found.varies),
    ]
    counted = []
    for title, tone, changes in lists:
        named = [each for each in changes if each.case not in unnamed]
        yield from _cases(title, tone, named, found.new)
        counted += [f"{len(changes) - len(named):,} {title.lower()}"] * (len(named) < len(changes))
    if found.pass_rates or found.pending:
        # An answer that is not there tells nothing of the others.
        absent = (NO_ANSWER, STALE)
        missing = [each for each in found.missing if each.case not in unnamed or each.why.startswith(absent)]
        yield from _cases("Missing", "warn", missing, "")
    for model, quotes in found.confabulations.items():
        yield from quoted(model, (each for each in quotes if each.case not in unnamed))
    yield from overrule_notice(found.overrules)
    yield from _overrule_table([each for each in found.overrules if each.case not in unnamed])
    if counted:
        yield Sentence(
            f"Cases with a pending answer: {', '.join(counted)}. "
            "--reveal names them, and the review is then no longer blind to them.",
            "dim",
        )


def _cases(title: str, tone: Tone, changes: list[CaseChange], model: str) -> Iterator[Part]:
    if changes:
        rows = [
            [Cell(each.case, tone, Target(each.case, model) if model else None), Cell(each.why)]
            for each in changes[:_MOST_CASES]
        ]
        yield Table([f"{title} ({len(changes):,})", "why"], rows)
    if changes[_MOST_CASES:]:
        yield Sentence(f"… and {count(len(changes) - _MOST_CASES, 'more case')}, which --json lists.", "dim")
