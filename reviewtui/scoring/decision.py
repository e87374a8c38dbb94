"""A category's decision between two models, with the figures that it rests on and what it waits for."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import get_args

from msgspec.structs import replace

from reviewtui.cases.settings import Thresholds
from reviewtui.cases.setups import run_command
from reviewtui.records import Confabulation
from reviewtui.scoring.card import CaseChange, Decision, Figures, Lack, Measure, Pair, Pick, Wait
from reviewtui.scoring.comparison import head_to_head
from reviewtui.scoring.contest import mean_price, not_looked_at
from reviewtui.scoring.faults import faults_of
from reviewtui.scoring.model_card import model_card
from reviewtui.scoring.outcomes import Outcome
from reviewtui.scoring.pick import mark_out_of_reach, pick_among, pick_that_agrees
from reviewtui.scoring.results import Results, mix_ups, rounded_rate
from reviewtui.scoring.rule import CLEAR, Contest, Side, cases_to_tell, decide, margin_of
from reviewtui.store.evidence import NO_RESULT, Evidence
from reviewtui.text import count, listing, one_line

# What one model does worse and better than another, case by case.

NO_ANSWER, STALE = "no answer by", "a stale answer by"
_QUOTE_SHOWN = 100


def _both_answered(
    results: Results, new: str, old: str
) -> Iterator[tuple[Evidence, list[Outcome], list[Outcome]]]:
    for case_id, evidence in results.cases.items():
        ours, theirs = (results.outcomes[model].get(case_id) for model in (new, old))
        if ours and theirs:
            yield evidence, ours, theirs


def _changes(
    results: Results, new: str, old: str
) -> tuple[list[CaseChange], list[CaseChange], list[CaseChange]]:
    """The cases that got worse, those that got better, and those that vary. Worse comes before better."""
    worse, better, varies = [], [], []
    for evidence, ours, theirs in _both_answered(results, new, old):
        case_id, counts = evidence.case.id, _counts(_passes(ours), _passes(theirs))
        tries = f" (passes {counts})" if counts and (ours[1:] or theirs[1:]) else ""
        both = ", but both fail the case" * (not any(each.can_pass for each in (*ours, *theirs)))
        if lost := _losses(evidence, ours, theirs, ("confabulates", "fails", "misses")):
            worse.append(CaseChange(case_id, lost + tries + both))
        elif won := _losses(evidence, theirs, ours, ("does not confabulate", "passes", "meets")):
            better.append(CaseChange(case_id, won + tries + both))
        elif why := next(_differences(evidence, ours, theirs), ""):
            varies.append(CaseChange(case_id, why))
    return worse, better, varies


def _passes(outcomes: list[Outcome]) -> list[bool]:
    return [each.passed for each in outcomes if each.scored]


def _checked(outcomes: list[Outcome], index: int) -> list[bool]:
    return [each.checks[index] == "passed" for each in outcomes if each.checks[index] not in NO_RESULT]


def _counts(ours: Sequence[bool], theirs: Sequence[bool]) -> str:
    """Both models' passes, if their shares differ."""
    if not (ours and theirs) or sum(ours) * len(theirs) == sum(theirs) * len(ours):
        return ""
    return f"{sum(ours)} of {len(ours)}, against {sum(theirs)} of {len(theirs)}"


def _differences(evidence: Evidence, ours: list[Outcome], theirs: list[Outcome]) -> Iterator[str]:
    if counts := _counts(_passes(ours), _passes(theirs)):
        yield f"passes {counts}"
    for index, check in enumerate(evidence.case.checks):
        if counts := _counts(_checked(ours, index), _checked(theirs, index)):
            yield f"passes '{one_line(check.label)}' {counts}"


