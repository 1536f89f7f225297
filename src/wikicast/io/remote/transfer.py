"""One file from a server. What a broken transfer has brought is kept, and the next asks for the rest."""

import shutil
import time
from pathlib import Path

import requests
import urllib3

from wikicast.errors import WikicastError
from wikicast.io.remote import web
from wikicast.io.wording import data_size
from wikicast.runtime.jobs import NOTICE, PROGRESS_SECONDS, log

FRUITLESS_TRIES = 2
_BLOCK = 1 << 20


class PartialDownload(web.StoreRecord):
    """What the server said of a file at its first byte."""

    format_version: int = 1
    size: int | None = None
    modified: str | None = None
    etag: str | None = None


def require_room(folder: Path, size: int, what: str, remedy: str = "make room") -> int:
    """The free bytes on the folder's disk, if they are enough."""
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < size:
        raise WikicastError(
            f"{what}: this needs {data_size(size)}, and the disk of {folder} has {data_size(free)} free; "
            f"{remedy}, or name another disk in `pathvars: {{resources: FOLDER}}`"
        )
    return free


class Transfer:
    """`draft` grows beside a record, in a folder of their own. The caller holds a lock on that.

    Two versions of a file must not be joined, so one that has no date or tag starts again, unless it
    `is_fixed`: its name is never given to other content.
    """

    def __init__(self, url: str, folder: Path, *, is_fixed: bool = False) -> None:
        self.url, self.draft = url, folder / "draft"
        self._record, self._is_fixed = folder / "transfer.json", is_fixed

    def held(self) -> int:
        """The bytes that need not be fetched again."""
        begun = PartialDownload.load(self._record)
        can_go_on = begun and begun.size and (begun.etag or begun.modified or self._is_fixed)
        return self.draft.stat().st_size if can_go_on and self.draft.is_file() else 0

    def discard(self) -> None:
        shutil.rmtree(self.draft.parent, ignore_errors=True)

    def keep_as(self, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        self.draft.replace(target)
        self.discard()

    def complete(self, session: requests.Session, unless_from: str | None = None) -> PartialDownload | None:
        """Make the draft whole. None says that the file has not changed since the date `unless_from`."""
        furthest, fruitless = self.held(), 0
        while True:
            try:
                return self._ask(session, unless_from)
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                held = self.held()
                fruitless = 0 if held > furthest else fruitless + 1
                furthest = max(furthest, held)
                # The session has already repeated a request that got no answer.
                if held and fruitless < FRUITLESS_TRIES and not isinstance(error, requests.RequestException):
                    continue
                if not held:
                    self.discard()
                kept = f"it will go on from {data_size(held)}" if held else "no part of it was kept"
                raise WikicastError(
                    f"{self.url}: the download failed ({type(error).__name__}), and {kept}; "
                    "check the URL and the connection, and run again"
                ) from None

    def _ask(self, session: requests.Session, unless_from: str | None) -> PartialDownload | None:
        held, begun = self.held(), PartialDownload.load(self._record) or PartialDownload()
        if held == begun.size:
            return begun
        headers = {"Accept-Encoding": "identity", "If-Modified-Since": unless_from}
        if held:
            headers |= {"Range": f"bytes={held}-", "If-Range": begun.etag or begun.modified}
        with session.get(self.url, headers=headers, stream=True, timeout=web.TIMEOUT_SECONDS) as reply:
            if reply.status_code == 304 and unless_from:
                self.discard()
                return None
            if reply.status_code == 200:
                return self._receive(reply, self._begin(reply), 0)
            if not held or reply.status_code not in (206, 416):
                raise web.refusal(self.url, reply)
            if _is_the_rest(reply, begun, held):
                log.log(NOTICE, "%s: going on from %s", self.url, data_size(held))
                return self._receive(reply, begun, held)
        self.discard()
        return self._ask(session, unless_from)

    def _begin(self, reply: requests.Response) -> PartialDownload:
        self.discard()
        etag = reply.headers.get("ETag", "")
        begun = PartialDownload(
            # Of a file that was packed for the way, the length and any range would count other bytes.
            size=None if "Content-Encoding" in reply.headers else reply.raw.length_remaining,
            modified=reply.headers.get("Last-Modified"),
            etag=etag if etag.startswith('"') else None,  # a weak one cannot vouch for a range
        )
        begun.save(self._record)
        return begun

    def _receive(self, reply: requests.Response, begun: PartialDownload, held: int) -> PartialDownload:
        require_room(self.draft.parent, (begun.size or held) - held, self.url)
        said = time.monotonic()
        with self.draft.open("ab") as file:
            # Unlike iter_content, this hands over the bytes that came just before a break.
            while block := reply.raw.read1(_BLOCK, decode_content=True):
                held += file.write(block)
                file.flush()
                if time.monotonic() - said > 4 * PROGRESS_SECONDS:
                    total = f" of {data_size(begun.size)}" if begun.size else ""
                    log.log(NOTICE, "%s: %s%s", self.url, data_size(held), total)
                    said = time.monotonic()
        if begun.size and held < begun.size:
            raise urllib3.exceptions.IncompleteRead(held, begun.size - held)
        return begun


def _is_the_rest(reply: requests.Response, begun: PartialDownload, held: int) -> bool:
    """Not every server heeds If-Range."""
    span, _, size = reply.headers.get("Content-Range", "").partition("/")
    marks = (("ETag", begun.etag), ("Last-Modified", begun.modified))
    is_same = all(reply.headers.get(name, mark) == mark for name, mark in marks if mark)
    return is_same and span.startswith(f"bytes {held}-") and size == str(begun.size)
