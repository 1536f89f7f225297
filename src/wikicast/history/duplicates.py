"""Removing the duplicate edits of sources that overlap."""

from wikicast.errors import WikicastError
from wikicast.history.database import Database, first_row
from wikicast.history.editors import WITH_ACCOUNTS
from wikicast.history.parts import GROUPING_COLUMNS, RAW_EDITS
from wikicast.history.readers.times import MICROSECONDS_A_DAY, SECOND, iso
from wikicast.history.settings import Overlap

_COLUMNS = [f'"{name}"' for name in RAW_EDITS.names if name not in GROUPING_COLUMNS]
_NULL_COUNT = " + ".join(f"({name} IS NULL)::INTEGER" for name in _COLUMNS)
# Of an edit's copies, the one that hides or knows the most is kept.
_BEST_FIRST = ", ".join(
    [
        *('coalesce("user", user_id) IS NOT NULL', "is_bot IS NOT TRUE", _NULL_COUNT),
        *(*_COLUMNS, *GROUPING_COLUMNS, "filename"),
    ]
)
# Details tell apart two edits of one moment only if every file gives them alike.
# A page's id is not its title's code, which is negative.
_DETAILS = """
    if(count(page) OVER moment = count(*) OVER moment
        AND (min(page) OVER moment >= 0 OR max(page) OVER moment < 0), page, NULL),
    if(count(namespace) OVER moment = count(*) OVER moment, namespace, NULL),
    if(count(size_change) OVER moment = count(*) OVER moment, size_change, NULL)"""


def _by_revision_id(db: Database, sources: str) -> None:
    """Create the view `each_id_once`, which keeps the most complete copy of each revision id."""
    db.execute(
        "CREATE TABLE repeated AS SELECT revision_id FROM raw WHERE revision_id IS NOT NULL "
        "GROUP BY revision_id HAVING count(*) > 1"
    )
    if not first_row(db, "FROM repeated"):
        db.execute("CREATE VIEW each_id_once AS FROM raw")
        return
    db.execute("CREATE VIEW copies AS FROM raw SEMI JOIN repeated USING (revision_id)")
    if clash := first_row(
        db,
        """SELECT revision_id, min(time), max(time) FROM copies GROUP BY revision_id
        HAVING min(time) < max(time) AND (min(page) < max(page) OR min("user") < max("user")) ORDER BY 1""",
    ):
        raise WikicastError(
            f"{sources}: two different edits, of {iso(clash[1])} and {iso(clash[2])}, have revision id "
            f"{clash[0]}; give each wiki its own community, or if a table's ids are not unique, "
            "set `columns: {revision_id: null}`"
        )
    db.execute(
        f"""CREATE VIEW each_id_once AS FROM raw ANTI JOIN repeated USING (revision_id) UNION ALL
        FROM copies QUALIFY 1 = row_number() OVER (PARTITION BY revision_id ORDER BY time,
            {_BEST_FIRST})"""
    )


def _refuse_bare_dates(db: Database, sources: str) -> None:
    """Raise if edits were taken for duplicates on the evidence of a date alone."""
    if found := first_row(
        db,
        f"""SELECT coalesce("user", user_id, 'someone'), time FROM numbered
        WHERE copy > 1 AND revision_id IS NULL AND time % {MICROSECONDS_A_DAY} = 0 AND EXISTS (
            SELECT 1 FROM raw GROUP BY filename HAVING avg((time % {MICROSECONDS_A_DAY} = 0)::INTEGER) > 0.5)
        ORDER BY time, 1""",
    ):
        raise WikicastError(
            f"{sources}: several files have an edit by {found[0]} on {iso(found[1])[:10]}, with no time of "
            "day or revision id to tell if it is the same one; set `overlap: same` if the exports overlap, "
            "or `overlap: separate` if no edit is in two of them"
        )


def drop_duplicates(db: Database, sources: str, overlap: Overlap | None) -> None:
    """Create the view `deduplicated`. Rows without ids are combined as a multiset union of the files."""
    _by_revision_id(db, sources)
    may_overlap = "SELECT count(DISTINCT filename) > 1 AND count(revision_id) < count(*) FROM raw"
    if overlap == "separate" or not first_row(db, may_overlap)[0]:
        db.execute("CREATE VIEW deduplicated AS FROM each_id_once")
        return
    db.execute(
        f"""CREATE VIEW keyed AS SELECT edits.*, editor, time // {SECOND} AS second
            FROM each_id_once edits {WITH_ACCOUNTS};
        CREATE TABLE shared AS SELECT editor, second FROM keyed WHERE second NOT NULL GROUP BY ALL
            HAVING min(hash(filename)) < max(hash(filename)) AND count(revision_id) < count(*);
        CREATE TABLE numbered AS WITH detailed AS (
            SELECT *, [{_DETAILS}] AS details FROM keyed SEMI JOIN shared USING (editor, second)
            WINDOW moment AS (PARTITION BY editor, second)
        ), counted AS (
            SELECT *, row_number() OVER (PARTITION BY editor, second, details, filename
                ORDER BY revision_id, {_BEST_FIRST}) AS nth FROM detailed
        ) SELECT * EXCLUDE (editor, second, details, nth), row_number() OVER (
            PARTITION BY editor, second, details, nth ORDER BY revision_id, {_BEST_FIRST}) AS copy
        FROM counted;
        CREATE VIEW deduplicated AS SELECT * EXCLUDE (editor, second)
            FROM keyed ANTI JOIN shared USING (editor, second)
            UNION ALL SELECT * EXCLUDE (copy) FROM numbered WHERE copy = 1 OR revision_id NOT NULL"""
    )
    if overlap is None:
        _refuse_bare_dates(db, sources)
