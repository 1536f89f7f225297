"""A large timeline as several, each with the editors who joined in one span of time.

Editors are numbered through the shards, as they would be in one timeline. Whatever reads a whole community
goes through `shards()`, and so holds one of them at a time.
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
    cutoff: int
    is_git: bool
    columns: list[str]
    gaps: list[Gap]
    first: int
    edits: int
    first_editors: list[int]
    files: list[str]  # `load_timeline` gives them anew, since a results folder can move

    @classmethod
    def of(cls, files: Sequence[StrPath]) -> Self:
        columns, firsts, editors, edits = set(), [], [0], 0
        for shard in map(Timeline.load, files):
            columns.update(shard.columns)
            firsts += shard.times[:1].tolist()
            editors.append(editors[-1] + len(shard.starts) - 1)
            edits += shard.edits
        about = (shard.cutoff, shard.is_git, sorted(columns), shard.gaps, min(firsts), edits)
        return cls(*about, editors[:-1], list(map(str, files)))

    def shard(self, number: int, file: StrPath) -> Timeline:
        shard = Timeline.load(file)
        return replace(shard, began=self.first, first_editor=self.first_editors[number])

    def shards(self) -> Iterator[Timeline]:
        return map(self.shard, range(len(self.files)), self.files)


AnyTimeline: TypeAlias = Timeline | ShardedTimeline


def load_timeline(files: Sequence[StrPath]) -> AnyTimeline:
    """From timeline.npz and then its shards, if it has any."""
    whole, *shards = files
    timeline = storage.load(whole, mapped=True)
    return replace(timeline, files=list(map(str, shards))) if shards else timeline


def load_shard(whole: StrPath, file: StrPath, number: int) -> Timeline:
    """One shard, for a job that has no other."""
    return ShardedTimeline.load(whole).shard(number, file)


def each_name(timeline: AnyTimeline) -> Iterator[str]:
    for shard in timeline.shards():
        yield from shard.names()


def by_shard(timeline: AnyTimeline, editors: np.ndarray) -> Iterator[tuple[Timeline, np.ndarray, np.ndarray]]:
    """Each shard, the places in `editors` of those whom it holds, and their positions in it."""
    for shard in timeline.shards():
        own = editors - shard.first_editor
        places = np.flatnonzero((own >= 0) & (own < len(shard.starts) - 1))
        yield shard, places, own[places]
