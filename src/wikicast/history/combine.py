"""Combining the parts that readers wrote into one history: deduplicated, filtered and sorted.

Each step creates a DuckDB view from the one before: `written` (all rows), `raw` (git aliases merged),
`deduplicated`, `complete` (derived columns filled in), `classified` (with the reason why a row does not
count) and `counted`. `daily_counts` sums the classified rows by editor, reason and day.
"""

import csv
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.errors import WikicastError
from wikicast.history.activity import DAYS, DailyActivity, write_daily_activity
from wikicast.history.authors import join_authors
from wikicast.history.blocks import BlockEvent, intervals
from wikicast.history.database import (
    DEFAULT_RESOURCES,
    Database,
    JobResources,
    each_row,
    first_row,
    open_database,
    store_view,
    view_parts,
)
from wikicast.history.default_cutoff import default_cutoff
from wikicast.history.details import DETAILS, write_details
from wikicast.history.duplicates import drop_duplicates
from wikicast.history.edit_table import COPIED_COLUMNS, TIME, partition_edits, write_edits
from wikicast.history.editors import BOT_EVIDENCE, EDITOR_REASON, WITH_ACCOUNTS, define_names, find_accounts
from wikicast.history.gaps import is_final_gap, without_strays
from wikicast.history.name_lists import PAGE_TITLES, USER_TITLES
from wikicast.history.namespaces import PageList
from wikicast.history.parts import BLOCKS, EDITS, GROUPING_COLUMNS, METADATA, SourceMetadata, column_batches
from wikicast.history.readers.times import EPOCH, MICROSECONDS_A_DAY, SECOND, microseconds, moment_of
from wikicast.history.settings import EditFilterSettings
from wikicast.history.sources import is_api
from wikicast.history.summary import LEFT_OUT, SUMMARY, HistorySummary
from wikicast.io.files import StrPath, atomic, write_json
from wikicast.io.spreadsheet import as_text
from wikicast.io.tables import read_names
from wikicast.runtime.jobs import NOTICE, log

BLOCK_TABLE = pa.schema({"user": pa.string(), "start": TIME, "end": TIME})
EDIT_KINDS = ("edits", "dump", "git")


def _listed(metadata: Sequence[SourceMetadata]) -> str:
    """Name the first few sources, for a message."""
    names = list(dict.fromkeys(meta.source for meta in metadata))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _check_sources(db: Database, metadata: Sequence[SourceMetadata]) -> None:
    """Refuse sources that are empty, come from different wikis, or hold only the latest revisions."""
    sites = {site: meta.source for meta in metadata for site in meta.sites}
    for site in [site for site, source in sites.items() if is_api(source)]:
        # The API adds a wiki's table prefix to its database's name, and a dump does not.
        if any(site.startswith(f"{bare}-") for bare in sites):
            del sites[site]
    if len(sites) > 1:
        wikis = " and ".join(f"{source} is from {site}" for site, source in list(sites.items())[:2])
        raise WikicastError(f"{wikis}, and two wikis' ids do not mix; give each its own community")
    if not first_row(db, "SELECT count(*) FROM raw")[0]:
        raise WikicastError(f"{_listed(metadata)}: there are no edits here; name a history that has some")
    dumps = [meta for meta in metadata if meta.kind == "dump"]
    revised = """SELECT 1 FROM dumps GROUP BY page
        HAVING min(revision_id) < max(revision_id) OR min(time) < max(time)"""
    if dumps and not first_row(db, revised):
        raise WikicastError(
            f"{_listed(dumps)}: no page has two revisions, so this dump holds only the latest revisions "
            "and is not a history; use a stub-meta-history or pages-meta-history dump"
        )


