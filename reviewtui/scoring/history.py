"""Models in the order that they were run, on the cases scored for them all. Its fields are JSON keys."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from statistics import fmean

from msgspec import Struct

from reviewtui.scoring.card import Interval, ModelCard, Scorecard
from reviewtui.scoring.results import Results, by_category, interval_of, mean_of, mean_rate
from reviewtui.scoring.rule import CLEAR, margin_of
from reviewtui.store.evidence import Evidence


class Run(Struct):
    model: str
    ran_on: str | None  # The day on which it was first asked.
    confabulated: int
    stopped_early: bool
    pending: int
    pass_rate: float | None = None
    interval: Interval | None = None
    change: float | None = None  # In the pass rate, since the last model that has one.
    is_clear: bool | None = None
    mean_cost: float | None = None
    mean_latency_ms: float | None = None
    mean_input_tokens: float | None = None
    mean_output_tokens: float | None = None


class History(Struct):
    name: str
    cases: int  # Those that the figures rest on.
    left_out: list[str]
    runs: list[Run]


def histories(
    evidence: Iterable[Evidence], cards: Sequence[Scorecard], named: Sequence[str]
) -> list[History]:
    """One for each card. Models that have no date come last, in the order that they were `named`."""
    grouped, days = by_category(evidence), dict[str, datetime]()
    for answer in (answer for own in grouped.values() for each in own for answer in each.answers.values()):
        with suppress(ValueError, OverflowError):  # An imported record may hold any text here, or none.
            at = datetime.fromisoformat(answer.ran_at or "")
            at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
            days[answer.ref.model] = min(at, days.get(answer.ref.model, at))
    order = [*sorted(days, key=lambda model: (days[model], model)), *named]

    def history(card: Scorecard) -> History:
        models = sorted(
            card.models, key=lambda each: order.index(each.name) if each.name in order else len(order)
        )
        return _history(
            card.name, Results(grouped[card.name], card.pass_at), models, days, is_named=bool(named)
        )

    return list(map(history, cards))


def _history(
    name: str, results: Results, models: list[ModelCard], days: dict[str, datetime], *, is_named: bool
) -> History:
    # A model with few results would shrink every row to its cases. One that was named for them may.
    read = [model for model in models if model.pass_rate is not None and model.scored >= model.pending]
    least = 0 if is_named else max((model.scored_cases for model in read), default=0) / 2
    measured = [model.name for model in read if model.scored_cases >= least]
    # A case that was added between two runs would pass for a change in the models.
    shared = [case for case in results.cases if all(case in results.pass_rates[model] for model in measured)]
    shared = shared if measured else []
    runs, before, was_whole = [], None, True
    for model in models:
        day = days[model.name].date().isoformat() if model.name in days else None
        runs.append(run := Run(model.name, day, model.confabulated, model.stopped_early, model.pending))
        if shared and model.name in measured:
            rates = results.units({case: results.pass_rates[model.name][case] for case in shared})
            run.pass_rate, run.interval = mean_rate(rates), interval_of(rates)
            if before:
                changes = [now - then for now, then in zip(rates, before, strict=True)]
                run.change = round(fmean(changes), 4)
                run.is_clear = was_whole and not model.pending and abs(margin_of(changes).z) > CLEAR
            answers = [each.answer for case in shared for each in results.outcomes[model.name][case]]
            run.mean_cost = mean_of((each.cost for each in answers), 10)
            run.mean_latency_ms = mean_of((each.latency_ms for each in answers), 2)
            run.mean_input_tokens = mean_of((each.input_tokens for each in answers), 2)
            run.mean_output_tokens = mean_of((each.output_tokens for each in answers), 2)
            before, was_whole = rates, not model.pending
    kept = set(shared)
    return History(name, len(shared), [case for case in results.cases if case not in kept], runs)