def _losses(evidence: Evidence, ours: list[Outcome], theirs: list[Outcome], verbs: tuple[str, ...]) -> str:
    """Why `ours` are worse than `theirs` in a way that repeats do not put down to chance, if they are."""

    def named(verb: str, labels: list[str]) -> list[str]:
        return [f"{verb} " + listing([f"'{one_line(label)}'" for label in labels])] if labels else []

    def missed(outcomes: list[Outcome], index: int) -> float:
        return fmean(each.criteria[index] == "missed" for each in outcomes)

    case, reasons = evidence.case, []
    fatal = [each.answer.ref for each in ours if each.name == "fatal"]
    if fatal and not any(each.name == "fatal" for each in theirs):
        marks = (mark for ref in fatal for mark in evidence.labels(Confabulation, ref))
        quote, *others = sorted({one_line(mark.quote) for mark in marks})
        more = f" and {count(len(others), 'more quote')}" * bool(others)
        reasons.append(f'{verbs[0]} "{quote[:_QUOTE_SHOWN]}{"…" * (len(quote) > _QUOTE_SHOWN)}"{more}')
    checks = [
        check
        for index, check in enumerate(case.checks)
        if {each.checks[index] for each in ours} == {"failed"}
        and {each.checks[index] for each in theirs} == {"passed"}
    ]
    faults = faults_of(evidence, ours[0].answer.ref, checks)
    if verbs[1] == "passes":
        reasons += named(verbs[1], [check.label for check in checks])
    else:
        reasons += named(verbs[1], [each.check for each in faults if not each.words])
        reasons += [each.sentence for each in faults if each.words]
    if not any(each.can_pass for each in ours) and not any(each.can_fail for each in theirs):
        criteria = [each.text for n, each in enumerate(case.criteria) if missed(ours, n) > missed(theirs, n)]
        reasons = reasons + named(verbs[2], criteria) or [f"{verbs[1]} every time"]
    return "; ".join(reasons)


def _is_behind(results: Results, new: str, old: str) -> bool:
    """Whether NEW is clearly behind on what is graded for both, or on the blind preferences."""

    def lead(ours: list[Outcome], theirs: list[Outcome], passes: Callable[[Outcome], bool]) -> float:
        return fmean(map(passes, ours)) - fmean(map(passes, theirs))

    leads, is_fair = {}, not results.part_read & {new, old}
    for evidence, ours, theirs in _both_answered(results, new, old):
        if is_fair and all(each.scored for each in (*ours, *theirs)):
            leads[evidence.case.id] = lead(ours, theirs, lambda each: each.passed)
        elif evidence.case.checks and all(each.has_every_result for each in (*ours, *theirs)):
            leads[evidence.case.id] = lead(ours, theirs, lambda each: "failed" not in each.checks)
    margins = [margin_of(results.units(leads))]
    if results.guided & {new, old}:
        best = results.contest(new, old).best  # What a guide chose counts only if the rest cannot undo it.
        margins += [best.passes, best.preference]
    else:
        margins.append(margin_of(results.units(results.leans(new, old, lambda each: each.blind))))
    return any(each.z < -CLEAR for each in margins)


def _gaps(results: Results, models: Sequence[str]) -> Iterator[CaseChange]:
    """The answers and check results that these models lack."""
    for case_id, evidence in results.cases.items():
        for model in models:
            outcomes = results.outcomes[model].get(case_id, [])
            causes = [each.cause for (name, _), each in sorted(evidence.failures.items()) if name == model]
            stale = [each for (name, _), each in sorted(evidence.stale.items()) if name == model]
            if stale and not causes:
                why = "the prompt" if evidence.is_reworded(stale[0]) else "how the model is asked"
                yield CaseChange(case_id, f"{STALE} {model}: {why} has changed")
            elif causes or not outcomes:
                yield CaseChange(
                    case_id, f"{NO_ANSWER} {model}{f': {one_line(causes[0])}' if causes else ''}"
                )
            elif absent := evidence.absent_repeats(model):
                yield CaseChange(
                    case_id, f"{NO_ANSWER} {model} for repeat {listing(list(map(str, sorted(absent))))}"
                )
            elif any(each.is_unchecked for each in outcomes):
                result = "an outdated result" if any(each.outdated for each in outcomes) else "no result"
                yield CaseChange(case_id, f"a check has {result} for {model}")
            elif any(each.is_unsure for each in outcomes):
                yield CaseChange(case_id, f"a check is unsure for {model}")
            elif any(each.split for each in outcomes):
                yield CaseChange(case_id, f"reviewers disagree on a check for {model}")


