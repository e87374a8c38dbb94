"""A scorecard as the parts of a report: the decision, then how each model fails, then the details."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from reviewtui.reports.breakdowns import judges, levels, paths, variants
from reviewtui.reports.cases import cases
from reviewtui.reports.failures import failures
from reviewtui.reports.figures import duration, money
from reviewtui.reports.head_to_head import head_to_head
from reviewtui.reports.headline import headline
from reviewtui.reports.overrules import overrule_notice, overrules
from reviewtui.reports.parts import (
    MOST_MODEL_COLUMNS,
    UNKNOWN,
    Cell,
    Heading,
    Part,
    Sentence,
    Table,
    known,
    share,
    without_empty_columns,
)
from reviewtui.reports.wording import joined
from reviewtui.reports.work import measured, work
from reviewtui.scoring.card import CheckCounts, Scorecard, Tally
from reviewtui.text import count, listing, one_line, to_json


def card_sheet(card: Scorecard, unnamed: Collection[str] = (), revealer: str = "") -> Iterator[Part]:
    """`unnamed` are the cases that the card leaves out of its details, and `revealer` is what adds them."""
    yield Heading(card.name, 1)
    yield from headline(card)
    yield Sentence(_extent(card), "dim")
    if waiting := sum(row.id in unnamed for row in card.rows):
        blind = f"To keep the review blind, nothing below says who did what in {count(waiting, 'open case')}."
        yield Sentence(f"{blind} {revealer} shows it." if revealer else blind, "dim")
    yield from overrule_notice(card.overrules)
    if waived := [f"{one_line(test)} in {each.case}" for each in card.waived for test in each.tests]:
        yield Sentence(f"Waived for every model: {listing(waived, 5)}.", "warn")
    if card.without_suite:
        yield Sentence(
            f"Nothing checks that the other tests still pass in {listing(card.without_suite, 5)}.", "warn"
        )
    if not (card.decision and card.decision.mix_up):
        yield from (Sentence(each, "warn") for each in card.mix_ups)
    if card.settings_differ:
        differing = listing(card.settings_differ)
        yield Sentence(
            f"Compare with care: these answers were run with different settings ({differing}).", "warn"
        )
    if card.models:
        details = (head_to_head, levels, variants, paths, _cost, _criteria, cases, judges)
        for section in (work, failures, overrules, *details):
            yield from section(card)


def _extent(card: Scorecard) -> str:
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


def tally_table(title: str, by_model: dict[str, list[Tally]]) -> Iterator[Table]:
    """What each model met: a column for each, or for many models only those that missed."""
    models = [model for model, found in by_model.items() if found]
    by_name: dict[str, dict[str, Tally]] = defaultdict(dict)
    for model in models:
        for each in by_model[model]:
            by_name[each.name][model] = each
    if len(models) > MOST_MODEL_COLUMNS:
        rows = [[Cell(name), *_in_brief(own)] for name, own in by_name.items()]
        yield without_empty_columns([title, "always met by", "met least by"], rows)
    elif models:
        rows = [
            [Cell(name), *(share(own[each].met, own[each].of) if each in own else UNKNOWN for each in models)]
            for name, own in by_name.items()
        ]
        yield Table([title, *models], rows)


def _in_brief(own: dict[str, Tally]) -> list[Cell]:
    missing = sorted((each.met / each.of, model) for model, each in own.items() if each.met < each.of)
    worst = [f"{model} {own[model].met}/{own[model].of}" for _, model in missing]
    always = Cell(f"{len(own) - len(missing)} of {count(len(own), 'model')}")
    return [always, Cell(joined(worst, 2)) if worst else UNKNOWN]


def _criteria(card: Scorecard) -> Iterator[Part]:
    scores = {model.name: model.score for model in measured(card)}
    rows = [
        [Cell(model.name, "strong"), known(scores.get(model.name), "{:g}".format), _checks(model.checks)]
        for model in card.models
    ]
    rows = [row for row in rows if set(row[1:]) != {UNKNOWN}]
    tables = [
        *([without_empty_columns(["model", "mean score of 100", "checks passed"], rows)] if rows else []),
        *tally_table("check", {model.name: model.by_check for model in card.models}),
        *tally_table("criterion", {model.name: model.by_criterion for model in card.models}),
    ]
    if tables:
        yield Heading("Checks and criteria met")
        yield from tables


def _checks(checks: CheckCounts) -> Cell:
    ran = share(checks.passed, checks.passed + checks.failed)
    left = {"not run": checks.not_run, "unsure": checks.unsure}
    open_ = "".join(f", {number:,} {words}" for words, number in left.items() if number)
    return Cell(f"{ran.text}{open_}".removeprefix("–, "), "warn") if open_ else ran
