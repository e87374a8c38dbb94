"""YAML as a tree in which every scalar is text and every node knows its line, and typed values out of it."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from reviewtui.errors import InputError, Problem, did_you_mean

MAX_DEPTH = 50
MAX_NODES = 200_000
MAX_CHARACTERS = 50_000_000

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(?P<fraction>(\.\d+)?([eE][-+]?\d{1,2})?)")
_NULLS = ("", "~", "null", "Null", "NULL")
_REMEDY = "Put text that has ': ', '#' or a leading sign in quotes or under '|', and indent with spaces."
# Causes that the parser's own words do not name.
_CAUSES = {
    r"^ *\t.*\Z": "The line is indented with a tab. Use spaces.",
    r"^```.*\Z": "Remove the ``` lines around the YAML, or indent them if they are part of a text.",
    r"(^ *-?|:)\xa0": "There is a no-break space here or on the line above. Type a plain one.",
}


@dataclass(slots=True)
class Node:
    line: int
    text: str | None = None
    plain: bool = False
    items: "list[Node] | None" = None
    pairs: "list[tuple[Node, Node]] | None" = None
    source: str = ""  # Kept for collections that may really be a sentence.
    size: tuple[int, int] = field(default=(1, 0))  # Nodes and characters, with aliases expanded.
    depth: int = 0
    before_hash: bool = False  # Unquoted, and followed by what YAML takes for a comment.
    span: tuple[int, int] = (0, 0)  # Where it stands in the source.
    flow: bool = False  # A collection in brackets.

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in _NULLS

    def as_json(self) -> Any:
        """With numbers, booleans and null typed, for what is passed on as JSON."""
        if self.items is not None:
            return [item.as_json() for item in self.items]
        if self.pairs is not None:
            return {key.text or key.source: value.as_json() for key, value in self.pairs}
        if self.is_null:
            return None
        text = self.text or ""
        if self.plain and text.lower() in ("true", "false"):
            return text.lower() == "true"
        if self.plain and (number := _JSON_NUMBER.fullmatch(text)):
            return float(text) if number["fraction"] else int(text)
        return text


def parse(source: str, where: str) -> Node | None:
    """The file's one document, or None if it is empty."""
    try:
        return _Builder(source, where).document()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "quoted scalar" in (error.context or "") else error.problem_mark
        line = mark.line + 1 if mark else 1
        near = "\n".join(source.split("\n")[max(0, line - 2) : line])
        remedy = next((text for sign, text in _CAUSES.items() if re.search(sign, near, re.M)), _REMEDY)
        raise InputError(f"{where}:{line}", f"not valid YAML: {error.problem}. {remedy}") from None
    except yaml.reader.ReaderError as error:
        character = chr(error.character) if isinstance(error.character, int) else error.character
        line = source.count("\n", 0, max(0, source.find(character))) + 1
        raise InputError(
            f"{where}:{line}",
            f"YAML does not allow the control character U+{ord(character):04X}. "
            'Remove it, or escape it inside double quotes ("\\e" for ESC).',
        ) from None


