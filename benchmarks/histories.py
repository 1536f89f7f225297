"""What the accuracy benchmarks share: the real histories, and what happened in them."""

from pathlib import Path

import numpy as np
import pandas as pd

HISTORIES = Path(__file__).parents[2] / "shared" / "histories"
HORIZON_DAYS = 153


def human_edits(path):
    edits = pd.read_parquet(path, columns=["user", "timestamp", "is_bot", "is_anonymous"])
    return edits[~(edits["is_bot"].fillna(False) | edits["is_anonymous"].fillna(False))]


def actual_edits(edits, cutoff):
    """In the horizon, by each editor of the year before. Counted from the source, and not by wikicast."""
    days = (edits["timestamp"] - pd.to_datetime(cutoff, utc=True)) / pd.Timedelta(days=1)
    known = edits.loc[days.between(-365, 0, inclusive="left"), "user"].unique()
    counts = edits.loc[days.between(0, HORIZON_DAYS, inclusive="left"), "user"].value_counts()
    return counts.reindex(known, fill_value=0)


def rmsle(edits, actual):
    return np.sqrt(np.mean((np.log1p(edits) - np.log1p(actual)) ** 2))


def geometric_mean(ratios):
    return np.exp(np.mean(np.log(ratios)))
