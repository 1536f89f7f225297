"""Helpers for DuckDB, which joins and sorts a history's parts out of core."""

import glob
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath

_SHARE_OF_MEMORY = 0.48  # DuckDB passes its limit by up to a half
_SPILL = ".partial-spill-"

Database = duckdb.DuckDBPyConnection


class JobResources(NamedTuple):
    """The threads and memory that a job may use."""

    threads: int
    memory_mb: int


DEFAULT_RESOURCES = JobResources(threads=1, memory_mb=2500)


@contextmanager
def open_database(folder: Path, allowance: JobResources = DEFAULT_RESOURCES) -> Iterator[Database]:
    """Open an in-memory database that spills into `folder`, and turn its failures into short errors."""
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(f"{_SPILL}*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=_SPILL, dir=folder) as spill:
        config: dict[str, Any] = {
            "threads": allowance.threads,
            "memory_limit": f"{round(_SHARE_OF_MEMORY * allowance.memory_mb)}MB",
            "temp_directory": spill,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=config) as db:
            # In Jupyter without ipywidgets the bar is off already, and DuckDB refuses to touch the setting.
            if first_row(db, "SELECT current_setting('enable_progress_bar')")[0]:
                db.execute("SET enable_progress_bar = false")
            try:
                yield db
            except duckdb.IOException as error:
                raise WikicastError(f"{folder}: {error}") from None
            except duckdb.OutOfMemoryException as error:
                said, more = str(error).splitlines()[0], 2 * allowance.memory_mb
                raise WikicastError(
                    f"{folder}: joining the sources ran out of memory or disk ({said}); make room, or give "
                    f"the workflow more memory with "
                    f"`--set-resources split_history:mem_mb={more} combine_history:mem_mb={more}`"
                ) from None


def view_files(db: Database, name: str, files: Iterable[Path], *, filename: bool = False) -> None:
    """Create a view over Parquet files, with a `filename` column if asked."""
    paths = [glob.escape(str(file.absolute())) for file in files]
    db.read_parquet(paths, hive_partitioning=False, filename=filename).create_view(name)


def view_parts(db: Database, name: str, folders: Sequence[StrPath], file: str) -> None:
    """Create a view over the file of one name in each part's folder."""
    view_files(db, name, (Path(folder, file) for folder in folders), filename=True)


def write_rows(db: Database, query: str, path: Path, partition: str | None = None) -> None:
    """Write a query's rows as temporary Parquet. Delta encoding is smaller and quicker than dictionaries."""
    options = "FORMAT parquet, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0"
    options += f", PARTITION_BY ({partition})" if partition else ""
    db.execute(f"COPY ({query}) TO $path ({options})", {"path": str(path.absolute())})


def store_view(db: Database, name: str, query: str) -> None:
    """Materialise a query as a view over a file, which takes a quarter of the space of a spilled table."""
    path = Path(first_row(db, "SELECT current_setting('temp_directory')")[0], f"{name}.parquet")
    write_rows(db, query, path)
    view_files(db, name, [path])


def first_row(db: Database, query: str) -> Any:
    """Return a query's first row as a tuple, or None."""
    return next(iter(db.sql(query).limit(1).fetchall()), None)


def each_row(db: Database, query: str) -> Iterator[Any]:
    """Stream a query's rows as tuples."""
    for batch in db.sql(query).to_arrow_reader(100_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
