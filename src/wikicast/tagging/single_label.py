"""Turn label scores into what a multi-class classifier gives: one class each, and rows that sum to 1.

`scores` has shape (n_documents, n_classes), and `class_counts` each class's number of training documents.
A document without any score, such as an empty text, falls back on those counts.
"""

import numpy as np

from wikicast.tagging.matrices import Matrix
from wikicast.tagging.ranked import Ranked

_MIN_REMAINDER = 1e-4  # no class is impossible, so that a log loss is finite


def likeliest_columns(scores: Matrix, class_counts: np.ndarray) -> np.ndarray:
    """Return the column of each document's likeliest class."""
    best = Ranked.of_sparse(scores, 1)
    return np.where(best.scores[:, 0] > 0, best.labels[:, 0], class_counts.argmax())


def class_probabilities(scores: Matrix, class_counts: np.ndarray) -> np.ndarray:
    """Return a dense distribution over the classes. What the scores leave of 1 is shared equally."""
    probabilities = scores.toarray().astype(np.float64)
    totals = probabilities.sum(axis=1, keepdims=True)
    probabilities += np.maximum(1 - totals, _MIN_REMAINDER) / len(class_counts)
    probabilities[totals[:, 0] == 0] = class_counts + _MIN_REMAINDER
    return probabilities / probabilities.sum(axis=1, keepdims=True)
