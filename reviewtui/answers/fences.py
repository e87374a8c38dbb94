"""Finds the code in an answer, in fences or with broken ones. Checks and the screen share this reading."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from pygments.lexers import get_all_lexers

# Languages as Pygments names them.

NO_LANGUAGE = ("", "text", "plaintext", "plain", "code", "txt")


@cache
def _lexers() -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    return [(aliases, patterns) for _, aliases, patterns, _ in get_all_lexers(plugins=False) if aliases]


@cache
def labels_for(extension: str) -> frozenset[str]:
    """The fence labels that mean a file with this extension; none if no language claims it."""
    extension = extension.lower()
    owners = [aliases for aliases, patterns in _lexers() if f"*.{extension}" in patterns]
    labels = {alias for aliases in owners for alias in aliases}
    return frozenset(labels | {extension}) if labels else frozenset()


@cache
def lexer_alias(label: str) -> str | None:
    """Pygments' name for a fence label, which models also give as a file extension."""
    by_alias = (aliases[0] for aliases, _ in _lexers() if label in aliases)
    by_extension = (aliases[0] for aliases, patterns in _lexers() if f"*.{label}" in patterns)
    return next(by_alias, None) or next(by_extension, None)


@cache
def extension_for(label: str) -> str:
    """The usual extension of a file in the language of this fence label."""
    patterns = next((patterns for aliases, patterns in _lexers() if label in aliases), ())
    return next((pattern[2:] for pattern in patterns if pattern.startswith("*.")), label)


# Tells prose from code, where no fence does.

_STATEMENT = re.compile(
    r"(?:def|class|import|from|return|if|elif|else|for|while|try|except|finally|with|assert|raise|del|async"
    r"|await|print|lambda|const|let|var|function|export|public|private|static|package|func|fn|use|using|echo"
    r"|then|do|done|fi|case|esac|local|set|end|SELECT|FROM|WHERE|AND|OR|ORDER|GROUP|INSERT|UPDATE|CREATE)\b"
)
_SENTENCE = re.compile(
    r"(?:[-*•] |\d+[.)] )?[*_]{0,2}(?:[A-Z][a-z'’]*+[,:!]?[*_]{0,2}(?: [^=(<\s]|:|[.!]?$)|[^\x00-\u036f])"
    r"|(?:[-•] |\d+[.)] |\*\*|`[^`]+` )[\w`*]|\[/?[A-Z]+\]$|</?code>$"
)
_CODE_SIGN = re.compile(r"[;{}]$|^[\w.\[\], ]+ ?[-+:]?= ?\S|^[\w.]+\(.*\)$|^[@#]\w|^#!|^//")
_LONG_STRING = re.compile("\"\"\"|'''")


def _is_prose(line: str) -> bool:
    """Whether a line reads as a sentence, a list item or a heading. An indented line never does."""
    line = line[:1000].rstrip()
    return bool(_SENTENCE.match(line)) and not _STATEMENT.match(line) and not _CODE_SIGN.search(line)


def is_code(line: str) -> bool:
    line = line[:1000].strip()
    return not _is_prose(line) and bool(_STATEMENT.match(line) or _CODE_SIGN.search(line))


