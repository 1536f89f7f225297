"""Parts become one history: each edit once, only those that count, in one order. DuckDB works out of core."""

import glob
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.errors import WikicastError
from wikicast.history.blocks import Event, intervals
from wikicast.history.editors import EDITOR_REASON, find_accounts
from wikicast.history.name_lists import PAGE_TITLES, USER_TITLES
from wikicast.history.namespaces import PageList
from wikicast.history.parts import BLOCKS, EDITS, RAW_EDITS, Notes, in_columns, read_notes
from wikicast.history.readers.times import MICROSECONDS_A_DAY, SECOND, iso, moment_of
from wikicast.history.settings import Selection
from wikicast.history.summary import SUMMARY, Summary
from wikicast.io.files import StrPath, atomic, write_json
from wikicast.io.tables import read_names
from wikicast.runtime.jobs import NOTICE, log

_TIME = pa.timestamp("us", "UTC")
_CARRIED = ["page", "revision_id", "namespace", "is_new", "is_minor", "is_auto", "is_reverted"]
_CARRIED += ["comment_length", "size_change"]
EDIT_TABLE = pa.schema([("user", pa.string()), ("timestamp", _TIME), *map(RAW_EDITS.field, _CARRIED)])
BLOCK_TABLE = pa.schema({"user": pa.string(), "start": _TIME, "end": _TIME})
MEMORY_MB = 3000
_SPILL = ".partial-spill-"
EDIT_KINDS = ("edits", "dump", "git")
_GROUP_ROWS = 1_000_000

Database = duckdb.DuckDBPyConnection


@contextmanager
def _database(folder: Path) -> Iterator[Database]:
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


def _view(db: Database, name: str, folders: Sequence[StrPath], file: str) -> None:
    paths = [glob.escape(str(Path(folder, file).absolute())) for folder in folders]
    db.read_parquet(paths, hive_partitioning=False).create_view(name)


def _row(db: Database, query: str) -> Any:
    return next(iter(db.sql(query).limit(1).fetchall()), None)


