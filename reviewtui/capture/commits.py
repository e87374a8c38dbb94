"""A commit as a case: its message is the task, the old code the context, and its change the reference."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from reviewtui.answers.edits.roles import why_withheld
from reviewtui.answers.fences import fence
from reviewtui.capture.tasks import for_change, without_trailers
from reviewtui.cases.model import Case, Criterion, Repo
from reviewtui.checks.sections import as_text
from reviewtui.errors import InputError, UserError
from reviewtui.files.git import GitError, run_git
from reviewtui.files.names import slug
from reviewtui.models.briefing import MAX_FILE, MAX_FILES, shown_files, why_not_text
from reviewtui.records import Baseline
from reviewtui.sandbox.git import Git
from reviewtui.sandbox.project import Project
from reviewtui.secrets import BLANK, SHORTEST_PASSWORD, blanked, is_mixed, lines_with, secret_values
from reviewtui.text import one_line

HEADING = "# A draft. Edit the criteria, and see that the prompt has enough context and no spoiler.\n"
MAX_DIFF = 200_000
MAX_COMMITS = 1000
WHOLE_FILE = 30_000

FILL_SUBMODULES = "Run 'git submodule update --init --recursive' in the clone."
UNSHALLOW = "This clone is shallow. For older commits, run 'git fetch --unshallow' in it."
CRITERIA = ("makes the change that the task asks for", "changes nothing that was not asked for")
_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color", "-M")


class Draft(NamedTuple):
    """A case, with what its user should be told of it."""

    case: Case
    remarks: list[str]
    baselines: Sequence[Baseline] = ()


class PathChange(NamedTuple):
    """A line of `git diff --name-status`."""

    status: str
    old: str  # Empty for a new file.
    new: str

    @property
    def paths(self) -> list[str]:
        return [path for path in dict.fromkeys((self.old, self.new)) if path]


class Commit(NamedTuple):
    hash: str
    parents: list[str]
    message: str  # Without trailers, and as it was typed.

    def without_secrets(self, project: Project, remarks: list[str]) -> "Commit":
        """The commit with secrets blanked in its message, which is noted in `remarks`."""
        # Searching the whole repository is slow, and can find only words with both letters and digits.
        is_worth_it = any(is_mixed(word) for word in self.message.split() if len(word) >= SHORTEST_PASSWORD)
        known = project.secrets_anywhere if is_worth_it else project.secrets
        if found := secret_values(self.message, known=known):
            remarks.append(f"a secret is blanked in its message, at {lines_with(self.message, found)}.")
        return self._replace(message=blanked(self.message, found))

    @property
    def case_id(self) -> str:
        return f"{slug(self.message.partition(chr(10))[0])}-{self.hash[:7]}".lstrip("-")


class ChangedFile(NamedTuple):
    change: PathChange
    diff: str
    remark: str = ""  # Where its earlier text has a secret, which is blanked when it is shown.


class Repository:
    def __init__(self, folder: Path | None) -> None:
        """A folder within a clone is one of its packages. With none, all of the clone here is meant."""
        self.git = Git(folder or Path.cwd())
        self.dir = run_git(folder, "rev-parse", "--show-prefix").decode().strip("/\n") if folder else ""
        if self.dir and self.dir in self.git.empty_submodules():
            raise UserError(f"{self.dir} is an empty submodule.", FILL_SUBMODULES)

    def holds(self, path: str) -> bool:
        return not self.dir or path.startswith(f"{self.dir}/")

    def commits(self, revision: str, most: int = MAX_COMMITS) -> list[str]:
        """One commit, or those of a range, oldest first."""
        return list(self.parents(revision, most))[::-1]

    def parents(self, revision: str, most: int) -> dict[str, list[str]]:
        """The parents of one commit or of each in a range, newest first."""
        walk = ("--topo-order", f"--max-count={most + 1}") if ".." in revision else ("--no-walk",)
        short = re.fullmatch(r"(.+)~\d+\.\.\1", revision)
        if short and not self.git.commit(revision.partition("..")[0]):
            revision = short[1]  # The history is shorter than that, so all of it is meant.
        try:
            listed = self.git.text("rev-list", "--parents", *walk, "--end-of-options", revision, "--")
        except GitError as error:
            raise GitError(error.title, UNSHALLOW if self.git.is_shallow else error.remedy) from None
        commits = {commit: parents for commit, *parents in map(str.split, listed.splitlines())}
        if not commits:
            raise UserError(f"'{revision}' names no commit.", "A range is OLD..NEW, such as HEAD~5..HEAD.")
        if len(commits) > most:
            raise UserError(f"'{revision}' holds more than {most:,} commits.", "Name a smaller range.")
        return commits

    def touches(self, commit: str) -> bool:
        """Whether the commit changes anything in the package."""
        listed = ("diff-tree", "-r", "-m", "--root", "--name-only", "--no-commit-id", commit, "--", self.dir)
        return not self.dir or bool(self.git.run(*listed, limit=1))

    def about(self, commit: str) -> Commit:
        shown = self.git.run(
            "show", "-s", "--no-show-signature", "--encoding=UTF-8", "--format=%P%n%B", commit
        )
        parents, _, message = shown.decode(errors="replace").replace("\r\n", "\n").partition("\n")
        return Commit(commit, parents.split(), without_trailers(message))

    def draft(self, commit: str, category: str, *, in_range: bool, shows: Callable[[str], bool]) -> Draft:
        """The commit as a case. Raises InputError for one that makes none."""
        about, where, remarks = self.about(commit), commit[:7], []
        if len(about.parents) > 1:
            if in_range:
                raise InputError(where, "a merge, so it is skipped. Name it alone to draft its whole change.")
            remarks.append("a merge, so its change is taken against its first parent.")
        if not about.parents:
            if b"\nparent " in self.git.run("cat-file", "commit", commit).partition(b"\n\n")[0]:
                raise InputError(where, "this shallow clone lacks its parent. Run 'git fetch --unshallow'.")
            remarks.append("a root commit, so there is no earlier code to show.")
        base = about.parents[0] if about.parents else self.git.text("hash-object", "-t", "tree", "--stdin")
        changes = [each for each in self.changes(base, commit) if self.holds(each.new) and shows(each.new)]
        project = Project(self.git, Repo("", base, commit))
        files = self.files(project, changes, remarks)
        about = about.without_secrets(project, remarks)
        if not files:
            raise InputError(
                where, " ".join(["it changes no text that can be shown, so it makes no case.", *remarks])
            )
        remarks += [file.remark for file in files if file.remark]
        if not about.message:
            remarks.append("it has no message, so write the task into the prompt.")
        task = for_change(about.message)
        before = Project(self.git, Repo("", base, commit, show=old_paths(files)))
        shown = shown_files(before, task, WHOLE_FILE)
        prompt = "\n".join([task, *(each.markdown for each in shown if each.text)])
        criteria = tuple(map(Criterion, CRITERIA))
        case = Case(about.case_id, category, prompt, reference=reference_of(files), by_eye=criteria)
        return Draft(case, remarks)

    def files(self, project: Project, changes: list[PathChange], remarks: list[str]) -> list[ChangedFile]:
        """The changed files that may be shown. The others are named in `remarks`."""
        where = project.latest.commit[:7]
        if len(changes) > MAX_FILES:
            raise InputError(where, f"it touches {len(changes):,} files, over the limit of {MAX_FILES}.")
        files = []
        for change in changes:
            try:
                files.append(self._file(project, change))
            except InputError as error:
                remarks.append(f"{one_line(error.problem.where)} is left out: {error.problem.message}")
            if sum(len(each.diff) for each in files) > MAX_DIFF:
                raise InputError(
                    where, f"it is too large for a case: the limit is {MAX_DIFF // 1000} KB of diff."
                )
        return files

    def changes(self, base: str, commit: str) -> list[PathChange]:
        listed = self.git.run(
            "diff-tree", "-r", "-z", "--name-status", "--ignore-submodules", *_PLAIN, base, commit
        )
        words, changes = iter(listed.decode(errors="surrogateescape").split("\0")[:-1]), []
        for status in words:
            path = next(words)
            new = next(words) if status[0] in "RC" else path
            changes.append(PathChange(status[0], "" if status == "A" else path, new))
        return changes

    def _file(self, project: Project, change: PathChange) -> ChangedFile:
        """One file's diff. Raises InputError if it may not be shown."""
        base, commit = project.base.commit, project.latest.commit
        if why := next(filter(None, map(why_withheld, change.paths)), ""):
            raise InputError(change.new, why)

        def diff_with(context: int) -> bytes:
            # The filter keeps out the files of a folder that this one replaces, or is replaced by.
            options = ("-p", "--text", f"-U{context}", f"--diff-filter={change.status}", *_PLAIN)
            return self.git.run("diff-tree", *options, base, commit, "--", *change.paths, limit=MAX_DIFF)

        diff = diff_with(3)
        old = self.git.run("cat-file", "blob", f"{base}:{change.old}", limit=MAX_FILE) if change.old else b""
        if len(diff) > MAX_DIFF and b"\0" not in diff + old:
            return ChangedFile(change, " " * len(diff))  # Only its size is read, to refuse the commit.
        if why := why_not_text(diff) or why_not_text(old):
            raise InputError(change.new, why)
        diff_text, text = as_text(diff), as_text(old)
        secrets = secret_values(diff_text, text, known=project.secrets)
        if blanked(diff_text, secrets) != diff_text:
            # It may be only in the lines around the change, or in a hunk's heading.
            narrow = as_text(diff_with(1))
            diff_text = re.sub(r"(?m)^(@@ .*? @@).*", r"\1", narrow)
        if (clean := blanked(diff_text, secrets)) != diff_text:
            line = one_line(next(each for each in clean.split("\n") if BLANK in each)[1:])[:80]
            raise InputError(
                change.new, f"its change holds a secret ({line}), which cannot be blanked there."
            )
        if blanked(text, secrets) == text:
            return ChangedFile(change, diff_text)
        remark = f"a secret is blanked in {one_line(change.old)}, at {lines_with(text, secrets)}."
        return ChangedFile(change, diff_text, remark)


def old_paths(files: Sequence[ChangedFile]) -> tuple[str, ...]:
    return tuple(file.change.old for file in files if file.change.old)


def reference_of(files: list[ChangedFile]) -> str:
    return fence("".join(file.diff for file in files), "diff")
