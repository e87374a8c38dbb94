"""The shapes that a reply comes in, real and scripted."""

import json
import os

import pytest

from tests.endpoint import USAGE, Raw, Server, completion, delta, stream
from tests.models.asking import add_cases, answers, ask, failures, play
from tests.support import SHARED_DATA, add_case, needs_shared_data, run

DONE = "data: [DONE]\n\n"
WHOLE = {
    "parts": ({"content": [{"type": "text", "text": "A"}]}, "A", None),
    "refusal": ({"content": None, "refusal": "No."}, "No.", None),
    "field": ({"content": "A", "reasoning_content": "R"}, "A", "R"),
    "other-field": ({"content": "A", "reasoning": "R"}, "A", "R"),
    "details": ({"content": "A", "reasoning_details": [{"type": "reasoning.text", "text": "R"}]}, "A", "R"),
    "tags": ({"content": "<think>R</think>\nA"}, "A", "R"),
    "both": ({"content": "<think>R</think>A", "reasoning": "R"}, "A", "R"),
    "surrogate": ({"content": "A\ud83d"}, "A\ud83d", None),
}


@pytest.mark.parametrize("form", [completion, lambda message: stream([delta(**message), delta("stop")])])
def test_an_answer_is_kept_apart_from_its_reasoning(tmp_path, form):
    play(tmp_path, {name: form(message) for name, (message, *_) in WHOLE.items()})
    stored = {name: (answer.text, answer.reasoning) for name, answer in answers(tmp_path).items()}
    assert stored == {name: each[1:] for name, each in WHOLE.items()}


def test_finish_reasons_usage_and_the_model_that_replied(tmp_path):
    parts = {
        "prompt_tokens_details": {"cached_tokens": 4},
        "completion_tokens_details": {"reasoning_tokens": 3},
    }
    replies = {
        "null": completion("A", None, usage=None, model="maker/M-2024"),
        "odd": completion("A", "eos", usage=USAGE | parts | {"cost": 0.25}, model="else"),
        "cut": completion({"content": None, "reasoning": "R"}, "length", usage={"cost": "?"}, model="else"),
    }
    done, _ = play(tmp_path, replies)
    cut, null, odd = answers(tmp_path).values()
    assert (null.finish_reason, null.input_tokens, null.cost, null.first_token_ms) == (None,) * 4
    assert (odd.finish_reason, odd.input_tokens, odd.output_tokens, odd.cost) == ("eos", 10, 5, 0.25)
    assert (cut.truncated, cut.text, cut.reasoning, cut.served_by) == (True, "", "R", "else")
    assert "Among the answers to review: 1 cut off, 1 empty." in done.stdout
    assert "spent $0.25, besides replies of unknown cost" in done.stdout
    assert done.stderr.count("replied") == 1 and "asked for 'm', but 'else' replied" in done.stderr


def test_streams(tmp_path):
    event = "data: " + json.dumps(delta(content="a\u2028b\x85世"), ensure_ascii=False) + "\r\n\r\n"
    replies = {
        "bytewise": stream([*(bytes([byte]) for byte in event.encode()), DONE]),
        "alive": stream([": wait\n\n", delta(content="A"), ":\n\n", "data:\n\n", delta("stop")]),
        "pair": stream([delta(content="\ud83d"), delta(content="\ude00"), DONE]),
        "usage": stream([delta(content="A"), delta("length"), {"choices": [], "usage": USAGE}, DONE]),
        "whole": completion("A"),
    }
    play(tmp_path, replies, "--stream")
    stored = answers(tmp_path)
    texts = {name: answer.text for name, answer in stored.items()}
    assert texts == dict.fromkeys(replies, "A") | {"bytewise": "a\u2028b\x85世", "pair": "😀"}
    assert (stored["usage"].output_tokens, stored["usage"].truncated) == (5, True)
    assert 0 < stored["usage"].first_token_ms <= stored["usage"].latency_ms


def test_a_stream_that_stays_open_after_its_end_is_an_answer(tmp_path):
    def events():
        yield from (delta(content="A"), DONE)
        server.closing.wait()

    add_cases(tmp_path, "a")
    with Server(lambda body: stream(events())) as server:
        assert not ask(tmp_path, server, "--stream").stderr.count("Traceback")
    assert answers(tmp_path)["a"].text == "A"


def recorded(path):
    status, *lines = path.with_suffix(".headers").read_text().strip().splitlines()
    kind = dict(line.split(": ", 1) for line in lines if line.startswith("Content-Type"))
    return Raw(int(status.split()[1]), path.read_bytes(), kind | {"x-should-retry": "false"})


def text_in(body):
    if not body.startswith(b"data:"):
        return json.loads(body)["choices"][0]["message"]["content"]
    chunks = (json.loads(line[5:]) for line in body.split(b"\n") if line.startswith(b"data: {"))
    return "".join(choice["delta"].get("content") or "" for chunk in chunks for choice in chunk["choices"])


@needs_shared_data
def test_every_recorded_llama_reply(tmp_path, quick_retries):
    replies = {path.stem: recorded(path) for path in (SHARED_DATA / "llama-replies").glob("*.body")}
    for name in ("wrong-key", "wrong-path"):
        reply = replies.pop(name)
        done, _ = play(tmp_path / name, {name: reply}, expect=1)
        assert f"Stopped m: HTTP {reply.status}: {json.loads(reply.body)['error']['message']}" in done.stderr
    root = tmp_path / "rest"
    play(root, replies, expect=1)
    stored, failed = answers(root), failures(root)
    assert failed.pop("models") == "The reply holds no message."
    del replies["models"]
    assert len(stored) > 10
    for name, (status, body, _) in replies.items():
        if status != 200:
            assert failed[name].startswith(f"HTTP {status}: {json.loads(body)['error']['message']}")
            continue
        assert stored[name].text == text_in(body)
        assert stored[name].truncated == (b'"length"' in body)
        assert bool(stored[name].output_tokens) == (b'"usage"' in body)
        assert stored[name].served_by


@pytest.mark.skipif(
    not (os.environ.get("REVIEWTUI_TEST_URL") and os.environ.get("REVIEWTUI_TEST_MODEL")),
    reason="set REVIEWTUI_TEST_URL and REVIEWTUI_TEST_MODEL (and REVIEWTUI_TEST_KEY) to ask a real endpoint",
)
@pytest.mark.parametrize("manner", ["--stream", "--no-stream"])
def test_a_real_endpoint(tmp_path, manner):
    add_case(tmp_path, "a", prompt="What is the capital of France?")
    key = ("--key-env", "REVIEWTUI_TEST_KEY") if os.environ.get("REVIEWTUI_TEST_KEY") else ()
    where = (os.environ["REVIEWTUI_TEST_MODEL"], "--base-url", os.environ["REVIEWTUI_TEST_URL"], *key)
    run(tmp_path, "run", *where, "--as", "m", "--max-tokens", 40, manner)
    answer = answers(tmp_path)["a"]
    assert "Paris" in answer.text or answer.truncated
    assert answer.output_tokens and answer.latency_ms and answer.served_by
