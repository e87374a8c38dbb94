"""A table's rows as one entry for each answer, once it is settled what each column holds."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from string import ascii_uppercase
from typing import Any, NamedTuple

from msgspec.structs import replace

from reviewtui.answers.turns import content_text
from reviewtui.cases.model import Case
from reviewtui.cases.parse import clean_name
from reviewtui.files.json_rows import JsonRow
from reviewtui.importers.batch import ImportOptions, id_text
from reviewtui.importers.chats import asked_in
from reviewtui.importers.tables.cells import decoded, messages_in, options_in, replies_in, with_options
from reviewtui.importers.tables.columns import (
    ABSENT,
    OPTION,
    RUN,
    Roles,
    Sample,
    cell_at,
    column_key,
    named,
    value_at,
)
from reviewtui.importers.tables.values import cause_of_failure
from reviewtui.text import JsonObject, as_object


class TableEntry(NamedTuple):
    """One model's cell in one row, with the row's other cells under our names."""

    where: str
    row: JsonObject
    cells: dict[str, Any]
    case_id: str
    model: str  # With its conditions, if those make contestants.
    asked: Case
    case: Case  # As contestants share it, whose wordings may differ.
    condition: str  # Its conditions that make categories.
    run: str  # Its cells that tell separate requests apart.

    @property
    def case_key(self) -> Hashable:
        return self.case_id or (self.case.prompt, self.case.system, self.case.follow_ups, self.condition)


def entries_of(
    rows: list[JsonRow], roles: Roles, sample: Sample, options: ImportOptions, *, is_agent: bool
) -> list[TableEntry]:
    entries, roles = [], {ours: paths for ours, paths in roles.items() if paths}
    runs = [*(name for name in sample.header if RUN.fullmatch(column_key(name))), *roles.get("repeats", ())]
    answers, models = roles.get("answer", ("",)), roles.get("model", ())
    prompt, error = "".join(roles.get("prompt", ())), "".join(roles.get("error", ()))
    is_one_chat, is_whole = prompt in roles.get("answer", ()), prompt and not named("prompt", [prompt])
    names, labels = _model_names(answers), _labels(roles.get("options", ()))

    def joined(data: JsonObject, ours: str, sign: str) -> str:
        texts = (content_text(cell_at(data, path)) for path in roles.get(ours, ()))
        return sign.join(filter(str.strip, texts))

    for where, data in ((row.where, as_object(row.data)) for row in rows if row.data):
        cells = {ours: cell_at(data, paths[0]) for ours, paths in roles.items()}
        cells |= {ours: joined(data, ours, "\n\n") for ours in ("context", "input", "repeats")}
        cells["prompt"] = None if not prompt or (asked := sample.at(data, prompt)) is ABSENT else asked
        if len(labels) > 1:
            cells["options"] = {label: cell_at(data, path) for label, path in labels.items()}
        if "repeats" in roles:
            cells.pop("repeat", None)
        # A whole conversation ends in a reply, which was not part of what the model was asked.
        if is_whole and (chat := messages_in(cells["prompt"])) and chat[-1]["role"] == "assistant":
            cells["prompt"] = chat[:-1]
        condition, setup = (clean_name(joined(data, ours, "/")) for ours in ("categories", "contestants"))
        case_id = id_text(cells.get("id"))
        case_id += f"-{condition}" * bool(case_id and condition)
        run = str([cell_at(data, path) for path in runs])
        # Not every model need have answered.
        given = [each for each in enumerate(answers) if value_at(data, each[1]) is not ABSENT]
        for at, path in given or [(0, answers[0])]:
            own = cells | {"answer": sample.at(data, path), "column": path, "setup": setup}
            if len(models) == len(answers):
                own["model"] = cell_at(data, models[at])
            elif names:  # One column of models beside several of answers is most likely each row's base.
                own["model"] = "/".join(filter(None, (joined(data, "model", "/"), names[at])))
            own["model"] = clean_name(content_text(own.get("model")))
            if cause := cause_of_failure(error, own.get("error"), cell_at(data, path)):
                own |= {"answer": None, "error": cause}
            own |= _from_lists(own["prompt"], own["answer"], path.endswith("s"), is_paired=len(models) > 1)
            asked = _asked(own, is_agent, is_one_chat or "turns" in own)
            entries.append(TableEntry(where, data, own, case_id, "", asked, asked, condition, run))
    entries = _with_models(entries, options.model)
    if not roles.keys() & {"id", "prompt"}:
        return _numbered(entries, str(options.category))
    return _with_shared_cases(entries) if "contestants" in roles else entries


def _labels(paths: tuple[str, ...]) -> dict[str, str]:
    """The columns of options by their labels: those in their names, or else A, B and so on."""
    own = {
        (each[1] or each[2]).upper(): path for path in paths if (each := OPTION.fullmatch(column_key(path)))
    }
    return own if len(own) == len(paths) else dict(zip(ascii_uppercase, paths, strict=False))


def _model_names(answers: tuple[str, ...]) -> list[str]:
    """Several answer columns' names as models', without the steps that all their paths share."""
    names, shared = [], set.intersection(*(set(path.split(".")) for path in answers))
    for steps in (path.split(".") for path in answers if answers[1:]):
        while len(steps) > 1 and steps[-1] in shared and not steps[-1][:1].isdigit():
            steps.pop()
        while len(steps) > 1 and steps[0] in shared and not steps[0][-1:].isdigit():
            steps.pop(0)
        names.append(".".join(steps))
    return names


def _from_lists(prompt: Any, answer: Any, is_plural: bool, *, is_paired: bool) -> dict[str, Any]:
    """What lists make of a row: a conversation if each prompt has its reply, and else several replies.

    A list that is spelled as text may be just that text, unless its column is plural or one of a pair.
    """
    turns, replies = (decoded(prompt), decoded(answer)) if is_plural or is_paired else (prompt, answer)
    if not isinstance(turns, list) or not turns or not all(isinstance(each, str) for each in turns):
        return {"answer": replies} if is_plural and isinstance(replies, list) and replies_in(replies) else {}
    if not isinstance(replies, list) or not all(isinstance(each, str | None) for each in replies):
        return {"prompt": turns} if len(turns) == 1 else {}
    if len(turns) != len(replies) or len(turns) == 1:
        return {"prompt": turns, "answer": replies}
    chat = []
    for turn, reply in zip(turns, replies, strict=True):
        chat += [{"role": "user", "content": turn}, {"role": "assistant", "content": reply}]
    return {"turns": chat, "answer": None if None in replies else chat}


def _with_models(entries: list[TableEntry], name: str | None) -> list[TableEntry]:
    """Gives each its contestant. Of spellings that differ only in case, the same one wins in any order."""
    spellings = {each.casefold(): each for each in sorted({entry.cells["model"] for entry in entries})}
    for at, entry in enumerate(entries):
        entry.cells["model"] = spellings[entry.cells["model"].casefold()]
        model, setup = name or entry.cells["model"], entry.cells["setup"]
        entries[at] = entry._replace(model=f"{model}/{setup}" if model and setup else model)
    return entries


def _numbered(entries: list[TableEntry], category: str) -> list[TableEntry]:
    """Gives each model's nth row the id <category>-n, where nothing else tells the cases apart."""
    seen, numbers = Counter[str](), []
    for entry in entries:
        seen[entry.model] += 1
        numbers.append(seen[entry.model])
    # Unequal counts show that the models' rows do not line up.
    order = numbers if len(set(seen.values())) == 1 else range(1, len(entries) + 1)
    return [entry._replace(case_id=f"{category}-{n}") for entry, n in zip(entries, order, strict=True)]


