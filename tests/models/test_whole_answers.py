"""A reply that is not the model's whole answer to the whole prompt never counts as one."""

import asyncio
import itertools
import json

import pytest

from reviewtui.models.model import RequestError
from tests.endpoint import Server, completion, delta, error, in_turn, prompt_of, stream, tool_calls
from tests.models.asking import add_cases, answers, ask, attempts, completed, configure, failures, play
from tests.protocols import message, response
from tests.support import add_case, cards, needs_sandbox, run, write

FAILED = (
    "content_filter",
    "content_filter: RECITATION",
    "SAFETY",
    "content_filter (SAFETY)",
    "abort",
    "error/timeout",
    "insufficient_system_resource",
)
CUT_OFF = ("length", "MAX_TOKENS", "schema_enforcement_failed", "repetition", "Max tokens reached.")
WHOLE = ("stop", "STOP", "end_turn", "eos", "FinishReason.STOP", "128009", "Error:")
TOOL = {"name": "t", "description": "T.", "run": "echo result"}


@pytest.fixture
def waits(monkeypatch):
    """The client's waits, which then take no time."""
    seconds, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda wait: seconds.append(wait) or sleep(0))
    return seconds


@pytest.mark.parametrize("source", ["run", "import"])
def test_only_a_known_good_ending_is_whole(tmp_path, quick_retries, source):
    endings = {f"c{number}": each for number, each in enumerate((*FAILED, *CUT_OFF, *WHOLE))}
    if source == "run":
        play(tmp_path, {name: completion("Half", each) for name, each in endings.items()}, expect=1)
    else:
        add_cases(tmp_path, *endings)
        rows = "".join(f"{name},m,Half,{each}\n" for name, each in endings.items())
        run(tmp_path, "import", write(tmp_path / "t.csv", f"id,model,answer,finish_reason\n{rows}"))
    assert {endings[name] for name in failures(tmp_path)} == set(FAILED)
    found = {endings[name]: each.truncated for name, each in answers(tmp_path).items()}
    assert found == dict.fromkeys(CUT_OFF, True) | dict.fromkeys(WHOLE, False)


@pytest.mark.parametrize(
    ("api", "script", "cause"),
    [
        (
            "anthropic",
            message("Half", stop_reason="max_tokens"),
            "a cap of 32,000 tokens that you did not set",
        ),
        ("anthropic", message("Half", stop_reason="refusal"), "content filter"),
        (
            "responses",
            response("Half", status="incomplete", incomplete_details={"reason": "content_filter"}),
            "filter",
        ),
        (
            "responses",
            response(status="failed", error={"code": "bio_policy", "message": "Blocked"}),
            "Blocked",
        ),
    ],
)
def test_our_cap_a_filter_and_a_policy_fail_the_request_at_once(tmp_path, api, script, cause):
    add_cases(tmp_path, "a")
    with Server(script) as server:
        ask(tmp_path, server, "--api", api, expect=1)
    assert cause in failures(tmp_path)["a"] and len(server.requests) == 1


def test_our_cap_is_lowered_for_a_model_that_takes_less(tmp_path):
    add_cases(tmp_path, "a", "b")
    too_high = error(400, "max_tokens: too high, the maximum allowed is 8192")
    with Server(lambda body: too_high if body["max_tokens"] > 8192 else message("A")(body)) as server:
        ask(tmp_path, server, "--api", "anthropic", "--concurrency", 1)
    assert [body["max_tokens"] for body in server.bodies] == [32_000, 16_000, 8000] * 2


def test_a_count_at_the_very_size_of_a_context_is_a_cut():
    prompt = "def f(items):\n    return [x.name for x in items]\n" * 360
    with pytest.raises(RequestError, match="cut the prompt"):
        completed(completion("A", usage={"prompt_tokens": 4096}), prompt)
    assert completed(completion("A", usage={"prompt_tokens": 4391}), prompt)[0].text == "A"


def test_such_a_count_is_believed_far_below_a_listed_context(tmp_path):
    add_case(tmp_path, "a", prompt="word " * 2000)
    with Server(lambda body: completion("A", usage={"prompt_tokens": 2048})) as server:
        run(tmp_path, "run", "claude-sonnet-4-5", "--as", "m", "--base-url", server.url)
    assert answers(tmp_path)["a"].text == "A"


def test_a_change_of_model_within_a_conversation_fails_it(tmp_path):
    add_case(tmp_path, "a", follow_ups=["And?"])
    with Server(in_turn(*(completion("A", model=f"/run{number}/m.gguf") for number in (1, 2)))) as server:
        ask(tmp_path, server, expect=1)
    assert "More than one model" in failures(tmp_path)["a"]


