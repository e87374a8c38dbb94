"""Applies an answer's edits to a tree's files. Every line that an edit leaves alone keeps its bytes."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from reviewtui.answers.edits.diffs import unpack
from reviewtui.answers.edits.locate import HunkFinder, HunkPlace, NotFoundError, without_ending
from reviewtui.answers.edits.model import (
    BOM,
    Edit,
    EditError,
    FileChange,
    Hunk,
    NoEditError,
    Tree,
    decode,
    encode,
    split_lines,
)
from reviewtui.answers.edits.paths import checked_path, disk_key, folders_of, paths_meant
from reviewtui.answers.edits.scan import edits_in
from reviewtui.text import encodable

# One file's new text.

_LONGEST_LINES = 5


def _ending(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def _rewritten(before: str, content: str) -> str:
    """A whole file, with the line endings and the BOM that it had."""
    own = {
        without_ending(line): line.removeprefix(BOM) for line in split_lines(before) if line.endswith("\n")
    }
    # A model was shown a replacement character for each byte that is not UTF-8.
    own |= {encode(text).decode(errors="replace"): line for text, line in own.items() if not text.isascii()}
    lines = [without_ending(line) for line in split_lines(content)]
    if lines == [without_ending(line) for line in split_lines(before)]:
        return before
    ending = _ending(before)
    return BOM * before.startswith(BOM) + "".join(own.get(line, line + ending) for line in lines)


def _patched(before: str, hunks: list[Hunk], trusts_numbers: bool) -> str:
    """The text with the hunks applied. `trusts_numbers`: the diff was made from this very text."""
    exact = _spliced(before, hunks[0]) if len(hunks) == 1 and hunks[0].start is None else None
    if exact is None:
        exact = _exactly(split_lines(before), hunks, trusts_numbers)
    if exact is not None:
        return exact
    return BOM * before.startswith(BOM) + _loosely(before.removeprefix(BOM), hunks)


def _spliced(before: str, hunk: Hunk) -> str | None:
    """The fast path, for a SEARCH text that is copied exactly and has a line that occurs only once."""
    ending, removed = _ending(before), hunk.side("-")
    longest = sorted((line.strip() for line in removed), key=len)[-_LONGEST_LINES:]
    if not all(line.text.endswith("\n") for line in hunk.lines):
        return None
    if not any(line and before.count(line) == 1 for line in longest):
        return None
    old, new = (
        "".join(without_ending(line) + ending for line in lines) for lines in (removed, hunk.side("+"))
    )
    at = f"\n{before}".find(f"\n{old}")
    return None if at < 0 else before[:at] + new + before[at + len(old) :]


def _ending_mid_line(before: str, hunk: Hunk) -> str | None:
    """The result of a block whose lines occur once, but stop between two words of the last."""
    old, new = (_ending(before).join(map(without_ending, hunk.side(sign))) for sign in "-+")
    end = r"(?!\w|\.\d)" if re.search(r"\w\Z", old) else ""
    if before.count(old) != 1 or not (found := re.search(rf"(?m)^[ \t]*({re.escape(old)}){end}", before)):
        return None
    # The rest of the line would be there twice, if the new lines end with it.
    rest = before[found.end() :].partition("\n")[0].strip()
    return None if new.rstrip().endswith(rest) else before[: found.start(1)] + new + before[found.end() :]


def _exactly(lines: list[str], hunks: list[Hunk], trusts_numbers: bool) -> str | None:
    """Git's own result, if every hunk is at its line, byte for byte."""
    after: list[str] = []
    done = 0
    for hunk in hunks:
        old, start = hunk.side("-"), hunk.start if lines else 0
        if start is None or start < done or lines[start : start + len(old)] != old:
            return None
        if lines and not trusts_numbers and not "".join(old).strip():
            return None
        after += lines[done:start] + hunk.side("+")
        done = start + len(old)
    after += lines[done:]
    return "".join(after) if all(line.endswith("\n") for line in after[:-1]) else None


def _loosely(before: str, hunks: list[Hunk]) -> str:
    """Applies hunks by their text. All are looked for in `before`, so their order does not matter."""
    lines, ending = split_lines(before), _ending(before)
    finder = HunkFinder(lines)
    removed: set[int] = set()
    added: dict[int, list[str]] = {}
    has_last_ending = before.endswith("\n") or not before
    if hunks and all(hunk.changes_nothing for hunk in hunks):
        # It changes nothing, but must still have been written for this file.
        finder.require(hunks[0])
    for hunk in (hunk for hunk in hunks if not hunk.changes_nothing):
        gone, new, end = _line_changes(lines, hunk, finder.place_of(hunk), ending)
        if gone <= removed and all(added.get(number) == texts for number, texts in new.items()):
            continue
        if gone & removed or new.keys() & added.keys():
            raise EditError(f"two hunks change line {min(gone & removed or new.keys() & added.keys()) + 1}.")
        removed |= gone
        added |= new
        if end == len(lines) and any(not line.text.endswith("\n") for line in hunk.lines):
            has_last_ending = "".join(hunk.side("+")).endswith("\n")
    after: list[str] = []
    for number, line in enumerate([*lines, ""]):
        after += added.get(number, ())
        after += [line] if line and number not in removed else []
    text = "".join(line if line.endswith("\n") else line + ending for line in after)
    return text if has_last_ending else text.removesuffix("\n").removesuffix("\r")


