"""Each word as evidence for or against each label, in nats.

The evidence is a log likelihood ratio between two unigram models: that of all training texts, and a mixture
of it with the label's own.
"""

from dataclasses import dataclass

import numpy as np

from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    largest_per_row,
    lookup,
    row_indices,
    row_sums,
    transposed,
    with_values,
)

_LABEL_WEIGHT = 0.3  # of the label's own model, in the mixture
WORD_COST = -np.log(1 - _LABEL_WEIGHT)  # the evidence against a label, of a word that never came with it
UNKNOWN_WORD_COST = 0.3 * WORD_COST
STOP_WORD_SHARE = 0.05  # words in this share of the documents, or more, are no evidence
_DISCOUNT, _LABEL_SMOOTHING, _LABELS_PER_WORD = 0.7, 5, 30
_COMMON_WORD_SHARE, _MIN_RARE_WORD_LENGTH = 0.02, 4


@dataclass(frozen=True, eq=False)
class WordEvidence:
    """What each word says of each label. Words are the columns of the model's word vocabulary."""

    gains: Matrix  # shape (n_words, n_labels); a word's evidence for a label is its gain less its cost
    document_shares: np.ndarray  # the share of the training documents that has each word

    def count_witnesses(self, word_counts: Matrix, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Count each document's words that came with its label in training, and those that never did.

        Stop words count as neither, and a label without training documents has neither.
        """
        words, supports = word_counts.indices, self._gains_for(word_counts, labels) > 0
        # Only the likeliest labels of a word with many are kept, so it may have come with this one too.
        n_labels = self.gains.indptr[words + 1] - self.gains.indptr[words]
        opposes = ~supports & (n_labels > 0) & (n_labels < _LABELS_PER_WORD)
        return row_sums(word_counts, supports), row_sums(word_counts, opposes) * self._was_trained(labels)

    def total_evidence(self, word_counts: Matrix, labels: np.ndarray) -> np.ndarray:
        """Add up the evidence of each document's known words for its label."""
        costs = WORD_COST * ~self.is_stop_word(word_counts.indices)
        return row_sums(word_counts, self._gains_for(word_counts, labels) - costs)

    def is_stop_word(self, columns: np.ndarray) -> np.ndarray:
        """Mask the words that are too common to be evidence. Unknown ones are -1."""
        is_stop_word = columns >= 0
        is_stop_word[is_stop_word] = self.document_shares[columns[is_stop_word]] >= STOP_WORD_SHARE
        return is_stop_word

    def is_rare(self, columns: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Mask the words that are rare enough for a recurrence to mean something. Unknown ones are -1."""
        # A short unknown word is likely to be a common word of another language.
        is_rare = lengths >= _MIN_RARE_WORD_LENGTH
        is_rare[columns >= 0] = self.document_shares[columns[columns >= 0]] <= _COMMON_WORD_SHARE
        return is_rare

    def _was_trained(self, labels: np.ndarray) -> np.ndarray:
        return labels < self.gains.shape[1]

    def _gains_for(self, word_counts: Matrix, labels: np.ndarray) -> np.ndarray:
        """Look up the gain of each entry of `word_counts` for its document's label."""
        own = labels[row_indices(word_counts)]
        was_trained = self._was_trained(own)
        return lookup(self.gains, own * was_trained, word_counts.indices) * was_trained


def fit_word_evidence(word_counts: Matrix, truth: Matrix) -> WordEvidence:
    """Estimate each word's gain for its likeliest labels."""
    shares = (column_counts(word_counts) / word_counts.shape[0]).astype(np.float32)
    together = transposed(word_counts.sign()) @ truth
    word_shares = shares[row_indices(together)]
    share_with_label = (together.data - _DISCOUNT) / (
        column_counts(truth)[together.indices] + _LABEL_SMOOTHING
    )
    gains = np.log1p(_LABEL_WEIGHT / (1 - _LABEL_WEIGHT) * share_with_label / word_shares)
    gains *= word_shares < STOP_WORD_SHARE
    likeliest = largest_per_row(with_values(together, gains), _LABELS_PER_WORD)
    return WordEvidence(likeliest.sorted_indices(), shares)
