"""Reads one file's part of a unified diff, with git's headers and binary patches."""

import codecs
import re
import zlib
from base64 import b85decode
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase

from reviewtui.answers.edits.model import (
    FENCE,
    TAG,
    Edit,
    EditError,
    Hunk,
    HunkLine,
    LineReader,
    decode,
    encode,
)

# Git's binary patches: deflated content or a delta, in base 85.

_LARGEST = 100_000_000
_LENGTHS = ascii_uppercase + ascii_lowercase
_DAMAGED = f"The binary patch is damaged, or gives more than {_LARGEST // 1_000_000} MB."


def _read_packed(cursor: LineReader) -> tuple[bytes, bool]:
    """The patch's data, and whether it is a delta. The reverse patch that follows it is passed over."""
    cursor.take()
    parts = []
    while kind := re.fullmatch(r"(literal|delta) \d+", cursor.peek()):
        cursor.take()
        packed = bytearray()
        while cursor.peek()[:1].isalpha():
            line = cursor.take()
            try:
                packed += b85decode(line[1:])[: _LENGTHS.index(line[0]) + 1]
            except ValueError:
                raise EditError(_DAMAGED) from None
        parts.append((bytes(packed), kind[1] == "delta"))
        if not cursor.peek():
            cursor.take()
    if not parts:
        raise EditError(_DAMAGED)
    return parts[0]


