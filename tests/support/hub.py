"""A stand-in for the Hugging Face Hub that serves one folder to the real client."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

from support.endpoint import Server


class Hub(Server):
    """`refuse(method, file)` may give a status and headers in place of a file. While
    `xet_refusals` holds statuses, one picture lies in Xet, which answers with the next."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.commit, self.fetched, self.requests = folder, "a" * 40, [], 0
        self.refuse = lambda method, name: None
        self.xet_refusals = []
        self.url = f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests += 1
        files = {str(p.relative_to(hub.folder)): p for p in hub.folder.rglob("*") if p.is_file()}
        if path == "/xet-token":
            token = {"X-Xet-Access-Token": "any", "X-Xet-Token-Expiration": 2**32}
            return self.reply(200, b"", token | {"X-Xet-Cas-Url": f"{hub.url}/xet"})
        if path.startswith("/xet/"):
            return self.reply(hub.xet_refusals.pop(0), b"")
        if "/tree/" in path:
            entries = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in files]
            return self.reply(200, json.dumps(entries).encode())
        if path.startswith("/api/"):
            if path.endswith("/no-such-branch"):
                return self.reply(404, b"", {"X-Error-Code": "RevisionNotFound"})
            return self.reply(200, json.dumps({"id": "any/repo", "sha": hub.commit}).encode())
        commit, name = path.split("/resolve/")[1].split("/", 1)
        if refusal := hub.refuse(self.command, name):
            return self.reply(refusal[0], b"", refusal[1])
        content = files[name].read_bytes()
        hub.fetched += [name] * (self.command == "GET")
        digest = hashlib.sha256(content).hexdigest()
        headers = {"ETag": f'"{digest}"', "X-Repo-Commit": commit}
        if hub.xet_refusals and "hard_letters" in name:
            headers |= {"X-Xet-Hash": digest, "X-Xet-Refresh-Route": f"{hub.url}/xet-token"}
        self.reply(200, content, headers)

    do_HEAD = do_GET

    def reply(self, status, content, headers=()):
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)
