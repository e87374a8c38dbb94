"""The rules by which a table is plainly understood. Each that it breaks is a doubt for the user."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.cells import are_options, cell_text, decoded, messages_in
from reviewtui.importers.tables.choosing import WRITTEN, Columns
from reviewtui.importers.tables.columns import CONDITIONS, RUN, Sample, cell_at, column_key, is_within, named
from reviewtui.importers.tables.entries import TableEntry
from reviewtui.importers.tables.values import error_columns
from reviewtui.text import listing, one_line

# A name with one of these words is worth a question. It is never reason enough to read the column.
_WORDS = {
    "prompt": "prompts?|questions?|instructions?|query|inputs?|problem|task|user",
    "answer": WRITTEN,
    "reference": "answers?|solution|gold|golden|truth|true|expected|correct|references?|ref|label|target|gt",
    "options": "options?|choices?|endings|candidates",
    "model": "model|llm|engine",
}
_OFTEN_GOLD = ("answer", "answers", "output")  # Data sets keep their gold under these names too.
_VERDICTS = {"", "true", "false", "0", "1", "0.0", "1.0"}
# Any two requests differ in these, so they show neither repeats nor conditions.
_STAMP = re.compile("timestamp|(request|response|trace)id|uuid")
_SAMPLED_CASES = 50


class Doubt(NamedTuple):
    field: str
    says: str
    paths: Iterable[str]
    # The ways to settle it, each with its columns by field, or with other options. The first is proposed.
    ways: list[dict[str, Any]]
    # With nobody to ask, a note lets the import go on. For a need, no way is taken until the user chooses.
    kind: Literal["note", "question", "need"] = "question"


def quoted(paths: Iterable[str]) -> str:
    return listing([f"'{each}'" for each in paths], 4)


def akin(ours: str, paths: Iterable[str]) -> list[str]:
    """The paths whose own name has a word for the field."""

    def is_akin(path: str) -> bool:
        name = re.sub(r"(\.([-*\d]+|text|content))+$", "", path).rpartition(".")[2]
        words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
        if any(re.fullmatch(_WORDS[ours], each) for each in words) and (ours == "model" or words[-1] != "id"):
            return True
        return ours == "answer" and bool(MODEL_FAMILY.search(path))

    return list(filter(is_akin, paths))


def _doubt(ours: str, says: str, paths: Iterable[str], proposed: Iterable[str]) -> Doubt:
    ways = [{ours: found}] if (found := tuple(proposed)) else []
    return Doubt(ours, says, paths, ways, "question" if ways else "need")


def _longest(sample: Sample, paths: Iterable[str]) -> list[str]:
    return sorted(filter(sample.is_text, paths), key=lambda path: -sample.length(path))


def _asking(sample: Sample, paths: list[str]) -> list[str]:
    """The path to propose as the prompt. A setting, such as prompt_style, is no prose."""
    prose = [path for path in paths if sample.is_prose(path) or sample.has_spoken(path, "user")]
    varied = [path for path in prose if len(set(sample.texts(path))) > 1] or prose
    return (akin("prompt", varied) or varied)[:1]


def _replying(columns: Columns, paths: list[str]) -> list[str]:
    """The paths to propose as answers: those whose names suggest one, or else the longest."""
    sample, prompt = columns.sample, columns.of("prompt") or _asking(columns.sample, paths)
    texts = [path for path in paths if path not in prompt and "*" not in path] or paths
    chats = [path for path in (*prompt, *paths) if sample.has_spoken(path, "assistant")]
    if not (found := _longest(sample, akin("answer", texts))) or columns.of("model"):
        return (found or chats or _longest(sample, texts))[:1]
    return [path for path in texts if path in found and 4 * sample.length(path) > sample.length(found[0])]


def name_doubts(columns: Columns) -> Iterator[Doubt]:
    for ours in ("answer", "prompt", "id", "model", "reference"):
        if (found := columns.rivals.get(ours, []))[1:]:
            own = [path for path in found if column_key(path) not in _OFTEN_GOLD] or found
            own = sorted(own, key=len, reverse=True) if ours == "reference" else own
            yield _doubt(ours, f"{quoted(found)} could each hold the {ours}.", found, own[:1])


def content_doubts(columns: Columns) -> Iterator[Doubt]:
    sample, chosen, free = columns.sample, columns.chosen, columns.unread(columns.sample.paths)
    answer, prompt = ("".join(columns.of(ours)[:1]) for ours in ("answer", "prompt"))
    if not answer and "answer" not in chosen:
        yield _doubt("answer", "No column is named as the answer.", (), _replying(columns, free))
    if not prompt and "prompt" not in chosen and (found := _asking(sample, free)):
        yield _doubt("prompt", "No column is named as the prompt.", (), found)
    for ours, path in (("answer", answer), ("prompt", prompt)):
        if ours not in chosen and _holds_json(columns, path, ours):
            found = _inside(sample, path, ours) if len(columns.of(ours)) == 1 else []
            says = f"'{path}' holds JSON. The {ours} may be a part of it."
            yield _doubt(ours, says, [path], found or columns.of(ours))
    # What the prompt or the answer holds already is no news.
    news = [path for path in free if not any(sample.holds(each, path) for each in (prompt, answer) if each)]
    if answer and "answer" not in chosen:
        yield from _about_rivals(columns, answer, [path for path in news if not sample.is_json(path)])
    yield from _about_the_case(columns, [path for path in free if not sample.holds(prompt, path)])


def _holds_json(columns: Columns, path: str, ours: str) -> bool:
    """A list that is spelled as text may be just that text, and a list of prompts one prompt."""
    sample, cells = columns.sample, columns.sample.filled(path)
    lists = [each for each in cells if isinstance(decoded(each), list) and not messages_in(each)]
    is_spelled = 2 * sum(isinstance(each, str) for each in lists) > len(cells)
    is_unclear = (is_spelled and path[-1:] != "s") or (
        ours == "prompt" and any(decoded(each)[1:] for each in lists)
    )
    has_turns = columns.of("model")[1:] and sample.inside("".join(columns.of("prompt")))
    return sample.is_json(path) or (is_unclear and not has_turns)


def _inside(sample: Sample, path: str, ours: str) -> list[str]:
    """The path into a column's JSON that is proposed for the field."""
    if sample.inside(path) == [f"{path}.0"] and sample.is_text(f"{path}.0"):
        return [f"{path}.0"]
    inner = [each for each in sample.paths if each.startswith(f"{path}.")]
    inner = [each for each in inner if 2 * len(sample.filled(each)) > len(sample.filled(path))]
    texts = [each for each in inner if sample.is_prose(each) or each.endswith(("text", "content"))]
    return _longest(sample, texts)[:1] if ours == "answer" else _asking(sample, inner)


