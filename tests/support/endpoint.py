"""A scripted OpenAI-compatible endpoint on loopback."""

import base64
import contextlib
import io
import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    number: int
    time: float = field(default_factory=time.monotonic)

    def parts(self):
        for message in self.body["messages"]:
            content = message["content"] or ""
            yield from [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts() if part["type"] == "text")

    @property
    def images(self):
        """Each image's declared type and bytes."""
        urls = [part["image_url"]["url"] for part in self.parts() if part["type"] == "image_url"]
        return [(url[5 : url.index(";")], base64.b64decode(url.split(",")[1])) for url in urls]

    @property
    def is_witness(self):
        return self.text.startswith("Which number does the picture show?")

    def picture(self, at=0):
        return Image.open(io.BytesIO(self.images[at][1]))


@dataclass
class Raw:
    """A reply exactly as given. A list of bytes is streamed, and a number in it is a pause."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


RESET = object()


def completion(content, finish="stop", message=(), **top):
    said = {"role": "assistant", "content": content, **dict(message)}
    return {
        "model": "served",
        "choices": [{"index": 0, "message": said, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
        **top,
    }


def error(status, message, headers=(), **fields):
    return Raw(status, {"error": {"message": message, **fields}}, dict(headers))


def event(finish=None, **delta):
    chunk = {"model": "served", "choices": [{"delta": delta, "finish_reason": finish}]}
    return b"data: %s\n\n" % json.dumps(chunk, ensure_ascii=False).encode()


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # tests kill their clients
            super().handle_error(request, address)

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        self.shutdown()
        self.server_close()


class Endpoint(Server):
    """`answer` is a reply's text, or a function from a request to text, a dict, Raw, RESET,
    or the very bytes to send before closing."""

    def __init__(self, answer="Answer: 1", port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.answer, self.seen, self.lock = answer, [], threading.Lock()
        self.active = self.most_active = 0
        self.roots = {}  # by model, as vLLM lists them
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def model(self, name="m", **more):
        return {"model": name, "base_url": self.url, **more}

    def take(self):
        """The requests since the last call."""
        with self.lock:
            seen, self.seen = self.seen, []
        return seen


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        listed = [{"id": name, "root": root} for name, root in self.server.roots.items()]
        self.reply({"data": listed} if self.path == "/v1/models" else error(404, "not found"))

    def do_POST(self):
        server = self.server
        with contextlib.suppress(ValueError):  # a client killed in mid-request
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with server.lock:
                headers = {name.lower(): value for name, value in self.headers.items()}
                server.seen.append(seen := Seen(self.path, headers, body, len(server.seen)))
                server.active += 1
                server.most_active = max(server.most_active, server.active)
            try:
                reply = server.answer(seen) if callable(server.answer) else server.answer
            finally:
                with server.lock:
                    server.active -= 1
            if isinstance(reply, bytes):
                self.wfile.write(reply)
            elif reply is not RESET:
                return self.reply(completion(reply) if isinstance(reply, str) else reply)
        self.close_connection = True

    def reply(self, reply):
        raw = reply if isinstance(reply, Raw) else Raw(200, reply)
        self.send_response(raw.status)
        for name, value in raw.headers.items():
            self.send_header(name, value)
        if isinstance(raw.body, list) and isinstance(raw.body[0], bytes):
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Connection", "close")
            self.end_headers()
            for piece in raw.body:
                self.wfile.write(piece) if isinstance(piece, bytes) else time.sleep(piece)
            return
        content = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
