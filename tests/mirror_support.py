"""A mirror of Wikimedia's dumps, and a git server, on loopback."""

import bz2
import hashlib
import os
import subprocess
from itertools import groupby
from urllib.parse import urlsplit

from history import formats
from history.servers import Server

HISTORY, CONTENT = "/other/mediawiki_history", "/other/mediawiki_content_current"
# A row of a folder's listing, as each kind of server writes it.
ROWS = {
    "nginx": '<a href="{name}">{name:.20}..&gt;</a>      02-Jan-2025 19:07       {size}\r\n',
    "apache": '<tr><td><a href="{name}">{name}</a></td><td>2025-01-02 19:07  </td><td>{short}</td></tr>',
    "bare": '<li><a href="{folder}{name}">{name}</a></li>',
}


class Mirror(Server):
    """Serves `files` by their paths. It sends nothing of a file past the position in `cut`."""

    def __init__(self, style="nginx"):
        super().__init__(self.serve)
        self.style, self.files, self.cut, self.heeds_ranges = style, {}, {}, True

    def add_history(self, date, periods, wiki="testwiki", content=b"edits"):
        files = {
            f"{HISTORY}/{date}/{wiki}/{date}.{wiki}.{own}.tsv.bz2": bz2.compress(content) for own in periods
        }
        self.files |= files
        return list(files)

    def publish_history(self, date, revisions, period="%Y"):
        paths = []
        for name, own in groupby(revisions, key=lambda r: r["time"].strftime(period)):
            paths += self.add_history(date, [name], content=formats.wikimedia_tsv(list(own), 78).encode())
        return paths

    def publish_export(self, date, *dumps, wiki="testwiki"):
        folder = f"{CONTENT}/{wiki}/{date}/xml/bzip2"
        files = {
            f"{wiki}-{date}-p{9 + n}p{9 + n}.xml.bz2": bz2.compress(own.encode())
            for n, own in enumerate(dumps)
        }
        self.files |= {f"{folder}/{name}": content for name, content in files.items()}
        sums = (f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in sorted(files.items()))
        self.files[f"{folder}/SHA256SUMS"] = "".join(sums).encode()
        return [f"{folder}/{name}" for name in files]

    def remove(self, part):
        self.files = {path: content for path, content in self.files.items() if part not in path}

    def ranges(self, path):
        return [request.headers.get("Range") for request in self.requests if request.path == path]

    def listing(self, folder):
        rows = {}
        for path, content in self.files.items():
            if path.startswith(folder):
                name, slash, _ = path.removeprefix(folder).partition("/")
                size, short = ("-", "-") if slash else (len(content), f"{len(content) / 1024:.1f}K")
                rows[name] = ROWS[self.style].format(folder=folder, name=name + slash, size=size, short=short)
        tag = {"nginx": "pre", "apache": "table", "bare": "ul"}[self.style]
        links = '<a href="../">../</a><a href="?C=N;O=D">Name</a>'
        return rows and f"<html><body>{links}<{tag}>{''.join(rows.values())}</{tag}></body></html>".encode()

    def serve(self, request):
        if (content := self.files.get(request.path)) is None:
            page = request.path.endswith("/") and self.listing(request.path)
            return (200, {}, page) if page else (404, {}, b"")
        asked = request.headers.get("Range") if self.heeds_ranges else None
        start, headers = int(asked[6:-1]) if asked else 0, {}
        if start >= len(content):
            return 416, {}, b""
        if asked:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        headers["Content-Length"] = len(content) - start
        return 206 if asked else 200, headers, content[start : self.cut.get(request.path)]


def articles(start, stop):
    """An export of these pages, each in one of two categories."""
    pages = (
        f"<page><title>Page {n}</title><ns>0</ns><id>{n + 1}</id><revision><id>{n + 1}</id>"
        f"<text>word{n} about kind{n % 2} [[Category:Kind {n % 2}]]</text></revision></page>"
        for n in range(start, stop)
    )
    return formats.wrap_xml("".join(pages))


def served_repositories(root):
    """Git's own HTTP server, over those in `root`. As at a forge, a repository's address shows a page."""

    def answer(request):
        address = urlsplit(request.path)
        if not address.path.endswith(("/info/refs", "/git-upload-pack")):
            return 200, {}, b"<!DOCTYPE html><html>A project</html>"
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": address.path.replace(".git/", "/"),
            "QUERY_STRING": address.query,
            "REQUEST_METHOD": "POST" if request.body else "GET",
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        reply = subprocess.run(
            ["git", "http-backend"], input=request.body, env=environment, capture_output=True
        )
        head, _, body = reply.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body

    return Server(answer)
