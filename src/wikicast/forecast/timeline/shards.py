"""A large timeline split into shards, each with the editors who joined in one span of time.

Editors are numbered across the shards, as they would be in one timeline. Code that reads a whole community
iterates over `shards()`, and so holds one at a time. A plain `Timeline` is its own only shard.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self, TypeAlias

import numpy as np

from wikicast.forecast.timeline.record import Gap, Timeline
from wikicast.io import storage
from wikicast.io.files import StrPath


@storage.storable("forecast.ShardedTimeline")
class ShardedTimeline(storage.Mapped):
    """The index of a timeline's shard files, with the facts that concern them all."""

    cutoff: int
    is_git: bool
    columns: list[str]
    gaps: list[Gap]
    first: int
    edits: int
    first_editors: list[int]  # the number of each shard's first editor
    files: list[str]  # `load_timeline` sets them again, since a results folder can move

    @classmethod
    def of(cls, files: Sequence[StrPath]) -> Self:
        """Index the saved shards, which are given in order."""
        columns, firsts, editors, edits = set(), [], [0], 0
        for shard in map(Timeline.load, files):
            columns.update(shard.columns)
            firsts += shard.times[:1].tolist()
            editors.append(editors[-1] + len(shard.starts) - 1)
            edits += shard.edits
        return cls(
            cutoff=shard.cutoff,
            is_git=shard.is_git,
            columns=sorted(columns),
            gaps=shard.gaps,
            first=min(firsts),
            edits=edits,
            first_editors=editors[:-1],
            files=list(map(str, files)),
        )

    def shard(self, number: int, file: StrPath) -> Timeline:
        """Load one shard, and set its place in the whole."""
        shard = Timeline.load(file)
        return replace(shard, community_start=self.first, first_editor=self.first_editors[number])

    def shards(self) -> Iterator[Timeline]:
        """Load the shards one at a time."""
        return map(self.shard, range(len(self.files)), self.files)


AnyTimeline: TypeAlias = Timeline | ShardedTimeline


def load_timeline(files: Sequence[StrPath]) -> AnyTimeline:
    """Load a timeline from timeline.npz, followed by its shard files if it has any."""
    whole, *shards = files
    timeline = storage.load(whole, mapped=True)
    return replace(timeline, files=list(map(str, shards))) if shards else timeline


def load_shard(whole: StrPath, file: StrPath, number: int) -> Timeline:
    """Load one shard, for a job that needs no other. `whole` is the community's timeline.npz."""
    return ShardedTimeline.load(whole).shard(number, file)


def each_name(timeline: AnyTimeline) -> Iterator[str]:
    """Yield every editor's name, in the order of their numbers."""
    for shard in timeline.shards():
        yield from shard.names()


def by_shard(timeline: AnyTimeline, editors: np.ndarray) -> Iterator[tuple[Timeline, np.ndarray, np.ndarray]]:
    """Split `editors` by shard: yield each shard, their positions in `editors`, and their local numbers."""
    for shard in timeline.shards():
        own = editors - shard.first_editor
        positions = np.flatnonzero((own >= 0) & (own < len(shard.starts) - 1))
        yield shard, positions, own[positions]
