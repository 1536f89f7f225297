"""Whether a file changes along its length, as one in time order does. A sorted file only seems to."""

import re
from collections.abc import Sequence

import numpy as np

from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    lengths_of,
    row_numbers,
    row_sums,
    transposed,
    with_values,
)
from wikicast.tagging.vectorizers.tfidf import fit_weighting

END_SHARE = 0.2
_FEWEST = 100
# A change that this many documents cannot show is too slight to move a score.
_SAMPLE = 2000
_SHUFFLES = 500
_WORD = re.compile(r"[^\W\d_]\w*")


def _sorted_by_title(texts: Sequence[str]) -> bool:
    """Loosely, as catalogues skip articles and differ on accents. Numbers may be dates, and do not count."""
    ranks = np.unique([" ".join(_WORD.findall(text[:60])).casefold() for text in texts], return_inverse=True)[
        1
    ]
    steps = np.sign(np.diff(ranks))
    return (
        abs(steps.sum()) > 0.4 * np.abs(steps).sum()
        and abs(np.corrcoef(ranks, range(len(ranks)))[0, 1]) > 0.5
    )


def _breaks(truth: Matrix) -> int:
    """The documents that bring no new label, and yet share none with the one before."""
    opening = row_numbers(truth)[np.unique(truth.indices, return_index=True)[1]]
    apart = 1 + np.flatnonzero(row_sums(truth[1:].multiply(truth[:-1])) == 0)
    return len(np.setdiff1d(apart, opening))


def _sorted_by_label(truth: Matrix, random: np.random.Generator) -> bool:
    telling = truth[:, np.flatnonzero(column_counts(truth) < 0.9 * truth.shape[0])]
    telling = telling[np.flatnonzero(lengths_of(telling))]
    return _breaks(telling) < 0.4 * _breaks(telling[random.permutation(telling.shape[0])])


def _products(rows: Matrix) -> np.ndarray:
    """Of each row with each other one."""
    return (rows @ transposed(rows)).toarray() * ~np.eye(rows.shape[0], dtype=bool)


def finds_drift(texts: Sequence[str] | None, words: Matrix, truth: Matrix, seed: int) -> bool:
    """Whether the file's end differs from the rest in its words, its labels, or which go together.

    It is a permutation test on the kernel mean discrepancy. The documents must not copy one another.
    """
    random, count = np.random.default_rng(seed), truth.shape[0]
    if count < _FEWEST or _sorted_by_label(truth, random):
        return False
    rows = np.linspace(0, count - 1, min(count, _SAMPLE)).astype(int)
    if texts and _sorted_by_title([texts[row] for row in rows]):
        return False
    in_end = (np.arange(len(rows)) >= (1 - END_SHARE) * len(rows)).astype(np.float32) - END_SHARE
    splits = np.column_stack([in_end, *(random.permutation(in_end) for _ in range(_SHUFFLES))])
    words, truth = words[rows], truth[rows]
    by_words, by_labels = (_products(fit_weighting(own).apply(own)) for own in (words, truth))
    # As in a chi-squared test, so that a rare label's arrival is not lost in the common ones' noise.
    by_shares = _products(with_values(truth, column_counts(truth)[truth.indices] ** -0.5))
    for alike in (by_words, by_shares, by_words * by_labels):
        apart, *by_chance = np.sum(splits * (alike @ splits), axis=0)
        if apart > max(*by_chance, np.mean(by_chance) + 4 * np.std(by_chance)):
            return True
    return False
