"""Settles each field's column by names and by content, or raises the question that is left."""

import re
from collections.abc import Mapping
from functools import partial

from reviewtui.errors import InputError, did_you_mean
from reviewtui.importers.tables.cells import are_options, cell_text, messages_in
from reviewtui.importers.tables.clues import (
    answer_candidates,
    hinted_answers,
    holds_prose,
    holds_replies,
    is_extracted,
    is_other_json,
    is_text,
    mean_length,
)
from reviewtui.importers.tables.columns import NAMES, ColumnMap, Sample, column_key, named, value_at
from reviewtui.importers.tables.guesses import (
    answers_among,
    longest_first,
    prompts_among,
    side_by_side,
    with_other_models,
)
from reviewtui.importers.tables.questions import OpenQuestionError, column_question, samples_of
from reviewtui.importers.tables.rows import cause_of_failure, error_columns

_OPTION = re.compile(r"(?:option|choice|opt?)?([a-j])|(?:option|choice|opt|ans|ending)(\d\d?)")
# These columns identify a case only where there is no prompt.
_FALLBACK_IDS = re.compile("(instance|custom|doc|problem|example|item|query)id|idx|index|key")
_ASKING = re.compile("prompt|question|instruction|query|input|task|problem|request|user|source|^q$")
_NAME_THE_PROMPT = "Name it with --column prompt=NAME."
_NO_PROMPT = f"no column is named as the prompt. {_NAME_THE_PROMPT}"


def choose_columns(
    where: str, sample: Sample, chosen: Mapping[str, str], answers: list[str], models: Mapping[str, str]
) -> ColumnMap:
    """The chosen columns, with the other fields found. An empty choice leaves a field out."""
    for ours, path in [*chosen.items(), *(("answer", each) for each in answers)]:
        if path and not sample.has(path):
            raise _no_such_column(where, sample, ours, path, answers)
    mapping = ColumnMap(
        {ours: path for ours, path in chosen.items() if path and ours != "answer"}, answers, dict(models)
    )
    free = partial(mapping.unread_columns, sample)
    if not answers and chosen.get("answer") != "":
        mapping.answers = _answers(where, sample, free())
    if len(mapping.answers) > 1 and not models:
        mapping.models = _models_beside(mapping.answers, free())
    for ours in NAMES:
        if ours in (*chosen, "answer", "context") or (ours == "model" and len(mapping.answers) > 1):
            continue
        found = named(ours, free())
        if found and (ours != "options" or all(map(are_options, sample.filled(found[0])))):
            mapping.fields[ours] = _one_of(where, ours, sample, found)
    if "prompt" not in chosen:
        _find_prompt(where, sample, mapping, free(), may_take_id="id" not in chosen)
    mapping.fields = {
        ours: path for ours, path in _beside_prompt(sample, mapping).items() if ours not in chosen
    } | mapping.fields
    gold = _gold(mapping, free())
    if (
        gold
        and "reference" not in {*chosen, *mapping.fields}
        and not is_extracted(sample, gold, mapping.answers)
    ):
        mapping.fields["reference"] = gold
    if "options" not in chosen and "options" not in mapping.fields:
        mapping.options = _option_columns(free())
    if "context" not in chosen and (context := _context_column(sample, mapping, free())):
        mapping.fields["context"] = context
    if "error" not in chosen and (error := _error_column(sample, mapping, free())):
        mapping.fields["error"] = error
    # Instruction data sets keep the text to work on in a column of its own.
    if column_key(mapping.fields.get("prompt")) == "instruction":
        inputs = [name for name in free() if column_key(name) == "input"]
        mapping.fields |= {"input": inputs[0]} if inputs else {}
    return mapping


def _no_such_column(where: str, sample: Sample, ours: str, path: str, answers: list[str]) -> InputError:
    paths = sample.leaves(sample.header)
    hint = did_you_mean(path, paths)
    message, meant = f"there is no column '{path}'.{hint}", [each for each in paths if f"'{each}'" in hint]
    if ours == "answer":
        guess = meant or answer_candidates(sample, sample.header) or longest_first(sample, paths)
        return column_question(
            where, message, ours, sample, [*filter(sample.has, answers), *guess[:1]], paths
        )
    guess = meant or (named(ours, sample.header) if ours in NAMES else [])
    return OpenQuestionError(where, message, ours, guess[:1] or [""], samples_of(sample, paths))


