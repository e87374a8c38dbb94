"""`run` on a case with tools: the real program, the real sandbox and a scripted model."""

import json
import shutil
import sys

import pytest

from reviewtui.store.workspace import Workspace
from tests.endpoint import Server, completion, error, tool_calls
from tests.support import add_case, cards, needs_sandbox, run, write

ADD = {
    "name": "add",
    "description": "Adds two numbers.",
    "parameters": {
        "type": "object",
        "properties": {"a": {"type": "integer", "minimum": 0}, "b": {"type": "integer"}},
        "required": ["a", "b"],
    },
    "run": "python3 -c 'import json, sys; print(sum(json.load(sys.stdin).values()))'",
}


def agent_case(root, tools=(ADD,), **fields):
    checks = {"mechanical": "grep -q 5 answer.md", "files": {"secret.txt": "hidden"}}
    add_case(root, "c1", by_eye=(), checks=checks, tools=list(tools), **fields)


def playing(*replies):
    return Server(lambda body: replies[sum(each["role"] == "assistant" for each in body["messages"])])


def stored(root, repeat=1):
    workspace = Workspace(root)
    return workspace.evidence(workspace.cases["c1"]).answers.get(("m", repeat))


def results(root, repeat=1):
    return [each["content"] for each in stored(root, repeat).messages if each["role"] == "tool"]


@needs_sandbox
def test_a_bad_call_and_a_recovery_give_the_right_spl(tmp_path):
    agent_case(tmp_path, reference_steps=1)
    first = {**tool_calls(("add", {"a": "two", "b": 3})), "reasoning_content": "hm", "signature": "s1"}
    with playing(first, tool_calls(("add", {"a": 2, "b": 3})), "It is 5.") as server:
        run(tmp_path, "run", "m", "--base-url", server.url)
    assert results(tmp_path) == ["Error: invalid arguments: a: 'two' is not of type 'integer'", "5\n"]
    assert server.requests[0].body["tools"][0]["function"] == {key: ADD[key] for key in ADD if key != "run"}
    assert server.requests[1].body["messages"][1] == first
    assert (stored(tmp_path).reasoning, stored(tmp_path).output_tokens) == ("hm", 15)
    (model,) = cards(tmp_path)["general"]["models"]
    assert (model["spl"], model["mean_tool_calls"], model["recovery_rate"]) == (0.5, 2, 1)
    chat = json.loads(run(tmp_path, "export", "-", "--format", "chats").stdout)
    assert [each["role"][0] for each in chat["messages"]] == list("uatata")
    assert chat["tools"][0]["function"]["name"] == "add"


@needs_sandbox
def test_every_kind_of_fault_goes_back_as_feedback(tmp_path):
    remote = {"type": "object", "properties": {"a": {"$ref": "missing.json"}}}
    tools = [
        ADD,
        {"name": "fails", "run": "echo out; echo broken >&2; exit 3"},
        {"name": "sleeps", "run": "sleep 30", "timeout": 0.2},
        {"name": "warns", "run": "echo noise >&2; cat"},
        {"name": "refers", "parameters": remote, "run": "true"},
    ]
    agent_case(tmp_path, tools)
    calls = {
        ("nope", "{}"): "Error: there is no tool 'nope'. The tools are: add, fails",
        ("add", '{"a": 1,'): "Error: the arguments are not valid JSON",
        ("add", '{"a": NaN, "b": 1}'): "Error: the arguments are not valid JSON",
        ("add", "[1, 2]"): "Error: invalid arguments: they must be a JSON object",
        (
            "add",
            '{"a": -1}',
        ): "Error: invalid arguments: a: -1 is less than the minimum of 0; 'b' is a required",
        ("fails", ""): "Error: the tool failed with exit code 3.\nout\nbroken",
        ("sleeps", "{}"): "Error: the tool did not finish.\nStopped: timed out",
        ("warns", '{"x": "$(id); `id`"}'): '{"x": "$(id); `id`"}\n',
        ("refers", '{"a": 1}'): "Error: invalid arguments: the tool's schema refers to",
    }
    with playing(tool_calls(*calls), "5") as server:
        run(tmp_path, "run", "m", "--base-url", server.url)
    assert [got[: len(start)] for got, start in zip(results(tmp_path), calls.values(), strict=True)] == [
        *calls.values()
    ]
    assert cards(tmp_path)["general"]["models"][0]["paths"]["errors"] == 8


@needs_sandbox
def test_each_attempt_keeps_its_own_folder_without_the_checks_files(tmp_path):
    agent_case(
        tmp_path, [{"name": "log", "run": "echo x >> n.txt; wc -l < n.txt; ls"}], files={"n.txt": "x\n"}
    )
    with playing(tool_calls(("log", {})), tool_calls(("log", {})), "5") as server:
        run(tmp_path, "run", "m", "--base-url", server.url, "--repeats", 2)
    assert results(tmp_path, 1) == results(tmp_path, 2) == ["2\nn.txt\n", "3\nn.txt\n"]