def _about_rivals(columns: Columns, answer: str, unread: list[str]) -> Iterator[Doubt]:
    """Asks if another column could be the reply itself, another model's, or a part of the question."""
    sample, (gold, prompt) = columns.sample, ("".join(columns.of(ours)) for ours in ("reference", "prompt"))
    # If the answer may be the gold, the reply may be called anything.
    may_be_gold = column_key(answer) in _OFTEN_GOLD and not gold
    before = {*takewhile(lambda name: not is_within(answer, name), sample.header)} if prompt else set()
    spared = {*named("context", unread), *error_columns(unread)}

    def is_rival(path: str) -> bool:
        agreed = sum(a == b != "" for a, b in zip(sample.texts(path), sample.texts(answer), strict=True))
        if akin("answer", [path]) and (sample.is_text(path) or agreed):
            return may_be_gold or not columns.is_picked(path, answer)
        if sample.is_prose(path):
            # What a model was given tends to stand before its reply, and remarks on the reply after it.
            is_given = path in before and 2 * sample.length(path) > sample.length(prompt)
            if is_given or akin("prompt", [path]) or sample.length(path) > sample.length(answer):
                return True
            return may_be_gold and not columns.of("model")
        return may_be_gold and 4 * agreed > len(sample.filled(answer)) > 1

    if rivals := [path for path in unread if path not in spared and is_rival(path)]:
        replies = _replying(columns, akin("answer", rivals))
        is_likelier = replies and (may_be_gold or columns.is_picked(answer, replies[0]))
        says = f"{quoted(rivals)} would go unread beside the answer in '{answer}'."
        yield _doubt("answer", says, rivals, replies if is_likelier else columns.of("answer"))
    elif column_key(gold) in _OFTEN_GOLD and "reference" not in columns.chosen and sample.is_prose(gold):
        pairs = zip(sample.texts(answer), sample.texts(gold), strict=True)
        held = [part.lower() in whole.lower() for part, whole in pairs]
        if columns.is_picked(answer, gold) and 2 * sum(held) > len(held):
            yield _doubt("answer", f"'{answer}' may have been picked out of '{gold}'.", [gold], [answer])


