"""Every two models against each other in one category, on the cases scored for both."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from math import comb
from statistics import fmean

from reviewtui.records import Preference
from reviewtui.scoring.card import Ahead, Difference, Means, Measure, Pair, Pairs, PassRates
from reviewtui.scoring.results import Results
from reviewtui.scoring.rule import CLEAR, Contest, margin_of
from reviewtui.scoring.statistics import Lead


def _difference(results: Results, a: str, b: str, by_case: Mapping[str, float]) -> Difference | None:
    units = results.units(by_case)
    if not units:
        return None
    for_a = Lead(units, comb(results.contestants, 2))
    for_b = for_a.mirrored()
    mean = round(fmean(units), 9)
    low, high = for_a.interval()
    leader = a if mean > 0 else b if mean < 0 else None
    needed = (lead.wins_needed() for name, lead in ((a, for_a), (b, for_b)) if leader in (name, None))
    return Difference(
        cases=len(units),
        mean=round(mean, 4),
        interval=(round(low, 4), round(high, 4)),
        leader=leader,
        proven=a if for_a.proven else b if for_b.proven else None,
        wins_needed=min(needed),
        z=margin_of(units).z,
    )


def _means(of_a: Sequence[float], of_b: Sequence[float]) -> Means | None:
    return Means(len(of_a), round(fmean(of_a), 12), round(fmean(of_b), 12)) if of_a else None


def _pass_rates(of_a: Sequence[float], of_b: Sequence[float]) -> PassRates | None:
    means = _means(of_a, of_b)
    return PassRates(means.cases, means.a, means.b, {*of_a, *of_b} <= {0, 1}) if means else None


def head_to_head(results: Results, models: list[str]) -> Pairs:
    # A copy, since a decision between two of them may yet take a rate away.
    rates, unrated = {model: results.pass_rates[model] for model in models}, set(results.unrated)
    costs = {model: results.case_means(model, lambda each: each.answer.cost) for model in models}
    latencies = {model: results.case_means(model, lambda each: each.answer.latency_ms) for model in models}

    fair = {}
    for two in sorted(two for two in results.preferences if rates.keys() >= {*two}):
        leans = results.leans(*two)
        # Otherwise they met where one of them was likely to fail.
        if not results.part_read & {*two} or len(results.leans(*two, _is_fair)) == len(leans):
            fair[two] = leans

    def compare(a: str, b: str) -> Pair:
        leads = {case: rate - rates[b][case] for case, rate in rates[a].items() if case in rates[b]}
        passes = _difference(results, a, b, leads)
        leans = fair.get((a, b), {})
        blind = results.leans(a, b, _is_fair) if leans else {}
        preference = _difference(results, a, b, blind)
        pair = Pair(
            a=a,
            b=b,
            a_wins=sum(lean > 0 for lean in leans.values()),
            b_wins=sum(lean < 0 for lean in leans.values()),
            ties=sum(lean == 0 for lean in leans.values()),
            proven=next((each.proven for each in (passes, preference) if each and each.proven), None),
            passes=passes,
            preference=preference,
            not_blind=len(leans) - len(blind),
            cost=_means(*results.shared_units(costs[a], costs[b])),
            latency=_means(*results.shared_units(latencies[a], latencies[b])),
            pass_rates=_pass_rates(*results.shared_units(rates[a], rates[b])),
            clear=_clear(results.contest(a, b), a, b) if passes or leans or unrated & {a, b} else {},
        )
        pair.ahead = _ahead(pair, results.units(leans))
        return pair

    return Pairs(models, compare, fair)


def _is_fair(preference: Preference) -> bool:
    return preference.blind and preference.shuffled


def _clear(contest: Contest, a: str, b: str) -> dict[Measure, str]:
    best, worst = contest.best, contest.worst
    ends: dict[Measure, tuple[float, float]] = {
        "passes": (worst.passes.z, best.passes.z),
        "preference": (worst.preference.z, best.preference.z),
    }
    return {on: a if min(zs) > 0 else b for on, zs in ends.items() if min(zs) > CLEAR or max(zs) < -CLEAR}


def _ahead(pair: Pair, leans: list[float]) -> Ahead | None:
    """Who is ahead on the first measure that separates the two. `leans` are all preferences for A."""
    if pair.passes is None:
        return None
    lean = round(sum(leans), 9)
    if pair.passes.leader:
        return _proven(pair, pair.passes.leader) or Ahead(pair.passes.leader, "passes", pair.passes.cases)
    if lean:
        preferred = pair.a if lean > 0 else pair.b
        return _proven(pair, preferred) or Ahead(preferred, "preference", len(leans))
    for model, other in permutations((pair.a, pair.b)):
        if pair.cost and pair.price(model).is_cheaper(pair.price(other)):
            return Ahead(model, "cost", pair.cost.cases)
    for model, other in permutations((pair.a, pair.b)):
        if pair.latency and pair.price(model).is_faster(pair.price(other)):
            return Ahead(model, "latency", pair.latency.cases)
    return None


def _proven(pair: Pair, model: str) -> Ahead | None:
    for measure, lead in pair.leads.items():
        if lead.proven == model:
            return Ahead(model, measure, lead.cases, proven=True)
    return None
