"""The table in communities.csv."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from wikicast.community.index.rows import IndexRow
from wikicast.report.index.moves import moved

_COLUMNS = {
    **dict.fromkeys(["community", "status", "cutoff", "verdict"], "string"),
    **dict.fromkeys(["last", "value", "low", "high", "p_growth", "trend"], "float64"),
    "newcomers": "Int64",
    "newcomer_retention": "float64",
    **dict.fromkeys(["absence_factor", "elephant_factor"], "Int64"),
    "last_edit": "string",
    "days_behind": "Int64",
    **dict.fromkeys(["previous_cutoff", "moved", "caution", "cause", "report"], "string"),
    **dict.fromkeys(["report_is_current", "simulated"], "boolean"),
}


def _cells(row: IndexRow) -> dict[str, Any]:
    cells = (row.figures.model_dump() if row.figures else {}) | {
        "community": row.name,
        "status": row.status,
        "cutoff": row.cutoff,
        "last_edit": row.last_edit and row.last_edit.isoformat(),
        "days_behind": row.days_behind,
        "caution": row.caution or None,
        "cause": row.cause or None,
        "simulated": row.simulated,
    }
    if row.previous:
        cells["previous_cutoff"] = row.previous.cutoff
    if row.previous and row.figures:
        cells["moved"] = moved(row.previous, row.figures) or None
    if row.report:
        cells["report"], cells["report_is_current"] = row.report
    return cells


def index_table(rows: Sequence[IndexRow]) -> pd.DataFrame:
    """Build the rows of communities.csv. A community that is not "ok" has no figures."""
    return pd.DataFrame(list(map(_cells, rows)), columns=list(_COLUMNS)).astype(_COLUMNS)
