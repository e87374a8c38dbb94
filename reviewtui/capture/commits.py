"""A commit as a case: its message is the task, the old code the context, and its change the reference."""

import re
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from reviewtui.answers.fences import fence, lexer_alias
from reviewtui.cases.model import Case, Criterion, Repo
from reviewtui.errors import InputError, UserError
from reviewtui.files.names import slug
from reviewtui.records import Baseline
from reviewtui.sandbox.git import Git
from reviewtui.sandbox.project import Project
from reviewtui.secrets import BLANK, SHORTEST_PASSWORD, blanked, is_mixed, lines_with, secret_values
from reviewtui.text import one_line

HEADING = "# A draft. Edit the criteria, and see that the prompt has enough context and no spoiler.\n"
MAX_DIFF = 200_000
MAX_FILES = 100
MAX_COMMITS = 1000
WHOLE_FILE = 30_000
CONTEXT_LINES = 40
MAX_PROMPT = 500_000

CRITERIA = ("makes the change that the task asks for", "changes nothing that was not asked for")
_SECRET = (
    *(".env", ".env.*", "*.env", ".envrc", "*.pem", "*.key", "*.p12", "*.pfx", "*.tfvars"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".npmrc", ".pypirc", ".pgpass"),
    *("credentials", "credentials.json", ".git-credentials", "secrets.json", "secrets.y*ml", "secrets.toml"),
)
_GENERATED = ("*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.js", "*.min.css")
_TRAILER = re.compile(r"^([\w-]+-by|Change-Id): .*\n?", re.MULTILINE | re.IGNORECASE)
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
    context: str  # The part of a prompt that shows it as it was.
    remark: str = ""  # Where that has a secret blanked.


class Repository:
    def __init__(self, folder: Path) -> None:
        self.git = Git(folder)

    def commits(self, revision: str, most: int = MAX_COMMITS) -> list[str]:
        """One commit, or those of a range, oldest first."""
        walk = ("--topo-order", f"--max-count={most + 1}") if ".." in revision else ("--no-walk",)
        commits = self.git.text("rev-list", *walk, "--end-of-options", revision, "--").split()
        if not commits:
            raise UserError(f"'{revision}' names no commit.", "A range is OLD..NEW, such as HEAD~5..HEAD.")
        if len(commits) > most:
            raise UserError(f"'{revision}' holds more than {most:,} commits.", "Name a smaller range.")
        return commits[::-1]

    def about(self, commit: str) -> Commit:
        shown = self.git.run(
            "show", "-s", "--no-show-signature", "--encoding=UTF-8", "--format=%P%n%B", commit
        )
        parents, _, message = shown.decode(errors="replace").replace("\r\n", "\n").partition("\n")
        return Commit(commit, parents.split(), _TRAILER.sub("", message).strip())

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
        changes = self.changes(base, commit)
        project = Project(self.git, Repo("", base, commit))
        secrets = project.secrets
        files = self.files(base, commit, [each for each in changes if shows(each.new)], remarks, secrets)
        about = about.without_secrets(project, remarks)
        if not files:
            raise InputError(
                where, " ".join(["it changes no text that can be shown, so it makes no case.", *remarks])
            )
        remarks += [file.remark for file in files if file.remark]
        if not about.message:
            remarks.append("it has no message, so write the task into the prompt.")
        prompt = "\n".join([_task(about.message), *_contexts(files)])
        criteria = tuple(map(Criterion, CRITERIA))
        case = Case(about.case_id, category, prompt, reference=reference_of(files), by_eye=criteria)
        return Draft(case, remarks)

    def files(
        self,
        base: str,
        commit: str,
        changes: list[PathChange],
        remarks: list[str],
        secrets: Collection[str],
        whole: int = WHOLE_FILE,
    ) -> list[ChangedFile]:
        """The changed files that may be shown. The others are named in `remarks`."""
        if len(changes) > MAX_FILES:
            raise InputError(commit[:7], f"it touches {len(changes):,} files, over the limit of {MAX_FILES}.")
        files = []
        for change in changes:
            try:
                files.append(self._file(base, commit, change, whole, secrets))
            except InputError as error:
                remarks.append(f"{one_line(error.problem.where)} is left out: {error.problem.message}")
            diffs, contexts = sum(len(each.diff) for each in files), sum(len(each.context) for each in files)
            if diffs > MAX_DIFF or contexts > MAX_PROMPT:
                limits = f"{MAX_DIFF // 1000} KB of diff and {MAX_PROMPT // 1000} KB of context"
                raise InputError(commit[:7], f"it is too large for a case: the limits are {limits}.")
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

    def _file(
        self, base: str, commit: str, change: PathChange, whole: int, secrets: Collection[str]
    ) -> ChangedFile:
        """One file's diff and its old text. Raises InputError if it may not be shown."""
        names = [PurePosixPath(path).name.lower() for path in change.paths]
        for patterns, why in ((_SECRET, "it may hold a key."), (_GENERATED, "it is generated.")):
            if any(fnmatch(name, pattern) for name in names for pattern in patterns):
                raise InputError(change.new, why)

        def diff_with(context: int, limit: int) -> bytes:
            # The filter keeps out the files of a folder that this one replaces, or is replaced by.
            options = ("-p", f"-U{context}", f"--diff-filter={change.status}", *_PLAIN)
            return self.git.run("diff-tree", *options, base, commit, "--", *change.paths, limit=limit)

        diff = diff_with(3, MAX_DIFF)
        if re.search(rb"^Binary files ", diff, re.MULTILINE):
            raise InputError(change.new, "it is binary.")
        if len(diff) > MAX_DIFF:
            return ChangedFile(change, " " * len(diff), "")  # Only its size is read, to refuse the commit.
        old = self.git.run("cat-file", "blob", f"{base}:{change.old}", limit=whole) if change.old else b""
        if b"\0" in old:
            raise InputError(change.new, "it is binary.")
        is_whole = len(old) <= whole
        try:
            before = old if is_whole else _old_side(diff_with(CONTEXT_LINES, MAX_PROMPT))
            diff_text, text = (each.decode("utf-8-sig").replace("\r\n", "\n") for each in (diff, before))
        except UnicodeDecodeError:
            raise InputError(change.new, "it is not UTF-8.") from None
        secrets = secret_values(diff_text, text, known=secrets)
        if blanked(diff_text, secrets) != diff_text:
            # It may be only in the lines around the change, or in a hunk's heading.
            narrow = diff_with(1, MAX_DIFF).decode("utf-8-sig", "replace").replace("\r\n", "\n")
            diff_text = re.sub(r"(?m)^(@@ .*? @@).*", r"\1", narrow)
        if (clean := blanked(diff_text, secrets)) != diff_text:
            line = one_line(next(each for each in clean.split("\n") if BLANK in each)[1:])[:80]
            raise InputError(
                change.new, f"its change holds a secret ({line}), which cannot be blanked there."
            )
        shown, remark = blanked(text, secrets), ""
        if shown != text:
            where = f", at {lines_with(text, secrets)}" * is_whole
            remark = f"a secret is blanked in {one_line(change.old)}{where}."
        title = f"`{one_line(change.old)}`{'' if is_whole else ', in part'}:"
        language = lexer_alias(PurePosixPath(change.new).suffix[1:]) or ""
        context = f"{title}\n\n{fence(shown, language)}" if text else ""
        return ChangedFile(change, diff_text, context, remark)


