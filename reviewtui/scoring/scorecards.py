"""One scorecard per category. Nothing here, or anywhere, adds them up."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from statistics import fmean

from reviewtui.cases.settings import Thresholds
from reviewtui.records import OVERALL, Answer, Confabulation, Mark, Note, Overrule
from reviewtui.scoring.agents import by_steps, pass_k, spl_of
from reviewtui.scoring.card import (
    AnswerRow,
    CaseRow,
    CaseTests,
    JudgeCard,
    JudgedModel,
    Leans,
    Preferred,
    Remark,
    Scorecard,
)
from reviewtui.scoring.comparison import head_to_head
from reviewtui.scoring.decision import decision_on, strongest
from reviewtui.scoring.faults import failed_by_all, faults_of
from reviewtui.scoring.model_card import model_card
from reviewtui.scoring.outcomes import Outcome, weighted_score
from reviewtui.scoring.pick import (
    candidate_models,
    favourite,
    mark_out_of_reach,
    pick_among,
    pick_that_agrees,
)
from reviewtui.scoring.results import Results, Shown, by_category, mean_rate, mix_ups, rounded_score
from reviewtui.scoring.voters import Ballots, Item, ballots_of
from reviewtui.store.evidence import Evidence


def _judge_cards(results: Results, models: Sequence[str], pass_at: float) -> list[JudgeCard]:
    """What each judge makes of the category. It is shown apart, and decides nothing."""
    judged = (each for each in results.cases.values() if each.has_judgements)
    cards = (
        JudgeCard(voter.name, [_judged_model(results, own, model, pass_at) for model in models])
        for voter, own in ballots_of(judged, results.shown).items()
        if voter.is_judge
    )
    return [
        card for card in cards if any(each.labelled or each.pairs or each.suspected for each in card.models)
    ]


def _implied(evidence: Evidence, outcome: Outcome, ballots: Ballots, pass_at: float) -> bool | None:
    """Whether the answer would pass if the judge's marks counted."""
    case, refs = evidence.case, (outcome.answer.ref,)
    if (overall := ballots.marks.get(Item(case.id, refs, OVERALL))) is not None:
        return overall
    marks = [ballots.marks.get(Item(case.id, refs, criterion.text)) for criterion in case.criteria]
    if not marks or None in marks or not outcome.has_every_result:
        return None
    return (
        weighted_score(evidence, [*(status == "passed" for status in outcome.checks), *map(bool, marks)])
        >= pass_at
    )


def _judged_model(results: Results, ballots: Ballots, model: str, pass_at: float) -> JudgedModel:
    verdicts: dict[str, list[tuple[Answer, bool]]] = defaultdict(list)
    for case_id, outcomes in results.outcomes[model].items():
        for outcome in outcomes:
            if (passed := _implied(results.cases[case_id], outcome, ballots, pass_at)) is not None:
                verdicts[case_id].append((outcome.answer, passed))
    every = [passed for answers in verdicts.values() for _, passed in answers]
    rates = {case_id: fmean(passed for _, passed in answers) for case_id, answers in verdicts.items()}
    sides = (
        (lean, sign)
        for item, lean in ballots.leans.items()
        for ref, sign in zip(item.refs, (1, -1), strict=True)
        if ref.model == model
    )
    won = [lean == sign for lean, sign in sides]
    return JudgedModel(
        name=model,
        labelled=len(every),
        passed=sum(every),
        pass_rate=mean_rate(results.units(rates)),
        spl=spl_of(results, verdicts),
        by_steps=by_steps(results, verdicts),
        pass_k=pass_k(results, verdicts),
        pairs=len(won),
        pairs_won=sum(won),
        suspected=sum(item.refs[0].model == model for item in ballots.suspects),
    )


def _unanimous(results: Results, *, passed: bool) -> list[str]:
    """The cases that two or more models answered, and in which every answer passed, or every one failed."""
    found = []
    for case_id, evidence in results.cases.items():
        models = evidence.models
        outcomes = [each for model in models for each in results.outcomes[model].get(case_id, ())]
        # A hidden or stale answer, or a failed request, could still go the other way.
        is_whole = len(outcomes) == len(evidence.stored) and not evidence.failures
        if models[1:] and is_whole and all(each.scored and each.passed == passed for each in outcomes):
            found.append(case_id)
    return found


def scorecards(
    evidence: Iterable[Evidence],
    thresholds: Callable[[str], Thresholds],
    models: Collection[str] = (),
    shown: Shown | None = None,
    current: Callable[[str], str | None] = lambda category: None,
    unnamed: Collection[str] = (),
) -> list[Scorecard]:
    cards = []
    for name, cases in by_category(evidence).items():
        results = Results(cases, thresholds(name).pass_at, shown, unnamed)
        cards.append(_scorecard(name, results, thresholds(name), models, current(name)))
    return cards