@needs_sandbox
@pytest.mark.parametrize(
    ("counts", "server", "is_cut"),
    [
        ((900, 1000, 990), "", True),
        ((900, 3000, 3100, 950), "", False),
        ((900, 3000, 3100, 950), "fp_ollama", True),
    ],
)
def test_a_count_that_does_not_grow_is_a_cut_unless_a_new_turn_drops_the_steps(
    tmp_path, counts, server, is_cut
):
    add_case(tmp_path, "a", tools=[TOOL], follow_ups=["And?"])
    said = (tool_calls(("t", {})), tool_calls(("t", {})), "Done.", "That too.")
    replies = (
        completion(each, usage={"prompt_tokens": n}, system_fingerprint=server)
        for each, n in zip(said, counts, strict=False)
    )
    with Server(in_turn(*replies)) as server:
        ask(tmp_path, server, expect=int(is_cut))
    assert ("cut the prompt" in failures(tmp_path).get("a", "")) == is_cut


@needs_sandbox
def test_reasoning_goes_back_with_a_follow_up_only_where_there_are_tools(tmp_path):
    add_case(tmp_path, "a", tools=[TOOL], follow_ups=["And?"])
    add_case(tmp_path, "b", follow_ups=["And?"])
    with Server(lambda body: {"content": "A", "reasoning_content": "R"}) as server:
        ask(tmp_path, server, "--concurrency", 1)
    assert [body["messages"][1].get("reasoning_content") for body in server.bodies[1::2]] == ["R", None]


@pytest.mark.parametrize(
    "piece", ["x" * 65_536, ": " + "x" * 65_536 + "\n", "data: " + "x" * 65_536 + "\n"], ids=range(3)
)
def test_a_stream_that_never_ends_stops_at_the_limit(piece):
    with pytest.raises(RequestError, match="over the limit of 20 MB"):
        completed(stream(itertools.chain([delta(content="A")], itertools.repeat(piece))))


def test_a_busy_endpoint_gets_a_minute(waits):
    busy = error(529, "Overloaded", {})
    assert completed(in_turn(*[busy] * 7, "At last."))[0].text == "At last."
    waits.clear()
    with pytest.raises(RequestError, match="Overloaded"):
        completed(busy)
    assert sum(waits) == pytest.approx(60, abs=0.3)


def test_the_endpoint_decides_what_is_sent_again(tmp_path):
    told = {name: {"x-should-retry": name, "Retry-After": "0"} for name in ("true", "false")}
    replies = {"true": [error(400, headers=told["true"]), "A"], "false": error(503, headers=told["false"])}
    replies["blocked"] = error(500, code="cyber_policy")
    _, server = play(tmp_path, replies, "--repeats", 2, "--concurrency", 1, expect=1)
    assert [attempts(server, name) for name in replies] == [3, 2, 1]


@pytest.mark.parametrize(
    "reply",
    [
        error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        error(400, "You have reached your specified API usage limits."),
        error(429, code="project_spend_limit_exceeded"),
    ],
)
def test_a_spend_limit_stops_the_model(tmp_path, reply):
    done, server = play(tmp_path, dict.fromkeys("abc", reply), "--concurrency", 1, expect=1)
    assert "Stopped m" in done.stderr and len(server.requests) == 1


@pytest.mark.parametrize(
    ("asked", "serves", "mix_up"),
    [
        (("one", "two"), lambda body: "smol", "One model, smol, answered for new, old"),
        (("one", "two"), lambda body: body["model"] + prompt_of(body)[-1], "more than one model"),
        (("one", "one"), lambda body: "smol", None),
        (("one", "two"), lambda body: body["model"] + "-2026-01-01" * (prompt_of(body) == "c1"), None),
    ],
)
def test_a_decision_needs_one_model_for_each_name(tmp_path, asked, serves, mix_up):
    for number in range(10):
        add_case(
            tmp_path, f"c{number}", prompt=f"c{number}", by_eye=(), checks={"mechanical": {"contains": "Yes"}}
        )
    with Server(
        lambda body: completion("Yes" if body["messages"][1:] else "No", model=serves(body))
    ) as server:
        old, new = ({"base_url": server.url, "model": name} for name in asked)
        configure(tmp_path, old=old, new=new | {"system": "Agree."})
        run(tmp_path, "run", "old", "new")
    compared = run(
        tmp_path, "compare", "new", "--against", "old", "--json", "--gate", expect=int(bool(mix_up))
    )
    (found,) = json.loads(compared.stdout)["categories"]
    assert found["decision"] == ("undecided" if mix_up else "switch")
    assert (cards(tmp_path)["general"]["pick"] is None) == bool(mix_up)
    card = " ".join(run(tmp_path, "scorecard").stdout.split())
    assert "answered by" in card and (mix_up or "") in card