def reference_of(files: list[ChangedFile]) -> str:
    return fence("".join(file.diff for file in files), "diff")


def _old_side(diff: bytes) -> bytes:
    """The old lines of a diff, with ... between its hunks."""
    lines = diff.partition(b"\n@@")[2].split(b"\n")[1:-1]
    kept = (
        b"..." if line[:2] == b"@@" else line[1:] for line in lines if line[:1] in (b"", b" ", b"-", b"@")
    )
    return b"\n".join(kept)


# The prompt.

DIAGNOSE = "These tests fail. Explain the cause, and fix it."
DIAGNOSIS_CRITERIA = ("names the real cause", "fixes the cause, not just what the tests show")
_OUTPUT = 8000
_HOW_TO_REPLY = """\
Reply with your edits as SEARCH/REPLACE blocks, each under its file's path. The SEARCH lines must match one \
place in the file exactly. To make a new file, leave them empty. A unified diff works too. \
Do not edit the tests.

```
path/to/file
<<<<<<< SEARCH
the lines as they are
=======
the lines as they should be
>>>>>>> REPLACE
```
"""


def _task(message: str) -> str:
    return f"Make this change:\n\n{message}\n"


def _contexts(files: Sequence[ChangedFile]) -> list[str]:
    return [file.context for file in files if file.context]


def _prompt(task: str, files: Sequence[ChangedFile], names: Sequence[str]) -> str:
    needed = ["The tests rely on these, so use exactly these names and texts:\n", *names, ""] if names else []
    return "\n".join([task, *needed, *_contexts(files), _HOW_TO_REPLY])


def ask_for_change(message: str, files: Sequence[ChangedFile], names: Sequence[str]) -> str:
    return _prompt(_task(message), files, names)


def ask_for_diagnosis(output: str, files: Sequence[ChangedFile], names: Sequence[str]) -> str:
    if len(output) > _OUTPUT:
        output = f"{output[: _OUTPUT // 2]}\n[…]\n{output[-_OUTPUT // 2 :]}"
    return _prompt(f"{DIAGNOSE}\n\n{fence(output.strip(), 'text')}", files, names)
