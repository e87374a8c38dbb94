"""Audits each judge: how far it agrees with people, what sways it, and the examples for each finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Literal

from msgspec.structs import astuple

from reviewtui.answers.turns import content_text
from reviewtui.records import Answer, Label, Preference, Receipt
from reviewtui.scoring import audit_card as card
from reviewtui.scoring.audit_card import Agreement, Audit, Example, Finding, JudgeAudit, Share
from reviewtui.scoring.card import JSON_FORMAT, Interval
from reviewtui.scoring.results import Shown, by_category, interval_of, natural_key, rounded_rate, units_of
from reviewtui.scoring.statistics import Lead, clopper_pearson
from reviewtui.scoring.voters import Ballots, Item, Voter, ballots_of
from reviewtui.store.evidence import Evidence

# Rates. Labels on a case and its variants go together, so each such unit counts once in an interval.

Units = Mapping[str, str]  # By case id.


def _unit_means(values: Iterable[tuple[Item, float]], units: Units) -> list[float]:
    grouped = defaultdict(list)
    for item, value in values:
        grouped[units[item.case]].append(value)
    return [fmean(own) for own in grouped.values()]


def _share(outcomes: Iterable[tuple[Item, bool]], units: Units) -> Share:
    every = list(outcomes)
    share = Share(sum(holds for _, holds in every), len(every))
    if ends := interval_of(_unit_means(every, units)):
        # Where a few cases hold most of the labels, the counted rate can lie outside the cases' interval.
        share.interval = min(ends[0], rounded_rate(share.rate)), max(ends[1], rounded_rate(share.rate))
    return share


# How often two voters say the same, and how much of that is chance.

Compared = list[tuple[Item, int, int]]  # One voter's mark or lean, then another's.
_Vote = tuple[Ballots, int]  # A verdict, with whose it is.
_MARKS = {1: "met", 0: "missed"}
_LEANS = {1: "a", -1: "b", 0: "tie"}


def kappa(pairs: Sequence[tuple[int, int]]) -> float | None:
    """Cohen's kappa, or None where chance alone would agree every time."""
    ones, others = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance, total = sum(ones[label] * others[label] for label in ones), len(pairs) ** 2
    agreed = len(pairs) * sum(one == other for one, other in pairs)
    return None if by_chance == total else round((agreed - by_chance) / (total - by_chance), 4)


def _agreed(compared: Compared, names: Mapping[int, str], units: Units) -> card.Agreed:
    pairs = [(one, other) for _, one, other in compared]
    share, tally = _share(((item, one == other) for item, one, other in compared), units), Counter(pairs)
    confusion = {names[other]: {names[one]: tally[one, other] for one in names} for other in names}
    return card.Agreed(share.count, share.of, share.interval, kappa(pairs), confusion)


def _agreement(votes: Iterable[tuple[Item, _Vote, _Vote]], units: Units) -> Agreement:
    """Of two voters' verdicts side by side, counting a verdict and its copies as one."""
    once: dict[object, tuple[Item, int, int]] = {}
    for item, (one, said), (other, replied) in votes:
        key = (id(one), id(other), one.without_copies(other.without_copies(item)))
        once.setdefault(key, (item, said, replied))
    marks, leans = ([each for each in once.values() if len(each[0].refs) == size] for size in (1, 2))
    return Agreement(
        marks=_agreed(marks, _MARKS, units),
        preferences=_agreed(leans, _LEANS, units),
        preferences_without_ties=_agreed([each for each in leans if all(each[1:])], {1: "a", -1: "b"}, units),
        fails_passed=_share(((item, bool(one)) for item, one, other in marks if not other), units),
        passes_failed=_share(((item, not one) for item, one, other in marks if other), units),
    )


