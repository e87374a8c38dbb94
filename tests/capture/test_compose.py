import json
import random
import re
import shutil

import pytest

from reviewtui.answers.turns import steps_of
from reviewtui.capture.tool_chains import Wiring, plans_by_length, routes
from reviewtui.cases.model import Tool
from reviewtui.checks.workers import run_built_in
from reviewtui.store.workspace import Workspace
from tests.endpoint import Server
from tests.support import REPOSITORY, add_case, cards, needs_sandbox, run


def schema(fields):
    described = {name: each if isinstance(each, dict) else {"type": each} for name, each in fields.items()}
    return {"type": "object", "properties": described, "required": list(fields)}


def tool(name, takes, gives, command="true"):
    return {"name": name, "parameters": schema(takes), "returns": schema(gives), "run": command}


def adding(field, amount):
    """A command that prints its last argument plus an amount."""
    return f"""read a; a=${{a##*: }}; echo "{{\\"{field}\\": $((${{a%?}} + {amount}))}}" """


START = {"a": {"type": "integer", "examples": [1, 2]}}
FIRST, SECOND = (
    tool("first", START, {"b": "integer"}, adding("b", 10)),
    tool("second", {"b": "integer"}, {"c": "integer"}, adding("c", 100)),
)


def composed(root):
    return [each for each in Workspace(root).all_evidence() if each.composed]


@needs_sandbox
def test_the_samples_cases_span_the_levels_and_are_played_for_the_right_spl(tmp_path):
    (tmp_path / "cases").mkdir()
    shutil.copy(REPOSITORY / "cases" / "agent" / "falling-ball.yaml", tmp_path / "cases")
    run(tmp_path, "compose", "falling-ball", "--count", 3, "--category", "made")
    made = composed(tmp_path)
    assert sorted(each.case.reference_steps for each in made) == [3, 7, 10]
    assert not any(tool.name in each.case.prompt for each in made for tool in each.case.tools)
    paths = {each.case.prompt: each.composed.messages for each in made}

    def play(body):
        return paths[body["messages"][0]["content"]][len(body["messages"])]

    with Server(play) as server:
        run(tmp_path, "run", "m", "--base-url", server.url, "--category", "made")
    (model,) = cards(tmp_path)["made"]["models"]
    (slipped,) = [each for each in made if any(step.failed for step in steps_of(each.composed.messages))]
    steps = slipped.case.reference_steps
    assert (model["name"], model["passed"], model["recovery_rate"]) == ("m", 3, 1)
    assert model["spl"] == pytest.approx((2 + steps / (steps + 1)) / 3, abs=1e-4)
    # Played again, every stored result, the error too, is what the tools really give.
    for each in composed(tmp_path):
        results = (
            [m["content"] for m in one.messages if m["role"] == "tool"]
            for one in (each.composed, each.answers["m", 1])
        )
        assert next(results) == next(results)
    chats = run(tmp_path, "export", "-", "--format", "chats", "--model", "composed").stdout.splitlines()
    assert [json.loads(line)["messages"][-1]["content"] for line in chats] == [
        each.case.reference for each in made
    ]


@needs_sandbox
def test_a_seed_gives_the_same_cases_and_a_shortfall_says_why(tmp_path):
    broken = [
        tool("fails", START, {"d": "integer"}, "echo no >&2; exit 3"),
        tool("lies", START, {"e": "string"}, adding("e", 0)),
    ]
    files = []
    for root in (tmp_path / "one", tmp_path / "two"):
        add_case(root, "c1", tools=[FIRST, SECOND, *broken])
        said = run(root, "compose", "c1", "--count", 9, "--seed", "x", expect=1).stderr
        files.append({path.name: path.read_text() for path in (root / "cases").iterdir()})
    assert files[0] == files[1] and len(files[0]) == 5
    assert (
        "Dropped 2 chains: 'fails' failed" in said and "Dropped 2 chains: 'lies' broke its 'returns'" in said
    )
    assert "Fewer than the 9" in said
    assert sorted(each.case.checks[0].value for each in composed(root)) == ["11", "111", "112", "12"]
    assert "4 of them were there already" in run(root, "compose", "c1", "--count", 4).stderr
    assert Workspace(root).models == {}

    run(root, "export", "all.jsonl", "--format", "jsonl")
    (tmp_path / "copy" / "cases").mkdir(parents=True)
    run(tmp_path / "copy", "import", root / "all.jsonl")
    assert len(composed(tmp_path / "copy")) == 4 and Workspace(tmp_path / "copy").models == {}
    assert "4 unchanged" in run(tmp_path / "copy", "import", root / "all.jsonl").stdout


