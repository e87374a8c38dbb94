"""Audits each judge: how far it agrees with people, what sways it, and the examples for each finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Literal, TypeVar

from reviewtui.answers.turns import content_text
from reviewtui.records import Answer, Receipt
from reviewtui.scoring.audit_card import (
    ENOUGH_TO_NOTICE,
    OVERLOOKED,
    Agreed,
    Agreement,
    Audit,
    AuditFinding,
    CategoryAudit,
    Example,
    JudgeAudit,
    MarksMet,
    OwnAnswers,
    Peer,
    Position,
    Reviewers,
    Share,
    trust_in,
)
from reviewtui.scoring.card import JSON_FORMAT
from reviewtui.scoring.results import Shown, by_category, interval_of, natural_key
from reviewtui.scoring.statistics import clopper_pearson
from reviewtui.scoring.voters import Ballots, Item, Voter, ballots_of
from reviewtui.store.evidence import Evidence

# How often two voters say the same, and how much of that is chance.

V = TypeVar("V", bool, int)
_MARKS = {True: "met", False: "missed"}
_LEANS = {1: "a", -1: "b", 0: "tie"}


def kappa(pairs: Sequence[tuple[V, V]]) -> float | None:
    """Cohen's kappa, or None where chance alone would agree every time."""
    ones, others = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance, total = sum(ones[label] * others[label] for label in ones), len(pairs) ** 2
    agreed = len(pairs) * sum(one == other for one, other in pairs)
    return None if by_chance == total else round((agreed - by_chance) / (total - by_chance), 4)


def _agreed(compared: Sequence[tuple[Item, V, V]], names: Mapping[V, str]) -> Agreed:
    pairs, by_case = [(one, other) for _, one, other in compared], defaultdict(list)
    for item, one, other in compared:
        by_case[item.case].append(one == other)
    agree, tally = sum(one == other for one, other in pairs), Counter(pairs)
    # Labels on one case go together, so the interval's unit is the case.
    interval = interval_of([fmean(agreed) for agreed in by_case.values()])
    confusion = {names[other]: {names[one]: tally[one, other] for one in names} for other in names}
    return Agreed(agree, len(pairs), interval, kappa(pairs), confusion)


def _agreement(marks: list[tuple[Item, bool, bool]], leans: list[tuple[Item, int, int]]) -> Agreement:
    decided = [each for each in leans if each[1] and each[2]]
    return Agreement(
        marks=_agreed(marks, _MARKS),
        preferences=_agreed(leans, _LEANS),
        preferences_without_ties=_agreed(decided, {1: _LEANS[1], -1: _LEANS[-1]}),
        fails_passed=_share(one for _, one, other in marks if not other),
    )


def _once(compared: Iterable[tuple[Item, tuple[Ballots, V], tuple[Ballots, V]]]) -> list[tuple[Item, V, V]]:
    """Two voters' verdicts side by side, counting a verdict and its copies as one."""
    kept: dict[tuple[int, int, Item], tuple[Item, V, V]] = {}
    for item, (one, said), (other, replied) in compared:
        kept.setdefault(
            (id(one), id(other), one.without_copies(other.without_copies(item))), (item, said, replied)
        )
    return list(kept.values())


class _Panel:
    """Several voters' verdicts, by what they are on."""

    def __init__(self, members: Iterable[Ballots]) -> None:
        self.members = list(members)
        self._marks = self._by_item({**each.overall, **each.marks} for each in self.members)
        self._leans = self._by_item(each.leans for each in self.members)

    def marks_on(self, item: Item) -> list[bool]:
        return [met for _, met in self._marks.get(item, ())]

    def leans_on(self, item: Item) -> list[int]:
        return [lean for _, lean in self._leans.get(item, ())]

    def agreement_with(self, one: Ballots) -> Agreement:
        marks = (
            (item, (one, met), other)
            for item, met in one.marks.items()
            for other in self._marks.get(item, ())
        )
        leans = (
            (item, (one, lean), other)
            for item, lean in one.leans.items()
            for other in self._leans.get(item, ())
        )
        return _agreement(_once(marks), _once(leans))

    def own_agreement(self) -> Agreement:
        """The agreement of every two members."""
        marks = self._by_item(each.marks for each in self.members)
        return _agreement(
            _once((item, *pair) for item, said in marks.items() for pair in combinations(said, 2)),
            _once((item, *pair) for item, said in self._leans.items() for pair in combinations(said, 2)),
        )

    def _by_item(self, verdicts: Iterable[Mapping[Item, V]]) -> dict[Item, list[tuple[Ballots, V]]]:
        """Each member's verdicts by item, with whose they are."""
        grouped: dict[Item, list[tuple[Ballots, V]]] = defaultdict(list)
        for member, own in zip(self.members, verdicts, strict=True):
            for item, verdict in own.items():
                grouped[item].append((member, verdict))
        return grouped

    def splits(self) -> list[Item]:
        """The items on which the members disagree."""
        marks = self._by_item(each.marks for each in self.members)
        split = [item for item, said in marks.items() if len({met for _, met in said}) > 1]
        return split + [item for item in self._leans if len(set(self.leans_on(item))) > 1]

    def disputes(self, one: Ballots) -> list[Item]:
        """The items on which any member disagrees with this voter."""
        marks = [item for item, met in one.marks.items() if set(self.marks_on(item)) - {met}]
        return marks + [item for item, lean in one.leans.items() if set(self.leans_on(item)) - {lean}]


