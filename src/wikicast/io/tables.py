"""The table reader: CSV, TSV, JSON Lines, Parquet and workbooks, compressed or not, in batches."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.json_records import json_records
from wikicast.io.spreadsheet import unguarded
from wikicast.io.streams import cut_short, open_binary, open_text
from wikicast.io.table_grids import (
    HEADER_WITHIN_ROWS,
    is_workbook,
    read_delimited,
    read_workbook,
    split_header,
)
from wikicast.io.table_rows import EXTRA, Columns, Rows, cell_text, plain_name, tidy

BATCH_ROWS = 20_000
# Comments are not JSON, but a file that starts with some is best told so.
_JSON = re.compile(rb'[\xef\xbb\xbf\xfe\xff\s]*((//|/\*|#|--|```).*\n\s*)*(\[\s*)?\{\s*["}]')


def read_table(
    path: StrPath,
    columns: Columns,
    *,
    batch_rows: int = BATCH_ROWS,
    header: Sequence[str] | None = None,
    encoding: str | None = None,
) -> Iterator[Rows]:
    """Read a table, whose format is told from its content. Give `header` for delimited text that has none."""
    if is_workbook(path):
        return read_workbook(path, columns, batch_rows)
    with open_binary(path) as stream:
        start = stream.read(4096)
    if start.startswith(b"PAR1"):
        return _read_parquet(path, columns, batch_rows)
    if not header and _JSON.match(start.replace(b"\0", b"")):
        return _read_json(path, columns, batch_rows, encoding)
    return read_delimited(path, columns, batch_rows, header, encoding)


def read_names(given: str | Sequence[str], aliases: Sequence[str] = ("name",)) -> list[str]:
    """Return the distinct names in a config's list, or in the file that it names.

    The file has a name on each line, or is a table with a column called one of `aliases`.
    """
    names: Iterable[str | None] = given
    if isinstance(given, str):
        columns = Columns({aliases[0]: aliases[1:]}, required=aliases[:1])
        if _has_header(given, columns):
            names = [
                name for rows in read_table(given, columns) for name in rows.text(aliases[0]).to_pylist()
            ]
        else:
            with open_text(given) as lines:
                names = list(map(unguarded, lines))
    return list(dict.fromkeys(name.strip() for name in names if name and name.strip()))


def _has_header(path: str, columns: Columns) -> bool:
    if re.search(r"\.(xlsx|xls|ods|parquet|jsonl?|ndjson)(\.\w+)?$", path, re.IGNORECASE):
        return True
    with open_text(path) as stream:
        lines = list(islice(stream, HEADER_WITHIN_ROWS))
    # Further down, a lone word is a name in a list and not a header.
    rows = [split_header(line)[0] for line in lines if line.strip()]
    return any(not columns.missing(row) for at, row in enumerate(rows) if at == 0 or len(row) > 1)


def arrow_rows(path: StrPath, batches: Iterable[pa.RecordBatch], columns: Columns) -> Iterator[Rows]:
    """Select the wanted columns from Arrow batches, keeping their types."""
    done = 0
    for batch in batches:
        found = columns.checked(path, batch.schema.names)
        table = pa.table({name: _decoded_column(batch.column(at)) for name, at in found.items()})
        titles = {name: batch.schema.names[at] for name, at in found.items()}
        yield Rows(str(path), table, np.arange(done, done + len(batch)) + 1, titles, "row")
        done += len(batch)


def _decoded_column(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type in (pa.string(), pa.large_string(), pa.string_view()):
        return tidy(column.cast(pa.string()))
    return column


def _read_parquet(path: StrPath, columns: Columns, batch_rows: int) -> Iterator[Rows]:
    import pyarrow.parquet as pq

    with Path(path).open("rb") as raw, open_binary(path) as stream:
        try:
            file = pq.ParquetFile(
                raw if raw.read(4) == b"PAR1" else io.BytesIO(stream.read()), pre_buffer=False
            )
            names = file.schema_arrow.names
            wanted = [names[at] for at in sorted(set(columns.checked(path, names).values()))]
            yield from arrow_rows(
                path, file.iter_batches(batch_rows, columns=wanted, use_threads=False), columns
            )
        except pa.ArrowInvalid:
            raise cut_short(path) from None


def _json_column(cells: list[Any]) -> pa.Array:
    if not any(isinstance(cell, list) for cell in cells):
        return tidy(pa.array(map(cell_text, cells), pa.string()))
    lists = (cell if isinstance(cell, list) else [cell] if cell else None for cell in cells)
    return pa.array([cell and list(map(cell_text, cell)) for cell in lists], pa.list_(pa.string()))


def _extra_json_column(cells: list[Any]) -> pa.Array:
    """Convert cells to text, with a question mark for half a character."""
    texts = (text and text.encode(errors="replace") for text in map(cell_text, cells))
    return tidy(pa.array(texts, pa.string()))


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten nested JSON objects into columns such as `author.login`."""
    for key, value in fields.items():
        if isinstance(value, dict) and prefix.count(".") < 5:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _read_json(path: StrPath, columns: Columns, batch_rows: int, encoding: str | None) -> Iterator[Rows]:
    records = json_records(path, encoding)
    titles: dict[str, str] = {}
    while batch := list(islice(records, batch_rows)):
        numbers, (unit, *_), nested = zip(*batch, strict=True)
        written = [dict(_flattened(fields)) for fields in nested]
        objects = [{plain_name(key): value for key, value in fields.items()} for fields in written]
        for key in dict.fromkeys(chain.from_iterable(written)):
            titles.setdefault(plain_name(key), key)
        # A null in place of an object is no column.
        for key in {plain_name(title.rpartition(".")[0]) for title in titles.values() if "." in title}:
            if all(row.get(key) is None for row in objects):
                titles.pop(key, None)
        keys, header = list(titles), list(titles.values())
        found = columns.checked(path, header)
        try:
            table = {}
            for name, at in found.items():
                convert = _extra_json_column if name.startswith(EXTRA) else _json_column
                table[name] = convert([row.get(keys[at]) for row in objects])
        except UnicodeError:
            raise WikicastError(
                f"{path}, {unit}s {numbers[0]} to {numbers[-1]}: a \\u escape is half a character; remove it"
            ) from None
        found_titles = {name: header[at] for name, at in found.items()}
        yield Rows(str(path), pa.table(table), np.array(numbers), found_titles, unit)
