"""The outlook's cases, and what happened in them."""

import pandas as pd
from histories import HISTORIES

PATHS = {path.stem: path for path in sorted(HISTORIES.rglob("*.parquet"))}
MEASURES = ["editors", "active_editors", "newcomers", "edits"]


def read_outlook_cases():
    """The cases of both outlook-cases.csv files, with their peers' errors."""
    files = sorted(HISTORIES.rglob("outlook-cases.csv"))
    return pd.concat(map(pd.read_csv, files), ignore_index=True)


def monthly_counts(edits, active_edits=5):
    """The four measures by month, and three more series. Counted from the source, and not by wikicast."""
    times = edits["timestamp"].dt.tz_localize(None)
    by_editor = times.dt.floor("D").groupby([times.dt.to_period("M"), edits["user"]])
    counts = by_editor.size()
    is_new = ~counts.index.get_level_values("user").duplicated()
    columns = dict(zip(MEASURES, (counts > 0, counts >= active_edits, is_new, counts), strict=True))
    table = pd.DataFrame(columns | {"known_editors": ~is_new, "active_days": by_editor.nunique()})
    table = table.groupby(level=0).sum()
    table["edits_without_busiest"] = table["edits"] - counts.groupby(level=0).max()
    return table.reindex(pd.period_range(table.index[0], table.index[-1]), fill_value=0)


def development_histories():
    """The histories that the model's form was chosen on: every second one of each size, and two more."""
    large = [name for name in sorted(PATHS) if is_large(name)]
    small = [name for name in sorted(PATHS) if not is_large(name)]
    return {*large[::2], *small[::2], "tldr", "freebooks"}


def is_large(name):
    return PATHS[name].parent.name == "large"
