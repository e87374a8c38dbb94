"""Anthropic's messages and OpenAI's responses, through a real server on the loopback address."""

import asyncio
import random

import pytest

from reviewtui.cases.load import read_case
from reviewtui.cases.model_settings import Endpoint, resolve
from reviewtui.cases.settings import load_settings
from reviewtui.errors import UserError
from reviewtui.models import client
from reviewtui.models.run import converse
from tests.endpoint import Raw, Server, error, stream
from tests.models.asking import add_cases, answers, ask, configure, failures
from tests.models.judging import marks
from tests.protocols import REPLIES, message, one_by_one, response, said
from tests.support import add_answers, add_case, run

both = pytest.mark.parametrize("api", REPLIES)
either_way = pytest.mark.parametrize("streams", [False, True])
THOUGHT = {"type": "thinking", "thinking": "Look it up.", "signature": "c2lnbmVk"}
REASONING = {
    "type": "reasoning",
    "id": "rs",
    "summary": [{"text": "Look it up."}],
    "encrypted_content": "c2Vj",
}
AGENT = "prompt: Bolts?\ntools: [{name: stock, description: Counts., run: cat}]\n"


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0)


def using(api, script, job, streams=False, **fields):
    """What `job` makes of a client, and the bodies that it sent."""

    async def work():
        made = client.Client(Endpoint("m", "m", server.url, api=api, stream=streams, **fields), print)
        try:
            return await job(made)
        finally:
            await made.close()

    with Server(script) as server:
        return asyncio.run(work()), server.bodies


def talk(api, script, streams=False, case="prompt: Why?", **fields):
    async def call_tool(name, arguments):
        return f"{name} of {arguments}"

    read = read_case(case, "c.yaml", "c", "general").case
    return using(api, script, lambda made: converse(made, read, read.prompt, 1, call_tool), streams, **fields)


def use(call_id, given):
    return {"type": "tool_use", "id": call_id, "name": "stock", "input": given}


@both
@either_way
def test_a_run_stores_text_tokens_and_cost_and_resumes(tmp_path, api, streams):
    add_cases(tmp_path, "a")
    configure(tmp_path, m={"price": {"input": 100, "output": 1000, "cached": 10}, "stream": streams})
    with Server(REPLIES[api]("Because.")) as server:
        for _ in range(2):
            ask(tmp_path, server, "--api", api, "--max-tokens", 50)
    ((path, _, body),), answer = server.requests, answers(tmp_path)["a"]
    assert (answer.text, answer.input_tokens, answer.output_tokens) == ("Because.", 10, 5)
    assert answer.cost == pytest.approx((6 * 100 + 4 * 10 + 5 * 1000) / 1e6)
    assert (answer.finish_reason, answer.first_token_ms is not None) == ("stop", streams)
    assert answer.settings == {"temperature": 0, "max_tokens": 50}
    if api == "anthropic":
        assert (path, body["max_tokens"]) == ("/v1/messages", 50)
    else:
        assert (path, body["max_output_tokens"], body["store"]) == ("/v1/responses", 50, False)
        assert "max_tokens" not in body


@both
def test_a_judge_speaks_it_too(tmp_path, api):
    add_case(tmp_path, "c0")
    add_answers(tmp_path, {"c0": {"one": "Because."}})
    with Server(REPLIES[api](marks(True))) as server:
        printed = run(tmp_path, "judge", "j", "--api", api, "--base-url", server.url).stdout
    assert "1 verdict stored" in printed


@both
def test_follow_ups_carry_the_talk_and_one_system_prompt(api):
    case = "system: Case.\nprompt: One?\nfollow_ups: [Two?]"
    _, (_, body) = talk(api, REPLIES[api]("Yes."), case=case, system="Own.")
    turns = [("user", "One?"), ("assistant", "Yes."), ("user", "Two?")]
    if api == "anthropic":
        assert (body["system"], body["max_tokens"]) == ("Own.\n\nCase.", 32_000)
        assert body["messages"][-1]["content"][-1].pop("cache_control") == {"type": "ephemeral"}
        assert body["messages"] == [
            {"role": role, "content": [{"type": "text", "text": text}]} for role, text in turns
        ]
    else:
        assert body["instructions"] == "Own.\n\nCase."
        assert [(each["role"], each["content"]) for each in body["input"]] == turns


