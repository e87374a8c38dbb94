"""Makes agent cases: runs chains of a case's tools for real, and keeps those with one certain result."""

import contextlib
import json
import math
import random
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from reviewtui.answers.turns import tool_call
from reviewtui.capture.tool_chains import ChainPlan, Port, Wiring, plans_by_length, routes
from reviewtui.cases.model import DEFAULT_MAX_STEPS, Case, Check
from reviewtui.checks.workers import run_built_in
from reviewtui.models.model import RequestError
from reviewtui.models.toolbox import Toolbox, breach, toolbox_for
from reviewtui.records import COMPOSED, Answer, Message, Ref, answer_hash
from reviewtui.sandbox.shell import Shell
from reviewtui.scoring.agents import level_of
from reviewtui.text import JsonObject, digest, one_line, to_json


class _ToolCall(NamedTuple):
    tool: str
    arguments: JsonObject
    result: str


class _Chain(NamedTuple):
    calls: list[_ToolCall]
    value: Any  # That of the goal.


class _DroppedError(Exception):
    """A chain makes no case. `reason` finishes the sentence "N chains were dropped because …"."""

    def __init__(self, reason: str, example: str = "") -> None:
        super().__init__(reason)
        self.reason, self.example = reason, one_line(example)[-300:]


def _is_error(result: str) -> bool:
    return result.startswith("Error: ")


def _value(port: Port, known: Sequence[tuple[Port, Any]]) -> list[Any]:
    """The value for a port, in a list that is empty if there is none."""
    values = [value for source, value in known if source.starts(port)]
    if any(value != values[0] for value in values):
        raise _DroppedError(f"'{port.name}' took two values, so the task is ambiguous")
    return values[:1]


class _ChainRunner:
    def __init__(self, case: Case, wiring: Wiring, shell: Shell) -> None:
        self._case, self._wiring, self._shell = case, wiring, shell

    def run(
        self, plan: ChainPlan, given: JsonObject, mistake: tuple[int, JsonObject] | None = None
    ) -> _Chain:
        """Calls the plan's tools in a fresh folder. `mistake` is a wrong call to make first at one step."""
        known = [(port, given[port.name]) for port in plan.given]
        calls, printed = [], JsonObject()
        with toolbox_for(self._case, self._shell) as toolbox:
            assert toolbox
            for step, tool in enumerate(plan.tools):
                if mistake and mistake[0] == step:
                    calls.append(self._call(toolbox, tool, mistake[1]))
                    if not _is_error(calls[-1].result):
                        raise _DroppedError("a wrong call was accepted")
                arguments = {
                    each.name: value for each in self._wiring.takes[tool] for value in _value(each, known)
                }
                calls.append(self._call(toolbox, tool, arguments))
                printed = self._printed(calls[-1])
                known += [
                    (each, printed[each.name]) for each in self._wiring.gives[tool] if each.name in printed
                ]
        if printed.get(plan.goal.name) in (None, ""):
            raise _DroppedError(f"'{plan.tools[-1]}' printed no '{plan.goal.name}'")
        return _Chain(calls, (_value(plan.goal, known) or [printed[plan.goal.name]])[0])

    def _call(self, toolbox: Toolbox, tool: str, arguments: JsonObject) -> _ToolCall:
        try:
            return _ToolCall(tool, arguments, toolbox.call(tool, to_json(arguments)))
        except RequestError as error:
            raise _DroppedError(f"'{tool}' failed", str(error)) from None

    def _printed(self, call: _ToolCall) -> JsonObject:
        tool = self._wiring.tools[call.tool]
        if _is_error(call.result):
            raise _DroppedError(f"'{tool.name}' failed", call.result)
        try:
            printed = json.loads(call.result)
            json.dumps(printed, allow_nan=False)
        except (ValueError, RecursionError):
            printed = None
        fault = breach(tool, tool.returns, call.result) if isinstance(printed, dict) else call.result
        if fault is not None or not isinstance(printed, dict):
            raise _DroppedError(f"'{tool.name}' broke its 'returns'", fault or "It printed nothing.")
        return printed