def _with_shared_cases(entries: list[TableEntry]) -> list[TableEntry]:
    """A condition may word a case in its own way. Its contestants meet under the shortest wording."""
    wordings: dict[str, dict[str, Case]] = defaultdict(dict)
    for entry in entries:
        wordings[entry.case_id or entry.asked.prompt].setdefault(entry.cells["setup"], entry.asked)
    shared = {key: min(known.values(), key=lambda each: len(each.prompt)) for key, known in wordings.items()}
    for key in (key for key, known in wordings.items() if len({each.system for each in known.values()}) > 1):
        shared[key] = replace(shared[key], system=None)
    for at, entry in enumerate(entries):
        if entry.asked == wordings[key := entry.case_id or entry.asked.prompt][entry.cells["setup"]]:
            entries[at] = entry._replace(case=shared[key])
    return entries


def _asked(cells: dict[str, Any], is_agent: bool, is_one_chat: bool) -> Case:
    """The case that a row asks, still without id or category."""
    given = cells.get("turns", cells["answer"]) if is_one_chat else cells["prompt"]
    if (chat := messages_in(given)) and is_one_chat:
        first = next((at for at, each in enumerate(chat) if each["role"] == "user"), len(chat))
        reply = next((at for at in range(first, len(chat)) if chat[at]["role"] == "assistant"), len(chat))
        last = max((at for at, each in enumerate(chat) if each["role"] == "assistant"), default=0)
        later = [] if is_agent else [each for each in chat[reply:last] if each["role"] == "user"]
        opening = [each for each in chat[:reply] if each["role"] != "assistant"]
        asked = replace(asked_in(opening), follow_ups=tuple(asked_in([each]).prompt for each in later))
    elif chat:
        asked = asked_in(chat)
    else:
        parts = [None if given is ABSENT else given, cells["input"]]
        if isinstance(given, list) and all(isinstance(each, str) for each in given):
            parts[:1] = given
        asked = Case("", "", "\n\n".join(filter(None, map(content_text, parts))))
    if (prompt := asked.prompt).strip():
        in_context = "\n\n".join(filter(None, (cells["context"].strip(), prompt)))
        prompt = with_options(in_context, options_in(cells.get("options")))
    return replace(asked, prompt=prompt, system=asked.system or content_text(cells.get("system")) or None)
