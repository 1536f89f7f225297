"""Counting the groups of the table `activity` by month and over the last year, in DuckDB.

With pseudonyms, the counts follow the threshold rule of statistical disclosure control: what too few people
did is moved to one pool. So the groups still add up to the whole, and none describes a person.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wikicast.community.groups.membership import assign_groups
from wikicast.community.groups.summary import (
    CHARTED_MONTHS,
    MIN_GROUP_PEOPLE,
    MIN_MONTH_PEOPLE,
    NO_GROUP,
    SMALL_GROUPS,
    GroupingYear,
    GroupYear,
    LastYear,
    fewest_for_half,
)
from wikicast.history.database import Database, first_row, open_database, view_files
from wikicast.history.details import extra_columns
from wikicast.history.readers.times import SECOND
from wikicast.io.files import PARTIAL, StrPath

_MAX_LISTED_GROUPS = 200


def _view_details(db: Database, details: StrPath | pa.Table, cutoff: int) -> None:
    """Create the view `details` of the edits before the cutoff, with each one's month number in UTC."""
    if isinstance(details, pa.Table):
        db.register("all_details", details)
    else:
        view_files(db, "all_details", [Path(details)])
    db.execute(
        f"""CREATE VIEW details AS
        SELECT *, epoch_us("timestamp") AS time,
            date_diff('month', TIMESTAMP '1970-01-01', make_timestamp(time)) AS month
        FROM all_details WHERE time < {cutoff * SECOND}"""
    )


def _pooled(source: str, *, keys: str, min_people: int, among: str = "true") -> str:
    """Build a query like `source` in which rows are pooled unless enough people share their `keys`.

    Only people with a row that meets the condition `among` count. A group that is called after an editor,
    such as a user page or a mentor's name, is pooled whatever its size.
    """
    person = r"lower(replace(regexp_replace(name, '^[^:]*:|/.*', '', 'g'), '_', ' '))"
    return f"""SELECT if(name = '{NO_GROUP}' OR is_shown, name, '{SMALL_GROUPS}') AS name, "user", month,
            sum(edits)::BIGINT AS edits, bool_or(is_first) AS is_first
        FROM ({source}) LEFT JOIN (
            SELECT {keys}, count(DISTINCT "user") >= {min_people}
                AND {person} NOT IN (SELECT lower(replace("user", '_', ' ')) FROM activity) AS is_shown
            FROM ({source}) WHERE {among} GROUP BY {keys}) USING ({keys})
        GROUP BY 1, 2, 3"""


def _by_month(db: Database, active_edits: int, pseudonyms: bool) -> pd.DataFrame:
    """Count the four measures for each group and month that has an edit."""
    rows = "FROM activity"
    if pseudonyms:
        rows = _pooled(rows, keys="name", min_people=MIN_GROUP_PEOPLE)
        rows = _pooled(rows, keys="name, month", min_people=MIN_MONTH_PEOPLE)
    query = f"""SELECT name AS "group", month, count(*) AS editors,
            count(*) FILTER (edits >= {active_edits}) AS active_editors,
            count(*) FILTER (is_first) AS newcomers, sum(edits)::BIGINT AS edits
        FROM ({rows}) GROUP BY name, month ORDER BY name, month"""
    return db.sql(query).to_arrow_table().to_pandas()