@either_way
def test_signed_thinking_goes_back_and_parallel_results_share_a_message(streams):
    blocks = [
        THOUGHT,
        {"type": "redacted_thinking", "data": "eA=="},
        use("t1", {"part": "M8"}),
        use("t2", {}),
    ]
    script = one_by_one(message(*blocks, "\n", stop_reason="tool_use"), message("85"))
    answer, (first, second) = talk("anthropic", script, streams, AGENT)
    assert first["tools"] == [
        {"name": "stock", "description": "Counts.", "input_schema": {"type": "object", "properties": {}}}
    ]
    _, sent, results = second["messages"]
    assert sent == {"role": "assistant", "content": blocks}
    assert results["content"] == [
        {"type": "tool_result", "tool_use_id": "t1", "content": 'stock of {"part": "M8"}'},
        {
            "type": "tool_result",
            "tool_use_id": "t2",
            "content": "stock of {}",
            "cache_control": {"type": "ephemeral"},
        },
    ]
    assert (answer.text, answer.reasoning) == ("85", "Look it up.")
    assert "c2lnbmVk" not in repr(answer)


def test_broken_arguments_reach_the_tool_as_they_came():
    script = one_by_one(message(use("t1", '{"part": '), stop_reason="tool_use"), message("Sorry."))
    _, (_, body) = talk("anthropic", script, True, AGENT)
    assert body["messages"][1]["content"] == [use("t1", {})]
    assert body["messages"][2]["content"][0]["content"] == 'stock of {"part": '


@either_way
def test_encrypted_reasoning_goes_back(streams):
    items = [REASONING, {"type": "function_call", "call_id": "c1", "name": "stock", "arguments": "{}"}]
    final = response(said("Nearly.", phase="commentary"), said("85", phase="final_answer"))
    answer, (first, second) = talk("responses", one_by_one(response(*items), final), streams, AGENT)
    assert first["include"] == ["reasoning.encrypted_content"]
    assert (first["tools"][0]["name"], first["tools"][0]["strict"]) == ("stock", False)
    assert second["input"][1:] == [
        *items,
        {"type": "function_call_output", "call_id": "c1", "output": "stock of {}"},
    ]
    assert (answer.text, answer.reasoning) == ("85", "Look it up.\n\nNearly.")


def test_a_model_without_reasoning_is_asked_for_none():
    refusal = error(400, "Encrypted content is not supported with this model.", param="include")
    answer, bodies = talk("responses", one_by_one(refusal, response("85")), case=AGENT)
    assert (answer.text, ["include" in body for body in bodies]) == ("85", [True, False])


@both
def test_images_are_translated(api):
    url = "data:image/png;base64,AAAA"
    parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "What?"}]
    _, (body,) = using(
        api, REPLIES[api]("A."), lambda made: made.complete([{"role": "user", "content": parts}])
    )
    if api == "anthropic":
        image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
        assert body["messages"][0]["content"] == [image, parts[1]]
    else:
        image = {"type": "input_image", "image_url": url, "detail": "auto"}
        assert body["input"][0]["content"] == [image, {"type": "input_text", "text": "What?"}]


@either_way
@pytest.mark.parametrize(
    ("api", "script", "params"),
    [
        ("anthropic", message("Half", stop_reason="max_tokens"), {"max_tokens": 5}),
        ("anthropic", message("Half", stop_reason="model_context_window_exceeded"), {}),
        ("anthropic", message("Half", stop_reason="schema_enforcement_failed"), {}),
        (
            "responses",
            response("Half", status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            {},
        ),
        ("responses", response("Half"), {"max_tokens": 5}),
    ],
)
def test_an_answer_that_was_cut_off_says_so(api, script, params, streams):
    answer, _ = talk(api, script, streams, params=params)
    assert (answer.text, answer.truncated) == ("Half", True)


def test_a_models_own_refusal_is_its_answer():
    answer, _ = talk(
        "responses", response({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]})
    )
    assert (answer.text, answer.truncated) == ("No.", False)


