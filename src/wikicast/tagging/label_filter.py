"""Choose which of a model's labels are given: by its vocabulary, and by a limit or a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.runtime.settings import Settings
from wikicast.tagging.cross_validation.splits import NO_LABEL
from wikicast.tagging.ensemble.decision import DecisionRule, without_no_label
from wikicast.tagging.ranked import Ranked


class TopK(Settings):
    """A request for each document's best labels, in the place of the set that the model would choose."""

    limit: int | None = Field(None, ge=1)
    threshold: float | None = Field(None, ge=0, le=1)

    @classmethod
    def from_options(cls, limit: int | None, threshold: float | None, origin: str) -> "TopK | None":
        """Validate a limit and a threshold. Returns None if neither is given."""
        given = {"limit": limit, "threshold": threshold}
        return None if limit is None and threshold is None else cls.checked(given, origin)

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Return a mask over `ranked`. A score is compared as it is written, to four decimals."""
        passed = (ranked.scores > 0) & (ranked.scores.astype(float).round(4) >= (self.threshold or 0))
        return passed & (np.cumsum(passed, axis=1) <= min(self.limit or np.inf, passed.shape[1]))


@dataclass(frozen=True)
class LabelFilter:
    """Maps the labels that a model learnt to those that its vocabulary has now.

    `labels` and `columns` have an entry for each label that was learnt.
    """

    labels: list[str]  # a replaced concept has its replacement's id
    columns: np.ndarray  # the first with the same id, or -1 for a label that is never given
    max_labels: int | None = None  # the most tags that a document gets

    @classmethod
    def of(
        cls, learnt: Sequence[str], vocabulary: Vocabulary, max_labels: int | None = None
    ) -> "LabelFilter":
        """Build the filter for a model's labels."""
        ids = [
            old if old == NO_LABEL else id for old, id in zip(learnt, vocabulary.current(learnt), strict=True)
        ]
        first_columns: dict[str | None, int] = {None: -1}
        columns = np.array([first_columns.setdefault(id, column) for column, id in enumerate(ids)], np.int32)
        return cls([id or old for old, id in zip(learnt, ids, strict=True)], columns, max_labels)

    @cached_property
    def _is_given(self) -> np.ndarray:
        return self.columns == np.arange(len(self.columns))

    @cached_property
    def _no_label_column(self) -> int:
        return self.labels.index(NO_LABEL) if NO_LABEL in self.labels else -1

    @cached_property
    def _gives_all(self) -> bool:
        return bool(self._is_given.all())

    @cached_property
    def available(self) -> list[str]:
        """Each label that can be given, once."""
        return [
            label
            for label, is_given in zip(self.labels, self._is_given, strict=True)
            if is_given and label != NO_LABEL
        ]

    def _filtered(self, ranked: Ranked) -> Ranked:
        """Zero and move last the labels that are never given. Merged labels keep their best score."""
        columns, rows = self.columns[ranked.labels], np.arange(len(ranked))[:, None]
        by_column = np.argsort(columns, kind="stable")
        kept = np.zeros(columns.shape, bool)
        kept[rows, by_column] = np.diff(columns[rows, by_column], prepend=-1) > 0
        labels, scores = np.where(kept, columns, ranked.labels), ranked.scores * kept
        order = np.argsort(~kept, kind="stable")
        return Ranked(labels[rows, order], scores[rows, order])

    def decide(self, decision: DecisionRule, ranked: Ranked) -> tuple[Ranked, np.ndarray]:
        """Filter a ranking and apply the decision rule. Returns the ranking, and a mask of its tags."""
        ranked = ranked if self._gives_all else self._filtered(ranked)
        scores, chosen = without_no_label(decision, ranked, self._no_label_column)
        chosen &= self._is_given[ranked.labels]
        if self.max_labels:
            chosen &= np.cumsum(chosen, axis=1) <= self.max_labels
        return Ranked(ranked.labels, scores), chosen