def _by_year(db: Database, year: LastYear, pseudonyms: bool) -> pd.DataFrame:
    """Count each group's year and the year before, busiest group first."""
    in_year = f"month >= {year.first}"
    rows = f"FROM activity WHERE month BETWEEN {year.first_before} AND {year.last}"
    if pseudonyms:
        rows = _pooled(rows, keys="name", min_people=MIN_GROUP_PEOPLE, among=in_year)
    query = f"""WITH people AS (
            SELECT name, sum(if({in_year}, edits, 0)) AS recent, sum(edits) - recent AS earlier,
                bool_or(is_first AND {in_year}) AS is_newcomer
            FROM ({rows}) GROUP BY name, "user"
        ), ranked AS (
            SELECT *, sum(recent) OVER (PARTITION BY name) AS total,
                sum(recent) OVER (PARTITION BY name ORDER BY recent DESC ROWS UNBOUNDED PRECEDING) - recent
                    AS by_busier_people
            FROM people
        ) SELECT name AS "group", sum(recent)::BIGINT AS edits, count(*) FILTER (recent > 0) AS editors,
            count(*) FILTER (is_newcomer) AS newcomers,
            count(*) FILTER (2 * by_busier_people < total) AS absence_factor,
            sum(earlier)::BIGINT AS edits_before, count(*) FILTER (earlier > 0) AS editors_before
        FROM ranked GROUP BY name ORDER BY edits DESC, edits_before DESC, name"""
    return db.sql(query).to_arrow_table().to_pandas()


def _group_years(
    years: pd.DataFrame, months: pd.DataFrame, year: LastYear, pseudonyms: bool
) -> Iterator[GroupYear]:
    """Describe the groups that were largest in either year."""
    size = years[["edits", "edits_before"]].max(axis=1)
    listed = years.loc[size.nlargest(_MAX_LISTED_GROUPS).index.sort_values()]
    charted = range(max(year.last - CHARTED_MONTHS + 1, months["month"].min()), year.last + 1)
    recent = months[months["group"].isin(listed["group"]) & (months["month"] >= charted.start)]
    edits = recent.set_index(["group", "month"])["edits"].to_dict()
    total = max(int(years["edits"].sum()), 1)
    for counts in listed.to_dict("records"):
        name = counts["group"]
        is_protected = pseudonyms and name not in (NO_GROUP, SMALL_GROUPS)
        if is_protected:
            counts["absence_factor"] = max(counts["absence_factor"], MIN_MONTH_PEOPLE)
        were_few = is_protected and 0 < counts["editors_before"] < MIN_GROUP_PEOPLE
        # The pool is chosen for being small now, so it would always seem to have shrunk.
        if not year.has_year_before or were_few or name == SMALL_GROUPS:
            counts |= {"edits_before": None, "editors_before": None}
        monthly = [edits.get((name, month), None if is_protected else 0) for month in charted]
        yield GroupYear.model_validate(
            counts | {"share": round(counts["edits"] / total, 4), "monthly_edits": monthly}
        )


def _grouping_year(
    db: Database, by: str, months: pd.DataFrame, year: LastYear, pseudonyms: bool
) -> GroupingYear:
    (sizes,) = first_row(
        db,
        f"""SELECT list(edits) FROM (SELECT sum(edits)::BIGINT AS edits FROM activity
        WHERE month BETWEEN {year.first} AND {year.last} AND name <> '{NO_GROUP}' GROUP BY name)""",
    )
    sizes = np.array(sizes or [], np.int64)
    years = _by_year(db, year, pseudonyms)
    groups = list(_group_years(years, months, year, pseudonyms))
    return GroupingYear(
        by=by,
        active_groups=len(sizes),
        grouped_edits=int(sizes.sum()),
        groups_for_half=fewest_for_half(sizes),
        groups=groups,
        unlisted_groups=len(years) - len(groups),
    )


def count_groupings(
    details: StrPath | pa.Table,
    by: Sequence[str],
    organisations: Mapping[str, str | None],
    *,
    cutoff: int,
    year: LastYear,
    active_edits: int,
    pseudonyms: bool,
) -> Iterator[tuple[pd.DataFrame, GroupingYear]]:
    """Yield, for each entry of `by`, its groups' measures by month number, and their last year."""
    beside = None if isinstance(details, pa.Table) else Path(details).parent
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=beside) as spill, open_database(Path(spill)) as db:
        _view_details(db, details, cutoff)
        for entry in by:
            assign_groups(db, entry, extra_columns(details), organisations)
            months = _by_month(db, active_edits, pseudonyms)
            yield months, _grouping_year(db, entry, months, year, pseudonyms)
