"""Works out which tools can feed which by their schemas, and plans chains of them.

Nothing is run here.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from reviewtui.cases.model import Tool
from reviewtui.text import JsonObject, as_object, listing

_SCALARS = {"integer", "number", "string", "boolean"}


class Port(NamedTuple):
    """A tool's parameter, or a field of what it returns."""

    tool: str
    name: str
    schema: JsonObject
    required: bool

    def __hash__(self) -> int:
        return hash((self.tool, self.name))

    @property
    def types(self) -> set[str]:
        return _types(self.schema)

    @property
    def examples(self) -> list[Any]:
        """The values that a case may start from."""
        listed = (self.schema.get(key) for key in ("examples", "enum"))
        single = [self.schema[key] for key in ("const", "default") if key in self.schema and self.required]
        return next((each for each in listed if isinstance(each, list) and each), single[:1])

    @property
    def can_be_goal(self) -> bool:
        return bool(self.types) and self.types <= _SCALARS

    def feeds(self, parameter: "Port") -> bool:
        return self.name == parameter.name and _fits(self.schema, parameter.schema)

    def starts(self, parameter: "Port") -> bool:
        """Whether a starting value for this parameter serves that one too."""
        return self.feeds(parameter) or (self.name == parameter.name and not (self.types or parameter.types))


def _types(schema: Any) -> set[str]:
    given = schema.get("type", []) if isinstance(schema, dict) else []
    return set(map(str, given if isinstance(given, list) else [given]))


def _fits(value: Any, wanted: Any) -> bool:
    has, takes = _types(value), _types(wanted)
    if not has or not has <= takes | ({"integer"} if "number" in takes else set()):
        return False
    return "array" not in has or not _types(wanted.get("items")) or _fits(value.get("items"), wanted["items"])


def _ports(tool: Tool, schema: JsonObject) -> list[Port]:
    required = schema.get("required", [])
    described = dict.fromkeys(required) | schema.get("properties", {})
    return [Port(tool.name, name, as_object(each), name in required) for name, each in described.items()]


class Wiring:
    """Which tool's result can fill which tool's parameter. The schemas must be valid."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.takes = {tool.name: _ports(tool, tool.parameters) for tool in tools}
        self.gives = {tool.name: _ports(tool, tool.returns) for tool in tools}
        self._by_name: dict[str, list[Port]] = {}
        for field in (field for fields in self.gives.values() for field in fields):
            self._by_name.setdefault(field.name, []).append(field)
        self.reachable = self._reachable()

    def sources(self, parameter: Port) -> list[Port]:
        """The other tools' fields that can feed a parameter."""
        named = self._by_name.get(parameter.name, ())
        return [field for field in named if field.tool != parameter.tool and field.feeds(parameter)]

    @property
    def goals(self) -> list[Port]:
        return [field for tool in self.reachable for field in self.gives[tool] if field.can_be_goal]

    def _unfilled(self, tool: str, reached: Sequence[str]) -> list[Port]:
        needed = (each for each in self.takes[tool] if each.required and not each.examples)
        return [each for each in needed if not any(one.tool in reached for one in self.sources(each))]

    def _reachable(self) -> list[str]:
        reached: list[str] = []
        runnable = [name for name, tool in self.tools.items() if tool.run]
        while more := [
            name for name in runnable if name not in reached and not self._unfilled(name, reached)
        ]:
            reached += more
        return reached

    def links(self) -> Iterator[str]:
        """A line for each tool that feeds others."""
        fed: dict[str, dict[str, list[str]]] = {name: {} for name in self.tools}
        for parameter in (each for ports in self.takes.values() for each in ports):
            for field in self.sources(parameter):
                fed[field.tool].setdefault(parameter.tool, []).append(field.name)
        for tool, others in fed.items():
            if others:
                named = [f"{name} ({listing(by)})" for name, by in others.items()]
                yield f"{tool} feeds {listing(named, 20)}"

    def faults(self) -> Iterator[str]:
        """Why a tool can be part of no chain."""
        for name, tool in self.tools.items():
            if not tool.run:
                yield f"'{name}' can never be reached: it has no 'run'."
            for parameter in self._unfilled(name, self.reachable):
                lack = f"'{parameter.name}' has no 'examples', and {self._why(parameter)}"
                yield f"'{name}' can never be reached: {lack}."
            if not self.gives[name]:
                yield f"'{name}' is in no chain: it has no 'returns' with 'properties'."

    def _why(self, parameter: Port) -> str:
        def typed(port: Port) -> str:
            return " or ".join(sorted(port.types)) or "untyped"

        if sources := self.sources(parameter):
            tools = listing([each.tool for each in sources])
            return f"comes only from {tools}, which cannot be reached either"
        for field in self._by_name.get(parameter.name, ()):
            if field.tool != parameter.tool:
                return f"is {typed(parameter)} where '{field.tool}' returns {typed(field)}"
        return "no other tool returns it"


