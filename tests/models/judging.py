"""Scripted judges, and the workspaces that they judge. An answer is right if it says GOOD."""

import asyncio
import json
import re

from tests.endpoint import Server, prompt_of
from tests.support import add_answers, add_case, run, run_process, write

MODELS = ("acme-7b", "zenith-2")


def answers_in(body):
    found = re.findall(r"<((?:first-|second-)?answer-\w{8})>\n(.*?)\n</\1>", prompt_of(body), re.DOTALL)
    return [text for _, text in found]


def marks(met, *inventions):
    return json.dumps(
        {
            "criteria": [{"number": 1, "reason": "I checked it.", "met": met}],
            "inventions": [{"quote": quote, "reason": "No such thing."} for quote in inventions],
        }
    )


def choice(winner):
    return json.dumps({"reason": "I compared them.", "winner": winner})


def fair(body):
    good = ["GOOD" in text for text in answers_in(body)]
    if len(good) == 1:
        return marks(good[0])
    return choice("tie" if good[0] == good[1] else "first" if good[0] else "second")


def always_first(body):
    return choice("first") if answers_in(body)[1:] else fair(body)


def passes_everything(body):
    return fair(body) if answers_in(body)[1:] else marks(True)


def build(root, cases=1, **case):
    """The first model is right in the even cases, and the second in the odd."""
    answers = {}
    for number in range(cases):
        add_case(root, f"c{number}", prompt=f"Question {number}?", **case)
        answers[f"c{number}"] = {MODELS[number % 2]: "A GOOD one.", MODELS[1 - number % 2]: "A poor one."}
    add_answers(root, answers)


def _runner():
    """Tests of the screen call `judge` inside their own event loop, where the command cannot start one."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return run
    return run_process


def judge(root, script, *options, name="j1", expect=0):
    """What the command printed, and the requests that it made."""
    with Server(script) as server:
        done = _runner()(root, "judge", name, "--base-url", server.url, *options, expect=expect)
    return done.stdout + done.stderr, server.bodies


def mark(case, model, met, **who):
    return {"type": "mark", "case": case, "model": model, "criterion": "right", "met": met, **who}


def preference(case, winner, order=MODELS, **who):
    return {
        "type": "preference",
        "case": case,
        "first": order[0],
        "second": order[1],
        "winner": winner,
        **who,
    }


def invention(case, model, quote, **who):
    return {"type": "confabulation", "case": case, "model": model, "quote": quote, **who}


def truth(number, **who):
    """The right labels for one case of `build`."""
    case, good, poor = f"c{number}", MODELS[number % 2], MODELS[1 - number % 2]
    labels = [mark(case, good, True, **who), mark(case, poor, False, **who)]
    return [*labels, preference(case, "first", (good, poor), **who)]


def load(root, records):
    run(root, "import", write(root / "labels.jsonl", "".join(json.dumps(each) + "\n" for each in records)))


def audit_of(root):
    return json.loads(run(root, "audit", "--json").stdout)


def printed_audit(root, *options):
    """On one line, with single spaces."""
    return " ".join(run(root, "audit", *options).stdout.split())


def judges_of(root):
    return {each["name"]: each for each in audit_of(root)["judges"]}
