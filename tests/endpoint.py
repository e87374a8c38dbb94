"""A scripted chat-completions server on the loopback address.

    with Server(lambda body: "Because.") as server:
        run(root, "run", "m", "--base-url", server.url)

The script gets each request's JSON body. It returns text, a message (a dict) or a `Raw` reply, and may
block. Text and messages are streamed when the request asks for a stream.
"""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

USAGE = {"prompt_tokens": 10, "completion_tokens": 5}


class Request(NamedTuple):
    path: str
    headers: dict  # Names in lower case.
    body: dict


class Raw(NamedTuple):
    """A body is JSON (a dict or list), text, bytes, or an iterator of pieces that are sent as they come."""

    status: int = 200
    body: dict | list | str | bytes | Iterable = b""
    headers: dict | None = None


HANG_UP = Raw(0)


def tool_calls(*calls, content=None):
    """A message with a call for each (name, arguments). Arguments in a string are sent as they are."""
    made = [
        {
            "id": f"call-{number}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for number, (name, given) in enumerate(calls, 1)
    ]
    return {"role": "assistant", "content": content, "tool_calls": made}


def _message(reply):
    message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}
    return message, "tool_calls" if message.get("tool_calls") else "stop"


def completion(reply, finish_reason=..., **fields):
    """A whole reply. `fields` go beside `choices`."""
    message, usual = _message(reply)
    choice = {"message": message, "finish_reason": usual if finish_reason is ... else finish_reason}
    return Raw(200, {"choices": [choice], "usage": USAGE, **fields})


def error(status, message="No.", headers=None, **fields):
    """Asks for no wait, so that retries are quick."""
    headers = {"Retry-After": "0"} if headers is None else headers
    return Raw(status, {"error": {"message": message, **fields}}, headers)


def delta(finish_reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


def stream(events):
    """A dict becomes an event; text and bytes are sent as they are."""
    pieces = (f"data: {json.dumps(each)}\n\n" if isinstance(each, dict) else each for each in events)
    return Raw(200, pieces, {"Content-Type": "text/event-stream"})


def streamed(reply, **fields):
    message, finish_reason = _message(reply)
    text, calls = message.pop("content", None) or "", message.pop("tool_calls", ())
    events = [delta(**message), *(delta(content=text[at : at + 4]) for at in range(0, len(text), 4))]
    events += [delta(tool_calls=[{"index": index, **call}]) for index, call in enumerate(calls)]
    return stream(
        [*events, delta(finish_reason), {"choices": [], "usage": USAGE, **fields}, "data: [DONE]\n\n"]
    )


def in_turn(*replies):
    """A script that gives these replies in order, and then the last one again."""
    left = iter(replies)
    return lambda body: next(left, replies[-1])


def prompt_of(body):
    return body["messages"][-1]["content"]


def _bytes(piece):
    return piece if isinstance(piece, bytes) else piece.encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.reply_to(Request(self.path, headers, body))
        if not isinstance(reply, Raw):
            reply = (streamed if body.get("stream") else completion)(reply, model=body.get("model"))
        if reply is HANG_UP:
            self.close_connection = True
            return
        content = json.dumps(reply.body) if isinstance(reply.body, dict | list) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **(reply.headers or {})}.items():
            self.send_header(name, value)
        if isinstance(content, str | bytes):
            self.send_header("Content-Length", str(len(_bytes(content))))
            self.end_headers()
            self.wfile.write(_bytes(content))
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in map(_bytes, content):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script=lambda body: "Because."):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.requests = []
        self.most_at_once = 0
        self.closing = threading.Event()  # A script that must never answer waits for this.
        self._at_once, self._lock = 0, threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            return self.script(request.body)
        finally:
            with self._lock:
                self._at_once -= 1
