"""The names and texts that a commit's failing tests need, and that the shown code lacks.

Each is in the tests' new lines and in the real change's, so nothing of the change's own design is named.
"""

import builtins
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from reviewtui.answers.edits.model import FileChange
from reviewtui.capture.usage import WORD, Usage
from reviewtui.capture.wordings import GAP, Wordings, holds, whole
from reviewtui.checks.sections import Section, as_text, new_lines, split_header
from reviewtui.secrets import BLANK

_CONSTRUCTORS = ("__init__", "__new__", "constructor")
_RAISED = re.compile(r"\b(?:raise|throw new|throw|except)\b[ (]+(?:\w+\.)*([A-Z]\w+)")
_EXPECTED = re.compile(r"(?i:raises|throw|warns)\w*\( *(?:\w+\.)*([A-Z]\w+)")
_NUMBER = re.compile(r"(?<![\w.])\d{2,}(?![\w.])")
_FLAG = re.compile(r"(?<![\w-])(?:--[a-z][\w-]*|-[A-Za-z]\b)")
_QUALIFIED = re.compile(r"(?<!\w)(\w*)(?=(?:\.|::)(\w+))")
# A line that starts with a name, as one in a group of constants, an enum or a shorthand object does.
_LISTED = re.compile(r"^\s*(\w+)(?:,?$| = | \{)")
_BUILT_IN = {*dir(builtins), *dir(str), *dir(list), *dir(dict), *dir(set)}
_LONGEST_TEXT = 200
_LONGER_TEXT = "compare a longer text than a task can state, around"
_PATCHED = "patch what the real change imports:"
_PRIVATE = "reach into the real change's private names:"


class Need(NamedTuple):
    word: str  # What a task must hold to state it. A text may have gaps.
    hint: str  # Empty if it cannot be stated.
    doubt: str = ""  # Why stating it is not enough.
    lines: int = 0  # Of a new function's code.

    @property
    def pattern(self) -> str:
        """Finds it, or the longest part of it."""
        return whole(max(map(str.strip, self.word.split(GAP)), key=len))

    def is_in(self, task: str) -> bool:
        task = " ".join(task.split())
        return all(
            " ".join(part.split()) in task if GAP in self.word else holds(task, " ".join(part.split()))
            for part in self.word.split(GAP)
        )


def _added(change: FileChange) -> Usage:
    after = as_text(change.after)
    return Usage(change.path, after, new_lines(as_text(change.before), after))


def _all(usages: Iterable[Usage], part: Callable[[Usage], Iterable[str]]) -> set[str]:
    return {each for usage in usages for each in part(usage)}


def _texts(usage: Usage) -> Iterator[str]:
    return (text for _, text in usage.strings)


