"""Which documents are held out from which models. Copies of a document always go together."""

from collections import Counter

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.errors import WikicastError
from wikicast.tagging.cross_validation.drift import END_SHARE, finds_drift
from wikicast.tagging.cross_validation.splits import MANY_LABELS, NO_LABEL, Order, Splits
from wikicast.tagging.evaluation.metrics import label_matrix
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import SplitPlan

MAX_LABELS, MAX_PUBLISHED_LABELS = 250_000, 50_000
# Where there are many labels a round is costly, and this many documents are enough for the stack.
_HELD_OUT_OF_MANY = 16_000
# With fewer different documents, folds of whole groups would teach the combiner that members are never right.
MIN_GROUPS = 30
# The contest's entry set 5,000 documents aside for development, and 5,000 for the ensemble.
_SHARE = 5000 / 68857
_DEVELOPMENT_FOLDS = 5
_OLDEST_WEIGHT = 0.25

Parts = list[np.ndarray]


def _rest_and_end(groups: np.ndarray, forward: bool) -> Parts:
    return np.split(groups, [round((1 - END_SHARE * forward) * len(groups))])


def _folds(groups: np.ndarray, folds: int, forward: bool, most: int) -> tuple[list[Parts], Parts, Parts]:
    """Rounds, no development folds, and trials. No round learns from the end of a file that runs forward.

    About `most` groups are held out, in as few of the folds as that takes.
    """
    rest, end = _rest_and_end(groups, forward)
    if len(groups) > most:
        rest, end = np.split(groups, [len(groups) - min(len(end), most // 2)])
    held = rest[np.linspace(0, len(rest) - 1, min(len(rest), most - len(end))).round().astype(int)]
    parts = np.array_split(held, min(-(-folds * len(held) // len(rest)), len(held)))
    rounds = [[np.setdiff1d(rest, part), part] for part in parts]
    if not forward:
        return rounds, [], [held[::2], held[1::2]]
    if len(groups) > most:
        # A round of its own for the end would cost half as much again.
        rounds[0][1] = np.concatenate([parts[0], end])
        return rounds, [], [end]
    return [[rest, end], *rounds], [], [end]


def _published(groups: np.ndarray, forward: bool) -> tuple[list[Parts], Parts, Parts]:
    """The one round of base and ensemble parts, development folds, and trials."""
    count = len(groups)
    # A small corpus gives a fifth to each. The ensemble's part is scored too, and so may grow further.
    tuning_size, last_size = (max(round(_SHARE * count), min(count // 5, most)) for most in (200, 1000))
    base, tuning, last = np.split(groups, [count - last_size - tuning_size, count - last_size])
    halves = np.array_split(last, 2)
    return [[base, last]], np.array_split(tuning, min(_DEVELOPMENT_FOLDS, tuning_size)), halves[forward:]


def _numbered_labels(documents: Documents, limit: int) -> tuple[list[str], Matrix]:
    assigned = [labels or [NO_LABEL] for labels in documents.labels]
    seen = Counter(label for labels in assigned for label in labels)
    if len(seen) > limit:
        raise WikicastError(
            f"the training documents have {len(seen):,} different labels, past the limit of {limit:,}; "
            "remove the rarest ones, or check label_columns"
        )
    labels = sorted(seen, key=lambda label: (-seen[label], label))
    return labels, label_matrix(assigned, labels)


def segment(documents: Documents, words: Matrix, plan: SplitPlan) -> Splits:
    labels, truth = _numbered_labels(documents, MAX_LABELS if plan.folds else MAX_PUBLISHED_LABELS)
    _, firsts, numbers = np.unique(documents.groups, return_index=True, return_inverse=True)
    # A group goes by its first row, so that copies added later do not pass for new documents.
    group_of = firsts[numbers] if len(firsts) >= MIN_GROUPS else np.arange(len(documents))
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
    most = _HELD_OUT_OF_MANY if len(labels) > MANY_LABELS else len(groups)
    rounds, development, trials = (
        _folds(groups, plan.folds, forward, most) if plan.folds else _published(groups, forward)
    )

    def rows(parts: Parts) -> Parts:
        return [np.flatnonzero(np.isin(group_of, part)) for part in parts]

    # Drift does not tell which end is the newer one, so only the user's word weighs the documents.
    weights = np.geomspace(_OLDEST_WEIGHT if plan.time_ordered and plan.folds else 1, 1, len(documents))
    parts = list(map(rows, rounds)), rows(development), rows(trials)
    return Splits(labels, truth, weights / weights.mean(), group_of, *parts, plan.refit, order)
