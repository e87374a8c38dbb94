"""Tells a reply that is JSON from one that only holds some."""

import json
import re
from typing import NamedTuple

# A longer or deeper reply is ordinary text, since JSON must be read to its end before any of it is shown.
MAX_LENGTH, MAX_DEPTH = 50_000, 12
_MOST_PROSE = 500
_START = re.compile(r'\{\s*"|\[\s*\{\s*"')
_OPENING = re.compile(r"^ {0,3}(```|~~~)[`~]* ?(?:json)?[ \t\r]*\n\s*\Z", re.MULTILINE | re.IGNORECASE)
# Beside other code, or with a file's name, JSON is a part of an explanation.
_EXPLAINS = re.compile(rf"```|~~~|\w\.json|(?<![\w.])\.[a-z]{{3}}|{_START.pattern}")
_CODE_POINTS = re.compile(r"\\\\|((?:\\u[0-9a-fA-F]{4})+)")
# An object is read as the list of its values, which keeps those of a repeated key. NaN is no JSON.
_DECODER = json.JSONDecoder(
    object_pairs_hook=lambda pairs: [value for _, value in pairs], parse_int=str, parse_constant=int
)


class JsonReply(NamedTuple):
    """Where the JSON is: with its fence, if it has one, and without."""

    start: int
    code_start: int
    code_end: int
    end: int


def json_reply(text: str) -> JsonReply | None:
    """The valid JSON object, or list of objects, that is the whole reply but for a little prose."""
    if len(text) > MAX_LENGTH or not (found := _START.search(text, 0, 2 * _MOST_PROSE)):
        return None
    try:
        value, stop = _DECODER.raw_decode(text, found.start())
    except (ValueError, RecursionError):
        return None
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [inner for outer in level for inner in outer if isinstance(inner, list)]
    opening = _OPENING.search(text, 0, found.start())
    bar = rf"\s*\n *(?P<bar>{opening[1]}+)" if opening else "(?P<bar>)"
    closing = re.compile(rf"{bar}[ \t\r]*(?:\n|\Z)").match(text, stop)
    lead = text[: found.start()].rpartition("\n")[2]
    if level or not closing or lead.rstrip(" \t*")[-1:] not in ("", ":", "："):
        return None
    first = found.start() - (0 if lead.strip() else len(lead))
    if opening:
        last = text.rindex("\n", 0, closing.start("bar")) + 1
        reply = JsonReply(opening.start(), text.index("\n", opening.start()) + 1, last, closing.end())
    else:
        reply = JsonReply(first, first, closing.end(), closing.end())
    before, after = text[: reply.start].strip(), text[reply.end :].strip()
    most = min(_MOST_PROSE, stop - first) if after else _MOST_PROSE
    # An open bracket shows that this is only a piece of something larger.
    is_piece = any(part.count(a) != part.count(b) for part in (before, after) for a, b in ("{}", "[]"))
    return None if is_piece or len(before + after) > most or _EXPLAINS.search(f"{before} {after}") else reply


def with_letters(source: str) -> str:
    r"""JSON's source with each \u00e9 as the letter that it stands for, if that can be printed."""

    def spelt(found: re.Match[str]) -> str:
        letters = json.loads(f'"{found[1] or ""}"')
        return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in letters) or found[0]

    return _CODE_POINTS.sub(spelt, source)
