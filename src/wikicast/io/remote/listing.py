"""Browsing a mirror of Wikimedia's dumps through its web server's directory listings."""

import bz2
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urljoin

import requests
import urllib3
from lxml import etree

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.remote import web
from wikicast.io.remote.settings import MirrorAccess

# A mirror chooses these names, and they become paths and wildcards.
SAFE_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,199}"
# After the time of day, nginx gives bytes, and Apache a figure such as 1.2G.
_SIZE = re.compile(r"\d\d:\d\d(?::\d\d)?\s+(\d+(?:\.\d+)?) ?([KMGT]?)(?:i?B)?(?!\S)")


def entries(page: bytes, url: str) -> dict[str, int | None]:
    """Parse the listing of `url` to the names in that folder, each with its size in bytes if shown."""
    found: dict[str, int | None] = {}
    root = etree.HTML(page)
    for link in () if root is None else root.iterfind(".//a[@href]"):
        try:
            name = unquote(urljoin(url, link.get("href"))).removeprefix(unquote(url)).removesuffix("/")
        except ValueError:
            continue
        if re.fullmatch(SAFE_NAME, name):
            row = next(link.iterancestors("tr"), None)
            size = _SIZE.search((link.tail or "") if row is None else " ".join(row.itertext()))
            shown = round(float(size[1]) * 1024 ** " KMGT".index(size[2] or " ")) if size else None
            found[name] = found.get(name) or shown
    return found


class Mirror:
    """A connection to a mirror. Paths are relative to its URL, and a folder's ends with a slash."""

    def __init__(self, url: str, session: requests.Session) -> None:
        self.url, self.session = url, session

    def _ask(self, method: str, path: str) -> requests.Response:
        try:
            return self.session.request(method, f"{self.url}/{path}", timeout=web.TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise WikicastError(
                f"{self.url}/{path}: no answer ({type(error).__name__}); "
                "check `mirror` and the connection, and run again"
            ) from None

    def page(self, path: str) -> requests.Response | None:
        """Get a path, or return None if the mirror does not have it."""
        if (reply := self._ask("GET", path)).status_code == 200:
            return reply
        if (refusal := web.refusal(f"{self.url}/{path}", reply)).is_missing:
            return None
        raise refusal

    def names(self, folder: str) -> dict[str, int | None]:
        """List a folder's entries with their sizes. A missing folder is empty."""
        reply = self.page(folder)
        return entries(reply.content, reply.url) if reply else {}

    def first_line(self, path: str) -> bytes:
        """Read the first line of a bz2 file, which takes its first block: under 1 MB.

        Returns nothing if that fails, since the download that follows retries and explains failures.
        """
        try:
            with self.session.get(f"{self.url}/{path}", stream=True, timeout=web.TIMEOUT_SECONDS) as reply:
                reply.raw.decode_content = True
                return bz2.BZ2File(reply.raw).readline(1 << 20)
        except (OSError, EOFError, urllib3.exceptions.HTTPError):
            return b""

    def size(self, path: str) -> int | None:
        """Ask for a file's size in bytes, with a HEAD request."""
        reply = self._ask("HEAD", path)
        length = reply.headers.get("Content-Length", "")
        return int(length) if reply.status_code == 200 and length.isdecimal() else None


@contextmanager
def open_mirror(access: MirrorAccess, resources: StrPath) -> Iterator[Mirror]:
    """Connect to the configured mirror, within the limit on connections to its host."""
    with web.HostLimiter(access.mirror, resources).connection(access.contact) as session:
        yield Mirror(access.mirror, session)
