"""OpenAI's and Anthropic's batch services, scripted, on loopback."""

import email
import itertools
import json
import re
import time
from collections import Counter
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from support.endpoint import RESET, Raw, Server, completion, error


def message(text):
    usage = {"input_tokens": 100, "output_tokens": 10}
    return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}


class Batches(Server):
    """`answer` gives a request's text, a Raw error, or None if it expires. `before` and `after`
    are told of each call, and may give a reply in place of its own."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.files, self.batches, self.billed, self.sizes = {}, {}, Counter(), []
        self.answer, self.refuse_batch = lambda body: "Answer: 1", lambda requests: None
        self.headers = []  # of each call
        self.before = self.after = lambda call: None
        self.is_held, self._numbers = False, itertools.count()

    def model(self, api="chat", **more):
        return {
            "model": "m",
            "base_url": self.url,
            "api": api,
            "batch": True,
            "poll_interval": 0.02,
        } | more

    def route(self, method, path, query, content, headers):
        name = path.split("/")[-2 if path.endswith(("/content", "/results")) else -1]
        if (method, name) == ("POST", "files"):
            form = email.message_from_bytes(
                f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + content
            )
            file = next(part for part in form.get_payload() if part.get_filename())
            return {"id": self._file(file.get_payload(decode=True), file.get_filename())}
        if (method, name) == ("POST", "batches"):
            return self._create(json.loads(content))
        if method == "POST":
            return error(400, "this server takes batches only")
        held = self.files if "/files" in path else self.batches
        if name in ("files", "batches"):  # two to a page, newest first
            ids = list(reversed(held))
            after = next(iter(query.get("after") or query.get("after_id") or [None]))
            rest = ids[ids.index(after) + 1 if after else 0 :]
            return {"data": [self._shown(held[one]) for one in rest[:2]], "has_more": len(rest) > 2}
        if name not in held:
            return error(404, "no such thing")
        if method == "DELETE":
            return self._shown(held.pop(name))
        return held[name]["content"] if name != path.split("/")[-1] else self._shown(held[name])

    def _shown(self, item):
        shown = {key: value for key, value in item.items() if key != "content"}
        waiting = {"status": "in_progress", "processing_status": "in_progress"}
        return shown | waiting if self.is_held else shown

    def _file(self, content, filename="out"):
        name = f"file-{next(self._numbers)}"
        self.files[name] = {
            "id": name,
            "filename": filename,
            "content": content,
            "created_at": time.time(),
        }
        return name

    def _create(self, given):
        name = f"batch_{next(self._numbers)}"
        batch = self._anthropic(given["requests"]) if "requests" in given else self._openai(given)
        self.batches[name] = batch | {"id": name}
        return {"id": name}

    def _run(self, requests):
        self.sizes.append(len(requests))
        assert len({id_ for id_, _ in requests}) == len(requests)
        for custom_id, body in reversed(requests):
            assert re.fullmatch(r"[\w-]{1,64}", custom_id) and "stream" not in body
            if isinstance(said := self.answer(body), str):
                self.billed[custom_id] += 1
            yield custom_id, said

    def _openai(self, given):
        lines = [
            json.loads(line) for line in self.files[given["input_file_id"]]["content"].splitlines()
        ]
        assert {line["url"] for line in lines} == {given["endpoint"]}
        batch = given | {"created_at": time.time(), "status": "completed"}
        if code := self.refuse_batch(lines):
            return batch | {"status": "failed", "errors": {"data": [{"code": code}]}}
        output = {"output_file_id": [], "error_file_id": []}
        for custom_id, said in self._run([(line["custom_id"], line["body"]) for line in lines]):
            line = {"custom_id": custom_id, "response": None, "error": {"code": "batch_expired"}}
            if said is None:
                batch["status"] = "expired"
            else:
                raw = said if isinstance(said, Raw) else Raw(200, completion(said))
                line |= {"response": {"status_code": raw.status, "body": raw.body}, "error": None}
            output["output_file_id" if isinstance(said, str) else "error_file_id"].append(line)
        batch["request_counts"] = {"completed": len(output["output_file_id"])}
        return batch | {
            key: self._file(_lines(held)) if held else None for key, held in output.items()
        }

    def _anthropic(self, requests):
        lines = []
        for custom_id, said in self._run([(one["custom_id"], one["params"]) for one in requests]):
            result = (
                {"type": "expired"}
                if said is None
                else {"type": "succeeded", "message": message(said)}
            )
            if isinstance(said, Raw):
                kind = "invalid_request_error" if said.status == 400 else "api_error"
                result = {
                    "type": "errored",
                    "error": {"error": said.body["error"] | {"type": kind}},
                }
            lines.append({"custom_id": custom_id, "result": result})
        return {
            "created_at": datetime.now(UTC).isoformat(),
            "processing_status": "ended",
            "request_counts": Counter(line["result"]["type"] for line in lines),
            "content": _lines(lines),
        }


def _lines(lines):
    return b"".join(json.dumps(line).encode() + b"\n" for line in lines)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = f"{self.command} {url.path.removeprefix('/v1')}"
        server.headers.append(self.headers)
        if (reply := server.before(call)) is None:
            reply = server.route(self.command, url.path, parse_qs(url.query), content, self.headers)
            reply = server.after(call) or reply
        if reply is not RESET:
            raw = reply if isinstance(reply, Raw) else Raw(200, reply)
            body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
            self.send_response(raw.status)
            for name, value in {**dict(raw.headers), "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_DELETE = do_GET