# What sways a judge besides the answers: their order, their length, and who wrote them.


def _position_of(ballots: Ballots) -> Position:
    both = [
        tuple(by_order[ref] for ref in item.refs)
        for item, by_order in ballots.orders.items()
        if len(by_order) == 2
    ]
    first, second = both.count((1, -1)), both.count((-1, 1))
    # Favouring a position takes more than chance, or every single pair.
    is_clear = (
        clopper_pearson(max(first, second), first + second)[0] > 0.5 or max(first, second) == len(both) > 1
    )
    favours: Literal["first", "second"] = "first" if first > second else "second"
    return Position(len(both), len(ballots.flips), first, second, favours if is_clear else None)


def _length(answer: Answer) -> int:
    replies = [
        content_text(each.get("content")) for each in answer.messages if each.get("role") == "assistant"
    ]
    return sum(map(len, replies or [answer.text]))


def _for_the_longer(
    leans: Iterable[tuple[Item, int]], cases: Mapping[str, Evidence]
) -> list[tuple[Item, bool]]:
    """For each verdict that has a winner between answers of different lengths, whether the longer won."""
    lengths = (
        (item, lean, [_length(cases[item.case].history[ref]) for ref in item.refs]) for item, lean in leans
    )
    return [(item, (a > b) == (lean > 0)) for item, lean, (a, b) in lengths if lean and a != b]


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


def _own_answers(judge: Ballots, own: Collection[str], other_name: str, other: _Panel) -> OwnAnswers | None:
    marks = [
        (met, theirs)
        for item, met in judge.marks.items()
        if _own_side(item, own)
        for theirs in other.marks_on(item)
    ]
    wins = [
        (lean == side, theirs == side)
        for item, lean in judge.leans.items()
        if (side := _own_side(item, own))
        for theirs in other.leans_on(item)
    ]
    shares = [_share(pair[who] for pair in pairs) for pairs in (marks, wins) for who in (0, 1)]
    return OwnAnswers(other_name, *shares) if marks or wins else None


def _self_preference(judge: Ballots, own: Collection[str], others: _Panel) -> float | None:
    """How much kinder it is to its own answers than to the rest, since a judge may just be lenient."""
    gaps: dict[bool, list[float]] = {True: [], False: []}
    for item, met in judge.marks.items():
        gaps[bool(_own_side(item, own))] += [met - theirs for theirs in others.marks_on(item)]
    found = [gap - fmean(gaps[False] or [0]) for gap in gaps[True]]
    for item, lean in judge.leans.items():
        if side := _own_side(item, own):
            found += [side * (lean - theirs) / 2 for theirs in others.leans_on(item)]
    return round(fmean(found), 4) if len(found) >= ENOUGH_TO_NOTICE else None


# Gathers those figures for each judge and each category.


class _Poll:
    """The verdicts on some cases."""

    def __init__(self, evidence: Iterable[Evidence], shown: Shown | None) -> None:
        self.ballots = ballots_of(evidence, shown)
        self.people = _Panel(own for voter, own in self.ballots.items() if not voter.is_judge)
        self.judges = {voter.name: _Panel([own]) for voter, own in self.ballots.items() if voter.is_judge}

    def of(self, judge: str) -> Ballots:
        return self.ballots.get(Voter(judge, True)) or Ballots()


