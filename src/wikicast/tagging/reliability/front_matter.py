"""Find a text's body, and skip the title page, menus or notices that come before or after it.

No list of stock phrases is used. Each span of passages is scored by a conditional logit model, from how well
its words agree on one label, how they recur, and its layout. The weights are fixed, and
`benchmarks/front_matter_weights.py` fits them on records between invented notices.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.reliability.passages import SEARCHED_CHARACTERS
from wikicast.tagging.reliability.span_weights import SPAN_WEIGHTS
from wikicast.tagging.reliability.spans import Spans, UsualLayout, describe_spans
from wikicast.tagging.reliability.word_evidence import WordEvidence, fit_word_evidence
from wikicast.tagging.vectorizers.terms import TermVocabulary
from wikicast.tagging.vectorizers.tokens import tokenise

# About 25 words in any script, and 50 for one line that holds both a notice and a body.
_MIN_NOTICE_BYTES, _MIN_LINE_BYTES = 150, 300
_MAX_RECORD_LINES = 4
_MIN_TITLE_EVIDENCE, _SHARED_WORD_EVIDENCE = 2.0, 1.5
_MIN_GAIN = 1.0  # in nats; losing a body costs more than keeping a notice
_UNTOUCHED_SHARE = 0.99  # of held-out documents
_MIN_DOCUMENTS, _MAX_DOCUMENTS, _MAX_VALIDATION_DOCUMENTS = 200, 50_000, 1000
_TEXTS_AT_ONCE = 128


class _Body(NamedTuple):
    """The best span of one text, where that is not the whole."""

    row: int
    text: str
    gain: float  # its score, less that of the whole text


@storable("BodyFinder")
class BodyFinder(WordEvidence):
    """Finds the body of texts that have front or back matter."""

    usual: UsualLayout
    weights: Mapping[str, Sequence[float]]  # as in `SPAN_WEIGHTS`
    min_gain: float = _MIN_GAIN

    def bodies(self, texts: Sequence[str], vocabulary: TermVocabulary) -> dict[int, str]:
        """Return the body of each text that has more than that, by the text's position."""
        return {body.row: body.text for body in self.search(texts, vocabulary) if body.gain > self.min_gain}

    def may_have_notices(self, text: str) -> bool:
        """Rule out, without reading it, a short text, and a record with just a title above its last line."""
        head, _, last_line = text[:SEARCHED_CHARACTERS].strip().rpartition("\n")
        if not head:
            return _n_bytes(last_line) >= _MIN_LINE_BYTES
        if head.count("\n") + 2 <= self.usual.max_lines:
            return _n_bytes(head) >= _MIN_NOTICE_BYTES
        return _n_bytes(head) + _n_bytes(last_line) >= _MIN_NOTICE_BYTES

    def search(self, texts: Sequence[str], vocabulary: TermVocabulary) -> Iterator[_Body]:
        """Yield the best span of each text, unless that is the whole text."""
        searched = [row for row, text in enumerate(texts) if self.may_have_notices(text)]
        for at in range(0, len(searched), _TEXTS_AT_ONCE):
            rows = searched[at : at + _TEXTS_AT_ONCE]
            batch = [texts[row].lstrip() for row in rows]
            spans = describe_spans(batch, vocabulary, self, self.usual)
            scores = np.zeros(len(spans.starts))
            for name, (if_plain, if_laid_out) in self.weights.items():
                scores += np.where(spans.is_laid_out, if_laid_out, if_plain) * spans.features[name]
            wholes = spans.indptr[:-1]
            gains = np.maximum.reduceat(scores, wholes) - scores[wholes]
            for i in np.flatnonzero(gains > 0).tolist():
                best = wholes[i] + scores[wholes[i] : spans.indptr[i + 1]].argmax()
                yield _Body(rows[i], _text_of(batch[i], spans, best, wholes[i]), gains[i])


def _n_bytes(text: str) -> int:
    return len(text[:_MIN_LINE_BYTES].encode(errors="replace"))


def _text_of(text: str, spans: Spans, span: int, whole: int) -> str:
    """Cut a span out of its text. A skipped heading that suits it better than its own stays as its title."""
    passages, first, start, end = spans.passages, spans.starts[whole], spans.starts[span], spans.ends[span]
    body = text[passages.starts[start] : passages.ends[end - 1] if end < spans.ends[whole] else None]
    offsets, keys, _ = passages.words
    later_words = set(keys[offsets[start + 1] : offsets[end]].tolist())

    def title_score(passage: int) -> float:
        own = slice(offsets[passage], offsets[passage + 1])
        shared = later_words.intersection(keys[own][spans.is_rare[own]].tolist())
        return spans.evidence[passage, spans.labels[span]] + _SHARED_WORD_EVIDENCE * len(shared)

    headings = first + np.flatnonzero(passages.is_heading[first : start + 1])
    title = max(headings.tolist(), key=title_score, default=start)
    if title == start or title_score(title) <= _MIN_TITLE_EVIDENCE:
        return body
    return text[passages.starts[title] : passages.ends[title]] + body


def usual_layout(texts: Sequence[str]) -> UsualLayout:
    """Measure the shape of a sample of training texts."""
    openings = [text[:SEARCHED_CHARACTERS].strip() for text in texts]
    n_lines = [text.count("\n") + 1 for text in openings]
    return UsualLayout(
        has_titles=bool(np.median(n_lines) > 1),
        max_lines=min(int(np.quantile(n_lines, 0.9)), _MAX_RECORD_LINES),
        log_words=float(np.log1p(np.diff(tokenise(openings).indptr)).mean()),
    )


def fit_body_finder(
    documents: Documents, word_counts: Matrix, vocabulary: TermVocabulary, splits: Splits
) -> BodyFinder | None:
    """Learn each word's evidence, and set the limit so that held-out documents are nearly all left whole.

    So a model that was trained on texts with front matter reads new ones as it read those. Only samples of
    the documents are used. Returns None if there are too few.
    """
    if len(np.unique(splits.groups)) < _MIN_DOCUMENTS:
        return None
    train_rows, test_rows = splits.folds[0]
    texts = documents.take(_spread(test_rows, _MAX_VALIDATION_DOCUMENTS)).texts
    usual = usual_layout(texts)

    def fit(rows: np.ndarray) -> BodyFinder:
        rows = _spread(rows, _MAX_DOCUMENTS)
        words = fit_word_evidence(word_counts[rows], splits.truth[rows])
        return BodyFinder(words.gains, words.document_shares, usual, SPAN_WEIGHTS)

    gains = np.zeros(len(texts))
    for body in fit(train_rows).search(texts, vocabulary):
        gains[body.row] = body.gain
    min_gain = max(_MIN_GAIN, float(np.quantile(gains, _UNTOUCHED_SHARE)))
    return replace(fit(np.arange(len(documents))), min_gain=min_gain)


def _spread(rows: np.ndarray, limit: int) -> np.ndarray:
    return rows[:: -(-len(rows) // limit)]
