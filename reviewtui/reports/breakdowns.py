"""A scorecard's tables of results: by model, level, variant, agent's path, judge and case."""

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec.structs import asdict

from reviewtui.reports.parts import (
    MOST_MODEL_COLUMNS,
    UNKNOWN,
    Bar,
    Cell,
    Heading,
    Part,
    Sentence,
    Table,
    Target,
    Tone,
    known,
    without_empty_columns,
)
from reviewtui.reports.status import pending_reasons
from reviewtui.reports.wording import already_decided, joined, percent, percent_range, preference_words
from reviewtui.scoring.card import AnswerRow, CaseRow, ModelCard, PassK, Scorecard, Slice
from reviewtui.scoring.results import natural_key
from reviewtui.text import count, listing


def measured_models(card: Scorecard) -> list[ModelCard]:
    """The models whose rates mean something. Stopping on failures biases a rate."""
    return [model for model in card.models if model.scored and not model.stopped_early]


def work_section(card: Scorecard) -> Iterator[Part]:
    yield Heading("Does it do my work?")
    if models := sorted(measured_models(card), key=lambda model: _place(card, model)):
        header = ["model", "passed", "rate", "", "likely range", "band", "note"]
        yield without_empty_columns(header, list(map(_row, models)))
        yield Sentence(
            "The likely range is where the rate may lie on more work like this (a 95% interval).", "dim"
        )
        yield from _footnotes(card, models)
    yield from (_stopped(model) for model in card.models if model.stopped_early)
    waiting = [model for model in card.models if not model.stopped_early]
    if decided := already_decided(card.models):
        yield Sentence(f"Of the pending answers, {decided}, whatever marks they get.")
    elif unscored := [model.name for model in waiting if model.answers and not model.scored]:
        yield Sentence(f"Nothing is scored yet for {joined(unscored, len(unscored))}.")
    if silent := [model.name for model in waiting if not (model.answers or model.stale)]:
        yield Sentence(f"There is no answer to show by {joined(silent, len(silent))}.")
    if stale := [f"{model.stale:,} by {model.name}" for model in card.models if model.stale]:
        yield Sentence(
            f"Stale, and counted as missing: {joined(stale)}. 'reviewtui status' says why.", "warn"
        )
    counts = {model.name: asdict(model.waiting) for model in card.models}
    for model in card.models:
        if model.stopped_early:
            counts[model.name] |= {"unreviewed": 0, "unpaired": 0}
    yield from (each.sentence for each in pending_reasons(counts))


def _place(card: Scorecard, model: ModelCard) -> tuple[bool, bool, bool, float]:
    is_pick = card.pick is not None and card.pick.model == model.name
    return not is_pick, model.disqualified, not model.candidate, -(model.pass_rate or 0)


def _row(model: ModelCard) -> list[Cell]:
    assert model.pass_rate is not None and model.interval
    note = UNKNOWN if model.candidate else Cell("few scored", "dim")
    return [
        Cell(model.name, "strong"),
        Cell(f"{model.passed:,}/{model.scored:,}"),
        Cell(percent(model.pass_rate)),
        Cell("", "bad" if model.disqualified else "accent", bar=Bar(model.pass_rate, *model.interval)),
        Cell(percent_range(model.interval)),
        known(model.band, lambda band: band.replace("_", " ")),
        Cell("disqualified", "bad") if model.disqualified else note,
    ]


def _footnotes(card: Scorecard, models: list[ModelCard]) -> Iterator[Sentence]:
    if any(model.scored != model.scored_cases for model in models):
        fewest, most = (end(model.scored_cases for model in models) for end in (min, max))
        cases = f"{f'{fewest:,} to ' * (fewest < most)}{count(most, 'case')}"
        yield Sentence(f"'passed' counts answers. The rate counts each case once, over {cases}.", "dim")
    bands = (("ready from", card.ready_at), ("needs a person below", card.needs_person_below))
    if limits := [f"{words} {score:g}" for words, score in bands if score is not None]:
        yield Sentence(f"Bands, by mean score: {'; '.join(limits)}.", "dim")


def _stopped(model: ModelCard) -> Sentence:
    why = "is disqualified" if model.disqualified else "cannot catch up"
    so_far = f"it passed {model.passed:,} of {count(model.scored, 'scored answer')}"
    unread = f"{model.waiting.unreviewed:,} unread"
    counts = f"{so_far}, with {unread}" if model.scored else f"no answer is scored, with {unread}"
    return Sentence(f"{model.name} was stopped early, as it {why}: {counts}.")


# The sections that only some scorecards have: levels, variants, agents' paths and judges.

_CHANGED = {"numbers": "changed numbers", "wording": "rewording"}
_WARNINGS = {"memorisation": "Likely memorisation", "fragility": "Fragile"}


