"""The figures of earlier runs, from which the index tells what moved.

Each community keeps its latest figures and the different ones before them. So a rerun, or a run that mends or
refreshes another community, leaves its comparison as it was.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from wikicast.community.index.rows import CommunityFigures, IndexRow
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, read_json
from wikicast.io.json_model import JsonModel

FORMAT_VERSION = 1


class StoredFigures(BaseModel, frozen=True):
    """A community's latest figures, and the last different ones before them."""

    latest: CommunityFigures
    previous: CommunityFigures | None = None


class IndexStore(JsonModel):
    """The stored figures of every community that an index has had, by name."""

    format_version: int = FORMAT_VERSION
    communities: dict[str, StoredFigures]


def _read(path: Path) -> dict[str, StoredFigures]:
    if not path.exists():
        return {}
    try:
        content = read_json(path)
        if content["format_version"] > FORMAT_VERSION:
            raise WikicastError(f"{path}: a later release stored these figures; upgrade wikicast")
        return IndexStore.model_validate(content).communities
    except (ValueError, KeyError, TypeError):
        raise WikicastError(
            f"{path}: the figures of earlier runs are damaged; restore this file, or delete it to start "
            "comparing from the next run"
        ) from None


def compare_and_store(rows: Iterable[IndexRow], path: StrPath) -> list[IndexRow]:
    """Set each row's `previous` figures from the file at `path`, and store the figures that are new."""
    before = _read(Path(path))
    after, compared = dict(before), []
    for row in rows:
        stored = before.get(row.name)
        if stored and row.figures == stored.latest:
            compared.append(replace(row, previous=stored.previous))
            continue
        previous = stored.latest if stored else None
        compared.append(replace(row, previous=previous))
        if row.figures:
            after[row.name] = StoredFigures(latest=row.figures, previous=previous)
    if after != before:
        IndexStore(communities=dict(sorted(after.items()))).save(path)
    return compared
