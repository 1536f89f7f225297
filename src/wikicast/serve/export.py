"""Exporting decisions: a row for each document, in the columns of a training file."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from wikicast.corpus.feedback.latest import LatestDecisions
from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.io.files import write_text
from wikicast.io.spreadsheet import write_csv
from wikicast.tagging.outputs import list_cell

_COLUMNS = ["id", "text", "labels", "names", "time", "reviewer"]


def write_decisions(path: Path, feedback: FeedbackStore, names: Callable[[list[str]], list[str]]) -> None:
    """Write the decisions that count, oldest first, as CSV or JSON Lines by the file's ending."""
    decisions = sorted(LatestDecisions(feedback.decisions()).excluding())
    texts = feedback.texts(decisions)
    rows: list[tuple] = [
        (one.id, texts[one.number], one.labels, names(one.labels), one.time, one.reviewer or "")
        for one in decisions
    ]
    if path.suffix == ".csv":
        write_csv(path, [pd.DataFrame([list(map(list_cell, row)) for row in rows], columns=_COLUMNS)])
    else:
        write_text(path, "".join(json.dumps(dict(zip(_COLUMNS, row, strict=True))) + "\n" for row in rows))
