"""Everyone's forecast, joined to their record."""

import numpy as np
import pandas as pd

from wikicast.community.contacts.lists import with_lists
from wikicast.community.contacts.records import records, with_shares
from wikicast.forecast.features.samples import draw_blocks
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.outputs import COLUMNS, pseudonyms, rounded
from wikicast.forecast.timeline.editors import Listed, check_chosen, choose_editors
from wikicast.forecast.timeline.record import Timeline
from wikicast.forecast.timeline.shards import AnyTimeline, each_name


def forecast_everyone(model: ForecastModel, timeline: Timeline) -> pd.DataFrame:
    """A row for each active editor of a timeline or a shard, in its order."""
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
    editors: Listed = None,
    *,
    anonymous: bool = False,
) -> pd.DataFrame:
    """The listed `editors`, busiest first, each with their list. Only newcomers have a `p_regular`.

    `attrs["inactive"]` names the listed editors who get no forecast.
    """
    chosen = choose_editors(each_name(timeline), everyone["editor"].to_numpy(), editors)
    check_chosen(chosen, editors)
    order = (
        everyone[["edits", "user"]].iloc[chosen.rows].sort_values(["edits", "user"], ascending=[False, True])
    )
    people = with_shares(everyone).take(order.index).reset_index(drop=True)
    people["p_regular"] = people["p_regular"].where(people["is_newcomer"], np.nan)
    if anonymous:
        people["pseudonym"] = pseudonyms(people)
    people = with_lists(people, horizon_days)
    people.attrs["inactive"] = chosen.inactive
    return people


def forecast_table(people: pd.DataFrame) -> pd.DataFrame:
    """The rows of forecast.parquet, from assessed `people`."""
    return people.filter([*COLUMNS, "pseudonym"])
