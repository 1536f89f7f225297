"""edit_details.parquet: where each edit that counts was made, and what else its source says about it.

No model reads this table. It always holds everything that edits can be grouped by, so that a new grouping
needs no new ingest, and so retrains nothing. Its rows are in no particular order.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikicast.history.database import Database
from wikicast.history.namespaces import STANDARD
from wikicast.history.parts import SourceMetadata
from wikicast.io.files import StrPath
from wikicast.io.remote.addresses import is_url

DETAILS = "edit_details.parquet"
_EXTRA_COLUMNS = "extra_columns"
_FIRST_CUSTOM_NAMESPACE = 100


def source_names(metadata: Sequence[SourceMetadata]) -> list[str]:
    """Name each part's source by the end of its location, with as many folders as tell the sources apart.

    A URL's query is left out, since it may hold a secret. Sources that differ only in that are numbered.
    """
    locations = [meta.location or meta.source for meta in metadata]
    steps = {
        location: (location.partition("?")[0] if is_url(location) else location).rstrip("/").split("/")
        for location in locations
    }
    for depth in range(1, max(map(len, steps.values())) + 1):
        names = {location: "/".join(path[-depth:]) for location, path in steps.items()}
        if len(set(names.values())) == len(names):
            break
    else:
        names = {location: f"{path[-1]} ({n})" for n, (location, path) in enumerate(steps.items(), 1)}
    return [names[location] for location in locations]


def _namespace_names(metadata: Sequence[SourceMetadata]) -> Mapping[int, str]:
    """Name the standard namespaces in English, and a wiki's own as its dump does."""
    own = {number: name for meta in metadata for number, name in meta.namespaces.items()}
    return {0: "Main"} | STANDARD | {n: name for n, name in own.items() if n >= _FIRST_CUSTOM_NAMESPACE}


def write_details(db: Database, path: Path, metadata: Sequence[SourceMetadata]) -> None:
    """Write the table from the views `classified` and `editors`. `metadata` is that of the parts."""
    namespaces, sources = _namespace_names(metadata), source_names(metadata)
    db.register("namespaces", pa.table({"namespace": list(namespaces), "name": list(namespaces.values())}))
    db.register("sources", pa.table({"part": range(len(sources)), "source": sources}))
    extra_columns = sorted({name for meta in metadata for name in meta.extra_columns})
    # Looking a key up in every row's map is a sixth of this work, so it is done only if some table has it.
    own_area, own_source = (
        f"extra['{key}']" if key in extra_columns else "NULL" for key in ("area", "source")
    )
    db.execute(
        f"""COPY (SELECT label AS "user", make_timestamptz(time) AS "timestamp", page, title, namespace,
            coalesce({own_area}, folder, namespaces.name, 'Namespace ' || namespace) AS area,
            coalesce({own_source}, source) AS source,
            email_domain, is_new, is_minor, is_auto, is_reverted, extra
        FROM classified JOIN editors USING (editor) JOIN sources USING (part)
            LEFT JOIN namespaces USING (namespace)
        WHERE reason IS NULL)
        TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2,
            KV_METADATA {{{_EXTRA_COLUMNS}: $columns}})""",
        {"path": str(path.absolute()), "columns": json.dumps(extra_columns)},
    )


def extra_columns(details: StrPath | pa.Table) -> list[str]:
    """List the tables' own columns, whose cells are in the map `extra` under their `plain_name`."""
    metadata = (
        details.schema.metadata if isinstance(details, pa.Table) else pq.read_metadata(details).metadata
    )
    return json.loads(metadata[_EXTRA_COLUMNS.encode()])


def read_details(
    folder: StrPath,
    cutoff: int,
    columns: Sequence[str] | None = None,
    since: int = 0,
    users: Collection[str] | None = None,
) -> pa.Table:
    """Read the rows of an ingested history from `since` until just before `cutoff`, in Unix seconds.

    `columns` and `users` narrow what is read; by default it is everything.
    """
    path = Path(folder, DETAILS)
    start, stop = (datetime.fromtimestamp(moment, UTC) for moment in (since, cutoff))
    wanted = (pc.field("timestamp") >= start) & (pc.field("timestamp") < stop)
    if users is not None:
        wanted &= pc.field("user").isin(pa.array(users, pa.string()))
    table = pq.read_table(path, columns=columns and list(columns), filters=wanted, use_threads=False)
    return table.replace_schema_metadata({_EXTRA_COLUMNS: json.dumps(extra_columns(path))})
