"""The features by vectorised pandas group-bys: the tests' oracle, and the benchmark's peer."""

import numpy as np
import pandas as pd

from wikicast.forecast.features import definition

DAY = pd.Timedelta(days=1)


def active_edits(edits, end):
    """The edits before `end` of everyone with one in the year before it."""
    edits = edits[edits["timestamp"] < end]
    edits = edits.assign(ago=(end - edits["timestamp"]) / DAY)
    return edits[edits.groupby("user")["ago"].transform("min") <= 365]


def published(edits, blocks, end):
    """`edits` is sorted by user and time."""
    edits = active_edits(edits, end)
    ago, users = edits["ago"], edits.groupby("user")
    total, age = users.size(), users["ago"].max()
    present = age.clip(lower=1)

    def sums(columns):
        return pd.DataFrame(columns).groupby(edits["user"]).sum()

    out = {"age_days": age, "log_age_days": np.log1p(age)}
    for days, count in sums({days: ago <= days for days in definition.WINDOWS}).items():
        out[f"edits_per_day_{days}d"] = count / days
        out[f"log_edits_{days}d"] = np.log1p(count)
        out[f"edits_per_day_present_{days}d"] = count / present.clip(upper=days)
    for life, count in sums({life: np.exp2(-ago / life) for life in definition.HALF_LIVES}).items():
        out[f"decayed_edits_{life}d"] = count
        out[f"decayed_edits_present_{life}d"] = count / (1 - np.exp2(-present / life))
    ranked = edits[["user", "ago"]].assign(rank=users.cumcount(ascending=False) + 1)
    ranked = ranked[ranked["rank"].isin(definition.RANKS)].pivot(index="user", columns="rank", values="ago")
    for rank, days in ranked.reindex(columns=definition.RANKS).fillna(definition.NEVER_DAYS).items():
        out[f"days_since_edit_{rank}"] = days
    for lag, count in sums({lag: (ago > lag) & (ago <= lag + 153) for lag in definition.SERIES_LAGS}).items():
        out[f"edits_153d_ending_{lag}d_ago"] = count
    mean, spread = users["ago"].mean(), users["ago"].std(ddof=0)
    out |= {"mean_days_ago": mean, "spread_days": spread}
    out["mean_sigmas_ago"] = (mean / spread).where(spread > 0, definition.NEVER_DAYS)

    length = edits["comment_length"].fillna(0).astype(int)
    namespace = edits["namespace"].fillna(-1).astype(int)
    marks = {"pages": edits["page"].notna() & ~edits.duplicated(["user", "page"], keep="last")}
    marks |= {f"namespace_{number}": namespace == number for number in range(6)}
    marks |= {mark: edits[f"is_{mark}"].fillna(False).astype(bool) for mark in ("new", "minor", "auto")}
    marks["comment"] = length > 0
    always, long, short = (
        sums({mark: marked & (ago <= days) for mark, marked in marks.items()}) for days in (np.inf, 153, 28)
    )
    for mark, count in always.items():
        out |= {f"{mark}_share": count / total, f"{mark}_total": count, f"{mark}_per_day": count / present}
        out |= {f"{mark}_153d": long[mark], f"{mark}_28d": short[mark]}
    out["mean_comment_length"] = (length.groupby(edits["user"]).sum() / always["comment"]).fillna(0)

    standing = blocks[(blocks["start"] < end) & ~(blocks["end"] < end)]
    since = ((end - standing.groupby("user")["start"].min()) / DAY).reindex(total.index)
    out |= {"blocked": since.notna(), "blocked_days": since.fillna(0)}
    out["edits_since_block"] = (ago <= since.reindex(edits["user"]).to_numpy()).groupby(edits["user"]).sum()
    return pd.DataFrame(out).astype(float)


def added(edits, end):
    edits = active_edits(edits, end)
    edits = edits.assign(day=np.ceil(edits["ago"]) - 1)
    out = {}
    for unit, length in (("days", 1), ("weeks", 7), ("months", 30)):
        periods = edits.groupby(["user", edits["day"] // length * length]).size().reset_index(name="edits")
        day, user = periods["day"], periods["user"]
        out[f"active_{unit}_total"] = day.groupby(user).size()
        for days in definition.PERIOD_WINDOWS:
            out[f"active_{unit}_{days}d"] = (day < days).groupby(user).sum()
        for life in definition.PERIOD_HALF_LIVES:
            weight = np.exp2(-day / life)
            out[f"active_{unit}_decayed_{life}d"] = weight.groupby(user).sum()
            out[f"log_edits_by_{unit}_decayed_{life}d"] = (
                (weight * np.log1p(periods["edits"])).groupby(user).sum()
            )
    days = edits.groupby("user")["day"].agg(lambda days: sorted(set(days)))
    for rank in definition.ACTIVE_DAY_RANKS:
        out[f"days_since_active_day_{rank}"] = days.str[rank - 1].fillna(definition.NEVER_DAYS)
    gaps = days.map(lambda days: np.diff(days) if len(days) > 1 else np.zeros(1))
    out["span_days"] = edits.groupby("user")["ago"].agg(np.ptp)
    out |= {"mean_gap_days": gaps.map(np.mean), "longest_gap_days": gaps.map(np.max)}
    return pd.DataFrame(out).astype(float)