def _complete(db: Database, has_comments: bool) -> None:
    """Create the view `complete`, with the columns that follow from earlier revisions or another file."""
    query = "FROM deduplicated"
    parents, sizes, unnumbered = first_row(
        db, "SELECT count(parent_id), count(size), count(*) - count(revision_id) FROM raw"
    )
    if parents and not (sizes or unnumbered):
        # The same as below, without sorting every row by its page.
        place = f"coalesce(time, {2**62})::HUGEINT * (1::HUGEINT << 64) + revision_id"
        db.execute(
            f"""CREATE TABLE late AS SELECT revision_id AS late_id FROM deduplicated
            JOIN (SELECT page, min({place}) AS first FROM deduplicated GROUP BY page) USING (page)
            WHERE parent_id = 0 AND {place} > first"""
        )
        query = """SELECT deduplicated.*
            REPLACE (coalesce(is_new, parent_id = 0 AND late_id IS NULL) AS is_new)
        FROM deduplicated LEFT JOIN late ON revision_id = late_id"""
    elif parents:
        query = """SELECT * REPLACE (
            coalesce(is_new, parent_id = 0 AND (page IS NULL OR row_number() OVER earlier = 1)) AS is_new,
            coalesce(size_change, CASE WHEN parent_id IN (0, lag(revision_id) OVER earlier)
                THEN size - lag(size, 1, 0) OVER earlier END) AS size_change)
        FROM deduplicated
        WINDOW earlier AS (PARTITION BY page ORDER BY time, revision_id, parent_id, "user", user_id)"""
    if has_comments:
        query = f"""SELECT edits.* REPLACE (
            coalesce(edits.comment_length, given.comment_length, 0) AS comment_length,
            coalesce(edits.is_auto, given.is_auto, false) AS is_auto)
        FROM ({query}) edits LEFT JOIN (
            SELECT revision_id, max(comment_length) AS comment_length, max(is_auto) AS is_auto
            FROM comments GROUP BY revision_id) given USING (revision_id)"""
    db.execute(f"CREATE VIEW complete AS {query}")


def _filter_reason(db: Database, selection: EditFilterSettings, sources: str) -> str:
    """Build the SQL expression for why an edit lies outside the chosen dates, namespaces or pages."""
    cases = [f"WHEN time < {microseconds(selection.start) if selection.start else 0} THEN 'before_start'"]
    if selection.imports:
        days = ", ".join(str((day - EPOCH.date()).days) for day in selection.imports)
        cases.append(f"WHEN time // {MICROSECONDS_A_DAY} IN ({days}) THEN 'import_day'")
    if selection.namespaces:
        if not first_row(db, "SELECT count(namespace) FROM raw")[0]:
            raise WikicastError(f"{sources}: no edit has a namespace; remove `namespaces`, or add the column")
        numbers = ", ".join(map(str, selection.namespaces))
        cases.append(f"WHEN namespace IS NULL OR namespace NOT IN ({numbers}) THEN 'other_namespace'")
    if selection.pages:
        pages = PageList(read_names(selection.pages, PAGE_TITLES))
        key = "coalesce(title, page::VARCHAR, '')"
        seen = each_row(db, f"SELECT DISTINCT {key}, namespace FROM raw")
        chosen = [f"{namespace or 0}:{title}" for title, namespace in seen if pages.holds(title, namespace)]
        if not chosen:
            raise WikicastError(f"{sources}: none of `pages` was edited; give titles as the source has them")
        if missing := sorted(pages.entries - pages.found):
            log.log(NOTICE, "%d of `pages` have no edit, such as %r", len(missing), missing[0])
        db.register("chosen", pa.table({"title": chosen}))
        cases.append(f"WHEN coalesce(namespace, 0) || ':' || {key} NOT IN (FROM chosen) THEN 'other_page'")
    return f"CASE {' '.join(cases)} END"


def _classify(db: Database, filter_reason: str, parts: Sequence[StrPath]) -> None:
    """Create the view `daily_counts` of all rows, and `counted` and `editors` of the edits that count."""
    # Unset clocks and mistyped years would otherwise become the history's ends.
    latest = int(time.time()) * SECOND + 365 * MICROSECONDS_A_DAY
    is_dated = f"time BETWEEN {MICROSECONDS_A_DAY} AND {latest}"
    files = [str(Path(part, EDITS).absolute()) for part in parts]
    db.register("part_files", pa.table({"filename": files, "part": range(len(files))}))
    store_view(
        db,
        "classified",
        f"""SELECT * REPLACE (if(reason = 'bot', evidence, NULL) AS evidence) FROM (
        SELECT editor, time, {", ".join([*COPIED_COLUMNS, *GROUPING_COLUMNS])},
            part, split_part(title, chr(10), 1) AS title,
            coalesce(if(time IS NULL, 'no_time', if({is_dated}, NULL, 'impossible_time')),
                left_out, {EDITOR_REASON}, {filter_reason}) AS reason,
            {BOT_EVIDENCE} AS evidence
        FROM complete edits {WITH_ACCOUNTS} LEFT JOIN part_files USING (filename))""",
    )
    store_view(
        db,
        "daily_counts",
        f"""SELECT editor, reason, evidence, time // {MICROSECONDS_A_DAY} AS day, count(*) AS edits,
            min(time) AS earliest, max(time) FILTER ({is_dated}) AS latest
        FROM classified GROUP BY editor, reason, evidence, day""",
    )
    db.execute(
        f"""CREATE VIEW counted AS SELECT editor, time, {", ".join(COPIED_COLUMNS)}
            FROM classified WHERE reason IS NULL;
        CREATE VIEW labels AS SELECT DISTINCT editor, label FROM accounts;
        CREATE TABLE editors AS FROM labels JOIN (
            SELECT editor, sum(edits)::BIGINT AS edits, min(earliest) AS earliest
            FROM daily_counts WHERE reason IS NULL GROUP BY editor) USING (editor)"""
    )


