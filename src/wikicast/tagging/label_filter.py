"""Which of a model's labels are given: those that its vocabulary has today, and as many as are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.runtime.settings import Settings
from wikicast.tagging.ensemble.decision import Decision, without_no_label
from wikicast.tagging.members.splits import NO_LABEL
from wikicast.tagging.ranked import Ranked


class TopK(Settings):
    """Each document's best labels, in the place of the decided set."""

    limit: int | None = Field(None, ge=1)
    threshold: float | None = Field(None, ge=0, le=1)

    @classmethod
    def asked(cls, limit: int | None, threshold: float | None, origin: str) -> "TopK | None":
        given = {"limit": limit, "threshold": threshold}
        return None if limit is None and threshold is None else cls.checked(given, origin)

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Which places. A score counts as it is written, to four places."""
        passed = (ranked.scores > 0) & (ranked.scores.astype(float).round(4) >= (self.threshold or 0))
        return passed & (np.cumsum(passed, axis=1) <= min(self.limit or np.inf, passed.shape[1]))


@dataclass(frozen=True)
class LabelFilter:
    """Both have an entry for each label that the model learnt."""

    labels: list[str]  # a replaced concept has its replacement's id
    columns: np.ndarray  # the first with the same id, or -1 for a label that is never given

    @classmethod
    def of(cls, learnt: Sequence[str], vocabulary: Vocabulary) -> "LabelFilter":
        ids = [
            old if old == NO_LABEL else id for old, id in zip(learnt, vocabulary.current(learnt), strict=True)
        ]
        firsts: dict[str | None, int] = {None: -1}
        columns = np.array([firsts.setdefault(id, at) for at, id in enumerate(ids)], np.int32)
        return cls([id or old for old, id in zip(learnt, ids, strict=True)], columns)

    @cached_property
    def _is_own(self) -> np.ndarray:
        return self.columns == np.arange(len(self.columns))

    @cached_property
    def _is_whole(self) -> bool:
        return bool(self._is_own.all())

    @cached_property
    def given(self) -> list[str]:
        """Each label that can be given, once."""
        return [
            label for label, own in zip(self.labels, self._is_own, strict=True) if own and label != NO_LABEL
        ]

    def _narrowed(self, ranked: Ranked) -> Ranked:
        """Labels that have become one concept keep the best of their scores."""
        columns, rows = self.columns[ranked.labels], np.arange(len(ranked))[:, None]
        by_column = np.argsort(columns, kind="stable")
        kept = np.zeros(columns.shape, bool)
        kept[rows, by_column] = np.diff(columns[rows, by_column], prepend=-1) > 0
        labels, scores = np.where(kept, columns, ranked.labels), ranked.scores * kept
        order = np.argsort(~kept, kind="stable")
        return Ranked(labels[rows, order], scores[rows, order])

    def decide(self, decision: Decision, ranked: Ranked) -> tuple[Ranked, np.ndarray]:
        """The probabilities of the labels on offer, and which places are tags."""
        ranked = ranked if self._is_whole else self._narrowed(ranked)
        scores, chosen = without_no_label(decision, ranked, self.labels)
        return Ranked(ranked.labels, scores), chosen & self._is_own[ranked.labels]
