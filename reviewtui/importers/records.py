"""Our own records, as `export --format jsonl` writes them or a script does."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from reviewtui.answers.turns import content_text
from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.cases.parse import clean_name, name_fault
from reviewtui.cases.settings import Thresholds, read_settings
from reviewtui.cases.setups import OUTDATED
from reviewtui.cases.shared import Shared
from reviewtui.cases.write import to_yaml
from reviewtui.checks.verdict import Verdict
from reviewtui.errors import InputError, did_you_mean
from reviewtui.files.json_rows import JsonRow
from reviewtui.importers.batch import Batch, checked_repeat, make_answer
from reviewtui.importers.chats import checked_messages, texts_in
from reviewtui.records import (
    CheckResult,
    Confabulation,
    Failure,
    Hedge,
    Label,
    Mark,
    Message,
    Note,
    Overrule,
    Preference,
    Receipt,
    Ref,
    Reveal,
    answer_hash,
    hash_for_wording,
)
from reviewtui.store.evidence import without_waiver
from reviewtui.text import listing, one_line

_Name = str | int | float
_Amount = Annotated[float, Meta(ge=0, le=1e15)]
_Count = Annotated[int, Meta(ge=0, le=10**15)]
_LABELS: dict[str, type[Label]] = {
    "mark": Mark,
    "preference": Preference,
    "confabulation": Confabulation,
    "hedge": Hedge,
    "note": Note,
    "reveal": Reveal,
    "overrule": Overrule,
}
TYPES = ("category", "case", "answer", "failure", *_LABELS, "receipt")


class _Subject(Struct):
    """The case and the answers that a record is about, and who gave it."""

    case: _Name
    repeat: int | None = None
    model: _Name | None = None
    hash: str | None = None
    first: _Name | None = None
    second: _Name | None = None
    first_hash: str | None = None
    second_hash: str | None = None
    reviewer: _Name | None = None
    judge: _Name | None = None


class _Check(Verdict, frozen=True):
    waived: tuple[str, ...] = ()
    grader: int = 1
    definition: str = ""


class _Overrule(Struct):
    check: str | int | float
    passed: bool | None
    reason: str | None = None
    definition: str | None = None


class _Answer(Struct):
    text: str | None = None
    messages: list[Message] | None = None
    checks: list[_Check] | None = None
    reasoning: str | None = None
    prompt_hash: str | None = None
    finish_reason: str | None = None
    cost: _Amount | None = None
    latency_ms: _Amount | None = None
    first_token_ms: _Amount | None = None
    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    settings: dict[str, Any] | None = None
    served_by: str | None = None
    ran_at: str | None = None
    setup: str | None = None
    time_limit: _Amount | None = None
    agent: str | None = None
    trial: str | None = None


_ALWAYS_ALLOWED = ("type", "name", "outcome", "score", "suspects")
_SHAPES: dict[str, type[Struct]] = {"category": Thresholds, "answer": _Answer, "failure": Failure, **_LABELS}


def _type_of(row: JsonRow) -> str:
    return str(row.data["type"]).strip().lower() if row.has("type") else ""


def recognises(rows: list[JsonRow]) -> bool:
    def is_record(row: JsonRow) -> bool:
        return _type_of(row) in TYPES and (row.has("case") or _type_of(row) in ("case", "category"))

    return any(map(is_record, rows[:100]))


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    named = {str(row.data[key]) for row in rows for key in ("model", "first", "second") if row.has(key)}
    batch.require_one_model(str(path), named - {"None"})
    # Categories and cases first, so that the order of the lines does not matter.
    for row in sorted(rows, key=lambda row: {"category": 0, "case": 1}.get(_type_of(row), 2)):
        with batch.reporting():
            kind = _type_of(row)
            if kind not in TYPES:
                raise InputError(
                    row.where,
                    f"a record's 'type' must be one of {', '.join(TYPES)}.{did_you_mean(kind, TYPES)}",
                )
            if kind == "case":
                _case(row, path, batch)
            elif kind == "category":
                _category(row, batch)
            else:
                _about_a_case(row, kind, batch)
            _warn_of_unknown_keys(row, kind, batch)


def _warn_of_unknown_keys(row: JsonRow, kind: str, batch: Batch) -> None:
    """Warns of a record's unknown keys. A case's are checked as its file's are."""
    if shape := _SHAPES.get(kind):
        known = {*_ALWAYS_ALLOWED, *_Subject.__struct_fields__, *shape.__struct_fields__}
        known |= {"overrule": {"definition"}, "category": {*Shared.__struct_fields__}}.get(kind, set())
        for key in sorted(row.data.keys() - known):
            batch.warn_once(
                row.where, f"the {kind}'s key '{key[:40]}' is not read.{did_you_mean(key, known)}"
            )


def _case(row: JsonRow, path: Path, batch: Batch) -> None:
    data = {name: value for name, value in row.data.items() if name != "type" and value is not None}
    if not texts_in([data.get("id")]):
        raise InputError(row.where, "the case has no 'id'.")
    data |= {"id": batch.case_id(data["id"]), "category": batch.category(data.get("category"), path.stem)}
    for link in {"was", "variant_of"} & data.keys():
        ids = data[link]
        data[link] = list(map(batch.case_id, ids)) if isinstance(ids, list) else batch.case_id(ids)
    batch.refused.add(data["id"])
    shared = batch.shared.get(category_key(data["category"]), Shared())
    batch.add_case(row.where, shared.given_to(batch.valid_case(row.where, data)))
    batch.refused.discard(data["id"])


