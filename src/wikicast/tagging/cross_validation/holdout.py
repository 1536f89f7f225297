"""Make the cross-validation splits. They are grouped: copies of a document always stay together."""

from collections import Counter

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.errors import WikicastError
from wikicast.tagging.cross_validation.drift import END_SHARE, has_drift
from wikicast.tagging.cross_validation.splits import MANY_LABELS, NO_LABEL, Order, Partition, Splits
from wikicast.tagging.evaluation.metrics import label_matrix
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import SplitPlan
from wikicast.tagging.puurula_read.splits import MAX_PUBLISHED_LABELS, published_partition

MAX_LABELS = 250_000
# More held-out documents than this would teach the stack nothing, and it holds them all.
MAX_HELD_OUT = 70_000
# With many labels a fold is slow to train, and this many held-out documents are enough for the stack.
MAX_HELD_OUT_OF_MANY = 16_000
# With fewer different documents, folds of whole groups would teach the stack that members are never right.
MIN_GROUPS = 30
_OLDEST_WEIGHT = 0.25


def make_splits(documents: Documents, word_counts: Matrix, plan: SplitPlan) -> Splits:
    """Index the labels, test the file for drift, and split its documents."""
    labels, truth = _index_labels(documents, MAX_LABELS if plan.folds else MAX_PUBLISHED_LABELS)
    group_of_row = _groups_by_first_row(documents)
    groups = np.unique(group_of_row)

    order: Order = "time_ordered"
    if not plan.time_ordered:
        order = "drift" if has_drift(documents, word_counts, truth, groups, plan.seed) else "shuffled"
        # Before its end, a file that drifts is shuffled too: consecutive folds train a slightly worse stack.
        rest, end = _split_off_end(groups, ordered=order == "drift")
        groups = np.concatenate([np.random.default_rng(plan.seed).permutation(rest), end])

    ordered = order != "shuffled"
    if plan.folds:
        max_held_out = MAX_HELD_OUT_OF_MANY if len(labels) > MANY_LABELS else MAX_HELD_OUT
        partition = _k_fold_partition(groups, plan.folds, ordered, max_held_out)
    else:
        partition = published_partition(groups, ordered, MAX_HELD_OUT)

    def rows_of(parts: list[np.ndarray]) -> list[np.ndarray]:
        return [np.flatnonzero(np.isin(group_of_row, part)) for part in parts]

    # Drift does not tell which end is the newer one, so only `time_ordered` gives old documents less weight.
    weights = np.geomspace(_OLDEST_WEIGHT if plan.time_ordered and plan.folds else 1, 1, len(documents))
    weights *= documents.weights
    return Splits(
        labels=labels,
        truth=truth,
        weights=weights / weights.mean(),
        groups=group_of_row,
        folds=[rows_of(fold) for fold in partition.folds],
        development=rows_of(partition.development),
        outer_folds=rows_of(partition.outer_folds),
        refit=plan.refit,
        order=order,
        max_entries=plan.max_entries,
    )


def _index_labels(documents: Documents, limit: int) -> tuple[list[str], Matrix]:
    """Return the labels, commonest first, and the matrix of documents by labels."""
    label_lists = [labels or [NO_LABEL] for labels in documents.labels]
    counts = Counter(label for labels in label_lists for label in labels)
    if len(counts) > limit:
        raise WikicastError(
            f"the training documents have {len(counts):,} different labels, past the limit of {limit:,}; "
            "remove the rarest ones, or check that the labels come from the right column"
        )
    labels = sorted(counts, key=lambda label: (-counts[label], label))
    return labels, label_matrix(label_lists, labels)


def _groups_by_first_row(documents: Documents) -> np.ndarray:
    """Number each group by its first row, so that copies added later do not pass for new documents."""
    _, first_rows, group_of_row = np.unique(documents.groups, return_index=True, return_inverse=True)
    return first_rows[group_of_row] if len(first_rows) >= MIN_GROUPS else np.arange(len(documents))


def _split_off_end(groups: np.ndarray, ordered: bool) -> list[np.ndarray]:
    """Split the groups into the earlier ones and the end, which is empty unless they are `ordered`."""
    return np.split(groups, [round((1 - END_SHARE) * len(groups)) if ordered else len(groups)])


def _k_fold_partition(groups: np.ndarray, n_folds: int, ordered: bool, max_held_out: int) -> Partition:
    """Make k folds. If the groups are `ordered`, no fold trains on the end, and only the end is scored.

    About `max_held_out` groups are held out, in as few of the folds as that takes.
    """
    rest, end = _split_off_end(groups, ordered)
    is_limited = len(groups) > max_held_out
    if is_limited:
        rest, end = np.split(groups, [len(groups) - min(len(end), max_held_out // 2)])
    n_held_out = min(len(rest), max_held_out - len(end))
    held_out = rest[np.linspace(0, len(rest) - 1, n_held_out).round().astype(int)]
    n_folds = min(-(-n_folds * n_held_out // len(rest)), n_held_out)
    folds = [[np.setdiff1d(rest, test), test] for test in np.array_split(held_out, n_folds)]

    if not ordered:
        return Partition(folds, development=[], outer_folds=[held_out[::2], held_out[1::2]])
    if is_limited:  # a fold of its own for the end would cost half as much again
        folds[0][1] = np.concatenate([folds[0][1], end])
    else:
        folds.insert(0, [rest, end])
    return Partition(folds, development=[], outer_folds=[end])
