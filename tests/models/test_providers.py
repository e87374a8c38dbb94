"""Where providers depart from OpenAI's chat completions."""

import json
import time

import pytest

from reviewtui.models.client import are_related
from tests.endpoint import USAGE, Raw, Server, completion, delta, error, in_turn, stream
from tests.models.asking import answers, ask, completed, configure, failures, play
from tests.support import add_case

PROSE = "The quick brown fox jumps over the lazy dog. " * 1000


def sent_back(*deltas):
    return completed(stream([*(delta(**each) for each in deltas), delta("tool_calls")]))[0].message


def call(name, arguments, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


def test_streamed_reasoning_goes_back_as_it_came():
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x"}
    assert sent_back(
        {"reasoning": "A", "reasoning_details": [text | {"text": "A", "signature": ""}], "channel": "c"},
        {"reasoning": "B", "reasoning_details": [text | {"text": "B"}]},
        {"reasoning_details": [text | {"signature": "s"}, sealed, sealed]},
    ) == {
        "role": "assistant",
        "content": "",
        "reasoning": "AB",
        "reasoning_details": [text | {"text": "AB", "signature": "s"}, sealed, sealed],
    }
    assert sent_back({"reasoning_content": ""}, call("f", "{}"))["reasoning_content"] == ""

    def thought(words):
        return {"type": "thinking", "thinking": [{"type": "text", "text": words}]}

    assert sent_back({"content": [thought("A")]}, {"content": [thought("B")]}, {"content": "C"}) == {
        "role": "assistant",
        "content": [thought("AB"), {"type": "text", "text": "C"}],
    }


@pytest.mark.parametrize(
    "parts",
    [
        [call("f", '{"a"', index=0, id="1"), call("", ":1}", index=0), call("g", "{}", index=0, id="2")],
        [call("f", '{"a":1}', index=0, id=""), call("g", "{}", index=0, id="")],
        [call("f", '{"a"', id="1"), call("g", "{}", id="2"), call("f", ":1}", id="1")],
        [call("f", '{"a"', index=0, id="1"), call("g", "{}", index=1, id="1"), call("f", ":1}", index=0)],
    ],
)
def test_parallel_calls_stay_apart(parts):
    made = [tuple(each["function"].values()) for each in sent_back(*parts)["tool_calls"]]
    assert made == [("f", '{"a":1}'), ("g", "{}")]


def test_tokens_and_cost(tmp_path):
    upstream = {"cost_details": {"upstream_inference_cost": 2}}
    usages = {
        "thinking": ({"total_tokens": 110}, 10 + 1000),
        "low-total": ({"total_tokens": 10}, 10 + 50),
        "cached": ({"prompt_tokens_details": {"cached_tokens": 8}}, 2 + 4 + 50),
        "own-key": (upstream | {"cost": 0, "is_byok": True}, 2e6),
        "own-key-and-fee": (upstream | {"cost": 0.1}, 2.1e6),
        "their-key": (upstream | {"cost": 1.9, "is_byok": False}, 1.9e6),
    }
    configure(tmp_path, m={"price": {"input": 1, "output": 10, "cached": 0.5}})
    replies = {name: completion("A", usage=USAGE | usage) for name, (usage, _) in usages.items()}
    play(tmp_path, replies | {"groq": stream([delta("stop", content="A") | {"x_groq": {"usage": USAGE}}])})
    costs = {name: round(answer.cost * 1e6) for name, answer in answers(tmp_path).items()}
    assert costs == {name: cost for name, (_, cost) in usages.items()} | {"groq": 60}


def test_a_wait_in_the_body_is_obeyed(tmp_path):
    def busy(delay):
        return Raw(429, [{"error": {"code": 429, "details": [{"violations": []}, {"retryDelay": delay}]}}])

    times = []
    script = in_turn(busy("0.6s"), "A")
    completed(lambda body: times.append(time.monotonic()) or script(body))
    assert times[1] - times[0] >= 0.6
    assert "asks to wait 900 s" in play(tmp_path, {"a": busy("900s")}, expect=1)[0].stderr


def test_a_failure_names_its_cause_and_remedy(tmp_path):
    def passed_on(raw):
        return error(400, "Provider returned error", code=400, metadata={"raw": raw})

    replies = {
        "json": passed_on(json.dumps({"error": {"message": "Too long"}})),
        "text": passed_on("Too long"),
        "tools": error(400, "Function tools are not supported here. Please use /v1/responses instead."),
    }
    play(tmp_path, replies, expect=1)
    causes = failures(tmp_path)
    assert causes["json"] == causes["text"] == "HTTP 400: Provider returned error: Too long."
    assert "'api: responses'" in causes["tools"]


def test_a_reordered_name_is_the_same_model():
    assert are_related("anthropic/claude-sonnet-4-5", "anthropic/claude-4.5-sonnet-20250929")
    for other in ("claude-4.5-haiku-20251001", "claude-4.6-sonnet-20260217", "claude-4-sonnet-20250522"):
        assert not are_related("anthropic/claude-sonnet-4-5", other)


@pytest.mark.parametrize(
    "said", ["invalid temperature: only 1 is allowed", "top_p must be 1 when using greedy sampling."]
)
def test_temperature_refused_in_other_words(said):
    refusal = Raw(400, {"object": "error", "message": said})
    reply, warnings = completed(lambda body: refusal if "temperature" in body else "A")
    assert (reply.text, reply.settings) == ("A", {}) and "refuses temperature" in warnings[0]


def test_a_malformed_call_is_an_answer_and_is_never_asked_again(tmp_path):
    failed = {"code": "tool_use_failed", "failed_generation": "<f>{"}
    ending = {"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}
    replies = {
        "whole": error(400, **failed),
        "passed-on": error(502, metadata={"raw": json.dumps({"error": failed})}),
        "streamed": stream([delta(reasoning="R"), {"error": failed}]),
        "native": Raw(200, {"choices": [ending | {"message": {"content": "<f>{"}}], "usage": USAGE}),
        "native-streamed": stream([delta(content="<f>{"), {"choices": [ending]}, delta("stop")]),
    }
    configure(tmp_path, m={"price": {"input": 1, "output": 1}})
    done, server = play(tmp_path, replies, "--max-cost", 1, "--concurrency", 1)
    stored = {name: (each.text, each.finish_reason) for name, each in answers(tmp_path).items()}
    assert stored == dict.fromkeys(replies, ("<f>{", "malformed_call"))
    assert len(server.requests) == len(replies) and "could not read a tool call" in done.stderr
    assert not play(tmp_path, replies)[1].requests


@pytest.mark.parametrize(
    "about",
    [
        {"usage": {"prompt_tokens": 4096}},
        {"usage": {"prompt_tokens": 3500}},
        {"usage": {"prompt_tokens": 3333}, "system_fingerprint": "fp_ollama"},
    ],
)
def test_a_cut_prompt_is_a_failed_request(tmp_path, about):
    add_case(tmp_path, "prose", prompt=PROSE)
    add_case(tmp_path, "japanese", prompt="吾輩は猫である。名前はまだ無い。" * 1000)
    with Server(lambda body: stream([delta("stop", content="A") | about])) as server:
        ask(tmp_path, server, expect=1)
    assert ["OLLAMA_CONTEXT_LENGTH" in cause for cause in failures(tmp_path).values()] == [True, True]
    assert len(server.requests) == 2 and not answers(tmp_path)


@pytest.mark.parametrize(
    ("content", "usage"),
    [
        (PROSE, {"prompt_tokens": 1024, "prompt_tokens_details": {"cached_tokens": 9000}}),
        (PROSE, {"prompt_tokens": 0}),
        ("我们今天学习人工智能。" * 200, {"prompt_tokens": 1024}),
        ((" " * 60 + "# " + "=" * 70 + "\n") * 300, {"prompt_tokens": 1024}),
        ([{"type": "image_url", "image_url": {"url": "data:," + "a1+/" * 9999}}], {"prompt_tokens": 1024}),
    ],
    ids=["cached", "uncounted", "chinese", "code", "image"],
)
def test_a_low_count_with_a_reason_is_no_cut(content, usage):
    reply, warnings = completed(completion("A", usage=usage), content)
    assert (reply.text, warnings) == ("A", [])
