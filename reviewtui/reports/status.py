"""The workspace's progress as the parts of a report."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewtui.cases.model import Criterion
from reviewtui.cases.setups import run_command
from reviewtui.records import Setup
from reviewtui.reports.decision import compare_command
from reviewtui.reports.parts import Cell, Heading, Part, Sentence, Table
from reviewtui.scoring.progress import LostMarks, Progress
from reviewtui.text import count, listing, one_line


def _criterion_with_was(criterion: Criterion, old: str) -> str:
    # Imported here, so that a status with nothing lost does not load YAML.
    from reviewtui.cases.splice import scalar

    was = ", ".join(scalar(each, flow=True) for each in (*criterion.was, old))
    was = f"[{was}]" if criterion.was else was
    weight = "" if criterion.weight == 1 else f"weight: {criterion.weight:.15g}, "
    return f"- {{text: {scalar(criterion.text, flow=True)}, {weight}was: {was}}}"


def lost_sentences(lost: Iterable[LostMarks]) -> Iterator[tuple[str, str, str]]:
    """For each rewording: its files, what happened, and the line that keeps the marks."""
    alike = defaultdict(list)
    for each in lost:
        alike[each.old, each.new].append(each)
    for (old, new), group in alike.items():
        marks = count(sum(each.marks for each in group), "mark")
        files = listing(sorted({each.path for each in group}), 10)
        if new.text == old:
            why = f"the category's criteria took the place of '{old}'"
            remedy = "To keep them, add this under the case's or the category's 'by_eye':"
        else:
            why = f"'{one_line(old)}' was reworded or removed"
            remedy = "If they still hold, write the criterion as:"
        line = f"- {old}" if new.text == old else _criterion_with_was(new, old)
        yield files, f"{marks} stopped counting, since {why}. {remedy}", line


_REASONS = {
    "unreviewed": ("not reviewed", "reviewtui review"),
    "unchecked": ("a check has not run", "reviewtui check"),
    "unsure": ("a check is unsure", "reviewtui review --unsure"),
    "disputed": ("reviewers are split", "reviewtui review --disputed"),
}


class Pending(NamedTuple):
    sentence: Sentence
    command: str


def pending_reasons(by_model: Mapping[str, Mapping[str, int]]) -> Iterator[Pending]:
    """A sentence for each reason, from each model's counts, whose unreviewed include the unpaired."""

    def said(why: str, counts: Mapping[str, int], command: str) -> Iterator[Pending]:
        if waiting := [f"{number:,} by {model}" for model, number in counts.items() if number]:
            yield Pending(
                Sentence(f"Pending, {why}: {listing(waiting)}.", "warn", f"Run '{command}'."), command
            )

    if old := [f"{own['to_redo']:,} by {model}" for model, own in by_model.items() if own["to_redo"]]:
        why = "An older grader checked them, or their case has changed, so they decide nothing."
        outdated = Sentence(
            f"Outdated results: {listing(old)}. {why}", "warn", "'reviewtui check' redoes them."
        )
        yield Pending(outdated, "reviewtui check")
    # Reviewing pairs never reaches an answer that has no other to be paired with, so it is listed apart.
    alone = {model: counts["unpaired"] * (len(by_model) > 1) for model, counts in by_model.items()}
    for reason, (why, command) in _REASONS.items():
        apart = alone if reason == "unreviewed" else {}
        yield from said(
            why, {model: own[reason] - apart.get(model, 0) for model, own in by_model.items()}, command
        )
        for model, number in apart.items():
            command = f"reviewtui review {shlex.quote(model)}"
            yield from said("with no other model's answer to meet", {model: number}, command)


NO_CASES = "Add a case as cases/<category>/<id>.yaml; 'reviewtui help cases' shows one."
ALL_RETIRED = "Every case is retired. Add one, or take 'retired' out of a case's file."
NO_ANSWERS = (
    "Save each model's answers as answers/<model>/<case id>.md and run 'reviewtui import answers', "
    "or ask a model with 'reviewtui run MODEL --base-url URL'."
)


