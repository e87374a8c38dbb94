"""Writes a commit's task: its message or its tests' output, the hints, and which files go with it."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from reviewtui.answers.edits import roles
from reviewtui.answers.edits.model import FileChange
from reviewtui.answers.fences import fence
from reviewtui.capture.needs import Comparison, Need
from reviewtui.cases.model import Case, Repo
from reviewtui.checks.sections import as_text, new_lines
from reviewtui.files.git import GitError
from reviewtui.models.briefing import shown_files, why_not_text
from reviewtui.records import Baseline
from reviewtui.sandbox.project import Project
from reviewtui.secrets import blanked

CHANGE = "Make this change:"
DIAGNOSE = "These tests fail. Explain the cause, and fix it."
HINTS = "The tests rely on these, so use exactly these names and texts:"
MOST_HINTS = 40
_OUTPUT = 8000
_MOST_EXTRA_FILES = 4

_LINK = re.compile(r" ?\(?<?https?://\S+")
# No model can follow a link, and one with a long random part leads to a session or to the fix.
_RANDOM = re.compile(r"\b(?:[a-z]+_)*(?=[A-Za-z]{0,40}\d)(?:[A-Za-z\d]{20}|[\da-f]{8}-[\da-f-]{27})")
# Wherever it stands, it credits someone or leads elsewhere.
_TRAILER = re.compile(
    r"(?i:[\w-]+-by): (?:.*<.*>|[A-Z@].*|\S+)|\w+(?:-\w+)+: (?:https?://\S+|.* <\S+@\S+>)|Change-Id: \S+"
    r"|\(cherry picked from commit \w+\)"
)
# It says nothing, in a paragraph with only its like.
_POINTER = re.compile(
    r"(?:\S+ )?<?https?://\S+|(?:\S+ ){0,3}\[[^\]]*\]\(https?://\S+"
    r"|(?:[^\s#]+ ){0,2}[\w/.-]*#\d+(?:, #\d+)*\.?"
    r"|\w+(?:-\w+)+: [\w.-]+|-{3,}"
)
# Written as code is: in backticks, before a bracket, or with an underscore or a capital inside.
CODE_WORD = re.compile(r"(?<=[`.])\w+(?=[`.(])|\w+(?=\()|\b\w*(?:_\w|[a-z][A-Z])\w*")


def without_trailers(message: str) -> str:
    """The message without its trailers, and without paragraphs that only point elsewhere."""
    lines = (line for line in message.split("\n") if not _TRAILER.fullmatch(line[:500].strip()))
    kept, is_fenced = list[str](), False
    for paragraph in re.split(r"\n(?:[ \t]*\n)+", "\n".join(lines).strip()):
        own = paragraph.split("\n")
        is_example = is_fenced or (kept and kept[-1].endswith(":"))
        is_fenced ^= bool(paragraph.count("```") % 2)
        if not is_example and kept and all(_POINTER.fullmatch(line[:500]) for line in own):
            continue
        if not is_fenced and (own := [each for each in map(_without_session_link, own) if each is not None]):
            paragraph = "\n".join(own).rstrip()
        kept += [paragraph] if own else []
    return "\n\n".join(kept)


def _without_session_link(line: str) -> str | None:
    """None if the line holds nothing else."""
    rest = _LINK.sub(lambda link: "" if _RANDOM.search(link[0][:500]) else link[0], line)
    return None if rest != line and _POINTER.fullmatch(line[:500].strip()) else rest


def for_change(message: str) -> str:
    return f"{CHANGE}\n\n{message}\n"


def for_diagnosis(output: str) -> str:
    if len(output) > _OUTPUT:
        output = f"{output[: _OUTPUT // 2]}\n[…]\n{output[-_OUTPUT // 2 :]}"
    return f"{DIAGNOSE}\n\n{fence(output.strip(), 'text')}"


def message_in(case: Case) -> str:
    """A captured task's own words, without its hints, and without its files if its prompt holds them."""
    message = re.sub(rf"{HINTS}\n+(?: *- .*\n?)*", "", case.prompt.removeprefix(CHANGE))
    if case.repo and case.repo.show is None:
        message = re.split(r"\n`.+`(?:, in part)?:\n\n```|\nReply with your edits", message)[0]
    return message.strip()


def with_hints(task: str, needs: Iterable[Need]) -> str:
    hints = [f"- {hint}\n" for hint in dict.fromkeys(need.hint for need in needs) if hint][:MOST_HINTS]
    return f"{task}\n{HINTS}\n\n{''.join(hints)}" if hints else task


def comparison_of(project: Project, case: Case, baselines: Sequence[Baseline]) -> Comparison:
    """The case's real change, beside its tests and what its model is shown."""
    changes = [each for each in project.real_changes() if _is_part_of_task(project.repo, each)]
    tests = project.changes_at(project.latest.under(project.tests))
    shown = {each.path: each.text for each in shown_files(project, case.prompt)}
    own = {name for each in baselines for name in each.own if not case.is_waived(name)}
    others = {name for each in baselines for name in (*each.tests, *each.red, *each.skipped)} - own
    due, idle = "\n".join(own), "\n".join(others)

    def is_idle(name: str) -> bool:
        whole = re.compile(rf"(?m)(?<!\w){re.escape(name)}(?:$|\[| \(\d|/)")
        return bool(name and own and whole.search(idle) and not whole.search(due))

    secrets = project.secrets
    return Comparison(readable(changes, secrets), readable(tests, secrets), shown, is_idle)


def readable(changes: Iterable[FileChange], secrets: Collection[str]) -> list[FileChange]:
    """The changes to files that a model may read, with secrets blanked before any text is cut into hints."""

    def clean(content: bytes | None) -> bytes | None:
        return content and blanked(as_text(content), secrets).encode()

    texts = (
        each for each in changes if not (roles.why_withheld(each.path) or why_not_text(each.after or b""))
    )
    return [each._replace(before=clean(each.before), after=clean(each.after)) for each in texts]


def _is_part_of_task(repo: Repo, change: FileChange) -> bool:
    """False for a document, a version number or another package's file, unless it is shown."""
    inside, after = change.path.removeprefix(f"{repo.dir}/"), as_text(change.after)
    if change.path in (repo.show or ()):
        return True
    if roles.is_document(inside) or roles.is_test(change.path) or (repo.dir and inside == change.path):
        return False
    lines = after.split("\n")
    added = "".join(f"\n+{lines[at]}" for at in new_lines(as_text(change.before), after))
    return not roles.is_version_bump(f"\n@@{added}")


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
    others = sorted(paths - {each.path for each in comparison.shown})[:_MOST_EXTRA_FILES]
    return [
        path for path in others if not (roles.why_withheld(path) or why_not_text(project.base.read(path)))
    ]
