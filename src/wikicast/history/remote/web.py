"""What scraping and downloading share: manners towards a server, and versioned records."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import requests
from filelock import FileLock

from wikicast.errors import WikicastError
from wikicast.history.sources import folder_name
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.runtime.jobs import NOTICE, log

TIMEOUT_SECONDS = (20, 120)  # to connect, and between bytes
LONGEST_WAIT_SECONDS = 3600
FORBIDDEN = (
    "the server refuses this client (403); Wikimedia's and others want to know whom to reach, "
    "so set `contact: YOUR E-MAIL ADDRESS`, and if it is set, ask the site for access"
)
# Wikimedia counts a client's requests across all of these.
_WIKIMEDIA = re.compile(
    r"(.*\.)?(wiki(pedia|media|books|data|functions|news|quote|source|versity|voyage)|wiktionary|mediawiki)\.org\.?"
)


def new_session(contact: str | None) -> requests.Session:
    session = requests.Session()
    operator = f" ({quote(' '.join(contact.split()), safe=' @:/;,+=?&#%<>')})" if contact else ""
    session.headers["User-Agent"] = (
        f"wikicast/{version('wikicast')}{operator} requests/{requests.__version__}"
    )
    return session


class Host:
    """Every job that uses one `resources` folder takes turns at a server, and shares its pauses."""

    def __init__(self, url: str, resources: StrPath) -> None:
        self.name = urlsplit(url).hostname or ""
        if _WIKIMEDIA.fullmatch(self.name):
            self.name = "wikimedia.org"
        stem = Path(resources, "hosts", folder_name(self.name, self.name))
        self._lock, self._not_before = FileLock(f"{stem}.lock"), Path(f"{stem}.next")

    @contextmanager
    def turn(self) -> Iterator[None]:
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
        """Within a turn, keep everyone away for a while after it."""
        self._not_before.write_text(str(time.time() + seconds))


def read_record(path: Path, newest_version: int) -> dict[str, Any]:
    """The record of a stored copy; empty if there is none yet."""
    if not path.is_file():
        return {}
    try:
        record = read_json(path)
        stored_version = int(record["format_version"])
    except (ValueError, KeyError, TypeError):
        raise WikicastError(f"{path}: this record is damaged; restore it from a copy, or delete it") from None
    if stored_version > newest_version:
        raise WikicastError(
            f"{path}: stored in format {stored_version}, and this release reads up to "
            f"format {newest_version}; upgrade wikicast"
        )
    return record


def write_record(path: Path, format_version: int, record: dict[str, Any]) -> None:
    write_json(path, record | {"format_version": format_version})


def is_new_refresh(record: dict[str, Any], refresh: str | None) -> bool:
    """Each value of `refresh` acts once, so that putting back an old one fetches nothing."""
    return refresh is not None and refresh not in record.get("refreshes", [])


def with_refresh(record: dict[str, Any], refresh: str | None) -> list[str]:
    return sorted({*record.get("refreshes", []), *filter(None, [refresh])})
