"""What scraping and downloading share: manners towards a server, and versioned records."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Self
from urllib.parse import quote, urlsplit

import requests
from filelock import FileLock
from pydantic import BaseModel

from wikicast.errors import WikicastError
from wikicast.history.sources import folder_name
from wikicast.io.files import StrPath, write_json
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


class StoreRecord(BaseModel):
    """What is known of a stored copy. A kind of store gives its newest version as the default."""

    format_version: int
    refreshes: list[str] = []  # each value of `refresh` acts once, so an old one fetches nothing

    @classmethod
    def load(cls, path: Path) -> Self | None:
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

    def has_had(self, refresh: str | None) -> bool:
        return refresh is None or refresh in self.refreshes

    def save(self, path: Path, earlier: Self | None, refresh: str | None) -> None:
        self.refreshes = sorted({*(earlier.refreshes if earlier else []), *filter(None, [refresh])})
        write_json(path, self.model_dump())
