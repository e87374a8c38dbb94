"""Whether to trust a judge, in a plain sentence."""

from typing import Literal

from reviewtui.audit.report import JudgeAudit

ENOUGH_LABELS = 30
ENOUGH_TO_NOTICE = 10
# Beyond the first of each it is not to be trusted; beyond the second, only with care.
FLIPS, UNREADABLE, FAILS_PASSED, SELF_PREFERENCE = (1 / 3, 0.1), (0.5, 0.1), (0.3, 0.1), (0.25, 0.1)
KAPPA = (0.4, 0.6)

Trust = Literal["no", "unknown", "with_care", "yes"]


def _complaints(judge: JudgeAudit) -> list[tuple[float, tuple[float, float], str]]:
    """Each with its figure and its two limits."""
    position, unreadable, fails = judge.position, judge.unreadable, judge.agreement.fails_passed
    found = []
    if position.pairs >= ENOUGH_TO_NOTICE or position.favours:
        always = position.pairs in (position.first_both_times, position.second_both_times)
        changed = f"the order alone changed its verdict in {position.flips:,} of {position.pairs:,} pairs"
        habit = f"; it {'always picks' if always else 'favours'} the answer shown {position.favours}"
        found.append((position.flips / position.pairs, FLIPS, changed + habit * bool(position.favours)))
    found.append(
        (
            unreadable.rate,
            UNREADABLE,
            f"{unreadable.count:,} of its {unreadable.of:,} replies could not be read",
        )
    )
    if fails.of >= ENOUGH_TO_NOTICE:
        found.append(
            (fails.rate, FAILS_PASSED, f"it passed {fails.count:,} of the {fails.of:,} that people failed")
        )
    if gap := judge.self_preference:
        found.append(
            (gap, SELF_PREFERENCE, f"it is {100 * gap:.0f} points kinder than others to its own answers")
        )
    for what, agreed in (("criteria", judge.agreement.marks), ("preferences", judge.agreement.preferences)):
        if agreed.of >= ENOUGH_LABELS and agreed.kappa is not None:
            share = f"{agreed.agree:,} of {agreed.of:,} {what}"
            said = f"it agrees with people on {share} (kappa {agreed.kappa:.2f})"
            found.append((-agreed.kappa, (-KAPPA[0], -KAPPA[1]), said))
    return found


def trust_in(judge: JudgeAudit) -> tuple[Trust, str]:
    complaints = _complaints(judge)
    grave = [words for figure, (limit, _), words in complaints if figure > limit]
    slight = [words for figure, (limit, lower), words in complaints if lower < figure <= limit]
    measures = (judge.agreement.marks, judge.agreement.preferences)
    enough = [each for each in measures if each.of >= ENOUGH_LABELS]
    compared = sum(each.of for each in measures)
    too_few = f"People have given {compared or 'none'} of the same labels: too few to tell how it agrees."
    if judge.marks_met.count == judge.marks_met.of >= ENOUGH_TO_NOTICE:
        slight.append(f"it passed all {judge.marks_met.of:,} that it marked")
    if grave:
        return "no", f"Do not trust it: {'; '.join(grave + slight)}.{'' if enough else f' {too_few}'}"
    seen = f" So far, {'; '.join(slight)}." if slight else ""
    if not enough:
        return "unknown", f"Do not rely on it yet. {too_few} It takes {ENOUGH_LABELS} of one kind.{seen}"
    if not any(sum(any(row.values()) for row in each.confusion.values()) > 1 for each in enough):
        return (
            "unknown",
            f"Do not rely on it yet: people gave one label throughout, so agreeing was free.{seen}",
        )
    if slight:
        return "with_care", f"Use it with care, to choose what to look at: {'; '.join(slight)}."
    agreed = " and ".join(f"{each.agree:,} of {each.of:,}" for each in enough)
    return (
        "yes",
        f"It has earned some trust: it agrees with people on {agreed} labels, well beyond chance.",
    )
