"""Retention by first experience: who came back, by what happened in their first week."""

import numpy as np
import pandas as pd

from wikicast.community.cohorts.matching import EarlyEdits
from wikicast.community.cohorts.scores import edit_spans
from wikicast.community.health.monthly import RETURN_DAYS
from wikicast.community.newcomers.returning import ARRIVAL_DAYS
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.json_model import JsonModel

FIRST_DAYS = 7
MAX_YEARS, MAX_PEOPLE = 3, 50_000
# A smaller area says little, and its name could give a person away.
MIN_AREA_PEOPLE, MAX_AREAS = 10, 8
OTHER_AREAS = "all other areas"


class ExperienceGroup(JsonModel):
    """The newcomers who shared one first experience, and how many edited within RETURN_DAYS of arriving."""

    experience: str  # days, reverted or area
    group: str
    newcomers: int
    came_back: int


def earlier_newcomers(timeline: AnyTimeline) -> np.ndarray:
    """Number the latest newcomers whose return is known by the cutoff. Founders are left out."""
    stop = timeline.cutoff - RETURN_DAYS[1] * DAY
    start = max(stop - MAX_YEARS * 365 * DAY, timeline.first + ARRIVAL_DAYS * DAY)
    return np.arange(*np.searchsorted(edit_spans(timeline)[:, 0], [start, stop]))[-MAX_PEOPLE:]


def _first_experiences(edits: pd.DataFrame) -> pd.DataFrame:
    """Describe each user's first week. An experience that the history does not record is null."""
    since_first = edits["timestamp"] - edits.groupby("user")["timestamp"].transform("min")
    early = edits.assign(day=edits["timestamp"].dt.floor("D"))[since_first < pd.Timedelta(days=FIRST_DAYS)]
    # Only the first edit's revert counts: any revert at all would mostly pick out those who edit more.
    first = early.drop_duplicates("user").set_index("user")
    area = first["area"]
    sizes = area.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    shown = sizes.index[sizes >= MIN_AREA_PEOPLE][:MAX_AREAS]
    return pd.DataFrame(
        {
            "days": (early.groupby("user")["day"].nunique() > 1).map(
                {False: "one day", True: "several days"}
            ),
            "reverted": first["is_reverted"].map({False: "not reverted", True: "reverted"}),
            "area": area.where(area.isin(shown) | area.isna(), OTHER_AREAS),
        }
    )


def retention_by_experience(
    timeline: AnyTimeline, editors: np.ndarray, names: np.ndarray, edits: pd.DataFrame
) -> list[ExperienceGroup]:
    """Count who came back in each group, largest group first. An experience that all shared is left out.

    `editors` come from `earlier_newcomers`. `edits` holds their rows of the edit details, oldest first.
    """
    early, rows = EarlyEdits(timeline, editors, RETURN_DAYS[1] * DAY), np.arange(len(editors))
    came_back = pd.Series(
        early.count(rows, RETURN_DAYS[1] * DAY) > early.count(rows, RETURN_DAYS[0] * DAY), names
    )
    groups = []
    for experience, labels in _first_experiences(edits).reindex(names).items():
        counts = (
            came_back.groupby(labels).agg(["size", "sum"]).sort_values("size", ascending=False, kind="stable")
        )
        if len(counts) > 1:
            groups += [
                ExperienceGroup(experience=str(experience), group=group, newcomers=size, came_back=returned)
                for group, size, returned in counts.itertuples()
            ]
    return groups
