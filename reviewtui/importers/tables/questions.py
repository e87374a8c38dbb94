"""Questions about a table. They are asked in a terminal; elsewhere the error gives a command to copy."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from reviewtui.errors import InputError
from reviewtui.importers.batch import Batch, ImportOptions
from reviewtui.importers.tables.cells import cell_text
from reviewtui.importers.tables.columns import Sample
from reviewtui.text import listing, one_line

T = TypeVar("T")
MAX_LISTED = 30
_MAX_QUESTIONS = 8
UNNAMED = "unnamed-"  # Starts the name that stands in for a model's.


class OpenQuestionError(InputError):
    """A choice for the user, with a sample of each offer.

    `field` is one of a table's, or 'rows', '--model' or '--create-cases'.
    """

    def __init__(
        self, where: str, message: str, field: str, likeliest: Sequence[str], offers: Mapping[str, str] = {}
    ) -> None:
        super().__init__(where, message)
        self.field, self.likeliest = field, likeliest
        self.runner_up: Sequence[str] = ()  # What is nearly as likely.
        self.offers = dict(list(offers.items())[:MAX_LISTED])

    def listed(self, *, numbered: bool = False) -> list[str]:
        width = min(32, max(map(len, self.offers), default=0))
        return [
            (
                f"  {number:>2}" * numbered + f"  {one_line(name):<{width}}  {excerpt(sample, 70 - width)}"
            ).rstrip()
            for number, (name, sample) in enumerate(self.offers.items(), 1)
        ]

    def answered(self, options: ImportOptions, picks: Sequence[str]) -> ImportOptions:
        """The options with this answer filled in."""
        if self.field == "rows":
            return options._replace(rows=picks[0])
        if self.field == "--model":
            return options._replace(model=picks[0] if picks else None)
        if self.field == "--create-cases":
            return options._replace(create_cases=True, category=picks[0])
        if self.field == "answer":
            options = options._replace(answers=tuple(picks))
        return options._replace(columns={**options.columns, self.field: picks[0]})


def samples_of(sample: Sample, paths: list[str]) -> dict[str, str]:
    return {path: next(map(cell_text, sample.filled(path)), "") for path in paths}


def column_question(
    where: str,
    message: str,
    ours: str,
    sample: Sample,
    likeliest: list[str],
    paths: list[str],
    runner_up: Sequence[str] = (),
) -> InputError:
    if not likeliest:
        return InputError(where, f"{message} Its columns: {one_line(listing(sample.header, 20)) or 'none'}.")
    listed = list(dict.fromkeys([*filter(None, likeliest), *runner_up, *paths]))
    question = OpenQuestionError(where, message, ours, likeliest, samples_of(sample, listed))
    question.runner_up = runner_up
    return question


def excerpt(text: str, width: int) -> str:
    line = one_line(text[: 10 * width])
    return line if len(line) <= width else f"{line[: width - 1]}…"


def command_for(path: Path, options: ImportOptions) -> str:
    """The whole command that imports this file with these options."""
    flags = {
        "--rows": options.rows or options.sheet,
        "--model": options.model,
        "--category": options.category,
    }
    words = [word for flag, value in flags.items() if value for word in (flag, value)]
    words += ["--id-prefix", options.id_prefix] * bool(options.id_prefix)
    for ours, theirs in options.columns.items():
        for each in (options.answers if ours == "answer" else ()) or (theirs,):
            words += ["--column", f"{ours}={each}"]
    name = f"./{path}" if str(path).startswith("-") else str(path)
    return shlex.join(
        [*options.command, name, *words, *["--create-cases"] * options.create_cases, *options.flags]
    )


def ask_until_settled(
    path: Path, batch: Batch, attempt: Callable[[ImportOptions], T]
) -> tuple[T, ImportOptions]:
    """What `attempt` gives once it has no more questions, with the options that answered them.

    With nobody to ask, the likeliest answers are tried only to find a command that works.
    """
    options = batch.options
    for _ in range(_MAX_QUESTIONS):
        try:
            return attempt(options), options
        except OpenQuestionError as question:
            if (picks := batch.options.ask(question) if batch.options.ask else None) is None:
                raise _advice(path, options, question, attempt) from None
            options = question.answered(options, picks)
    raise InputError(str(path), "these choices do not fit together.")


def _guessed(
    options: ImportOptions,
    attempt: Callable[[ImportOptions], object],
    said: list[tuple[OpenQuestionError, ImportOptions]],
) -> ImportOptions:
    """The options that the likeliest answers lead to. `said` collects each question with its options."""
    for _ in range(_MAX_QUESTIONS):
        try:
            attempt(options)
        except OpenQuestionError as question:
            said.append((question, options))
            options = question.answered(options, question.likeliest)
        else:
            return options
    raise InputError("", "")


def _advice(
    path: Path, given: ImportOptions, first: OpenQuestionError, attempt: Callable[[ImportOptions], object]
) -> InputError:
    """The refusal, with the command for the best guess, and for a close second if there is one."""
    said = [(first, given)]
    try:
        best = _guessed(first.answered(given, first.likeliest), attempt, said)
    except InputError as error:
        return _refusal([question for question, _ in said], error.problem.message)
    questions, found = [question for question, _ in said], [best]
    for question, options in [each for each in said if each[0].runner_up][:1]:
        with suppress(InputError):
            found.append(_guessed(question.answered(options, question.runner_up), attempt, []))
    check = "If that is what the file holds, run" if any(each.offers for each in questions) else "Run"
    if len(found) > 1:
        check = "The file does not settle this. Run the one that fits the samples"
    if best.model and best.model != given.model:
        check += f", with the model's real name in place of {best.model}" * best.model.startswith(UNNAMED)
        check += ", if the file is named for the model" * (not best.model.startswith(UNNAMED))
    return _refusal(questions, "\n  ".join([f"{check}:", *(command_for(path, each) for each in found)]))


def _refusal(questions: list[OpenQuestionError], ending: str) -> InputError:
    lines: dict[str, None] = {}
    for question in questions:
        message = question.problem.message
        lines |= dict.fromkeys([message[0].upper() + message[1:] if lines else message, *question.listed()])
    return InputError(
        questions[0].problem.where, "\n".join([*lines, ending[:1].upper() + ending[1:]]).rstrip()
    )
