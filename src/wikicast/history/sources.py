"""Resolving a config's locations to sources. The DAG is built from this, so it imports little."""

import glob
import hashlib
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from wikicast.io.remote.addresses import folder_name, is_url, last_name, wiki_of
from wikicast.runtime.fingerprint import stamp

Kind = Literal["file", "unmatched", "git", "url", "api", "wikimedia"]  # a URL is a file's or a repository's
Role = Literal["edits", "blocks"]

_GIT_URL = re.compile(
    r"(ssh|git|file|git\+(ssh|https?))://|https?://[^/]+/[^?#]*\.git/*$|\w[\w.-]*@\w[\w.-]*:", re.IGNORECASE
)
_DATA_ENDING = re.compile(
    r"\.(csv|tsv|txt|jsonl?|ndjson|parquet|pq|xls[xm]?|ods|xml|gz|bz2|xz|zst|zip|7z)$", re.IGNORECASE
)


@dataclass(frozen=True)
class HistorySource:
    """One file, repository, URL or wiki, and whether it is read for edits or for blocks."""

    location: str
    kind: Kind
    role: Role

    @property
    def key(self) -> str:
        """A folder name that depends on this source alone, so that adding another rereads nothing."""
        return folder_name(last_name(self.location), f"{self.role} {self.location}")

    @property
    def is_input(self) -> bool:
        """Whether this can be a rule's input. Snakemake would take braces in a path for a wildcard."""
        return self.kind == "file" and "{" not in self.location

    def state(self) -> str | None:
        """Return a value that changes whenever a local source does."""
        return _repository_state(self.location) if self.kind == "git" else stamp(self.location)


def is_api(location: str) -> bool:
    """Tell whether a location is the URL of a wiki's api.php."""
    return is_url(location) and urlsplit(location).path.rstrip("/").endswith("/api.php")


def is_git_url(location: str) -> bool:
    """Tell whether a location can only be a git repository's URL."""
    return bool(_GIT_URL.match(location))


def may_be_git_url(location: str) -> bool:
    """Tell whether a URL might be a repository's. Without .git, only its server can say."""
    return is_git_url(location) or (remote_kind(location) == "url" and not has_data_ending(location))


def has_data_ending(location: str) -> bool:
    """Tell whether a location ends in the extension of a table, dump or archive."""
    return bool(_DATA_ENDING.search(last_name(location)))


def remote_kind(location: str) -> Kind | None:
    """Return the kind of a remote location, or None for a local one."""
    if wiki_of(location) is not None:
        return "wikimedia"
    return "api" if is_api(location) else "url" if is_url(location) or is_git_url(location) else None


def is_repository(path: Path) -> bool:
    """Tell whether a folder is a git repository, bare or not."""
    return (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir())


def _expand(location: str) -> list[tuple[str, Kind]]:
    """Expand a folder or a glob pattern to its files and repositories."""
    if kind := remote_kind(location):
        return [(location, kind)]
    path = Path(location).expanduser()
    if is_repository(path):
        return [(str(path), "git")]
    if path.is_dir():
        pattern = f"{glob.escape(str(path))}/*"
    elif not path.exists() and glob.has_magic(location):
        pattern = str(path)
    else:
        return [(str(path), "file")]
    matches = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207 (may be absolute)
    found: list[tuple[str, Kind]] = [
        (str(match), "file" if match.is_file() else "git")
        for match in matches
        if match.is_file() or is_repository(match)
    ]
    return found or [(location, "unmatched")]


def find_sources(history: Iterable[str], blocks: Iterable[str] = ()) -> dict[str, HistorySource]:
    """Resolve locations to sources by key. Each appears once, however many patterns and links reach it."""
    given: dict[Role, Iterable[str]] = {"edits": history, "blocks": blocks}
    sources: dict[tuple[Role, object], HistorySource] = {}
    for role, locations in given.items():
        for location, kind in chain.from_iterable(map(_expand, locations)):
            identity = wiki_of(location) or (location if remote_kind(location) else Path(location).resolve())
            sources.setdefault((role, identity), HistorySource(location, kind, role))
    return {source.key: source for source in sources.values()}


def _repository_state(location: str) -> str:
    """Hash a repository's HEAD and mailmap. If git fails, the reader will say why."""
    mailmap = Path(location, ".mailmap")
    try:
        head = subprocess.run(["git", "-C", location, "rev-parse", "HEAD"], capture_output=True).stdout
    except FileNotFoundError:
        head = b""
    return hashlib.sha256(head + (mailmap.read_bytes() if mailmap.is_file() else b"")).hexdigest()[:16]
