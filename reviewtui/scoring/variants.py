"""A model on original cases, beside the same model on their variants."""

from collections import defaultdict
from statistics import fmean

from reviewtui.scoring.card import VariantGap
from reviewtui.scoring.results import Results, rounded_rate
from reviewtui.scoring.rule import margin_of

WARN_AT_POINTS = 15
WARNINGS = {"numbers": "memorisation", "wording": "fragility"}


def variant_gaps(results: Results, model: str) -> list[VariantGap]:
    """The gap for each kind of variant, over the originals that are scored with one of that kind."""
    rates, gaps = results.pass_rates[model], []
    for kind, warning in WARNINGS.items():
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
        is_pattern = drop >= WARN_AT_POINTS and margin_of(leads).z > 1
        changes = [each for each in changes if each[0] not in results.unnamed]
        gaps.append(
            VariantGap(
                kind=kind,
                cases=len(families),
                original_rate=rounded_rate(original),
                variant_rate=rounded_rate(varied),
                drop=round(drop, 1),
                warning=warning if is_pattern else None,
                lost=[each for each, change in changes if change < 0],
                gained=[each for each, change in changes if change > 0],
            )
        )
    return gaps