def _mistakes(arguments: JsonObject) -> Iterator[JsonObject]:
    """Mistakes that a model might make in a call. Whether one is an error is for the tool to say."""
    for name, value in arguments.items():
        if isinstance(value, str):
            yield arguments | {name: value.title() if value.islower() else value.lower() + "s"}
        elif isinstance(value, int | float) and not isinstance(value, bool):
            yield arguments | {name: -value}
            yield arguments | {name: str(value)}
        yield {other: each for other, each in arguments.items() if other != name}


# A chain that worked, as a case and as its stored path.


def _words(port: Port) -> str:
    said = one_line(str(port.schema.get("description") or port.schema.get("title") or "")).rstrip(".")
    return f"{port.name} ({said})" if said else port.name


def _shown(value: Any) -> str:
    return one_line(value) if isinstance(value, str) else to_json(value)


def _check(goal: Port, value: Any) -> Check:
    name = f"the right {goal.name}"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Check("number", to_json(value), name, tolerance="0" if goal.types == {"integer"} else "0.1%")
    text = r"\s+".join(map(re.escape, _shown(value).split()))
    # The value alone ends the answer, so that "not steel" or a list of guesses does not pass.
    return Check("matches", rf"(?i)(?:\A|\n|[:=]|\bis\b)[\s*_`\"']*{text}[\s*_`\"'.}}]*\Z", name)


def _final(value: Any) -> str:
    return f"Answer: {_shown(value)}"


def _case_for(
    source: Case, category: str, plan: ChainPlan, given: JsonObject, steps: int, value: Any
) -> Case:
    # In name order, since the order of the calls would give the path away.
    facts = [f"- {_words(port)}: {to_json(given[port.name])}" for port in sorted(plan.given, key=_words)]
    start = "You are given:\n\n" + "\n".join(facts) + "\n\n" if facts else ""
    prompt = (
        f"{start}Use the tools to find {_words(plan.goal)}. "
        'End your reply with the line "Answer: VALUE", with the value as the tool gives it.\n'
    )
    slug = re.sub(r"\W|_", "-", plan.goal.name)[:40]
    return Case(
        id=f"{source.id[:100]}-{slug}-{digest([prompt, category])[:6]}",
        category=category,
        prompt=prompt,
        system=source.system,
        reference=_final(value),
        checks=(_check(plan.goal, value),),
        reference_steps=steps,
        tools=source.tools,
        files=source.files,
        max_steps=max(DEFAULT_MAX_STEPS, 2 * steps),
    )


def _answer_for(case: Case, chain: _Chain) -> Answer:
    messages: list[Message] = [{"role": "system", "content": case.system}] if case.system else []
    messages.append({"role": "user", "content": case.prompt})
    for number, call in enumerate(chain.calls, 1):
        made = tool_call(f"call-{number}", call.tool, to_json(call.arguments))
        messages.append({"role": "assistant", "content": "", "tool_calls": [made]})
        messages.append({"role": "tool", "tool_call_id": made["id"], "content": call.result})
    text = _final(chain.value)
    every = (*messages, {"role": "assistant", "content": text})
    return Answer(
        ref=Ref(COMPOSED, 1, answer_hash(text, every)),
        text=text,
        messages=every,
        prompt_hash=case.prompt_hash,
        finish_reason=COMPOSED,
    )


# Choosing the chains to try.

# A plan is given up after this many drops in a row.
PATIENCE = 8
MISTAKE_EVERY = 3  # One stored path in so many has a wrong call, and recovers from it.
_MISTAKES_TRIED = 8


