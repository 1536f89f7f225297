"""HTTP sessions, per-host rate limits and versioned records, shared by scraping and downloading."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Self
from urllib.parse import quote, urlsplit

import requests
from filelock import FileLock, Timeout
from pydantic import BaseModel
from requests.adapters import HTTPAdapter, Retry

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, write_json
from wikicast.io.remote.addresses import folder_name
from wikicast.runtime.jobs import NOTICE, log

TIMEOUT_SECONDS = (20, 120)  # to connect, and between bytes
LONGEST_WAIT_SECONDS = 3600
MAX_CONNECTIONS = 3  # Wikimedia's limit for a client
RETRY = Retry(total=4, backoff_factor=1, status_forcelist=[429, 500, 502, 503, 504], raise_on_status=False)
FORBIDDEN = (
    "the server refuses this client (403); Wikimedia's and others want to know whom to reach, "
    "so set `contact: YOUR E-MAIL ADDRESS`, and if it is set, ask the site for access"
)
# Wikimedia counts a client's requests across all of these.
_WIKIMEDIA = re.compile(
    r"(.*\.)?(wiki(pedia|media|books|data|functions|news|quote|source|versity|voyage)|wiktionary|mediawiki)\.org\.?"
)


def new_session(contact: str | None) -> requests.Session:
    """Create a session whose User-Agent gives the contact address, as Wikimedia's policy asks."""
    session = requests.Session()
    operator = f" ({quote(' '.join(contact.split()), safe=' @:/;,+=?&#%<>')})" if contact else ""
    session.headers["User-Agent"] = (
        f"wikicast/{version('wikicast')}{operator} requests/{requests.__version__}"
    )
    return session


class HttpError(WikicastError):
    """A server answered with an error status, or with something other than what was asked for."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_missing(self) -> bool:
        """Whether the server says that the URL does not exist."""
        return self.status in (404, 410)


def refusal(url: str, reply: requests.Response) -> HttpError:
    """Build the error, with a remedy, for an unsuccessful reply."""
    remedy = "run again later" if reply.status_code in RETRY.status_forcelist else "check the URL"
    problem = f"the server answers {reply.status_code} {reply.reason}; {remedy}"
    return HttpError(f"{url}: {FORBIDDEN if reply.status_code == 403 else problem}", reply.status_code)


class HostLimiter:
    """Limits the requests to one host, across all jobs that share a `resources` folder, by file locks."""

    def __init__(self, url: str, resources: StrPath) -> None:
        self.name = urlsplit(url).hostname or ""
        if _WIKIMEDIA.fullmatch(self.name):
            self.name = "wikimedia.org"
        stem = Path(resources, "hosts", folder_name(self.name, self.name))
        self._lock, self._not_before = FileLock(f"{stem}.lock"), Path(f"{stem}.next")
        self._slots = [FileLock(f"{stem}.{number}.lock") for number in range(MAX_CONNECTIONS)]

    def _free_slot(self) -> FileLock:
        for slot in cycle(self._slots):
            with suppress(Timeout):
                slot.acquire(timeout=0.1)
                break
        return slot

    @contextmanager
    def connection(self, contact: str | None) -> Iterator[requests.Session]:
        """Wait for one of the few allowed connections, and yield a session that retries a busy server."""
        slot = self._free_slot()
        try:
            with new_session(contact) as session:
                for scheme in ("http://", "https://"):
                    session.mount(scheme, HTTPAdapter(max_retries=RETRY))
                yield session
        finally:
            slot.release()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Hold the host's lock for one request, after waiting out any pause."""
        with self._lock:
            wait = 0.0
            with suppress(FileNotFoundError, ValueError):
                wait = float(self._not_before.read_text()) - time.time()
            if wait > LONGEST_WAIT_SECONDS:
                raise WikicastError(
                    f"{self.name} asks us to stay away for {wait / 3600:.1f} hours; run again then"
                )
            if wait > 10:
                log.log(NOTICE, "%s is busy; waiting %.0f s", self.name, wait)
            time.sleep(max(wait, 0))
            yield

    def pause(self, seconds: float) -> None:
        """Make all jobs wait this long before their next request. Call it within `turn`."""
        self._not_before.write_text(str(time.time() + seconds))


class StoreRecord(BaseModel):
    """Base of the versioned JSON record beside each stored download.

    A subclass gives its newest `format_version` as that field's default.
    """

    format_version: int
    refreshes: list[str] = []  # each value of `refresh` acts once, so an old one fetches nothing

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """Read a record, or return None if there is none. Refuse a damaged one or a newer format."""
        if not path.is_file():
            return None
        newest = cls.model_fields["format_version"].default
        try:
            if (stored := StoreRecord.model_validate_json(path.read_bytes()).format_version) <= newest:
                return cls.model_validate_json(path.read_bytes())
        except ValueError:
            raise WikicastError(
                f"{path}: this record is damaged; restore it from a copy, or delete it"
            ) from None
        raise WikicastError(
            f"{path}: stored in format {stored}, and this release reads up to "
            f"format {newest}; upgrade wikicast"
        )

    def has_refreshed(self, refresh: str | None) -> bool:
        """Tell whether a value of `refresh` has been acted on already. None always has."""
        return refresh is None or refresh in self.refreshes

    def save(self, path: Path, earlier: Self | None = None, *refreshes: str | None) -> None:
        """Write the record, with the `earlier` record's values of `refresh` and the new ones."""
        self.refreshes = sorted({*(earlier.refreshes if earlier else []), *filter(None, refreshes)})
        write_json(path, self.model_dump())