@needs_sandbox
@pytest.mark.parametrize("amount", [110, 5])
def test_a_shorter_route_is_the_reference_unless_it_disagrees(tmp_path, amount):
    add_case(
        tmp_path, "c1", tools=[FIRST, SECOND, tool("short", START, {"c": "integer"}, adding("c", amount))]
    )
    said = run(tmp_path, "compose", "c1", "--count", 9, expect=1).stderr
    steps = [each.case.reference_steps for each in composed(tmp_path) if "find c" in each.case.prompt]
    assert steps == ([1, 1] if amount == 110 else []) and ("ambiguous" in said) == (amount == 5)


@needs_sandbox
def test_a_value_that_changes_is_dropped_and_a_text_is_checked_whole(tmp_path):
    clock = tool("clock", {}, {"now": "string"}, """echo "{\\"now\\": \\"$(date +%N)\\"}" """)
    add_case(
        tmp_path,
        "c1",
        tools=[clock, tool("metal", {}, {"name": "string"}, """echo '{"name": "cast iron"}'""")],
    )
    assert "differently the second time" in run(tmp_path, "compose", "c1", expect=1).stderr
    (check,) = composed(tmp_path)[0].case.checks
    answers = [
        "Answer: cast iron",
        "It is **Cast Iron**.",
        "Answer: not cast iron",
        "Answer: cast iron or lead",
    ]
    assert [run_built_in(check, each).status for each in answers] == ["passed", "passed", "failed", "failed"]


def test_lint_says_what_feeds_what_and_what_is_out_of_reach(tmp_path):
    others = [
        tool("text", {"b": "string"}, {"f": "string"}),
        tool("later", {"f": "string", "z": "number"}, {"g": "string"}),
    ]
    add_case(tmp_path, "c1", tools=[FIRST, SECOND, *others])
    said = run(tmp_path, "lint").stdout
    assert "first feeds second (b)\n" in said and "is string where 'first' returns integer" in said
    assert "only from text, which cannot be reached either" in said
    assert re.search("'later' can never be reached: 'z' .* no other tool returns it", said)


@pytest.mark.parametrize("seed", range(15))
def test_every_plan_and_route_finds_each_value_in_its_type(seed):
    lot = random.Random(seed)

    def fields(most, examples):
        kinds = {
            name: lot.choice(["number"] * 4 + ["string"])
            for name in lot.sample("abcdefg", lot.randint(1, most))
        }
        return {
            name: {"type": kind, "examples": [1] * (lot.random() < examples)} for name, kind in kinds.items()
        }

    wiring = Wiring(
        [Tool(f"t{n}", "", schema(fields(2, 0.6)), "true", returns=schema(fields(2, 0))) for n in range(8)]
    )
    plans = [plan for same in plans_by_length(wiring, lot).values() for plan in same]
    assert plans
    for plan in plans:
        for route in routes(wiring, plan):
            assert len(set(route)) == len(route)
            known = {(port.name, *port.types) for port in plan.given}
            for name in route:
                assert {(port.name, *port.types) for port in wiring.takes[name]} <= known
                known |= {(port.name, *port.types) for port in wiring.gives[name]}
            assert plan.goal.name in {port.name for port in wiring.gives[route[-1]]}