def _error_column(sample: Sample, mapping: ColumnMap, free: list[str]) -> str | None:
    """The column that marks the most rows as failed requests."""
    failed = {
        name: sum(
            bool(cause_of_failure(name, mark, reply))
            for mark, *replies in sample.every([name, *mapping.answers])
            for reply in replies
        )
        for name in error_columns(free)
    }
    return max(failed, key=failed.__getitem__) if any(failed.values()) else None


def _gold(mapping: ColumnMap, free: list[str]) -> str | None:
    """A column such as 'answer' or 'solution', which holds the reference if another holds the reply."""
    is_predicted = re.search("pred|generat", column_key(mapping.answers))
    names = ["answer", "answers", "solution", *(["output", "label"] if is_predicted else [])]
    return next((name for each in names for name in free if column_key(name) == each), None)


def _option_columns(free: list[str]) -> dict[str, str]:
    matches = {name: _OPTION.fullmatch(column_key(name)) for name in free}
    labelled = {(each[1] or each[2]).upper(): name for name, each in matches.items() if each}
    labelled = {label: labelled[label] for label in sorted(labelled, key=lambda label: label.zfill(2))}
    # Columns named only a and b are more often a sum's operands.
    needed = "ABC" if len(labelled.get("A", "")) == 1 else "AB"
    # Alone, ans1 and ans2 are as likely two models' answers.
    if column_key(labelled.get("1")) == "ans1" and "0" not in labelled:
        return {}
    return labelled if set(needed) <= labelled.keys() or {"1", "2"} <= labelled.keys() else {}


def _answers(where: str, sample: Sample, free: list[str]) -> list[str]:
    found = answer_candidates(sample, free)
    sides = sorted(found or hinted_answers(sample, free))
    if (
        len(sides) > 1
        and _models_beside(sides, free)
        and not any(is_other_json(sample, each) for each in sides)
    ):
        return sides
    remedy = "Name it with --column answer=NAME, once for each model's column."
    if len(found) == 1 and not is_other_json(sample, found[0]):
        return found
    if len(found) == 1:
        paths = sample.leaves(found)
        message = f"'{found[0]}' holds JSON, in which the answer could be one of these. {remedy}"
        raise column_question(
            where, message, "answer", sample, with_other_models(sample, paths, paths), paths + found
        )
    if found:
        paths = [
            leaf
            for name in found
            for leaf in (sample.leaves([name]) if is_other_json(sample, name) else [name])
        ]
        message = f"{' and '.join(repr(name) for name in found[:8])} could each hold the answer. {remedy}"
        best = sample.leaves(found[:1]) if is_other_json(sample, found[0]) else found[:1]
        raise column_question(where, message, "answer", sample, with_other_models(sample, best, paths), paths)
    paths = sample.leaves(free)
    usual = {name for ours in NAMES if ours != "answer" for name in named(ours, free)}
    texts = [
        path
        for path in paths
        if is_text(sample, path) and path not in usual and not named("reference", path.split(".")[-1:])
    ]
    message = f"no column is named as the answer. {remedy}"
    if likeliest := with_other_models(sample, hinted_answers(sample, texts), texts):
        raise column_question(where, message, "answer", sample, likeliest, paths)
    best = answers_among(sample, texts, has_prompt=bool(named("prompt", free)))
    if named("prompt", free) and (models := side_by_side(sample, best, texts)):
        raise column_question(where, message, "answer", sample, models, paths, best[:1])
    raise column_question(where, message, "answer", sample, best[:1], paths, best[1:])


def _models_beside(answers: list[str], free: list[str]) -> dict[str, str]:
    """The columns that name each answer's model, as model_a does for response_a."""
    found = {
        answer: name
        for answer in answers
        for name in free
        if re.fullmatch(
            f"(model|generator)(name)?{re.escape(column_key(answer)[-1:])}(name)?", column_key(name)
        )
    }
    return found if len(set(found.values())) == len(answers) else {}


def _one_of(where: str, ours: str, sample: Sample, found: list[str]) -> str:
    """The one to take of several columns with usual names. Raises if the choice matters."""
    if ours == "prompt":
        found = sorted(found, key=lambda name: -mean_length(sample, name))
    columns = [list(map(cell_text, sample.values(name))) for name in found]
    # A prompt that holds the question is all that the model was given.
    is_within = all(
        part.strip() in whole if ours == "prompt" else part == whole
        for column in columns[1:]
        for part, whole in zip(column, columns[0], strict=True)
    )
    if ours not in ("id", "prompt", "model") or is_within:
        return found[0]
    message = (
        f"{' and '.join(map(repr, found))} could each hold the {ours}. Choose with --column {ours}=NAME."
    )
    most_varied = max(found, key=lambda name: len(set(map(cell_text, sample.values(name)))))
    raise column_question(where, message, ours, sample, [most_varied], found)


