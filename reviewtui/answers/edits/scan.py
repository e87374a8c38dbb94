"""Finds an answer's edits in order: diffs, OpenAI's patch form, SEARCH/REPLACE blocks and whole files."""

import re
from collections.abc import Collection

from reviewtui.answers.blocks import blocks_of, start_of_answer
from reviewtui.answers.edits.diffs import HEADER, read_file_diff, read_hunks, starts_file
from reviewtui.answers.edits.model import (
    CHECKOUT_DIFF,
    FENCE,
    TAG,
    Edit,
    EditError,
    Hunk,
    HunkLine,
    LineReader,
    Tree,
)
from reviewtui.answers.edits.paths import has_prose_extension, lone_name, name_in_sentence
from reviewtui.answers.edits.whole_files import TAKEN, name_of, whole_files
from reviewtui.answers.fences import fence, is_code

# Reads OpenAI's patch form, which opens with '*** Begin Patch'.

_BEGIN = re.compile(r"\*\*\* (?:Begin Patch\s*+$|(?:Add|Update|Delete) File:)")
_COMMAND = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): *+(.*)")
_NUMBERED = re.compile(r"@@ -(\d{1,9})[\d,]*+ \+[\d,]++ @@")


def _read_openai_patch(cursor: LineReader) -> list[Edit]:
    edits: list[Edit] = []
    needs_end = cursor.peek().startswith("*** Begin")
    while not cursor.peek().startswith("*** End Patch"):
        if cursor.is_done and (needs_end or cursor.is_enclosed):
            raise EditError("The answer ends in the middle of a patch, with no '*** End Patch'.")
        if cursor.is_done or FENCE.match(cursor.peek()):
            break
        line = cursor.take()
        if command := _COMMAND.match(line):
            _add_command(command[1], command[2].strip().replace("\\", "/"), edits)
        elif edits and not line.startswith(("*** Begin Patch", "\\ ")):
            _add_line(line, edits[-1])
    else:
        cursor.take()
    for hunk in (hunk for edit in edits for hunk in edit.hunks):
        while hunk.lines[-1:] == [HunkLine("", "\n")]:
            hunk.lines.pop()
        hunk.lines = [HunkLine(sign or " ", text) for sign, text in hunk.lines]
        # In this form, lines with nothing around them are appended.
        hunk.at_end = hunk.at_end or not (hunk.side("-") or hunk.enclosing or hunk.start is not None)
    return edits


def _add_command(command: str, path: str, edits: list[Edit]) -> None:
    if command == "Move to" and edits:
        edits[-1].source, edits[-1].path = edits[-1].path, path
    elif command == "Delete File":
        edits.append(Edit(path, "delete"))
    else:
        edits.append(Edit(path, "create" if command == "Add File" else "change"))


def _add_line(line: str, edit: Edit) -> None:
    if not edit.hunks or (line.startswith("@@") and edit.hunks[-1].lines):
        edit.hunks.append(Hunk([]))
    hunk = edit.hunks[-1]
    if numbered := _NUMBERED.match(line):
        hunk.start = max(int(numbered[1]) - 1, 0)
    elif line.startswith("@@"):
        header = line.strip("@ \t")
        hunk.enclosing += (header,) if header.strip(".") else ()
    elif line.startswith("*** End of File"):
        hunk.at_end = True
    elif line.startswith((" ", "+", "-")):
        hunk.lines.append(HunkLine(line[0], line[1:] + "\n"))
    else:
        hunk.lines.append(HunkLine("", line + "\n"))


# Reads a SEARCH/REPLACE block.

_SEARCH = re.compile(r"(?:<{3,9}|-{5,9}) ?(?:SEARCH|ORIGINAL)>?\s*+$")
_REPLACE = re.compile(r"(?:>{3,9}|\+{5,9}) ?(?:REPLACE|UPDATED)\s*+(?:```)?$")
_DIVIDER = re.compile(r"={3,9}\s*+$")
_MOST_DIVIDERS = 50