def _scorecard(
    name: str, results: Results, thresholds: Thresholds, only: Collection[str], current: str | None
) -> Scorecard:
    evidence = list(results.cases.values())
    models = [model for model in results.models if not only or model in only]
    cards = [model_card(results, model, thresholds) for model in results.models]
    # Stopping early and a decision need all the answers, and some are hidden while they are under review.
    is_whole = all(results.shown(each.case.id, repeat) for each in evidence for _, repeat in each.answers)
    if is_whole:
        mark_out_of_reach(results, cards)
    # Only now, since a model may have been stopped early for one that is left out.
    cards = [card for card in cards if card.name in models]
    for card in candidate_models(cards):
        card.candidate = True
    pairs = head_to_head(results, models)
    leans = {two: results.leans(*two) for two in sorted(results.preferences) if {*two} <= {*models}}
    mixed = mix_ups(results, cards)
    pick = None if mixed else pick_among(cards, pairs)
    compared = models if current and is_whole and (not only or current in only) else ()
    decisions = [decision_on(name, results, thresholds, new, current) for new in compared if new != current]
    decision = strongest(decisions, pick)
    return Scorecard(
        name=name,
        cases=len(evidence),
        pass_at=thresholds.pass_at,
        ready_at=thresholds.ready_at,
        needs_person_below=thresholds.needs_person_below,
        reviewers=sorted({reviewer for each in evidence for reviewer in reviewers_of(each)}),
        models=cards,
        pairs=pairs,
        pick=pick_that_agrees(pick, decision) if decision else pick,
        preferred=favourite(cards, pairs),
        decision=decision,
        decisions={each.new: each.decision for each in decisions},
        mix_ups=mixed,
        reviewed=sum(_is_reviewed(results, case_id, models) for case_id in results.cases),
        same_prompt=len({each.case.family for each in evidence}) - len(set(results.unit_of.values())),
        rows=[_row(results, case_id, models, leans) for case_id in results.cases],
        variants=sum(each.case.variant_of is not None for each in evidence),
        judges=_judge_cards(results, models, thresholds.pass_at),
        settings_differ=_settings_that_differ([card.settings for card in cards]),
        all_passed=_unanimous(results, passed=True),
        all_failed=_unanimous(results, passed=False),
        possibly_unfair=[
            CaseTests(each.case.id, tests) for each in evidence if (tests := failed_by_all(each))
        ],
        waived=[CaseTests(each.case.id, [*each.case.waive]) for each in evidence if each.case.waive],
        without_suite=[each.case.id for each in evidence if each.case.lets_other_tests_break],
    )


def _settings_that_differ(by_model: list[list[dict[str, object]]]) -> list[str]:
    """The settings that differ. Each model has its own program, so that counts only if it changed."""
    differing = _differing_settings([settings for own in by_model for settings in own])
    changed = {name for own in by_model for name in _differing_settings(own)}
    return [name for name in differing if name not in ("command", "agent", "files") or name in changed]


def _differing_settings(sent: list[dict[str, object]]) -> list[str]:
    # One cap under its two names is one setting.
    alike = [
        {name.replace("max_completion_", "max_"): value for name, value in each.items()} for each in sent
    ]
    names = sorted({name for each in alike for name in each})
    return [name for name in names if any(each.get(name) != alike[0].get(name) for each in alike)]


def reviewers_of(evidence: Evidence) -> set[str]:
    """The people whose labels count in this case."""
    criteria = {criterion.text for criterion in evidence.case.criteria}
    marks = [
        mark for mark in evidence.labels(Mark) if evidence.is_current(mark.ref) and mark.criterion in criteria
    ]
    overrules = (
        each
        for each in evidence.labels(Overrule)
        if evidence.is_current(each.ref) and evidence.check_of(each)
    )
    return {
        label.by for label in (*marks, *overrules, *evidence.labels(Confabulation), *evidence.preferences())
    }


def _is_reviewed(results: Results, case_id: str, models: list[str]) -> bool:
    """Whether people have labelled the case, and read the answers of two models or of its only one."""
    answered = [own for model in models if (own := results.outcomes[model].get(case_id))]
    read = sum(not any(each.is_unread for each in own) for own in answered)
    return read >= min(2, len(answered) or 1) and bool(reviewers_of(results.cases[case_id]))


def _row(results: Results, case_id: str, models: list[str], leans: Leans) -> CaseRow:
    evidence = results.cases[case_id]
    if case_id in results.unnamed:
        return CaseRow(case_id, [], [])
    answers = [
        AnswerRow(
            model=model,
            repeat=outcome.answer.ref.repeat,
            outcome=outcome.name,
            score=None if outcome.score is None else rounded_score(outcome.score),
            hedged=outcome.hedged,
            truncated=outcome.answer.truncated,
            earlier_wording=False,
            checks_failed=outcome.checks.count("failed"),
            checks_overruled=outcome.overruled,
            checks_unsure=outcome.checks.count("unsure"),
            faults=faults_of(evidence, outcome.answer.ref) if "failed" in outcome.checks else [],
            notes=[
                Remark(note.by, note.text)
                for note in sorted(evidence.labels(Note, outcome.answer.ref), key=lambda note: note.by)
            ],
        )
        for model in models
        for outcome in results.outcomes[model].get(case_id, ())
    ]
    answers += [
        AnswerRow(model, repeat, "stale", None, False, False, evidence.is_reworded(answer), 0, [])
        for (model, repeat), answer in sorted(evidence.stale.items())
        if model in models
    ]
    preferences = [
        Preferred(a, b, a if by_case[case_id] > 0 else b if by_case[case_id] < 0 else None)
        for (a, b), by_case in leans.items()
        if case_id in by_case
    ]
    return CaseRow(case_id, answers, preferences)
