"""The forecast as a table, and as files."""

from pathlib import Path

import numpy as np
import pandas as pd

from wikicast.errors import WikicastError
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.editors import Listed, check_chosen, choose_editors
from wikicast.forecast.timeline.record import Timeline
from wikicast.io.files import StrPath, atomic
from wikicast.io.spreadsheet import write_csv

DECIMALS = 4


def rounded(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    table = pd.DataFrame(columns).round(DECIMALS)
    # Nothing is certain, whatever rounding says.
    chances = ["p_active", "p_drop", "p_regular"]
    table[chances] = table[chances].clip(10**-DECIMALS, 1 - 10**-DECIMALS)
    return table


def forecast_table(model: Model, timeline: Timeline, editors: Listed = None) -> pd.DataFrame:
    """A row per editor, busiest first. `attrs["inactive"]` names the listed `editors` who get none."""
    samples, names = draw_samples(timeline, 0, model.horizon_days), timeline.names()
    chosen = choose_editors(names, samples.editors, editors)
    check_chosen(chosen, editors)
    users = pd.array(names[samples.editors[chosen.rows]], dtype="str")
    table = rounded(model.ensemble.forecast(samples, chosen.rows)).drop(columns="p_regular")
    table.insert(0, "user", users)
    table = table.sort_values(["edits", "user"], ascending=[False, True], ignore_index=True)
    table.attrs["inactive"] = chosen.inactive
    return table


def pseudonyms(table: pd.DataFrame) -> list[str]:
    """Numbers by rank. Anyone with the wiki's list of users could reverse a hash of the name."""
    return [f"Person {rank}" for rank in range(1, len(table) + 1)]


def write_forecast(path: StrPath, table: pd.DataFrame, *, anonymous: bool = False) -> None:
    """Write CSV or Parquet, as the name says. With `anonymous`, Parquet keeps the key to the pseudonyms."""
    name = Path(path).name.lower()
    if name.endswith("submission.csv"):
        # The contest wants a row for every editor on its list.
        users = [*table["user"], *table.attrs["inactive"]]
        solution = table["edits"].reindex(range(len(users)), fill_value=0)
        write_csv(path, [pd.DataFrame({"user_id": users, "solution": solution})])
    elif name.endswith(".csv"):
        write_csv(path, [table.assign(user=pseudonyms(table)) if anonymous else table])
    elif name.endswith(".parquet"):
        with atomic(path) as draft:
            (table.assign(pseudonym=pseudonyms(table)) if anonymous else table).to_parquet(draft, index=False)
    else:
        raise WikicastError(
            f"{path}: a forecast is written as .csv or .parquet; give the file one of these endings"
        )