def audit_of(evidence: Iterable[Evidence], shown: Shown | None = None) -> Audit:
    cases = {each.case.id: each for each in sorted(evidence, key=lambda each: natural_key(each.case.id))}
    receipts = defaultdict(list)
    for case_id, each in cases.items():
        for receipt in sorted(each.current_receipts(), key=lambda receipt: receipt.refs):
            if shown is None or shown(case_id, receipt.ref.repeat):
                receipts[receipt.judge].append((case_id, receipt))
    whole = _Poll(cases.values(), shown)
    parts = {name: _Poll(own, shown) for name, own in by_category(cases.values()).items()}
    judges = [
        _judge(name, cases, whole, parts, receipts[name]) for name in sorted({*whole.judges, *receipts})
    ]
    people = [voter.name for voter in whole.ballots if not voter.is_judge]
    splits = [_example(item, ", ".join(_votes(item, whole.people)), []) for item in whole.people.splits()]
    findings = [AuditFinding("split", splits)] if splits else []
    return Audit(JSON_FORMAT, judges, Reviewers(people, whole.people.own_agreement(), findings))


def _share(outcomes: Iterable[bool]) -> Share:
    every = list(outcomes)
    return Share(sum(every), len(every))


def _judge(
    name: str,
    cases: Mapping[str, Evidence],
    whole: _Poll,
    parts: dict[str, _Poll],
    receipts: list[tuple[str, Receipt]],
) -> JudgeAudit:
    own, leans = whole.of(name), whole.of(name).leans
    models = own_models({name, *(receipt.judge_model for _, receipt in receipts)}, cases.values())
    peers = _Panel(each for voter, each in whole.ballots.items() if voter.is_judge and voter.name != name)
    # People's labels are used if there are enough, since another judge may be the one that is wrong.
    beside_people = _self_preference(own, models, whole.people) is not None
    others = whole.people if beside_people or not peers.members else peers
    inventions = own.noticed(whole.people.members)
    longer = _for_the_longer(leans.items(), cases)
    by_people = ((item, lean) for item in leans for lean in whole.people.leans_on(item))
    unreadable = [Item(case_id, each.refs) for case_id, each in receipts if not each.parsed]

    def is_kind_to_itself(item: Item) -> bool:
        side = _own_side(item, models)
        return bool(side) and (own.marks[item] if item.criterion else leans[item] == side)

    def examples(items: Iterable[Item], said: str = "", against: _Panel | None = None) -> list[Example]:
        return [
            _example(item, said or _said(item, own), _votes(item, against) if against else [])
            for item in items
        ]

    findings = [
        AuditFinding("flip", examples(own.flips)),
        AuditFinding("people", examples(whole.people.disputes(own), against=whole.people)),
        AuditFinding("own_answer", examples(filter(is_kind_to_itself, others.disputes(own)), against=others)),
        AuditFinding("judges", examples(peers.disputes(own), against=peers)),
        AuditFinding("longer", examples(item for item, won in longer if won)),
        AuditFinding("invention", examples(own.suspects)),
        AuditFinding(
            "overlooked", examples((item for item in inventions if not inventions[item]), OVERLOOKED)
        ),
        AuditFinding("unreadable", examples(unreadable, "nothing that could be read")),
    ]
    judge = JudgeAudit(
        name=name,
        is_contestant=bool(models),
        position=_position_of(own),
        agreement=whole.people.agreement_with(own),
        other_judges=[
            Peer(other, panel.agreement_with(own)) for other, panel in whole.judges.items() if other != name
        ],
        longer_wins=_share(won for _, won in longer),
        longer_wins_with_people=_share(won for _, won in _for_the_longer(by_people, cases)),
        marks_met=_share(own.marks.values()),
        unreadable=Share(len(unreadable), len(receipts)),
        inventions_found=_share(inventions.values()),
        self_preference=_self_preference(own, models, others),
        self_preference_beside="judges" if others is peers else "people",
        categories=[
            _category(each, poll, name, models) for each, poll in parts.items() if name in poll.judges
        ],
        findings=[finding for finding in findings if finding.receipts],
    )
    judge.trust, judge.verdict = trust_in(judge)
    return judge


def _category(name: str, poll: _Poll, judge: str, models: set[str]) -> CategoryAudit:
    own, by_model = poll.of(judge), defaultdict(list)
    for item, met in own.marks.items():
        by_model[item.refs[0].model].append(met)
    others = [
        ("people", poll.people),
        *((other, panel) for other, panel in poll.judges.items() if other != judge),
    ]
    return CategoryAudit(
        name=name,
        position=_position_of(own),
        agreement=poll.people.agreement_with(own),
        marks=[MarksMet(model, sum(marks), len(marks)) for model, marks in sorted(by_model.items())],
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
    said = [_MARKS[met] for met in panel.marks_on(item)]
    said += [_winner(item, lean) for lean in panel.leans_on(item)]
    return [words + f" ({times})" * (times > 1) for words, times in Counter(said).most_common()]


def _example(item: Item, said: str, others_said: list[str]) -> Example:
    models = [ref.model for ref in item.refs]
    return Example(item.case, models, item.refs[0].repeat, item.criterion or None, said, others_said)