def _write_blocks(db: Database, path: Path) -> int:
    """Write blocks.parquet and return its length. A log may name a user by an old name, a table by id."""
    db.execute(
        """CREATE TABLE targeted AS WITH spellings AS (
            SELECT label, unnest([label, "user", user_id, loosely("user")]) AS spelling,
                unnest([0, 1, 2, 3]) AS doubt FROM accounts WHERE standing IS NULL
        ), targets AS (SELECT spelling, arg_min(label, (doubt, label)) AS label FROM spellings GROUP BY 1)
        SELECT DISTINCT coalesce(exact.label, loose.label) AS target, events.* FROM events
        LEFT JOIN targets exact ON exact.spelling = events."user"
        LEFT JOIN targets loose ON loose.spelling = regexp_replace(loosely(events."user"), '^User:', '')"""
    )
    strangers, example = first_row(
        db, """SELECT count(*), min("user") FROM targeted WHERE target IS NULL AND action = 'interval'"""
    )
    if strangers:
        log.log(NOTICE, "%d of `blocks` name nobody in the history, such as %r", strangers, example)
    events = each_row(
        db,
        """SELECT DISTINCT target, time, "end", action, log_id, block_id FROM targeted
        WHERE target IN (SELECT label FROM editors)
        ORDER BY target, time, log_id, action, "end", block_id""",
    )
    count = 0
    with pq.ParquetWriter(path, BLOCK_TABLE) as file:
        for batch in column_batches(intervals(map(BlockEvent._make, events)), BLOCK_TABLE.names):
            file.write_table(pa.table(batch, schema=BLOCK_TABLE))
            count += len(batch["user"])
    return count


def _write_left_out(db: Database, path: Path) -> None:
    """Write left_out.csv, with the accounts of which no edit counts first. IP addresses share one row."""
    rows = each_row(
        db,
        """SELECT if(reason IN ('anonymous', 'hidden'), NULL, label) AS who, reason, evidence,
            sum(daily_counts.edits)::BIGINT,
            max(if(reason IN ('anonymous', 'hidden'), NULL, coalesce(editors.edits, 0))) AS edits_counted
        FROM daily_counts JOIN labels USING (editor) LEFT JOIN editors USING (editor, label)
        WHERE reason NOT NULL
        GROUP BY 1, 2, 3 ORDER BY edits_counted IS DISTINCT FROM 0, 4 DESC, 1, 2, 3""",
    )
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["user", "reason", "evidence", "edits", "edits_counted"])
        writer.writerows(map(as_text, row) for row in rows)


