"""The table of whom to contact: the people on the lists, with their reasons."""

import numpy as np
import pandas as pd

from wikicast.community.contacts.people import forecast_table
from wikicast.community.contacts.reasons import reasons
from wikicast.community.terms import CommunityTerms
from wikicast.forecast.contact_lists.lists import MIN_P_DROP, NEWCOMER, most_urgent_first

_COLUMNS = (
    *("user", "group", "edits_at_risk", "last_edit", "edits_last_year", "edits_last_horizon"),
    *("p_drop", "p_active", "p_regular", "reasons", "new", "previous_group", "pseudonym"),
)


def with_reasons(people: pd.DataFrame, terms: CommunityTerms) -> pd.DataFrame:
    """Add `group` and `reasons` to the result of `assess`, and format `last_edit` as a date."""
    is_at_risk = (people["p_drop"] >= MIN_P_DROP) & (people["list"] != NEWCOMER)
    return people.assign(
        group=people["list"].astype("str").where(people["list"] != ""),
        last_edit=pd.array(np.datetime_as_string(people["last_edit"].to_numpy("datetime64[s]"), "D"), "str"),
        reasons=pd.array(reasons(people, is_at_risk, terms), "str"),
    )


def explained(people: pd.DataFrame, terms: CommunityTerms) -> pd.DataFrame:
    """Return the forecast table with each person's list and reasons, from the result of `assess`."""
    columns = ["group", "edits_at_risk", "last_edit", "edits_last_year", "reasons"]
    return forecast_table(people).assign(**with_reasons(people, terms)[columns])


def contact_table(
    people: pd.DataFrame, terms: CommunityTerms, before: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Build the rows of contacts.parquet. `before` holds the people of the previous forecast, if any.

    `attrs["left"]` then maps the name of everyone who has left the lists to their list, most urgent first.
    """
    listed = most_urgent_first(people).reset_index(drop=True)
    earlier_lists = most_urgent_first(people[:0] if before is None else before).set_index("user")["list"]
    previous = listed["user"].map(earlier_lists).astype("str")
    table = with_reasons(listed, terms).assign(
        new=previous.isna().astype("boolean").mask(np.full(len(listed), before is None)),
        previous_group=previous,
    )
    table = table.filter(_COLUMNS)
    table.attrs["left"] = earlier_lists[~earlier_lists.index.isin(listed["user"])].to_dict()
    return table
