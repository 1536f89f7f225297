"""Downloading one file, resuming with HTTP range requests after an interruption."""

import shutil
import time
from pathlib import Path

import requests
import urllib3

from wikicast.errors import WikicastError
from wikicast.io.remote import web
from wikicast.io.wording import data_size
from wikicast.runtime.jobs import NOTICE, PROGRESS_SECONDS, log

MAX_TRIES_WITHOUT_PROGRESS = 2
_BLOCK = 1 << 20


class PartialDownload(web.StoreRecord):
    """The size and validators that the server sent when a download began."""

    format_version: int = 1
    size: int | None = None
    modified: str | None = None
    etag: str | None = None


def require_room(folder: Path, size: int, what: str, remedy: str = "make room") -> int:
    """Return the free bytes on a folder's disk, or raise if they are fewer than `size`."""
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < size:
        raise WikicastError(
            f"{what}: this needs {data_size(size)}, and the disk of {folder} has {data_size(free)} free; "
            f"{remedy}, or keep `resources` on another disk "
            f"(in a config, `pathvars: {{resources: FOLDER}}`)"
        )
    return free


class ResumableDownload:
    """A resumable download into the file `draft`, in a folder of its own that the caller has locked.

    Two versions of a file must not be joined, so a file without an ETag or a date starts again, unless it
    `is_fixed`: its URL is never reused for other content.
    """

    def __init__(self, url: str, folder: Path, *, is_fixed: bool = False) -> None:
        self.url, self.draft = url, folder / "draft"
        self._record, self._is_fixed = folder / "transfer.json", is_fixed

    def held(self) -> int:
        """Count the bytes that need not be fetched again."""
        partial = PartialDownload.load(self._record)
        can_go_on = partial and partial.size and (partial.etag or partial.modified or self._is_fixed)
        return self.draft.stat().st_size if can_go_on and self.draft.is_file() else 0

    def discard(self) -> None:
        """Delete the partial download."""
        shutil.rmtree(self.draft.parent, ignore_errors=True)

    def keep_as(self, target: Path) -> None:
        """Move the finished file to `target`."""
        target.parent.mkdir(parents=True, exist_ok=True)
        self.draft.replace(target)
        self.discard()

    def complete(self, session: requests.Session, unless_from: str | None = None) -> PartialDownload | None:
        """Finish the download. Return None if the file has not changed since the HTTP date `unless_from`."""
        furthest, failures = self.held(), 0
        while True:
            try:
                return self._ask(session, unless_from)
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                held = self.held()
                failures = 0 if held > furthest else failures + 1
                furthest = max(furthest, held)
                # The session has already repeated a request that got no answer.
                if (
                    held
                    and failures < MAX_TRIES_WITHOUT_PROGRESS
                    and not isinstance(error, requests.RequestException)
                ):
                    continue
                if not held:
                    self.discard()
                kept = f"it will go on from {data_size(held)}" if held else "no part of it was kept"
                raise WikicastError(
                    f"{self.url}: the download failed ({type(error).__name__}), and {kept}; "
                    "check the URL and the connection, and run again"
                ) from None

    def _ask(self, session: requests.Session, unless_from: str | None) -> PartialDownload | None:
        held, partial = self.held(), PartialDownload.load(self._record) or PartialDownload()
        if held == partial.size:
            return partial
        headers = {"Accept-Encoding": "identity", "If-Modified-Since": unless_from}
        if held:
            headers |= {"Range": f"bytes={held}-", "If-Range": partial.etag or partial.modified}
        with session.get(self.url, headers=headers, stream=True, timeout=web.TIMEOUT_SECONDS) as reply:
            if reply.status_code == 304 and unless_from:
                self.discard()
                return None
            if reply.status_code == 200:
                return self._receive(reply, self._begin(reply), 0)
            if not held or reply.status_code not in (206, 416):
                raise web.refusal(self.url, reply)
            if _is_the_rest(reply, partial, held):
                log.log(NOTICE, "%s: going on from %s", self.url, data_size(held))
                return self._receive(reply, partial, held)
        self.discard()
        return self._ask(session, unless_from)

    def _begin(self, reply: requests.Response) -> PartialDownload:
        self.discard()
        etag = reply.headers.get("ETag", "")
        partial = PartialDownload(
            # Of a file that was packed for the way, the length and any range would count other bytes.
            size=None if "Content-Encoding" in reply.headers else reply.raw.length_remaining,
            modified=reply.headers.get("Last-Modified"),
            etag=etag if etag.startswith('"') else None,  # a weak one cannot vouch for a range
        )
        partial.save(self._record)
        return partial

    def _receive(self, reply: requests.Response, partial: PartialDownload, held: int) -> PartialDownload:
        require_room(self.draft.parent, (partial.size or held) - held, self.url)
        said = time.monotonic()
        with self.draft.open("ab") as file:
            # Unlike iter_content, this hands over the bytes that came just before a break.
            while block := reply.raw.read1(_BLOCK, decode_content=True):
                held += file.write(block)
                file.flush()
                if time.monotonic() - said > 4 * PROGRESS_SECONDS:
                    total = f" of {data_size(partial.size)}" if partial.size else ""
                    log.log(NOTICE, "%s: %s%s", self.url, data_size(held), total)
                    said = time.monotonic()
        if partial.size and held < partial.size:
            raise urllib3.exceptions.IncompleteRead(held, partial.size - held)
        return partial


def _is_the_rest(reply: requests.Response, partial: PartialDownload, held: int) -> bool:
    """Check that a partial reply continues the same file, since not every server heeds If-Range."""
    span, _, size = reply.headers.get("Content-Range", "").partition("/")
    marks = (("ETag", partial.etag), ("Last-Modified", partial.modified))
    is_same = all(reply.headers.get(name, mark) == mark for name, mark in marks if mark)
    return is_same and span.startswith(f"bytes {held}-") and size == str(partial.size)