def _line_changes(
    lines: list[str], hunk: Hunk, place: HunkPlace, ending: str
) -> tuple[set[int], dict[int, list[str]], int]:
    """The lines to remove, the texts to add before each line, and where the hunk ends."""
    gone: set[int] = set()
    new: dict[int, list[str]] = {}
    own: dict[str, str] = {}
    at, last_sign = place.start, " "
    for sign, text in hunk.lines:
        text = without_ending(text)
        if sign == "+":
            shifted = place.indent + text.removeprefix(place.outdent) if text.strip() else text
            new.setdefault(at, []).append(own.get(text, shifted + ending))
            continue
        # The hunk may have more blank lines than the file, or fewer.
        while text.strip() and not without_ending(lines[at]).strip():
            gone |= {at} if sign == last_sign == "-" else set()
            at += 1
        if text.strip() or (at < len(lines) and not lines[at].strip()):
            if sign == "-":
                gone.add(at)
                own |= {text: lines[at]} if text.strip() else {}
            at += 1
        last_sign = sign
    return gone, new, at


# All of an answer's edits, on the whole tree.

# Limits the time, since each edit reads its whole file. The hunks of one diff count as one edit.
MOST_EDITS_OF_A_FILE = 500
Version = Literal["first", "last"] | None


def changes_in(
    text: str, tree: Tree, is_dropped: Callable[[str], bool] = lambda path: False, version: Version = None
) -> list[FileChange]:
    """The files as the answer's edits leave them. All of them apply, or none, apart from those dropped.

    With a `version`, only the first or the last counts of several edits to the same lines.
    """
    files = _Files(tree, skips_alternatives=bool(version))
    try:
        edits = edits_in(text, tree, files.known)
        if not edits:
            raise NoEditError(
                "The answer edits no file: it has no diff, no SEARCH/REPLACE block, "
                "and no whole file under its name."
            )
        path, count = Counter(edit.path for edit in edits).most_common(1)[0]
        if count > MOST_EDITS_OF_A_FILE:
            raise EditError(f"{path[:200]}: {count} edits of one file. The limit is {MOST_EDITS_OF_A_FILE}.")
        for edit in reversed(edits) if version == "last" else edits:
            # Not `any`, which would stop before `is_dropped` is called for the second path of a move.
            if not [path for path in files.paths_of(edit) if is_dropped(path)]:
                files.apply(edit)
        return files.changes()
    except UnicodeEncodeError:
        raise EditError("An edit holds half of a character, which cannot be written to a file.") from None
    except EditError as error:
        # Its text is stored and shown, so bytes that are not UTF-8 cannot stay in it.
        raise type(error)(encodable(str(error))) from None


def _is_blob(content: bytes, start_of_hash: str) -> bool:
    if len(start_of_hash) < 4:
        return False
    blob = b"blob %d\0%b" % (len(content), content)
    hashes = (hashlib.new(name, blob, usedforsecurity=False).hexdigest() for name in ("sha1", "sha256"))
    return any(each.startswith(start_of_hash) for each in hashes)


def _edited(before: bytes, edit: Edit) -> bytes:
    if edit.binary is not None:
        return unpack(edit.binary, edit.is_delta, before)
    if edit.action == "write":
        return encode(_rewritten(decode(before), edit.content))
    for reading in edit.readings[:-1]:
        with suppress(NotFoundError):
            return encode(_patched(decode(before), [reading], trusts_numbers=False))
    try:
        return encode(_patched(decode(before), edit.readings[-1:] or edit.hunks, _is_blob(before, edit.blob)))
    except NotFoundError:
        if not edit.readings or (after := _ending_mid_line(decode(before), edit.readings[-1])) is None:
            raise
        return encode(after)