class Composer:
    def __init__(self, source: Case, category: str, shell: Shell, seed: str) -> None:
        self._source, self._category, self._chance = source, category, random.Random(seed)
        self._wiring = Wiring(source.tools)
        self._runner = _ChainRunner(source, self._wiring, shell)
        self.dropped = Counter[str]()
        self.examples: dict[str, str] = {}
        self.gave_up = False

    def cases(self) -> Iterator[tuple[Case, Answer]]:
        """Distinct cases, one of each length in turn, until the tools allow no more."""
        plans = plans_by_length(self._wiring, self._chance)
        turns = deque(self._of_one_length(plans[length]) for length in _across_levels(list(plans)))
        made: set[str] = set()
        while turns:
            for case, plan, given, chain in turns[0]:
                if case.id not in made:
                    made.add(case.id)
                    recovered = len(made) % MISTAKE_EVERY == 2 and self._with_mistake(plan, given, chain)
                    yield case, _answer_for(case, recovered or chain)
                    turns.rotate(-1)
                    break
            else:
                turns.popleft()

    def _of_one_length(self, plans: list[ChainPlan]) -> Iterator[tuple[Case, ChainPlan, JsonObject, _Chain]]:
        waiting = deque((plan, self._starts(plan), 0) for plan in plans)
        while waiting:
            plan, starts, misses = waiting.popleft()
            if (given := next(starts, None)) is None:
                continue
            try:
                case, chain = self._prove(plan, given)
            except _DroppedError as error:
                self.dropped[error.reason] += 1
                self.examples.setdefault(error.reason, error.example)
                misses += 1
            else:
                misses = 0
                yield case, plan, given, chain
            if misses < PATIENCE:
                waiting.append((plan, starts, misses))
            else:
                self.gave_up = True

    def _starts(self, plan: ChainPlan) -> Iterator[JsonObject]:
        """Every choice of starting values once, in a shuffled order, however many there are."""
        total = math.prod(len(port.examples) for port in plan.given)
        chance, drawn = random.Random(self._chance.random()), set[int]()
        while len(drawn) < total:
            if (number := chance.randrange(total)) not in drawn:
                drawn.add(number)
                given = {}
                for port in plan.given:
                    number, index = divmod(number, len(port.examples))
                    given[port.name] = port.examples[index]
                yield given

    def _prove(self, plan: ChainPlan, given: JsonObject) -> tuple[Case, _Chain]:
        """The case with its shortest known path. Every route that works must reach the same value."""
        goal = plan.goal.name
        chains = [self._runner.run(plan, given)]
        if self._runner.run(plan, given).value != chains[0].value:
            raise _DroppedError(f"'{goal}' came out differently the second time")
        for route in routes(self._wiring, plan):
            if route != plan.tools:
                with contextlib.suppress(_DroppedError):
                    chains.append(self._runner.run(plan._replace(tools=route), given))
        chain = min(chains, key=lambda each: len(each.calls))
        if not all(_agree(each.value, chain.value) for each in chains):
            raise _DroppedError(f"two routes gave different values of '{goal}', so the task is ambiguous")
        case = _case_for(self._source, self._category, plan, given, len(chain.calls), chain.value)
        if (verdict := run_built_in(case.checks[0], case.reference or "")).status in ("failed", "unsure"):
            raise _DroppedError(f"no check can state the value of '{goal}'", verdict.output)
        return case, chain

    def _with_mistake(self, plan: ChainPlan, given: JsonObject, chain: _Chain) -> _Chain | None:
        """The chain again with one wrong call, which the tool really refuses."""
        wrong = [(step, each) for step, call in enumerate(chain.calls) for each in _mistakes(call.arguments)]
        random.Random(digest([call.result for call in chain.calls])).shuffle(wrong)
        plan = plan._replace(tools=tuple(call.tool for call in chain.calls))
        for mistake in wrong[:_MISTAKES_TRIED]:
            with contextlib.suppress(_DroppedError):
                recovered = self._runner.run(plan, given, mistake)
                if recovered.value == chain.value:
                    return recovered
        return None


def _agree(a: object, b: object) -> bool:
    return math.isclose(a, b, rel_tol=1e-4) if isinstance(a, float) and isinstance(b, float) else a == b


def _across_levels(lengths: list[int]) -> list[int]:
    """The lengths with the levels in turn, longest first, so that even a few cases span them."""
    levels: dict[str, list[int]] = {}
    for length in reversed(lengths):
        levels.setdefault(level_of(length), []).append(length)
    return [length for turn in zip_longest(*levels.values()) for length in turn if length]
