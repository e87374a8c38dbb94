"""The audit, and the receipts behind it, as the parts of a report."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import zip_longest

from reviewtui.answers.turns import transcript
from reviewtui.records import OVERALL, Confabulation, Label, Mark, Preference
from reviewtui.reports.parts import (
    UNKNOWN,
    Cell,
    Excerpt,
    Heading,
    Part,
    Sentence,
    Table,
    Target,
    Tone,
    without_empty_columns,
)
from reviewtui.reports.wording import percent, percent_range
from reviewtui.scoring.audit_card import (
    ENOUGH_LABELS,
    OVERLOOKED,
    Agreed,
    Agreement,
    Audit,
    AuditFinding,
    JudgeAudit,
    Position,
    Share,
)
from reviewtui.store.evidence import Evidence
from reviewtui.text import count, listing

_TONES: dict[str, Tone] = {"no": "bad", "unknown": "warn", "with_care": "warn", "yes": "good"}
_FINDINGS = {
    "flip": "Changed its verdict with the order",
    "people": "Disagrees with a person",
    "own_answer": "Kinder than others to its own answer",
    "judges": "Disagrees with another judge",
    "longer": "Chose the longer answer",
    "invention": "Suspects a confabulation",
    "overlooked": "Overlooked a confabulation that a person marked",
    "unreadable": "Could not be read",
    "split": "Reviewers disagree",
}
_LABELS = {"a": "A", "b": "B"}


def audit_sheet(
    audit: Audit, examples: int, *, in_part: bool = False, unnamed: Collection[str] = ()
) -> Iterator[Part]:
    """The audit as a report, with `examples` receipts for each finding, from no case in `unnamed`."""
    if not audit.judges and in_part:
        yield Sentence("No judge has labelled a case that you have finished.", "dim")
    elif not audit.judges:
        yield Sentence("No judge has labelled anything. 'reviewtui judge MODEL' asks one.", "dim")
    for judge in audit.judges:
        yield from _judge(judge)
        for finding in judge.findings:
            yield from _finding(judge.name, finding, examples, unnamed)
    yield Heading("Reviewers", 1)
    reviewers = audit.reviewers
    if rows := _agreement_rows("each other", reviewers.agreement):
        yield Sentence(f"Every two of {count(len(reviewers.names), 'reviewer')}: {listing(reviewers.names)}.")
        yield _agreement_table(rows)
    else:
        yield Sentence("No two reviewers have labelled the same thing.", "dim")
    for finding in reviewers.findings:
        yield from _finding("", finding, examples, unnamed)


def _of(share: Share) -> Cell:
    return Cell(f"{share.count:,}/{share.of:,}") if share.of else UNKNOWN


def _judge(judge: JudgeAudit) -> Iterator[Part]:
    yield Heading(f"Judge {judge.name}", 1)
    yield Sentence(judge.verdict, _TONES[judge.trust])
    yield Sentence(
        f"Model-labelled: it decides nothing.{' It is also a contestant.' * judge.is_contestant}", "dim"
    )
    if judge.position.pairs:
        yield Heading("Does the order sway it?")
        parts = [(each.name, each.position) for each in judge.categories if each.position.pairs]
        rows = [_position_row(*part) for part in (*parts, *[("together", judge.position)] * (len(parts) > 1))]
        yield without_empty_columns(
            ["category", "pairs", "flips", "first won twice", "second won twice", "favours"], rows
        )
    if judge.is_contestant:
        yield from _own_answers(judge)
    if (longer := judge.longer_wins).of:
        people = judge.longer_wins_with_people
        votes = f"{people.count:,} of {count(people.of, 'vote')}"
        beside = f" On the same pairs, people chose it in {votes}." if people.of else ""
        yield Heading("Does length sway it?")
        yield Sentence(
            f"The longer answer won {longer.count:,} of {longer.of:,} ({percent(longer.rate)}).{beside}"
        )
    rows = _agreement_rows("people", judge.agreement)
    rows += [row for peer in judge.other_judges for row in _agreement_rows(peer.name, peer.agreement)]
    if rows:
        yield Heading("Does it agree with others?")
        yield _agreement_table(rows)
    yield from _confusion(judge.agreement.marks)
    if (fails := judge.agreement.fails_passed).of:
        yield Sentence(
            f"It passed {fails.count:,} of the {fails.of:,} that people failed ({percent(fails.rate)})."
        )
    if (found := judge.inventions_found).of:
        answers = count(found.of, "answer")
        yield Sentence(f"It noticed {found.count:,} of {answers} that people marked as confabulated.")
    yield from _confusion(judge.agreement.preferences)
    if judge.agreement.preferences.of:
        yield Sentence("Of two models, A is the first by name.", "dim")


def _position_row(name: str, position: Position) -> list[Cell]:
    flips = f"{position.flips:,} ({percent(position.flips / position.pairs)})"
    numbers = (
        f"{position.pairs:,}",
        flips,
        f"{position.first_both_times:,}",
        f"{position.second_both_times:,}",
    )
    favours = Cell(position.favours, "warn") if position.favours else UNKNOWN
    return [Cell(name, "strong"), *map(Cell, numbers), favours]


def _own_answers(judge: JudgeAudit) -> Iterator[Part]:
    yield Heading("Does it favour its own answers?")
    if judge.self_preference is None:
        yield Sentence("Others have labelled too few of its answers to tell.", "dim")
    else:
        points = round(100 * judge.self_preference)
        leaning = f"{count(abs(points), 'point')} {'harsher' if points < 0 else 'kinder'}"
        others = "people" if judge.self_preference_beside == "people" else "other judges"
        yield Sentence(
            f"It is {leaning} than {others} to its own answers, allowing for how it marks the rest."
        )
    rows = [
        [
            Cell(category.name, "strong"),
            Cell(each.other),
            *map(_of, (each.met_by_itself, each.met_by_other, each.won_by_itself, each.won_by_other)),
        ]
        for category in judge.categories
        for each in category.own_answers
    ]
    if rows:
        yield without_empty_columns(
            ["category", "beside", "met, by itself", "met, by them", "won, by itself", "won, by them"], rows
        )


def _agreement_rows(other: str, agreement: Agreement) -> list[list[Cell]]:
    measures = {
        "criteria": agreement.marks,
        "preferences": agreement.preferences,
        "without ties": agreement.preferences_without_ties,
    }
    return [
        [
            Cell(other, "strong"),
            Cell(what),
            Cell(f"{each.agree:,}/{each.of:,}"),
            Cell(percent(each.agree / each.of)),
            Cell(percent_range(each.interval)),
            UNKNOWN if each.kappa is None else Cell(f"{each.kappa:.2f}"),
            Cell("too few to tell", "warn") if each.of < ENOUGH_LABELS else UNKNOWN,
        ]
        for what, each in measures.items()
        if each.interval
    ]


def _agreement_table(rows: list[list[Cell]]) -> Table:
    return without_empty_columns(["with", "on", "agree", "rate", "95% interval", "kappa", "note"], rows)


def _confusion(agreed: Agreed) -> Iterator[Table]:
    if agreed.of:
        header = ["people said", *(f"judge: {_LABELS.get(label, label)}" for label in agreed.confusion)]
        rows = [
            [Cell(_LABELS.get(label, label), "strong"), *(Cell(f"{n:,}") for n in row.values())]
            for label, row in agreed.confusion.items()
        ]
        yield Table(header, rows)


def _finding(judge: str, finding: AuditFinding, most: int, unnamed: Collection[str]) -> Iterator[Part]:
    named = [example for example in finding.receipts if example.case not in unnamed]
    shown = min(most, len(named))
    more = f", such as these {shown}" if named and len(finding.receipts) > shown else ""
    yield Heading(f"{_FINDINGS[finding.kind]}: {len(finding.receipts):,}{more}")
    if not named:
        yield Sentence("Each is in a case that still waits for marks, so none is named.", "dim")
        return
    by_case = defaultdict(list)
    for example in named:
        by_case[example.case].append(example)
    # One from each case before a second from any.
    spread = [each for turn in zip_longest(*by_case.values()) for each in turn if each]
    rows = [
        [
            Cell(
                each.case + (f" ~{each.repeat}" if each.repeat > 1 else ""),
                target=Target(
                    each.case, each.models[0], each.repeat, judge=judge, other=" ".join(each.models[1:])
                ),
            ),
            Cell(" and ".join(each.models)),
            Cell(each.criterion) if each.criterion else UNKNOWN,
            Cell("no confabulation" if each.said == OVERLOOKED else each.said[:200]),
            Cell(", ".join(each.others_said)) if each.others_said else UNKNOWN,
        ]
        for each in spread[:most]
    ]
    yield without_empty_columns(
        ["case", "answers", "criterion", "it said" if judge else "they said", "others said"], rows
    )


def _words(label: Label) -> str:
    if isinstance(label, Preference):
        lean = label.lean(label.ref.model)
        won = (label.ref, label.second)[lean < 0].model if lean else str(label.winner).replace("_", " ")
        return f"shown {label.ref.model} before {label.second.model}, chose {won}"
    if isinstance(label, Confabulation):
        return f"a confabulation by {label.ref.model}: {label.quote}"
    assert isinstance(label, Mark)
    return f"{label.ref.model} {'meets' if label.met else 'misses'} '{label.criterion}'"


def receipts_sheet(evidence: Evidence, target: Target | None = None) -> Iterator[Part]:
    """The stored answers and the judges' own words: on one answer or pair, or else on the whole case."""
    wanted = {(target.model, target.repeat), (target.other, target.repeat)} if target else evidence.answers
    answers = [answer for slot, answer in sorted(evidence.answers.items()) if slot in wanted]
    refs = {answer.ref for answer in answers}
    criteria = {OVERALL, *(criterion.text for criterion in evidence.case.criteria)}

    def is_about_them(about: set[object]) -> bool:
        return about == refs if target else about <= refs

    kinds: tuple[type[Label], ...] = (Mark, Preference, Confabulation)
    labels = [
        each
        for judge in (True, False)
        for kind in kinds
        for each in evidence.labels(kind, judge=judge)
        if is_about_them({each.ref, getattr(each, "second", each.ref)})
        and getattr(each, "criterion", OVERALL) in criteria
    ]
    yield Heading("Who said what")
    if not labels:
        yield Sentence("There is no label.", "dim")
    for label in sorted(labels, key=lambda each: target is None or each.by != target.judge):
        who = f"{label.by} (model-labelled)" if label.judge else label.by
        said = f"{who}{f', repeat {label.ref.repeat}' * (label.ref.repeat > 1)}: {_words(label)}"
        why = label.why if isinstance(label, Confabulation) else label.reason
        yield Excerpt(said, why, tone="") if why else Sentence(said)
    receipts = [
        (f"{each.judge} on {' before '.join(ref.model for ref in each.refs)}, repeat {each.ref.repeat}", each)
        for each in evidence.current_receipts()
        if is_about_them(set(each.refs)) and (target is None or each.judge == target.judge)
    ]
    if receipts:
        yield Heading("The whole replies")
    for title, receipt in receipts:
        unread = "" if receipt.parsed else ", which could not be read"
        yield Excerpt(f"{title}{unread}:", receipt.reply or "(empty)", tone="warn")
    yield Heading("The stored answers")
    yield Excerpt("The prompt:", evidence.case.prompt_naming_images, tone="")
    for answer in answers:
        text = transcript(answer, evidence.case)
        yield Excerpt(f"{answer.ref.model}, repeat {answer.ref.repeat}:", text or "(empty)", tone="accent")
    if receipts:
        yield Heading("What was asked")
    for title, receipt in receipts:
        yield Excerpt(f"{title}:", receipt.prompt, tone="dim")