@needs_sandbox
@pytest.mark.parametrize("at_once", [1, 2])
def test_max_steps_bounds_the_calls(tmp_path, at_once):
    agent_case(tmp_path, max_steps=3, follow_ups=["And then?"])
    with Server(lambda body: tool_calls(*[("add", {"a": 1, "b": 1})] * at_once)) as server:
        run(tmp_path, "run", "m", "--base-url", server.url)
    assert (results(tmp_path), stored(tmp_path).finish_reason) == (["2\n"] * 3, "max_steps")
    (model,) = cards(tmp_path)["general"]["models"]
    assert (model["truncated"], model["passed"], model["paths"]["loops"]) == (1, 0, 2)


@needs_sandbox
def test_a_streamed_call_with_no_id_is_played(tmp_path):
    agent_case(tmp_path)
    call = tool_calls(("add", {"a": 2, "b": 3}))
    call["tool_calls"][0]["id"] = ""
    with playing(call, "5") as server:
        run(tmp_path, "run", "m", "--base-url", server.url, "--stream")
    _, asked, answered = server.requests[1].body["messages"]
    assert (answered["tool_call_id"], answered["content"]) == (asked["tool_calls"][0]["id"], "5\n")


@needs_sandbox
def test_a_request_that_fails_midway_is_missing_data(tmp_path):
    agent_case(tmp_path)
    with playing(tool_calls(("add", {"a": 2, "b": 3})), error(400, "Too long.")) as server:
        run(tmp_path, "run", "m", "--base-url", server.url, expect=1)
    assert stored(tmp_path) is None
    assert "Too long" in cards(tmp_path)["general"]["models"][0]["failed_requests"][0]["cause"]


@needs_sandbox
def test_changed_files_make_the_answer_stale(tmp_path):
    with playing("5") as server:
        for text in ("one", "one", "two"):
            agent_case(tmp_path, files={"a.txt": text})
            run(tmp_path, "run", "m", "--base-url", server.url)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("tool", "said"),
    [
        ({"name": "t"}, "each with a 'run' command"),
        ({"name": "t", "run": "true", "parameters": {"type": "thing"}}, "no JSON Schema"),
        ({"name": "t", "run": "true"}, "No sandbox"),
    ],
)
def test_a_model_is_not_asked_when_its_tools_cannot_run(tmp_path, tool, said):
    agent_case(tmp_path, [tool])
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "sh").symlink_to(shutil.which("sh"))
    with playing("5") as server:
        done = run(
            tmp_path, "run", "m", "--base-url", server.url, expect=1, env={"PATH": str(tmp_path / "bin")}
        )
    assert said in done.stderr
    assert not server.requests


def test_an_imported_tool_waits_for_agreement(tmp_path):
    case = {
        "type": "case",
        "id": "c1",
        "prompt": "Go.",
        "tools": [{"name": "t", "run": f"{sys.executable} -V"}],
    }
    run(tmp_path, "import", write(tmp_path / "in.jsonl", json.dumps(case)))
    with playing(tool_calls(("t", {})), "5") as server:
        done = run(tmp_path, "run", "m", "--base-url", server.url, "--no-sandbox", expect=1)
        assert "came in an imported file" in done.stderr
        assert not server.requests
        run(tmp_path, "run", "m", "--base-url", server.url, "--no-sandbox", "--trust-commands")
    assert results(tmp_path)[0].startswith("Python 3")


def test_lint_names_a_faulty_schema(tmp_path):
    agent_case(tmp_path, [{"name": "t", "run": "true", "parameters": {"required": "a"}}])
    assert "c1.yaml: the 'parameters' of 't' are no JSON Schema" in run(tmp_path, "lint", expect=2).stdout


@needs_sandbox
def test_a_tool_that_is_not_installed_is_no_fault_of_the_model(tmp_path):
    agent_case(tmp_path, [{"name": "t", "run": "no-such-program"}])
    with playing(tool_calls(("t", {})), "5") as server:
        done = run(tmp_path, "run", "m", "--base-url", server.url, expect=1)
    assert "needs 'no-such-program'" in done.stdout
    assert stored(tmp_path) is None


@needs_sandbox
def test_no_argument_hangs_or_breaks_validation(tmp_path):
    properties = {"s": {"pattern": r"^(\w+\s?)*$"}, "n": {"multipleOf": 0.5}}
    agent_case(
        tmp_path, [{"name": "t", "run": "true", "timeout": 1, "parameters": {"properties": properties}}]
    )
    calls = [("t", {"s": "a" * 60 + "?"}), ("t", '{"n": 1e999}'), ("t", {"n": 10**400}), ("t", {"n": 1})]
    with playing(tool_calls(*calls), "5") as server:
        run(tmp_path, "run", "m", "--base-url", server.url)
    assert [each.startswith("Error") for each in results(tmp_path)] == [True, True, True, False]


@needs_sandbox
def test_the_budget_ends_a_tool_loop(tmp_path):
    agent_case(tmp_path)
    with Server(lambda body: completion(tool_calls(("add", {"a": 1, "b": 1})), usage={"cost": 1})) as server:
        done = run(tmp_path, "run", "m", "--base-url", server.url, "--max-cost", 2, expect=1)
    assert (len(server.requests), stored(tmp_path)) == (2, None)
    assert "budget" in done.stderr
