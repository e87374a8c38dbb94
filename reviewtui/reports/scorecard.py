"""A scorecard as the parts of a report: the decision, then how each model fails, then the details."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from reviewtui.reports.breakdowns import (
    cases_section,
    judges_section,
    levels_section,
    measured_models,
    paths_section,
    variants_section,
    work_section,
)
from reviewtui.reports.decision import overrule_notice, overrules_section, quoted
from reviewtui.reports.headline import headline
from reviewtui.reports.parts import (
    MOST_MODEL_COLUMNS,
    UNKNOWN,
    Cell,
    Heading,
    Part,
    Sentence,
    Table,
    Target,
    known,
    share,
    without_empty_columns,
)
from reviewtui.reports.wording import duration, joined, money, passed_words, price_beside, votes
from reviewtui.scoring.card import (
    CAUSES,
    CheckCounts,
    Measure,
    MetCount,
    ModelCard,
    Pair,
    Scorecard,
    first_of,
)
from reviewtui.scoring.pick import most_preferred, pairs_of
from reviewtui.text import count, listing, one_line, to_json

# How each model fails: its confabulations, what it misses most, and what went wrong besides.

_MOST_MISSES = 3
_MOST_TAGS = 5
_MOST_TESTS = 12
_LONGEST_NAME = 100


def _failures(card: Scorecard) -> Iterator[Part]:
    parts: list[Part] = [quote for model in card.models for quote in quoted(model.name, model.confabulations)]
    rows = [
        [Cell("" if index else model.name, "strong"), *cells]
        for model in card.models
        for index, cells in enumerate(_faults(model))
    ]
    if rows:
        parts.append(Table(["model", "what goes wrong most", "how often"], rows))
    parts += _failing_tests(card)
    for model in card.models:
        if model.repeats_disagree:
            cases = listing(model.repeats_disagree)
            parts.append(Sentence(f"{model.name} passes only some of its tries at {cases}.", "dim"))
        parts += _unanswered(model.name, [(each.case, each.cause) for each in model.failed_requests])
    if parts:
        yield Heading("How does it fail?")
        yield from parts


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
        yield Sentence(f"… and {len(cells) - _MOST_TESTS:,} more, which --json lists.", "dim")
    for each in card.possibly_unfair[:_MOST_TESTS]:
        yield Sentence(
            f"Possibly unfair: every model fails {first_of(each.tests, len(each.tests))} in {each.case}.",
            "warn",
        )
    if card.possibly_unfair:
        yield Sentence("To waive a test for every model, press V on its case in the review.", "dim")


def _faults(model: ModelCard) -> Iterator[list[Cell]]:
    if quotes := len({(each.case, each.hash, each.quote) for each in model.confabulations}):
        how_often = f"{count(model.confabulated, 'answer')}, {count(quotes, 'quote')}"
        yield [Cell("confabulates", "bad"), Cell(how_often, "bad")]
    for cause, words in CAUSES.items():
        if answers := model.causes.get(str(cause)):
            yield [Cell(words), Cell(f"{answers:,} of {model.answers:,}")]
    tallies = [("fails", each) for each in model.by_fault] + [("misses", each) for each in model.by_criterion]
    missed = [(verb, each) for verb, each in tallies if each.met < each.of]
    missed.sort(key=lambda miss: (miss[1].met - miss[1].of, miss[1].of))
    named = _MOST_MISSES if missed[_MOST_MISSES + 1 :] else len(missed)
    for verb, each in missed[:named]:
        yield [Cell(f"{verb} '{_short(each.name)}'"), Cell(f"{each.of - each.met:,} of {each.of:,}")]
    if rest := [each.of - each.met for _, each in missed[named:]]:
        others = f"{len(rest):,} other checks or criteria"
        yield [Cell(others, "dim"), Cell(count(sum(rest), "time"), "dim")]
    tags = [(f"#{_short(tag)}", answers) for tag, answers in model.tags.items()]
    for tag, answers in tags[:_MOST_TAGS]:
        yield [Cell(f"tagged {tag}"), Cell(count(answers, "answer"))]
    if rarer := [f"{tag} ({answers:,})" for tag, answers in tags[_MOST_TAGS:]]:
        yield [Cell(f"also {listing(rarer)}", "dim"), Cell("")]
    besides = {
        "is cut off": model.truncated,
        "says it is unsure (hedged, not a fault)": model.hedged,
    }
    for what, answers in besides.items():
        if answers:
            yield [Cell(what), Cell(f"{answers:,} of {model.answers:,}")]
    if model.failed_requests:
        yield [Cell("failed requests"), Cell(count(len(model.failed_requests), "time"))]


def _short(name: str) -> str:
    name = one_line(name)
    return f"{name[: _LONGEST_NAME - 1]}…" if len(name) > _LONGEST_NAME else name


def _unanswered(model: str, failures: list[tuple[str, str]]) -> Iterator[Part]:
    """The cases of each of the commonest causes, then the rest."""
    common = [cause for cause, _ in Counter(cause for _, cause in failures).most_common(3)]
    for cause in common:
        cases = listing(list(dict.fromkeys(case for case, own in failures if own == cause)))
        yield Sentence(f"{model} gave no answer to {cases}: {cause}", "dim")
    if rest := list(dict.fromkeys(case for case, own in failures if own not in common)):
        yield Sentence(f"{model} gave no answer to {listing(rest)}, for other causes.", "dim")


# One model against each of the others, with each count that the headline may give.

_WINS = (
    "'to prove' is how many more wins in a row would prove a lead. "
    "A win is a case that one model passes and the other fails, or in which its answer is preferred."
)


def _head_to_head(card: Scorecard) -> Iterator[Part]:
    met = [pair for pair in card.pairs if pair.passes or pair.a_wins + pair.b_wins + pair.ties]
    if not met:
        return
    yield Heading("Head to head")
    front = _front_runner(card, met)
    shown = {front: list(pairs_of(front, met).values())}
    if (found := card.decision) and front not in (found.new, found.current):
        shown[found.new] = [pair for pair in met if {pair.a, pair.b} == {found.new, found.current}]
    out = set(card.disqualified)

    def is_open(pair: Pair) -> bool:
        """Whether more wins could prove a lead, which they cannot if either model is disqualified."""
        return not out & {pair.a, pair.b}

    for model, pairs in shown.items():
        if rows := [row for pair in pairs for row in _rows(model, pair, is_open(pair))]:
            header = [f"{model} against", "on", "cases", "result", "how sure", "to prove"]
            yield without_empty_columns(header, rows)
    pairs = [pair for own in shown.values() for pair in own]
    if any(not lead.proven for pair in filter(is_open, pairs) for lead in pair.leads.values()):
        yield Sentence(_WINS, "dim")
    if not_blind := sum(pair.not_blind for pair in pairs):
        why = "given after a reveal or in a queue chosen by results"
        yield Sentence(f"Counted, but left out of the proof: {count(not_blind, 'preference')} {why}.", "dim")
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
        other = Cell(pair.other(model), "strong")
        return [other, Cell(on), Cell(f"{cases:,}"), Cell(result), sure[0], sure[1] if is_open else UNKNOWN]

    if pair.passes:
        yield row(
            "passes",
            pair.passes.cases,
            " to ".join(passed_words(model, pair)),
            _how_sure(model, pair, "passes"),
        )
    if voted := pair.a_wins + pair.b_wins + pair.ties:
        tied = f", {pair.ties:,} tied" if pair.ties else ""
        sure = _how_sure(model, pair, "preference")
        if pair.preference and pair.preference.cases != voted:
            sure[0] = sure[0]._replace(text=f"{sure[0].text}, over {count(pair.preference.cases, 'case')}")
        yield row("preference", voted, "{:,} to {:,}".format(*votes(model, pair)) + tied, sure)
    if (ahead := pair.ahead) and ahead.on in ("cost", "latency"):
        result = price_beside(pair.price(model), pair.price(pair.other(model)))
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


# The whole card, and its tables of cost and criteria.


def card_sheet(card: Scorecard, unnamed: Collection[str] = (), reveal_with: str = "") -> Iterator[Part]:
    """A whole card. Its details leave out the `unnamed` cases, which the key or flag `reveal_with` adds."""
    yield Heading(card.name, 1)
    yield from headline(card)
    yield Sentence(_coverage(card), "dim")
    if waiting := sum(row.id in unnamed for row in card.rows):
        but = " but a confabulation" * any(model.confabulations for model in card.models)
        cases = count(waiting, "open case")
        blind = f"To keep the review blind, nothing below{but} says who did what in {cases}."
        yield Sentence(f"{blind} {reveal_with} shows it." if reveal_with else blind, "dim")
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
        details = (
            _head_to_head,
            levels_section,
            variants_section,
            paths_section,
            _cost,
            _criteria,
            cases_section,
            judges_section,
        )
        for section in (work_section, _failures, overrules_section, *details):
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


def _tally_table(title: str, by_model: dict[str, list[MetCount]]) -> Iterator[Table]:
    """What each model met: a column for each, or for many models only those that missed."""
    models = [model for model, found in by_model.items() if found]
    by_name: dict[str, dict[str, MetCount]] = defaultdict(dict)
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


def _in_brief(own: dict[str, MetCount]) -> list[Cell]:
    missing = sorted((each.met / each.of, model) for model, each in own.items() if each.met < each.of)
    worst = [f"{model} {own[model].met}/{own[model].of}" for _, model in missing]
    always = Cell(f"{len(own) - len(missing)} of {count(len(own), 'model')}")
    return [always, Cell(joined(worst, 2)) if worst else UNKNOWN]


def _criteria(card: Scorecard) -> Iterator[Part]:
    scores = {model.name: model.score for model in measured_models(card)}
    rows = [
        [Cell(model.name, "strong"), known(scores.get(model.name), "{:g}".format), _checks(model.checks)]
        for model in card.models
    ]
    rows = [row for row in rows if set(row[1:]) != {UNKNOWN}]
    tables = [
        *([without_empty_columns(["model", "mean score of 100", "checks passed"], rows)] if rows else []),
        *_tally_table("check", {model.name: model.by_check for model in card.models}),
        *_tally_table("criterion", {model.name: model.by_criterion for model in card.models}),
    ]
    if tables:
        yield Heading("Checks and criteria met")
        yield from tables


def _checks(checks: CheckCounts) -> Cell:
    ran = share(checks.passed, checks.passed + checks.failed)
    left = {"not run": checks.not_run, "unsure": checks.unsure}
    open_ = "".join(f", {number:,} {words}" for words, number in left.items() if number)
    return Cell(f"{ran.text}{open_}".removeprefix("–, "), "warn") if open_ else ran