def _summary(
    db: Database,
    metadata: Sequence[SourceMetadata],
    selection: EditFilterSettings,
    activity: DailyActivity,
    blocks: int,
) -> HistorySummary:
    """Summarise the history, and find where its activity ends."""
    edits, editors, first = first_row(
        db, "SELECT coalesce(sum(edits), 0), count(*), min(earliest) FROM editors"
    )
    (last,) = first_row(db, "SELECT max(latest) FROM daily_counts WHERE reason IS NULL")
    skipped = dict(
        db.sql("SELECT reason, sum(edits) FROM daily_counts WHERE reason NOT NULL GROUP BY 1").fetchall()
    )
    skipped["duplicate"] = first_row(db, "SELECT count(*) FROM raw")[0] - edits - sum(skipped.values())
    (accounts_left_out,) = first_row(
        db,
        """SELECT count(*) FROM (SELECT 1 FROM daily_counts GROUP BY editor
        HAVING bool_and(coalesce(reason, 'counted') NOT IN ('counted', 'anonymous', 'hidden')))""",
    )
    regular = without_strays(activity, selection.outages)
    (reach,) = first_row(db, "SELECT max(latest) FROM daily_counts")
    # A bot's or an address's edit shows how far the source reaches, unless it follows a gap.
    has_strays = len(regular.day) < len(activity.day)
    if has_strays or (
        len(regular.day) and is_final_gap(regular, reach // MICROSECONDS_A_DAY, selection.outages)
    ):
        reach = int(regular.latest[-1])
    covered = max(filter(None, [reach, *(meta.covers_until for meta in metadata)]), default=None)
    end = int(regular.latest_counted.max(initial=0)) or last
    # A scrape knows when it was made. Any other source was exported by now at the latest.
    stated_ends = [meta.covers_until for meta in metadata if meta.covers_until]
    exported_by = max(stated_ends, default=int(time.time()) * SECOND)
    vouched = each_row(db, "SELECT DISTINCT label FROM accounts WHERE listed_human ORDER BY 1")
    return HistorySummary(
        edits=edits,
        editors=editors,
        first=first and moment_of(first),
        last=last and moment_of(last),
        activity_end=end and moment_of(end),
        default_cutoff=end and moment_of(default_cutoff(regular, end, exported_by)),
        stray_edits=int(activity.edits.sum() - regular.edits.sum()),
        outages=selection.outages,
        campaigns=selection.campaigns,
        accounts_left_out=accounts_left_out,
        humans=[label for (label,) in vouched],
        source_last=covered and moment_of(covered),
        skipped={reason: count for reason, count in sorted(skipped.items()) if count},
        blocks=blocks,
        unreadable_blocks=sum(meta.unreadable_blocks for meta in metadata),
        git={meta.kind for meta in metadata} - {"blocks"} == {"git"},
        simulated=selection.simulated,
        page_prefix=min(filter(None, (meta.page_prefix for meta in metadata)), default=None),
    )


def combine(
    parts: Sequence[StrPath],
    folder: StrPath,
    selection: EditFilterSettings,
    cutoff: datetime | None = None,
    *,
    shards: int = 1,
    with_details: bool = True,
    allowance: JobResources = DEFAULT_RESOURCES,
) -> HistorySummary:
    """Combine `parts` into edits.parquet, history.json and the files beside them in `folder`.

    `cutoff` only keeps later commits from merging authors. With several `shards`, the edits are left
    unsorted, for `sort_shard` and `join_shards`. Only groups and newcomers need the file of `with_details`.
    """
    folder = Path(folder)
    metadata = [SourceMetadata.model_validate_json(Path(part, METADATA).read_bytes()) for part in parts]
    sources = _listed(metadata)

    def parts_of(*kinds: str) -> list[StrPath]:
        return [part for part, meta in zip(parts, metadata, strict=True) if meta.kind in kinds]

    if not parts_of(*EDIT_KINDS):
        raise WikicastError(f"{sources}: these are only comments; list training.tsv under `history` too")
    with open_database(folder, allowance) as db:
        for view, kinds in {"written": EDIT_KINDS, "dumps": ("dump",), "comments": ("comments",)}.items():
            if parts_of(*kinds):
                view_parts(db, view, parts_of(*kinds), EDITS)
        view_parts(db, "events", parts, BLOCKS)
        bots, humans = (read_names(given, USER_TITLES) for given in (selection.bots, selection.humans))
        define_names(db, bots, humans, flagged=[bot for meta in metadata for bot in meta.bots])
        join_authors(db, cutoff, has_commits=bool(parts_of("git")))
        _check_sources(db, metadata)
        find_accounts(db, selection.temporary_names)
        drop_duplicates(db, sources, selection.overlap)
        _complete(db, has_comments=bool(parts_of("comments")))
        _classify(db, _filter_reason(db, selection, sources), parts)
        if with_details:
            with atomic(folder / DETAILS) as details:
                write_details(db, details, metadata)
        with (
            atomic(folder / BLOCKS) as blocks,
            atomic(folder / LEFT_OUT) as left_out,
            atomic(folder / DAYS) as days,
        ):
            _write_left_out(db, left_out)
            write_daily_activity(db, days)
            summary = _summary(db, metadata, selection, DailyActivity.load(days), _write_blocks(db, blocks))
            if shards > 1:
                partition_edits(db, folder, shards)
            else:
                with atomic(folder / EDITS) as edits:
                    write_edits(db, edits)
    write_json(folder / SUMMARY, summary.model_dump(mode="json"))
    log.info("%s", summary)
    return summary
