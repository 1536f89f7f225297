"""Which documents are held out from which models. Copies of a document always go together."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.errors import WikicastError
from wikicast.tagging.evaluate.metrics import label_matrix
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.members.drift import END_SHARE, finds_drift
from wikicast.tagging.members.segments import NO_LABEL, Order, Segments
from wikicast.tagging.plan import SegmentPlan

MAX_LABELS = 50_000
# With fewer different documents, folds of whole groups would teach the combiner that members are never right.
FEWEST_GROUPS = 30
# The contest's entry set 5,000 documents aside for development, and 5,000 for the ensemble.
_SHARE = 5000 / 68857
_DEVELOPMENT_FOLDS = 5
_OLDEST_WEIGHT = 0.25

Parts = list[np.ndarray]


def _rest_and_end(groups: np.ndarray, forward: bool) -> Parts:
    return np.split(groups, [round((1 - END_SHARE * forward) * len(groups))])


def _folds(groups: np.ndarray, folds: int, forward: bool) -> tuple[list[Parts], Parts, Parts]:
    """Rounds, no development folds, and trials. No round learns from the end of a file that runs forward."""
    rest, end = _rest_and_end(groups, forward)
    rounds = [[np.setdiff1d(rest, part), part] for part in np.array_split(rest, min(folds, len(rest)))]
    return ([[rest, end], *rounds], [], [end]) if forward else (rounds, [], [rest[::2], rest[1::2]])


def _published(groups: np.ndarray, forward: bool) -> tuple[list[Parts], Parts, Parts]:
    """The one round of base and ensemble parts, development folds, and trials."""
    count = len(groups)
    # A small corpus gives a fifth to each. The ensemble's part is scored too, and so may grow further.
    tuning_size, last_size = (max(round(_SHARE * count), min(count // 5, most)) for most in (200, 1000))
    base, tuning, last = np.split(groups, [count - last_size - tuning_size, count - last_size])
    halves = np.array_split(last, 2)
    return [[base, last]], np.array_split(tuning, min(_DEVELOPMENT_FOLDS, tuning_size)), halves[forward:]


def _numbered_labels(documents: Documents, vocabulary: Sequence[str]) -> tuple[list[str], Matrix]:
    assigned = [labels or [NO_LABEL] for labels in documents.labels]
    seen = Counter(label for labels in assigned for label in labels)
    if len(seen) > MAX_LABELS:
        raise WikicastError(
            f"the training documents have {len(seen):,} different labels, past the limit of {MAX_LABELS:,}; "
            "remove the rarest ones, or check label_columns"
        )
    labels = sorted({*seen, *vocabulary}, key=lambda label: (-seen[label], label))
    return labels, label_matrix(assigned, labels)


def segment(
    documents: Documents, words: Matrix, plan: SegmentPlan, vocabulary: Sequence[str] = ()
) -> Segments:
    """A label of the `vocabulary` gets a column even if no document has it."""
    labels, truth = _numbered_labels(documents, vocabulary)
    _, firsts, numbers = np.unique(documents.groups, return_index=True, return_inverse=True)
    # A group goes by its first row, so that copies added later do not pass for new documents.
    group_of = firsts[numbers] if len(firsts) >= FEWEST_GROUPS else np.arange(len(documents))
    groups = np.unique(group_of)

    order: Order = "time_ordered" if plan.time_ordered else "shuffled"
    texts = [documents.texts[row] for row in groups] if documents.is_text else None
    if order == "shuffled" and finds_drift(texts, words[groups], truth[groups], plan.seed):
        order = "drift"
    forward = order != "shuffled"
    # Before its end, a file that drifts is shuffled too: consecutive folds trained a slightly worse combiner.
    if not plan.time_ordered:
        rest, end = _rest_and_end(groups, forward)
        groups = np.concatenate([np.random.default_rng(plan.seed).permutation(rest), end])
    rounds, development, trials = (
        _folds(groups, plan.folds, forward) if plan.folds else _published(groups, forward)
    )

    def rows(parts: Parts) -> Parts:
        return [np.flatnonzero(np.isin(group_of, part)) for part in parts]

    # Drift does not tell which end is the newer one, so only the user's word weighs the documents.
    weights = np.geomspace(_OLDEST_WEIGHT if plan.time_ordered and plan.folds else 1, 1, len(documents))
    parts = list(map(rows, rounds)), rows(development), rows(trials)
    return Segments(labels, truth, weights / weights.mean(), group_of, *parts, plan.refit, order)
