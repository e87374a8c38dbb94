"""What is sent, and where keys go."""

import json

import pytest

from reviewtui.cases.model_settings import Endpoint, resolve
from tests.endpoint import Raw, Server, completion, error, in_turn, streamed
from tests.models.asking import add_cases, answers, ask, configure, failures, play
from tests.support import add_case, run

KEY = "made-up/key-0123456789abcdef"


def test_a_prompt_goes_out_unchanged_at_temperature_0_with_no_key_or_cap(tmp_path):
    prompt = "  Why {{x}} $HOME\t世界\u2028?\n\n"
    add_case(tmp_path, "a", prompt=prompt)
    with Server() as server:
        ask(tmp_path, server, env={"OPENAI_API_KEY": KEY})
    [(path, headers, body)] = server.requests
    assert path == "/v1/chat/completions"
    assert "authorization" not in headers
    assert body == {"model": "m", "messages": [{"role": "user", "content": prompt}], "temperature": 0}


def test_each_model_has_its_own_settings_and_key(tmp_path):
    add_cases(tmp_path, "a")
    with Server() as one, Server() as two:
        first = {"base_url": f"{one.origin}/x/?api-version=1", "model": "big:8b", "key_env": "K"}
        second = {"base_url": two.url, "stream": True, "params": {"max_completion_tokens": 9}}
        configure(tmp_path, one=first | {"params": {"temperature": None, "seed": 1}}, two=second)
        run(tmp_path, "run", "one", "two", "--max-tokens", 7, env={"K": f"{KEY}\n"})
        refused = run(tmp_path, "run", "one", "two", "--key-env", "K", env={"K": KEY}, expect=2)
    assert "one key to several hosts" in refused.stderr
    [(path, headers, body)] = one.requests
    assert (path, headers["authorization"]) == ("/x/chat/completions?api-version=1", f"Bearer {KEY}")
    assert body["model"] == "big:8b" and "temperature" not in body
    assert answers(tmp_path, "one")["a"].settings == {"seed": 1, "max_tokens": 7}
    [(_, headers, body)] = two.requests
    assert "authorization" not in headers and "max_tokens" not in body
    assert (body["stream_options"], body["max_completion_tokens"]) == ({"include_usage": True}, 7)


def test_a_key_stays_with_the_endpoint_that_it_was_named_for():
    configured = {"m": Endpoint("m", "m", "https://one.example/v1", "K")}
    assert resolve("m", configured, "https://one.example/v2", None).key_env == "K"
    assert resolve("m", configured, "https://two.example/v1", None).key_env is None
    assert resolve("x", {}, "https://api.openai.com/v1", None).key_env == "OPENAI_API_KEY"
    assert resolve("x", {}, "https://api.openai.com.example/v1", None).key_env is None


def test_an_echoed_key_is_never_shown_or_stored(tmp_path):
    escaped = json.dumps(completion(f"It is {KEY}").body).replace("/", "\\/")
    replies = {
        "answer": completion({"content": f"It is {KEY}", "reasoning": KEY}, model=KEY),
        "escaped": Raw(200, escaped),
        "chunks": streamed(f"It is {KEY}"),
        "error": error(400, f"Bad key {KEY}"),
        "cut": error(400, "x" * 375 + KEY),
        "html": Raw(403, f"<p>{KEY}</p>"),
    }
    done, _ = play(tmp_path, replies, "--key-env", "K", env={"K": f"{KEY}\n"}, expect=1)
    assert [answer.text for answer in answers(tmp_path).values()] == ["It is [key]"] * 3
    assert failures(tmp_path)["error"] == "HTTP 400: Bad key [key]."
    files = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any("made-up" in text for text in (done.stdout, done.stderr, *files))


def test_a_key_in_the_query_is_hidden_but_a_version_or_a_short_key_is_not(tmp_path):
    add_cases(tmp_path, "a")
    with Server(lambda body: f"ollama 2024-02-15-preview {KEY}") as server:
        url = f"{server.url}?api-version=2024-02-15-preview&key={KEY.replace('/', '%2F')}"
        done = run(tmp_path, "run", "m", "--base-url", url, "--key-env", "K", env={"K": "ollama"})
    assert answers(tmp_path)["a"].text == "ollama 2024-02-15-preview [key]"
    assert "made-up" not in done.stdout + done.stderr


def test_a_proxy_is_used_except_for_this_machine(tmp_path):
    add_cases(tmp_path, "a")
    with Server() as server, Server() as proxy:
        env = {"HTTP_PROXY": proxy.origin, "http_proxy": proxy.origin, "NO_PROXY": "", "no_proxy": ""}
        ask(tmp_path, server, env=env)
        assert (len(server.requests), proxy.requests) == (1, [])
        # The same server, under a spelling that is not taken for a local one.
        url = server.url.replace("127.0.0.1", "127.1")
        run(tmp_path, "run", "other", "--base-url", url, env=env)
    assert [request.path for request in proxy.requests] == [f"{url}/chat/completions"]


def test_system_and_follow_ups_carry_each_answer_but_not_its_reasoning(tmp_path):
    add_case(tmp_path, "a", prompt="One?", system="Be brief.", follow_ups=["Two?"])
    with Server(in_turn("<think>Hm.</think>Half \ud83d", "Second.")) as server:
        ask(tmp_path, server)
    turns = [("system", "Be brief."), ("user", "One?"), ("assistant", "Half \ud83d"), ("user", "Two?")]
    sent = [{"role": role, "content": content} for role, content in turns]
    assert [body["messages"] for body in server.bodies] == [sent[:2], sent]
    answer = answers(tmp_path)["a"]
    assert (answer.text, answer.reasoning, answer.input_tokens) == ("Second.", "Hm.", 20)
    assert list(answer.messages) == [*sent, {"role": "assistant", "content": "Second."}]
    run(tmp_path, "import", "answers")
    assert answers(tmp_path)["a"] == answer


def test_refused_settings_are_changed_once_and_stored_as_sent(tmp_path):
    def script(body):
        if "max_tokens" in body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        return error(400, param="temperature") if "temperature" in body else "Yes."

    add_cases(tmp_path, *"abcdef")
    with Server(script) as server:
        done = ask(tmp_path, server, "--max-tokens", 5)
    assert done.stderr.count("refuses temperature") == done.stderr.count("refuses max_tokens") == 1
    assert [each.settings for each in answers(tmp_path).values()] == [{"max_completion_tokens": 5}] * 6
    again = run(
        tmp_path, "run", "m", "--base-url", server.url, "--max-tokens", 5, "--repeats", 2, "--dry-run"
    )
    assert "earlier answers" not in again.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m", "There is no endpoint for 'm'"),
        ("m --base-url localhost/v1", "must start with http"),
        ("m --base-url http://me:made-up@localhost/v1", "must not hold a name or password"),
        (f"m --base-url URL --key-env {KEY}", "never the key itself"),
        ("m --base-url URL --key-env UNSET_KEY", "$UNSET_KEY, the key for m, is not set"),
        ("m --base-url URL --key-env K", "a character that no key has"),
        ("m --base-url URL --case aa", "Did you mean 'a'?"),
        ("m --base-url URL --max-cost nan", "must be a number"),
        ("m n --base-url URL --as x", "--as takes one model"),
    ],
)
def test_wrong_usage_sends_nothing(tmp_path, arguments, message):
    add_cases(tmp_path, "a")
    with Server() as server:
        words = arguments.replace("URL", server.url).split()
        done = run(tmp_path, "run", *words, env={"K": "made-up\nkey"}, expect=2)
    assert message in done.stderr and "made-up" not in done.stderr
    assert not server.requests
