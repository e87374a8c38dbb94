"""The names and texts that a commit's failing tests need, and that the shown code lacks.

Each is in the tests' new lines and in the real change's, so nothing of the change's own design is named.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from reviewtui.answers.edits.model import FileChange
from reviewtui.capture.usage import WORD, Usage
from reviewtui.checks.sections import Section, as_text, new_lines

GAP = "…"
_CONSTRUCTORS = ("__init__", "__new__", "constructor")
_RAISED = re.compile(r"\b(?:raise|throw new|throw|except)\b[ (]+(?:\w+\.)*([A-Z]\w+)")
_EXPECTED = re.compile(r"(?i:raises|throw|warns)\w*\( *(?:\w+\.)*([A-Z]\w+)")
_NUMBER = re.compile(r"(?<![\w.])\d{3,}(?![\w.])")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
_PLACEHOLDER = re.compile(r"\{[{%].*?[%}]\}|\$?\{[^{}]*\}|%(?:\(\w+\))?[\d.]*[sdrfvqw]")
_ASSERTS = re.compile(r"(?i)assert|expect|match|raises|contain|should")
_LONGEST_TEXT = 200
_MOST_GAPS = 3


class Need(NamedTuple):
    word: str  # What a task must hold to state it. A text may have gaps.
    hint: str  # Empty if it cannot be stated.
    doubt: str = ""  # Why stating it is not enough.

    @property
    def pattern(self) -> str:
        """Finds it, or the longest part of it."""
        return _whole(max(map(str.strip, self.word.split(GAP)), key=len))

    def is_in(self, task: str) -> bool:
        task = " ".join(task.split())
        return all(re.search(_whole(" ".join(part.split())), task) for part in self.word.split(GAP))


def _whole(text: str) -> str:
    return r"(?<!\w)" * text[:1].isalnum() + re.escape(text) + r"(?!\w)" * text[-1:].isalnum()


def _added(change: FileChange) -> Usage:
    after = as_text(change.after)
    return Usage(change.path, after, new_lines(as_text(change.before), after))


def _all(usages: Iterable[Usage], part: Callable[[Usage], Iterable[str]]) -> set[str]:
    return {each for usage in usages for each in part(usage)}


def _texts(usage: Usage) -> Iterator[str]:
    return (text for _, text in usage.strings)


class Comparison:
    """A real change beside its tests and the code that a model sees."""

    def __init__(
        self,
        changes: Sequence[FileChange],
        tests: Sequence[FileChange],
        shown: Mapping[str, str],
        is_idle: Callable[[str], bool] = lambda name: False,
    ) -> None:
        """`is_idle` is true of the name of a test that no answer has to mend."""
        self.changes, self.added = changes, list(map(_added, changes))
        self.shown = [Usage(path, text) for path, text in shown.items()]
        self.old_texts, self.tests = [as_text(each.before) for each in changes], []
        for test in map(_added, tests):
            sections = (each for each in test.source.sections if not each.is_class)
            idle = {
                at
                for each in sections
                if test.numbers & {*each.lines} and is_idle(each.name)
                for at in each.lines
            }
            self.tests.append(Usage(test.path, test.text, test.numbers - idle))
        self._quoted = _all(self.tests, _texts)
        # A string may name an attribute too, as in patch("app.mail.send").
        self._named = {
            word for text in self._quoted if re.fullmatch(r"[\w.:]+", text) for word in WORD.findall(text)
        }
        self._given = _all(self.tests, lambda each: each.keys | each.keywords)
        self._read = _all(self.tests, lambda each: each.attributes)
        self._foreign = _all(self.tests, lambda each: each.foreign)
        self.used = self._read | self._foreign | self._given | self._named
        self._imports = {name: place for each in self.tests for name, place in each.imports.items()}
        self._known = _all(self.shown, lambda each: each.words)
        self._known_texts = _all(self.shown, _texts)
        self._known_prose = "\n".join(self._known_texts)

    def needs(self) -> list[Need]:
        named = [
            need for each in zip(self.changes, self.added, strict=True) for need in self._definitions(*each)
        ]
        said = set(WORD.findall(" ".join(need.hint for need in named)))
        rest = {
            need.word: need for need in (*self._wordings(), *self._loose_words()) if need.word not in said
        }
        return [*dict.fromkeys(named), *rest.values()]

    # Names.

    def _definitions(self, change: FileChange, added: Usage) -> Iterator[Need]:
        old = Usage(change.path, as_text(change.before))
        headers = {(each.owner, each.name): each for each in old.source.sections}
        made = {(each.owner, each.name): each for each in added.sections}
        for (owner, name), section in made.items():
            called = owner if name in _CONSTRUCTORS else name
            if self._reaches("" if name in _CONSTRUCTORS else owner, called):
                yield from self._signature(added, section, headers.get((owner, name)), called)
        for owner, name in sorted(added.fields - old.fields - made.keys() - headers.keys()):
            if self._reaches(owner, name) and (not owner or name not in self._known or owner in self.used):
                yield self._need(added, owner, name, name)
        module = PurePosixPath(change.path)
        stem = module.parent.name if module.stem in ("__init__", "index", "mod") else module.stem
        for name in sorted(added.imports.keys() - old.imports.keys()):
            if any(text.endswith(f"{stem}.{name}") for text in self._quoted):
                yield Need(
                    name, f"`{name}`, imported in `{change.path}`", "patch what the real change imports"
                )
            elif (
                name in self._foreign
                and name not in self._known
                and self._imports.get(name, "").endswith(stem)
            ):
                yield self._need(added, "", name, name)

    def _reaches(self, owner: str, name: str) -> bool:
        """Whether the tests use this definition, and not just another of its name."""
        if not owner:
            return name in self._foreign | self._read | self._named | (
                self._given if name.isupper() else set()
            )
        is_about_owner = any(re.search(_whole(owner), each.text) for each in self.tests)
        return name in self._read | self._given | self._named and (is_about_owner or name not in self._known)

    def _need(self, added: Usage, owner: str, name: str, code: str) -> Need:
        if owner:
            place = f" in `{owner}`" * (owner in self._known or owner in self.used)
        else:
            place = (
                f", imported from `{self._imports[name]}`" if name in self._imports else f" in `{added.path}`"
            )
        is_private = name.startswith("_") and not name.endswith("__")
        return Need(name, f"`{code}`{place}", "reach into the real change's private names" * is_private)

    def _signature(
        self, added: Usage, section: Section, earlier: Section | None, called: str
    ) -> Iterator[Need]:
        """The header, without the parameters that no test passes."""
        start, parameters, end = _split_header(section.header)
        if section.is_class or not parameters:
            if not earlier:
                yield self._need(added, section.owner, section.name, start + end)
            return
        before = _split_header(earlier.header)[1] if earlier else []
        passed = self._most_arguments(called) + bool(re.fullmatch(r"&?(?:mut )?(?:self|cls)", parameters[0]))
        names = [(WORD.findall(each) or [each])[0] for each in parameters]
        old_names = [(WORD.findall(each) or [each])[0] for each in before]
        by_place = min(passed, names.index("*") if "*" in names else len(names))
        needed = [
            name
            for at, name in enumerate(names)
            if name not in old_names and (name in self._given or len(before) <= at < by_place)
        ]
        if earlier and not needed:
            return
        kept = [
            # A default that is a string has been emptied, and is the change's own choice anyway.
            re.sub(r'(?<==) ?.*".*', "...", each)
            for name, each in zip(names, parameters, strict=True)
            if name in needed or name in old_names or not re.search(r"=(?!>)|^\*|^\w+\?", each) or name == "*"
        ]
        code = f"{start}({', '.join(kept[:-1] if kept[-1:] == ['*'] else kept)}){end}"
        need = self._need(added, section.owner, section.name, code)
        words = [name for name in needed if name in self._given] + [called] * (not earlier)
        yield from (need._replace(word=word) for word in words or needed)

    def _most_arguments(self, name: str) -> int:
        calls = (
            _split_header(each.source.outline.bare[found.end() - 1 : found.end() + 2000])[1]
            for each in self.tests
            for found in re.finditer(rf"\b{re.escape(name)}\(", each.source.outline.bare)
        )
        return max((sum(not re.match(r"\w+=(?!=)", each) for each in call) for call in calls), default=0)

    def _loose_words(self) -> Iterator[Need]:
        """Keys, options, flags, exceptions and codes, which have no definition."""
        added, tests, quoted = self.added, self.tests, _all(self.added, _texts)
        written, read = _all(added, lambda each: each.keys), _all(added, lambda each: each.attributes)
        passed = _all(added, lambda each: each.keywords)
        parameters = _all(added, lambda each: WORD.findall(" ".join(one.header for one in each.sections)))
        keys = (written | passed | quoted) & (self._read | self._quoted)
        keys |= (read | quoted | parameters) & self._given | written & _all(tests, lambda each: each.keys)
        known = _all(self.shown, lambda each: each.keys | each.keywords | each.attributes) | self._known_texts
        known |= _all(self.shown, lambda each: WORD.findall(" ".join(one.header for one in each.sections)))
        yield from (Need(key, f"`{key}`") for key in sorted(keys - known) if WORD.fullmatch(key))
        flags = [set(_FLAG.findall("\n".join(each))) for each in (quoted, self._quoted, self._known_texts)]
        yield from (Need(flag, f"the flag `{flag}`") for flag in sorted(flags[0] & flags[1] - flags[2]))
        raised = _all(added, lambda each: each.found(_RAISED)) & self.used
        raised |= _all(tests, lambda each: each.found(_EXPECTED)) - self._known
        yield from (Need(name, f"the exception `{name}`") for name in sorted(raised))
        numbers = [_all(each, lambda usage: usage.found(_NUMBER)) for each in (added, tests, self.shown)]
        yield from (Need(each, f"the number {each}") for each in sorted(numbers[0] & numbers[1] - numbers[2]))

    # Texts.

    def _wordings(self) -> Iterator[Need]:
        texts = _all(self.added, _texts)
        pieces = {piece.strip() for text in texts for piece in _PLACEHOLDER.split(text)} - self._known_texts
        prose = "\n".join(sorted(pieces))
        pairs = {pair for piece in pieces for pair in pairwise(WORD.findall(piece))}
        fresh = [
            piece for piece in pieces if len("".join(WORD.findall(piece))) > 3 and not self._is_known(piece)
        ]
        found = re.compile("|".join(map(_whole, sorted(fresh, key=len, reverse=True))) or "(?!)")
        for test in self.tests:
            in_file: list[tuple[int, str]] = []
            for at, text in test.strings:
                is_checked = " " in text or _ASSERTS.search(test.lines[at])
                is_part = (
                    is_checked
                    and len(text) > 3
                    and re.search(_whole(text), prose)
                    and not self._is_known(text)
                )
                if said := text if text in pieces or is_part else self._new_parts(text, found, pairs):
                    in_file += [(at, said)] * bool(WORD.search(said))
            starts = {
                at: start
                for start, each in test.source.strings
                for at in range(start, start + each.count("\n") + 1)
            }
            lines = Counter(starts.values())
            for at, said in in_file:
                is_block = not test.is_code or lines[starts.get(at, -1)] > _MOST_GAPS
                is_vague = said.count(GAP) > _MOST_GAPS or len(said) > _LONGEST_TEXT
                doubt = "compare a longer text than a task can state" * (is_block or is_vague)
                yield Need(said, f'the text "{said}"' * (len(said) <= _LONGEST_TEXT), doubt)

    def _is_known(self, text: str) -> bool:
        return text in self._known_prose and bool(re.search(_whole(text), self._known_prose))

    def _new_parts(self, text: str, pieces: re.Pattern[str], pairs: set[tuple[str, str]]) -> str:
        """The test's text with only what the change words, since the rest may be the test's own input."""
        spans = [each.span() for each in pieces.finditer(text)]
        runs: list[tuple[int, int]] = []
        for first, second in pairwise(WORD.finditer(text)):
            if (first[0], second[0]) in pairs:
                runs.append(
                    (runs.pop()[0] if runs and runs[-1][1] == first.end() else first.start(), second.end())
                )
        spans += [
            (start, end) for start, end in runs if end - start > 8 and not self._is_known(text[start:end])
        ]
        kept = {at for span in spans for at in range(*span)}
        marked = "".join(sign if at in kept or not sign.isalnum() else "\0" for at, sign in enumerate(text))
        return re.sub(r"\0(?:[\W_]*\0)?", GAP, marked) if kept else ""


def _split_header(header: str) -> tuple[str, list[str], str]:
    """What stands before the parameters, each of them, and the return type."""
    receiver = re.match(r"func \([^)]*\)", header)
    opening = header.find("(", receiver.end() if receiver else 0)
    if opening < 0 or header.startswith(("class ", "export class ")):
        return re.split(r" extends | implements |[:({=]", header)[0].strip(), [], ""
    parts, depth, end = [""], 0, len(header)
    for at, sign in enumerate(header[opening + 1 :], opening + 1):
        is_angle = (
            sign in "<>" and (header[at - 1].isalnum() or header[at - 1] in ">]") and (sign == "<" or depth)
        )
        depth += (sign in "([{") - (sign in ")]}") + bool(is_angle) * (1 if sign == "<" else -1)
        if depth < 0:
            end = at + 1
            break
        parts += [""] if sign == "," and not depth else [parts.pop() + sign]
    returns = re.split(r"\{|=>|:(?: |$)" if "def " in header[:opening] else r"\{|=>", header[end:])[
        0
    ].rstrip()
    parameters = [each.strip() for each in parts if each.strip()]
    return header[:opening] + "()" * (not parameters), parameters, returns
