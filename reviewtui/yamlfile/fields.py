"""Reads typed values out of a YAML tree, collecting every problem instead of stopping at one."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from reviewtui.errors import Problem, did_you_mean
from reviewtui.yamlfile.tree import Node

_SECRETS = ("api_key", "apikey", "key", "token", "secret")
_SWITCH = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


def key_name(text: str) -> str:
    return text.strip().lower().replace("-", "_").replace(" ", "_")


class Fields:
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

    def mind_the_hash(self, node: Node | None) -> None:
        """Warns if YAML cut a sentence at ' #', which is more often text than a comment."""
        last = node.pairs[-1][1] if node and node.pairs else node
        if last and last.before_hash and last.text:
            remedy = "Put it in quotes, or put two spaces before a real comment."
            self.complain(last, f"YAML ends this text at ' #'. {remedy}", warning=True)

    def optional_text(self, node: Node | None, what: str) -> str | None:
        return None if node is None or node.is_null else self.text(node, what)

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
