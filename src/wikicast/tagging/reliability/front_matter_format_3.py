"""The search for front matter of models in format 3, which go on reading texts as they did.

The text is read from the run of passages with the most evidence for any one label (a maximum scoring segment,
Karlin and Altschul, 1990), with a bonus for a run that opens as a record does. Scores are in nats.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Document, Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, row_indices
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.passages import SEARCHED_CHARACTERS, Passages, split_passages
from wikicast.tagging.reliability.word_evidence import (
    STOP_WORD_SHARE,
    UNKNOWN_WORD_COST,
    WORD_COST,
    WordEvidence,
)
from wikicast.tagging.vectorizers.terms import TermVocabulary
from wikicast.tagging.vectorizers.tokens import text_batches

# Front matter is commoner than back matter, so a run pays this share of the cost of the words after it.
_TAIL_SHARE, _MAX_TAIL_COST = 0.3, 100 * WORD_COST
# A heading earns a bonus for up to four words, and another for each of them that soon recurs.
_LINE_BONUS, _HEADING_WORD_BONUS, _RECURRENCE_BONUS = 4, 0.75, 3
_HEADING_WORDS, _RECURRENCE_WINDOW = 4, 200
# Where training texts are single lines, a last line earns this, unless the first beats it by the margin.
_LAST_LINE_BONUS, _FIRST_LINE_MARGIN = 12, 2.5
_MIN_SKIPPED_WORDS, _MIN_TITLE_EVIDENCE = 25, 2.0
_MAX_FIRST_LINE_WORDS = 60


class _Opening(NamedTuple):
    """The best place to start reading one text."""

    start: int = 0  # in characters
    gain: float = 0  # its score, less that of the text's own start
    skipped_evidence: float = 0  # of the best run from the text's own start that ends before it
    title: str = ""  # a heading from the skipped part that is evidence for the same label


@storable("FrontMatterFinder")
class FrontMatterFinder(WordEvidence):
    """Finds the front matter of texts."""

    max_line_words: int  # if training texts are single lines, the length of a long one; otherwise 0
    min_gain: float
    telling_evidence: float  # an opening with this much evidence is never skipped

    def bodies(
        self, texts: Sequence[str], vocabulary: TermVocabulary, predict: Callable[[Documents], Ranked]
    ) -> dict[int, str]:
        """Return the rest of each text that has front matter, by the text's position.

        An opening is skipped only if `predict` is surer of a label for the rest.
        """
        parts = {
            row: (text[: opening.start], opening.title + text[opening.start :])
            for row, (text, opening) in enumerate(zip(texts, self._openings(texts, vocabulary), strict=True))
            if opening.gain > self.min_gain and opening.skipped_evidence < self.telling_evidence
        }
        if not parts:
            return {}
        pieces = Documents.from_rows(Document("", text) for pair in parts.values() for text in pair)
        of_opening, of_rest = predict(pieces).scores.max(axis=1).reshape(-1, 2).T
        return {row: rest for i, (row, (_, rest)) in enumerate(parts.items()) if of_rest[i] > of_opening[i]}

    def _openings(self, texts: Sequence[str], vocabulary: TermVocabulary) -> Iterator[_Opening]:
        """Find the best place to start reading each text."""
        for batch in text_batches([text[: SEARCHED_CHARACTERS + 1] for text in texts]) if texts else ():
            passages = split_passages(batch)
            has_word = vocabulary.count(passages.words).sign()
            columns = vocabulary.columns(passages.words.keys)
            n_unknown = np.diff(np.append(0, np.cumsum(columns < 0))[passages.words.indptr])
            n_telling = np.bincount(
                row_indices(has_word),
                self.document_shares[has_word.indices] < STOP_WORD_SHARE,
                len(n_unknown),
            )
            costs = WORD_COST * n_telling + UNKNOWN_WORD_COST * n_unknown
            is_rare = self.is_rare(columns, passages.word_lengths)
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
        if not best:
            return _Opening()
        best_evidence = (totals[best + 1 :] - totals[best]).max()
        could_be_record = opens_line[1] and word_offsets[1] <= self.max_line_words
        first_line = evidence[0].max() + heading_bonus[0] - _FIRST_LINE_MARGIN
        if could_be_record and first_line >= best_evidence + heading_bonus[best]:
            return _Opening()

        starts, ends = passages.starts[rows], passages.ends[rows]
        as_title = evidence[:best, run_scores[best].argmax()] * (heading_words[:best] > 0)
        title = text[starts[as_title.argmax()] : ends[as_title.argmax()]]
        return _Opening(
            start=int(starts[best]),
            # A weak ending scores well just for having nothing after it.
            gain=min(scores[best] - scores[0], best_evidence + bonus[best]),
            skipped_evidence=totals[1 : best + 1].max(),
            title=title if as_title.max() > _MIN_TITLE_EVIDENCE and not recurring[best] else "",
        )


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
