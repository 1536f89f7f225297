"""The submission format of the 2011 Wikipedia Participation Challenge."""

import pandas as pd


def submission_table(forecast: pd.DataFrame) -> pd.DataFrame:
    """Convert a forecast to `user_id,solution`. Listed editors who got no forecast have a row with 0."""
    users = [*forecast["user"], *forecast.attrs["inactive"]]
    solution = forecast["edits"].reindex(range(len(users)), fill_value=0)
    return pd.DataFrame({"user_id": users, "solution": solution})