@pytest.mark.parametrize(
    ("api", "fault"),
    [
        ("anthropic", stream([{"type": "error", "error": {"type": "overloaded_error"}}])),
        ("anthropic", stream([{"type": "content_block_delta", "index": 0, "delta": {"text": "Half"}}])),
        ("anthropic", error(529)),
        ("anthropic", error(400, "`temperature` is deprecated for this model.")),
        ("responses", stream([{"type": "error", "code": "server_error", "message": "Oops."}])),
        ("responses", stream([{"type": "response.output_item.done", "item": said("Half")}])),
        ("responses", response("Half", status="failed", error={"code": "rate_limit_exceeded"})),
        ("responses", response(status="queued")),
        ("responses", error(400, "Unsupported parameter: 'temperature'.", param="temperature")),
        *((api, Raw(200, body)) for api in REPLIES for body in ([], {"content": 1, "output": "x"})),
    ],
)
def test_a_passing_fault_is_asked_again(api, fault):
    answer, bodies = talk(api, one_by_one(fault, REPLIES[api]("Whole.")), True)
    assert (answer.text, len(bodies)) == ("Whole.", 2)


@pytest.mark.parametrize(
    ("api", "fault", "cause"),
    [
        ("anthropic", message(stop_reason="refusal"), "filter"),
        (
            "anthropic",
            stream([{"error": {"type": "invalid_request_error", "message": "Too long"}}]),
            "Too long",
        ),
        (
            "responses",
            response(status="failed", error={"code": "invalid_prompt", "message": "Flagged"}),
            "Flagged",
        ),
    ],
)
def test_a_lasting_fault_is_missing_data(tmp_path, api, fault, cause):
    add_cases(tmp_path, "a")
    with Server(one_by_one(fault)) as server:
        ask(tmp_path, server, "--api", api, "--stream", expect=1)
    assert (len(server.requests), answers(tmp_path)) == (1, {})
    assert cause in failures(tmp_path)["a"]


def test_an_empty_account_stops_the_model(tmp_path):
    add_cases(tmp_path, "a", "b")
    with Server(
        lambda _: error(400, "Your credit balance is too low to access the Anthropic API.")
    ) as server:
        ask(tmp_path, server, "--api", "anthropic", "--concurrency", 1, expect=1)
    assert len(server.requests) == 1


@both
def test_a_stream_gives_what_a_whole_reply_does(api):
    chance = random.Random(1)
    for _ in range(5):
        script = REPLIES[api](*("".join(chance.choices('a \n"\\é😀\u2028', k=30)) for _ in range(2)))
        assert talk(api, script, True)[0].text == talk(api, script)[0].text


@pytest.mark.parametrize(
    ("api", "key_header", "expected"),
    [
        ("anthropic", "", {"x-api-key": "sesame"}),
        ("anthropic", "Authorization", {"authorization": "Bearer sesame"}),
        ("responses", "", {"authorization": "Bearer sesame"}),
        ("responses", "api-key", {"api-key": "sesame"}),
    ],
)
def test_the_key_goes_in_one_header(tmp_path, monkeypatch, api, key_header, expected):
    monkeypatch.setenv("MY_KEY", "sesame")
    add_cases(tmp_path, "a")
    with Server(REPLIES[api]("A.")) as server:
        configure(
            tmp_path, m={"api": api, "base_url": server.url, "key_env": "MY_KEY", "key_header": key_header}
        )
        run(tmp_path, "run", "m")
    headers = server.requests[0].headers
    assert {name: value for name, value in headers.items() if "sesame" in value} == expected
    assert ("anthropic-version" in headers) == (api == "anthropic")


def test_anthropics_key_stays_at_its_host(tmp_path):
    configure(tmp_path, m={"api": "anthropic", "key_env": "MY_KEY"})
    models, elsewhere = load_settings(tmp_path).models, "http://localhost:1/v1"
    found = [
        resolve(name, models, url, None, "anthropic") for name in ("m", "new") for url in (None, elsewhere)
    ]
    assert [(each.origin, each.key_env) for each in found] == [
        ("https://api.anthropic.com", "MY_KEY"),
        ("http://localhost:1", None),
        ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
        ("http://localhost:1", None),
    ]


def test_params_cannot_undo_the_request(tmp_path):
    entry = {"base_url": "http://localhost:1/v1", "params": {"store": True}}
    configure(tmp_path, m=entry)
    with pytest.raises(UserError, match="'store' cannot be set"):
        resolve("m", load_settings(tmp_path).models, None, None, "responses")
    configure(tmp_path, m={**entry, "api": "responses", "key_header": "api-key: sesame"})
    problems = repr(load_settings(tmp_path).problems)
    assert (
        "'store' cannot be set" in problems.replace("\\", "")
        and "header" in problems
        and "sesame" not in problems
    )