def status_sheet(
    progress: Progress,
    setups: Mapping[str, Setup],
    reviewer: str,
    deleted: list[str],
    forgotten: list[str],
    in_use: Iterable[str] = (),
    retired: Sequence[str] = (),
) -> Iterator[Part]:
    categories = [f"{name} ({number:,})" for name, number in sorted(progress.categories.items())]
    cases = (
        f"{count(progress.categories.total(), 'case')} in {count(len(categories), 'category', 'categories')}"
    )
    if categories or not retired:
        yield Sentence(f"{cases}: {listing(categories, 30)}." if categories else "There are no cases yet.")
    if retired:
        yield Sentence(f"Retired: {listing(retired)}.", "dim")
    reviewers = [f"{name} ({count(number, 'case')})" for name, number in sorted(progress.reviewers.items())]
    yield Sentence(f"You are {reviewer}. Reviewed by {listing(reviewers) or 'nobody yet'}.")
    if progress.models:
        yield Heading("Models")
        columns = ("answers", "scored", "pending")
        rows = [
            [Cell(model, "strong"), *(Cell(f"{counts[name]:,}") for name in columns)]
            for model, counts in sorted(progress.models.items())
        ]
        yield Table(["model", *columns], rows)
    yield from (each.sentence for each in pending_reasons(dict(sorted(progress.models.items()))))
    if number := progress.total("failed"):
        yield Sentence(
            f"{count(number, 'request')} failed. 'reviewtui run', or a new import, fills the gaps.", "warn"
        )
        for cause, times in progress.causes.most_common(3):
            yield Sentence(f"{count(times, 'request')}: {cause}", "dim")
    yield from _stale(progress, setups)
    for files, what, line in lost_sentences(progress.lost):
        yield Sentence(f"{files}: {what}", "warn")
        yield Sentence(line)
    if progress.conflicts:
        places = listing(
            [f"{case} by {model} (repeat {repeat})" for case, model, repeat in progress.conflicts], 30
        )
        yield Sentence(
            f"Two clones stored differing answers, and neither saw the other's: {places}. "
            "One of them counts; import the one you want to settle it.",
            "warn",
        )
    if deleted:
        remedy = "Restore the file, or name the id under 'was' in the case that replaced it."
        yield Sentence(f"Records of deleted cases, which do not count: {listing(deleted, 30)}. {remedy}")
    if forgotten:
        yield Sentence(f"Forgotten: {listing(forgotten)}.", "dim")
    # The model with the most to review is most likely the new one.
    models = sorted(progress.models, key=lambda model: -progress.models[model]["pending"])
    step = ALL_RETIRED if retired and not categories else _next_step(progress, setups)
    yield Sentence(f"Next: {compare_command(models, in_use) or step}", "accent")


def _stale(progress: Progress, setups: Mapping[str, Setup]) -> Iterator[Part]:
    for kind, why in (
        ("outdated", "asked in another way than today"),
        ("reworded", "given to an earlier prompt"),
    ):
        if counts := {model: own[kind] for model, own in sorted(progress.models.items()) if own[kind]}:
            by = listing([f"{number:,} by {model}" for model, number in counts.items()])
            command = run_command(list(counts), setups)
            yield Sentence(f"Stale, {why}: {by}. They count as missing, and '{command}' asks again.", "warn")
    if progress.reworded:
        yield Sentence(
            "If the question is still the same, keep its answers with this line in the case's file:"
        )
    for path, hashes in sorted(progress.reworded.items()):
        yield Sentence(path, "dim")
        yield Sentence(f"prompt_was: [{', '.join(hashes)}]")


def _next_step(progress: Progress, setups: Mapping[str, Setup]) -> str:
    if not progress.categories:
        return NO_CASES
    if stale := sorted(model for model, own in progress.models.items() if own["stale"]):
        return run_command(stale, setups)
    if not progress.total("answers"):
        return NO_ANSWERS
    waiting = (each.command for each in pending_reasons(dict(sorted(progress.models.items()))))
    return next(waiting, "reviewtui review" if progress.without_preference else "reviewtui export cards")
