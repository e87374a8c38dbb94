"""Settles each field's column by names and by content, or raises the question that is left."""

import re
from collections.abc import Mapping

from reviewtui.errors import did_you_mean
from reviewtui.importers.tables.cells import are_options, text_of
from reviewtui.importers.tables.clues import candidates, hinted, is_other_json, is_picked_out, is_text, length
from reviewtui.importers.tables.columns import NAMES, Reading, Sample, folded, named
from reviewtui.importers.tables.guesses import (
    answers_among,
    beside_prompt,
    context_column,
    find_prompt,
    longest_first,
    side_by_side,
    with_other_models,
)
from reviewtui.importers.tables.questions import OpenQuestionError, column_question, samples_of
from reviewtui.importers.tables.rows import cause_of_failure, error_columns

_OPTION = re.compile(r"(?:option|choice|opt?)?([a-j])|(?:option|choice|opt|ans|ending)(\d\d?)")


def read_as(
    where: str, sample: Sample, chosen: Mapping[str, str], answers: list[str], models: Mapping[str, str]
) -> Reading:
    """The reading with the chosen columns, and the others found. An empty choice leaves a field out."""
    for ours, path in [*chosen.items(), *(("answer", each) for each in answers)]:
        if path and not sample.has(path):
            paths = sample.leaves(sample.header)
            hint = did_you_mean(path, paths)
            message = f"there is no column '{path}'.{hint}"
            if ours == "answer":
                guess = (
                    [each for each in paths if f"'{each}'" in hint]
                    or candidates(sample, sample.header)
                    or longest_first(sample, paths)
                )
                raise column_question(
                    where,
                    message,
                    ours,
                    sample,
                    [each for each in answers if sample.has(each)] + guess[:1],
                    paths,
                )
            raise OpenQuestionError(
                where,
                message,
                ours,
                [
                    next(
                        (each for each in paths if f"'{each}'" in hint),
                        next(iter(named(ours, sample.header) if ours in NAMES else ()), ""),
                    )
                ],
                samples_of(sample, paths),
            )
    reading = Reading(
        {ours: path for ours, path in chosen.items() if path and ours != "answer"}, answers, dict(models)
    )

    def free() -> list[str]:
        taken = {folded(each) for path in reading.paths for each in (path, path.partition(".")[0])}
        return [name for name in sample.header if folded(name) not in taken]

    if not answers and chosen.get("answer") != "":
        reading.answers = _answers(where, sample, free())
    if len(reading.answers) > 1 and not models:
        reading.models = _models_beside(reading.answers, free())
    for ours in NAMES:
        if ours in (*chosen, "answer", "context") or (ours == "model" and len(reading.answers) > 1):
            continue
        found = named(ours, free())
        if found and (ours != "options" or all(map(are_options, sample.filled(found[0])))):
            reading.fields[ours] = _one_of(where, ours, sample, found)
    if "prompt" not in chosen:
        find_prompt(where, sample, reading, free(), may_take_id="id" not in chosen)
    reading.fields = {
        ours: path for ours, path in beside_prompt(sample, reading).items() if ours not in chosen
    } | reading.fields
    gold = _gold(reading, free())
    if (
        gold
        and "reference" not in {*chosen, *reading.fields}
        and not is_picked_out(sample, gold, reading.answers)
    ):
        reading.fields["reference"] = gold
    if "options" not in chosen and "options" not in reading.fields:
        reading.options = _option_columns(free())
    if "context" not in chosen and (context := context_column(sample, reading, free())):
        reading.fields["context"] = context
    if "error" not in chosen and (error := _error_column(sample, reading, free())):
        reading.fields["error"] = error
    # Instruction data sets keep the text to work on in a column of its own.
    if folded(reading.fields.get("prompt")) == "instruction":
        inputs = [name for name in free() if folded(name) == "input"]
        reading.fields |= {"input": inputs[0]} if inputs else {}
    return reading


def _error_column(sample: Sample, reading: Reading, free: list[str]) -> str | None:
    """The column that marks the most rows as failed requests."""
    failed = {
        name: sum(
            bool(cause_of_failure(name, mark, reply))
            for mark, *replies in sample.every([name, *reading.answers])
            for reply in replies
        )
        for name in error_columns(free)
    }
    return max(failed, key=failed.__getitem__) if any(failed.values()) else None


def _gold(reading: Reading, free: list[str]) -> str | None:
    """A column with one of the names that mean the gold only beside a model's own answer."""
    is_predicted = re.search("pred|generat", folded(reading.answers))
    names = ["answer", "answers", "solution", *(["output", "label"] if is_predicted else [])]
    return next((name for each in names for name in free if folded(name) == each), None)


def _option_columns(free: list[str]) -> dict[str, str]:
    matches = {name: _OPTION.fullmatch(folded(name)) for name in free}
    labelled = {(each[1] or each[2]).upper(): name for name, each in matches.items() if each}
    labelled = {label: labelled[label] for label in sorted(labelled, key=lambda label: label.zfill(2))}
    # Columns named only a and b are more often a sum's operands.
    needed = "ABC" if len(labelled.get("A", "")) == 1 else "AB"
    # Alone, ans1 and ans2 are as likely two models' answers.
    if folded(labelled.get("1")) == "ans1" and "0" not in labelled:
        return {}
    return labelled if set(needed) <= labelled.keys() or {"1", "2"} <= labelled.keys() else {}


def _answers(where: str, sample: Sample, free: list[str]) -> list[str]:
    found = candidates(sample, free)
    sides = sorted(found or hinted(sample, free))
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
    if likeliest := with_other_models(sample, hinted(sample, texts), texts):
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
        if re.fullmatch(f"(model|generator)(name)?{re.escape(folded(answer)[-1:])}(name)?", folded(name))
    }
    return found if len(set(found.values())) == len(answers) else {}


def _one_of(where: str, ours: str, sample: Sample, found: list[str]) -> str:
    if ours == "prompt":
        found = sorted(found, key=lambda name: -length(sample, name))
    columns = [list(map(text_of, sample.values(name))) for name in found]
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
    raise column_question(
        where,
        message,
        ours,
        sample,
        [max(found, key=lambda name: len(set(map(text_of, sample.values(name)))))],
        found,
    )
