"""A history in one call, without the workflow."""

import os
import tempfile
from collections.abc import Iterator, Sequence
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
from wikicast.history.settings import ReadOptions, Selection
from wikicast.history.sources import Role, find_sources
from wikicast.history.summary import Summary
from wikicast.io.files import StrPath
from wikicast.io.table_rows import Columns, Rows, cell_text
from wikicast.io.tables import arrow_rows

if TYPE_CHECKING:
    import pandas as pd

Given: TypeAlias = "StrPath | Sequence[StrPath] | pd.DataFrame"


class IngestOptions(Selection, ReadOptions):
    """The settings of a community that apply to local sources."""


def _frame_rows(frame: "pd.DataFrame", name: str, columns: Columns) -> Iterator[Rows]:
    frame = frame.reset_index([level for level in frame.index.names if level and level not in frame] or None)
    header = list(map(str, frame.columns))
    arrays = {}
    for at in columns.checked(name, header).values():
        series = frame.iloc[:, at]
        try:
            arrays[header[at]] = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # a column of several types
            arrays[header[at]] = pa.array(map(cell_text, series.where(series.notna(), None)), pa.string())
    return arrow_rows(name, pa.table(arrays).to_batches(TABLE_BATCH_ROWS), columns)


def _read(given: Given, role: Role, scratch: Path, options: ReadOptions) -> list[Path]:
    if not isinstance(given, str | os.PathLike | Sequence):
        name = f"the DataFrame of {role}"
        with writing_part(scratch / role, name) as part:
            read = table.read_edits if role == "edits" else table.read_blocks
            read(partial(_frame_rows, given, name), part, options)
        return [scratch / role]
    locations = [given] if isinstance(given, str | os.PathLike) else given
    sources = find_sources([os.fspath(location) for location in locations])
    for key, source in sources.items():
        if source.kind in ("url", "api"):
            raise WikicastError(f"{source.location}: only the workflow fetches; name it in a config")
        read_source(source.location, scratch / role / key, role, options)
    return [scratch / role / key for key in sources]


def ingest(
    history: Given,
    folder: StrPath,
    *,
    blocks: "Given | None" = None,
    cutoff: datetime | None = None,
    **options: Any,
) -> Summary:
    """Write edits.parquet, history.json and the files beside them into `folder`.

    `history` and `blocks` are each a DataFrame, or paths, globs and git repositories.
    `options` are the fields of `IngestOptions`.
    """
    from pydantic import ValidationError

    from wikicast.config import explain

    try:
        settings = IngestOptions(**options)
    except ValidationError as error:
        raise WikicastError(explain(error)) from None
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        parts = _read(history, "edits", Path(scratch), settings)
        if not parts:
            raise WikicastError("the history is an empty list; name a file or a git repository")
        parts += _read([] if blocks is None else blocks, "blocks", Path(scratch), settings)
        return combine(parts, folder, settings, cutoff)
