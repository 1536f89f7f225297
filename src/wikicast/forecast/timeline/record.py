"""The timeline: the edits and blocks before a cutoff as flat arrays, which is all that a forecast sees."""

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
    """The edits and blocks of a community, or of one shard of it, before a cutoff.

    Times are Unix seconds. As in a CSR matrix, editor `e` owns edits `starts[e]:starts[e + 1]`, oldest
    first.
    """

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
    community_start: int | None = None  # in a shard, when the community's first edit was
    first_editor: int = 0  # in a shard, how many editors those before it hold

    def shards(self) -> Iterator["Timeline"]:
        """Yield this timeline as its own only shard."""
        yield self

    def names(self) -> np.ndarray:
        """Decode the editors' names, as an array of objects."""
        return np.array(json.loads(self.names_json.tobytes()), dtype=object)

    @cached_property
    def spans(self) -> np.ndarray:
        """The times of each editor's first and last edit, with shape (editors, 2)."""
        return np.column_stack([self.times[self.starts[:-1]], self.times[self.starts[1:] - 1]])

    @property
    def first(self) -> int:
        """The time of the community's first edit."""
        return self.community_start or int(self.spans[:, 0].min())

    @property
    def edits(self) -> int:
        """The number of edits."""
        return len(self.times)


def iso(seconds: int) -> str:
    """Format Unix seconds in ISO 8601, as a bare date if they fall at midnight."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ").removesuffix("T00:00:00Z")
