"""The line ends that a checkout gives, by the tree's own .gitattributes. No filter is ever run."""

import os
import re
from collections.abc import Callable

from reviewtui.files.git import run_plain_git
from reviewtui.sandbox.git import FILE, PROGRAM, Checkout, Conversions, Entries, Git
from reviewtui.sandbox.process import scratch_folder

_UNPRINTABLE = bytes({*range(32), 127} - {*b"\b\t\n\f\x1b"})


def _crlf(content: bytes) -> bytes:
    return re.sub(rb"(?<!\r)\n", b"\r\n", content)


def _crlf_if_text(content: bytes) -> bytes:
    """As git decides it for `text=auto`."""
    plain = content.translate(None, _UNPRINTABLE)
    odd = len(content.removesuffix(b"\x1a")) - len(plain)
    is_binary = b"\0" in content or (len(plain) - plain.count(b"\n")) // 128 < odd
    return content if is_binary or b"\r" in content else _crlf(content)


def conversions(git: Git, entries: Entries) -> Conversions:
    files = [path for path, entry in entries.items() if entry.mode in (FILE, PROGRAM)]
    rules = {path: entries[path] for path in files if path.rpartition("/")[2] == ".gitattributes"}
    if not any(b"crlf" in content for content in git.contents(rules.values())):
        return {}
    # In a repository that holds only these rules, neither the clone's nor an index's have a say.
    with scratch_folder({}) as folder:
        Checkout(folder).update(git, rules, folder)
        run_plain_git(folder, "init", "--quiet", "--template=")
        asked = os.fsencode("\0".join(files))
        said = run_plain_git(folder, "check-attr", "-z", "--stdin", "text", "crlf", "eol", given=asked)
    values, found = said.split(b"\0")[2::3], dict[str, Callable[[bytes], bytes]]()
    for path, text, older, eol in zip(files, values[::3], values[1::3], values[2::3], strict=True):
        kind = text if text in (b"set", b"unset", b"auto", b"input") else older
        if eol == b"crlf" and kind != b"unset":
            found[path] = _crlf_if_text if kind == b"auto" else _crlf
    return found