def _rows(db: Database, query: str) -> Iterator[Any]:
    for batch in db.sql(query).to_arrow_reader(100_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _listed(notes: Sequence[Notes]) -> str:
    names = list(dict.fromkeys(note.source for note in notes))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _check_sources(db: Database, notes: Sequence[Notes]) -> None:
    sites = {site: note.source for note in notes for site in note.sites}
    if len(sites) > 1:
        wikis = " and ".join(f"{source} is from {site}" for site, source in list(sites.items())[:2])
        raise WikicastError(f"{wikis}, and two wikis' ids do not mix; give each its own community")
    if not _row(db, "SELECT count(*) FROM raw")[0]:
        raise WikicastError(f"{_listed(notes)}: there are no edits here; name a history that has some")
    dumps = [note for note in notes if note.kind == "dump"]
    if dumps and not _row(db, "SELECT 1 FROM dumps GROUP BY page HAVING min(revision_id) < max(revision_id) "
                          "OR min(time) < max(time) LIMIT 1"):  # fmt: skip
        raise WikicastError(
            f"{_listed(dumps)}: no page has two revisions, so this dump holds only the latest revisions "
            "and is not a history; use a stub-meta-history or pages-meta-history dump"
        )


def _drop_duplicates(db: Database, sources: str) -> None:
    """Make the view `once`. Of a revision's copies, the one that hides or knows the most is kept."""
    db.execute(
        "CREATE TABLE repeated AS SELECT revision_id FROM raw WHERE revision_id IS NOT NULL "
        "GROUP BY revision_id HAVING count(*) > 1"
    )
    if not _row(db, "FROM repeated"):
        db.execute("CREATE VIEW once AS FROM raw")
        return
    db.execute("CREATE VIEW copies AS FROM raw SEMI JOIN repeated USING (revision_id)")
    if clash := _row(
        db,
        """SELECT revision_id, min(time), max(time) FROM copies GROUP BY revision_id
        HAVING min(time) < max(time) AND (min(page) < max(page) OR min("user") < max("user")) ORDER BY 1""",
    ):
        raise WikicastError(
            f"{sources}: two different edits, of {iso(clash[1])} and {iso(clash[2])}, have revision id "
            f"{clash[0]}; give each wiki its own community, or if a table's ids are not unique, "
            "set `columns: {revision_id: null}`"
        )
    columns = [f'"{name}"' for name in RAW_EDITS.names]
    gaps = " + ".join(f"({name} IS NULL)::INTEGER" for name in columns)
    db.execute(
        f"""CREATE VIEW once AS FROM raw ANTI JOIN repeated USING (revision_id) UNION ALL
        FROM copies QUALIFY 1 = row_number() OVER (PARTITION BY revision_id ORDER BY time,
            coalesce("user", user_id) IS NOT NULL, is_bot IS NOT TRUE, {gaps}, {", ".join(columns)})"""
    )


def _complete(db: Database, has_comments: bool) -> None:
    """Make the view `complete`, with what only a page's earlier revisions, or another file, can tell."""
    query = "FROM once"
    if _row(db, "SELECT count(parent_id) FROM raw")[0]:
        query = """SELECT * REPLACE (
            coalesce(is_new, parent_id = 0 AND (page IS NULL OR row_number() OVER earlier = 1)) AS is_new,
            coalesce(size_change, CASE WHEN parent_id IN (0, lag(revision_id) OVER earlier)
                THEN size - lag(size, 1, 0) OVER earlier END) AS size_change)
        FROM once
        WINDOW earlier AS (PARTITION BY page ORDER BY time, revision_id, parent_id, "user", user_id)"""
    if has_comments:
        query = f"""SELECT edits.* REPLACE (
            coalesce(edits.comment_length, given.comment_length, 0) AS comment_length,
            coalesce(edits.is_auto, given.is_auto, false) AS is_auto)
        FROM ({query}) edits LEFT JOIN (
            SELECT revision_id, max(comment_length) AS comment_length, max(is_auto) AS is_auto
            FROM comments GROUP BY revision_id) given USING (revision_id)"""
    db.execute(f"CREATE VIEW complete AS {query}")


def _narrowing(db: Database, selection: Selection, sources: str) -> str:
    """SQL for why an edit lies outside the chosen part of the community."""
    cases = ["WHEN false THEN NULL"]
    if selection.namespaces:
        if not _row(db, "SELECT count(namespace) FROM raw")[0]:
            raise WikicastError(f"{sources}: no edit has a namespace; remove `namespaces`, or add the column")
        numbers = ", ".join(map(str, selection.namespaces))
        cases.append(f"WHEN namespace IS NULL OR namespace NOT IN ({numbers}) THEN 'other_namespace'")
    if selection.pages:
        pages = PageList(read_names(selection.pages, PAGE_TITLES))
        key = "coalesce(title, page::VARCHAR, '')"
        seen = _rows(db, f"SELECT DISTINCT {key}, namespace FROM raw")
        chosen = [f"{namespace or 0}:{title}" for title, namespace in seen if pages.holds(title, namespace)]
        if not chosen:
            raise WikicastError(f"{sources}: none of `pages` was edited; give titles as the source has them")
        if missing := sorted(pages.entries - pages.found):
            log.log(NOTICE, "%d of `pages` have no edit, such as %r", len(missing), missing[0])
        db.register("chosen", pa.table({"title": chosen}))
        cases.append(f"WHEN coalesce(namespace, 0) || ':' || {key} NOT IN (FROM chosen) THEN 'other_page'")
    return f"CASE {' '.join(cases)} END"


def _judge(db: Database, narrowing: str) -> None:
    """Make the view `judged`, in which an edit that counts has no `reason`, and its `tallies`."""
    # Unset clocks and mistyped years would otherwise become the history's ends.
    latest = int(time.time()) * SECOND + 365 * MICROSECONDS_A_DAY
    db.execute(
        f"""CREATE VIEW judged AS SELECT editor, time, {", ".join(_CARRIED)},
            coalesce(time BETWEEN {MICROSECONDS_A_DAY} AND {latest}, false) AS dated,
            coalesce(if(time IS NULL, 'no_time', if(dated, NULL, 'impossible_time')),
                left_out, {EDITOR_REASON}, {narrowing}) AS reason
        FROM complete JOIN accounts ON complete."user" IS NOT DISTINCT FROM accounts."user"
            AND complete.user_id IS NOT DISTINCT FROM accounts.user_id;
        CREATE TABLE tallies AS SELECT editor, reason, count(*) AS edits, min(time) AS earliest,
            max(time) FILTER (dated) AS latest FROM judged GROUP BY editor, reason"""
    )


def _write_edits(db: Database, names: pa.Array, path: Path) -> None:
    # Every column takes part in the order, so that rows which tie are the same.
    rest = ", ".join(["revision_id", *(name for name in _CARRIED if name != "revision_id")])
    rows = db.sql(f"SELECT editor, time, {rest} FROM judged WHERE reason IS NULL ORDER BY ALL")
    with pq.ParquetWriter(path, EDIT_TABLE, use_dictionary=["user", "namespace"], compression="zstd") as file:
        for batch in rows.to_arrow_reader(_GROUP_ROWS):
            columns = [names.take(batch["editor"]), batch["time"], *(batch[name] for name in _CARRIED)]
            file.write_table(pa.table(columns, names=EDIT_TABLE.names).cast(EDIT_TABLE))


def _write_blocks(db: Database, path: Path) -> int:
    """A log knows its targets by name alone, which may be an old one; a table may give ids."""
    db.execute(
        """CREATE TABLE targeted AS WITH spellings AS (
            SELECT label, unnest([label, "user", user_id, loosely("user")]) AS spelling,
                unnest([0, 1, 2, 3]) AS doubt FROM accounts WHERE standing IS NULL
        ), targets AS (SELECT spelling, arg_min(label, (doubt, label)) AS label FROM spellings GROUP BY 1)
        SELECT DISTINCT coalesce(exact.label, loose.label) AS target, events.* FROM events
        LEFT JOIN targets exact ON exact.spelling = events."user"
        LEFT JOIN targets loose ON loose.spelling = regexp_replace(loosely(events."user"), '^User:', '')"""
    )
    strangers, example = _row(
        db, """SELECT count(*), min("user") FROM targeted WHERE target IS NULL AND action = 'interval'"""
    )
    if strangers:
        log.log(NOTICE, "%d of `blocks` name nobody in the history, such as %r", strangers, example)
    events = _rows(
        db,
        """SELECT DISTINCT target, time, "end", action, log_id FROM targeted
        WHERE target IN (SELECT label FROM accounts JOIN tallies USING (editor) WHERE reason IS NULL)
        ORDER BY target, time, log_id, action, "end" """,
    )
    count = 0
    with pq.ParquetWriter(path, BLOCK_TABLE) as file:
        for batch in in_columns(intervals(map(Event._make, events)), BLOCK_TABLE.names):
            file.write_table(pa.table(batch, schema=BLOCK_TABLE))
            count += len(batch["user"])
    return count


def _summary(db: Database, notes: Sequence[Notes], blocks: int, simulated: bool) -> Summary:
    edits, editors, first, last = _row(
        db,
        "SELECT coalesce(sum(edits), 0), count(*), min(earliest), max(latest) "
        "FROM tallies WHERE reason IS NULL",
    )
    skipped = dict(
        db.sql("SELECT reason, sum(edits) FROM tallies WHERE reason NOT NULL GROUP BY 1").fetchall()
    )
    skipped["duplicate"] = _row(db, "SELECT count(*) FROM raw")[0] - edits - sum(skipped.values())
    ends = [_row(db, "SELECT max(latest) FROM tallies")[0], *(note.covers_until for note in notes)]
    covered = max(filter(None, ends), default=None)
    return Summary(
        edits=edits,
        editors=editors,
        first=first and moment_of(first),
        last=last and moment_of(last),
        source_last=covered and moment_of(covered),
        skipped={reason: count for reason, count in sorted(skipped.items()) if count},
        blocks=blocks,
        unreadable_blocks=sum(note.unreadable_blocks for note in notes),
        git={note.kind for note in notes} - {"blocks"} == {"git"},
        simulated=simulated,
    )


def combine(parts: Sequence[StrPath], folder: StrPath, selection: Selection) -> Summary:
    """Write edits.parquet, blocks.parquet and history.json into `folder`, and return the last."""
    folder = Path(folder)
    notes = [read_notes(part) for part in parts]
    sources = _listed(notes)

    def parts_of(*kinds: str) -> list[StrPath]:
        return [part for part, note in zip(parts, notes, strict=True) if note.kind in kinds]

    if not parts_of(*EDIT_KINDS):
        raise WikicastError(f"{sources}: these are only comments; list training.tsv under `history` too")
    with _database(folder) as db:
        for view, kinds in {"raw": EDIT_KINDS, "dumps": ("dump",), "comments": ("comments",)}.items():
            if parts_of(*kinds):
                _view(db, view, parts_of(*kinds), EDITS)
        _view(db, "events", parts, BLOCKS)
        _check_sources(db, notes)
        bots, humans = (read_names(given, USER_TITLES) for given in (selection.bots, selection.humans))
        names = find_accounts(db, bots, humans, [bot for note in notes for bot in note.bots])
        _drop_duplicates(db, sources)
        _complete(db, has_comments=bool(parts_of("comments")))
        _judge(db, _narrowing(db, selection, sources))
        with atomic(folder / EDITS) as edits, atomic(folder / BLOCKS) as blocks:
            _write_edits(db, names, edits)
            summary = _summary(db, notes, _write_blocks(db, blocks), selection.simulated)
    write_json(folder / SUMMARY, summary.model_dump(mode="json"))
    log.info("%s", summary)
    return summary
