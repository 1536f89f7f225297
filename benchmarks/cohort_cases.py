"""What the benchmarks of cohorts and newcomers share: the real histories as timelines, in two halves."""

import tempfile
import zlib

import numpy as np
from histories import HISTORIES

from wikicast.forecast.timeline.cutoff import cut_timeline
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.history.ingest import ingest
from wikicast.history.summary import SUMMARY, HistorySummary
from wikicast.stats.bootstrap import resample

HALVES = ("tuning", "test")


def timelines(folder, half):
    """Yield the name, timeline and a random generator of every second history, in the order of paths."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(HISTORIES.rglob("*.parquet"))[HALVES.index(half) :: 2]:
        cached = folder / f"{path.stem}.npz"
        if not cached.exists():
            with tempfile.TemporaryDirectory() as ingested:
                ingest(path, ingested)
                last = HistorySummary.load(f"{ingested}/{SUMMARY}").activity_end
                cut_timeline(ingested, int(last.timestamp()) // DAY * DAY).save(cached)
        yield path.stem, Timeline.load(cached), np.random.default_rng(zlib.crc32(path.name.encode()))


def mean_with_interval(values, histories):
    """Format a share with its 95% interval, which comes from resampling whole histories."""
    names, history = np.unique(histories, return_inverse=True)
    means = resample(lambda counts: np.average(values, weights=counts[history]), len(names), 500, 0)
    return "{:.1%} ({:.0%} to {:.0%})".format(np.mean(values), *np.quantile(means, [0.025, 0.975]))