# The decision itself.

# A run or a check is advised before a review, unless this many times more answers wait for the review.
_MACHINE_FIRST = 4


def decision_on(name: str, results: Results, thresholds: Thresholds, new: str, old: str | None) -> Decision:
    results = results.to_decide
    outcomes = results.outcomes_of(new)
    graded = sum(each.scored or bool(set(each.checks) - {"not_run", "unsure"}) for each in outcomes)
    if old is None or old == new:
        missing = list(_gaps(results, [new]))
        if old:
            return Decision(name, old, new, "stay", "level", missing=missing, graded=graded)
        return Decision(name, old, new, "undecided", "incomplete", missing=missing, graded=graded)
    cards = [model_card(results, model, thresholds) for model in (new, old)]
    mark_out_of_reach(results, cards)
    pairs, contest = head_to_head(results, sorted((new, old))), results.contest(new, old)
    pair = pairs.between(new, old)
    figures = _figures(results, contest, new, old)
    ours, theirs = (Side(card.disqualified, figures[card.name].price) for card in cards)
    unlooked = {
        case_id: repeats
        for case_id, evidence in results.cases.items()
        if (repeats := not_looked_at(evidence, results.outcomes[new].get(case_id, ()), old))
    }
    advice, reason = decide(contest, ours, theirs, is_looked_at=not unlooked)
    worse, better, varies = _changes(results, new, old)
    found = Decision(
        name=name,
        current=old,
        new=new,
        decision=advice,
        reason=reason,
        pending=sum(card.pending for card in cards),
        worse=worse,
        better=better,
        varies=varies,
        missing=list(_gaps(results, [new, old])),
        pair=pair,
        disqualified=[card.name for card in cards if card.disqualified],
        stopped_early=[card.name for card in cards if card.stopped_early],
        pass_rates=_shared_rates(results, new, old),
        overrules=[each for card in cards for each in card.overrules],
        confabulations={card.name: card.confabulations for card in cards},
        cases=round(contest.best.cases),
        whole=contest.is_whole,
        figures=figures,
        behind=(ours.disqualified and not theirs.disqualified) or _is_behind(results, new, old),
        graded=graded,
        repeats=min((min(len(a), len(b)) for _, a, b in _both_answered(results, new, old)), default=0),
    )
    if mixed := mix_ups(results, cards):
        found = replace(found, worse=[], better=[], behind=False)
        return replace(found, decision="undecided", reason="incomplete", mix_up=" ".join(mixed))
    found.pick = pick_that_agrees(pick_among(cards, pairs), found)
    found.basis = found.pick.basis if found.pick else None
    if reason == "passes" or reason == "preference":
        _say_how_sure(found, contest, pair, reason)
    if advice == "promising":
        found.more_cases = cases_to_tell(contest.worst, ours, theirs)
    if advice == "undecided":
        only_looks = decide(contest, ours, theirs, is_looked_at=True)[0] != "undecided"
        found.waits_for = _wait(results, new, old, unlooked if only_looks else {})
    return found


def strongest(decisions: list[Decision], pick: Pick | None) -> Decision | None:
    """The decision that leads a card: to switch if any model warrants it, and to stay only if none can."""

    def strength(each: Decision) -> tuple[bool, int, bool, bool, float]:
        is_pick = pick is not None and pick.model == each.new
        rank = {"switch": 3, "promising": 2, "undecided": 1}.get(each.decision, 0)
        # While the model in front may yet be the one to switch to, a lesser one is not advised.
        is_first = is_pick and each.decision in ("switch", "undecided")
        return is_first, rank, each.new not in each.disqualified, is_pick, each.figures[each.new].least

    return max(decisions, key=strength, default=None)


