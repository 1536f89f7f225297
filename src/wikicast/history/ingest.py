"""Reading a history in one call, without the workflow."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from wikicast.errors import WikicastError
from wikicast.history.combine import combine
from wikicast.history.parts import writing_part
from wikicast.history.readers import table
from wikicast.history.readers.read import TABLE_BATCH_ROWS, read_source
from wikicast.history.settings import EditFilterSettings, HistorySettings, ReadOptions
from wikicast.history.sources import HistorySource, Role, find_sources, remote_kind
from wikicast.history.summary import HistorySummary
from wikicast.io.files import StrPath
from wikicast.io.remote.addresses import HISTORY, wiki_of
from wikicast.io.table_rows import EXTRA, Columns, Rows, cell_text
from wikicast.io.tables import arrow_rows
from wikicast.runtime.jobs import progress

if TYPE_CHECKING:
    import pandas as pd

HistoryInput: TypeAlias = "StrPath | Sequence[StrPath] | pd.DataFrame"
Fetching: TypeAlias = (
    Mapping[str, Any] | None
)  # `refresh` and the fields of `ServerAccess`; None fetches nothing
STORE = "resources"  # as in the workflow, so that neither fetches what the other has


class IngestOptions(EditFilterSettings, ReadOptions):
    """The settings of a community that apply to local sources."""


def _extra_text(cell: object) -> bytes | None:
    """Convert any object in a column that the forecast does not need to UTF-8 text."""
    return None if cell is None else str(cell).encode(errors="replace")


def _frame_rows(frame: "pd.DataFrame", name: str, columns: Columns) -> Iterator[Rows]:
    """Read a DataFrame as batches of table rows."""
    levels = [level for level in frame.index.names if level and level not in frame]
    if levels or "index" in columns.mapping.values():  # which is what pandas calls an index without a name
        frame = frame.reset_index(levels or None)
    header = list(map(str, frame.columns))
    arrays = {}
    for ours, at in columns.checked(name, header).items():
        series = frame.iloc[:, at]
        try:
            arrays[header[at]] = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # a column of several types
            cells = series.astype(object).where(series.notna(), None)
            convert = _extra_text if ours.startswith(EXTRA) else cell_text
            arrays[header[at]] = pa.array(map(convert, cells), pa.string())
    return arrow_rows(name, pa.table(arrays).to_batches(TABLE_BATCH_ROWS), columns)


def _scraped(url: str, folder: Path, remote: HistorySettings) -> list[Path]:
    from wikicast.history.remote.scrape import Scrape
    from wikicast.history.remote.scraped import plan_scrape, scrape_shard

    scrape = Scrape(url, remote, STORE)
    shards = plan_scrape(scrape, folder / "wiki", **remote.pick("cutoff", "refresh"))
    for shard in shards:
        scrape_shard(scrape, shard, folder / shard)
    return [folder / name for name in ("wiki", *shards)]


def _snapshot_files(wiki: str, remote: HistorySettings) -> Iterator[Path]:
    from wikicast.io.remote.snapshot_store import SnapshotStore

    store = SnapshotStore(HISTORY, wiki, remote, STORE)
    snapshot = store.choose([remote.refresh] if remote.refresh else [])
    return (store.fetch(snapshot.date, name) for name in progress(snapshot.files, f"files of {store.name}"))


def _read_source(
    source: HistorySource, role: Role, folder: Path, options: ReadOptions, fetching: Fetching
) -> list[Path]:
    """Fetch one source if it is remote, read it, and return the folders of its parts."""
    location = source.location
    files: Iterable[StrPath] = [location]
    if remote_kind(location):
        if fetching is None:
            raise WikicastError(
                f"{location}: only the workflow and Forecaster fetch; download it, and give its path"
            )
        remote = HistorySettings.checked({**fetching, "history": location}, role)
        if source.kind == "api":
            return _scraped(location, folder, remote)
        if wiki := wiki_of(location):
            files = _snapshot_files(wiki, remote)
        else:
            from wikicast.history.remote.urls import fetch_url

            files = [fetch_url(location, STORE, contact=remote.contact, refresh=remote.refresh)]
    parts = []
    for number, file in enumerate(files):
        parts.append(folder / str(number))
        read_source(file, parts[-1], role, options, location)
    return parts


def _read(
    given: HistoryInput, role: Role, scratch: Path, options: ReadOptions, fetching: Fetching
) -> list[Path]:
    if not isinstance(given, str | os.PathLike | Sequence):
        name = f"the DataFrame of {role}"
        with writing_part(scratch / role, name) as part:
            read = table.read_edits if role == "edits" else table.read_blocks
            read(partial(_frame_rows, given, name), part, options)
        return [scratch / role]
    locations = [given] if isinstance(given, str | os.PathLike) else given
    sources = find_sources([os.fspath(location) for location in locations])
    return [
        part
        for key, source in sources.items()
        for part in _read_source(source, role, scratch / role / key, options, fetching)
    ]


def ingest(
    history: HistoryInput,
    folder: StrPath,
    *,
    blocks: "HistoryInput | None" = None,
    cutoff: datetime | None = None,
    fetching: Fetching = None,
    with_details: bool = True,
    **options: Any,
) -> HistorySummary:
    """Write edits.parquet, history.json and the files beside them into `folder`.

    `history` and `blocks` are each a DataFrame, or paths, globs and git repositories, and with
    `fetching` URLs and wikimedia:NAME too. `with_details` is as in `combine`.
    `options` are the fields of `IngestOptions`.
    """
    settings = IngestOptions.checked(options, "the history's settings")
    fetching = fetching and {**fetching, "cutoff": cutoff}
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        parts = _read(history, "edits", Path(scratch), settings, fetching)
        if not parts:
            raise WikicastError("the history is an empty list; name a file or a git repository")
        parts += _read([] if blocks is None else blocks, "blocks", Path(scratch), settings, fetching)
        return combine(parts, folder, settings, cutoff, with_details=with_details)
