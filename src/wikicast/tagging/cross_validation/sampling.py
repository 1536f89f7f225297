"""Samples that bound a stage's memory and time, however large the corpus. A small one is kept whole."""

import numpy as np

from wikicast.tagging.matrices import Matrix, column_counts, row_indices

# A short document still costs a row in every learner, so a budget of entries limits the documents too.
ENTRIES_PER_DOCUMENT = 300
_MIN_DOCUMENTS = 100


def evenly_spread(sizes: np.ndarray, max_documents: int, max_size: int) -> np.ndarray:
    """Choose rows at even steps, so that there are at most `max_documents`, of about `max_size` in all."""
    share = min(1, max_size / max(sizes.sum(), 1))
    count = min(int(np.ceil(share * len(sizes))), max_documents)
    return np.arange(count) * len(sizes) // max(count, 1)


def sample_by_label(
    truth: Matrix, entries: np.ndarray, max_entries: int | None, keys: np.ndarray
) -> np.ndarray:
    """Choose ascending rows whose `entries` fit a budget, by square-root sampling of the labels.

    Every label first gets one document, and then more in proportion to the square root of its frequency, so
    rare labels keep all of theirs. A label's documents are taken in the order of their random `keys`.
    """
    n_documents = len(entries)
    if not max_entries or (
        entries.sum() <= max_entries and n_documents <= max_entries // ENTRIES_PER_DOCUMENT
    ):
        return np.arange(n_documents)
    rows, uses = row_indices(truth), column_counts(truth)
    by_label = np.lexsort((keys[rows], truth.indices))
    labels = truth.indices[by_label]
    ranks = np.arange(truth.nnz) - (np.cumsum(uses) - uses)[labels]
    # A document's turn comes with the first of its labels to need it.
    turns = np.full(n_documents, np.inf)
    np.minimum.at(turns, rows[by_label], ranks / np.sqrt(uses[labels]))
    order = np.lexsort((keys, turns))
    n_fitting = int(np.searchsorted(np.cumsum(entries[order]), max_entries, side="right"))
    return np.sort(order[: max(min(n_fitting, max_entries // ENTRIES_PER_DOCUMENT), _MIN_DOCUMENTS)])
