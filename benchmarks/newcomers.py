"""Test `p_return` on real histories: its calibration, and its ranking against a sort by edits so far.

python benchmarks/newcomers.py FOLDER [--half test] [--cutoffs 12]

The constants in community/newcomers/returning.py were chosen on the tuning half. A history that the prior was
trained on is scored by a network that left it out. FOLDER keeps the histories as arrays.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from cohort_cases import HALVES, mean_with_interval, timelines
from histories import HORIZON_DAYS
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from wikicast.community.cohorts.scores import choose_network, score_people
from wikicast.community.newcomers.returning import (
    ARRIVAL_DAYS,
    arrivals_before,
    return_probability,
    score_earlier_arrivals,
)
from wikicast.forecast.features.samples import edits_in
from wikicast.forecast.timeline.record import DAY

MIN_HISTORY_DAYS = 90


def draw_cases(folder, half, cutoffs, days):
    """Yield the arrivals at random cutoffs, which lie 30 days apart or more, so that nobody counts twice."""
    for name, timeline, rng in timelines(folder, half):
        network = choose_network(timeline).network
        grid = np.arange(
            timeline.first // DAY + MIN_HISTORY_DAYS, timeline.cutoff // DAY - days, ARRIVAL_DAYS
        )
        for cutoff in (rng.permutation(grid)[:cutoffs] * DAY).tolist():
            if len(arrived := arrivals_before(timeline.spans[:, 0], cutoff)):
                facts = {"history": name, "cutoff": cutoff, "edits": edits_in(timeline, 0, cutoff, arrived)}
                scores = score_people(network, timeline, arrived, cutoff, days)
                yield facts, scores, score_earlier_arrivals(network, timeline, cutoff, days)


def predict(cases):
    return pd.concat(
        pd.DataFrame(facts | {"p": return_probability(scores, earlier), "back": scores.future > 0})
        for facts, scores, earlier in cases
    )


def calibration(people, bins):
    table = people.groupby(bins, observed=True).agg(
        people=("p", "size"), p=("p", "mean"), back=("back", "mean")
    )
    return table.assign(gap=table["back"] - table["p"])


def report(people):
    print(f"{len(people):,} newcomers of {people['history'].nunique()} histories")
    print(f"log loss {log_loss(people['back'], people['p']):.4f}")
    groupings = {
        "tenths of the people": pd.qcut(people["p"], 10),
        "fifths of the scale": pd.cut(people["p"], np.linspace(0, 1, 6)),
    }
    for name, bins in groupings.items():
        table = calibration(people, bins)
        mean_gap = np.average(table["gap"].abs(), weights=table["people"])
        print(f"{table.round(3)}\nby {name}: mean gap {mean_gap:.3f}, largest {table['gap'].abs().max():.3f}")
    gaps = calibration(people, "history").query("people >= 200")["gap"].abs()
    print(
        f"{len(gaps)} histories of 200+: median gap {gaps.median():.3f}, {(gaps <= 0.04).sum()} within 0.04"
    )
    lists = pd.DataFrame(
        {"history": history, "people": len(rows)}
        | {by: roc_auc_score(rows["back"], rows[by]) for by in ("p", "edits")}
        for (history, _), rows in people.groupby(["history", "cutoff"])
        if rows["back"].nunique() == 2
    )
    areas = {by: round(float(np.average(lists[by], weights=lists["people"])), 3) for by in ("p", "edits")}
    print(f"area under the ROC curve within each of {len(lists)} lists, weighted by people: {areas}")
    means = lists.groupby("history")[["p", "edits"]].mean()
    print(
        f"higher than by edits in {mean_with_interval(means['p'] > means['edits'], means.index)} of histories"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--cutoffs", type=int, default=12, help="in each history")
    parser.add_argument("--days", type=int, default=HORIZON_DAYS)
    options = parser.parse_args()
    report(
        predict(draw_cases(options.folder, options.half, options.cutoffs, options.days)).reset_index(
            drop=True
        )
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