def _read_search_block(cursor: LineReader, path: str) -> Edit:
    opening = cursor.take()
    lines, depth = [], 0
    # A file may itself hold such blocks.
    while (depth := depth + bool(_SEARCH.match(cursor.peek())) - bool(_REPLACE.match(cursor.peek()))) >= 0:
        if cursor.is_done:
            raise EditError(f"{path}: a SEARCH block has no '>>>>>>> REPLACE' to end it.")
        lines.append(cursor.take() + "\n")
    cursor.take()

    dividers = [number for number, line in enumerate(lines) if _DIVIDER.match(line)]
    width = len(opening) - len(opening.lstrip(opening[0]))
    dividers = [number for number in dividers if len(lines[number].strip()) == width] or dividers
    if not 0 < len(dividers) <= _MOST_DIVIDERS:
        raise EditError(f"{path}: a SEARCH block needs one '=======' before its replacement.")
    # A heading's underline looks like the divider. The longest SEARCH that the file holds is the one meant.
    splits = [(lines[:number], lines[number + 1 :]) for number in reversed(dividers)]
    if len(dividers) > 1 and not has_prose_extension(path):
        splits = [(old, new) for old, new in splits if _brings_no_divider(old, new, lines[dividers[0]])]
    return Edit(path, readings=[_hunk(old, new) for old, new in splits])


def _brings_no_divider(old: list[str], new: list[str], divider: str) -> bool:
    """Whether each divider in the replacement is meant: SEARCH has it, or a nested block or a heading."""
    if divider not in new or divider in old or any(line.startswith("<<<") for line in new):
        return True
    # A heading's underline follows its title and is followed by more, and neither is a line of code.
    places = [number for number, line in enumerate(new) if line == divider]
    return all(
        0 < at < len(new) - 1
        and re.fullmatch(r"\s*[^\W\d][\w ,.'-]*\s*", new[at - 1])
        and not is_code(new[at - 1])
        for at in places
    )


def _hunk(old: list[str], new: list[str]) -> Hunk:
    """The block as a diff, so that the lines it leaves alone keep their bytes."""
    most = min(len(old), len(new))
    head = next((count for count in range(most) if old[count] != new[count]), most)
    tail = next((count for count in range(most - head) if old[-1 - count] != new[-1 - count]), most - head)
    parts = (
        (" ", old[:head]),
        ("-", old[head : len(old) - tail]),
        ("+", new[head : len(new) - tail]),
        (" ", old[len(old) - tail :]),
    )
    return Hunk([HunkLine(sign, text) for sign, texts in parts for text in texts])


# Walks through the answer, and tells which form begins on each line.

_CHECKOUT = re.compile(rf"^{re.escape(CHECKOUT_DIFF)}\r?$", re.MULTILINE)
_INDENT = re.compile(r"(?:[ \t]|> )*+")
_MARKER = re.compile(r"^[ \t]*+(?:<{5,9} |diff --git |--- |@@ |\*\*\* Begin Patch)", re.MULTILINE)
_DIFF_FENCE = re.compile(r"[`~]++ *+u?(?:diff|patch)\b")
_LINES_ABOVE = 6


def checkout_diff(diff: str) -> str:
    """The end of an answer whose edit is just this diff, whatever it says above."""
    return f"{CHECKOUT_DIFF}\n\n{fence(diff, 'diff').rstrip()}"


def edits_in(text: str, tree: Tree, known: Collection[str]) -> list[Edit]:
    if checkouts := list(_CHECKOUT.finditer(text)):
        return [edit for _, edit in _Scan(text[checkouts[-1].end() :], known, {}).edits]
    text = text[start_of_answer(text) :].removeprefix("\ufeff")
    scan = _Scan(text, known, _files_that_hold_edits(text, known))
    placed = scan.edits + whole_files("\n".join(scan.rest) + "\n", tree, known)
    edits = [edit for _, edit in sorted(placed, key=lambda each: each[0])]
    proper = {edit.path for edit in edits if not edit.is_sketch}
    proper |= {path.rpartition("/")[2] for path in proper}
    return [edit for edit in edits if not (edit.is_sketch and edit.path in proper)]


def partial_edits(text: str) -> list[Edit]:
    """The diffs and SEARCH blocks, which can be found with no repository at hand."""
    return [edit for _, edit in _Scan(text, (), {}).edits]


def _files_that_hold_edits(text: str, known: Collection[str]) -> dict[int, int]:
    """The first and last lines of whole files that have edits as their content, such as a test's strings."""
    spans = {}
    for block in blocks_of(text):
        if (marker := _MARKER.search(block.code)) and (name := name_of(block, known)):
            before = block.code[: marker.start()]
            is_in_string = before.count('"""') % 2 or before.count("'''") % 2 or before.count("`") % 2
            is_patch_file = name.endswith((".diff", ".patch")) and name not in block.code
            if is_patch_file or ((is_in_string or "```" in before) and block.language != "diff"):
                spans[block.line] = block.line + block.code.count("\n") + 1
    return spans


