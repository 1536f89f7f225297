"""Small histories, and quick forecasts of them."""

from dataclasses import MISSING, fields
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from wikicast import Forecaster
from wikicast.forecast.timeline.record import Timeline
from wikicast.history.simulate import simulate

CUTOFF = pd.Timestamp("2024-06-01", tz="UTC")
DAY, SECOND = pd.Timedelta(days=1), pd.Timedelta(seconds=1)
SMALL = {"offsets": 3, "trees": 6, "boosters": 1, "smooth_models": 1}


@cache
def simulated(editors=400, seed=0):
    """Edits and blocks, as DataFrames."""
    return tuple(
        pa.concat_tables(tables).to_pandas() for tables in zip(*simulate(editors, seed=seed), strict=True)
    )


def edits_at(**moments):
    """A history from each user's times."""
    return pd.DataFrame(
        [(user, time) for user, times in moments.items() for time in times], columns=["user", "timestamp"]
    )


def timeline_of(edits, cutoff):
    """Only who edited when, without the time that reading takes, or its guards."""
    edits = edits[edits["timestamp"] < cutoff].sort_values(["user", "timestamp"])
    unused = dict.fromkeys(field.name for field in fields(Timeline) if field.default is MISSING)
    starts = np.r_[0, edits.groupby("user").size().cumsum()]
    times = edits["timestamp"].dt.as_unit("s").astype("int64").to_numpy()
    return Timeline(**unused | {"cutoff": int(cutoff.timestamp()), "starts": starts, "times": times})


def with_another_future(edits, blocks):
    """Everything from the cutoff on is changed, and the rows are shuffled."""
    later = edits["timestamp"] >= CUTOFF
    past, future = edits[~later], edits[later].iloc[::3]
    strangers = future.assign(user="A stranger", revision_id=future["revision_id"] + 10**8, timestamp=CUTOFF)
    edits = pd.concat([past, future.assign(timestamp=future["timestamp"] + DAY, namespace=2), strangers])
    blocks = blocks[blocks["start"] < CUTOFF]
    blocks = blocks.assign(end=blocks["end"].where(blocks["end"] < CUTOFF, CUTOFF + DAY))
    everyone = pd.DataFrame({"user": past["user"].dropna().unique(), "start": CUTOFF})
    return edits.sample(frac=1, random_state=0), pd.concat([blocks, everyone])


def fitted(edits, blocks=None, cutoff=CUTOFF, **settings):
    return Forecaster(**SMALL | settings).fit(edits, cutoff, blocks=blocks)


@cache
def fitted_on_simulated(**settings):
    """Shared between tests, which leave it as it is."""
    return fitted(*simulated(), **settings)
