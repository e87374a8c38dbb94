"""The current state as data: JSON Lines records that 'import' reads back, and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

import msgspec

from reviewtui.cases.model import Check
from reviewtui.cases.settings import Settings
from reviewtui.cases.write import case_data, shared_data
from reviewtui.records import (
    Answer,
    CheckResult,
    Confabulation,
    Failure,
    Label,
    Mark,
    Note,
    Overrule,
    Preference,
    Receipt,
    Ref,
)
from reviewtui.scoring.faults import faults_of
from reviewtui.scoring.outcomes import outcome_of
from reviewtui.store.evidence import Evidence
from reviewtui.text import JsonObject, one_line, visible

_FINDINGS = (
    *("why", "cause", "tests", "messages", "waived"),
    *("rests_on_tests", "readings", "edit", "basis", "grader"),
)


def export_records(evidence: Iterable[Evidence], settings: Settings) -> Iterator[JsonObject]:
    categories = set()
    for each in evidence:
        category = each.case.category
        limits = settings.thresholds(category)
        if category not in categories:
            categories.add(category)
            if given := msgspec.to_builtins(limits) | shared_data(settings.shared_in(category)):
                yield {"type": "category", "name": category, **given}
        yield {"type": "case", **case_data(each.case)}
        for _, answer in sorted(each.stored.items()):
            yield _answer(each, answer, limits.pass_at)
        if each.composed:
            yield {"type": "answer", **_about(each, each.composed.ref, None), **_own_fields(each.composed)}
        for _, failure in sorted(each.failures.items()):
            yield {"type": "failure", **_place(each, failure.ref), **_own_fields(failure)}
        for judge in (False, True):
            yield from (
                _label(each, label) for label in each.labels(Label, judge=judge) if _still_counts(each, label)
            )
        for receipt in each.receipts.values():
            if all(_is_exported(each, ref) for ref in receipt.refs):
                about = _about(each, receipt.ref, receipt.second)
                yield {"type": "receipt", **about, **_own_fields(receipt, "second")}


def _place(evidence: Evidence, ref: Ref) -> JsonObject:
    return {"case": evidence.case.id, "model": ref.model, "repeat": ref.repeat}


def _about(evidence: Evidence, first: Ref, second: Ref | None) -> JsonObject:
    """The exact text, or the two, that a record is about."""
    if second is None:
        return {**_place(evidence, first), "hash": first.hash}
    models = {"first": first.model, "second": second.model, "repeat": first.repeat}
    return {"case": evidence.case.id, **models, "first_hash": first.hash, "second_hash": second.hash}


def _own_fields(record: Answer | Failure | Label | Receipt, *internal: str) -> JsonObject:
    row: JsonObject = msgspec.to_builtins(record)
    return {name: value for name, value in row.items() if name not in ("type", "n", "at", "ref", *internal)}


def _check(evidence: Evidence, ref: Ref, check: Check) -> JsonObject:
    result = evidence.result(ref, check) or CheckResult(ref=ref, check="", status="not_run")
    fields = {name: getattr(result, name) for name in ("status", "output", "exit_code", "blocks")}
    if result.status != "not_run":
        fields |= {name: msgspec.to_builtins(value) for name in _FINDINGS if (value := getattr(result, name))}
    return {"name": check.label, **fields, "definition": evidence.case.check_hash(check)}


def _answer(evidence: Evidence, answer: Answer, pass_at: float) -> JsonObject:
    outcome = outcome_of(evidence, answer, pass_at)
    return {
        "type": "answer",
        **_about(evidence, answer.ref, None),
        **_own_fields(answer, "replaces"),
        "outcome": outcome.name,
        "score": outcome.score,
        "checks": [_check(evidence, answer.ref, check) for check in evidence.case.checks],
        "suspects": [{"text": text, "why": why} for text, why in evidence.suspected(answer.ref)],
    }


def _is_exported(evidence: Evidence, ref: Ref) -> bool:
    """A stale answer keeps its labels, which count again if the change is taken back."""
    stale = evidence.stale.get((ref.model, ref.repeat))
    return evidence.is_current(ref) or (stale is not None and stale.ref == ref)


def _still_counts(evidence: Evidence, label: Label) -> bool:
    is_exported = _is_exported(evidence, label.ref)
    if isinstance(label, Preference):
        return is_exported and _is_exported(evidence, label.second)
    if isinstance(label, Mark) and not label.judge:
        return is_exported and any(each.text == label.criterion for each in evidence.case.criteria)
    if isinstance(label, Overrule):
        return is_exported and evidence.check_of(label) is not None
    # A confabulation outlives its answer, and takes its note along.
    return is_exported or bool(evidence.labels(Confabulation, label.ref))


def _label(evidence: Evidence, label: Label) -> JsonObject:
    fields = _own_fields(label, "by", "judge", "second")
    place = _about(evidence, label.ref, label.second if isinstance(label, Preference) else None)
    if isinstance(label, Preference):
        fields["blind"] = label.blind
    if isinstance(label, Confabulation):
        fields["note"] = evidence.note_on(label)
    if isinstance(label, Overrule) and (check := evidence.check_of(label)):
        fields |= {"check": check.label, "definition": label.check}
    author = {"judge" if label.judge else "reviewer": label.by}
    return {"type": label.__struct_config__.tag, **place, **fields, **author}


# One row for each answer, as CSV that a spreadsheet cannot be made to run.

_FACTS = ("finish_reason", "cost", "latency_ms", "input_tokens", "output_tokens")
_HEADER = (
    *("case", "category", "model", "repeat", "outcome", "score", "checks_passed", "checks_failed"),
    *("checks_not_run", "criteria_met", "criteria_missed", "criteria_pending", "hedged", "confabulations"),
    *("notes", *_FACTS, "prompt", "answer", "overrules", "checks_unsure", "why_failed", "why_confabulated"),
)
_FORMULA = re.compile(r"['\s]*[-=+@]|[\t\r]")


def csv_lines(evidence: Iterable[Evidence], settings: Settings) -> Iterator[str]:
    yield _line(_HEADER)
    for each in evidence:
        for _, answer in sorted(each.stored.items()):
            yield _line(_cells(each, answer, settings.thresholds(each.case.category).pass_at))


def _line(cells: Iterable[object]) -> str:
    def inert(text: str) -> str:
        text = visible(text.replace("\r\n", "\n"))
        return f"'{text}" if _FORMULA.match(text) else text

    line = io.StringIO()
    # Quoting all text keeps a semicolon from starting a cell where that is the separator.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
        inert(each) if isinstance(each, str) else each for each in cells
    )
    return line.getvalue()


def _cells(evidence: Evidence, answer: Answer, pass_at: float) -> Iterator[object]:
    case, ref, outcome = evidence.case, answer.ref, outcome_of(evidence, answer, pass_at)
    yield from (case.id, case.category, ref.model, ref.repeat, outcome.name)
    yield None if outcome.score is None else round(outcome.score, 1)
    yield from map(outcome.checks.count, ("passed", "failed", "not_run"))
    met, missed = map(outcome.criteria.count, ("met", "missed"))
    yield from (met, missed, len(outcome.criteria) - met - missed, int(outcome.hedged))
    yield "\n".join(dict.fromkeys(mark.quote for mark in evidence.labels(Confabulation, ref)))
    yield "\n".join(note.text for note in evidence.labels(Note, ref))
    yield from (getattr(answer, name) for name in _FACTS)
    yield from (case.prompt, answer.text)
    rulings = ((check.label, evidence.ruling(ref, check)) for check in case.checks)
    yield "\n".join(f"{name}: {each.words}; {reason}" for name, each in rulings for reason in each.reasons)
    yield outcome.checks.count("unsure")
    yield "\n".join(fault.sentence for fault in faults_of(evidence, ref))
    yield why_confabulated(evidence.labels(Confabulation, ref))


def why_confabulated(marks: Iterable[Confabulation]) -> str:
    """A line for each quote, with why it is false."""
    lines = (f"“{one_line(each.quote)}”{each.why and f': {one_line(each.why)}'}" for each in marks)
    return "\n".join(sorted(set(lines)))
