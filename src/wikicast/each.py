"""The setting `each: true`, which turns one entry of `communities` into a community for each match."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wikicast.history.sources import has_data_ending, is_api, remote_kind
from wikicast.io.remote.addresses import last_name, wiki_of

_MAX_NAME_LENGTH = 100

Entry = dict[str, Any]  # a community's settings, as the user gave them


def _locations(entry: Entry) -> list[str]:
    """List the entry's history. A value of the wrong type gives nothing here, and is refused later."""
    history = entry.get("history")
    locations: list[Any] = history if isinstance(history, list) else [history]
    return locations if all(isinstance(location, str) for location in locations) else []


def _identity(location: str) -> str:
    return location if remote_kind(location) else os.path.realpath(os.path.expanduser(location))  # noqa: PTH111


def _as_name(text: str) -> str:
    """Drop endings such as .csv.gz and .git, and replace the characters that a name may not hold."""
    while has_data_ending(text) or text.endswith(".git"):
        text = text.rpartition(".")[0]
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")[:_MAX_NAME_LENGTH]


def _matches(location: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the location of each match. A name does not depend on the other matches."""
    if remote_kind(location):
        host = urlsplit(location).hostname if is_api(location) else None
        yield _as_name(wiki_of(location) or host or last_name(location)), location
        return
    path = Path(os.path.expanduser(location))  # noqa: PTH111
    if os.path.exists(path) or not glob.has_magic(location):  # noqa: PTH110
        yield _as_name(path.resolve().name), location
        return
    wild = [at for at, part in enumerate(path.parts) if glob.has_magic(part)]
    fixed_at_end = len(path.parts) - 1 - wild[-1]
    for match in sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207 (may be absolute)
        parts = Path(match).parts
        yield _as_name("-".join(parts[wild[0] : len(parts) - fixed_at_end])), match


def expand_each(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """Replace each entry that has `each: true` with an entry for each of its locations and matches.

    A community is named after the part of its path that the wildcards matched, without endings. A match that
    another entry has as its whole history is left to that entry. An entry with a pattern that matches nothing
    also stays under its own name, so that it fails as any community without a history does.

    Raises `ValueError` if two communities would get one name.
    """
    for name, entry in entries.items():
        if not isinstance(entry.get("each", False), bool):
            raise ValueError(f"communities.{name}.each: expected true or false, not {entry['each']!r}")
    patterns = {name: entry for name, entry in entries.items() if entry.get("each") and _locations(entry)}
    expanded = {name: _with(entry) for name, entry in entries.items() if name not in patterns}
    taken = {_identity(given[0]) for given in map(_locations, expanded.values()) if len(given) == 1}
    for entry_name, entry in patterns.items():
        found = {location: list(_matches(location)) for location in _locations(entry)}
        members: list[tuple[str, str | list[str]]] = []
        for name, match in (pair for pairs in found.values() for pair in pairs):
            if _identity(match) not in taken:
                taken.add(_identity(match))
                members.append((name or entry_name, match))
        if unmatched := [location for location, pairs in found.items() if not pairs]:
            members.append((entry_name, unmatched))
        for name, history in members:
            if name in expanded:
                other = ", ".join(_locations(expanded[name]))
                raise ValueError(
                    f"communities.{entry_name}: {history} and {other} would both be called '{name}'; "
                    "give one of them an entry of its own, under another name"
                )
            expanded[name] = _with(entry, history=history)
    return expanded


def _with(entry: Entry, **changes: Any) -> Entry:
    return {key: value for key, value in entry.items() if key != "each"} | changes
