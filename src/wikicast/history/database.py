"""DuckDB, which joins and sorts a history's parts out of core."""

import glob
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath

MEMORY_MB = 3000
_SPILL = ".partial-spill-"

Database = duckdb.DuckDBPyConnection


@contextmanager
def open_database(folder: Path) -> Iterator[Database]:
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(f"{_SPILL}*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=_SPILL, dir=folder) as spill:
        limits: dict[str, Any] = {"threads": 1, "memory_limit": f"{MEMORY_MB}MB", "temp_directory": spill}
        with duckdb.connect(config=limits | {"autoinstall_known_extensions": False}) as db:
            db.execute("SET enable_progress_bar = false")
            try:
                yield db
            except duckdb.IOException as error:
                raise WikicastError(f"{folder}: {error}") from None


def view_parts(db: Database, name: str, folders: Sequence[StrPath], file: str) -> None:
    paths = [glob.escape(str(Path(folder, file).absolute())) for folder in folders]
    db.read_parquet(paths, hive_partitioning=False, filename=True).create_view(name)


def first_row(db: Database, query: str) -> Any:
    return next(iter(db.sql(query).limit(1).fetchall()), None)


def each_row(db: Database, query: str) -> Iterator[Any]:
    for batch in db.sql(query).to_arrow_reader(100_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
