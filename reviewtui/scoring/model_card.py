"""One model's figures in one category."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from reviewtui.cases.settings import Thresholds
from reviewtui.records import Confabulation, Note
from reviewtui.scoring.agents import by_steps, pass_k, paths_of, slices, spl_of
from reviewtui.scoring.card import (
    CAUSES,
    CheckCounts,
    MetCount,
    MissingAnswer,
    ModelCard,
    Overruled,
    Quote,
    VariantGap,
    Waiting,
)
from reviewtui.scoring.faults import faults_of
from reviewtui.scoring.outcomes import has_unseen_suspect
from reviewtui.scoring.results import Results, interval_of, mean_of, mean_rate, rounded_rate, rounded_score
from reviewtui.scoring.rule import margin_of
from reviewtui.scoring.tags import tags_in
from reviewtui.store.evidence import NO_RESULT
from reviewtui.text import digest


def _overrules_of(results: Results, model: str) -> Iterator[Overruled]:
    for case_id, outcomes in results.outcomes[model].items():
        evidence = results.cases[case_id]
        for ref in (x.answer.ref for x in outcomes if x.overruled and case_id not in results.unnamed):
            for check in dict.fromkeys(evidence.case.checks):
                ruling = evidence.ruling(ref, check)
                for each in ruling.overrules:
                    yield Overruled(
                        case=case_id,
                        model=model,
                        repeat=ref.repeat,
                        check=check.label,
                        machine=ruling.machine,
                        passed=bool(each.passed),
                        reason=each.reason,
                        reviewer=each.by,
                        counts_as="disputed" if ruling.is_disputed else ruling.status,
                    )


_WARN_AT_POINTS = 15
_WARNINGS = {"numbers": "memorisation", "wording": "fragility"}


def _variant_gaps(results: Results, model: str) -> Iterator[VariantGap]:
    """The gap for each kind of variant, over the originals that are scored with one of that kind."""
    rates = results.pass_rates[model]
    for kind, warning in _WARNINGS.items():
        families = defaultdict(list)
        for case_id in rates:
            case = results.cases[case_id].case
            if case.variant == kind and case.variant_of in rates:
                families[case.variant_of].append(case_id)
        if not families:
            continue
        original = fmean(rates[each] for each in families)
        varied = fmean(fmean(rates[each] for each in variants) for variants in families.values())
        drop = round(100 * (original - varied), 6)
        changes = [
            (each, rates[each] - rates[first]) for first, variants in families.items() for each in variants
        ]
        leads = (rates[first] - fmean(rates[each] for each in own) for first, own in families.items())
        # One case gives a z of 1 at most, and is no pattern.
        is_pattern = drop >= _WARN_AT_POINTS and margin_of(leads).z > 1
        changes = [each for each in changes if each[0] not in results.unnamed]
        yield VariantGap(
            kind=kind,
            cases=len(families),
            original_rate=rounded_rate(original),
            variant_rate=rounded_rate(varied),
            drop=round(drop, 1),
            warning=warning if is_pattern else None,
            lost=[each for each, change in changes if change < 0],
            gained=[each for each, change in changes if change > 0],
        )


def _tallies(items: Iterable[tuple[str, bool]]) -> list[MetCount]:
    grouped = defaultdict(list)
    for name, met in items:
        grouped[name].append(met)
    return [MetCount(name, sum(values), len(values)) for name, values in grouped.items()]


def model_card(results: Results, model: str, thresholds: Thresholds) -> ModelCard:
    by_case, by_rate = results.outcomes[model], results.pass_rates[model]
    placed = [(results.cases[case_id], each) for case_id, outcomes in by_case.items() for each in outcomes]
    named = [(evidence, each) for evidence, each in placed if evidence.case.id not in results.unnamed]
    stale = [(x, x.stale[slot]) for x in results.cases.values() for slot in x.stale if slot[0] == model]
    outcomes = [outcome for _, outcome in placed]
    answers = [outcome.answer for outcome in outcomes]
    pending = [outcome for outcome in outcomes if not outcome.scored]
    rates = results.units(by_rate)
    scores = results.units(results.case_means(model, lambda outcome: outcome.score))
    score = mean_of(scores, 9) if rates else None
    statuses = Counter(status for outcome in outcomes for status in outcome.checks)
    quotes, confabulated = _quotes(results, model)
    gaps, band = list(_variant_gaps(results, model)), thresholds.band(score)
    if band == "ready" and (quotes or any(gap.warning for gap in gaps)):
        band = "needs_person" if quotes else "borderline"
    waiting = Waiting(
        unreviewed=sum(outcome.is_unread for outcome in pending),
        unpaired=sum(
            each.is_unread and not evidence.has_counterpart(each.answer) for evidence, each in placed
        ),
        unchecked=sum(outcome.is_unchecked for outcome in pending),
        disputed=sum(outcome.is_disputed for outcome in pending),
        unsure=sum(outcome.is_unsure for outcome in pending),
        to_redo=sum(bool(outcome.outdated) for outcome in outcomes),
    )
    faults = [faults_of(evidence, x.answer.ref) if "failed" in x.checks else [] for evidence, x in named]
    checked = [
        (check.label, status == "passed", {each.check for each in own if each.cause not in CAUSES})
        for (evidence, outcome), own in zip(named, faults, strict=True)
        for check, status in zip(evidence.case.checks, outcome.checks, strict=True)
        if status not in NO_RESULT
    ]
    settings = {digest(answer.settings): answer.settings for answer in answers if answer.settings is not None}
    scored = {case: [(x.answer, x.passed) for x in by_case[case] if x.scored] for case in by_rate}
    times, paths = [answer.ran_at for answer in answers if answer.ran_at], paths_of(results, model)
    settled = paths.recovered + paths.unrecovered if paths and model not in results.unrated else 0
    tags = Counter(
        tag
        for evidence, each in named
        for tag in {tag for note in evidence.labels(Note, each.answer.ref) for tag in tags_in(note.text)}
    )
    return ModelCard(
        name=model,
        answers=len(outcomes),
        scored=len(outcomes) - len(pending),
        passed=sum(outcome.passed for outcome in outcomes),
        pending=len(pending),
        disputed=waiting.disputed,
        scored_cases=len(scores),
        pass_rate=mean_rate(rates),
        interval=interval_of(rates),
        score=None if score is None else rounded_score(score),
        band=band,
        checks=CheckCounts(statuses["passed"], statuses["failed"], statuses["not_run"], statuses["unsure"]),
        by_check=_tallies((label, passed) for label, passed, _ in checked),
        by_fault=_tallies((label, label not in blamed) for label, _, blamed in checked),
        causes=dict(Counter(str(each.cause) for own in faults for each in own if each.cause in CAUSES)),
        by_criterion=_tallies(
            (criterion.text, standing == "met")
            for evidence, outcome in named
            for criterion, standing in zip(evidence.case.criteria, outcome.criteria, strict=True)
            if standing in ("met", "missed")
        ),
        waiting=waiting,
        disqualified=bool(quotes),
        confabulations=quotes,
        confabulated=confabulated,
        hedged=sum(outcome.hedged for _, outcome in named),
        truncated=sum(outcome.answer.truncated for _, outcome in named),
        earlier_wording=sum(evidence.is_reworded(answer) for evidence, answer in stale),
        stale=len(stale),
        unseen_suspects=sum(has_unseen_suspect(evidence, each.answer.ref) for evidence, each in placed),
        already_failed=sum(not outcome.can_pass for outcome in pending),
        already_passed=sum(not outcome.can_fail for outcome in pending),
        repeats_disagree=[x for x, rate in by_rate.items() if 0 < rate < 1 and x not in results.unnamed],
        failed_requests=[
            MissingAnswer(case_id, repeat, failure.cause)
            for case_id, evidence in results.cases.items()
            for (name, repeat), failure in sorted(evidence.failures.items())
            if name == model and results.shown(case_id, repeat)
        ],
        mean_cost=mean_of((answer.cost for answer in answers), 10),
        mean_latency_ms=mean_of((answer.latency_ms for answer in answers), 2),
        mean_first_token_ms=mean_of((answer.first_token_ms for answer in answers), 2),
        mean_input_tokens=mean_of((answer.input_tokens for answer in answers), 2),
        mean_output_tokens=mean_of((answer.output_tokens for answer in answers), 2),
        settings=[settings[key] for key in sorted(settings)],
        served_by=sorted({answer.served_by for answer in answers if answer.served_by}),
        ran=(min(times), max(times)) if times else None,
        by_level=slices(results, scored, lambda case_id: results.cases[case_id].case.level),
        variants=gaps,
        pass_k=pass_k(results, scored),
        spl=spl_of(results, scored),
        by_steps=by_steps(results, scored),
        mean_tool_calls=round(paths.tool_calls / paths.answers, 4) if paths else None,
        recovery_rate=rounded_rate(paths.recovered / settled) if paths and settled else None,
        paths=paths,
        tags=dict(sorted(tags.items(), key=lambda tally: (-tally[1], tally[0]))),
        overrules=list(_overrules_of(results, model)),
    )


def _quotes(results: Results, model: str) -> tuple[list[Quote], int]:
    """The model's confabulations, and how many answers they are in."""
    quotes: dict[tuple[str, ...], Quote] = {}
    answers = set()
    for evidence in results.confabulated:
        case_id, retired = evidence.case.id, evidence.case.retired
        for mark in sorted(evidence.labels(Confabulation), key=lambda mark: (mark.ref, mark.by, mark.quote)):
            ref, replaced = mark.ref, not evidence.is_current(mark.ref)
            if ref.model == model and (retired or replaced or results.shown(case_id, ref.repeat)):
                note = mark.why or evidence.note_on(mark)
                quote = Quote(case_id, mark.quote, note, mark.by, ref.repeat, ref.hash, replaced, retired)
                # An exported quote carries the note that stood in for its reason.
                notes = [each.text for each in evidence.labels(Note, ref)]
                quote.note_is_why = bool(note) and note not in notes
                # Repeats with the very same text share one quote.
                quotes.setdefault((case_id, mark.ref.hash, mark.by, mark.quote), quote)
                answers.add((case_id, ref))
    return list(quotes.values()), len(answers)