MAX_STEPS = 30
_DRAWS = 3000
_MOST_ROUTES = 8
# Bounds the search for other routes, whose number can grow exponentially.
_MOST_VISITS = 5000


class ChainPlan(NamedTuple):
    """A chain of calls that ends in the value of `goal`."""

    goal: Port
    tools: tuple[str, ...]  # In an order in which each finds what it needs.
    given: tuple[Port, ...]  # The parameters that take a starting value.


def plans_by_length(wiring: Wiring, chance: random.Random) -> dict[int, list[ChainPlan]]:
    """Distinct plans, found by working back from each goal many times."""
    found: dict[object, ChainPlan] = {}
    goals = wiring.goals
    for draw in range(max(_DRAWS, 3 * len(goals)) if goals else 0):
        # The first rounds make each goal's shortest and longest plan.
        depth = (0.0, 1.0, chance.uniform(0.5, 1))[min(2, draw // len(goals))]
        if plan := _draw(wiring, goals[draw % len(goals)], depth, chance):
            found.setdefault((plan.goal, frozenset(plan.tools)), plan)
    plans = list(found.values())
    chance.shuffle(plans)
    lengths = sorted({len(plan.tools) for plan in plans})
    return {length: [plan for plan in plans if len(plan.tools) == length] for length in lengths}


def _is_given(parameter: Port, given: Iterable[Port]) -> bool:
    return any(port.starts(parameter) for port in given)


def _draw(wiring: Wiring, goal: Port, depth: float, chance: random.Random) -> ChainPlan | None:
    """One random plan. `depth` is how likely a parameter with examples is to be fed by a tool instead."""
    tools: list[str] = []
    given: dict[str, Port] = {}

    def call(tool: str, waiting: tuple[str, ...]) -> bool:
        for parameter in wiring.takes[tool]:
            sources = [each.tool for each in wiring.sources(parameter) if each.tool in wiring.reachable]
            if _is_given(parameter, given.values()) or set(sources) & set(tools):
                continue
            sources = [each for each in sources if each not in waiting and len(waiting) < MAX_STEPS]
            must_be_fed = parameter.required and not parameter.examples
            if sources and (must_be_fed or chance.random() < depth):
                if not call(chance.choice(sources), (*waiting, tool)):
                    return False
            elif must_be_fed or (parameter.required and parameter.name in given):
                return False
            elif parameter.examples:
                given.setdefault(parameter.name, parameter)
        tools.append(tool)
        return len(tools) <= MAX_STEPS

    if not call(goal.tool, ()) or goal.name in given:
        return None
    return ChainPlan(goal, tuple(tools), tuple(given.values()))


def routes(wiring: Wiring, plan: ChainPlan) -> list[tuple[str, ...]]:
    """The ways from a plan's starting values to its goal, itself among them, shortest first."""
    visits = iter(range(_MOST_VISITS))

    def fill(
        needs: Sequence[Port], done: tuple[str, ...], waiting: tuple[str, ...]
    ) -> Iterator[tuple[str, ...]]:
        if not needs:
            yield done
        elif next(visits, None) is not None:
            need, *rest = needs
            sources = [each.tool for each in wiring.sources(need)]
            if _is_given(need, plan.given) or set(sources) & set(done):
                yield from fill(rest, done, waiting)
                return
            found = False
            for tool in (each for each in sources if each not in waiting and len(waiting) < MAX_STEPS):
                for before in fill(wiring.takes[tool], done, (*waiting, tool)):
                    found = True
                    yield from fill(rest, (*before, tool), waiting)
            if not (found or need.required):
                yield from fill(rest, done, waiting)

    wanted = plan.goal._replace(tool="", required=True)
    found = {frozenset(route): route for route in islice(fill([wanted], (), ()), 100)}
    found[frozenset(plan.tools)] = plan.tools
    return sorted(found.values(), key=lambda route: (len(route), route != plan.tools))[:_MOST_ROUTES]
