"""A scorecard's tables of results: by model, level, variant, agent's path and judge."""

from collections.abc import Iterator, Mapping

from msgspec.structs import asdict

from reviewtui.reports.head_to_head import front_runner, standing
from reviewtui.reports.parts import (
    UNKNOWN,
    Bar,
    Cell,
    Heading,
    Part,
    Sentence,
    Table,
    by_model,
    known,
    without_empty_columns,
)
from reviewtui.reports.status import pending_reasons
from reviewtui.reports.wording import already_decided, joined, percent, percent_range
from reviewtui.scoring.card import ModelCard, PassK, Scorecard, Slice
from reviewtui.scoring.results import natural_key
from reviewtui.text import count, listing


def measured_models(card: Scorecard) -> list[ModelCard]:
    """The models whose rates mean something. Stopping on failures biases a rate."""
    return [model for model in card.models if model.pass_rate is not None]


def work_section(card: Scorecard) -> Iterator[Part]:
    waiting = [model for model in card.models if not model.stopped_early]
    if models := measured_models(card):
        yield Heading("Does it do my work?")
        yield _passes(card, models)
        yield from _footnotes(card, models)
        if unscored := [model.name for model in waiting if model.answers and not model.scored]:
            yield Sentence(f"Nothing is scored yet for {joined(unscored, len(unscored))}.")
    yield from _stopped(card)
    if begun := [model.name for model in waiting if model.is_part_read]:
        said = f"No rate yet for {joined(begun)}: a guided review reads likely failures first."
        yield Sentence(said, how="Run 'reviewtui review --guided'.")
    if decided := already_decided(waiting):
        yield Sentence(f"Of the pending answers, {decided}, whatever marks they get.")
    if silent := [model.name for model in waiting if not (model.answers or model.stale)]:
        yield Sentence(f"There is no answer to show by {joined(silent, len(silent))}.")
    if stale := [f"{model.stale:,} by {model.name}" for model in card.models if model.stale]:
        yield Sentence(
            f"Stale, and counted as missing: {joined(stale)}.", "warn", "'reviewtui status' says why."
        )
    counts = {model.name: asdict(model.waiting) for model in card.models}
    for model in card.models:
        if model.stopped_early or model.is_part_read:
            counts[model.name] |= {"unreviewed": 0, "unpaired": 0}
    yield from (each.sentence for each in pending_reasons(counts))


def _passes(card: Scorecard, models: list[ModelCard]) -> Table:
    front = front_runner(card)
    # Of two models, the headline has said how sure the lead is.
    pairs = card.pairs.of(front) if models[2:] else {}
    # The score decides something only under a pass mark or a band of the user's own.
    has_score = card.pass_at != 100 or any(model.band for model in models)

    def row(model: ModelCard) -> list[Cell]:
        assert model.pass_rate is not None and model.interval
        note = UNKNOWN if model.candidate else Cell("few scored", "dim")
        if model.candidate and (pair := pairs.get(model.name)) and pair.passes:
            note = standing(model.name, pair, "passes")
        return [
            Cell(model.name, "strong"),
            Cell(f"{model.passed:,}/{model.scored:,}"),
            Cell(percent(model.pass_rate)),
            Cell("", "bad" if model.disqualified else "accent", bar=Bar(model.pass_rate, *model.interval)),
            Cell(percent_range(model.interval)),
            known(model.score if has_score else None, "{:g}".format),
            known(model.band, lambda band: band.replace("_", " ")),
            Cell("disqualified", "bad") if model.disqualified else note,
        ]

    def place(model: ModelCard) -> tuple[bool, bool, bool, float]:
        return model.name != front, model.disqualified, not model.candidate, -(model.pass_rate or 0)

    header = ["model", "passed", "rate", "", "likely range", "mean score", "band", "note"]
    return without_empty_columns(header, list(map(row, sorted(models, key=place))))


def _footnotes(card: Scorecard, models: list[ModelCard]) -> Iterator[Sentence]:
    if any(model.scored != model.scored_cases for model in models):
        fewest, most = (end(model.scored_cases for model in models) for end in (min, max))
        cases = f"{f'{fewest:,} to ' * (fewest < most)}{count(most, 'case')}"
        yield Sentence(f"'passed' counts answers. The rate counts each case once, over {cases}.", "dim")
    if (
        (pick := card.pick)
        and pick.basis == "leading"
        and pick.against
        and pick.ahead_on
        and not card.decision
    ):
        lead = card.pairs.between(pick.model, pick.against).leads.get(pick.ahead_on)
        if lead and lead.leader == pick.model and not card.model(pick.against).stopped_early:
            wins = count(lead.wins_needed, "more win")
            yield Sentence(
                f"A proof is more than a clear lead: over {pick.against}, it takes {wins} in a row.", "dim"
            )
    bands = (("ready from", card.ready_at), ("needs a person below", card.needs_person_below))
    if limits := [f"{words} {score:g}" for words, score in bands if score is not None]:
        yield Sentence(f"Bands, by mean score: {'; '.join(limits)}.", "dim")


def _stopped(card: Scorecard) -> Iterator[Sentence]:
    """It counts failures of all answers, since a share of those that were read would be no fair one."""

    def counts(model: ModelCard) -> str:
        failed = model.scored - model.passed + model.already_failed
        return f"{model.name} ({failed:,} of {model.answers:,} failed, {model.waiting.unreviewed:,} unread)"

    if stopped := [counts(model) for model in card.models if model.stopped_early]:
        said = f"Out of the running and stopped early, so with no rate: {joined(stopped, 20)}."
        yield Sentence(said, how="To measure one, review it without --guided.")


# The sections that only some scorecards have: levels, variants, agents' paths and judges.

_CHANGED = {"numbers": "changed numbers", "wording": "rewording"}
_WARNINGS = {"memorisation": "Likely memorisation", "fragility": "Fragile"}


def _by_model(title: str, cells: Mapping[str, Mapping[str, Cell]]) -> Iterator[Table]:
    names = sorted({name for own in cells.values() for name in own}, key=natural_key)
    rows = [(Cell(name), {model: own[name] for model, own in cells.items() if name in own}) for name in names]
    return by_model(title, [model for model, own in cells.items() if own], rows)


def _rate(rate: float, cases: int) -> Cell:
    return Cell(f"{percent(rate)} of {count(cases, 'case')}")


def _slices(title: str, found: Mapping[str, list[Slice]]) -> Iterator[Table]:
    cells = {
        model: {each.name: _rate(each.pass_rate, each.cases) for each in own} for model, own in found.items()
    }
    return _by_model(title, cells)


def _pass_k(found: Mapping[str, list[PassK]]) -> Iterator[Table]:
    cells = {
        model: {f"pass^{each.k}": _rate(each.rate, each.cases) for each in own}
        for model, own in found.items()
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
            known(model.spl, "{:.2f}".format),
            known(model.mean_tool_calls, "{:.1f}".format),
            Cell(f"{own.loops:,}"),
            Cell(f"{own.errors:,}"),
            known(model.recovery_rate, percent),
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
            "No part of the results or the pick.", "dim", "'reviewtui audit' says how far to trust it."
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
