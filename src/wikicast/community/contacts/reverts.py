"""Reverted edits, which keep vandals off the contact lists.

A source knows of reverts as of its export, which may be after the cutoff. So they stay out of the timeline:
no model and no backtest sees them.
"""

from datetime import UTC, datetime

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikicast.forecast.features.samples import ACTIVE_DAYS
from wikicast.forecast.timeline.record import DAY
from wikicast.io.files import StrPath


def reverted_edits(edit_table: StrPath, cutoff: int) -> pd.Series:
    """Count each user's reverted edits in the year before a cutoff (Unix seconds), from edits.parquet."""
    start, stop = (datetime.fromtimestamp(moment, UTC) for moment in (cutoff - ACTIVE_DAYS * DAY, cutoff))
    in_year = (pc.field("timestamp") >= start) & (pc.field("timestamp") < stop)
    reverted = pq.read_table(edit_table, columns=["user"], filters=pc.field("is_reverted") & in_year)
    return reverted["user"].to_pandas().value_counts()
