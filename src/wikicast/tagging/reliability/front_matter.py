"""Find where a text's subject begins, and skip the title page, notices or menus that come before it.

No list of stock phrases is used. Each word is evidence for or against each label, as a log likelihood ratio
between two unigram models: that of all training texts, and a mixture of it with the label's own. The text is
read from the run of passages with the most evidence for any one label (a maximum scoring segment, Karlin and
Altschul, 1990), with a bonus for a run that opens as a record does. Scores are in nats.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    largest_per_row,
    lookup,
    row_indices,
    row_lengths,
    transposed,
    with_values,
)
from wikicast.tagging.reliability.passages import SEARCHED_CHARACTERS, Passages, split_passages
from wikicast.tagging.vectorizers.terms import TermVocabulary
from wikicast.tagging.vectorizers.tokens import text_batches

# The constants were tuned on validation documents, behind the `TUNING` texts of benchmarks/front_matter.py.
_LABEL_WEIGHT = 0.3  # of the label's own model, in the mixture
_WORD_COST = -np.log(1 - _LABEL_WEIGHT)  # the evidence against a label, of a word that never came with it
_UNKNOWN_WORD_COST = 0.3 * _WORD_COST
_DISCOUNT, _LABEL_SMOOTHING, _LABELS_PER_WORD = 0.7, 5, 30
# Words in more than these shares of the documents are no evidence, and are no sign of a title if they recur.
_STOP_WORD_SHARE, _COMMON_WORD_SHARE = 0.05, 0.02
# Front matter is commoner than back matter, so a run pays this share of the cost of the words after it.
_TAIL_SHARE, _MAX_TAIL_COST = 0.3, 100 * _WORD_COST
# A heading earns a bonus for up to four words, and another for each of them that soon recurs.
_LINE_BONUS, _HEADING_WORD_BONUS, _RECURRENCE_BONUS = 4, 0.75, 3
_HEADING_WORDS, _RECURRENCE_WINDOW, _MIN_RARE_WORD_LENGTH = 4, 200, 4
# Where training texts are single lines, a last line earns this, unless the first beats it by the margin.
_LAST_LINE_BONUS, _FIRST_LINE_MARGIN = 12, 2.5
_MIN_SKIPPED_WORDS, _MIN_GAIN, _MIN_TITLE_EVIDENCE = 25, 4.0, 2.0
_MAX_FIRST_LINE_WORDS = 60
_UNTOUCHED_SHARE = 0.99  # of held-out documents
# An opening is never skipped if it has more evidence than this share of whole held-out documents have.
_TELLING_QUANTILE, _MIN_TELLING_EVIDENCE = 0.8, 12
_MIN_DOCUMENTS, _MAX_DOCUMENTS, _MAX_VALIDATION_DOCUMENTS = 200, 50_000, 1000


class _Opening(NamedTuple):
    """The best place to start reading one text."""

    start: int = 0  # in characters
    gain: float = 0  # its score, less that of the text's own start
    evidence: float = 0  # of the best run from there
    skipped_evidence: float = 0  # of the best run from the text's own start that ends before it
    title: str = ""  # a heading from the skipped part that is evidence for the same label


@storable("FrontMatterFinder")
class FrontMatterFinder:
    """Finds the front matter of texts. It reads the columns of the model's word vocabulary."""

    gains: Matrix  # shape (n_words, n_labels); a word's evidence for a label is its gain less its cost
    document_shares: np.ndarray  # the share of the training documents that has each word
    max_line_words: int  # if training texts are single lines, the length of a long one; otherwise 0
    min_gain: float = _MIN_GAIN
    telling_evidence: float = np.inf  # an opening with this much evidence is never skipped

    def split(self, texts: Sequence[str], vocabulary: TermVocabulary) -> dict[int, tuple[str, str]]:
        """Return the likely front matter and the rest of each text that has some, by the text's position."""
        return {
            row: (text[: opening.start], opening.title + text[opening.start :])
            for row, (text, opening) in enumerate(zip(texts, self.openings(texts, vocabulary), strict=True))
            if opening.gain > self.min_gain and opening.skipped_evidence < self.telling_evidence
        }

    def count_witnesses(self, word_counts: Matrix, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Count each document's words that came with its label in training, and those that never did.

        Stop words count as neither, and a label without training documents has neither.
        """
        rows, words = row_indices(word_counts), word_counts.indices
        was_trained = labels[rows] < self.gains.shape[1]
        supports = lookup(self.gains, labels[rows] * was_trained, words) > 0
        # Only the likeliest labels of a word with many are kept, so it may have come with this one too.
        n_labels = self.gains.indptr[words + 1] - self.gains.indptr[words]
        opposes = ~supports & (n_labels > 0) & (n_labels < _LABELS_PER_WORD)
        n_for, n_against = (
            np.bincount(rows, mask & was_trained, len(labels)) for mask in (supports, opposes)
        )
        return n_for, n_against

    def openings(self, texts: Sequence[str], vocabulary: TermVocabulary) -> Iterator[_Opening]:
        """Find the best place to start reading each text."""
        for batch in text_batches([text[: SEARCHED_CHARACTERS + 1] for text in texts]) if texts else ():
            passages = split_passages(batch)
            has_word = _binary(vocabulary.count(passages.words))
            columns = vocabulary.columns(passages.words.keys)
            n_unknown = np.diff(np.append(0, np.cumsum(columns < 0))[passages.words.indptr])
            n_telling = np.bincount(
                row_indices(has_word),
                self.document_shares[has_word.indices] < _STOP_WORD_SHARE,
                len(n_unknown),
            )
            costs = _WORD_COST * n_telling + _UNKNOWN_WORD_COST * n_unknown
            # A short unknown word is likely to be a common word of another language.
            is_rare = passages.word_lengths >= _MIN_RARE_WORD_LENGTH
            is_rare[columns >= 0] = self.document_shares[columns[columns >= 0]] <= _COMMON_WORD_SHARE
            gains = has_word @ self.gains
            for text, (first, end) in zip(batch, pairwise(passages.indptr), strict=True):
                rows = slice(first, end)
                evidence = _dense_rows(gains, rows) - costs[rows, None]
                yield self._opening(text, passages, rows, evidence, costs[rows], is_rare)

    def _opening(
        self,
        text: str,
        passages: Passages,
        rows: slice,
        evidence: np.ndarray,
        costs: np.ndarray,
        is_rare: np.ndarray,
    ) -> _Opening:
        """Choose one text's opening. `evidence` is passages by labels, and `is_rare` masks all words."""
        # totals[i] is each label's evidence in the passages before i.
        totals = np.vstack([np.zeros(evidence.shape[1]), np.cumsum(evidence, axis=0)])
        cost_after = costs.sum() - np.cumsum(costs) + (len(text) > SEARCHED_CHARACTERS) * _MAX_TAIL_COST
        at_ends = totals[1:] - _TAIL_SHARE * np.minimum(cost_after, _MAX_TAIL_COST)[:, None]
        run_scores = np.maximum.accumulate(at_ends[::-1])[::-1] - totals[:-1]

        word_offsets = passages.words.indptr[rows.start : rows.stop + 1] - passages.words.indptr[rows.start]
        opens_line = passages.opens_line[rows]
        heading_words, recurring = _heading_words(passages, rows, is_rare)
        heading_bonus = _HEADING_WORD_BONUS * heading_words
        bonus = heading_bonus + _RECURRENCE_BONUS * recurring
        last_line = np.flatnonzero(opens_line)[-1]
        if word_offsets[-1] - word_offsets[last_line] <= self.max_line_words:
            bonus[last_line] += _LAST_LINE_BONUS
        opens_block = opens_line | np.append(passages.is_heading[rows][:-1], False)
        scores = run_scores.max(axis=1) + bonus + _LINE_BONUS * opens_block
        # A text that opens with a short line has a layout, and its subject does not begin within a paragraph.
        has_layout = len(scores) > 1 and word_offsets[opens_line[1:].argmax() + 1] <= _MAX_FIRST_LINE_WORDS
        is_excluded = (word_offsets[:-1] < _MIN_SKIPPED_WORDS) | (~opens_block & has_layout & (last_line > 0))
        scores[1:][is_excluded[1:]] = -np.inf

        best = int(scores.argmax())
        best_evidence = (totals[best + 1 :] - totals[best]).max()
        if not best:
            return _Opening(evidence=best_evidence)
        could_be_record = opens_line[1] and word_offsets[1] <= self.max_line_words
        first_line = evidence[0].max() + heading_bonus[0] - _FIRST_LINE_MARGIN
        if could_be_record and first_line >= best_evidence + heading_bonus[best]:
            return _Opening(evidence=evidence[0].max())

        starts, ends = passages.starts[rows], passages.ends[rows]
        as_title = evidence[:best, run_scores[best].argmax()] * (heading_words[:best] > 0)
        title = text[starts[as_title.argmax()] : ends[as_title.argmax()]]
        return _Opening(
            start=int(starts[best]),
            # A weak ending scores well just for having nothing after it.
            gain=min(scores[best] - scores[0], best_evidence + bonus[best]),
            evidence=best_evidence,
            skipped_evidence=totals[1 : best + 1].max(),
            title=title if as_title.max() > _MIN_TITLE_EVIDENCE and not recurring[best] else "",
        )


def fit_front_matter_finder(
    documents: Documents, word_counts: Matrix, vocabulary: TermVocabulary, splits: Splits
) -> FrontMatterFinder | None:
    """Learn each word's evidence, and set the limits so that held-out documents are nearly all left whole.

    So a model that was trained on texts with front matter reads new ones as it read those. Returns None if
    there are too few documents.
    """
    if len(np.unique(splits.groups)) < _MIN_DOCUMENTS:
        return None
    train_rows, test_rows = splits.folds[0]
    texts = documents.take(_spread(test_rows, _MAX_VALIDATION_DOCUMENTS)).texts
    are_lines = np.mean(["\n" not in text.strip() for text in texts]) > 0.5
    max_line_words = int(1.2 * np.quantile(row_lengths(word_counts), 0.99)) if are_lines else 0

    def fit(rows: np.ndarray) -> FrontMatterFinder:
        rows = _spread(rows, _MAX_DOCUMENTS)
        return FrontMatterFinder(*_word_gains(word_counts[rows], splits.truth[rows]), max_line_words)

    openings = list(fit(train_rows).openings(texts, vocabulary))
    min_gain = np.quantile([opening.gain for opening in openings], _UNTOUCHED_SHARE)
    telling_evidence = np.quantile([opening.evidence for opening in openings], _TELLING_QUANTILE)
    return replace(
        fit(np.arange(len(documents))),
        min_gain=max(_MIN_GAIN, float(min_gain)),
        telling_evidence=max(_MIN_TELLING_EVIDENCE, float(telling_evidence)),
    )


def _word_gains(word_counts: Matrix, truth: Matrix) -> tuple[Matrix, np.ndarray]:
    """Return each word's gain for its likeliest labels, and the share of the documents that has it."""
    shares = (column_counts(word_counts) / word_counts.shape[0]).astype(np.float32)
    together = transposed(_binary(word_counts)) @ truth
    word_shares = shares[row_indices(together)]
    share_with_label = (together.data - _DISCOUNT) / (
        column_counts(truth)[together.indices] + _LABEL_SMOOTHING
    )
    gains = np.log1p(_LABEL_WEIGHT / (1 - _LABEL_WEIGHT) * share_with_label / word_shares)
    gains *= word_shares < _STOP_WORD_SHARE
    return largest_per_row(with_values(together, gains), _LABELS_PER_WORD).sorted_indices(), shares


def _heading_words(passages: Passages, rows: slice, is_rare: np.ndarray) -> np.ndarray:
    """Count each heading's rare words, and those that soon recur. The shape is (2, n_passages)."""
    counts, (indptr, keys, _) = np.zeros((2, rows.stop - rows.start)), passages.words
    for position in np.flatnonzero(passages.is_heading[rows]):
        start, end = indptr[rows.start + position : rows.start + position + 2]
        rare = set(keys[start:end][is_rare[start:end]].tolist())
        following = keys[end : min(end + _RECURRENCE_WINDOW, indptr[rows.stop])]
        counts[:, position] = len(rare), len(rare.intersection(following.tolist()))
    return np.minimum(counts, _HEADING_WORDS)


def _dense_rows(matrix: Matrix, rows: slice) -> np.ndarray:
    """Return rows as a dense array of just the columns that they use, and one column of zeros."""
    indptr = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(indptr[0], indptr[-1])
    used, columns = np.unique(matrix.indices[entries], return_inverse=True)
    dense = np.zeros((len(indptr) - 1, len(used) + 1), np.float32)
    dense[np.repeat(np.arange(len(dense)), np.diff(indptr)), columns] = matrix.data[entries]
    return dense


def _binary(counts: Matrix) -> Matrix:
    return with_values(counts, np.ones(counts.nnz))


def _spread(rows: np.ndarray, limit: int) -> np.ndarray:
    return rows[:: -(-len(rows) // limit)]
