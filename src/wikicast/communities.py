"""Setting many communities side by side from Python, as the workflow's target `outlook` does."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from wikicast.community.index.rows import IndexRow, ReportLink, ranked
from wikicast.config import check_community_name
from wikicast.each import Entry, expand_each
from wikicast.errors import StaleHistoryError, WikicastError
from wikicast.forecast.estimator import Forecaster
from wikicast.io.files import StrPath
from wikicast.report.index.build import failed_row, measured_row, write_index
from wikicast.report.index.table import index_table
from wikicast.runtime.jobs import NOTICE, JobFailure, log, progress
from wikicast.runtime.settings import plain_value

_STORE = "index.json"


def _entries(communities: Any) -> dict[str, Entry]:
    """Convert the argument of `compare_communities` to a mapping from each name to its settings."""
    if not isinstance(communities, Mapping):
        if not isinstance(communities, str | os.PathLike | list | tuple):
            raise WikicastError("compare_communities: give a glob, a list of paths, or a dict by name")
        communities = {"unmatched": {"history": communities, "each": True}}
    entries = {}
    for name, given in communities.items():
        entry = dict(given) if isinstance(given, Mapping) else {"history": given}
        if entry.get("history") is None:
            raise WikicastError(f"compare_communities: {name} has no `history`; give a path or a DataFrame")
        entries[str(name)] = entry | {"history": plain_value(entry["history"])}
    try:
        return {check_community_name(name): entry for name, entry in expand_each(entries).items()}
    except ValueError as error:
        raise WikicastError(f"compare_communities: {error}") from None


def _row(name: str, forecaster: Forecaster, history: Any, folder: Path | None) -> IndexRow:
    """Read one community, and write its report if there is a folder. A failure gives a row too."""
    try:
        community = forecaster.read(history).community_
        groups = community.groups.summary
        row = measured_row(name, community.history, community.monthly, community.outlook, groups)
        if folder is None:
            return row
        report = ReportLink(f"{name}/outlook.html", is_current=True)
        forecaster.report(folder / report.path, name=name, files=True)
        return replace(row, report=report)
    except Exception as error:  # as in the workflow, no failure of one community stops the others
        is_expected = isinstance(error, WikicastError | OSError)
        cause = str(error) if is_expected else f"{type(error).__name__}: {error}"
        log.log(NOTICE, "%s has no result: %s", name, cause, exc_info=not is_expected)
        failure, settings = JobFailure(cause, isinstance(error, StaleHistoryError)), forecaster.settings
        return failed_row(name, failure, settings.fit.cutoff, simulated=settings.history.simulated)


def compare_communities(communities: Any, folder: StrPath | None = None, **settings: Any) -> pd.DataFrame:
    """Set the outlook and the health of many communities side by side. No per-editor model is trained.

    A community that fails stops no other: its row has the status "failed" or "stale", and the cause.

    Parameters
    ----------
    communities : str, path, list or dict
        A glob or a list, with a community for each match. Or a dict from each name to a history (anything
        that `Forecaster.fit` takes) or to a dict of settings, like `communities` in a config.
    folder : path, optional
        Write index.html, communities.csv and each community's report here. The folder also keeps the figures,
        in index.json, so that the next call can tell what moved.
    **settings
        Keywords of `Forecaster`, such as `cutoff` or `bots`, for every community that does not set its own.

    Returns
    -------
    DataFrame
        The rows of communities.csv: failures first, and then by rising chance of growth.

    Examples
    --------
    >>> from wikicast import compare_communities
    >>> table = compare_communities("wikis/*.csv", "overview", cutoff="2024-01-01")
    >>> table[table["verdict"] == "Down"]
    """
    entries, place = _entries(communities), None if folder is None else Path(folder)
    # A mistake in any setting is reported before any history is read.
    forecasters = {name: Forecaster(**settings | entry) for name, entry in entries.items()}
    rows = [
        _row(name, forecasters.pop(name), entries[name]["history"], place)
        for name in progress(entries, "communities")
    ]
    return index_table(ranked(rows)) if place is None else write_index(place, rows, place / _STORE)
