"""Small histories, and the forecast's stages in one process."""

from functools import cache

import pandas as pd
import pyarrow as pa

from wikicast.forecast.api import read_timeline
from wikicast.forecast.combine.solve import solve_ensemble
from wikicast.forecast.features.matrix import build_matrix
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.members.batches import Pool, train_batch
from wikicast.forecast.model import describe_model
from wikicast.forecast.outputs import forecast_table
from wikicast.forecast.prior.network import find_prior
from wikicast.forecast.settings import ForecastSettings
from wikicast.history.ingest import IngestOptions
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


class Fit:
    def __init__(self, folder, edits, blocks=None, cutoff=CUTOFF, seed=0, wanted=None, **settings):
        settings = ForecastSettings(**SMALL | settings)
        self.timeline = read_timeline(edits, cutoff, blocks=blocks)
        self.offsets = [folder / str(lag) for lag in settings.lags(0)]
        for path in self.offsets:
            draw_samples(self.timeline, int(path.name), settings.horizon_days).save(path)
        self.samples = draw_samples(self.timeline, 0, settings.horizon_days)
        prior = find_prior(settings.prior_in_use())
        options = settings.pick("method", "max_samples", "quitter_share")
        self.matrix = build_matrix(self.offsets, prior, seed=seed, wanted=wanted, **options)
        for batch in settings.batches():
            kind, first, last = batch.replace("-", "/").split("/")
            train_batch(self.matrix, kind, int(first), int(last), seed, folder / batch)
        self.pool = Pool([folder / batch for batch in settings.batches()], len(self.matrix))
        self.ensemble = solve_ensemble(self.matrix, self.pool, prior, **settings.pick("weights", "shrinkage"))
        reading = IngestOptions().model_dump(mode="json")
        self.model = describe_model(
            self.ensemble, self.matrix, self.timeline, 0, settings.horizon_days, reading
        )
        self.table = forecast_table(self.ensemble, self.samples, self.timeline.names())