def _by_model(title: str, cells: Mapping[str, Mapping[str, Cell]]) -> Iterator[Table]:
    cells = {model: own for model, own in cells.items() if own}
    names = sorted({name for own in cells.values() for name in own}, key=natural_key)
    if len(cells) > MOST_MODEL_COLUMNS:
        rows = [[Cell(model), *(own.get(name, UNKNOWN) for name in names)] for model, own in cells.items()]
        yield Table([f"model, by {title}", *names], rows)
    elif names:
        yield Table(
            [title, *cells],
            [[Cell(name), *(own.get(name, UNKNOWN) for own in cells.values())] for name in names],
        )


def _rate(rate: float, cases: int) -> Cell:
    return Cell(f"{percent(rate)} of {count(cases, 'case')}")


def _slices(title: str, by_model: Mapping[str, list[Slice]]) -> Iterator[Table]:
    cells = {
        model: {each.name: _rate(each.pass_rate, each.cases) for each in own}
        for model, own in by_model.items()
    }
    return _by_model(title, cells)


def _pass_k(by_model: Mapping[str, list[PassK]]) -> Iterator[Table]:
    cells = {
        model: {f"pass^{each.k}": _rate(each.rate, each.cases) for each in own}
        for model, own in by_model.items()
    }
    return _by_model("all of k tries pass", cells)


def levels_section(card: Scorecard) -> Iterator[Part]:
    if tables := list(_slices("level", {model.name: model.by_level for model in measured_models(card)})):
        yield Heading("By level")
        yield from tables


def variants_section(card: Scorecard) -> Iterator[Part]:
    gaps = [(model.name, gap) for model in measured_models(card) for gap in model.variants]
    if not gaps:
        return
    yield Heading("Originals against their variants")
    rows = [
        [
            Cell(name, "strong"),
            Cell(gap.kind),
            Cell(str(gap.cases)),
            Cell(percent(gap.original_rate)),
            Cell(percent(gap.variant_rate)),
            Cell(f"{0 - gap.drop:+g}", "warn" if gap.warning else ""),
        ]
        for name, gap in gaps
    ]
    yield Table(["model", "changed", "cases", "originals", "variants", "points"], rows)
    for name, gap in gaps:
        moved = (("Worse", gap.lost), ("Better", gap.gained))
        flipped = " ".join(f"{how} than the original: {listing(cases)}." for how, cases in moved if cases)
        if gap.warning:
            cost = f"{_CHANGED[gap.kind]} cost {name} {gap.drop:g} points, over {count(gap.cases, 'case')}"
            yield Sentence(f"{_WARNINGS[gap.warning]}: {cost}. {flipped}", "warn")
        elif flipped:
            yield Sentence(f"{name}, with {_CHANGED[gap.kind]}. {flipped}", "dim")


def paths_section(card: Scorecard) -> Iterator[Part]:
    rows = [
        [
            Cell(model.name, "strong"),
            known(None if model.stopped_early else model.spl, "{:.2f}".format),
            known(model.mean_tool_calls, "{:.1f}".format),
            Cell(f"{own.loops:,}"),
            Cell(f"{own.errors:,}"),
            known(None if model.stopped_early else model.recovery_rate, percent),
        ]
        for model in card.models
        if (own := model.paths)
    ]
    if rows:
        yield Heading("How does it get there?")
        yield without_empty_columns(["model", "SPL", "mean calls", "loops", "tool errors", "recovered"], rows)
        if any(model.spl is not None for model in measured_models(card)):
            yield Sentence("SPL is the pass rate, marked down for calls beyond the shortest path.", "dim")
        yield from _slices("path length", {model.name: model.by_steps for model in measured_models(card)})
    if repeats := list(_pass_k({model.name: model.pass_k for model in measured_models(card)})):
        yield Heading("Does it pass every time?")
        yield from repeats


def judges_section(card: Scorecard) -> Iterator[Part]:
    for judge in card.judges:
        yield Heading(f"Model-labelled, by {judge.name}")
        yield Sentence(
            "No part of the results or the pick. 'reviewtui audit' says how far to trust it.", "dim"
        )
        rows = [
            [
                Cell(model.name, "strong"),
                known(model.pass_rate, percent),
                Cell(f"{model.passed}/{model.labelled}") if model.labelled else UNKNOWN,
                known(model.spl, "{:.2f}".format),
                Cell(f"{model.pairs_won}/{model.pairs}") if model.pairs else UNKNOWN,
                Cell(str(model.suspected)) if model.suspected else UNKNOWN,
            ]
            for model in judge.models
        ]
        yield without_empty_columns(
            ["model", "rate", "would pass", "SPL", "pairs won", "confabulated answers"], rows
        )
        if any(model.by_steps for model in judge.models):
            yield from _slices("path length", {model.name: model.by_steps for model in judge.models})
            yield from _pass_k({model.name: model.pass_k for model in judge.models})


