"""Test the cohorts' intervals on real histories, with cohorts to which nothing was done.

python benchmarks/cohorts.py FOLDER [--half test] [--cohorts 200] [--kinds random busiest ...]

The constants in community/cohorts/ were chosen on the tuning half. FOLDER keeps the histories as arrays.
Each cohort has a random history and date, and 10, 30 or 100 people, who are at most half of those eligible:

random       any who edited in the year before
busiest      those with the most edits in the last 30 days
surging      those whose last 30 days most exceed their year's pace
arrivals     10 or 30 whose first edit came in the 30 days after the date
anyone       any whose first edit came before the horizon's end: also those who left long ago
doubled      100 random people, whose edits in the horizon are then each made twice
doubled-busy the same for the 100 with the most edits in the year before
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cohort_cases import HALVES, mean_with_interval, timelines
from histories import HORIZON_DAYS
from threadpoolctl import threadpool_limits

from wikicast.community.cohorts.comparison import compare_members
from wikicast.community.cohorts.scores import choose_network
from wikicast.forecast.features.samples import edits_in
from wikicast.forecast.timeline.record import DAY, EDIT_FIELDS

KINDS = ("random", "busiest", "surging", "arrivals", "anyone", "doubled", "doubled-busy")
SIZES = (10, 30, 100)
# Hardly any history has 200 arrivals in a month.
KIND_SIZES = {"arrivals": (10, 30), "doubled": (100,), "doubled-busy": (100,)}
MIN_HISTORY_DAYS = 200


def choose_members(kind, timeline, start, days, size, rng):
    """Pick a cohort, or return None if too few are eligible."""
    year, month = (edits_in(timeline, start - back * DAY, start) for back in (365, 30))
    first, ties = timeline.spans[:, 0], rng.random(len(year))
    is_eligible, rank = {
        "busiest": (month > 0, month + ties),
        "surging": (month > 0, (month + ties) / (year + 12)),
        "arrivals": ((first >= start) & (first < start + min(30, days) * DAY), ties),
        "anyone": (first < start + days * DAY, ties),
        "doubled-busy": (year > 0, year + ties),
    }.get(kind, (year > 0, ties))
    eligible = np.flatnonzero(is_eligible)
    return np.sort(eligible[np.argsort(-rank[eligible])[:size]]) if len(eligible) >= 2 * size else None


def with_edits_doubled(timeline, members, start, stop):
    editor = np.repeat(np.arange(len(timeline.spans)), np.diff(timeline.starts))
    copies = 1 + (np.isin(editor, members) & (timeline.times >= start) & (timeline.times < stop))
    edits = {field: np.repeat(getattr(timeline, field), copies) for field in EDIT_FIELDS}
    return replace(timeline, starts=np.r_[0, np.cumsum(copies)][timeline.starts], **edits)


def draw_cohorts(histories, kind, count, days):
    """Yield a row for each cohort and measure, with the ends of its interval around zero."""
    rng, done = np.random.default_rng([KINDS.index(kind), days]), 0
    while done < count:
        name, timeline, network = histories[rng.integers(len(histories))]
        earliest, latest = timeline.first // DAY + MIN_HISTORY_DAYS, timeline.cutoff // DAY - days
        if earliest >= latest:
            continue
        start = int(rng.integers(earliest, latest)) * DAY
        sizes = KIND_SIZES.get(kind, SIZES)
        size = sizes[done % len(sizes)]
        if (members := choose_members(kind, timeline, start, days, size, rng)) is None:
            continue
        if kind.startswith("doubled"):
            timeline = with_edits_doubled(timeline, members, start, start + days * DAY)
        outcome = compare_members(network, timeline, members, start, days, seed=0)
        done += 1
        case = {"kind": kind, "history": name, "size": size}
        for measure in ("edits", "came_back" if kind == "arrivals" else "active"):
            if effect := getattr(outcome, measure):
                yield case | {"measure": measure} | dict(effect)
        if ratio := outcome.ratio:
            yield case | {"measure": "ratio", "low": ratio.low - 1, "high": ratio.high - 1}
        elif kind.startswith("doubled"):  # without a ratio, nothing is found
            yield case | {"measure": "ratio", "low": -np.inf, "high": np.inf}


def summarise(rows):
    holds = (rows["low"] <= 0) & (rows["high"] >= 0)
    return pd.Series(
        {
            "cohorts": len(rows),
            "histories": rows["history"].nunique(),
            "holds zero": mean_with_interval(holds, rows["history"]),
            "finds more": f"{(rows['low'] > 0).mean():.1%}",
            "finds less": f"{(rows['high'] < 0).mean():.1%}",
            "holds, by size": " ".join(holds.groupby(rows["size"]).mean().map("{:.0%}".format)),
            "mean actual/expected": round((rows["actual"] / rows["expected"].clip(lower=1)).mean(), 2),
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--cohorts", type=int, default=200, help="of each kind")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--days", type=int, default=HORIZON_DAYS)
    options = parser.parse_args()
    loaded = timelines(options.folder, options.half)
    histories = [(name, timeline, choose_network(timeline).network) for name, timeline, _ in loaded]
    for kind in options.kinds:
        rows = pd.DataFrame(draw_cohorts(histories, kind, options.cohorts, options.days))
        print(rows.groupby(["kind", "measure"], sort=False).apply(summarise).to_string(), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