class _Panel:
    """Several voters' verdicts, by what they are on."""

    def __init__(self, members: Iterable[Ballots], units: Units) -> None:
        self.members, self.units = list(members), units
        self._votes: dict[Item, list[_Vote]] = defaultdict(list)
        for member in self.members:
            for item, verdict in {**member.overall, **member.verdicts}.items():
                self._votes[item].append((member, verdict))

    def on(self, item: Item) -> list[int]:
        return [verdict for _, verdict in self._votes.get(item, ())]

    def beside(self, one: Ballots) -> Compared:
        return [(item, its, theirs) for item, its in one.verdicts.items() for theirs in self.on(item)]

    def agreement_with(self, one: Ballots) -> Agreement:
        its = one.verdicts
        votes = ((item, (one, its[item]), other) for item in its for other in self._votes.get(item, ()))
        return _agreement(votes, self.units)

    def among_themselves(self) -> Iterator[tuple[Item, _Vote, _Vote]]:
        """Every two members' verdicts, less those on a whole answer, which only sum up their marks."""
        for item, votes in sorted(self._votes.items(), key=lambda each: len(each[0].refs)):
            given = [vote for vote in votes if item.refs[1:] or item in vote[0].marks]
            yield from ((item, *pair) for pair in combinations(given, 2))

    def disputes(self, one: Ballots) -> list[Item]:
        """The items on which any member disagrees with this voter."""
        return list(dict.fromkeys(item for item, its, theirs in self.beside(one) if its != theirs))


# What sways a judge besides the answers: their order, their length, and who wrote them.


def _position_of(ballots: Ballots, units: Units) -> card.Position:
    both = {item: tuple(map(said.get, item.refs)) for item, said in ballots.orders.items() if len(said) == 2}
    tally, flips = Counter(both.values()), _share(((item, a != b) for item, (a, b) in both.items()), units)
    first, second = tally[1, -1], tally[-1, 1]
    # Favouring a position takes more than chance, or every single pair.
    most = max(first, second)
    is_clear = clopper_pearson(most, first + second)[0] > 0.5 or most == len(both) > 1
    favours: Literal["first", "second"] = "first" if first > second else "second"
    return card.Position(flips.of, flips.count, first, second, favours if is_clear else None, flips.interval)


def _length(answer: Answer) -> int:
    replies = [content_text(one.get("content")) for one in answer.messages if one.get("role") == "assistant"]
    return sum(map(len, replies or [answer.text]))


def _for_the_longer(leans: Iterable[tuple[Item, int]], poll: "_Poll") -> Iterator[tuple[Item, bool]]:
    """For each verdict that has a winner between answers of different lengths, whether the longer won."""
    for item, lean in leans:
        a, b = (_length(poll.cases[item.case].history[ref]) for ref in item.refs)
        if lean and a != b:
            yield item, (a > b) == (lean > 0)


def _plain_name(name: str) -> str:
    """A model's name without a provider before it or a date after it."""
    name = re.sub(r"^\w+:(chat|messages|responses|completion):", "", name.lower()).rpartition("/")[2]
    return re.sub(r"[-@]20\d\d-?\d\d-?\d\d$|:latest$|:free$", "", name)


def own_models(judge_names: Collection[str], evidence: Iterable[Evidence]) -> set[str]:
    own = set(map(_plain_name, filter(None, judge_names)))
    names = {(answer.ref.model, answer.served_by) for each in evidence for answer in each.answers.values()}
    return {model for model, served_by in names if {_plain_name(model), _plain_name(served_by or "")} & own}


def _own_side(item: Item, own: Collection[str]) -> int:
    """+1 or -1 if just the first or just the second answer is the judge's own; else 0."""
    return sum(sign for ref, sign in zip(item.refs, (1, -1), strict=False) if ref.model in own)


def _own_answers(judge: Ballots, own: Collection[str], name: str, other: _Panel) -> card.OwnAnswers | None:
    mine = [(item, said, side) for item, *said in other.beside(judge) if (side := _own_side(item, own))]
    marks = [(item, [met == 1 for met in said]) for item, said, _ in mine if not item.refs[1:]]
    wins = [(item, [lean == side for lean in said]) for item, said, side in mine if item.refs[1:]]
    sides = (((item, said[who]) for item, said in kind) for kind in (marks, wins) for who in (0, 1))
    return card.OwnAnswers(name, *(_share(each, other.units) for each in sides)) if marks or wins else None


def _self_preference(judge: Ballots, own: Collection[str], others: _Panel) -> tuple[float, Interval] | None:
    """How much kinder it is to its own answers than to the rest, since a judge may just be lenient."""
    gaps = [(item, _own_side(item, own), its - theirs) for item, its, theirs in others.beside(judge)]
    leniency = fmean([gap for item, side, gap in gaps if not (side or item.refs[1:])] or [0])
    found = [(item, side * gap / 2 if item.refs[1:] else gap - leniency) for item, side, gap in gaps if side]
    if len(found) < card.ENOUGH_TO_NOTICE:
        return None
    mean = round(fmean(gap for _, gap in found), 4)
    low, high = Lead(max(-1, min(1, each)) for each in _unit_means(found, others.units)).interval()
    return mean, (min(mean, round(low, 4)), max(mean, round(high, 4)))


