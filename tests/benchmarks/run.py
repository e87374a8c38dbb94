"""A run's speed, beside a bare HTTP client: python -m tests.benchmarks.run"""

import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection
from pathlib import Path

from tests.benchmarks.screen import report
from tests.benchmarks.stopwatch import peak_mb
from tests.benchmarks.workspaces import MODELS, dense_markdown
from tests.endpoint import Server, stream
from tests.protocols import REPLIES
from tests.support import PROGRAM, add_case

CASES, IN_FLIGHT, REPLY_SECONDS = 1_000, 16, 0.2
REQUESTS = CASES * len(MODELS)
LIMIT = ("the limit", REQUESTS * REPLY_SECONDS / IN_FLIGHT)
ANSWER = dense_markdown(2_000, "answer")


SCRIPTS = {"chat": lambda body: ANSWER, **{api: make(ANSWER) for api, make in REPLIES.items()}}


def slowly(script):
    @cache
    def parts():
        """A stream in tenths. To make its 770 events anew for each reply would keep this server too busy."""
        events = list(script({"stream": True}).body)
        return ["".join(events[len(events) * n // 10 : len(events) * (n + 1) // 10]) for n in range(10)]

    def spread(started):
        for number, part in enumerate(parts(), 1):
            time.sleep(max(0, started + number * REPLY_SECONDS / 10 - time.monotonic()))
            yield part

    def reply(body):
        if body.get("stream"):
            return stream(spread(time.monotonic()))
        time.sleep(REPLY_SECONDS)
        return script(body)

    return reply


def bare(server):
    body = json.dumps({"model": "one", "messages": [{"role": "user", "content": "Question?"}]}).encode()

    def ask(times):
        with closing(HTTPConnection(*server.server_address)) as connection:
            for _ in range(times):
                connection.request("POST", "/v1/chat/completions", body)
                json.load(connection.getresponse())

    started = time.perf_counter()
    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        list(pool.map(ask, [REQUESTS // IN_FLIGHT] * IN_FLIGHT))
    return time.perf_counter() - started


def own(server, root, api):
    """From the program's start to its exit, and its peak memory."""
    command = [
        *PROGRAM,
        "run",
        *MODELS,
        "--api",
        api,
        "--base-url",
        server.url,
        "--concurrency",
        str(IN_FLIGHT),
    ]
    started, memory = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as program:
        while program.poll() is None:
            # A process that has just ended reports no memory.
            with suppress(TypeError):
                memory = peak_mb(program.pid)
            time.sleep(0.02)
    seconds = time.perf_counter() - started
    assert program.returncode == 0 and len(list(root.glob("answers/*/*.md"))) == REQUESTS
    return seconds, memory


if __name__ == "__main__":
    report(f"{REQUESTS:,} replies, {IN_FLIGHT} in flight: the limit", LIMIT[1], "s")
    with Server(slowly(SCRIPTS["chat"])) as server:
        report("A bare HTTP client", bare(server), "s", LIMIT)
    for api, script in SCRIPTS.items():
        with tempfile.TemporaryDirectory() as folder, Server(slowly(script)) as server:
            os.environ.update(XDG_CACHE_HOME=folder, XDG_CONFIG_HOME=folder)
            root = Path(folder, "workspace")
            for number in range(CASES):
                add_case(root, f"c{number}", f"category-{number % 4}", f"Question {number}?")
            seconds, memory = own(server, root, api)
            report(f"reviewtui run --api {api}", seconds, "s", LIMIT)
            report(f"reviewtui run --api {api}: peak memory", memory, "MB")
