"""The steps from the members' held-out predictions to one combiner, for either method."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from wikicast.io import storage
from wikicast.io.files import StrPath
from wikicast.tagging.combine import boosting, voting
from wikicast.tagging.matrices import lengths_of
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.settings import Method


class Combiner(Protocol):
    @property
    def margin(self) -> int:
        """How many documents on either side of one can affect its scores."""

    def combine(self, rankings: Sequence[Ranked], lengths: np.ndarray) -> Ranked:
        """`lengths` counts each document's distinct words."""


class Evidence(Protocol):
    def worth(self, members: Sequence[int]) -> float:
        """How good an ensemble of just these members would be."""


class Stacking(NamedTuple):
    weigh: Callable[..., Evidence]
    fit: Callable[..., tuple[Combiner, Ranked]]


STACKINGS: dict[Method, Stacking] = {
    "stack": Stacking(boosting.weigh_by_blend, boosting.fit_boosted_stack),
    "puurula-read": Stacking(voting.weigh_by_vote, voting.fit_weighted_vote),
}


def load_heldout(
    members: Sequence[StrPath], words: StrPath, segments: StrPath
) -> tuple[list[Ranked], np.ndarray, Any]:
    """What both steps of a stacking learn from."""
    parts: Segments = storage.load(segments)
    return [storage.load(path) for path in members], lengths_of(storage.load(words))[parts.heldout], parts


def penalties(method: Method, members: Sequence[StrPath], size_penalty: float) -> list[float]:
    """The published method charges each member alike. The default charges half of it by stored size, which
    follows the time that a member takes to apply and, unlike a clock, is the same on every run.
    """
    sizes = np.array([Path(path).stat().st_size for path in members])
    shares = (1 + sizes / sizes.mean()) / 2 if method == "stack" else np.ones(len(sizes))
    return (size_penalty * shares).tolist()
