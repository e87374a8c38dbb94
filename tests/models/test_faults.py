"""What is tried again, what fails one case, and what stops a model."""

import socket
import time
from email.utils import formatdate

import pytest

from reviewtui.importers.batch import MAX_ANSWER_BYTES
from reviewtui.models.model import fault_of
from tests.endpoint import HANG_UP, Raw, Server, completion, delta, error, prompt_of, stream
from tests.models.asking import add_cases, answers, attempts, configure, failures, play
from tests.support import cards, run


def test_passing_faults_are_tried_again(tmp_path, quick_retries):
    faults = {str(status): error(status) for status in (408, 409, 429, 500, 502, 503, 529)} | {
        "hang-up": HANG_UP,
        "error-in-200": Raw(200, {"error": {"message": "Busy", "code": 502}}),
        "no-choices": Raw(200, {"choices": []}),
        "no-message": completion({"content": None}, None),
        "not-an-object": Raw(200, "[1]"),
        "not-json": Raw(200, "<html>"),
        "empty": Raw(200),
        "bad-gzip": Raw(200, "plain", {"Content-Encoding": "gzip"}),
        "error-in-stream": stream([delta(content="Half"), {"error": {"message": "Lost"}}]),
        "finish-error": stream([delta(content="Half"), delta("error")]),
        "unfinished": stream([delta(content="Half")]),
        "only-done": stream(["data: [DONE]\n\n"]),
        "bad-event": stream(["data: {\n\n"]),
    }
    _, server = play(tmp_path, {name: [fault, "Whole."] for name, fault in faults.items()})
    assert {name: each.text for name, each in answers(tmp_path).items()} == dict.fromkeys(faults, "Whole.")
    assert len(server.requests) == 2 * len(faults)


def test_a_failed_request_is_missing_data_with_its_cause(tmp_path):
    no_wait, too_large = {"Retry-After": "0"}, "'max_tokens' or 'max_completion_tokens' is too large"
    faults = {
        "long": (error(400, "Too long", code=400), "HTTP 400: Too long.", 1),
        "cap": (error(400, too_large), f"HTTP 400: {too_large}.", 1),
        "barred": (Raw(403, [{"error": "Barred\x1b[2J"}]), "HTTP 403: Barred␛[2J.", 1),
        "in-200": (Raw(200, {"error": {"code": 400, "message": "No"}}), "HTTP 400: No.", 1),
        "filter": (
            completion("", "content_filter"),
            "The endpoint's content filter withheld the answer (content_filter).",
            1,
        ),
        "html": (Raw(502, "<style>p{}</style><p>Bad\ngateway</p>", no_wait), "HTTP 502: Bad gateway.", 5),
        "empty": (Raw(500, "", no_wait), "HTTP 500.", 5),
    }
    replies = {name: reply for name, (reply, *_) in faults.items()}
    replies |= {"bad-answer": "", "huge": "x" * MAX_ANSWER_BYTES}
    done, server = play(tmp_path, replies, "--max-tokens", 9, expect=1)
    causes = failures(tmp_path)
    assert "over the limit" in causes.pop("huge")
    assert {name: (cause, attempts(server, name)) for name, cause in causes.items()} == {
        name: each[1:] for name, each in faults.items()
    }
    assert (list(answers(tmp_path)), attempts(server, "bad-answer")) == (["bad-answer"], 1)
    assert "Failed on long: HTTP 400: Too long." in done.stdout and "refuses" not in done.stderr
    [model] = cards(tmp_path)["general"]["models"]
    assert (model["answers"], len(model["failed_requests"])) == (1, 8)
    _, server = play(tmp_path, dict.fromkeys(replies, "Now."))
    assert (len(server.requests), failures(tmp_path)) == (8, {})


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (error(401), "HTTP 401: No. Name its key with --key-env."),
        (error(402), "HTTP 402"),
        (error(429, type="insufficient_quota"), "HTTP 429"),
        (error(429, code="insufficient_quota"), "HTTP 429"),
        (error(429, headers={"Retry-After": "3600"}), "asks to wait 3,600 s"),
        (Raw(404), "most end in /v1"),
        (Raw(307, "", {"Location": "/elsewhere"}), "Redirects are not followed"),
    ],
)
def test_a_model_that_halts_says_so_once_and_the_other_goes_on(tmp_path, reply, said):
    add_cases(tmp_path, *"abcdef")
    with Server(lambda body: reply if body["model"] == "bad" else "Yes.") as server:
        done = run(tmp_path, "run", "bad", "m", "--base-url", server.url, "--concurrency", 2, expect=1)
    assert done.stderr.count("Stopped bad") == done.stderr.count(said) == 1
    assert sum(body["model"] == "bad" for body in server.bodies) <= 2
    assert len(answers(tmp_path)) == 6 and "Still missing: 6 answers" in done.stderr


def test_an_endpoint_that_is_not_running_stops_its_model(tmp_path, quick_retries):
    add_cases(tmp_path, *"abcdefgh")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = run(tmp_path, "run", "m", "--base-url", origin, expect=1)
    assert done.stderr.count(f"Stopped m: Cannot connect to {origin}: ") == 1


def test_keep_alives_do_not_defeat_the_deadline(tmp_path):
    def forever():
        while not server.closing.wait(0.02):
            yield ": alive\n\n"

    add_cases(tmp_path, "stream", "whole")
    with Server(
        lambda body: stream(forever()) if prompt_of(body) == "stream" else Raw(200, forever())
    ) as server:
        configure(tmp_path, m={"base_url": server.url, "timeout": 0.3})
        run(tmp_path, "run", "m", expect=1)
    assert list(failures(tmp_path).values()) == ["No whole reply within 0.3 s."] * 2


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after-ms": "soon", "retry-after": "9"}, 9),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:00 GMT"}, 0),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_the_wait_that_an_endpoint_asks_for(headers, wait):
    assert fault_of(429, b"", headers).wait == wait


def test_a_wait_can_be_a_date():
    assert 60 < fault_of(503, b"", {"retry-after": formatdate(time.time() + 200, usegmt=True)}).wait <= 200