# A card's outcomes, preferences and notes, case by case.

OUTCOMES: dict[str, tuple[str, Tone]] = {
    "pass": ("✓ pass", "good"),
    "fail": ("✗ fail", "bad"),
    "fatal": ("✖ confabulated", "bad"),
    "pending": ("· pending", "dim"),
    "stale": ("~ stale", "warn"),
}
_NUMBERED_COLUMNS = 10
_MOST_PREFERENCES = 3


def cases_section(card: Scorecard) -> Iterator[Part]:
    rows = [row for row in card.rows if row.answers]
    telling = {each.model for row in rows for each in row.answers if _outcome(each) != OUTCOMES["pending"][0]}
    names = [model.name for model in card.models if model.name in telling]
    if names or any(row.preferences for row in rows):
        yield Heading("Cases")
        yield from _unanimous(card)
    if len(names) > MOST_MODEL_COLUMNS:
        yield from _numbered(rows, names)
        names = []
    cells = [
        [Cell(row.id), *(_outcomes(row, name) for name in names), _preferred(row, len(card.models))]
        for row in rows
        if names or row.preferences
    ]
    if cells:
        yield without_empty_columns(["case", *names, "preferred"], cells)
    notes = dict.fromkeys(
        (row.id, answer.model, note.reviewer, note.text)
        for row in rows
        for answer in row.answers
        for note in answer.notes
    )
    if notes:
        yield Heading("Notes")
        yield Table(["case", "model", "reviewer", "note"], [list(map(Cell, note)) for note in notes])


def _unanimous(card: Scorecard) -> Iterator[Sentence]:
    lists = {"passed": card.all_passed, "failed": card.all_failed}
    said = [f"Every model that answered {verb} {listing(ids)}." for verb, ids in lists.items() if ids]
    if said:
        said.append("Such a case tells no models apart: 'retired: true' in its file takes it out.")
        yield Sentence(" ".join(said), "dim")


def _numbered(rows: list[CaseRow], names: list[str]) -> Iterator[Part]:
    """Many models, ten to a table, with a number for each name and a sign for each outcome."""
    yield Sentence(", ".join(words for words, _ in OUTCOMES.values()), "dim")
    for start in range(0, len(names), _NUMBERED_COLUMNS):
        block = dict(enumerate(names[start : start + _NUMBERED_COLUMNS], start + 1))
        yield Sentence(", ".join(f"{number}: {name}" for number, name in block.items()))
        yield Table(
            ["case", *map(str, block)],
            [[Cell(row.id), *(_outcomes(row, name, brief=True) for name in block.values())] for row in rows],
        )


def _outcomes(row: CaseRow, model: str, *, brief: bool = False) -> Cell:
    answers = [answer for answer in row.answers if answer.model == model]
    if not answers:
        return UNKNOWN
    tones = {OUTCOMES[answer.outcome][1] for answer in answers}
    alike = Counter(_outcome(answer)[: 1 if brief else None] for answer in answers)
    gap, sign = ("", "") if brief else (", ", " ×")
    words = gap.join(f"{outcome}{sign}{times}" if times > 1 else outcome for outcome, times in alike.items())
    target = next((Target(row.id, model, each.repeat) for each in answers if each.outcome != "stale"), None)
    return Cell(words, tones.pop() if len(tones) == 1 else "warn", target)


def _outcome(answer: AnswerRow) -> str:
    flags = {
        **{each.words or "check failed": True for each in answer.faults},
        "unsure": answer.checks_unsure,
        "overruled": answer.checks_overruled,
        "hedged": answer.hedged,
        "cut off": answer.truncated,
        "earlier wording": answer.earlier_wording,
    }
    raised = "; ".join(name for name, is_raised in flags.items() if is_raised)
    return OUTCOMES[answer.outcome][0] + (f" ({raised})" if raised else "")


def _preferred(row: CaseRow, models: int) -> Cell:
    if not row.preferences:
        return UNKNOWN
    if len(row.preferences) <= _MOST_PREFERENCES:
        said = (preference_words(each) if models != 2 else each.winner or "tie" for each in row.preferences)
        return Cell("; ".join(said))
    wins = Counter(each.winner for each in row.preferences if each.winner)
    played = Counter(name for each in row.preferences for name in (each.a, each.b))
    most = max(wins.values(), default=0)
    best = [f"{name} won {most} of {played[name]}" for name, own in wins.items() if own == most]
    return Cell(joined(best, 2) or "all tied")
