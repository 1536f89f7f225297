"""Whom to contact: the people on the lists, with their reasons."""

import numpy as np
import pandas as pd

from wikicast.community.contacts.lists import LEAST_RISK, NEWCOMER, most_urgent_first
from wikicast.community.contacts.people import forecast_table
from wikicast.community.contacts.reasons import reasons
from wikicast.community.terms import Terms

_COLUMNS = (
    *("user", "group", "edits_at_risk", "last_edit", "edits_last_year", "edits_last_horizon"),
    *("p_drop", "p_active", "p_regular", "reasons", "new", "previous_group", "pseudonym"),
)


def described(people: pd.DataFrame, words: Terms) -> pd.DataFrame:
    """Add the `group` and `reasons` of assessed `people`, and give their `last_edit` as a date."""
    worrying = (people["p_drop"] >= LEAST_RISK) & (people["list"] != NEWCOMER)
    return people.assign(
        group=people["list"].astype("str").where(people["list"] != ""),
        last_edit=pd.array(np.datetime_as_string(people["last_edit"].to_numpy("datetime64[s]"), "D"), "str"),
        reasons=pd.array(reasons(people, worrying, words), "str"),
    )


def explained(people: pd.DataFrame, words: Terms) -> pd.DataFrame:
    """The forecast of assessed `people`, with what contacts.csv would say of each."""
    said = described(people, words)[["group", "edits_at_risk", "last_edit", "edits_last_year", "reasons"]]
    return forecast_table(people).assign(**said)


def contact_table(people: pd.DataFrame, words: Terms, before: pd.DataFrame | None = None) -> pd.DataFrame:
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