def _header_words(usage: Usage) -> set[str]:
    return set(WORD.findall(" ".join(each.header for each in usage.sections)))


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
            # A commit that only takes lines out may have let an old test run.
            numbers = test.numbers or set(range(len(test.lines)))
            touched = (each for each in test.source.sections if not numbers.isdisjoint(each.lines))
            idle = {at for each in touched if not each.is_class and is_idle(each.name) for at in each.lines}
            self.tests.append(Usage(test.path, test.text, numbers - idle))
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
        lines = (line for each in self.tests for line in each.bare.values())
        self._qualified = {pair for line in lines for pair in _QUALIFIED.findall(line)}

    @property
    def public(self) -> set[str]:
        """What a task may well ask for: the change's exceptions, and names that it offers unused."""
        names = _all(
            self.added, lambda each: {*_header_words(each), *_texts(each), *(name for _, name in each.fields)}
        )
        names -= _all(self.added, lambda each: each.called)
        return {name for name in names if name[0] != "_"} | _all(self.added, lambda each: each.found(_RAISED))

    @property
    def removed(self) -> list[Usage]:
        return [_added(FileChange(each.path, each.after, each.before)) for each in self.changes]

    def needs(self) -> list[Need]:
        pairs = zip(self.changes, self.added, strict=True)
        named = [need for pair in pairs for need in self._definitions(*pair)]
        said = set(WORD.findall(" ".join(need.hint for need in named)))
        rest = {need.word: need for need in (*self._wordings(), *self._loose_words())}
        unsaid = (need for need in rest.values() if need.word not in said and BLANK not in need.word)
        return [*dict.fromkeys(named), *unsaid]

    def _wordings(self) -> Iterator[Need]:
        wordings = Wordings(_all(self.added, _texts), self._known_texts)
        for text, is_block in wordings.quoted_by(self.tests).items():
            hint = f'the text "{text}"' if len(text) <= _LONGEST_TEXT else ""
            yield Need(text, hint, _LONGER_TEXT if is_block or not hint else "")

    def _definitions(self, change: FileChange, added: Usage) -> Iterator[Need]:
        old = Usage(change.path, as_text(change.before))
        headers = {(each.owner, each.name): each for each in old.source.sections}
        made = {(each.owner, each.name): each for each in added.sections}
        for (owner, name), section in made.items():
            called = ("", owner) if name in _CONSTRUCTORS else (owner, name)
            is_old_method = owner and (owner, name) in headers and name in self._read
            if is_old_method or self._reaches(added.path, *called):
                yield from self._signature(added, section, headers.get((owner, name)), called[1])
        taken, places = {*old.fields, *made, *headers}, Counter[str]()
        for owner, name in added.fields:
            places[owner] += 1
            is_new = (owner, name) not in taken and (
                not owner or name not in self._known or owner in self.used
            )
            # A record with no constructor takes its fields in their order.
            is_record = ("", owner) in made and all((owner, each) not in made for each in _CONSTRUCTORS)
            is_passed = is_record and owner in self.used and places[owner] <= self._most_arguments(owner)
            if is_passed or (is_new and self._reaches(added.path, owner, name)):
                yield self._need(added, owner, name, name)
        yield from self._imported(change, added, old)

    def _imported(self, change: FileChange, added: Usage, old: Usage) -> Iterator[Need]:
        """What the tests take from a module, where the change only imports it or passes it on."""
        module = PurePosixPath(change.path)
        stem = module.parent.name if module.stem in ("__init__", "index", "mod") else module.stem
        defined = _all(self.added, lambda each: (one.name for one in each.sections))
        own_place = re.compile(rf"\b{re.escape(stem)}(\.\w?[jt]s)?$")
        taken = {name for name, place in self._imports.items() if own_place.search(place)}
        fresh = added.imports.keys() - old.imports.keys()
        for name in sorted(fresh):
            if any(text.endswith(f"{stem}.{name}") for text in self._quoted):
                yield Need(name, f"`{name}`, imported in `{change.path}`", _PATCHED)
        for name in sorted(taken & self._foreign - defined - self._known):
            is_default = "export default" in added.text and name not in added.words
            if name in fresh or (is_default and not change.before):
                yield self._need(added, "", name, name)

    def _reaches(self, path: str, owner: str, name: str) -> bool:
        """Whether the tests use this definition, and not just another of its name."""
        if not owner:
            sections = (one for each in self.added for one in each.source.sections)
            if name in self._foreign or (name.isupper() and name in self._given):
                return True
            is_method = any(each.owner and each.name == name for each in sections)
            return not is_method and (name in self._named or self._is_taken_from(path, name))
        if owner not in self._known and owner not in self.used:
            # The tests can only have been handed one of this new class.
            return name in self._read and name not in self._known and not owner.startswith("_")
        is_about_owner = any(holds(each.text, owner) for each in self.tests)
        return name in self._read | self._given | self._named and (is_about_owner or name not in self._known)

    def _is_taken_from(self, path: str, name: str) -> bool:
        """Whether `something.name` in a test may be this file's, as `text.split` or `json.loads` is not."""
        parts = set(WORD.findall(path))
        for holder in (holder for holder, attribute in self._qualified if attribute == name):
            place = self._imports.get(holder, "")
            is_own = place.startswith(".") or parts & {holder, *WORD.findall(place)}
            if is_own or not (place or name in _BUILT_IN):
                return True
        return False

    def _need(self, added: Usage, owner: str, name: str, code: str) -> Need:
        if owner:
            place = f" in `{owner}`" if owner in self._known or owner in self.used else ""
        elif name in self._imports:
            place = f", imported from `{self._imports[name]}`"
        else:
            place = f" in `{added.path}`"
        is_private = name.startswith("_") and not name.endswith("__")
        return Need(name, f"`{code}`{place}", _PRIVATE if is_private else "")

    def _signature(
        self, added: Usage, section: Section, earlier: Section | None, called: str
    ) -> Iterator[Need]:
        """The header, without the parameters and the base classes that no test names."""
        start, parameters, end = split_header(section.header)
        if section.is_class:
            start, _, base = re.sub(r" implements .*", "", start).partition(" extends ")
            bases = [each for each in (*parameters, base) if each in self.used]
            code = start + "".join(f" extends {each}" if base else f"({each})" for each in bases[:1])
            yield from () if earlier else [self._need(added, section.owner, section.name, code)]
            return
        old = [WORD.findall(each)[:1] for each in split_header(earlier.header)[1]] if earlier else []
        by_place, kept, words = self._most_arguments(called), [], []
        for at, parameter in enumerate(parameters):
            name = WORD.findall(parameter)[:1]
            by_place = 0 if parameter == "*" else by_place + (name in (["self"], ["cls"], ["mut"]) and not at)
            if options := re.match(r"\{(.*?)\}", parameter):
                name = [each for each in WORD.findall(options[1]) if each in self._given - self._known]
                parameter = f"{{ {', '.join(name) or '...'} }}"
            by_name = [each for each in name if each in self._given and [each] not in old]
            is_required = not (earlier or re.search(r"=(?!>)|^\*.|^\w+\?", parameter))
            if by_name or is_required or (name not in old and len(old) <= at < by_place):
                # A default that is a string has been emptied, and is the change's own choice anyway.
                kept.append(re.sub(r'(?<==) ?.*".*', "...", re.sub(r': [^=]*"[^=]*?(?= =|$)', "", parameter)))
                words += by_name or name * bool(earlier)
        listed = ", ".join(["...", *kept] if old else kept).removesuffix(", *")
        # One with no arguments, such as @property, changes how it is called.
        above = reversed(added.source.bare[max(0, section.lines.start - 3) : section.lines.start])
        for line in takewhile(lambda line: re.fullmatch(r"\s*@[\w.]+", line), () if earlier else above):
            start = f"{line.strip()} {start}"
        code = f"{start}({listed}){'' if earlier or chr(34) in end else end}"
        need = self._need(added, section.owner, section.name, code)
        yield from (need._replace(word=word, doubt="") for word in words)
        if not earlier:
            yield need._replace(word=called, lines=len(set(added.bodies).intersection(section.lines)))

    def _most_arguments(self, name: str) -> int:
        calls = (
            split_header(each.source.outline.bare[found.end() - 1 : found.end() + 2000])[1]
            for each in self.tests
            for found in re.finditer(rf"\b{re.escape(name)}\(", each.source.outline.bare)
        )
        return max((sum(not re.match(r"\w+=(?!=)", each) for each in call) for call in calls), default=0)

    def _loose_words(self) -> Iterator[Need]:
        """Keys, options, flags, exceptions and codes, which have no definition."""
        added, tests, quoted = self.added, self.tests, _all(self.added, _texts)
        written, read = _all(added, lambda each: each.keys), _all(added, lambda each: each.attributes)
        keys = (written | quoted | _all(added, lambda each: each.keywords)) & (self._read | self._quoted)
        keys |= (read | quoted | _all(added, _header_words)) & self._given
        keys |= written & _all(tests, lambda each: each.keys)
        keys -= _all(
            self.shown, lambda each: each.keys | each.keywords | each.attributes | _header_words(each)
        )
        listed = _all(added, lambda each: each.found(_LISTED) - each.imports.keys()) - self._known - _BUILT_IN
        keys |= listed & (self._read | {name for name in self._foreign if name[0].isupper()})
        yield from (Need(key, f"`{key}`") for key in sorted(keys - self._known_texts) if WORD.fullmatch(key))
        private = {name for name in self._read & read if re.match("_[a-z]", name)}
        yield from (Need(name, "", _PRIVATE) for name in sorted(private))
        new, used, known = (
            set(_FLAG.findall("\n".join(each))) for each in (quoted, self._quoted, self._known_texts)
        )
        # Some libraries make a flag of a parameter's name.
        new |= {f"--{word.replace('_', '-')}" for word in _all(added, _header_words) - self._known}
        yield from (Need(flag, f"the flag `{flag}`") for flag in sorted(new & used - known))
        raised = _all(added, lambda each: each.found(_RAISED))
        raised |= _all(tests, lambda each: each.found(_EXPECTED)) - self._known
        for name in sorted(raised & self.used - {"Error", "Exception"}):
            yield Need(name, f"the exception `{name}`")
        new, known = (_all(each, lambda usage: usage.found(_NUMBER)) for each in (added, self.shown))
        for test in tests:
            for at, line in test.bare.items():
                numbers = sorted(new.intersection(_NUMBER.findall(line)) - known)
                yield from (Need(each, f"the number {each}") for each in numbers if test.is_expected(at))
