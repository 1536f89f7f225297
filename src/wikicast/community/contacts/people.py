"""Each editor's forecast, joined to their activity record and contact list."""

import numpy as np
import pandas as pd

from wikicast.forecast.contact_lists.lists import with_lists
from wikicast.forecast.contact_lists.records import records, with_shares
from wikicast.forecast.features.samples import draw_blocks
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.outputs import COLUMNS, pseudonyms, rounded
from wikicast.forecast.timeline.editors import EditorList, check_chosen, choose_editors
from wikicast.forecast.timeline.record import Timeline
from wikicast.forecast.timeline.shards import AnyTimeline, each_name


def forecast_everyone(model: ForecastModel, timeline: Timeline) -> pd.DataFrame:
    """Forecast each active editor of a timeline or shard, in its order, and add their activity record."""
    blocks = draw_blocks(timeline, timeline.cutoff, model.horizon_days)
    everyone = pd.concat(
        (rounded(model.ensemble.forecast(samples)).join(records(timeline, samples)) for samples in blocks),
        ignore_index=True,
    )
    names = timeline.names()[everyone["editor"] - timeline.first_editor]
    return everyone.assign(user=pd.array(names, dtype="str"))


def assess(
    everyone: pd.DataFrame,
    timeline: AnyTimeline,
    horizon_days: int,
    editors: EditorList = None,
    *,
    anonymous: bool = False,
    reverted: pd.Series | None = None,
) -> pd.DataFrame:
    """Select the `editors` to report on, sort them by forecast, and assign their contact lists.

    `everyone` comes from `forecast_everyone`. Only newcomers keep a `p_regular`. `anonymous` adds a
    `pseudonym` column. `reverted` comes from `reverted_edits`.
    `attrs["inactive"]` names the requested editors who get no forecast.
    """
    chosen = choose_editors(each_name(timeline), everyone["editor"].to_numpy(), editors)
    check_chosen(chosen, editors)
    sort_keys = everyone[["edits", "user"]].iloc[chosen.rows]
    order = sort_keys.sort_values(["edits", "user"], ascending=[False, True]).index
    people = with_shares(everyone).take(order).reset_index(drop=True)
    people["p_regular"] = people["p_regular"].where(people["is_newcomer"], np.nan)
    if anonymous:
        people["pseudonym"] = pseudonyms(people)
    people["reverted_last_year"] = (
        0 if reverted is None else people["user"].map(reverted).fillna(0).astype(int)
    )
    people = with_lists(people, horizon_days, reverted=people["reverted_last_year"])
    people.attrs["inactive"] = chosen.inactive
    return people


def forecast_table(people: pd.DataFrame) -> pd.DataFrame:
    """Select the columns of forecast.parquet from the result of `assess`."""
    return people.filter([*COLUMNS, "pseudonym"])
