"""A server on loopback that records each request and answers as it is told."""

import email.policy
import json
import socket
import threading
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

DROP = "close the connection without a word"
STALL = "say nothing until the test ends"


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def raw_query(self):
        return self.target.partition("?")[2]

    @property
    def query(self):
        return parse_qsl(self.raw_query, keep_blank_values=True)

    @property
    def form(self):
        return parse_qsl(self.body.decode(), keep_blank_values=True)

    @property
    def parts(self):
        """A multipart body, as (name, filename, content type, content) for each part."""
        label = b"Content-Type: " + self.headers["Content-Type"].encode()
        message = email.message_from_bytes(label + b"\r\n\r\n" + self.body, policy=email.policy.HTTP)
        return [
            (
                part["Content-Disposition"].params["name"],
                part.get_filename(),
                part.get_content_type(),
                part.get_payload(decode=True),
            )
            for part in message.iter_parts()
        ]


@dataclass
class Reply:
    """`body` is sent as it is when it is bytes, and as JSON otherwise."""

    status: int = 200
    body: object = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def _answer(self):
        seen = Seen(self.command, self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        self.server.seen.append(seen)
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(seen) if isinstance(reply, Callable) else reply
        if reply is STALL:
            self.server.closing.wait()
        if not isinstance(reply, Reply):
            return
        raw = isinstance(reply.body, bytes)
        content = reply.body if raw else json.dumps(reply.body).encode()
        headers = {"Content-Length": str(len(content))} | ({} if raw else {"Content-Type": "application/json"})
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

    def log_message(self, *_):
        pass


class Recorder(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.seen = []
        self.script = [Reply()]
        self.closing = threading.Event()

    def answer(self, *replies):
        """Forget what was seen, and give these replies in turn. The last one repeats; a function gets the request."""
        self.seen, self.script = [], list(replies)

    @property
    def only(self):
        assert len(self.seen) == 1, self.seen
        return self.seen[0]


@contextmanager
def recording():
    with Recorder() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()


@contextmanager
def closed_port():
    """The URL of a port that is ours, and that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