class _Builder:
    def __init__(self, source: str, where: str) -> None:
        self.source, self.where = source, where
        self.next_event = _Loader(source).get_event
        self.anchors: dict[str, Node] = {}

    def fail(self, line: int, message: str) -> InputError:
        return InputError(f"{self.where}:{line}", message)

    def document(self) -> Node | None:
        found = None
        while (event := self.next_event()) is not None:
            if isinstance(event, yaml.NodeEvent):
                node, _ = self.node(event, 0)
                if found and not node.is_null:
                    raise self.fail(node.line, "a second YAML document starts here. Give it its own file.")
                found = found if node.is_null else node
        return found

    def node(self, event: Any, depth: int) -> tuple[Node, int]:
        """The node that starts with `event`, and the offset at which its last value ends."""
        line, end = event.start_mark.line + 1, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.fail(
                    line, f"'*{event.anchor}' refers to no anchor. If it is text, put it in quotes."
                )
            return self.anchors[str(event.anchor)], end
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise self.fail(line, f"YAML reads '{event.tag}' as a tag. Put the text in quotes.")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(line, event.value, not event.style and not event.tag, size=(1, len(event.value)))
            node.before_hash = node.plain and self.source.startswith(" #", end)
        else:
            node, end = self.collection(event, depth)
        node.span = (event.start_mark.index, end)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node, end

    def collection(self, start: Any, depth: int) -> tuple[Node, int]:
        node = Node(start.start_mark.line + 1, flow=bool(start.flow_style))
        children: list[Node] = []
        end = start.end_mark.index
        while depth <= MAX_DEPTH and not isinstance(event := self.next_event(), yaml.CollectionEndEvent):
            child, end = self.node(event, depth + 1)
            children.append(child)
            node.size = (node.size[0] + child.size[0], node.size[1] + child.size[1])
            node.depth = max(node.depth, child.depth + 1)
            if node.size[0] > MAX_NODES or node.size[1] > MAX_CHARACTERS:
                raise self.fail(
                    node.line, f"over the limit of {MAX_NODES:,} values or 50 MB, counting aliases."
                )
        if depth + node.depth > MAX_DEPTH:
            raise self.fail(node.line, f"nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if start.flow_style:
            end = event.end_mark.index
        if end - start.start_mark.index < 10_000:
            node.source = self.source[start.start_mark.index : end]
        if isinstance(start, yaml.SequenceStartEvent):
            node.items = children
        else:
            node.pairs = _merged(list(zip(children[::2], children[1::2], strict=True)))
        return node, end


def _merged(pairs: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    own = [(key, value) for key, value in pairs if not (key.plain and key.text == "<<")]
    taken = {key.text for key, _ in own}
    for key, value in pairs:
        if key.plain and key.text == "<<":
            for base in value.items or [value]:
                inherited = [pair for pair in base.pairs or () if pair[0].text not in taken]
                taken.update(pair[0].text for pair in inherited)
                own += inherited
    return own


_SECRETS = ("api_key", "apikey", "key", "token", "secret")
_SWITCH = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


def key_name(text: str) -> str:
    return text.strip().lower().replace("-", "_").replace(" ", "_")


class Fields:
    """Reads typed values out of a tree, collecting every problem instead of stopping at one."""

    def __init__(self, where: str) -> None:
        self.where = where
        self.problems: list[Problem] = []

    @property
    def failed(self) -> bool:
        return any(not problem.warning for problem in self.problems)

    def complain(self, node: Node, message: str, *, warning: bool = False) -> None:
        self.problems.append(Problem(f"{self.where}:{node.line}", message, warning))

    def named(self, node: Node | None, what: str, *, fold: bool = False) -> dict[str, tuple[Node, Node]]:
        """A mapping's key and value nodes by name."""
        found: dict[str, tuple[Node, Node]] = {}
        if node is None or node.is_null:
            return found
        if node.pairs is None:
            self.complain(node, f"{what} must be a mapping of 'name: value' lines.")
        for key, value in node.pairs or ():
            typed = key.source if key.text is None else key.text
            name = key_name(typed) if fold else typed
            if name in found:
                self.complain(
                    key, f"'{typed}' is given twice (first on line {found[name][0].line}). Keep one."
                )
            else:
                found[name] = (key, value)
        return found

    def mapping(
        self,
        node: Node | None,
        what: str,
        known: Collection[str],
        *,
        decisive: Collection[str] = (),
        elsewhere: Mapping[str, str] | None = None,
    ) -> dict[str, Node]:
        """The values of a mapping with fixed keys, in which letter case and - against _ do not matter.

        An unknown key is an error. Where `decisive` keys are named, it is only a warning, unless it is
        like one of those that the mapping lacks. `elsewhere` has the remedy for a key in the wrong place.
        """
        found, given = {}, self.named(node, what, fold=True)
        for name, (key, value) in given.items():
            if name in known:
                found[name] = value
            elif elsewhere and name in elsewhere:
                self.complain(key, f"'{key.text}' is not read here. {elsewhere[name]}")
            else:
                meant = did_you_mean(name, [each for each in decisive if each not in given])
                hint = meant or did_you_mean(name, known) or f" Known keys: {', '.join(known)}."
                if name in _SECRETS and "key_env" in known:
                    hint = " Never put a key here: give its environment variable's name as 'key_env'."
                self.complain(
                    key, f"unknown key '{key.text}' in {what}.{hint}", warning=bool(decisive) and not meant
                )
        return found

    def text(self, node: Node, what: str) -> str:
        if node.text is None:
            self.complain(node, f"{what} must be text. Put it in quotes, or on indented lines under '|'.")
        return node.text or ""

    def warn_if_cut_by_comment(self, node: Node | None) -> None:
        """Warns if YAML cut a sentence at ' #', which is more often text than a comment."""
        last = node.pairs[-1][1] if node and node.pairs else node
        if last and last.before_hash and last.text:
            remedy = "Put it in quotes, or put two spaces before a real comment."
            self.complain(last, f"YAML ends this text at ' #'. {remedy}", warning=True)

    def optional_text(self, node: Node | None, what: str) -> str | None:
        return None if node is None or node.is_null else self.text(node, what)

    def stripped(self, given: Mapping[str, Node], key: str) -> str:
        """The text under an optional key, without the space around it."""
        return (self.optional_text(given.get(key), f"'{key}'") or "").strip()

    def sentence(self, node: Node, what: str) -> str:
        """Text, even where YAML took an unquoted 'a: b' or '[a]' for a collection."""
        if node.text is None and node.source and len(node.pairs or "1") == 1 and node.source[0] != "-":
            return " ".join(line.strip() for line in node.source.strip().splitlines())
        return self.text(node, what)

    def bracketed(self, node: Node, what: str) -> str:
        """Text, or a collection in brackets as it was typed."""
        return (
            node.source if node.text is None and node.source.startswith(("[", "{")) else self.text(node, what)
        )

    def one_or_many(self, node: Node | None) -> list[Node]:
        if node is None or node.is_null:
            return []
        return [
            item for item in node.items or [node] if item.items != [] and (item.text != "" or not item.plain)
        ]

    def texts(self, node: Node | None, what: str) -> tuple[str, ...]:
        return tuple(self.sentence(item, what) for item in self.one_or_many(node))

    def number(self, node: Node | None, what: str, low: float, high: float, unit: str = "") -> float | None:
        if node is None or node.is_null:
            return None
        try:
            value = float((node.text or "").strip().removesuffix(unit))
        except ValueError:
            value = math.nan
        if low <= value <= high:
            return value
        self.complain(
            node, f"{what} must be a number from {low:,g} to {high:,.0f}, not '{node.text or '…'}'."
        )
        return None

    def whole_number(self, node: Node | None, what: str, low: int, high: int) -> int | None:
        value = self.number(node, what, low, high)
        if node and value is not None and not value.is_integer():
            self.complain(node, f"{what} must be a whole number, not '{node.text}'.")
        return None if value is None else int(value)

    def choice(self, node: Node | None, what: str, options: Collection[str]) -> str | None:
        typed = self.optional_text(node, what)
        if node is None or typed is None:
            return None
        if key_name(typed) in options:
            return key_name(typed)
        self.complain(node, f"{what} must be one of {', '.join(options)}, not '{typed}'.")
        return None

    def switch(self, node: Node | None, what: str, default: bool) -> bool:
        said = self.choice(node, what, _SWITCH)
        return default if said is None else _SWITCH[said]

    def json_object(self, node: Node | None, what: str) -> dict[str, Any]:
        return {name: value.as_json() for name, (_, value) in self.named(node, what).items()}
