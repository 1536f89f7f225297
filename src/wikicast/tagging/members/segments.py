"""The training documents' labels, and which documents each model learns from and is judged on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wikicast.errors import WikicastError
from wikicast.io.storage import storable
from wikicast.tagging.evaluate.metrics import label_matrix
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import SegmentPlan

MAX_LABELS = 50_000
# No label is empty, so the empty string can be the label of documents to which none applies.
NO_LABEL = ""
# The contest's entry set 5,000 documents aside for development, and 5,000 for the ensemble.
_SHARE = 5000 / 68857
_DEVELOPMENT_FOLDS = 5
_OLDEST_WEIGHT = 0.25


@storable("Segments")
class Segments:
    """Row numbers are ascending within each part."""

    labels: Sequence[str]  # commonest first
    truth: Matrix
    weights: np.ndarray
    rounds: Sequence[Sequence[np.ndarray]]  # the rows to learn from, and the rows then held out
    development: Sequence[np.ndarray]  # folds for choosing parameters
    refit: bool
    time_ordered: bool

    @property
    def heldout(self) -> np.ndarray:
        return np.sort(np.concatenate([held for _, held in self.rounds]))

    @property
    def file_order(self) -> np.ndarray:
        """What puts the rounds' results, joined, in the order of `heldout`."""
        return np.argsort(np.concatenate([held for _, held in self.rounds]))

    def folds(self) -> list[tuple[Matrix, np.ndarray]]:
        """For each round: the labels that it learnt from, and the places of its rows in `heldout`."""
        return [(self.truth[learnt], np.searchsorted(self.heldout, held)) for learnt, held in self.rounds]

    @property
    def usual_count(self) -> float:
        """Labels for each document."""
        return self.truth.nnz / self.truth.shape[0]


def segment(
    label_lists: Sequence[Sequence[str] | None], plan: SegmentPlan, vocabulary: Sequence[str] = ()
) -> Segments:
    """A label of the `vocabulary` gets a column even if no document has it."""
    folds, refit, time_ordered, seed = plan
    assigned = [labels or [NO_LABEL] for labels in label_lists]
    seen = Counter(label for labels in assigned for label in labels)
    if len(seen) > MAX_LABELS:
        raise WikicastError(
            f"the training documents have {len(seen):,} different labels, past the limit of {MAX_LABELS:,}; "
            "remove the rarest ones, or check label_columns"
        )
    labels = sorted({*seen, *vocabulary}, key=lambda label: (-seen[label], label))
    count = len(assigned)
    order = np.arange(count) if time_ordered else np.random.default_rng(seed).permutation(count)
    weights, development = np.ones(count), []
    if folds:
        parts = np.array_split(order, min(folds, count))
        rounds = [[np.setdiff1d(order, part), np.sort(part)] for part in parts]
        if time_ordered:
            weights = np.geomspace(_OLDEST_WEIGHT, 1, count)
    else:
        size = max(round(_SHARE * count), min(count // 5, 200), 1)
        base, tuning, last = np.split(order, [count - 2 * size, count - size])
        rounds = [[np.sort(base), np.sort(last)]]
        development = [np.sort(part) for part in np.array_split(tuning, min(_DEVELOPMENT_FOLDS, size))]
    truth = label_matrix(assigned, labels)
    return Segments(labels, truth, weights / weights.mean(), rounds, development, refit, time_ordered)
