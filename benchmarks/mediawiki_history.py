"""The mediawiki_history reader beside pyarrow's and DuckDB's reading of the same bz2 file, on one core.

python benchmarks/mediawiki_history.py [FILE] [--editors 4000]

A FILE that does not exist is simulated and kept. Without one, a simulated file is used and removed.
"""

import argparse
import bz2
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import duckdb
import indexed_bzip2
import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq
from xml_dumps import PEAK

from wikicast.history.readers.read import read_source
from wikicast.history.settings import ReadOptions
from wikicast.history.simulate import simulate
from wikicast.io.files import size_mb
from wikicast.io.mediawiki_history_layouts import field_positions

REPEATS = 3
TAGS = ["", "", "wikieditor", "visualeditor", "mobile edit,mobile web edit", "mw-undo", "mw-reverted", "AWB"]


def simulated_lines(editors):
    """Revisions in the layout of 78 columns, with every field that real ones fill: bzip2 works for each."""
    rng = np.random.default_rng(0)
    letters = np.array(list("etaoinshrdlucmfwypgb"))
    words = ["".join(rng.choice(letters, length)) for length in rng.integers(2, 10, 20_000)]
    prose = " ".join(words[rank % len(words)] for rank in rng.zipf(1.2, 2_000_000))
    users, pages = {}, {}
    edits = next(simulate(editors))[0].sort_by("timestamp").to_pylist()
    for number, edit in enumerate(edits, 1_000_000_000):
        now, page = edit["timestamp"], edit["page"]
        fresh = {"first": now, "last": now, "count": 0, "revision": 0, "size": 5000}
        user = users.setdefault(edit["user"], fresh | {"id": rng.integers(10**8)})
        state = pages.setdefault(page, fresh | {"id": rng.integers(10**8)})
        title = "_".join(words[page * step % len(words)] for step in (7, 7919)).capitalize()
        start, size = rng.integers(len(prose) - 500), abs(state["size"] + edit["size_change"])
        comment = "Undid revision 1 by " * edit["is_auto"] + prose[start : start + edit["comment_length"]]
        is_anonymous, is_reverted, bot = edit["is_anonymous"], edit["is_reverted"], "group" * edit["is_bot"]
        own = [
            user["id"],
            user["id"],
            edit["user"],
            edit["user"],
            "",
            "",
            *["extendedconfirmed"] * 2,
            bot,
            bot,
        ]
        fields = ["testwiki", "", "revision", "create", now, comment]
        fields += ["", "", edit["user"], *[""] * 7] if is_anonymous else own
        fields += [False, False, not is_anonymous, is_anonymous, False, not is_anonymous, False]
        fields += [""] * 5 if is_anonymous else [*[user["first"]] * 3, user["count"], now - user["last"]]
        fields += [state["id"], title, title, *[edit["namespace"], not edit["namespace"]] * 2, False, False]
        fields += [state["first"], state["first"], state["count"], now - state["last"], *[""] * 19]
        fields += [number, state["revision"], edit["is_minor"], "", False, size, edit["size_change"]]
        fields += [
            np.base_repr(int.from_bytes(rng.bytes(20)), 36).lower(),
            "wikitext",
            "text/x-wiki",
            False,
            "",
        ]
        fields += [is_reverted, *([number + 9, 600] if is_reverted else ["", ""]), False, False]
        yield "\t".join(map(cell, [*fields, TAGS[rng.integers(len(TAGS))]])) + "\n"
        user.update(last=now, count=user["count"] + 1)
        state.update(last=now, count=state["count"] + 1, revision=number, size=size)


def cell(value):
    if isinstance(value, timedelta):
        return str(int(value.total_seconds()))
    if hasattr(value, "tzinfo"):
        return f"{value:%Y-%m-%d %H:%M:%S}.0"
    return str(value).lower() if isinstance(value, bool) else str(value)


def with_wikicast(path, width, scratch):
    """Also converts every field, judges the summaries, and writes the Parquet part."""
    read_source(path, scratch / "part", "edits", ReadOptions())
    return sum(pq.read_metadata(file).num_rows for file in scratch.glob("part/*.parquet"))


def with_pyarrow(source, width, scratch):
    """Only splits out the fields that wikicast uses, as text."""
    names = [f"f{position}" for position in field_positions(width).values()]
    batches = csv.open_csv(
        source,
        csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string())),
    )
    return sum(map(len, batches))


def with_pyarrow_and_our_bzip2(path, width, scratch):
    with indexed_bzip2.open(str(path), parallelization=1) as stream:
        return with_pyarrow(stream, width, scratch)


def with_duckdb(path, width, scratch):
    """Likewise. DuckDB has no bzip2, so it reads a pipe, as from bzcat."""

    def unpack():
        with bz2.open(path) as packed, os.fdopen(writing, "wb") as pipe:
            shutil.copyfileobj(packed, pipe, 1 << 20)

    reading, writing = os.pipe()
    counts = ", ".join(f"count(f{position})" for position in field_positions(width).values())
    columns = {f"f{position}": "VARCHAR" for position in range(width)}
    with ThreadPoolExecutor(1) as pool, os.fdopen(reading), duckdb.connect(config={"threads": 1}) as db:
        db.execute("SET enable_progress_bar = false")
        pool.submit(unpack)
        options = f"columns={columns}, delim='\t', quote='', escape='', header=false, auto_detect=false"
        return db.sql(f"SELECT {counts} FROM read_csv('/dev/fd/{reading}', {options})").fetchall()[0][0]


READERS = {
    "pyarrow": with_pyarrow,
    "DuckDB": with_duckdb,
    "wikicast": with_wikicast,
    "pyarrow over indexed_bzip2": with_pyarrow_and_our_bzip2,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--editors", type=int, default=4000)
    options = parser.parse_args()
    pa.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not (path := options.file or scratch / "simulated.tsv.bz2").exists():
            path.write_bytes(bz2.compress("".join(simulated_lines(options.editors)).encode()))
        with bz2.open(path) as stream:
            width = stream.readline().count(b"\t") + 1
        seconds, rows = {name: [] for name in READERS}, {}
        for _ in range(REPEATS):
            for name, reader in READERS.items():
                start = time.process_time()
                rows[name] = reader(path, width, scratch)
                seconds[name].append(time.process_time() - start)
        fastest = min(min(taken) for name, taken in seconds.items() if name != "wikicast")
        print("| Reader | Rows | CPU seconds | Over the fastest peer |\n|---|---|---|---|")
        for name, taken in seconds.items():
            print(f"| {name} | {rows[name]:,} | {min(taken):.2f} | {min(taken) / fastest:.2f} |")
        command = [sys.executable, "-c", PEAK, path, scratch / "part"]
        peak = int(subprocess.run(command, capture_output=True, check=True).stdout)
        print(f"File: {size_mb(path):.1f} MB; part: {size_mb(scratch / 'part'):.1f} MB; memory: {peak} MB")


if __name__ == "__main__":
    main()
