"""Whom to contact: the forecast joined to each person's record, and contacts.csv."""

import numpy as np
import pandas as pd

from wikicast.forecast.community.lists import LEAST_RISK, NEWCOMER, most_urgent_first, with_lists
from wikicast.forecast.community.reasons import reasons
from wikicast.forecast.community.records import records
from wikicast.forecast.community.words import Words, words_of
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.model import Model
from wikicast.forecast.outputs import rounded
from wikicast.forecast.timeline.record import Timeline

_COLUMNS = (
    *("user", "group", "edits_at_risk", "last_edit", "edits_last_year", "edits_last_horizon"),
    *("p_drop", "p_active", "p_regular", "reasons", "new", "previous_group", "pseudonym"),
)


def assess(forecast: pd.DataFrame, model: Model, timeline: Timeline) -> pd.DataFrame:
    """The rows of `forecast`, with each person's record and list, and a newcomer's `p_regular`."""
    samples = draw_samples(timeline, 0, model.horizon_days)
    rows = pd.Index(timeline.names()[samples.editors]).get_indexer(forecast["user"])
    people = forecast.join(records(timeline, samples, rows)).assign(p_regular=np.nan)
    is_new = people["is_newcomer"].to_numpy()
    people.loc[is_new, "p_regular"] = rounded(model.ensemble.forecast(samples, rows[is_new]))[
        "p_regular"
    ].array
    return with_lists(people, model.horizon_days)


def described(people: pd.DataFrame, words: Words) -> pd.DataFrame:
    """Add the `group` and `reasons` of assessed `people`, and give their `last_edit` as a date."""
    worrying = (people["p_drop"] >= LEAST_RISK) & (people["list"] != NEWCOMER)
    return people.assign(
        group=people["list"].astype("str").where(people["list"] != ""),
        last_edit=pd.array(np.datetime_as_string(people["last_edit"].to_numpy("datetime64[s]"), "D"), "str"),
        reasons=pd.array(reasons(people, worrying, words), "str"),
    )


def explained(forecast: pd.DataFrame, model: Model, timeline: Timeline) -> pd.DataFrame:
    """The rows of `forecast`, with what contacts.csv would say of each person."""
    people = described(assess(forecast, model, timeline), words_of(timeline))
    return forecast.assign(**people[["group", "edits_at_risk", "last_edit", "edits_last_year", "reasons"]])


def contact_table(people: pd.DataFrame, words: Words, before: pd.DataFrame | None = None) -> pd.DataFrame:
    """The rows of contacts.parquet. `before` holds the people of the previous forecast, if there was one."""
    listed = most_urgent_first(people).reset_index(drop=True)
    previous = pd.Series(None, listed.index, "str")
    if before is not None:
        previous = listed["user"].map(most_urgent_first(before).set_index("user")["list"]).astype("str")
    table = described(listed, words).assign(
        new=previous.isna().astype("boolean").mask(np.full(len(listed), before is None)),
        previous_group=previous,
    )
    return table.filter(_COLUMNS)


def shareable(contacts: pd.DataFrame) -> pd.DataFrame:
    """The rows of contacts.csv: under their pseudonyms, if they have any."""
    shown = contacts.assign(user=contacts.get("pseudonym", contacts["user"]))
    return shown.drop(columns="pseudonym", errors="ignore")