class _Files:
    """The tree, with the edits so far."""

    def __init__(self, tree: Tree, *, skips_alternatives: bool) -> None:
        self._tree, self._skips_alternatives = tree, skips_alternatives
        self.known = frozenset(tree.paths)
        self._links = {disk_key(path) for path in self.known if not tree.is_file(path)}
        self._contents: dict[str, bytes | None] = {}
        self._origins: dict[str, str] = {}
        self._executable: dict[str, bool] = {}
        self._made: dict[str, list[Edit]] = defaultdict(list)

    def _base(self, path: str) -> bytes | None:
        return self._tree.read(path) if path in self.known else None

    def _now(self, path: str) -> bytes | None:
        return self._contents[path] if path in self._contents else self._base(path)

    def _resolved(self, written: str, must_exist: bool) -> str:
        path = checked_path(written)
        if must_exist and path not in self._contents:
            meant = paths_meant(path, self.known)
            if len(meant) > 1:
                raise EditError(f"{path}: this could be any of {', '.join(meant[:5])}.")
            path = meant[0] if meant else path
        for each in (path, *folders_of(path)):
            if disk_key(each) in self._links and not self._tree.is_file(path):
                raise EditError(f"{path}: {each} is a symbolic link or a submodule, which no edit may touch.")
        return path

    def paths_of(self, edit: Edit) -> list[str]:
        """The files that it would change, whether or not it applies."""
        paths = [checked_path(path) for path in (edit.path, "" if edit.is_copy else edit.source) if path]
        meant = (paths_meant(path, self.known) if edit.hunks or edit.readings else [] for path in paths)
        return [found[0] if len(found) == 1 else path for path, found in zip(paths, meant, strict=True)]

    def apply(self, edit: Edit) -> None:
        has_old_lines = any("".join(hunk.side("-")).strip() for hunk in edit.hunks + edit.readings[-1:])
        path = self._resolved(edit.path, has_old_lines and edit.action == "change" and not edit.source)
        source = self._resolved(edit.source, has_old_lines) if edit.source else path
        if self._made[path][-1:] == [edit]:
            return
        try:
            self._apply(edit, path, source, has_old_lines)
        except EditError as error:
            # An answer may sum up by giving its edits again.
            if edit not in self._made[path] and not (self._skips_alternatives and self._on_base(edit, path)):
                raise EditError(f"{path}: {error}") from None
        self._made[path].append(edit)

    def _on_base(self, edit: Edit, path: str) -> bytes | None:
        """What it alone would make of a file that the answer has already changed."""
        if self._contents.get(path) is not None and not (edit.source or edit.refusal):
            with suppress(EditError):
                return _edited(self._base(path) or b"", edit)
        return None

    def _apply(self, edit: Edit, path: str, source: str, has_old_lines: bool) -> None:
        if edit.refusal:
            raise EditError(edit.refusal)
        before = self._base(source) if edit.is_copy else self._now(source)
        makes_file = edit.action in ("create", "write") or (
            (edit.hunks or edit.readings) and not has_old_lines
        )
        if before is None and (edit.source or edit.action == "delete" or not makes_file):
            raise EditError(f"the repository has no {'such file' if source == path else source}.")
        if edit.action == "delete":
            self._contents[path] = None
            return
        if before is not None and edit.executable is None and self._on_base(edit, path) == before:
            return  # It gives, in another form, the change that the answer has already made.
        if (source != path and self._now(path) is not None) or (edit.action == "create" and before):
            raise EditError("the answer makes it as a new file, but it already exists.")
        if edit.action == "create" and has_old_lines:
            raise EditError("it is a new file, but some of its lines have no '+'.")
        self._contents[path] = _edited(before or b"", edit)
        if source != path and not edit.is_copy:
            self._contents[source] = None
            self._origins[path] = self._origins.pop(source, source)
            if source in self._executable:
                self._executable[path] = self._executable.pop(source)
        if edit.executable is not None:
            self._executable[path] = edit.executable

    def changes(self) -> list[FileChange]:
        self._check_folders()
        moves = {
            path: origin
            for path, origin in self._origins.items()
            if self._contents[path] is not None
            and self._contents[origin] is None
            and origin in self.known
            and path not in self.known
        }
        moved, changes = set(moves.values()), []
        for path, after in self._contents.items():
            origin, executable = moves.get(path, ""), self._executable.get(path)
            before, sets_mode = self._base(origin or path), after is not None and executable is not None
            if path not in moved and (before != after or origin or sets_mode):
                changes.append(FileChange(path, before, after, origin, executable))
        return changes

    def _check_folders(self) -> None:
        """No path may be both a file and a folder at the end. A commit can turn one into the other."""
        new = [path for path, after in self._contents.items() if after is not None and path not in self.known]
        if not new:
            return
        deleted = {path for path, after in self._contents.items() if after is None}
        files = self.known.union(new) - deleted
        parents = {path.rpartition("/")[0] for path in files}
        folders = {folder for parent in parents for folder in folders_of(f"{parent}/")}
        for path in new:
            if path in folders:
                raise EditError(f"{path}: it is a folder.")
            if blocked := next((folder for folder in folders_of(path) if folder in files), None):
                raise EditError(f"{path}: {blocked} is a file, not a folder.")
