"""How often the guards of the cutoff refuse a real history, and how often they catch damage done to it.

python benchmarks/guards.py
"""

import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from histories import HISTORIES

from wikicast.forecast.timeline.guards import choose_cutoff, find_gaps
from wikicast.forecast.timeline.likely_bots import FEWEST_EDITS, sign_of_software
from wikicast.forecast.timeline.record import DAY
from wikicast.history.activity import DAYS, Activity
from wikicast.history.ingest import ingest

GAP_DAYS, LATE_DAYS = (45, 70, 140, 365), (31, 90, 365)
GAP_ENDS_DAYS_AGO = 30


def caught(activity, day):
    """Whether each kind of damage, done to the history before `day`, is noticed."""
    past = activity.before(day)
    for days in GAP_DAYS:
        stop = day - GAP_ENDS_DAYS_AGO
        kept = (past.day < stop - days) | (past.day >= stop)
        damaged = Activity(**{name: values[kept] for name, values in vars(past).items()})
        yield f"{days} days missing", bool(damaged.gaps(day, []))
    for days in LATE_DAYS:
        damaged = replace(past, **{name: np.append(values, 1) for name, values in vars(past).items()})
        damaged.day[-1] = past.day[-1] + days
        yield f"one date {days} days late", len(damaged.without_strays([]).day) == len(past.day)


def suspected(path):
    """For each account's busy year: whether it is flagged as a bot, and whether it shows a sign."""
    edits = pd.read_parquet(path, columns=["user", "timestamp", "is_bot"]).sort_values("timestamp")
    edits["time"] = edits["timestamp"].dt.as_unit("s").astype("int64")
    edits["year"] = (edits["time"].max() - edits["time"]) // (365 * DAY)
    busy = edits[edits.groupby(["user", "year"])["time"].transform("size") >= FEWEST_EDITS]
    for _, own in busy.groupby(["user", "year"]):
        yield bool(own["is_bot"].any()), bool(sign_of_software(own["time"].to_numpy()))


def main():
    cases = pd.concat(map(pd.read_csv, HISTORIES.rglob("*cases.csv")))
    paths, refused, moved = sorted(HISTORIES.rglob("*.parquet")), [], []
    outcomes, signs, pauses, longest = defaultdict(list), Counter(), [], 0
    for path in paths:
        with tempfile.TemporaryDirectory() as folder:
            summary = ingest(path, folder)
            activity = Activity.load(Path(folder, DAYS))
            moved += [path.stem] * (summary.activity_end != summary.last)
            cutoffs = pd.to_datetime(cases.loc[cases["history"] == path.stem, "cutoff"], utc=True)
            for cutoff in [None, *cutoffs]:
                # Any gap counts, however long ago.
                if find_gaps(folder, choose_cutoff(path.stem, folder, cutoff)):
                    refused.append(f"{path.stem} {cutoff}")
            for day in (int(cutoff.timestamp()) // DAY for cutoff in cutoffs):
                if len(activity.before(day).without_strays([]).day) < len(activity.before(day).day):
                    moved.append(f"{path.stem} ending on day {day}")
                for damage, is_caught in caught(activity, day):
                    outcomes[damage].append(is_caught)
            for silence in activity.silences(7):
                early = activity.before(silence.stop + 1)
                pauses.append(len(early.without_strays([]).day) < len(early.day))
                if silence.days > 30:
                    rate = min(activity.rate_before(silence), activity.rate_after(silence))
                    longest = max(longest, silence.expected(rate))
        signs.update(suspected(path))
    print(f"{len(paths)} histories and {len(cases)} cutoffs. Refused: {refused}. Moved: {moved}.")
    print(f"The longest real gap lacks {longest:.0f} editor-days.")
    print(f"An end just after a pause moves the cutoff for {sum(pauses)} of {len(pauses)}.")
    for damage, noticed in outcomes.items():
        print(f"{damage}: caught in {np.mean(noticed):.0%}")
    for flagged, kind in ((True, "flagged bots"), (False, "other accounts")):
        total = signs[flagged, True] + signs[flagged, False]
        print(f"{kind}: a sign of software in {signs[flagged, True]} of {total} busy years")


if __name__ == "__main__":
    main()
