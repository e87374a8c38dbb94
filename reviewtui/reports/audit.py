"""The audit, and the receipts behind it, as the parts of a report."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import zip_longest

from msgspec.structs import replace

from reviewtui.answers.turns import transcript
from reviewtui.records import OVERALL, Confabulation, Label, Mark, Preference
from reviewtui.reports.parts import UNKNOWN, Cell, Excerpt, Heading, Part, Sentence, Target, Tone, known
from reviewtui.reports.parts import without_empty_columns as table
from reviewtui.reports.wording import joined, money, percent, percent_range
from reviewtui.scoring import audit_card as card
from reviewtui.scoring.audit_card import Agreement, Audit, Example, JudgeAudit, Share
from reviewtui.store.evidence import Evidence
from reviewtui.text import count, listing

_TONES: dict[str, Tone] = {"no": "bad", "unknown": "warn", "with_care": "warn", "yes": "good"}
_FINDINGS = {
    "flip": "Changed its verdict with the order",
    "people": "Disagrees with a person",
    "own_answer": "Kinder to its own answer",
    "judges": "Judges disagree",
    "longer": "Chose the longer answer",
    "invention": "Suspects a confabulation",
    "overlooked": "Overlooked a confabulation that a person marked",
    "unreadable": "Could not be read",
    "split": "Reviewers disagree",
}
_RATE = ("count", "rate", "95% interval")


def audit_sheet(
    audit: Audit, examples: int, *, in_part: bool = False, unnamed: Collection[str] = ()
) -> Iterator[Part]:
    """The audit as a report, with `examples` receipts for each finding, from no case in `unnamed`."""
    judges, reviewers = audit.judges, audit.reviewers
    if judges:
        yield Sentence("What a judge says is model-labelled, and decides nothing.", "dim")
    elif in_part:
        yield Sentence("No judge has labelled a case that you have finished.", "dim")
    else:
        yield Sentence("No judge has labelled anything. 'reviewtui judge MODEL' asks one.", "dim")
    for judge in judges:
        yield from _judge(judge)
        for each in (each for each in judge.findings if each.kind != "judges"):
            yield from _finding(judge.name, each.kind, each.receipts, examples, unnamed)
    peers = ((one.name, peer) for one in judges for peer in one.other_judges if one.name < peer.name)
    if rows := [row for name, peer in peers for row in _agreeing(f"{name} and {peer.name}", peer.agreement)]:
        yield Heading("Between judges", 1)
        yield table(["agreement of", *_RATE, "kappa"], rows)
        yield from _finding("", "judges", _between(judges), examples, unnamed)
    yield Heading("Reviewers", 1)
    if rows := _agreeing(f"any two of the {len(reviewers.names):,}", reviewers.agreement):
        yield Sentence(f"They are {listing(reviewers.names)}.")
        yield table(["agreement of", *_RATE, "kappa"], rows)
    else:
        yield Sentence("No two reviewers have labelled the same thing.", "dim")
    for each in reviewers.findings:
        yield from _finding("", each.kind, each.receipts, examples, unnamed)
    findings = [*reviewers.findings, *(each for judge in judges for each in judge.findings)]
    if waiting := {one.case for each in findings for one in each.receipts if one.case in unnamed}:
        yield Heading("Left out, so that no author is named")
        yield Sentence(f"The examples from {count(len(waiting), 'case')} still to be reviewed.", "dim")


def _rate(name: str, share: Share, *more: Cell) -> list[list[Cell]]:
    """A row, if there is anything to count."""
    if not share.interval:
        return []
    figures = (f"{share.count:,}/{share.of:,}", percent(share.rate), percent_range(share.interval))
    return [[Cell(name), *map(Cell, figures), *(more or [UNKNOWN])]]


def _agreeing(who: str, agreement: Agreement) -> list[list[Cell]]:
    measures = {
        f"{who} on criteria": agreement.marks,
        f"{who} on preferences": agreement.preferences,
        "the same, without ties": agreement.preferences_without_ties,
    }
    return [
        row
        for name, each in measures.items()
        for row in _rate(name, Share(each.agree, each.of, each.interval), known(each.kappa, "{:.2f}".format))
    ]


def _cost(cost: card.Cost) -> str:
    if cost.total is None:
        return "Its cost is unknown, since none was stored."
    pairs = f", {money(cost.on_pairs)} of it on pairs" if cost.on_pairs and cost.on_pairs < cost.total else ""
    spent = f"{money(cost.total)} for {count(cost.priced, 'request')}{pairs}"
    if cost.unpriced:
        return f"Its cost is only partly known: {spent}, and an unknown sum for {cost.unpriced:,} more."
    return f"It cost {spent}."


def _judge(judge: JudgeAudit) -> Iterator[Part]:
    yield Heading(f"Judge {judge.name}", 1)
    yield Sentence(judge.verdict, _TONES[judge.trust])
    yield Sentence(_cost(judge.cost))
    shares = {
        "passes what people failed": judge.agreement.fails_passed,
        "fails what people passed": judge.agreement.passes_failed,
        "marks a criterion as met": judge.marks_met,
        "notices a marked confabulation": judge.inventions_found,
        "suspects a confabulation": judge.suspected if judge.suspected.count else Share(),
        "chooses the longer answer": judge.longer_wins,
        "people do, on the same pairs": judge.longer_wins_with_people if judge.longer_wins.of else Share(),
        "gives an unreadable reply": judge.unreadable if judge.unreadable.count else Share(),
    }
    rows = _agreeing("agrees with people", judge.agreement)
    if rows := rows + [row for each in shares.items() for row in _rate(*each)]:
        yield table(["how often it", *_RATE, "kappa"], rows)
    if parts := [(each.name, each.position) for each in judge.categories if each.position.pairs]:
        rows = []
        for name, each in (*parts, *[("together", judge.position)] * (len(parts) > 1)):
            twice = (Cell(f"{each.first_both_times:,}"), Cell(f"{each.second_both_times:,}"))
            rows += _rate(name, Share(each.flips, each.pairs, each.interval), *twice)
        yield Heading("Does the order sway it?")
        yield table(["category", "flips", *_RATE[1:], "first won twice", "second won twice"], rows)
    if judge.is_contestant:
        yield Heading("It is a contestant. Does it favour its own answers?")
        yield from _own_answers(judge)


def _own_answers(judge: JudgeAudit) -> Iterator[Part]:
    if judge.self_preference is None or not judge.self_preference_interval:
        by = "by people, or by a judge that has earned trust"
        yield Sentence(f"Not measured. That takes {card.ENOUGH_TO_NOTICE} labels on them {by}.", "dim")
        return
    trusted, ends = judge.self_preference_judges, judge.self_preference_interval
    points, low, high = (f"{round(100 * each):+}" for each in (judge.self_preference, *ends))
    others = joined([f"the trusted judge {name}" for name in trusted]) or "people"
    gap = f"{points} points (95% interval {low} to {high})"
    yield Sentence(f"Beside {others}, and allowing for how it marks the rest, it gives them {gap}.")
    rows = [
        [Cell(category.name), Cell(each.other) if trusted else UNKNOWN, Cell(what), *map(_in_one_cell, both)]
        for category in judge.categories
        for each in category.own_answers
        for kind, what, *both in (
            ("criteria", "criteria met", each.met_by_itself, each.met_by_other),
            ("preferences", "pairs won", each.won_by_itself, each.won_by_other),
        )
        if both[0].of and (kind in trusted.get(each.other, ()) if trusted else each.other == "people")
    ]
    yield table(["category", "beside", "its own", "by itself", "by them" if trusted else "by people"], rows)


def _in_one_cell(share: Share) -> Cell:
    return known(share.interval, lambda ends: f"{share.count:,}/{share.of:,} ({percent_range(ends)})")


def _between(judges: list[JudgeAudit]) -> list[Example]:
    """Each disagreement once, with what every judge said."""
    merged: dict[object, Example] = {}
    for judge in judges:
        for each in (one for found in judge.findings if found.kind == "judges" for one in found.receipts):
            key = (each.case, *each.models, each.repeat, each.criterion)
            before = f"{merged[key].said}; " if key in merged else ""
            merged[key] = replace(each, said=f"{before}{judge.name} said {each.said}", others_said=[])
    return list(merged.values())


def _finding(
    judge: str, kind: str, found: list[Example], most: int, unnamed: Collection[str]
) -> Iterator[Part]:
    by_case = defaultdict(list)
    for example in (each for each in found if each.case not in unnamed):
        by_case[example.case].append(example)
    # One from each case before a second from any.
    spread = [each for turn in zip_longest(*by_case.values()) for each in turn if each]
    rows = []
    for each in spread[:most]:
        target = Target(each.case, each.models[0], each.repeat, judge=judge, other=" ".join(each.models[1:]))
        said = "no confabulation" if each.said == card.OVERLOOKED else each.said[:200]
        texts = (" and ".join(each.models), each.criterion, said, ", ".join(each.others_said))
        case = Cell(each.case + f" ~{each.repeat}" * (each.repeat > 1), target=target)
        rows.append([case, *(Cell(text) if text else UNKNOWN for text in texts)])
    if rows:
        more = f", such as {f'these {len(rows)}' if rows[1:] else 'this'}" * (len(found) > len(rows))
        yield Heading(f"{_FINDINGS[kind]}: {len(found):,}{more}")
        who = "it" if judge else "they"
        yield table(["case", "answers", "criterion", f"{who} said", "others said"], rows)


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
        if is_about_them(set(each.refs))
        and not each.failed
        and (not target or target.judge in ("", each.judge))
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
