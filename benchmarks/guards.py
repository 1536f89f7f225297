"""How often the checks for damaged histories refuse a real history, and how often they catch damage.

    python benchmarks/guards.py [CACHE]

The limits were chosen on every other history by name, so the two halves are reported apart. With the
folder CACHE, each history is ingested only once.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from histories import HISTORIES

from wikicast.errors import WikicastError
from wikicast.forecast.timeline import guards
from wikicast.forecast.timeline.likely_bots import MIN_EDITS, sign_of_software
from wikicast.forecast.timeline.record import DAY
from wikicast.history import gaps
from wikicast.history.activity import DAYS, DailyActivity
from wikicast.history.default_cutoff import is_usual_pause
from wikicast.history.ingest import ingest
from wikicast.history.readers.times import MICROSECONDS_A_DAY
from wikicast.history.summary import SUMMARY, HistorySummary
from wikicast.history.surges import find_surges, people_within

SIZES = {"under 5 people a week": 0, "5 to 20": 5, "over 20": 20}


def with_days(activity, days, people=1, at_once=1):
    """Add days on which the same `people` edit, in place of any real edits on them."""
    days, kept = np.array(days), activity.select(~np.isin(activity.day, days))
    noon = days * MICROSECONDS_A_DAY + MICROSECONDS_A_DAY // 2
    added = {
        "day": days,
        "editor_weeks": people * np.minimum(np.diff(days, prepend=0) / 7, 1),
        **dict.fromkeys(["editors", "edits"], np.full(len(days), people)),
        **dict.fromkeys(["peak_minute", "peak_second"], np.full(len(days), at_once)),
        **dict.fromkeys(["latest", "latest_counted"], noon),
    }
    order = np.argsort(np.append(kept.day, days))
    return DailyActivity(
        **{name: np.append(values, added[name])[order] for name, values in vars(kept).items()}
    )


def has_strays(activity):
    return len(gaps.without_strays(activity, []).day) < len(activity.day)


def damage_caught(past, day):
    """Yield each kind of damage to a history exported at `day`, and whether it is noticed."""
    yield "six edits by one person 25 to 30 days late", has_strays(with_days(past, range(day + 25, day + 31)))
    yield "one date a year late", has_strays(with_days(past, [day + 365]))
    yield "a cutoff 29 days after the export", gaps.is_stale(past, day + 29, [])
    for days in (20, 45, 120, 365):
        start, stop = day - 30 - days, day - 30
        if start > past.day[0] + 90:
            rest = past.select((past.day < start) | (past.day >= stop))
            damaged = with_days(rest, [start + days // 2])
            yield f"{days} days missing but for one person", bool(gaps.find_gaps(damaged, day, []))
    yield "50 accounts in a second", bool(find_surges(with_days(past, [day - 9], 50, 50), []))
    yield "2,000 accounts in a second", bool(find_surges(with_days(past, [day - 9], 2000, 2000), []))
    yield "2,000 accounts in a day", bool(find_surges(with_days(past, [day - 9], 2000), []))


def refusal(name, folder, cutoff):
    """Run every check as a forecast does, but count a gap however old it is."""
    try:
        chosen = guards.choose_cutoff(name, folder, cutoff, level=0)
        guards.refuse_surges(name, folder, chosen)
        guards.refuse_gaps_since(name, guards.find_gaps(folder, chosen), since=0)
    except WikicastError as error:
        return str(error)
    return None


def bot_signs(path):
    """Yield for each account's busy year whether it is flagged as a bot, and whether it shows a sign."""
    edits = pd.read_parquet(path, columns=["user", "timestamp", "is_bot"]).sort_values("timestamp")
    edits["time"] = edits["timestamp"].dt.as_unit("s").astype("int64")
    edits["year"] = (edits["time"].max() - edits["time"]) // (365 * DAY)
    busy = edits[edits.groupby(["user", "year"])["time"].transform("size") >= MIN_EDITS]
    for _, own in busy.groupby(["user", "year"]):
        yield bool(own["is_bot"].any()), bool(sign_of_software(own["time"].to_numpy()))


def report(title, folders, cases):
    refused, moved, shortfalls, outcomes = set(), [], [], []
    crowds, exports = defaultdict(int), defaultdict(list)
    for folder in folders:
        name, activity = folder.name, DailyActivity.load(folder / DAYS)
        cutoffs = pd.to_datetime(cases.loc[cases["history"] == name, "cutoff"], utc=True)
        refused |= {refusal(name, folder, cutoff) for cutoff in [None, *cutoffs]} - {None}
        if (summary := HistorySummary.load(folder / SUMMARY)).stray_edits:
            moved.append(f"{name}: {summary.stray_edits} after {summary.activity_end.date()}")
        shortfalls += [(round(period.shortfall), name) for period in gaps.quiet_periods(activity)]
        for unit, counts in people_within(activity.select(activity.day >= activity.day[0] + 30)):
            crowds[unit] = max(crowds[unit], int(counts.max()))
        for day in (int(cutoff.timestamp()) // DAY for cutoff in cutoffs):
            past = activity.before(day)
            exports["is refused as stale"].append(gaps.is_stale(past, day, []))
            exports["has edits taken for strays"].append(has_strays(past))
            exports["ends with its month by default"].append(is_usual_pause(past, day * MICROSECONDS_A_DAY))
            weekly = past.editor_weeks[past.day >= day - 364].sum() / 52
            outcomes += [(weekly, *outcome) for outcome in damage_caught(past, day)]
    print(f"\n{title}: {len(folders)} histories. Refused: {len(refused)}", *sorted(refused), sep="\n")
    print(f"Last edits taken for strays: {moved}")
    print(f"Largest real shortfalls, against a limit of {gaps.MAX_SHORTFALL}: {sorted(shortfalls)[:-4:-1]}")
    print(f"Most real people at once: {dict(crowds)}")
    for outcome, found in exports.items():
        print(f"An export made at a case's cutoff {outcome}: {sum(found)} of {len(found)}")
    table = pd.DataFrame(outcomes, columns=["weekly", "damage", "caught"])
    table["size"] = pd.cut(table["weekly"], [*SIZES.values(), np.inf], labels=list(SIZES), right=False)
    print(table.pivot_table("caught", "damage", "size", observed=True, sort=False).round(2).to_string())


def main(cache):
    cases = pd.concat(map(pd.read_csv, HISTORIES.rglob("*cases.csv"))).drop_duplicates(["history", "cutoff"])
    paths = sorted(HISTORIES.rglob("*.parquet"), key=lambda path: path.stem)
    for path in paths:
        if not Path(cache, path.stem, SUMMARY).exists():
            ingest(path, Path(cache, path.stem))
    folders = [Path(cache, path.stem) for path in paths]
    report("Used to choose the limits", folders[::2], cases)
    report("Held out", folders[1::2], cases)
    signs = Counter(sign for path in paths for sign in bot_signs(path))
    for flagged, kind in ((True, "Flagged bots"), (False, "Other accounts")):
        total = signs[flagged, True] + signs[flagged, False]
        print(f"{kind}: a sign of software in {signs[flagged, True]} of {total} busy years")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
