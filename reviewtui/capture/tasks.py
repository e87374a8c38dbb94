"""Writes a commit's task: its message or its tests' output, the hints, and which files go with it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from reviewtui.answers.edits import roles
from reviewtui.answers.edits.model import FileChange
from reviewtui.answers.fences import fence
from reviewtui.capture.needs import Comparison, Need
from reviewtui.cases.model import Case, Repo
from reviewtui.checks.sections import as_text, new_lines
from reviewtui.files.git import GitError
from reviewtui.models.briefing import shown_files
from reviewtui.records import Baseline
from reviewtui.sandbox.project import Project

CHANGE = "Make this change:"
DIAGNOSE = "These tests fail. Explain the cause, and fix it."
HINTS = "The tests rely on these, so use exactly these names and texts:"
MOST_HINTS = 40
_OUTPUT = 8000
_MOST_EXTRA_FILES = 4

_LINK = r"(?:\[[^\]]*\]\()?<?https?://\S+"
_SIGNED = re.compile(r"(?im)^(?:[\w-]+-by: |Change-Id: |\(cherry picked from commit ).*\n?")
# A trailer, or a few words and then a link or an issue's number.
_POINTER = re.compile(
    rf"(?:[^\s#]+ ){{0,3}}(?:{_LINK}|[\w/.-]*#\d+(?:, #\d+)*\.?)"
    r"|[\w-]+: (?:.* <\S+@\S+>|[\da-f]{7,})|-{3,}"
)
_TRAILER = re.compile(r"[A-Za-z]+(?:-\w+)+: .*")
# No model can follow a link, and one with a long random part leads to a session or to the fix.
_OPAQUE_LINK = re.compile(
    r" ?\(?<?https?://\S*?[/?=_#-](?=[\w-]*\d)(?:[A-Za-z\d]{20}|[\da-f]{8}-[\da-f-]{27})\S*"
)
# Written as code is: in backticks, before a bracket, or with an underscore or a capital inside.
CODE_WORD = re.compile(r"(?<=[`.])\w+(?=[`.(])|\w+(?=\()|\b\w*(?:_\w|[a-z][A-Z])\w*")


def without_trailers(message: str) -> str:
    """The message without its trailers, and without paragraphs that only point elsewhere."""
    kept, paragraphs = list[str](), re.split(r"\n(?:[ \t]*\n)+", _SIGNED.sub("", message).strip())
    for number, paragraph in enumerate(paragraphs, 1):
        if kept and (kept[-1].endswith(":") or "".join(kept).count("```") % 2):
            kept.append(paragraph)  # It is an example.
            continue
        lines = paragraph.split("\n")
        is_last = number == len(paragraphs)
        if kept and all(
            _POINTER.fullmatch(line[:500]) or (is_last and _TRAILER.fullmatch(line)) for line in lines
        ):
            continue
        lines = [
            _OPAQUE_LINK.sub("", line)
            for line in lines
            if not (_OPAQUE_LINK.search(line) and _POINTER.fullmatch(line[:500]))
        ]
        kept += ["\n".join(lines).rstrip()] * bool(lines)
    return "\n\n".join(kept)


def for_change(message: str) -> str:
    return f"{CHANGE}\n\n{message}\n"


def for_diagnosis(output: str) -> str:
    if len(output) > _OUTPUT:
        output = f"{output[: _OUTPUT // 2]}\n[…]\n{output[-_OUTPUT // 2 :]}"
    return f"{DIAGNOSE}\n\n{fence(output.strip(), 'text')}"


def message_in(prompt: str) -> str:
    """A captured task's own words, without its hints and any files that its prompt holds."""
    end = rf"{HINTS}|\n`.+`(?:, in part)?:\n\n```|\nReply with your edits"
    return re.split(end, prompt.removeprefix(CHANGE))[0].strip()


def with_hints(task: str, needs: Iterable[Need]) -> str:
    hints = [f"- {hint}\n" for hint in dict.fromkeys(need.hint for need in needs) if hint][:MOST_HINTS]
    return f"{task}\n{HINTS}\n\n{''.join(hints)}" if hints else task


def comparison_of(project: Project, case: Case, baselines: Sequence[Baseline]) -> Comparison:
    """The case's real change, beside its tests and what its model is shown."""
    changes = [each for each in project.real_changes() if _is_part_of_task(project.repo, each)]
    shown = {each.path: each.text for each in shown_files(project, case.prompt)}
    own = {name for each in baselines for name in each.own if not case.is_waived(name)}
    others = {name for each in baselines for name in (*each.tests, *each.red, *each.skipped)} - own
    due, idle = "\n".join(own), "\n".join(others)

    def is_idle(name: str) -> bool:
        whole = re.compile(rf"(?m)(?<!\w){re.escape(name)}(?:$|\[| \(\d|/)")
        return bool(name and own and whole.search(idle) and not whole.search(due))

    tests = project.changes_at(project.latest.under(project.tests))
    return Comparison(changes, [each for each in tests if b"\0" not in (each.after or b"")], shown, is_idle)


def _is_part_of_task(repo: Repo, change: FileChange) -> bool:
    """False for a document, a lock file, a version number or another package's file, unless it is shown."""
    inside, after = change.path.removeprefix(f"{repo.dir}/"), as_text(change.after)
    if change.path in (repo.show or ()) or "\0" in after:
        return "\0" not in after
    lines = after.split("\n")
    is_version = roles.is_version_bump(
        "\n@@" + "".join(f"\n+{lines[at]}" for at in new_lines(as_text(change.before), after))
    )
    is_aside = roles.is_document(inside) or roles.is_test(change.path) or roles.why_withheld(change.path)
    return not (is_aside or is_version or (repo.dir and inside == change.path))


def files_that_define(project: Project, task: str, comparison: Comparison) -> list[str]:
    """Other files with a class or a helper that the change uses, and that the task or the tests name."""
    named = set(CODE_WORD.findall(task)) | {word for word in comparison.used if word[0].isupper()}
    defined = {
        each.name for usage in (*comparison.shown, *comparison.added) for each in usage.source.sections
    }
    names = sorted(named & {word for each in comparison.added for word in each.words} - defined)[:100]
    pattern = (
        rf"(def|class|function|func|fn|struct|enum|interface|type|trait|export const) +({'|'.join(names)})\b"
    )
    found: dict[str, list[str]] = {}
    with suppress(GitError):  # It also fails if it finds nothing.
        arguments = ("grep", "-zoaE", pattern, project.base.commit, "--", project.repo.dir or ".")
        for line in project.git.text(*arguments).split("\n") if names else ():
            path, _, match = line.partition(":")[2].partition("\0")
            found.setdefault(match.split()[-1], []).extend([path] * roles.is_source(path))
    # A name with several definitions does not say which is meant.
    paths = {each[0] for each in found.values() if len(set(each)) == 1}
    return sorted(paths - {each.path for each in comparison.shown})[:_MOST_EXTRA_FILES]
