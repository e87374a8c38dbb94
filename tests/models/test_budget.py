"""--max-cost is a limit, and what a run costs is known before it starts."""

import random
import re

import pytest
from genai_prices import Usage, calc_price

from tests.endpoint import HANG_UP, Raw, Server, completion, error, in_turn, prompt_of
from tests.models.asking import add_cases, answers, configure, failures
from tests.protocols import message
from tests.support import add_answers, add_case, run

PRICE = {"input": 10, "output": 100}
HOSTED = "claude-sonnet-4-5"  # It has a dearer tier for long prompts.


class Biller:
    """A provider that honours the cap, counts a token for three bytes, and keeps the bill."""

    def __init__(self, length, reports=False):
        self.length, self.reports, self.bills = length, reports, []

    def __call__(self, body):
        wanted, read = self.length(body), len(str(body["messages"])) // 3
        written = min(wanted, body.get("max_tokens", wanted))
        self.bills.append(cost := (PRICE["input"] * read + PRICE["output"] * written) / 1e6)
        usage = {"prompt_tokens": read, "completion_tokens": written} | (
            {"cost": cost} if self.reports else {}
        )
        return completion("word " * (written // 2), "length" if written < wanted else "stop", usage=usage)


def spend(root, script, limit, *more, expect=1, **entry):
    with Server(script) as server:
        configure(root, m={"base_url": server.url, **entry})
        return run(root, "run", "m", "--max-cost", limit, *more, expect=expect), server


@pytest.mark.parametrize("seed", range(8))
def test_no_mix_of_lengths_turns_and_concurrency_goes_over(tmp_path, seed):
    chance = random.Random(seed)
    for number in range(30):
        add_case(
            tmp_path,
            f"c{number:02}",
            prompt="word " * chance.choice([1, 200]),
            follow_ups=["On."] * (seed % 3 * 9),
        )
    lengths = iter([5, *(chance.choice([40, 900, 4000]) for _ in range(999))])
    biller = Biller(lambda body: next(lengths), reports=seed % 2)
    entry = {} if biller.reports else {"price": PRICE, "params": {"max_tokens": 4000 if seed % 4 else None}}
    done, _ = spend(tmp_path, biller, 1, "--concurrency", 16, **entry)
    assert 0 < sum(biller.bills) <= 1 and "Stopped at the budget" in done.stderr
    assert f"This run spent ${sum(biller.bills):.2f}"[:-1] in done.stdout


def test_a_limit_with_room_changes_no_answer_and_no_setting(tmp_path):
    add_cases(tmp_path, *"abcdef")
    spend(tmp_path, Biller(lambda body: 500), 1, price=PRICE, expect=0)
    assert [each.settings for each in answers(tmp_path).values()] == [{"temperature": 0}] * 6


def test_a_reply_that_the_budgets_cap_cuts_is_no_answer(tmp_path):
    add_cases(tmp_path, "a")
    spend(tmp_path, Biller(lambda body: 50_000), 1, price=PRICE)
    assert "that you did not set. Raise --max-cost" in failures(tmp_path)["a"]


def test_nothing_is_sent_if_the_users_own_cap_does_not_fit(tmp_path):
    add_cases(tmp_path, "a")
    assert not spend(tmp_path, Biller(lambda body: 1), 1, "--max-tokens", 20_000, price=PRICE)[1].requests


@pytest.mark.parametrize(
    ("reply", "sent"),
    [
        (completion("", "content_filter", usage={"prompt_tokens": 1, "completion_tokens": 3000}), 3),
        (completion("", "content_filter", usage=None), 3),
        (error(400, code="bio_policy"), 3),
        (HANG_UP, 3),
        (None, 3),
        (error(400), 9),
    ],
    ids=["filtered", "filtered in silence", "refused", "broken", "timed out", "turned away"],
)
def test_a_failed_request_counts_unless_it_was_turned_away(tmp_path, reply, sent):
    add_cases(tmp_path, *"abcdefghi")
    with Server(lambda body: reply or (server.closing.wait() and "Too late.")) as server:
        configure(tmp_path, m={"base_url": server.url, "price": PRICE, "timeout": 0.5})
        done = run(tmp_path, "run", "m", "--max-cost", 1, "--max-tokens", 3000, expect=1)
    assert len(server.requests) == sent and ("$0.9" in done.stdout) == (sent == 3)


def test_a_model_of_unknown_cost_is_asked_once(tmp_path):
    add_cases(tmp_path, *"abc")
    done, server = spend(tmp_path, lambda body: "Yes.", 1)
    assert "its cost is unknown" in done.stderr and len(server.requests) == 1


def test_a_listed_price_knows_caches_and_tiers_and_a_typed_one_wins(tmp_path):
    add_cases(tmp_path, "a")
    counts = {"input_tokens": 1000, "cache_read_input_tokens": 200_000, "cache_creation_input_tokens": 9000}
    reply = Raw(200, {"content": [{"type": "text", "text": "A"}], "usage": counts | {"output_tokens": 50}})
    with Server(lambda body: reply) as server:
        entry = {"base_url": server.url, "api": "anthropic", "model": HOSTED}
        configure(tmp_path, m=entry, typed=entry | {"price": {"input": 1, "output": 0, "cache_write": 2}})
        run(tmp_path, "run", "m", "typed", "--max-cost", 5)
    usage = Usage(input_tokens=210_000, cache_read_tokens=200_000, cache_write_tokens=9000, output_tokens=50)
    assert answers(tmp_path)["a"].cost == pytest.approx(float(calc_price(usage, HOSTED).total_price))
    assert answers(tmp_path, "typed")["a"].cost == pytest.approx(0.219)


@pytest.mark.parametrize(
    ("model", "about"),
    [
        ("deepseek-r1:8b", {}),
        ("deepseek-r1", {"system_fingerprint": "fp_ollama"}),
        (HOSTED, {"model": "smol"}),
    ],
)
def test_a_model_at_home_gets_no_providers_price(tmp_path, model, about):
    add_cases(tmp_path, "a")
    with Server(lambda body: completion("A", **about)) as server:
        run(tmp_path, "run", model, "--as", "m", "--base-url", server.url)
    assert answers(tmp_path)["a"].cost is None


def test_a_dry_run_estimates_a_run_and_a_judge(tmp_path):
    add_case(tmp_path, "a", prompt="word " * 20_000)
    add_answers(tmp_path, {"a": {"x": "One."}})
    configure(tmp_path, m={"api": "anthropic", "model": HOSTED}, free={"base_url": "http://localhost:1"})
    expected = float(calc_price(Usage(input_tokens=25_000, output_tokens=1000), HOSTED).total_price)
    for command in ("run", "judge"):
        said = run(tmp_path, command, "m", "--dry-run").stdout
        assert float(re.search(r"about \$([\d.]+) at Anthropic's", said)[1]) == pytest.approx(
            expected, rel=0.1
        )
    assert "cost: unknown" in run(tmp_path, "run", "free", "--dry-run").stdout


@pytest.mark.parametrize("entry", [{"model": HOSTED}, {"context": 4096}])
def test_a_prompt_that_cannot_fit_is_said_and_not_sent(tmp_path, entry):
    add_cases(tmp_path, "short")
    add_case(tmp_path, "long", prompt="word " * (5000 if "context" in entry else 300_000))
    add_answers(tmp_path, {"long": {"x": "One."}})
    with Server() as server:
        configure(tmp_path, m={"base_url": server.url, **entry})
        assert "cannot fit its context" in run(tmp_path, "judge", "m", "--dry-run").stderr
        assert "Not asked of m: long: a prompt of" in run(tmp_path, "run", "m", expect=1).stderr
    assert list(map(prompt_of, server.bodies)) == ["short"]


def test_anthropic_is_asked_to_cache_only_what_is_sent_again(tmp_path):
    add_cases(tmp_path, "once")
    add_case(tmp_path, "twice", prompt="twice", follow_ups=["And?"])
    with Server(message("A")) as server:
        run(tmp_path, "run", "m", "--api", "anthropic", "--base-url", server.url, "--concurrency", 1)
    assert [str(body).count("cache_control") for body in server.bodies] == [0, 1, 1]
    assert all(body["stream"] and body["max_tokens"] == 32_000 for body in server.bodies)
    assert answers(tmp_path)["once"].settings == answers(tmp_path)["twice"].settings


@pytest.mark.parametrize(
    "first", [{"completion_tokens": 0, "cost": 0.0001}, {"completion_tokens": 5, "cost": 0}]
)
def test_a_first_reply_that_shows_no_price_does_not_lift_the_limit(tmp_path, first):
    add_cases(tmp_path, *"abcdefghijklmnop")
    biller = Biller(lambda body: 9000, reports=True)
    replies = iter([completion("A", usage={"prompt_tokens": 10, **first})])
    spend(tmp_path, lambda body: next(replies, None) or biller(body), 1, "--concurrency", 16)
    assert 0 < sum(biller.bills) <= 1


@pytest.mark.parametrize("entry", [{"params": {"max_output_tokens": 1000}}, {}])
def test_a_cap_is_sent_under_the_name_that_the_route_knows(tmp_path, entry):
    add_cases(tmp_path, "a")
    biller = Biller(lambda body: 50_000)
    spend(tmp_path, biller, 1, "--max-tokens", 900, price=PRICE, expect=0, **entry)
    assert sum(biller.bills) < 0.1


@pytest.mark.parametrize(
    ("entry", "replies"),
    [
        ({"model": HOSTED}, [completion("A", model=f"us.anthropic.{HOSTED}-20250929-v1:0")]),
        ({"model": "deepseek-chat"}, [completion("A", system_fingerprint="fp_ollama")]),
        ({"price": PRICE}, [*[Raw(200, {"error": {"code": 429}})] * 2, "A"]),
        ({}, [completion("A", usage={"prompt_tokens": 11, "completion_tokens": 1500, "cost": 0.0225})]),
    ],
    ids=["renamed", "at home", "busy", "long reply"],
)
def test_a_cheap_run_is_not_stopped_early(tmp_path, entry, replies):
    for number in range(20):
        add_case(tmp_path, f"c{number}", prompt="word " * (200 if number else 1))
    spend(tmp_path, in_turn(*replies), 1, expect=0, **entry)
    assert len(answers(tmp_path)) == 20


def test_a_blocked_prompt_is_not_sent_by_those_that_waited_for_the_budget(tmp_path):
    add_cases(tmp_path, "a")
    _, server = spend(tmp_path, lambda body: error(400, code="bio_policy"), 50, "--repeats", 4, price=PRICE)
    assert len(server.requests) == 1
