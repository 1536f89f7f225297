"""Assigning each edit to one group, for an entry of `by`."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from wikicast.community.groups.organisations import organisation_of_cell, organisation_of_domain
from wikicast.community.groups.summary import AREA, NO_GROUP, ORGANISATION, SOURCE, grouping_kind
from wikicast.errors import WikicastError
from wikicast.history.database import Database, each_row, first_row
from wikicast.io.table_rows import plain_name

MAX_GROUPS = 100_000
# The SQL for the columns that the readers know, and so keep under these names whatever a table calls them.
_STANDARD_COLUMNS = {
    AREA: "area",
    SOURCE: "source",
    "page": "coalesce(title, page::VARCHAR)",
    **{
        name: f'"{name}"::VARCHAR'
        for name in ("user", "title", "namespace", "is_new", "is_minor", "is_auto", "is_reverted")
    },
}
_OWN_ORGANISATION = "coalesce(extra['organisation'], extra['organization'])"


def _is_organisation(by: str) -> bool:
    return grouping_kind(by) == ORGANISATION


def _has_values(db: Database, expression: str) -> bool:
    return bool(first_row(db, f"SELECT 1 FROM details WHERE {expression} IS NOT NULL"))


def _cell_expression(db: Database, by: str, extra_columns: Sequence[str]) -> str:
    """Return the SQL for an edit's value of `by`, or raise if the history has no such thing."""
    key = plain_name(by)
    if _is_organisation(by):
        if any(map(_is_organisation, extra_columns)) or _has_values(db, "email_domain"):
            return _OWN_ORGANISATION
        problem = "has neither e-mail addresses nor an `organisation` column"
    else:
        standard = {plain_name(name): sql for name, sql in _STANDARD_COLUMNS.items()}.get(key)
        if standard and _has_values(db, standard):
            return standard
        if key in extra_columns:
            return f"extra['{key}']"  # a plain name holds no quotation mark
        problem = "has no folders, namespaces or `area` column" if key == AREA else "has no such column"
    usable = [name for name, sql in _STANDARD_COLUMNS.items() if _has_values(db, sql)]
    usable += [ORGANISATION] if _has_values(db, "email_domain") else []
    listed = ", ".join(list(dict.fromkeys([*usable, *extra_columns]))[:30])
    raise WikicastError(f"by: {by}: this history {problem}; remove it from `by`, or use one of: {listed}")


def assign_groups(
    db: Database, by: str, extra_columns: Sequence[str], organisations: Mapping[str, str | None]
) -> None:
    """Create the table `activity` from the view `details`, with a row for each group, editor and month.

    Its columns are `name` (the group's), `user`, `month`, `edits`, and `is_first`, which marks the one
    row of each editor that holds their first edit in the community.
    """
    domain = "email_domain" if _is_organisation(by) else "NULL::VARCHAR"
    db.execute(
        f"""CREATE OR REPLACE TABLE cells AS
        SELECT {_cell_expression(db, by, extra_columns)} AS cell, {domain} AS domain, "user", month,
            count(*) AS edits, min(time) AS earliest
        FROM details GROUP BY ALL"""
    )
    (count,) = first_row(db, "SELECT count(*) FROM (SELECT DISTINCT cell, domain FROM cells)")
    if count > MAX_GROUPS:
        raise WikicastError(
            f"by: {by}: this makes {count:,} groups, and the limit is {MAX_GROUPS:,}; choose a column "
            "with fewer different values"
        )

    def group_name(cell: str | None, domain: str | None) -> str | None:
        if cell is not None:
            return organisation_of_cell(cell, organisations) if _is_organisation(by) else cell
        return domain and organisation_of_domain(domain, organisations)

    names = [
        {"cell": cell, "domain": domain, "name": group_name(cell, domain) or NO_GROUP}
        for cell, domain in each_row(db, "SELECT DISTINCT cell, domain FROM cells")
    ]
    schema = pa.schema(dict.fromkeys(["cell", "domain", "name"], pa.string()))
    db.register("group_names", pa.Table.from_pylist(names, schema))
    db.execute(
        """CREATE OR REPLACE TABLE activity AS
        SELECT name, "user", month, sum(edits)::BIGINT AS edits,
            row_number() OVER (PARTITION BY "user" ORDER BY min(earliest), name) = 1 AS is_first
        FROM cells JOIN group_names ON cells.cell IS NOT DISTINCT FROM group_names.cell
            AND cells.domain IS NOT DISTINCT FROM group_names.domain
        GROUP BY name, "user", month"""
    )
