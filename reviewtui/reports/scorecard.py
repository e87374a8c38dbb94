"""A scorecard as the parts of a report: the decision, then how each model fails, then the details."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from reviewtui.reports.breakdowns import (
    judges_section,
    levels_section,
    paths_section,
    variants_section,
    work_section,
)
from reviewtui.reports.case_table import cases_section, notes_section
from reviewtui.reports.decision import overrule_notice, overrules_section, quoted, without_remedy
from reviewtui.reports.head_to_head import head_to_head_section
from reviewtui.reports.headline import headline
from reviewtui.reports.parts import (
    UNKNOWN,
    Cell,
    Heading,
    Part,
    Sentence,
    Table,
    Target,
    by_model,
    known,
    without_empty_columns,
)
from reviewtui.reports.wording import duration, joined, money, without_advice
from reviewtui.scoring.card import CAUSES, ModelCard, Scorecard, first_of
from reviewtui.scoring.results import MIX_UP_REMEDY
from reviewtui.text import count, listing, one_line, to_json

# How each model fails: its confabulations, what it misses most, and what went wrong besides.

_MOST_FAULTS = 10
_MOST_TESTS = 12
_LONGEST_NAME = 100


def _failures(card: Scorecard) -> Iterator[Part]:
    parts: list[Part] = [quote for model in card.models for quote in quoted(model.name, model.confabulations)]
    parts += [*_fault_tables(card), *_failing_tests(card)]
    for model in card.models:
        parts += _unanswered(model.name, [(each.case, each.cause) for each in model.failed_requests])
    if parts:
        yield Heading("How does it fail?")
        yield from parts


def _fault_tables(card: Scorecard) -> Iterator[Part]:
    """What goes wrong most, in how many of each model's answers."""
    rows: dict[str, dict[str, Cell]] = defaultdict(dict)
    often = Counter[str]()
    # The cases that wait for marks are in no row, and in no count of faults.
    shown = Counter(each.model for row in card.rows for each in row.answers if each.outcome != "stale")
    # Of a model that nothing has graded, "0 of 10" would read as praise.
    tallies = {model.name: list(_faults(model, shown[model.name])) for model in card.models}
    names = [
        model.name
        for model in card.models
        if model.by_fault or model.by_criterion or any(answers for _, answers, _ in tallies[model.name])
    ]
    for name in names:
        # Likely failures are read first, so a share of those that were read would mislead.
        is_unrated = (own := card.model(name)).scored and own.pass_rate is None
        for what, answers, of in tallies[name]:
            if is_unrated:
                rows[what][name] = Cell(f"at least {answers:,}") if answers else UNKNOWN
            else:
                rows[what][name] = Cell(f"{answers:,} of {of:,}", "" if answers else "dim")
            often[what] += answers
    faults = [what for what, _ in (+often).most_common()]
    most = _MOST_FAULTS if faults[_MOST_FAULTS + 1 :] else len(faults)
    yield from by_model(
        "what goes wrong", names, [(Cell(_short(what)), rows[what]) for what in faults[:most]]
    )
    if rarer := faults[most:]:
        yield Sentence(f"… and {len(rarer):,} rarer faults.", "dim", "--json lists them.")


def _failing_tests(card: Scorecard) -> Iterator[Part]:
    rows = {
        (row.id, answer.model, name): Target(row.id, answer.model, answer.repeat)
        for row in card.rows
        for answer in row.answers
        for fault in answer.faults
        if fault.tests and (name := first_of(fault.tests.failed, fault.tests.of - fault.tests.passed))
    }
    cells = [
        [Cell(case, target=target), Cell(model), Cell(name)] for (case, model, name), target in rows.items()
    ]
    if cells:
        yield Table(["case", "model", "failing test"], cells[:_MOST_TESTS])
    if cells[_MOST_TESTS:]:
        yield Sentence(f"… and {len(cells) - _MOST_TESTS:,} more.", "dim", "--json lists them.")
    for each in (unfair := card.possibly_unfair[:_MOST_TESTS]):
        said = f"Possibly unfair: every model fails {first_of(each.tests, len(each.tests))} in {each.case}."
        how = "To waive a test for every model, press V on its case in the review."
        yield Sentence(said, "warn", how * (each is unfair[-1]))


def _faults(model: ModelCard, shown: int) -> Iterator[tuple[str, int, int]]:
    """Each thing that can go wrong, with how many answers it did in, of how many."""
    for cause, words in CAUSES.items():
        yield words, model.causes.get(str(cause), 0), shown
    for verb, tallies in (("fails", model.by_fault), ("misses", model.by_criterion)):
        yield from ((f"{verb} '{each.name}'", each.of - each.met, each.of) for each in tallies)
    yield from ((f"tagged #{tag}", answers, shown) for tag, answers in model.tags.items())
    yield "is cut off", model.truncated, shown
    yield "says it is unsure (hedged, not a fault)", model.hedged, shown