def _find_prompt(
    where: str, sample: Sample, mapping: ColumnMap, free: list[str], *, may_take_id: bool
) -> None:
    """Fills in the prompt's column, or else the id's, where no usual name gave one. Raises if unclear."""
    fields = mapping.fields
    if (prompt := fields.get("prompt")) and is_other_json(sample, prompt):
        paths = sample.leaves([prompt])
        message = f"'{prompt}' holds JSON, in which the prompt could be one of these. {_NAME_THE_PROMPT}"
        best = prompts_among(sample, paths, []) or longest_first(sample, paths)
        raise column_question(where, message, "prompt", sample, best[:1], [*paths, prompt])
    if prompt:
        return
    paths = mapping.unread_paths(sample)
    chats = [
        path
        for path in [*paths, *mapping.answers]
        if any(each["role"] == "user" for cell in sample.filled(path)[:20] for each in messages_in(cell))
    ]
    own = [path for path in chats if path in mapping.answers and holds_replies(sample, path)]
    if own or len(chats) == 1:
        fields["prompt"] = (own or chats)[0]
        return
    inner = [path for path in paths if column_key(path.rpartition(".")[2]) in ("prompt", "question")]
    if len(inner) == 1 and "id" not in fields and "*" not in inner[0]:
        fields["prompt"] = inner[0]
        return
    ids = [name for name in free if _FALLBACK_IDS.fullmatch(column_key(name))]
    asking = [
        path for path in paths if _ASKING.search(path.lower()) and is_text(sample, path) and path not in ids
    ]
    if may_take_id and "id" not in fields and ids and not asking:
        fields["id"] = ids[0]
    if "id" in fields:
        return
    if question := prompt_question(where, sample, mapping):
        raise question
    if any(is_text(sample, path) for path in paths):
        message = f"{_NO_PROMPT} None looks like one, and --column prompt= says that there is none."
        raise column_question(where, message, "prompt", sample, [""], paths)


def _beside_prompt(sample: Sample, mapping: ColumnMap) -> dict[str, str]:
    """The options and the gold in the object that holds the prompt, which is a data set's own row."""
    prompt = mapping.fields.get("prompt", "")
    parent = "" if prompt in sample.header else prompt.rpartition(".")[0]
    first = next(iter(sample.filled(parent)), None) if parent else None
    names = (
        [name for name in first if f"{parent}.{name}" not in mapping.paths] if isinstance(first, dict) else []
    )
    found = {
        "options": [name for name in named("options", names) if are_options(value_at(first, name))],
        "reference": named("reference", names) or [name for name in names if column_key(name) == "answer"],
    }
    return {ours: f"{parent}.{each[0]}" for ours, each in found.items() if each}


def prompt_question(where: str, sample: Sample, mapping: ColumnMap) -> InputError | None:
    """Asks for the prompt, if an unread column looks like one."""
    paths = mapping.unread_paths(sample)
    best = prompts_among(sample, paths, mapping.answers)
    return column_question(where, _NO_PROMPT, "prompt", sample, best[:1], paths, best[1:]) if best else None


def _context_column(sample: Sample, mapping: ColumnMap, free: list[str]) -> str | None:
    """The column with the text that the question is about, if the question is surely not whole without it.

    A 'context' may also be what a retriever found, or what a grader saw.
    """
    found, prompt = named("context", free), mapping.fields.get("prompt")
    if not found or not prompt or not holds_prose(sample, found[0]):
        return None
    seen: dict[tuple[str, ...], str] = {}
    is_needed = column_key(found[0]) == "passage"
    asked = [prompt, *(mapping.fields[ours] for ours in ("id", "model") if ours in mapping.fields)]
    for context, *key in sample.every([found[0], *asked]):
        if context and context in key[0]:
            return None
        is_needed |= seen.setdefault(tuple(key), context) != context
    # One model, asked the same about two texts. A prompt's own name says that it is all that was sent.
    return found[0] if is_needed and column_key(prompt) != "prompt" else None
