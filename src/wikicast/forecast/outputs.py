"""The forecast table: its columns, rounding and pseudonyms, and the files that it is written to."""

from pathlib import Path

import numpy as np
import pandas as pd

from wikicast.errors import WikicastError
from wikicast.forecast.herring.submission import submission_table
from wikicast.io.files import StrPath
from wikicast.io.frames import write_frame
from wikicast.io.spreadsheet import write_csv

COLUMNS = ("user", "edits", "p_active", "edits_low", "edits_high", "mean_edits", "p_drop")
DECIMALS = 4


def rounded(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Make a table of rounded forecast columns, in which no probability is exactly 0 or 1."""
    table = pd.DataFrame(columns).round(DECIMALS)
    probabilities = ["p_active", "p_drop", "p_regular"]
    table[probabilities] = table[probabilities].clip(10**-DECIMALS, 1 - 10**-DECIMALS)
    return table


def pseudonyms(table: pd.DataFrame) -> list[str]:
    """Name the rows Person 1, Person 2 and so on. A hash could be reversed with the wiki's list of users."""
    return [f"Person {rank}" for rank in range(1, len(table) + 1)]


def shareable(table: pd.DataFrame) -> pd.DataFrame:
    """Replace the names by their pseudonyms, if the table has any."""
    shown = table.assign(user=table.get("pseudonym", table["user"]))
    return shown.drop(columns="pseudonym", errors="ignore")


def write_forecast(path: StrPath, table: pd.DataFrame) -> None:
    """Write CSV or Parquet, by the file's ending. Only Parquet keeps the names beside any pseudonyms."""
    name = Path(path).name.lower()
    if name.endswith("submission.csv"):
        write_csv(path, [submission_table(table)])
    elif name.endswith(".csv"):
        write_csv(path, [shareable(table)])
    elif name.endswith(".parquet"):
        write_frame(path, table)
    else:
        raise WikicastError(
            f"{path}: a forecast is written as .csv or .parquet; give the file one of these endings"
        )
