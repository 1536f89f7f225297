"""Communities that edit at a steady rate, and ways to damage their histories."""

import numpy as np
import pandas as pd
from forecast_support import CUTOFF, DAY, edits_at


def community(days=900, a_day=4.0, seed=0, people=40):
    """Edits at random times by random people, the last of them a second before CUTOFF."""
    rng = np.random.default_rng(seed)
    ago = np.append(rng.integers(1, days * 86_400, int(days * a_day)), 1)
    users = [f"E{number}" for number in rng.integers(people, size=len(ago))]
    return pd.DataFrame({"user": users, "timestamp": CUTOFF - pd.to_timedelta(ago, unit="s")})


def plus(edits, **moments):
    return pd.concat([edits, edits_at(**moments)])


def without(edits, oldest, newest):
    """Drop the edits from `oldest` to `newest` days before CUTOFF."""
    return edits[~edits["timestamp"].between(CUTOFF - oldest * DAY, CUTOFF - newest * DAY, "left")]
