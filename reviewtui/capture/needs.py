"""The names and texts that a commit's failing tests need, and that the shown code lacks.

Each is in the tests' new lines and in the real change's, so nothing of the change's own design is named.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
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
_LONGEST_TEXT = 200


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
        return all(
            " ".join(part.split()) in task if GAP in self.word else _holds(task, " ".join(part.split()))
            for part in self.word.split(GAP)
        )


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
        self._known_prose = "\n".join(map(_with_gaps, self._known_texts))

    @property
    def public(self) -> set[str]:
        """The names that the change offers to other code, which a task may well ask for."""
        headers = (
            word
            for each in self.added
            for one in each.sections
            if one.name[:1] != "_"
            for word in WORD.findall(one.header)
        )
        names = {
            *headers,
            *(name for each in self.added for _, name in each.fields),
            *_all(self.added, _texts),
        }
        return {name for name in names if not name.startswith("_")}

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
        taken = {*old.fields, *made, *headers}
        for owner, name in added.fields:
            is_new = (owner, name) not in taken and (
                not owner or name not in self._known or owner in self.used
            )
            if is_new and self._reaches(owner, name):
                yield self._need(added, owner, name, name)
        module = PurePosixPath(change.path)
        stem = module.parent.name if module.stem in ("__init__", "index", "mod") else module.stem
        for name in sorted(added.imports.keys() - old.imports.keys()):
            if any(text.endswith(f"{stem}.{name}") for text in self._quoted):
                yield Need(
                    name, f"`{name}`, imported in `{change.path}`", "patch what the real change imports:"
                )
            elif (
                name in self._foreign
                and not any(one.name == name for each in self.added for one in each.sections)
                and name not in self._known
                and self._imports.get(name, "").endswith(stem)
            ):
                yield self._need(added, "", name, name)

    def _reaches(self, owner: str, name: str) -> bool:
        """Whether the tests use this definition, and not just another of its name."""
        if not owner:
            is_method = any(
                one.owner and one.name == name for each in self.added for one in each.source.sections
            )
            is_given = name.isupper() and name in self._given
            return name in self._foreign or is_given or (not is_method and name in self._read | self._named)
        if owner not in self._known and owner not in self.used:
            # The tests can only have been handed one of this new class.
            return name in self._read and name not in self._known and not owner.startswith("_")
        is_about_owner = any(_holds(each.text, owner) for each in self.tests)
        return name in self._read | self._given | self._named and (is_about_owner or name not in self._known)

    def _need(self, added: Usage, owner: str, name: str, code: str) -> Need:
        if owner:
            place = f" in `{owner}`" * (owner in self._known or owner in self.used)
        else:
            place = (
                f", imported from `{self._imports[name]}`" if name in self._imports else f" in `{added.path}`"
            )
        is_private = name.startswith("_") and not name.endswith("__")
        return Need(name, f"`{code}`{place}", "reach into the real change's private names:" * is_private)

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
            if name in needed or not (earlier or re.search(r"=(?!>)|^\*.|^\w+\?", each))
        ]
        kept = ["...", *kept] if before else kept[:-1] if kept[-1:] == ["*"] else kept
        code = f"{start}({', '.join(kept)}){'' if earlier or chr(34) in end else end}"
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
        raised |= _all(tests, lambda each: each.found(_EXPECTED)) & self.used - self._known
        yield from (Need(name, f"the exception `{name}`") for name in sorted(raised))
        numbers = [_all(each, lambda usage: usage.found(_NUMBER)) for each in (added, tests, self.shown)]
        yield from (Need(each, f"the number {each}") for each in sorted(numbers[0] & numbers[1] - numbers[2]))

    # Texts.

    def _wordings(self) -> Iterator[Need]:
        """What the change words and a test quotes. The rest of a test's text may be its own input."""
        templates = {_with_gaps(text) for text in _all(self.added, _texts)} - set(
            map(_with_gaps, self._known_texts)
        )
        worded = [each.split(GAP) for each in sorted(templates) if WORD.search(each)]
        prose = "\n".join(templates)
        pairs = {pair for pieces in worded for piece in pieces for pair in pairwise(WORD.findall(piece))}
        found: dict[str, bool] = {}  # Whether it is only a part of a block that is compared.
        for test in self.tests:
            for at, text in (each for each in test.strings if WORD.search(each[1])):
                if text in templates:
                    found.setdefault(text, False)
                elif test.is_expected(at):
                    parts = [text] if _holds(prose, text) else self._runs(text, pairs)
                    parts += (part for pieces in worded for part in _parts_within(text, pieces))
                    is_block = not test.is_code or {at, at + 1} <= test.source.quoted
                    found |= {
                        each: is_block or found.get(each, False) for each in parts if self._is_new(each)
                    }
        for text, is_block in found.items():
            within = [other for other in found if text in other and text != other and text not in templates]
            is_long = len(text) > _LONGEST_TEXT
            doubt = "compare a longer text than a task can state, around" * (is_block or is_long)
            yield from [Need(text, f'the text "{text}"' * (not is_long), doubt)] * (not within)

    def _is_new(self, text: str) -> bool:
        return len("".join(WORD.findall(text))) > 3 and not _holds(self._known_prose, text.strip(GAP))

    def _runs(self, text: str, pairs: set[tuple[str, str]]) -> list[str]:
        """The stretches of a text whose words follow each other in the change's texts too."""
        runs: list[tuple[int, int]] = []
        for first, second in pairwise(WORD.finditer(text)):
            if (first[0], second[0]) in pairs:
                is_joined = runs and runs[-1][1] == first.end()
                runs.append((runs.pop()[0] if is_joined else first.start(), second.end()))
        return [text[start:end] for start, end in runs if end - start > 8]


def _with_gaps(text: str) -> str:
    return re.sub(f"{GAP}+", GAP, _PLACEHOLDER.sub(GAP, text))


def _holds(text: str, part: str) -> bool:
    return part in text and bool(re.search(_whole(part), text))


def _parts_within(text: str, pieces: list[str]) -> Iterator[str]:
    """The stretches of a message with gaps that a text holds."""
    for is_held, run in groupby(pieces, lambda piece: piece.strip() in text):
        part = GAP.join(run).strip() if is_held else ""
        if WORD.search(part) and (GAP in part or _holds(text, part)):
            yield part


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