# Gathers those figures for each judge and each category.

_Replies = list[tuple[Item, Receipt]]


class _Poll:
    """The verdicts on some cases."""

    def __init__(self, evidence: Iterable[Evidence], shown: Shown | None, units: Units) -> None:
        self.cases, self.units = {each.case.id: each for each in evidence}, units
        self.ballots = ballots_of(self.cases.values(), shown)
        self.people = _Panel((own for voter, own in self.ballots.items() if not voter.is_judge), units)
        self.judges = {who.name: _Panel([own], units) for who, own in self.ballots.items() if who.is_judge}

    def of(self, judge: str, kinds: Collection[str] = ()) -> Ballots:
        """A judge's verdicts: all of them, or just its criteria or preferences."""
        own = self.ballots.get(Voter(judge, True)) or Ballots()
        kept = Ballots(own.marks if "criteria" in kinds else {}, own.orders if "preferences" in kinds else {})
        return kept if kinds else own


def audit_of(evidence: Iterable[Evidence], shown: Shown | None = None) -> Audit:
    cases = sorted(evidence, key=lambda each: natural_key(each.case.id))
    units, replies = units_of([each.case for each in cases]), defaultdict(list)
    for each in cases:
        for receipt in sorted(each.current_receipts(), key=lambda receipt: receipt.refs):
            if shown is None or shown(each.case.id, receipt.ref.repeat):
                replies[receipt.judge].append((Item(each.case.id, receipt.refs), receipt))
    whole = _Poll(cases, shown, units)
    parts = {name: _Poll(own, shown, units) for name, own in by_category(cases).items()}
    names = sorted({*whole.judges, *replies})
    judges = {name: _judge(whole, parts, name, replies[name], {}) for name in names}
    # Trust comes from people alone, so no two judges can vouch for each other.
    trusted = {name: kinds for name, judge in judges.items() if (kinds := card.trusted_on(judge))}
    for name, judge in judges.items():
        if trusted and judge.is_contestant and judge.self_preference is None:
            again = _judge(whole, parts, name, replies[name], trusted)
            judges[name] = judge if again.self_preference is None else again
    people = [voter.name for voter in whole.ballots if not voter.is_judge]
    votes = list(whole.people.among_themselves())
    split = dict.fromkeys(item for item, one, other in votes if one[1] != other[1])
    splits = [_example(item, ", ".join(_votes(item, whole.people)), []) for item in split]
    findings = [Finding("split", splits)] if splits else []
    reviewers = card.Reviewers(people, _agreement(votes, units), findings)
    return Audit(JSON_FORMAT, list(judges.values()), reviewers)


def _cost(judge: str, cases: Iterable[Evidence]) -> card.Cost:
    """By request, however many labels each gave, and whether or not its answer still counts."""
    costs: list[tuple[bool, float | None]] = []
    for each in cases:
        receipts = [receipt for receipt in each.receipts.values() if receipt.judge == judge]
        costs += [(bool(receipt.second), cost) for receipt in receipts for cost in receipt.costs]
        # Imported labels come with no receipt, and were not free.
        labels = (label for label in each.labels(Label, judge=True) if label.by == judge)
        asked = {(one.ref, one.second if isinstance(one, Preference) else None) for one in labels}
        costs += [(False, None)] * len(asked - {(one.ref, one.second) for one in receipts if not one.failed})
    known = [(is_pair, cost) for is_pair, cost in costs if cost is not None and cost >= 0]
    sums = (sum(cost for _, cost in known), sum(cost for is_pair, cost in known if is_pair))
    total, on_pairs = (round(each, 8) if known else None for each in sums)
    return card.Cost(total, on_pairs, len(known), len(costs) - len(known))


