"""All that a forecast may know: the edits and blocks before its cutoff, as flat arrays."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from wikicast.io.storage import Mapped, storable

DAY = 86_400  # seconds
NEVER = np.iinfo(np.int64).min // 2
FOR_EVER = np.iinfo(np.int64).max // 2
# The bits of `Timeline.flags`, lowest first.
FLAGS = (*(f"namespace_{number}" for number in range(6)), "new", "minor", "comment", "auto")
EDIT_FIELDS = ("times", "previous_visit", "flags", "comment_length")  # those with a value for each edit


@storable("forecast.Gap")
class Gap:
    """A period with far fewer active people than usual, which looks like missing data. In Unix seconds."""

    start: int
    stop: int
    usual_editors: float  # a week, before or after the gap, whichever is lower
    editors: float  # a week, during the gap


@storable("forecast.Timeline")
class Timeline(Mapped):
    """Times are Unix seconds. Editor `e` owns edits `starts[e]:starts[e + 1]`, oldest first."""

    cutoff: int
    is_git: bool
    names_json: np.ndarray  # UTF-8 bytes: a fixed-width array would be as wide as the longest name
    columns: list[str]  # the optional columns of the edit table that hold any value
    starts: np.ndarray
    times: np.ndarray
    previous_visit: np.ndarray  # the editor's last edit to the same page: NEVER, or FOR_EVER with no page
    flags: np.ndarray
    comment_length: np.ndarray
    block_editor: np.ndarray
    block_start: np.ndarray
    block_end: np.ndarray
    gaps: list[Gap]
    began: int | None = None  # in a shard, when the community's first edit was
    first_editor: int = 0  # in a shard, how many editors those before it hold

    def shards(self) -> Iterator["Timeline"]:
        yield self

    def names(self) -> np.ndarray:
        return np.array(json.loads(self.names_json.tobytes()), dtype=object)

    @cached_property
    def spans(self) -> np.ndarray:
        """Editors x the times of their first and last edits."""
        return np.column_stack([self.times[self.starts[:-1]], self.times[self.starts[1:] - 1]])

    @property
    def first(self) -> int:
        return self.began or int(self.spans[:, 0].min())

    @property
    def edits(self) -> int:
        return len(self.times)


def iso(seconds: int) -> str:
    """A Unix time in ISO 8601, as a bare date at midnight."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ").removesuffix("T00:00:00Z")