def _category(row: JsonRow, batch: Batch) -> None:
    limits = row.as_a(Thresholds)
    name = clean_name(given) if isinstance(given := row.data.get("name"), str) else ""
    if name_fault(name) or limits.fault:
        raise InputError(row.where, limits.fault or f"the category's 'name' {name_fault(name)}.")
    texts = {key: row.data.get(key) for key in Shared.__struct_fields__}
    found = read_settings(to_yaml({"categories": {name: texts}}))
    if faults := [each.message for each in found.problems if not each.warning]:
        raise InputError(row.where, " ".join(faults))
    batch.thresholds[name] = limits
    batch.shared |= found.shared


def _about_a_case(row: JsonRow, kind: str, batch: Batch) -> None:
    subject = row.as_a(_Subject)
    case_id = batch.case_id(subject.case)
    if case_id in batch.refused:
        return
    if (case := batch.known(case_id)) is None:
        raise InputError(row.where, f"no case has the id '{case_id}'. Add a record of type 'case' for it.")
    repeat = checked_repeat(row.where, 1 if subject.repeat is None else subject.repeat)

    def ref(model: _Name | None, text_hash: str | None) -> Ref:
        """The answer that a record means: with no hash, the current text."""
        return Ref(batch.model(row.where, model), repeat, text_hash or "")

    if kind == "answer":
        _answer(row, case, ref(subject.model, subject.hash), batch)
        return
    if kind == "failure":
        cause, trial = (str(row.data.get(name) or "") for name in ("cause", "trial"))
        batch.add_failure(row.where, case, ref(subject.model, "").model, repeat, cause or "No answer.", trial)
        return
    by = clean_name(str(subject.reviewer if subject.judge is None else subject.judge))
    if (subject.reviewer is None) == (subject.judge is None) or name_fault(by):
        raise InputError(row.where, "name either its 'reviewer' (a person) or its 'judge' (a model).")
    fields = {
        name: value for name, value in row.data.items() if value is not None or name in ("met", "winner")
    }
    judge = by if kind == "receipt" else subject.judge is not None
    fields |= {"type": kind, "n": 0, "at": "", "by": by, "judge": judge}
    if kind == "preference" or subject.second is not None:
        if len({clean_name(str(each)) for each in (subject.first, subject.second) if each is not None}) < 2:
            raise InputError(row.where, "'first' and 'second' must name two different models.")
        fields["ref"] = ref(subject.first, subject.first_hash)
        fields["second"] = ref(subject.second, subject.second_hash)
    else:
        fields["ref"] = ref(subject.model, subject.hash)
    for word in {"criterion", "winner"} & fields.keys():
        fields[word] = fields[word].strip() if isinstance(fields[word], str) else fields[word]
    if kind == "overrule":
        given = row.as_a(_Overrule)
        if subject.judge is not None:
            raise InputError(row.where, "only a 'reviewer' (a person) can overrule a check.")
        check = _check_hash(row.where, given, case)
        fields |= {"check": check, "passed": given.passed, "reason": (given.reason or "").strip()}
    whole = JsonRow(row.where, fields)
    record = whole.as_a(Receipt) if kind == "receipt" else whole.as_a(_LABELS[kind])
    batch.add_record(row.where, case, record)


def _answer(row: JsonRow, case: Case, ref: Ref, batch: Batch) -> None:
    facts = asdict(given := row.as_a(_Answer))
    messages = checked_messages(row.where, facts.pop("messages") or ())
    replies = [content_text(each.get("content")) for each in messages if each["role"] == "assistant"]
    del facts["text"], facts["checks"]
    if given.text is None and not replies:
        raise InputError(
            row.where, "the answer has no 'text'. A request that failed is a record of type 'failure'."
        )
    text = replies[-1] if given.text is None else given.text
    if row.data.get("outcome") == "stale" and given.prompt_hash in (None, case.prompt_hash, *case.prompt_was):
        facts["setup"] = OUTDATED  # Its model's entry has changed, and this workspace may have none to tell.
    text_hash = answer_hash(text, messages)
    is_exported = ref.hash in (text_hash, hash_for_wording(text_hash, given.prompt_hash))
    answer = make_answer(
        row.where, ref.model, ref.repeat, text, messages=messages, is_split=is_exported, **facts
    )
    batch.add_answer(row.where, case, replace(answer, ref=ref) if is_exported else answer)
    # A result holds only for the very text and the very check that gave it.
    commands = {case.check_hash(check): check.value for check in case.checks}
    for check in given.checks or () if is_exported else ():
        if check.definition and check.status != "not_run":
            result: dict[str, Any] = asdict(check) | {"command": commands.get(check.definition, "")}
            taken = CheckResult(ref=ref, check=result.pop("definition"), **result)
            batch.add_record(row.where, case, without_waiver(taken))


def _check_hash(where: str, given: _Overrule, case: Case) -> str:
    """The hash of the check that an overrule names, since the store knows a check only by its hash."""
    names = {case.check_hash(check): one_line(check.label).strip() for check in case.checks}
    name = one_line(str(given.check)).strip()
    named = [each for each in names if names[each] == name]
    if not named:
        known = listing([f"'{each}'" for each in names.values()]) if names else "none"
        hint = did_you_mean(name, names.values()) or f" Its checks: {known}."
        raise InputError(where, f"the case '{case.id}' has no check '{name}'.{hint}")
    if given.definition and given.definition not in named:
        raise InputError(
            where,
            f"the check '{name}' has changed since it was overruled, so the overrule is left out. "
            "Without its 'definition', it applies to the check as it is now.",
        )
    if named[1:] and not given.definition:
        raise InputError(
            where, f"several checks are named '{name}'. Give the 'definition' of one: {', '.join(named)}."
        )
    return given.definition or named[0]