class _Scan:
    """Finds diffs and SEARCH blocks line by line, since fences in them would mislead a markdown reader."""

    def __init__(self, text: str, known: Collection[str], passed_over: dict[int, int]) -> None:
        self._cursor = cursor = LineReader(text)
        self._known = known
        self._prose_start = 0
        self.edits: list[tuple[int, Edit]] = []
        self.rest = list(cursor.lines)  # With `TAKEN` for each line of an edit.
        while not cursor.is_done:
            start = cursor.at
            if start in passed_over:
                cursor.at = self._prose_start = passed_over[start] + 1
            elif (found := self._read()) is not None:
                self.edits += [(start, edit) for edit in found]
                self.rest[start : cursor.at] = [TAKEN] * len(self.rest[start : cursor.at])
                self._prose_start = cursor.at
            else:
                cursor.at = start
                self._pass_line()

    def _pass_line(self) -> None:
        line = self._cursor.take()
        if TAG.match(line):
            self._cursor.is_enclosed = not line.startswith("</")
        elif FENCE.match(line):
            self._cursor.is_enclosed = bool(line.strip("`~ ")) or not self._cursor.is_enclosed

    def _read(self) -> list[Edit] | None:
        """The edits that begin on this line."""
        cursor = self._cursor
        indent = _INDENT.match(cursor.lines[cursor.at])
        cursor.indent = indent[0] if indent else ""
        line = cursor.peek()
        if _SEARCH.match(line):
            if not (path := self._name_above() or self._last_path()):
                first = cursor.peek(1)[:200]
                raise EditError(f"A SEARCH block does not say which file it is for:\n\n  {first}")
            return [_read_search_block(cursor, path)]
        if _REPLACE.match(line):
            raise EditError(f"The answer has a '{line.strip()}' with no '<<<<<<< SEARCH' before it.")
        if _BEGIN.match(line):
            return _read_openai_patch(cursor)
        if starts_file(cursor):
            return [read_file_diff(cursor)]
        if HEADER.match(line) and (cursor.is_enclosed or line.count("@@") > 1):
            return self._nameless_diff(is_sketch=False)
        above = cursor.peek(-1) if cursor.at else ""
        if _DIFF_FENCE.match(above.strip()) and not self._has_markers():
            cursor.indent = above[: len(above) - len(above.lstrip())]
            return self._nameless_diff(is_sketch=True)
        return None

    def _has_markers(self) -> bool:
        ahead = 0
        while self._cursor.raw(ahead) is not None and not FENCE.match(line := self._cursor.peek(ahead)):
            if _MARKER.match(line) or HEADER.match(line) or _SEARCH.match(line) or _BEGIN.match(line):
                return True
            ahead += 1
        return False

    def _nameless_diff(self, is_sketch: bool) -> list[Edit] | None:
        """Hunks with no '---' and '+++' above them."""
        path = self._name_above() or ("" if is_sketch else self._last_path())
        hunks = read_hunks(self._cursor)
        if all(hunk.changes_nothing for hunk in hunks):
            return None
        if not path and not is_sketch:
            first = next(line for hunk in hunks for line in hunk.lines)
            raise EditError(f"A diff does not say which file it is for:\n\n  {''.join(first)[:200].rstrip()}")
        return [Edit(path, hunks=hunks, is_sketch=is_sketch)] if path else []

    def _last_path(self) -> str:
        return self.edits[-1][1].path if self.edits else ""

    def _name_above(self) -> str | None:
        cursor = self._cursor
        above = cursor.lines[max(self._prose_start, cursor.at - _LINES_ABOVE) : cursor.at]
        sentences = []
        for line in (line.strip().removeprefix("> ") for line in reversed(above)):
            if FENCE.match(line):
                line = re.split(r"[ :=]", line.lstrip("`~"))[-1]
            elif line.startswith(("--- ", "+++ ")):
                line = line[4:].removeprefix("a/").removeprefix("b/")
            if name := lone_name(line, self._known):
                return name
            sentences.append(line)
        names = (name_in_sentence(line, self._known) for line in sentences)
        return next(filter(None, names), None)