def _lines(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    while start < end:
        stop = text.find("\n", start, end) + 1 or end
        yield start, text[start:stop]
        start = stop


def start_of_code(text: str, end: int) -> int | None:
    """Where the first run of lines that holds code starts."""
    start = 0
    for position, line in _lines(text, 0, end):
        if _is_prose(line.lstrip(" ") if position == 0 else line) or (position == start and not line.strip()):
            start = position + len(line)
        elif is_code(line):
            return start
    return None


def end_of_code(text: str, start: int, end: int) -> int:
    """Where prose resumes after the code that begins at `start`. Strings and comments may hold prose."""
    closer, last = "", start
    for position, line in _lines(text, start, end):
        if closer:
            closer = "" if closer in line else closer
        elif position > start and _is_prose(line):
            break
        elif len(quotes := _LONG_STRING.findall(line)) % 2:
            closer = quotes[-1]
        elif line.lstrip().startswith("/*") and "*/" not in line:
            closer = "*/"
        elif heredoc := re.search(r"<<-? ?['\"]?([A-Z]{2,20})\b", line):
            closer = heredoc[1]
        last = position + len(line) if line.strip() else last
    return last


# Where each block starts and ends.

CODE_SPAN = r"(?<!`)(?P<ticks>`{1,4})(?!`)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)"
# Models put fences under list items and quotes at any indent, which CommonMark would read as prose.
_OPENING = re.compile(
    r"^(?P<lead>(?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t]){0,80}+)"
    # A model stuck on one sign has not opened a block, and the search for its end would be slow.
    r"(?P<bar>`{3,199}+(?=[^`\n]*+$)|~{3,199}+(?=[^~\n]*+$))(?P<info>[^\n]*)$",
    re.MULTILINE,
)
MARKDOWN = ("markdown", "md", "mdx")
_AFTER_PROSE = re.compile(
    r"(?:[^`\n]|``?+(?!`))++(?P<lead>)(?P<bar>`{3,199}+)"
    r"(?P<info>[\w+#-]{1,20}|(?<=:```)|(?<=: ```))[ \t\r]*+$",
    re.MULTILINE,
)
# What is left of a block's title bar in text that was copied from a chat page.
_TITLE_BAR = re.compile(
    r"^(?P<info>[\w+#-]{1,20}?)(?:\r?\n){0,2}Copy(?: code)?"
    r"(?:(?:\r?\n){0,2}(?:Edit|Download|Run))*\r?\n(?:\r?\n)?",
    re.MULTILINE,
)
_SEARCHED_AT_ONCE = 50_000
# How far to look for what settles an unusual fence, so that cost stays in step with the text.
_BARS_AHEAD = 100
_UNFENCED_CODE = 100_000


class Fence(NamedTuple):
    """Offsets into the text: the opening line, the code, and the end of the closing line."""

    start: int
    code_start: int
    code_end: int
    end: int
    lead: str
    info: str
    regular: bool = True  # Whether CommonMark would find the same code.

    @property
    def closed(self) -> bool:
        return self.end > self.code_end

    @property
    def language(self) -> str:
        word = re.search(r"[\w+#-]+", self.info)
        return word[0].lower() if word else ""

    def dedent(self, line: str) -> str:
        """A line of the code without the indent or quote marks of its container."""
        if not self.lead:
            return line
        if quotes := self.lead.count(">"):
            line = re.sub(rf"^(?:[ \t]*> ?){{1,{quotes}}}", "", line)
        room = len(self.lead.rpartition(">")[2]) - (1 if quotes else 0)
        return line[max(0, min(room, len(line) - len(line.lstrip(" \t")))) :]

    def code(self, text: str) -> str:
        lines = text[self.code_start : self.code_end].replace("\r\n", "\n").removesuffix("\n").split("\n")
        return "\n".join(map(self.dedent, lines)) + "\n"


class _Bar(NamedTuple):
    """A line within a block that holds a fence as long as the block's own."""

    line: int
    start: int
    end: int
    line_end: int
    alone: bool  # Only its container's indent comes before it.
    after: str

    @property
    def closes(self) -> bool:
        return self.alone and not self.after

    @property
    def opens(self) -> bool:
        word = re.match(r"([\w+#-]+)(?:$|:\S| \S+$)", self.after)
        return self.alone and word is not None and (word[0].islower() or bool(lexer_alias(word[1].lower())))


def _bars(text: str, position: int, bar: str, lead: str) -> Iterator[_Bar]:
    # A fence indented much deeper than its opening is part of the code, as in a docstring.
    deepest, padding = len(lead) + 3, " \t>" if ">" in lead else " \t"
    while (start := text.find(bar, position)) >= 0:
        line, position = text.rfind("\n", 0, start) + 1, text.find("\n", start) + 1 or len(text)
        before, rest = text[line:start], text[start:position].lstrip(bar[0])
        is_indent = not before.strip(padding)
        if bar not in rest and (len(before) <= deepest if is_indent else not rest.strip()):
            yield _Bar(line, start, position - len(rest), position, is_indent, rest.strip())


def _outer_closing(text: str, bars: list[_Bar]) -> _Bar | None:
    """The end of a block that holds other blocks, if their fences pair up."""
    depth = 1
    for bar in bars:
        before = text[max(bar.line - 4, 0) : bar.line].replace("\r", "")
        is_announced = before.endswith((":\n", "\n\n")) and text[bar.line_end : bar.line_end + 2].strip()
        if bar.opens or (bar.closes and depth == 1 and is_announced and bar is not bars[-1]):
            depth += 1
        elif bar.closes and (depth := depth - 1) == 0:
            return bar
    return None


def _fence_at(text: str, opening: re.Match[str]) -> Fence:
    """The block that opens here."""
    lead, code_start = opening["lead"], min(opening.end() + 1, len(text))
    start = opening.start("lead")
    fence = Fence(
        start, code_start, len(text), len(text), lead, opening["info"].strip(), start == opening.start()
    )

    def bars(position: int, most: int | None = None) -> Iterator[_Bar]:
        return islice(_bars(text, position, opening["bar"], lead), most)

    for number, bar in enumerate(bars(code_start)):
        may_nest = fence.language in MARKDOWN or (bar.opens and text.count('"""', code_start, bar.line) % 2)
        if number == 0 and may_nest and (outer := _outer_closing(text, list(bars(code_start, _BARS_AHEAD)))):
            return fence._replace(code_end=outer.line, end=outer.line_end, regular=outer == bar)
        if bar.closes:
            return fence._replace(code_end=bar.line, end=bar.line_end)
        if bar.opens and fence.language not in (*MARKDOWN, "diff", "patch"):
            return fence._replace(code_end=bar.line, end=bar.line, regular=False)
        # A fence that shares its line ends the block only if no other is left over to do so.
        spare = takewhile(lambda each: not each.opens, bars(bar.line_end, _BARS_AHEAD))
        if sum(each.closes for each in spare) % 2 == 0 and not bar.opens:
            code_end, end = (bar.line, bar.end) if bar.alone else (bar.start, bar.line_end)
            return fence._replace(code_end=code_end, end=end, regular=False)
        if number >= _BARS_AHEAD:
            closing = next((each for each in bars(bar.line) if each.closes), None)
            return fence._replace(code_end=closing.line, end=closing.line_end) if closing else fence
    return fence


def _unopened(text: str) -> Fence | None:
    """Code that has only a closing fence, since the prompt's template opened it."""
    if text.find("```", 0, _UNFENCED_CODE) <= 0 or "~~~" in text[:_UNFENCED_CODE]:
        return None
    bars = _bars(text[:_UNFENCED_CODE], 0, "```", "")
    bar = next(bars, None)
    if bar is None or bar.after or bar.start != text.find("```"):
        return None
    following = list(takewhile(lambda each: not each.opens, islice(bars, _BARS_AHEAD)))
    start = None if len(following) % 2 else start_of_code(text, bar.start)
    last_line = text[: bar.start].rstrip().rpartition("\n")[2]
    if start is None or text[end_of_code(text, start, bar.start) : bar.start].strip() or last_line[-1] == ":":
        return None
    if bar.alone and is_code(text[bar.line_end :].partition("\n")[0]) and not last_line[0].isspace():
        return None
    return Fence(start, start, bar.line if bar.alone else bar.start, bar.line_end, "", "", regular=False)


def _title_bar(text: str, position: int, copy: int) -> re.Match[str] | None:
    """The title bar that this word 'Copy' is part of."""
    found = _TITLE_BAR.search(text, max(position, copy - 25), copy + 50)
    if not (found and found.start() < copy and lexer_alias(found["info"].lower())):
        return None
    # A page's code follows its bar. "text" and "Copy" may as well be two lines of prose.
    first = text[found.end() : found.end() + 1000].lstrip("\r\n").partition("\n")[0]
    is_plain_text = found["info"].lower() in ("text", "txt") and not is_code(first)
    return None if not first.strip() or _is_prose(first) or is_plain_text else found


def _copied(text: str, title: re.Match[str]) -> Fence:
    limit = min(title.end() + _UNFENCED_CODE, len(text))
    following = _TITLE_BAR.search(text, title.end(), limit)
    end = end_of_code(text, title.end(), following.start() if following else limit)
    return Fence(title.start(), title.end(), end, end, "", title["info"], regular=False)


def fences(text: str) -> Iterator[Fence]:
    """The text's blocks. It is read only as far as the next one."""
    position = taken = 0
    if fence := _unopened(text):
        yield fence
        position = taken = fence.end

    def ahead(sign: str, start: int) -> int:
        """Where the sign is, or how far it is not: a long text is not read to its end for one it lacks."""
        found = text.find(sign, start, start + _SEARCHED_AT_ONCE + len(sign))
        return found if found >= 0 else min(start + _SEARCHED_AT_ONCE, len(text))

    # A plain search is far quicker than a pattern over a long text.
    places = dict.fromkeys(("```", "~~~", "Copy"), -1)
    while True:
        sign = min(places, key=places.__getitem__)
        if (place := places[sign]) == len(text):
            return
        if place < position or not text.startswith(sign, place):
            places[sign] = ahead(sign, max(place, position))
            continue
        if sign == "Copy":
            title = _title_bar(text, position, place)
            fence, onward = title and _copied(text, title), place + 1
        else:
            line = text.rfind("\n", 0, place) + 1
            opening = _OPENING.match(text, line) or _AFTER_PROSE.match(text, line)
            fence = _fence_at(text, opening) if opening and opening.start("lead") >= taken else None
            onward = text.find("\n", place) + 1 or len(text)
        if fence:
            yield fence
            taken = fence.end
        position = taken if fence else onward


def fence(code: str, label: str = "") -> str:
    """The code as a fenced block that nothing in it can close."""
    bar = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{bar}{label}\n{code.removesuffix(chr(10))}\n{bar}\n"
