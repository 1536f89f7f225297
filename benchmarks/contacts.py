"""Score `p_drop` and the contact lists on the real histories, with a forecast every 180 days.

python benchmarks/contacts.py FOLDER [--part test] [--method blend] [--step-days 180] [--minutes 60]

The curve behind `p_drop` and the lists' thresholds were chosen on the `validation` part: every other history
of more/. FOLDER keeps each history's forecasts, so a run that its minutes cut short can be resumed.
"""

import argparse
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from histories import HISTORIES, HORIZON_DAYS
from sklearn.metrics import roc_auc_score

from wikicast.forecast.api import read_timeline
from wikicast.forecast.contact_lists.lists import NEWCOMER, score_lists, with_lists
from wikicast.forecast.contact_lists.records import records, with_shares
from wikicast.forecast.ensemble.probabilities import DROP_CURVE, drop_terms, regular_edits
from wikicast.forecast.evaluation.metrics import calibration_error, deciles
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.pipeline import train
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.timeline.record import DAY
from wikicast.history.ingest import IngestOptions
from wikicast.stats.logistic import fit_logistic

MORE = sorted((HISTORIES / "more").glob("*.parquet"))
PARTS = {"validation": MORE[::2], "test": MORE[1::2], "prior": sorted(HISTORIES.glob("*.parquet"))}
METHODS = {
    "blend": {},
    "no-trees": {"trees": 0},
    "no-prior": {"trees": 0, "prior": "none"},
    "herring": {"method": "herring"},
}


def forecasts(path, plan, step_days):
    timeline, reading, parts = read_timeline(path), IngestOptions().model_dump(mode="json"), []
    for shift in range(180, (timeline.cutoff - timeline.first) // DAY - 30, step_days):
        samples = draw_samples(timeline, shift, HORIZON_DAYS)
        if samples.previous.max(initial=0) < 20:
            continue
        ensemble = train(path.stem, timeline, plan, reading, 0, shift).model.ensemble
        if ensemble.members:
            people = with_shares(records(timeline, samples))
            people["model_active_days"] = samples.features[POSITION["active_days_365d"]]
            parts.append(people.assign(**ensemble.forecast(samples), actual=samples.future, shift=shift))
    return pd.concat(parts or [pd.DataFrame()]).assign(history=path.stem)


def show_chances(title, people):
    before, dropped = people["edits_last_horizon"], people["dropped"].to_numpy()
    rivals = {
        "p_drop": people["p_drop"],
        "p_active": -people["p_active"],
        "fall": np.log1p(before) - np.log1p(people["edits"]),
        "silence": people["quiet_days"],
    }
    areas = ", ".join(f"{name} {roc_auc_score(dropped, score):.3f}" for name, score in rivals.items())
    error = calibration_error(deciles(people["p_drop"].to_numpy(), dropped))
    shares = f"{people['p_drop'].mean():.3f} expected to drop, {dropped.mean():.3f} did"
    print(f"{title}: {len(people):,} forecasts, {shares}; AUC {areas}; calibration error {error:.3f}")


def show_lists(people):
    cases = people.groupby(["history", "shift"])
    scores = pd.json_normalize(
        [asdict(score) for _, case in cases for score in score_lists(case, HORIZON_DAYS)]
    )
    print(scores.groupby("group").sum().to_string())
    print("lists too long to be tested whole:")
    print(scores[scores["named"] > scores["tested"]].groupby("group").sum().to_string())
    promising = people[people["list"] == NEWCOMER]
    settled = (promising["actual"] >= regular_edits(HORIZON_DAYS)).mean()
    print(f"promising newcomers: {promising['p_regular'].mean():.3f} expected to settle, {settled:.3f} did")


def show_curve(people):
    """The shipped curve is rounded so coarsely that it should be the same without any one history."""
    people = people[people["actual"] > 0]
    terms = drop_terms(people["edits"], people["edits_last_horizon"], np.log1p(people["model_active_days"])).T
    dropped, names = people["dropped"].to_numpy(), people["history"].to_numpy()
    curves = np.array(
        [
            fit_logistic(terms[names != name], dropped[names != name], np.zeros(2), 1e-3).coefficients
            for name in set(names)
        ]
    )
    print(f"curve {DROP_CURVE}; without each history, {curves.min(0).round(3)} to {curves.max(0).round(3)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=PARTS, default="test")
    parser.add_argument("--method", choices=METHODS, default="blend")
    parser.add_argument("--step-days", type=int, default=180)
    parser.add_argument("--minutes", type=float, default=60)
    options = parser.parse_args()
    folder = options.folder / f"{options.method}-{options.step_days}"
    folder.mkdir(parents=True, exist_ok=True)
    for path in PARTS[options.part]:
        if not (folder / path.name).exists():
            if time.process_time() > 60 * options.minutes:
                raise SystemExit(f"out of time before {path.stem}; run it again")
            plan = ForecastSettings(**METHODS[options.method])
            forecasts(path, plan, options.step_days).to_parquet(folder / path.name)
    people = pd.concat(
        [pd.read_parquet(folder / path.name) for path in PARTS[options.part]], ignore_index=True
    )
    people = with_lists(people, HORIZON_DAYS).assign(
        dropped=4 * people["actual"] <= people["edits_last_horizon"]
    )
    print(
        f"{people.groupby(['history', 'shift']).ngroups} cutoffs of {people['history'].nunique()} histories"
    )
    busy = people[(people["edits_last_horizon"] >= 20) & (people["quiet_days"] <= 30)]
    show_chances("busy and still here", busy)
    show_chances("four edits or more", people[people["edits_last_horizon"] >= 4])
    show_chances("everyone", people)
    show_lists(people)
    if options.part == "validation":
        show_curve(busy)


if __name__ == "__main__":
    main()
