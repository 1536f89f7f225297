"""Parquet files of DataFrames that pass from one job to the next."""

import json
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.io.files import StrPath, atomic


def write_frame(path: StrPath, frame: pd.DataFrame) -> None:
    """Write a DataFrame to Parquet atomically, without its index."""
    with atomic(path) as draft:
        frame.to_parquet(draft, index=False)


def read_frames(paths: Sequence[StrPath]) -> pd.DataFrame:
    """Concatenate Parquet files that have the same columns, without holding the rows twice."""
    table = pa.concat_tables(pq.ParquetFile(path).read(use_threads=False) for path in paths)
    attrs = json.loads(table.schema.metadata.get(b"PANDAS_ATTRS", "{}"))
    frame = table.to_pandas(split_blocks=True, self_destruct=True, use_threads=False)
    frame.attrs = attrs
    pa.default_memory_pool().release_unused()
    return frame
