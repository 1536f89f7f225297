"""Detect drift: whether a file's documents change along its length, as those in time order do.

A file that is sorted by title or by label changes too, but says nothing about the future. That is not drift.
"""

import re
from collections.abc import Sequence

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    row_indices,
    row_lengths,
    row_sums,
    transposed,
    with_values,
)
from wikicast.tagging.vectorizers.tfidf import fit_tfidf

END_SHARE = 0.2  # the end of the file, which is compared with the rest
_MIN_DOCUMENTS = 100
# A change that this many documents cannot show is too slight to move a score.
_SAMPLE_DOCUMENTS = 2000
_PERMUTATIONS = 500
_WORD = re.compile(r"[^\W\d_]\w*")


def has_drift(
    documents: Documents, word_counts: Matrix, truth: Matrix, originals: np.ndarray, seed: int
) -> bool:
    """Test whether the file's end differs from the rest in its words, its labels, or which go together.

    This is a permutation test of the maximum mean discrepancy (Gretton et al., 2012), with a kernel for each
    of the three. It compares only the rows in `originals`, which must not be copies of one another.
    """
    rng, n_documents = np.random.default_rng(seed), len(originals)
    if n_documents < _MIN_DOCUMENTS or _is_sorted_by_label(truth[originals], rng):
        return False
    rows = originals[np.linspace(0, n_documents - 1, min(n_documents, _SAMPLE_DOCUMENTS)).astype(int)]
    if documents.is_text and _is_sorted_by_title(documents.take(rows).texts):
        return False

    in_end = (np.arange(len(rows)) >= (1 - END_SHARE) * len(rows)).astype(np.float32) - END_SHARE
    contrasts = np.column_stack([in_end, *(rng.permutation(in_end) for _ in range(_PERMUTATIONS))])
    word_counts, truth = word_counts[rows], truth[rows]
    word_kernel = _gram_matrix(fit_tfidf(word_counts).transform(word_counts))
    label_kernel = _gram_matrix(fit_tfidf(truth).transform(truth))
    # Scaled as in a chi-squared test, so that a rare label's arrival is not lost in the common ones' noise.
    frequency_kernel = _gram_matrix(with_values(truth, column_counts(truth)[truth.indices] ** -0.5))
    for kernel in (word_kernel, frequency_kernel, word_kernel * label_kernel):
        observed, *permuted = np.sum(contrasts * (kernel @ contrasts), axis=0)
        if observed > max(*permuted, np.mean(permuted) + 4 * np.std(permuted)):
            return True
    return False


def _gram_matrix(vectors: Matrix) -> np.ndarray:
    """Compute the dot product of each pair of rows, with zeros on the diagonal."""
    return (vectors @ transposed(vectors)).toarray() * ~np.eye(vectors.shape[0], dtype=bool)


def _is_sorted_by_title(texts: Sequence[str]) -> bool:
    """Test loosely, since catalogues skip articles and differ on accents. Numbers may be dates: skip them."""
    titles = [" ".join(_WORD.findall(text[:60])).casefold() for text in texts]
    _, ranks = np.unique(titles, return_inverse=True)
    steps = np.sign(np.diff(ranks))
    steps_go_one_way = abs(steps.sum()) > 0.4 * np.abs(steps).sum()
    return steps_go_one_way and abs(np.corrcoef(ranks, range(len(ranks)))[0, 1]) > 0.5


def _is_sorted_by_label(truth: Matrix, rng: np.random.Generator) -> bool:
    """Test whether runs of a label are broken far less often than in a shuffled file."""
    informative = truth[:, np.flatnonzero(column_counts(truth) < 0.9 * truth.shape[0])]
    informative = informative[np.flatnonzero(row_lengths(informative))]
    shuffled = informative[rng.permutation(informative.shape[0])]
    return _count_breaks(informative) < 0.4 * _count_breaks(shuffled)


def _count_breaks(truth: Matrix) -> int:
    """Count the documents that bring no new label, and yet share none with the one before."""
    _, first_entries = np.unique(truth.indices, return_index=True)
    with_new_label = row_indices(truth)[first_entries]
    unlike_previous = 1 + np.flatnonzero(row_sums(truth[1:].multiply(truth[:-1])) == 0)
    return len(np.setdiff1d(unlike_previous, with_new_label))
