"""How well each model does the work, and which models have too little scored to say."""

from collections.abc import Iterator

from msgspec.structs import asdict

from reviewtui.reports.figures import percent, percent_range
from reviewtui.reports.parts import UNKNOWN, Bar, Cell, Heading, Part, Sentence, known, without_empty_columns
from reviewtui.reports.pending import pending
from reviewtui.reports.wording import already_decided, joined
from reviewtui.scoring.card import ModelCard, Scorecard
from reviewtui.text import count


def measured(card: Scorecard) -> list[ModelCard]:
    """The models whose rates mean something. Stopping on failures biases a rate."""
    return [model for model in card.models if model.scored and not model.stopped_early]


def work(card: Scorecard) -> Iterator[Part]:
    yield Heading("Does it do my work?")
    if models := sorted(measured(card), key=lambda model: _place(card, model)):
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
    yield from (each.sentence for each in pending(counts))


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