def _figures(results: Results, contest: Contest, new: str, old: str) -> dict[str, Figures]:
    best, worst = contest.best, contest.worst
    leans = results.units(results.leans(new, old, lambda each: each.blind))

    def of(model: str, least: float, most: float, sign: int) -> Figures:
        outcomes = results.outcomes_of(model)
        preferred = sum(sign * lean > 0 for lean in leans)
        failed = sum(not (each.scored or each.can_pass) for each in outcomes)
        return Figures(least, most, preferred, *mean_price([each.answer for each in outcomes]), failed)

    return {new: of(new, worst.new_rate, best.new_rate, 1), old: of(old, best.old_rate, worst.old_rate, -1)}


def _shared_rates(results: Results, new: str, old: str) -> dict[str, float]:
    ours, theirs = results.shared_units(results.pass_rates[new], results.pass_rates[old])
    return {new: rounded_rate(fmean(ours)), old: rounded_rate(fmean(theirs))} if ours else {}


def _say_how_sure(found: Decision, contest: Contest, pair: Pair, on: Measure) -> None:
    stays = found.decision == "stay"
    totals = contest.best if stays else contest.worst
    if abs((totals.passes if on == "passes" else totals.preference).z) <= CLEAR:
        found.sure = "could be luck"
    else:
        is_proven = on in pair.leads and pair.leads[on].proven == (found.current if stays else found.new)
        found.sure = "proven" if is_proven else "clear"


def _wait(results: Results, new: str, old: str, unlooked: dict[str, list[int]]) -> Wait:
    """What the decision most waits for. If there are `unlooked` repeats, only a look at those is left."""
    lacks: dict[Lack, Counter[str]] = defaultdict(Counter)
    asked, repeats, needs_endpoint = Counter[str](), 1, False
    is_unasked = not {new, old} & set(results.models)
    for case_id, evidence in results.cases.items():
        outcomes = {model: results.outcomes[model].get(case_id, []) for model in (new, old)}
        absent = {model: evidence.absent_repeats(model) for model in outcomes}
        if not (is_unasked or unlooked.get(case_id) or any(outcomes.values()) or any(absent.values())):
            continue
        for model, own in outcomes.items():
            lacking = absent[model] or (set() if own else {1})
            asked[model] += len(own) + len(lacking)
            if unlooked and (model == old or case_id not in unlooked):
                continue
            for repeat in () if unlooked and own else lacking:
                lacks["stale" if (model, repeat) in evidence.stale else "missing"][model] += 1
                repeats = max(repeats, repeat)
            for each in own:
                if unlooked and each.answer.ref.repeat in unlooked[case_id]:
                    lacks["unread" if each.is_unread else "not_looked_at"][model] += 1
                elif not (unlooked or each.scored):
                    holds: dict[Lack, bool] = {"unchecked": each.is_unchecked, "unread": each.is_unread}
                    holds |= {"unsure": each.is_unsure, "disputed": True}
                    lacks[next(lack for lack in holds if holds[lack])][model] += 1
    by_machine = ("stale", "missing", "unchecked")
    most: Lack = max(
        get_args(Lack), key=lambda each: lacks[each].total() * (_MACHINE_FIRST if each in by_machine else 1)
    )
    models = sorted(lacks[most])
    if most in ("stale", "missing"):
        to_ask = sorted(lacks["stale"] + lacks["missing"])
        setups = next(iter(results.cases.values())).setups
        needs_endpoint = not setups.keys() >= set(to_ask)
        command = run_command(to_ask, setups, repeats)
    elif most == "unchecked":
        command = "reviewtui check"
    else:
        option = most if most in ("disputed", "unsure") else "guided"
        command = f"reviewtui review --{option} {shlex.join((old, new))}"
    of = sum(asked[model] for model in models)
    return Wait(most, models, lacks[most].total(), of, command, needs_endpoint)