def unpack(packed: bytes, is_delta: bool, before: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(packed, _LARGEST)
        if not inflater.eof:
            raise EditError(_DAMAGED)
        return _from_delta(iter(data), before) if is_delta else data
    except (zlib.error, StopIteration):
        raise EditError(_DAMAGED) from None


def _size(delta: Iterator[int]) -> int:
    size = 0
    for shift in range(0, 63, 7):
        byte = next(delta)
        size |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return size


def _from_delta(delta: Iterator[int], before: bytes) -> bytes:
    if _size(delta) != len(before):
        raise EditError("The binary patch was made from another version of the file.")
    size, after = _size(delta), bytearray()
    for command in delta:
        if command < 0x80:
            after += bytes([next(delta) for _ in range(command)])
        else:
            # Its low bits say which bytes of an offset and a length follow.
            fields = bytes([next(delta) if command >> bit & 1 else 0 for bit in range(7)])
            offset, length = int.from_bytes(fields[:4], "little"), int.from_bytes(fields[4:], "little")
            after += before[offset : offset + (length or 0x10000)]
        if len(after) > _LARGEST:
            break
    if len(after) != size:
        raise EditError(_DAMAGED)
    return bytes(after)


# Reads a diff's hunk, whose counts may be wrong and whose lines may lack their signs.

HEADER = re.compile(r"@@(?:$|[ @.-])")
_NUMBERS = re.compile(r"@@ ?-(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? ?@@")
_GAP = re.compile(r"(?:\.\.\.|…)\s*+$")
_SHELL_END = re.compile(r"(?:EOF|PATCH)\s*+$")
_PARAGRAPH = 30


def starts_file(cursor: LineReader, ahead: int = 0) -> bool:
    line = cursor.peek(ahead)
    is_pair = line.startswith("--- ") and cursor.peek(ahead + 1).startswith("+++ ")
    return is_pair or line.startswith("diff --git ")


def _is_boundary(cursor: LineReader, ahead: int = 0) -> bool:
    line = cursor.peek(ahead)
    if cursor.raw(ahead) is None or starts_file(cursor, ahead):
        return True
    is_signature = line == "-- " and re.match(r"\d+\.\d+", cursor.peek(ahead + 1))
    is_heading = line.startswith(("*** ", "Index: ", "diff -"))
    return (
        is_heading or bool(is_signature) or any(form.match(line) for form in (HEADER, FENCE, TAG, _SHELL_END))
    )


def _is_prose(cursor: LineReader, ahead: int) -> bool:
    """Whether a line with no sign ends a diff that has no fence: nothing in its paragraph is like a diff."""
    for further in range(ahead, ahead + _PARAGRAPH):
        line = cursor.peek(further)
        if not line or _is_boundary(cursor, further):
            break
        if re.match(r"\+|-(?! \S)|-  ", line):
            return False
    return True


def _counted_length(cursor: LineReader, old: int, new: int) -> int | None:
    """How many lines the hunk has, if its counts are right."""
    length = 0
    while old > 0 or new > 0 or cursor.peek(length).startswith("\\ "):
        sign = cursor.peek(length)[:1] or " "
        if cursor.raw(length) is None or sign not in " +-\\":
            return None
        # A removed '-- x' and an added '++ y' look like a header, but no hunk follows them in mid-count.
        if starts_file(cursor, length) and HEADER.match(cursor.peek(length + 2)) and (old, new) != (1, 1):
            return None
        old, new, length = old - (sign in " -"), new - (sign in " +"), length + 1
    following = length
    while cursor.raw(following) is not None and not cursor.peek(following):
        following += 1
    is_over = _is_boundary(cursor, following)
    if not is_over and not cursor.is_enclosed:
        line = cursor.peek(following)
        is_over = (line[0] not in " +-" or following > length) and _is_prose(cursor, following)
    return length if is_over and old == new == 0 else None


def _loose_length(cursor: LineReader) -> int:
    """How many lines the hunk has, by their looks."""
    ahead = length = 0
    while not _is_boundary(cursor, ahead) and not _GAP.match(cursor.peek(ahead)):
        line = cursor.peek(ahead)
        if line and line[0] in " +-\\":
            length = ahead + 1
        elif line and not cursor.is_enclosed and _is_prose(cursor, ahead):
            break
        ahead += 1
    return length


def _take_lines(cursor: LineReader, length: int, is_crlf: bool) -> list[HunkLine]:
    lines: list[HunkLine] = []
    for _ in range(length):
        line = cursor.raw() or ""
        line = line.removesuffix("\r") if is_crlf else line
        cursor.at += 1
        if line.startswith("\\ "):
            lines[-1:] = [HunkLine(sign, text.removesuffix("\n")) for sign, text in lines[-1:]]
        elif line.startswith((" ", "+", "-")):
            lines.append(HunkLine(line[0], line[1:] + "\n"))
        else:
            lines.append(HunkLine(" ", line + "\n"))
    return lines


def _read_hunk(cursor: LineReader) -> Hunk:
    """The hunk at the cursor, with or without a header."""
    header = cursor.take() if HEADER.match(cursor.peek()) or _GAP.match(cursor.peek()) else ""
    # Git ends no header with a carriage return, so one here is the answer's and not the file's.
    is_crlf = cursor.lines[cursor.at - 1].endswith("\r")
    start = length = None
    if numbers := _NUMBERS.match(header):
        first, old, new = (int(number or 1) for number in numbers.groups())
        start, length = max(first - bool(old), 0), _counted_length(cursor, old, new)
    if length is None:
        length = _loose_length(cursor)
        if cursor.is_enclosed and cursor.raw(length) is None:
            raise EditError("The answer ends in the middle of a diff.")
    return Hunk(_take_lines(cursor, length, is_crlf), start)


def read_hunks(cursor: LineReader) -> list[Hunk]:
    """A file's hunks. The first needs no header."""
    hunks: list[Hunk] = []
    while True:
        ahead = 0
        while not _is_boundary(cursor, ahead) and not _GAP.match(cursor.peek(ahead)):
            is_signed = cursor.peek(ahead).startswith((" ", "+", "-"))
            if cursor.peek(ahead) and (not cursor.is_enclosed or not hunks):
                if not hunks and (is_signed or cursor.is_enclosed) and _loose_length(cursor):
                    hunks.append(_read_hunk(cursor))
                    ahead = 0
                    continue
                return hunks
            ahead += 1
        if not HEADER.match(cursor.peek(ahead)) and not _GAP.match(cursor.peek(ahead)):
            return hunks
        cursor.at += ahead
        hunks.append(_read_hunk(cursor))


# A file's headers: its names, its modes, and what is done to it.

_GIT_FIELD = re.compile(
    r"(old mode|new mode|new file mode|deleted file mode|(?:dis)?similarity index|index"
    r"|(?:rename|copy) (?:from|to)) (.*)"
)
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_DATE = re.compile(r" \d{4}-\d\d-\d\d[ T]\d\d:.*| \((?:original|modified|new|old|before|after|new file)\)$")
_NOWHERE = ("/dev/null", "dev/null", "a/dev/null", "b/dev/null", "a//dev/null", "b//dev/null", "nul", "NUL")
_NOT_FILES = {"120000": "a symbolic link", "160000": "a submodule"}


def _name(written: str) -> str:
    """The path in a header, or nothing for /dev/null."""
    if quoted := re.match(_QUOTED, written):
        try:
            return decode(codecs.decode(encode(quoted[0][1:-1]), "unicode_escape").encode("latin-1"))
        except UnicodeError:
            raise EditError(f"{written[:200]} is not a path.") from None
    name = _DATE.sub("", written.partition("\t")[0]).strip().replace("\\", "/")
    return "" if name in _NOWHERE else name


def _git_names(both: str) -> tuple[str, str]:
    """The two paths after 'diff --git', which may hold spaces."""
    middle = len(both) // 2
    if quoted := re.match(f"({_QUOTED}) (.+)", both):
        old, new = quoted.groups()
    elif both[middle : middle + 1] == " " and both[2:middle] == both[middle + 3 :]:
        old, new = both[:middle], both[middle + 1 :]
    else:
        old, _, new = both.rpartition(" ") if " b/" not in both else both.partition(" b/")
        new = f"b/{new}" if " b/" in both else new
    return _name(old), _name(new)


def _without_prefixes(old: str, new: str) -> tuple[str, str]:
    (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
    if old_top and new_top and old_top != new_top and old_rest and old_rest == new_rest:
        is_prefix = len(old_top) == 1 or old_top in ("old", "orig", "original", "before")
        if is_prefix and ".." not in (old_top, new_top):
            return old_rest, new_rest
    if old == new:
        return old, new
    return old.removeprefix("a/"), new.removeprefix("b/")


def read_file_diff(cursor: LineReader) -> Edit:
    old = new = ""
    fields: dict[str, str] = {}
    if cursor.peek().startswith("diff --git "):
        old, new = _without_prefixes(*_git_names(cursor.take().removeprefix("diff --git ")))
        while found := _GIT_FIELD.match(cursor.peek()):
            fields[found[1]] = found[2]
            cursor.take()
    is_new, is_deleted = "new file mode" in fields, "deleted file mode" in fields
    if cursor.peek().startswith("--- ") and cursor.peek(1).startswith("+++ "):
        names = _name(cursor.take()[4:]), _name(cursor.take()[4:])
        is_new, is_deleted = is_new or not names[0], is_deleted or not names[1]
        if all(names) or not new:
            old, new = _without_prefixes(*names)

    edit = Edit(new or old, "delete" if is_deleted else "create" if is_new else "change")
    if source := fields.get("rename from") or fields.get("copy from"):
        edit.source, edit.is_copy = _name(source), "copy from" in fields
        edit.path = _name(fields.get("rename to") or fields.get("copy to") or "") or new
    elif edit.action == "change" and old != new:
        # 'x.py.orig' and 'x.py' are one file.
        if new.startswith(f"{old}.") or old.startswith((f"{new}.", f"{new}~")):
            edit.path = min(old, new, key=len)
        else:
            edit.source = old
    _read_modes(edit, fields)
    _read_body(edit, cursor)
    edit.is_sketch = edit.action == "change" and not (fields or edit.hunks or edit.source)
    return edit


def _read_modes(edit: Edit, fields: dict[str, str]) -> None:
    hashes, _, same_mode = fields.get("index", "").partition(" ")
    edit.blob = hashes.partition("..")[0]
    if mode := fields.get("new mode") or fields.get("new file mode"):
        edit.executable = mode.strip().endswith("755")
    for mode in (same_mode, *(value for name, value in fields.items() if name.endswith("mode"))):
        if mode in _NOT_FILES:
            edit.refusal = f"it is {_NOT_FILES[mode]}, and only files can be edited."


def _read_body(edit: Edit, cursor: LineReader) -> None:
    if cursor.peek() == "GIT binary patch":
        edit.binary, edit.is_delta = _read_packed(cursor)
    elif cursor.peek().startswith("Binary files "):
        cursor.take()
        if edit.action != "delete":
            edit.refusal = "the diff leaves out this binary file's content. Make it with git diff --binary."
    else:
        edit.hunks = read_hunks(cursor)
