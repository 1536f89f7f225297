"""Breaking a community's measures down by group: groups.csv and groups.json."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from wikicast.community.groups.organisations import OrganisationNames, read_organisation_names
from wikicast.community.groups.summary import (
    ORGANISATION,
    GroupSummary,
    LastYear,
    grouping_kind,
    year_concentration,
)
from wikicast.community.periods import ACTIVE_EDITS, MEASURES, month_names
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath
from wikicast.io.spreadsheet import write_csv

COLUMN_TYPES = {"by": "str", "group": "str", "month": "str", **dict.fromkeys(MEASURES, "int64")}


class Breakdown(NamedTuple):
    """The rows of groups.csv, and the content of groups.json."""

    table: pd.DataFrame
    summary: GroupSummary

    def save(self, table: StrPath, summary: StrPath) -> None:
        """Write both files."""
        write_csv(table, [self.table])
        self.summary.save(summary)


def break_down(
    details: StrPath | pa.Table,
    timeline: AnyTimeline,
    by: str | Sequence[str] = (),
    *,
    organisations: OrganisationNames = None,
    active_edits: int = ACTIVE_EDITS,
    pseudonyms: bool = False,
) -> Breakdown:
    """Count the edits before a timeline's cutoff by group.

    Each edit is in one group for each entry of `by`, so the groups' edits and newcomers add up to the
    community's. An editor counts in every group in which they edited.

    Parameters
    ----------
    details : path or Table
        The history's edit_details.parquet, or its rows from `read_details`. It is read only if `by` is set.
    timeline : Timeline or ShardedTimeline
        Of the same history.
    by : str or list of str
        "organisation", "area", "source", or the name of a table's column.
    organisations : dict or path, optional
        Names for e-mail domains, or a table of `domain` and `organisation`.
    active_edits : int, default 5
        The edits in a group and month that make an active editor.
    pseudonyms : bool, default False
        Pool the groups and months that have so few people that they could identify one.
    """
    entries = list(dict.fromkeys([by] if isinstance(by, str) else by))
    year = LastYear.of(timeline)
    tables, groupings, elephant_factor = [pd.DataFrame(columns=list(COLUMN_TYPES))], [], None
    if entries:
        # This imports DuckDB, which most runs do not need here.
        from wikicast.community.groups.counts import count_groupings

        for months, grouping in count_groupings(
            details,
            entries,
            read_organisation_names(organisations),
            cutoff=timeline.cutoff,
            year=year,
            active_edits=active_edits,
            pseudonyms=pseudonyms,
        ):
            tables.append(months.assign(by=grouping.by, month=month_names(months["month"].to_numpy())))
            groupings.append(grouping)
            if grouping_kind(grouping.by) == ORGANISATION:
                elephant_factor = grouping.groups_for_half or None
    first_month, last_month = month_names(np.array([year.first, year.last])).tolist()
    summary = GroupSummary(
        first_month=first_month,
        last_month=last_month,
        pseudonyms=pseudonyms,
        concentration=year_concentration(timeline, year),
        elephant_factor=elephant_factor,
        groupings=groupings,
    )
    return Breakdown(pd.concat((table.astype(COLUMN_TYPES) for table in tables), ignore_index=True), summary)
