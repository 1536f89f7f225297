"""Who goes on which list, and how a list fared beside a plain sort by silence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wikicast.forecast.ensemble.probabilities import DROP_SHARE, regular_edits
from wikicast.forecast.features.samples import ACTIVE_DAYS

FADING, QUIET, NEWCOMER = GROUPS = ("fading", "quiet", "newcomer")
QUIET_DAYS, GONE_DAYS = 30, 180
FEWEST_EDITS, LARGE_SHARE, CARRYING_SHARE = 10, 0.1, 0.5
LEAST_RISK, LEAST_PROMISE = 0.25, 0.5
TESTED_NAMES = 10
# What `with_lists` gives, and `score_lists` reads.
LIST_COLUMNS = ["list", "could_drop", "could_settle", "quiet_days", "edits_last_horizon", "edits_at_risk"]


def with_lists(people: pd.DataFrame, horizon_days: int) -> pd.DataFrame:
    """Add each person's `list`, or "", to their record and their chances."""
    year, share = people["edits_last_year"], people["share_last_year"]
    # Someone who has slowed down already would count for little by the last horizon alone.
    usual = np.maximum(people["edits_last_horizon"], year * min(horizon_days / ACTIVE_DAYS, 1))
    # Within a short horizon, someone who usually makes one edit often makes none by chance.
    is_regular = (year >= FEWEST_EDITS) & (people["active_days_365d"] > 1) & (usual >= 2)
    is_valuable = is_regular | ((share >= LARGE_SHARE) & (year > 2))
    could_drop = is_valuable & ((people["quiet_days"] <= GONE_DAYS) | (share > CARRYING_SHARE))
    could_settle = people["is_newcomer"] & (people["blocked"] == 0)
    is_here, is_at_risk = people["quiet_days"] <= QUIET_DAYS, could_drop & (people["p_drop"] >= LEAST_RISK)
    is_promising = could_settle & is_here & (people["p_regular"] >= LEAST_PROMISE)
    return people.assign(
        list=np.select([is_promising, is_at_risk & is_here, is_at_risk], [NEWCOMER, FADING, QUIET], ""),
        could_drop=could_drop & ~is_promising,
        could_settle=could_settle,
        edits_at_risk=(people["p_drop"] * usual).round(2),
    )


def most_urgent_first(people: pd.DataFrame) -> pd.DataFrame:
    """Those who are on a list."""
    return people[people["list"] != ""].sort_values("edits_at_risk", ascending=False, kind="stable")


@dataclass(frozen=True)
class Outcome:
    """How many of some people did as their list said, and the edits that the community lost or gained so."""

    right: int
    edits: int


@dataclass(frozen=True)
class ListScore:
    group: str
    named: int
    tested: int  # from its top
    listed: Outcome
    by_silence: Outcome


def score_lists(people: pd.DataFrame, horizon_days: int, passed: float = 1) -> list[ListScore]:
    """`people` hold LIST_COLUMNS and their `actual` edits in the share of the horizon that has `passed`.

    The sort by silence names as many, out of all who could have been on the list: those silent for longest,
    or for newcomers the most recently seen.
    """
    actual, before = people["actual"], people["edits_last_horizon"] * passed
    lost = (before - actual).where(actual <= DROP_SHARE * before)
    gained = actual.where(actual >= regular_edits(horizon_days) * passed)
    is_here, listed = people["quiet_days"] <= QUIET_DAYS, most_urgent_first(people)

    def outcome(edits: pd.Series) -> Outcome:
        return Outcome(int(edits.count()), round(edits.sum()))

    scores = []
    for group, could, edits, silence in (
        (FADING, people["could_drop"] & is_here, lost, people["quiet_days"]),
        (QUIET, people["could_drop"] & ~is_here, lost, people["quiet_days"]),
        (NEWCOMER, people["could_settle"], gained, -people["quiet_days"]),
    ):
        named = listed.index[listed["list"] == group]
        ours = named[:TESTED_NAMES]
        theirs = silence[could].nlargest(len(ours)).index
        scores.append(ListScore(group, len(named), len(ours), outcome(edits[ours]), outcome(edits[theirs])))
    return scores
