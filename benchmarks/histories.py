"""What the accuracy benchmarks share: the real histories, and priors that leave one out."""

from pathlib import Path

import numpy as np

from wikicast.forecast.api import read_timeline
from wikicast.forecast.prior.training import draw_lessons, train_prior

HISTORIES = Path(__file__).parents[2] / "shared" / "histories"
HORIZON_DAYS = 153


def priors_without(names, folder):
    """For each name, the path of a prior learnt from all the other histories."""
    paths = {name: folder / "priors" / f"without-{name}.json" for name in names}
    if missing := [name for name, path in paths.items() if not path.exists()]:
        lessons = {
            path.stem: draw_lessons(read_timeline(path), 0) for path in sorted(HISTORIES.glob("*.parquet"))
        }
        for name in missing:
            train_prior({other: rows for other, rows in lessons.items() if other != name}, 0).save(
                paths[name]
            )
    return paths


def rmsle(edits, actual):
    return np.sqrt(np.mean((np.log1p(edits) - np.log1p(actual)) ** 2))


def geometric_mean(ratios):
    return np.exp(np.mean(np.log(ratios)))
