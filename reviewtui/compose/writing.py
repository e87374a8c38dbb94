"""A chain that worked, as a case and as its stored path."""

import re
from typing import Any

from reviewtui.cases.model import DEFAULT_MAX_STEPS, Case, Check
from reviewtui.compose.chain import Chain
from reviewtui.compose.plans import Plan
from reviewtui.compose.wiring import Port
from reviewtui.endings import COMPOSED
from reviewtui.records import Answer, Message, Ref, answer_hash
from reviewtui.text import JsonObject, digest, one_line, to_json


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


def case_for(source: Case, category: str, plan: Plan, given: JsonObject, steps: int, value: Any) -> Case:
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


def answer_for(case: Case, chain: Chain) -> Answer:
    messages: list[Message] = [{"role": "system", "content": case.system}] if case.system else []
    messages.append({"role": "user", "content": case.prompt})
    for number, call in enumerate(chain.calls, 1):
        function = {"name": call.tool, "arguments": to_json(call.arguments)}
        made = {"id": f"call-{number}", "type": "function", "function": function}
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
