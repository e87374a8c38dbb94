"""A case's two commits, which of an answer's edits are dropped, and the tree that the rest leave."""

import os
import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from reviewtui.answers.edits.apply import Version, changes_in
from reviewtui.answers.edits.model import CHECKOUT_DIFF, EditError, FileChange, decode
from reviewtui.answers.edits.paths import folders_of
from reviewtui.answers.edits.roles import changes_settings, inline_tests, is_test, is_test_setup, runnable
from reviewtui.cases.model import Case, Repo
from reviewtui.files.git import GitError
from reviewtui.sandbox.git import FILE, PROGRAM, Entries, Git, Snapshot, TreeEntry, snapshot
from reviewtui.secrets import BLANK, blanked, is_mixed, restored, secret_values, secrets_in
from reviewtui.text import MB

_MOST_SCANNED = 500
_MAY_NAME_A_SECRET = r"(pass|pwd|secret|token|[a-z_-]key)[a-z_]*[^a-z_]{0,3}[:=,]|://[^ /]*:[^ /]*@"


class Project:
    def __init__(self, git: Git, repo: Repo) -> None:
        """`repo` names its commits by their full hashes."""
        self.git, self.repo, self.tests = git, repo, repo.tests
        self._test_folders = tuple(f"{test}/" for test in self.tests)

    @property
    def base(self) -> Snapshot:
        return snapshot(self.git, self.repo.base)

    @property
    def fix(self) -> Snapshot | None:
        return snapshot(self.git, self.repo.fix) if self.repo.fix else None

    @property
    def latest(self) -> Snapshot:
        """The fix, or the base if the case has no fix."""
        return self.fix or self.base

    def is_hidden(self, path: str) -> bool:
        """Whether it is among the hidden tests, which a model never sees."""
        return path in self.tests or path.startswith(self._test_folders)

    @cached_property
    def _real_paths(self) -> list[str]:
        """The paths that the fix changes, apart from the hidden tests."""
        differing = self.base.entries.items() ^ self.latest.entries.items()
        return sorted({path for path, _ in differing if not self.is_hidden(path)})

    @cached_property
    def secrets(self) -> set[str]:
        """The secrets in the files that are shown or that the fix touches, and in the hidden tests."""
        differing = self.base.entries.items() ^ self.latest.entries.items()
        entries = {*(entry for _, entry in differing), *self.latest.under(self.tests).values()}
        entries.update(self.base.under(self.repo.show or ()).values())
        files = islice(sorted(entry for entry in entries if entry.mode in (FILE, PROGRAM)), _MOST_SCANNED)
        texts = (content for content in self.git.contents(files) if b"\0" not in content[:8000])
        return secret_values(*(text[:MB].decode(errors="replace").replace("\r\n", "\n") for text in texts))

    @cached_property
    def secrets_anywhere(self) -> set[str]:
        """Also those in the other files of the base, any of which a test may print."""
        lines = b""
        with suppress(GitError):  # It also fails if it finds nothing.
            # With -I, a file that .gitattributes calls binary would be skipped.
            lines = self.git.run("grep", "-haiE", "-A1", _MAY_NAME_A_SECRET, self.repo.base, limit=5 * MB)
        # Among so many lines, a plain word is too often a false alarm.
        return self.secrets | set(filter(is_mixed, secret_values(lines.decode(errors="replace"))))

    def secrets_of(self, content: str) -> set[str]:
        """What is blanked in a file of a checkout that leaves this machine."""
        return {each.value for each in secrets_in(content, self.secrets_anywhere) if each.is_certain}

    def _unblanked_diff(self, diff: str) -> str:
        """One file's diff from such a checkout. Lines are found by number, since two may be blanked alike."""
        path = re.search(r"(?m)^--- a/(.*?)\t?$", diff)
        real = decode(self.base.read(path[1])) if path and self.base.is_file(path[1]) else ""
        if BLANK not in diff or not (secrets := self.secrets_of(real)):
            return diff
        pairs = list(zip(blanked(real, secrets).split("\n"), real.split("\n"), strict=True))
        lines, old, removed = diff.split("\n"), iter(pairs[:0]), list[str]()
        for at, line in enumerate(lines):
            if start := re.match(r"@@ -(\d{1,9})", line):
                old = iter(pairs[int(start[1]) - 1 :])
            elif line[:1] in (" ", "-") and (pair := next(old, None)) and line[1:] == pair[0]:
                lines[at] = line[0] + pair[1]
                removed += [pair[1]] * (line[0] == "-")
        # In a changed line, a secret is known by what stood before it. `table[key]` is none.
        for width in (40, 10, 2):
            known = {
                (line[:at][-width:], each)
                for line in removed
                for each in secrets
                if (at := line.find(each)) > 0
            }
            for before, secret in known:
                if sum(other == before for other, _ in known) == 1:
                    lines = [line.replace(before + BLANK, before + secret) for line in lines]
        return restored("\n".join(lines), real, secrets)

    def unblanked(self, text: str) -> str:
        """An answer, with the secrets back in the lines that it copied from the files that it was given."""
        if CHECKOUT_DIFF in text:
            text = "".join(map(self._unblanked_diff, re.split(r"(?m)^(?=diff --git )", text)))
        if BLANK not in text or not self.secrets:
            return text
        paths = [*dict.fromkeys([*self.base.under(self.repo.show or ()), *self._real_paths])][:_MOST_SCANNED]
        shown = (self.base.read(path) for path in paths if self.base.is_file(path))
        return restored(text, b"\n".join(shown).decode(errors="replace").replace("\r\n", "\n"), self.secrets)

    def real_changes(self) -> list[FileChange]:
        """What the fix changed in ordinary files, apart from the hidden tests."""
        return self.changes_at(self._real_paths)

    def _meant_paths(self, case: Case) -> list[str]:
        """The paths that the task is about: those that the fix edits, or else that the reference does."""
        if self.fix or not case.reference:
            return self._real_paths
        with suppress(EditError):
            return [change.path for change in changes_in(case.reference, self.base, self.is_hidden)]
        return []

    def is_dropped(self, case: Case, path: str) -> bool:
        """Whether an edit there is left out: it is to the tests or their setup, and no part of the task."""
        if self.is_hidden(path) or not self._is_test_setup(path):
            return self.is_hidden(path)
        if path not in self.base.paths and path in self.repo.paths_in(*case.commands):
            return False
        meant, holds_tests = self._meant_paths(case), is_test(path) and runnable([path])
        return path not in meant or bool(holds_tests and not all(map(self._is_test_setup, meant)))

    def _is_test_setup(self, path: str) -> bool:
        # A file can stand in for the runner in the folder where that starts.
        return is_test_setup(path) or is_test_setup(self.repo.from_dir(path))

    def graded_changes(
        self, case: Case, text: str, version: Version = None, kept: Container[str] = ()
    ) -> tuple[list[FileChange], list[str]]:
        """An answer's changes as they are graded, and the paths whose edits were dropped."""
        dropped: dict[str, bool] = {}

        def drops(path: str) -> bool:
            if path not in dropped:
                dropped[path] = path not in kept and self.is_dropped(case, path)
            return dropped[path]

        changes = changes_in(self.unblanked(text), self.base, drops, version)
        return changes, [path for path in dropped if dropped[path]]

    def dropped_in_doubt(
        self, case: Case, changes: Iterable[FileChange], dropped: Iterable[str]
    ) -> list[str]:
        """The dropped paths that may be source: the answer's code uses them, or the prompt names them."""
        named = () if self.fix or case.reference else re.findall(r"[\w./-]*\w", case.prompt)
        used = {word for change in changes for word in re.findall(rb"[\w-]+", change.after or b"")}

        def is_used(path: str) -> bool:
            stem = os.fsencode(PurePosixPath(path).stem)
            return path not in self.base.paths and bool(runnable([path])) and stem in used

        return [path for path in dropped if not self.is_hidden(path) and (path in named or is_used(path))]

    def reference_tree(self, case: Case) -> Entries | None:
        """The tree that the reference leaves. None if there is none, or if the task is to write tests."""
        meant = self._meant_paths(case)
        dropped = {path for path in meant if self.is_dropped(case, path)}
        if runnable(filter(is_test, set(meant) - dropped)):
            return None
        if not self.fix:
            return self.edited(self.graded_changes(case, case.reference)[0]) if case.reference else None
        kept = {path: entry for path, entry in self.fix.entries.items() if path not in dropped}
        return overlaid(kept, {path: self.base.entries[path] for path in dropped if path in self.base.paths})

    def settings_among(self, changes: Iterable[FileChange], command: str) -> list[FileChange]:
        """The changes that could alter what the command tests, in a way that the real change does not."""
        named = self.repo.paths_in(self.repo.setup, command) - {*self._real_paths} if self.fix else ()

        def is_as_real(change: FileChange) -> bool:
            real = self.changes_at([change.path])
            return bool(real) and (
                change.after == real[0].after or not changes_settings(change._replace(before=real[0].after))
            )

        return [
            each
            for each in changes
            if each.path in named or (changes_settings(each) and not is_as_real(each))
        ]

    def rewrites_inline_tests(self, change: FileChange) -> bool:
        """Whether it takes a line out of a source file's own tests, which the real change keeps."""
        real = next((each.after for each in self.changes_at([change.path])), change.before)
        return not inline_tests(change.before) & inline_tests(real) <= inline_tests(change.after)

    def changes_at(self, paths: Iterable[str]) -> list[FileChange]:
        def content(side: Snapshot, path: str) -> bytes | None:
            return side.read(path) if side.is_file(path) else None

        changes = (FileChange(path, content(self.base, path), content(self.latest, path)) for path in paths)
        return [change for change in changes if change.before != change.after]

    def edited(self, changes: Iterable[FileChange]) -> Entries:
        """The base with an answer's changes."""
        changes, entries = list(changes), dict(self.base.entries)
        for change in changes:
            entries.pop(change.moved_from or change.path, None)
        added = {}
        for change in changes:
            old = self.base.entries.get(change.moved_from or change.path)
            is_program = old and old.mode == PROGRAM if change.executable is None else change.executable
            if change.after is not None:
                added[change.path] = TreeEntry(PROGRAM if is_program else FILE, change.after)
        return overlaid(entries, added)

    def with_tests(self, entries: Entries, files: Mapping[str, str] = {}) -> Entries:
        """A tree as a check sees it: with the hidden tests as the fix has them, then the check's files."""
        kept = {path: entry for path, entry in entries.items() if not self.is_hidden(path)}
        tests = self.fix.under(self.tests) if self.fix else {}
        return overlaid(overlaid(kept, tests), text_entries(files))


def text_entries(files: Mapping[str, str]) -> Entries:
    return {
        str(PurePosixPath(name)): TreeEntry(PROGRAM, text.encode("utf-8", "replace"))
        for name, text in files.items()
    }


def overlaid(entries: Entries, added: Entries) -> Entries:
    """Both sets of files. Whatever is in the way of an added one goes, so no path leads through a link."""
    if not added:
        return entries
    folders = {folder for path in added for folder in folders_of(path)}
    replaced = tuple(f"{path}/" for path in added if path not in entries)
    kept = (path for path in entries if path not in folders and not path.startswith(replaced))
    return {path: entries[path] for path in kept} | added