def _about_the_case(columns: Columns, unread: list[str]) -> Iterator[Doubt]:
    sample, filled = columns.sample, list(filter(columns.sample.filled, unread))
    # Whoever has named the main columns has seen the others.
    kind: Literal["note", "question"] = "note" if columns.chosen.keys() & {"answer", "prompt"} else "question"
    options = [path for path in akin("options", filled) if all(map(are_options, sample.filled(path)))]
    golds = [
        path
        for path in (*akin("reference", filled), *(each for each in filled if column_key(each) == "output"))
        if not (sample.is_json(path) or {each.lower() for each in sample.texts(path)} <= _VERDICTS)
        and not re.search("model|llm|pred|extract|pars|final", path.lower())  # Those are the model's.
        and not sample.holds("".join(columns.of("answer")), path)
    ]
    for ours, found in (("options", options), ("reference", golds)):
        if found and ours not in columns.roles:
            yield Doubt(ours, f"'{found[0]}' may hold the {ours}.", found[:1], [{ours: (found[0],)}], kind)
    for path in named("context", unread):
        if "context" not in columns.roles and sample.is_prose(path):
            says = f"'{path}' is not read. If the model saw it, it is the context."
            yield Doubt("context", says, [path], [{"context": ()}], "note")


def row_doubts(columns: Columns, entries: list[TableEntry]) -> Iterator[Doubt]:
    """Asks where the rows do not make one answer for each case and model."""
    slots, prompts, askers = defaultdict(list), defaultdict(set), defaultdict(set)
    for entry in entries:
        slot = (entry.case_key, entry.model, str(entry.cells.get("repeat")), entry.cells["repeats"])
        slots[slot].append(entry)
        if entry.case_id and (prompt := entry.case.prompt.strip()):
            prompts[entry.case_id].add(prompt)
            askers[prompt].add(entry.model)
    groups = [each for each in slots.values() if each[1:]]
    # Equal replies are rows that were logged twice.
    has_clash = any(len({str(entry.cells["answer"]) for entry in group}) > 1 for group in groups)
    if has_clash and (doubt := _condition(columns, groups[:: len(groups) // _SAMPLED_CASES + 1])):
        yield doubt
    elif "id" not in columns.chosen:
        if len(prompts) == len(entries) and any(len(each) > 1 for each in askers.values()):
            says = "Two models' answers to one prompt have different ids"
        elif sum(len(each) > 1 for each in prompts.values()) > 1:
            says = "One id has several prompts"
        else:
            return
        yield Doubt("id", f"{says}. With no id, cases go by their prompts.", columns.of("id"), [{"id": ()}])


def _condition(columns: Columns, groups: list[list[TableEntry]]) -> Doubt | None:
    """The unread column that tells apart one model's rows for one case, such as a strategy."""
    sample, found = columns.sample, []
    stamps = {path for path in (*sample.paths, *columns.of("category")) if _STAMP.fullmatch(column_key(path))}
    runs = [name for name in sample.header if RUN.fullmatch(column_key(name)) and name not in stamps]
    are_runs = all(
        len({str([each.row.get(name) for name in runs]) for each in group}) == len(group) for group in groups
    )
    for path in (*columns.of("category"), *columns.unread(sample.paths)):
        values = [frozenset(cell_text(cell_at(each.row, path)) for each in group[:200]) for group in groups]
        usual, times = Counter(values).most_common(1)[0]
        # A score differs here and there. A condition takes the same values for case after case.
        is_grid = len(usual) > 1 and times > max(1, 0.7 * len(groups))
        is_text = sample.is_text(path) and not any(re.match(r"\d{4}-\d\d-\d\d", each) for each in usual)
        varies = 2 * sum(len(each) > 1 for each in values) > len(groups)
        differs = varies and not are_runs and (is_text or len(usual) > 10)
        if (is_grid or differs) and not (path in runs or path in stamps or sample.is_json(path)):
            found.append((not is_grid, not is_text, -len(usual), path, sorted(usual)))
    if not found:
        return None
    *_, path, names = min(found, key=lambda each: each[:3])
    fields = [*["input"] * sample.is_prose(path), *CONDITIONS]
    shown = listing([one_line(each[:16]) for each in names], 3)
    says = f"One model's rows for one case differ by '{path}' ({shown}). Are they "
    says += f"{'parts of the prompt, ' * sample.is_prose(path)}contestants, categories or repeats?"
    return Doubt("conditions", says, [path], [{ours: (*columns.of(ours), path)} for ours in fields], "need")
