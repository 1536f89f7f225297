"""The forecast as a table, and as files."""

from pathlib import Path

import numpy as np
import pandas as pd

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.frames import write_frame
from wikicast.io.spreadsheet import write_csv

COLUMNS = ("user", "edits", "p_active", "edits_low", "edits_high", "mean_edits", "p_drop")
DECIMALS = 4


def rounded(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    table = pd.DataFrame(columns).round(DECIMALS)
    # Nothing is certain, whatever rounding says.
    chances = ["p_active", "p_drop", "p_regular"]
    table[chances] = table[chances].clip(10**-DECIMALS, 1 - 10**-DECIMALS)
    return table


def pseudonyms(table: pd.DataFrame) -> list[str]:
    """Numbers by rank. Anyone with the wiki's list of users could reverse a hash of the name."""
    return [f"Person {rank}" for rank in range(1, len(table) + 1)]


def shareable(table: pd.DataFrame) -> pd.DataFrame:
    """The rows under their pseudonyms, if they have any."""
    shown = table.assign(user=table.get("pseudonym", table["user"]))
    return shown.drop(columns="pseudonym", errors="ignore")


def write_forecast(path: StrPath, table: pd.DataFrame) -> None:
    """Write CSV or Parquet, as the name says. Only Parquet keeps the key to any pseudonyms."""
    name = Path(path).name.lower()
    if name.endswith("submission.csv"):
        # The contest wants a row for every editor on its list.
        users = [*table["user"], *table.attrs["inactive"]]
        solution = table["edits"].reindex(range(len(users)), fill_value=0)
        write_csv(path, [pd.DataFrame({"user_id": users, "solution": solution})])
    elif name.endswith(".csv"):
        write_csv(path, [shareable(table)])
    elif name.endswith(".parquet"):
        write_frame(path, table)
    else:
        raise WikicastError(
            f"{path}: a forecast is written as .csv or .parquet; give the file one of these endings"
        )
