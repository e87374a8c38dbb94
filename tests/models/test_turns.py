"""A wait in a local server's queue is not the model's time."""

import threading
import time

import pytest

from tests.endpoint import Server, completion
from tests.support import add_case, run


@pytest.mark.parametrize(
    ("fingerprint", "flags", "is_alone"),
    [
        ("fp_ollama", (), True),
        ("b6500-abc", (), True),
        ("fp_1", (), False),
        ("fp_ollama", ("--concurrency", 4), False),
    ],
)
def test_only_a_server_that_queues_gets_one_request_at_a_time(tmp_path, fingerprint, flags, is_alone):
    slots, met = threading.Lock(), []

    def reply(body):
        met.append(slots.locked())
        with slots:
            time.sleep(0.05)
        return completion("Because.", system_fingerprint=fingerprint, model=body["model"])

    for number in range(4):
        add_case(tmp_path, f"c{number}", prompt=f"Why {number}?")
    with Server(reply) as server:
        run(tmp_path, "run", "one", "two", "--base-url", server.url, *flags)
    assert len(met) == 8 and any(met) != is_alone
