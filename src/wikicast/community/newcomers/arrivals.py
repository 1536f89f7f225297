"""Everyone who arrived in the last 30 days: newcomers.csv, and what the report says beside it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.community.cohorts.scores import choose_network, edit_spans, score_people
from wikicast.community.newcomers.experience import (
    ExperienceGroup,
    earlier_newcomers,
    retention_by_experience,
)
from wikicast.community.newcomers.returning import arrivals_before, return_probability, score_earlier_arrivals
from wikicast.forecast.outputs import DECIMALS, shareable
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard
from wikicast.history.summary import HistorySummary
from wikicast.io.files import StrPath
from wikicast.io.frames import write_frame
from wikicast.io.json_model import JsonModel

DETAIL_COLUMNS = ["user", "timestamp", "title", "area", "is_reverted"]
MAIN_PAGES = 3
_IDENTIFYING_COLUMNS = ["first_page", "main_pages", "link"]


class NewcomerSummary(JsonModel):
    """The content of newcomers.json, which names nobody."""

    cutoff: str
    horizon_days: int  # of `p_return`
    is_held_out: bool  # the prior behind `p_return` was not trained on this history
    earlier_newcomers: int  # those behind `retention`
    earlier_arrived: tuple[str, str] | None  # the dates of their first and last arrival
    retention: list[ExperienceGroup]


@dataclass(frozen=True)
class Newcomers:
    """The latest arrivals, and the retention of earlier ones."""

    table: pd.DataFrame  # the rows of newcomers.parquet, with real names beside any `pseudonym`
    summary: NewcomerSummary

    def shareable_table(self) -> pd.DataFrame:
        """Return the rows of newcomers.csv. Under pseudonyms, pages and links would give people away."""
        if "pseudonym" not in self.table:
            return self.table
        return shareable(self.table).assign(**dict.fromkeys(_IDENTIFYING_COLUMNS))

    def save(self, table: StrPath, summary: StrPath) -> None:
        """Write the table as Parquet, and the summary as JSON."""
        write_frame(table, self.table)
        self.summary.save(summary)

    @classmethod
    def load(cls, table: StrPath, summary: StrPath) -> Self:
        """Read the two files that `save` wrote."""
        return cls(pd.read_parquet(table), NewcomerSummary.load(summary))


def _names(timeline: AnyTimeline, editors: np.ndarray) -> np.ndarray:
    """Look up the names of ascending editors."""
    parts = [shard.names()[own] for shard, _, own in by_shard(timeline, editors) if len(own)]
    return np.concatenate([np.empty(0, object), *parts])


def users_in_question(timeline: AnyTimeline) -> list[str]:
    """Name the people whose edit details `find_newcomers` reads, so that a job need load no others."""
    arrived = arrivals_before(edit_spans(timeline)[:, 0], timeline.cutoff)
    return _names(timeline, np.r_[earlier_newcomers(timeline), arrived]).tolist()


def _edits_of(details: pa.Table, names: np.ndarray) -> pd.DataFrame:
    """Select these users' edits, oldest first. The other columns break ties, as the file has no order."""
    rows = details.select(DETAIL_COLUMNS).filter(pc.field("user").isin(pa.array(names, pa.string())))
    edits = rows.to_pandas().astype({"title": "str", "area": "str", "is_reverted": "boolean"})
    return edits.sort_values(DETAIL_COLUMNS)


def _activity(edits: pd.DataFrame) -> pd.DataFrame:
    """Summarise each user's edits, by name. What the history does not record is null."""
    edits = edits.assign(day=edits["timestamp"].dt.strftime("%Y-%m-%d").astype("str"))
    by_user = edits.groupby("user")
    pages = edits.groupby(["user", "title"], sort=False).size().sort_values(ascending=False, kind="stable")
    main_pages = pages.groupby("user").head(MAIN_PAGES).index.to_frame(index=False)
    return pd.DataFrame(
        {
            "first_edit": by_user["day"].first(),
            "last_edit": by_user["day"].last(),
            "edits": by_user.size(),
            "active_days": by_user["day"].nunique(),
            "reverts": by_user["is_reverted"].sum(min_count=1),
            "first_page": by_user["title"].first(skipna=False),
            # No wiki allows this character in a title.
            "main_pages": main_pages.groupby("user")["title"].agg(" | ".join).astype("str"),
        }
    )


def find_newcomers(
    timeline: AnyTimeline,
    details: pa.Table,
    history: HistorySummary,
    horizon_days: int,
    *,
    anonymous: bool = False,
) -> Newcomers:
    """List everyone whose first edit lies in the 30 days before the cutoff, likeliest to come back first.

    `details` comes from `read_details` at that cutoff, and holds at least the `users_in_question`.
    `anonymous` adds a `pseudonym` column.
    """
    first_edits, cutoff = edit_spans(timeline)[:, 0], timeline.cutoff
    arrived, earlier = arrivals_before(first_edits, cutoff), earlier_newcomers(timeline)
    names, earlier_names = _names(timeline, arrived), _names(timeline, earlier)
    network, is_held_out = choose_network(timeline)
    p_return = return_probability(
        score_people(network, timeline, arrived, cutoff, horizon_days),
        score_earlier_arrivals(network, timeline, cutoff, horizon_days),
    )
    table = _activity(_edits_of(details, names)).reindex(pd.Index(names, dtype="str", name="user"))
    table = table.assign(
        p_return=p_return.round(DECIMALS).clip(10**-DECIMALS, 1 - 10**-DECIMALS),
        link=pd.array([history.user_page(name) for name in names], "str"),
    )
    table = table.sort_values("p_return", ascending=False, kind="stable").reset_index()
    if anonymous:
        table["pseudonym"] = pd.array([f"Newcomer {row + 1}" for row in range(len(table))], "str")
    dates = [iso(int(moment))[:10] for moment in first_edits[np.r_[earlier[:1], earlier[-1:]]]]
    summary = NewcomerSummary(
        cutoff=iso(cutoff),
        horizon_days=horizon_days,
        is_held_out=is_held_out,
        earlier_newcomers=len(earlier),
        earlier_arrived=(dates[0], dates[1]) if dates else None,
        retention=retention_by_experience(
            timeline, earlier, earlier_names, _edits_of(details, earlier_names)
        ),
    )
    return Newcomers(table, summary)
