"""A real MediaWiki, and a small server for what that cannot be made to do. Both listen on loopback."""

import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shutil import which
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import requests
from support import ROOT, require


class Wiki:
    def __init__(self, folder):
        installed = Path("/usr/share/mediawiki").is_dir() and which("php") and which("curl")
        require(installed, "needs MediaWiki; run services/mediawiki-up.sh once as root")
        self.folder = folder
        self.url = self.run("start").strip()

    def run(self, verb, *arguments, text=None):
        command = [ROOT / "services/mediawiki-up.sh", verb, self.folder, *arguments]
        result = subprocess.run(command, input=text, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def load(self, name, xml):
        (self.folder / name).write_text(xml, encoding="utf-8")
        self.run("load", self.folder / name)

    @contextmanager
    def configured(self, php):
        (self.folder / "extra.php").write_text(f"<?php {php}")
        try:
            yield
        finally:
            (self.folder / "extra.php").unlink()

    def as_admin(self):
        """A function that posts an action as the administrator."""
        session = requests.Session()

        def post(**fields):
            reply = session.post(self.url, fields | {"format": "json", "formatversion": 2}).json()
            assert "error" not in reply, reply
            return reply

        def token(kind):
            return post(action="query", meta="tokens", type=kind)["query"]["tokens"][f"{kind}token"]

        password = (self.folder / "admin-password").read_text()
        post(action="login", lgname="Admin", lgpassword=password, lgtoken=token("login"))
        return lambda **fields: post(**fields, token=token("csrf"))


class Request(NamedTuple):
    time: float
    path: str
    fields: dict
    headers: dict
    body: bytes


class Server(ThreadingHTTPServer):
    """Answers with `answer(request)`: (status, headers, body), or None to drop the connection."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.busy, self.most_busy = answer, [], [], 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def asked(self, listing):
        return [request for request in self.requests if request.fields.get("list") == listing]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        fields = dict(parse_qsl(urlsplit(self.path).query))
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(time.time(), self.path, fields, dict(self.headers), sent)
        server.requests.append(request)
        server.busy.append(request)
        server.most_busy = max(server.most_busy, len(server.busy))
        answer = server.answer(request)
        server.busy.remove(request)
        if answer:
            status, headers, body = answer
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


def relay(wiki, request):
    reply = requests.get(wiki.url, params=request.fields)
    return reply.status_code, {k: v for k, v in reply.headers.items() if k == "Retry-After"}, reply.content
