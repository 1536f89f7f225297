"""The forecast's kernels beside their peers, on one core.

python benchmarks/forecast_kernels.py [--history FILE] [--trees 100] [--editors 56000]

The trees grow on the samples of a real history, MathOverflow by default. Their headline is the ratio to
LightGBM. The features are computed for a simulated community, which has every column.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from histories import HISTORIES
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from wikicast import Forecaster
from wikicast.forecast.api import read_timeline
from wikicast.forecast.features.assembly import SORT_KEYS
from wikicast.forecast.features.compute import compute_features
from wikicast.forecast.features.definition import COLUMNS, POSITION, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import bin_features, find_edges
from wikicast.forecast.features.log_features import log_scale
from wikicast.forecast.features.sample_index import STATISTICS_ROWS, random_subset
from wikicast.forecast.features.samples import ACTIVE_DAYS, draw_samples, edits_in
from wikicast.forecast.models import trees
from wikicast.forecast.timeline.record import DAY
from wikicast.history.ingest import ingest
from wikicast.history.simulate import write_simulated

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import forecast_oracle

SECONDS = Counter()


@contextmanager
def timed(name):
    start = time.process_time()
    yield
    SECONDS[name] += time.process_time() - start


def compare_features(folder, timeline):
    edits, blocks = (pd.read_parquet(folder / f"{name}.parquet") for name in ("edits", "blocks"))
    # Whole numbers are the quickest keys for pandas.
    names = pd.Index(timeline.names())
    edits, blocks = (table.assign(user=names.get_indexer(table["user"])) for table in (edits, blocks))
    compute_features(timeline, np.arange(1), timeline.cutoff)
    for end in range(timeline.cutoff - 153 * DAY, timeline.cutoff - 1100 * DAY, -300 * DAY):
        with timed("features: pandas"):
            expected = forecast_oracle.published(edits, blocks, pd.Timestamp(end, unit="s", tz="UTC"))
        with timed("features: wikicast"):
            editors = np.flatnonzero(edits_in(timeline, end - ACTIVE_DAYS * DAY, end))
            found = compute_features(timeline, editors, end, published_only=True)
        # The peer does not join blocks that follow one another, which the last two columns need.
        same = list(COLUMNS[: PUBLISHED_COUNT - 2])
        np.testing.assert_allclose(found[: len(same)].T, expected[same], rtol=1e-4, atol=1e-6)
    ours, theirs = SECONDS["features: wikicast"], SECONDS["features: pandas"]
    print(f"{len(edits):,} edits, 4 offsets: {ours:.2f} s, pandas {theirs:.2f} s, {theirs / ours:.1f}x")


def compare_trees(forecaster, count):
    matrix, plan = forecaster.fit_.matrix, forecaster.settings.forecast
    columns = [POSITION[column] for column in matrix.encoder.columns]
    offsets = [draw_samples(forecaster.timeline_, lag, plan.horizon_days) for lag in plan.lags(0)]
    order = np.lexsort(np.hstack([log_scale(samples)[SORT_KEYS] for samples in offsets]))
    assert (np.concatenate([samples.future for samples in offsets])[order] == matrix.future).all()
    by_column = np.hstack([samples.features[columns] for samples in offsets]).take(order, 1)
    by_row, rng = np.ascontiguousarray(by_column.T), np.random.default_rng(0)
    subset = by_column.take(random_subset(len(order), STATISTICS_ROWS, rng), 1)
    with timed("wikicast"):
        bin_features(by_column, np.arange(len(columns)), np.array([*map(find_edges, subset)]))
    binning = SECONDS["wikicast"]
    options = {"num_threads": 1, "verbose": -1, "feature_pre_filter": False, "force_col_wise": True}
    with timed("LightGBM"):
        shared = lightgbm.Dataset(by_row, matrix.target, params=options).construct()
    errors = defaultdict(list)
    print(
        f"{len(matrix):,} x {len(columns)} samples: binning ({binning:.2f} s), fit and out-of-bag prediction"
    )
    for number in range(count):
        with timed("wikicast"):
            tree, _, hyperparameters = trees.train(matrix, np.random.default_rng([0, number]))
            held_out = trees.predict_held_out(tree, matrix, np.random.default_rng([0, number]))
        bag, rest = np.flatnonzero(np.isnan(held_out)), np.flatnonzero(~np.isnan(held_out))
        forecasts = {"wikicast": held_out[rest]}
        with timed("scikit-learn"):
            tree = DecisionTreeRegressor(
                max_features=hyperparameters["features_per_node"],
                min_samples_split=hyperparameters["node_size"] + 1,
                random_state=0,
            )
            tree.fit(by_column[:, bag].T, matrix.target[bag])
            forecasts["scikit-learn"] = tree.predict(by_row)[rest]
        # It has no node size, so it grows as many leaves as scikit-learn did.
        shape = {"num_leaves": max(2, min(tree.get_n_leaves(), 131_072)), "min_data_in_leaf": 1}
        shape["feature_fraction_bynode"] = hyperparameters["features_per_node"] / len(columns)
        with timed("LightGBM"):
            booster = lightgbm.train(options | shape | {"learning_rate": 1}, shared.subset(bag.tolist()), 1)
            forecasts["LightGBM"] = booster.predict(by_row, num_threads=1)[rest]
        for name, forecast in forecasts.items():
            errors[name].append(np.sqrt(np.mean((forecast - matrix.target[rest]) ** 2)))
    ratios = {name: SECONDS[name] / SECONDS["wikicast"] for name in sorted(errors, key=SECONDS.get)}
    print(f"{count} trees: {ratios['LightGBM']:.1f} times as fast as LightGBM")
    for name, ratio in ratios.items():
        print(f"  {name:13} {SECONDS[name]:7.2f} s {ratio:6.1f}x  mean RMSLE {np.mean(errors[name]):.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=Path, default=HISTORIES / "large/mathoverflow.parquet")
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--editors", type=int, default=56_000, help="of the simulated community")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        print(f"Times are CPU seconds. Trees, on {options.history.stem}:")
        forecaster = Forecaster(method="herring", trees=1, max_samples=10**7).fit(options.history)
        compare_trees(forecaster, options.trees)
        folder = Path(scratch)
        edits, blocks = folder / "simulated.parquet", folder / "blocks.csv"
        write_simulated(edits, blocks, options.editors)
        ingest(edits, folder, blocks=blocks)
        print("Features, on simulated data:")
        compare_features(folder, read_timeline(edits, blocks=blocks))


if __name__ == "__main__":
    main()