def _short(name: str) -> str:
    name = one_line(name)
    return f"{name[: _LONGEST_NAME - 1]}…" if len(name) > _LONGEST_NAME else name


def _unanswered(model: str, failures: list[tuple[str, str]]) -> Iterator[Part]:
    """The cases of each of the commonest causes, then the rest."""
    common = [cause for cause, _ in Counter(cause for _, cause in failures).most_common(3)]
    for cause in common:
        cases = listing(list(dict.fromkeys(case for case, own in failures if own == cause)))
        what, remedy = without_advice(cause)
        yield Sentence(f"{model} gave no answer to {cases}: {what}", "dim", remedy)
    if rest := list(dict.fromkeys(case for case, own in failures if own not in common)):
        yield Sentence(f"{model} gave no answer to {listing(rest)}, for other causes.", "dim")


# The whole card, and its table of cost.


def card_sheet(card: Scorecard, unnamed: Collection[str] = (), reveal_with: str = "") -> Iterator[Part]:
    """A whole card. Its details leave out the `unnamed` cases, which the key or flag `reveal_with` adds."""
    yield from card_top(card, unnamed, reveal_with)
    yield from cases_section(card)


def card_top(card: Scorecard, unnamed: Collection[str] = (), reveal_with: str = "") -> Iterator[Part]:
    """All of a card that comes before its cases."""
    yield Heading(card.name, 1)
    yield from headline(card)
    yield Sentence(_coverage(card), "dim")
    if waiting := sum(row.id in unnamed for row in card.rows):
        but = " but a confabulation" * any(model.confabulations for model in card.models)
        cases = f"{count(waiting, 'case')} with a pending answer"
        blind = f"To keep the review blind, nothing below{but} says who did what in {cases}."
        yield Sentence(blind, "dim", reveal_with and f"{reveal_with} shows it.")
    yield from overrule_notice(card.overrules)
    if waived := [f"{one_line(test)} in {each.case}" for each in card.waived for test in each.tests]:
        yield Sentence(f"Waived for every model: {listing(waived, 5)}.", "warn")
    if card.without_suite:
        yield Sentence(
            f"Nothing checks that the other tests still pass in {listing(card.without_suite, 5)}.", "warn"
        )
    if not (card.decision and card.decision.mix_up):
        yield from (Sentence(without_remedy(each), "warn", MIX_UP_REMEDY) for each in card.mix_ups)
    if card.settings_differ:
        differing = listing(card.settings_differ)
        yield Sentence(
            f"Compare with care: these answers were run with different settings ({differing}).", "warn"
        )
    for section in (work_section, head_to_head_section, _failures, overrules_section, _cost):
        yield from section(card)
    for section in (levels_section, variants_section, paths_section, judges_section, notes_section):
        yield from section(card)


def _coverage(card: Scorecard) -> str:
    ones = [f"{count(card.variants, 'variant')}, each counted with its original as one"] * bool(card.variants)
    ones += [f"{card.same_prompt:,} with another's prompt, counted with it as one"] * bool(card.same_prompt)
    words = count(card.cases, "case") + f" ({'; '.join(ones)})" * bool(ones)
    if card.reviewers:
        part = (
            ", reviewed"
            if card.reviewed == card.cases
            else f". {card.reviewed:,} of {card.cases:,} reviewed,"
        )
        words += f"{part} by {joined(card.reviewers, 3)}"
    return f"{words}." + f" An answer passes at a score of {card.pass_at:g}." * (card.pass_at != 100)


def _cost(card: Scorecard) -> Iterator[Part]:
    rows = [
        [
            Cell(model.name, "strong"),
            known(model.mean_cost, money),
            known(model.mean_latency_ms, duration),
            known(model.mean_first_token_ms, duration),
            known(model.mean_input_tokens, "{:,.0f}".format),
            known(model.mean_output_tokens, "{:,.0f}".format),
            known(" | ".join(map(_settings, model.settings)) or None, str),
            known(listing([each for each in model.served_by if each != model.name]) or None, str),
            known(model.ran, lambda days: " to ".join(dict.fromkeys(day[:10] for day in days))),
        ]
        for model in card.models
    ]
    if rows := [row for row in rows if set(row[1:]) != {UNKNOWN}]:
        yield Heading("What does an answer cost?")
        header = [
            "model",
            "cost",
            "time",
            "first token",
            "tokens in",
            "tokens out",
            "settings",
            "answered by",
            "run on",
        ]
        yield without_empty_columns(header, rows)


def _settings(settings: dict[str, object]) -> str:
    return ", ".join(f"{name}={to_json(value)}" for name, value in sorted(settings.items())) or "defaults"