def _judge(
    whole: _Poll, parts: dict[str, _Poll], name: str, receipts: _Replies, trusted: dict[str, list[str]]
) -> JudgeAudit:
    """Its self-preference is measured beside the `trusted` judges, or beside people if none is given."""
    own, leans, cases, units = whole.of(name), whole.of(name).leans, whole.cases, whole.units
    models = own_models({name, *(receipt.judge_model for _, receipt in receipts)}, cases.values())
    others = {other: panel for other, panel in whole.judges.items() if other != name}
    peers = _Panel(map(whole.of, others), units)
    yardstick = _Panel((whole.of(*each) for each in trusted.items()), units) if trusted else whole.people
    kinder, kinder_interval = _self_preference(own, models, yardstick) or (None, None)
    inventions, longer = own.noticed(whole.people.members), list(_for_the_longer(leans.items(), whole))
    by_people = ((item, lean) for item in leans for lean in whole.people.on(item))
    unread = [(item, not receipt.parsed) for item, receipt in receipts if not receipt.failed]
    read = {*own.marked, *own.suspects, *(item for item, is_bad in unread if not (is_bad or item.refs[1:]))}

    def is_kind_to_itself(item: Item) -> bool:
        side = _own_side(item, models)
        return bool(side) and (own.marks[item] if item.criterion else leans[item] == side)

    def finding(kind: card.Kind, items: Iterable[Item], by: _Panel | None = None, said: str = "") -> Finding:
        found = (_example(item, said or _said(item, own), _votes(item, by) if by else []) for item in items)
        return Finding(kind, list(found))

    findings = [
        finding("flip", own.flips),
        finding("people", whole.people.disputes(own), whole.people),
        finding("own_answer", filter(is_kind_to_itself, yardstick.disputes(own)), yardstick),
        finding("judges", peers.disputes(own), peers),
        finding("longer", (item for item, won in longer if won)),
        finding("invention", own.suspects),
        finding("overlooked", (item for item, saw in inventions.items() if not saw), said=card.OVERLOOKED),
        finding("unreadable", (item for item, is_bad in unread if is_bad), said="nothing that could be read"),
    ]
    judge = JudgeAudit(
        name=name,
        is_contestant=bool(models),
        cost=_cost(name, cases.values()),
        position=_position_of(own, units),
        agreement=whole.people.agreement_with(own),
        other_judges=[card.Peer(other, panel.agreement_with(own)) for other, panel in others.items()],
        longer_wins=_share(longer, units),
        longer_wins_with_people=_share(_for_the_longer(by_people, whole), units),
        marks_met=_share(own.marks.items(), units),
        unreadable=_share(unread, units),
        suspected=_share(((item, item in own.suspects) for item in sorted(read)), units),
        inventions_found=_share(inventions.items(), units),
        self_preference=kinder,
        self_preference_interval=kinder_interval,
        self_preference_beside="judges" if trusted else "people",
        self_preference_judges=trusted,
        categories=[_category(*part, name, models) for part in parts.items() if name in part[1].judges],
        findings=[each for each in findings if each.receipts],
    )
    judge.trust, judge.verdict = card.trust_in(judge)
    return judge


def _category(name: str, poll: _Poll, judge: str, models: set[str]) -> card.CategoryAudit:
    own, by_model = poll.of(judge), defaultdict(list)
    for item, met in own.marks.items():
        by_model[item.refs[0].model].append((item, met))
    others = [("people", poll.people), *(each for each in poll.judges.items() if each[0] != judge)]
    return card.CategoryAudit(
        name=name,
        position=_position_of(own, poll.units),
        agreement=poll.people.agreement_with(own),
        marks=[card.MarksMet(who, *astuple(_share(by_model[who], poll.units))) for who in sorted(by_model)],
        own_answers=[found for other in others if (found := _own_answers(own, models, *other))],
    )


def _said(item: Item, ballots: Ballots) -> str:
    if item in ballots.marks:
        return _MARKS[ballots.marks[item]]
    if item in ballots.suspects:
        return "\n".join(sorted(ballots.suspects[item]))
    leans = (lean for _, lean in sorted(ballots.orders[item].items()))
    return ", then ".join(dict.fromkeys(_winner(item, lean) for lean in leans))


def _winner(item: Item, lean: int) -> str:
    return item.refs[lean < 0].model if lean else "a tie"


def _votes(item: Item, panel: _Panel) -> list[str]:
    said = (_winner(item, each) if item.refs[1:] else _MARKS[each] for each in panel.on(item))
    return [words + f" ({times})" * (times > 1) for words, times in Counter(said).most_common()]


def _example(item: Item, said: str, others_said: list[str]) -> Example:
    models = [ref.model for ref in item.refs]
    return Example(item.case, models, item.refs[0].repeat, item.criterion or None, said, others_said)
