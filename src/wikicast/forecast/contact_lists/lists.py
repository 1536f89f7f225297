"""The rules of the three contact lists, and their scores against a baseline that sorts by last edit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wikicast.forecast.ensemble.probabilities import DROP_SHARE, regular_edits
from wikicast.forecast.features.samples import ACTIVE_DAYS

FADING, QUIET, NEWCOMER = GROUPS = ("fading", "quiet", "newcomer")
# Days since the last edit after which someone counts as quiet, and as gone.
QUIET_DAYS, GONE_DAYS = 30, 180
# Someone is worth contacting with this many edits in the last year, or this share of everyone's.
MIN_EDITS, LARGE_SHARE = 10, 0.1
MAJORITY = 0.5
MIN_P_DROP = 0.25
SCORED_NAMES = 10  # from the top of each list
# The columns of `records` that `with_shares` and `with_lists` read.
RECORD_COLUMNS = [
    *("editor", "quiet_days", "is_newcomer", "edits_last_year", "edits_last_horizon"),
    *("active_days_365d", "blocked"),
]
# The columns that `score_lists` reads. Issued forecasts store them under these names.
LIST_COLUMNS = ["list", "could_drop", "could_settle", "quiet_days", "edits_last_horizon", "edits_at_risk"]


def with_lists(people: pd.DataFrame, horizon_days: int, reverted: pd.Series | int = 0) -> pd.DataFrame:
    """Add each person's contact `list`, or "", to a table of their records and forecasts.

    Also adds `edits_at_risk`, which orders the lists, and who was a candidate for the at-risk lists
    (`could_drop`) and for the newcomers' list (`could_settle`). Someone is no candidate if most of their
    edits of the last year were `reverted`.
    """
    edits, share = people["edits_last_year"], people["share_last_year"]
    # Someone who has slowed down already would count for little by the last horizon alone.
    at_stake = np.maximum(people["edits_last_horizon"], edits * min(horizon_days / ACTIVE_DAYS, 1))
    # Within a short horizon, someone who usually makes one edit often makes none by chance.
    is_frequent = (edits >= MIN_EDITS) & (people["active_days_365d"] > 1) & (at_stake >= 2)
    is_constructive = reverted <= MAJORITY * edits
    is_valuable = is_constructive & (is_frequent | ((share >= LARGE_SHARE) & (edits > 2)))
    could_drop = is_valuable & ((people["quiet_days"] <= GONE_DAYS) | (share > MAJORITY))
    could_settle = is_constructive & people["is_newcomer"] & (people["blocked"] == 0)

    is_recent = people["quiet_days"] <= QUIET_DAYS
    is_at_risk = could_drop & (people["p_drop"] >= MIN_P_DROP)
    is_likely_to_last = (people["p_regular"] >= MAJORITY) & (people["p_drop"] < MAJORITY)
    is_promising = could_settle & is_recent & is_likely_to_last
    return people.assign(
        list=np.select([is_promising, is_at_risk & is_recent, is_at_risk], [NEWCOMER, FADING, QUIET], ""),
        could_drop=could_drop & ~is_promising,
        could_settle=could_settle,
        edits_at_risk=(people["p_drop"] * at_stake).round(2),
    )


def most_urgent_first(people: pd.DataFrame) -> pd.DataFrame:
    """Select the people who are on a list, in descending order of their edits at risk."""
    return people[people["list"] != ""].sort_values("edits_at_risk", ascending=False, kind="stable")


@dataclass(frozen=True)
class ListOutcome:
    """How many people did as their list predicted, and the edits that those people dropped or made."""

    right: int
    edits: int


@dataclass(frozen=True)
class ListScore:
    """The outcome of the top of one contact list, beside that of the baseline."""

    group: str
    named: int  # the length of the list
    tested: int  # how many names from its top were scored
    listed: ListOutcome
    by_silence: ListOutcome


def _outcome(edits: pd.Series) -> ListOutcome:
    """Sum up people's edits, which are NaN for those of whom the list was wrong."""
    return ListOutcome(right=int(edits.count()), edits=round(edits.sum()))


def score_lists(people: pd.DataFrame, horizon_days: int, passed: float = 1) -> list[ListScore]:
    """Score the top of each list against as many of its candidates, sorted by their last edit.

    `people` holds LIST_COLUMNS, and the `actual` edits in the share of the horizon that has `passed`.
    The baseline picks the longest silent candidates, or for newcomers the most recently seen.
    """
    actual, before = people["actual"], people["edits_last_horizon"] * passed
    lost = (before - actual).where(actual <= DROP_SHARE * before)
    gained = actual.where(actual >= regular_edits(horizon_days) * passed)
    is_recent, listed = people["quiet_days"] <= QUIET_DAYS, most_urgent_first(people)
    scores = []
    for group, is_candidate, edits, baseline_rank in (
        (FADING, people["could_drop"] & is_recent, lost, people["quiet_days"]),
        (QUIET, people["could_drop"] & ~is_recent, lost, people["quiet_days"]),
        (NEWCOMER, people["could_settle"], gained, -people["quiet_days"]),
    ):
        named = listed.index[listed["list"] == group]
        top = named[:SCORED_NAMES]
        baseline = baseline_rank[is_candidate].nlargest(len(top)).index
        scores.append(
            ListScore(
                group=group,
                named=len(named),
                tested=len(top),
                listed=_outcome(edits[top]),
                by_silence=_outcome(edits[baseline]),
            )
        )
    return scores
