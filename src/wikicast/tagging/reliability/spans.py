"""List the spans of passages that could be a text's body, and describe each by numbers.

Models store a weight for each feature, so a change to the features needs a new model format.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, csr_matrix, lookup, to_indptr
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.passages import SEARCHED_CHARACTERS, Passages, split_passages
from wikicast.tagging.reliability.word_evidence import (
    UNKNOWN_WORD_COST,
    WORD_COST,
    WordEvidence,
)
from wikicast.tagging.vectorizers.terms import TermVocabulary

_MIN_SKIPPED_WORDS = 20
_MAX_STARTS, _MAX_ENDS = 150, 24  # a text's first starts, and its last ends
_LABELS = 16  # those that are weighed for one text
_RECURRENCE_WINDOW, _MAX_COUNT = 200, 4
_MAX_SHORT_LINE_WORDS = 3
# Evidence is rounded to this, so that running totals are exact, and no text's depend on those before it.
_RESOLUTION = 1 / 256


@storable("UsualLayout")
class UsualLayout:
    """The shape of the training texts."""

    has_titles: bool  # whether most have several lines
    max_lines: int  # that nearly all keep to
    log_words: float  # the mean of the logarithm of their length


class Spans(NamedTuple):
    """The candidate spans of a batch of texts. A text's first span is the whole of it."""

    passages: Passages
    indptr: np.ndarray  # text i has the spans from indptr[i] to indptr[i + 1]
    starts: np.ndarray  # span j has the passages from starts[j] to ends[j]
    ends: np.ndarray
    features: dict[str, np.ndarray]
    is_laid_out: np.ndarray  # whether both its text and the training texts have several lines
    labels: np.ndarray  # the column of `evidence` that each span supports best
    evidence: np.ndarray  # of each passage, for its text's likeliest labels
    is_rare: np.ndarray  # for each of the passages' words


def describe_spans(
    texts: Sequence[str], vocabulary: TermVocabulary, words: WordEvidence, usual: UsualLayout
) -> Spans:
    """Find the candidate spans of the texts, and compute their features."""
    passages = split_passages(texts)
    offsets = passages.words.indptr
    text_of_passage = np.repeat(np.arange(len(texts)), np.diff(passages.indptr))
    is_cut_short = np.array([len(text) > SEARCHED_CHARACTERS for text in texts])
    indptr, start, end = _candidates(passages, text_of_passage, is_cut_short)
    first, last = passages.indptr[text_of_passage[start]], passages.indptr[text_of_passage[start] + 1]
    skips_front, skips_back = start > first, end < last

    def per_passage(word_mask: np.ndarray) -> np.ndarray:
        return np.diff(to_indptr(word_mask)[offsets])

    def within(counts: np.ndarray, low: np.ndarray = start, high: np.ndarray = end) -> np.ndarray:
        totals = to_indptr(counts)
        return totals[high] - totals[low]

    # The words.
    columns = vocabulary.columns(passages.words.keys)
    is_rare = words.is_rare(columns, passages.word_lengths)
    n_words, n_unknown = np.diff(offsets), per_passage(columns < 0)
    n_stop = per_passage(words.is_stop_word(columns))
    n_telling = n_words - n_unknown - n_stop
    recurs, n_links = _recurrences(passages, np.repeat(text_of_passage, n_words), is_rare)
    n_rare, n_recurring = per_passage(is_rare), per_passage(recurs)

    # The evidence for the label that each span supports best.
    gains = _likeliest_gains(vocabulary.count(passages.words).sign() @ words.gains, passages, text_of_passage)
    costs = WORD_COST * n_telling + UNKNOWN_WORD_COST * n_unknown
    evidence = np.round((gains - costs[:, None]) / _RESOLUTION) * _RESOLUTION
    totals = np.vstack([np.zeros(_LABELS), np.cumsum(evidence, axis=0)])
    label = (totals[end] - totals[start]).argmax(axis=1)
    inside = totals[end, label] - totals[start, label]
    best_front = (totals[:-1] - totals[passages.indptr[text_of_passage]]).max(axis=1)[start]
    best_back = (totals[passages.indptr[text_of_passage + 1]] - totals[1:]).max(axis=1)[end - 1]

    # The layout.
    line = np.cumsum(passages.opens_line) - 1
    line_words = np.bincount(line, n_words)[line]
    is_heading, opens_line = passages.is_heading, passages.opens_line
    second = np.minimum(start + 1, end - 1)
    length, n_lines = within(n_words), line[end - 1] - line[start] + 1
    log_length = np.log1p(length)
    excess = log_length - usual.log_words
    opens_with_heading = is_heading[start] & (n_lines > 1)

    features = {
        "skips front": skips_front,
        "skips back": skips_back,
        "skips both": skips_front & skips_back,
        "words skipped in front": np.log1p(offsets[start] - offsets[first]),
        "words skipped behind": np.log1p(offsets[last] - offsets[end]),
        "evidence": np.arcsinh(inside),
        "evidence per word": inside / (length + 10),
        "strong evidence": np.sqrt(inside.clip(0)),
        "best evidence in front": np.sqrt(best_front.clip(0)),
        "best evidence behind": np.sqrt(best_back.clip(0)),
        "same evidence in front": np.arcsinh(totals[start, label] - totals[first, label]),
        "same evidence behind": np.arcsinh(totals[last, label] - totals[end, label]),
        "unknown words": within(n_unknown) / (length + 3),
        "stop words": within(n_stop) / (length + 3),
        "recurring words": np.log1p(within(n_recurring)),
        "links across start": np.log1p(n_links[start]),
        "links across end": np.log1p(n_links[end]),
        "shorter than usual": excess.clip(max=0) ** 2,
        "longer than usual": excess.clip(0, 3),
        "much longer than usual": (excess - 1).clip(0, 2),
        "lines": np.log(n_lines),
        "one line": n_lines == 1,
        "usual lines": n_lines <= usual.max_lines,
        "short lines": np.log1p(within(line_words <= _MAX_SHORT_LINE_WORDS)),
        "headings": np.log1p(within(is_heading, second)),
        "starts a line": opens_line[start],
        "starts after a heading": skips_front & is_heading[start - 1],
        "starts after a title": skips_front * (is_heading * n_recurring.clip(max=_MAX_COUNT))[start - 1],
        "starts in a heading's line": ~opens_line[start] & (line_words[start] < 30),
        "opens with a heading": opens_with_heading,
        "heading over a paragraph": opens_with_heading * np.log1p(line_words[second]),
        "heading's rare words": opens_with_heading * n_rare[start].clip(max=_MAX_COUNT),
        "heading's recurring words": opens_with_heading * np.log1p(n_recurring[start]),
        "opening's recurring share": n_recurring[start] / (n_rare[start] + 1),
        "opening's evidence": np.arcsinh(evidence[start, label]),
        "opening's best evidence": np.arcsinh(evidence.max(axis=1))[start],
        "opening's words": np.log1p(n_words[start]),
        "opening is short": n_words[start] <= _MAX_SHORT_LINE_WORDS,
        "last line's words": np.log1p(line_words[end - 1]) * (n_lines > 1),
        "ends with a heading": is_heading[end - 1] & (n_lines > 1),
        "ending's evidence": np.arcsinh(evidence[end - 1, label]),
    }
    is_laid_out = (line[last - 1] > line[first]) & usual.has_titles
    return Spans(passages, indptr, start, end, features, is_laid_out, label, evidence, is_rare)


def _candidates(
    passages: Passages, text_of_passage: np.ndarray, is_cut_short: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair each start of a sentence with each later end of a line. Returns `Spans`' indptr, starts and ends.

    Nothing is skipped but a good many words, and nothing at the end of a text that was not read to its end.
    """
    offsets, position = passages.words.indptr, np.arange(len(text_of_passage))
    first, last = passages.indptr[text_of_passage], passages.indptr[text_of_passage + 1]
    may_start = (offsets[:-1] - offsets[first] >= _MIN_SKIPPED_WORDS) & (position - first < _MAX_STARTS)
    may_end = np.roll(passages.opens_line, -1) & (offsets[last] - offsets[1:] >= _MIN_SKIPPED_WORDS)
    starts = np.flatnonzero(may_start | (position == first))
    ends = 1 + np.flatnonzero((may_end & ~is_cut_short[text_of_passage]) | (position + 1 == last))

    last_end = np.searchsorted(ends, last[starts])
    n_ends = np.minimum(last_end + 1 - np.searchsorted(ends, starts, "right"), _MAX_ENDS)
    by_start = to_indptr(n_ends)
    from_last = np.arange(by_start[-1]) - np.repeat(by_start[:-1], n_ends)
    indptr = by_start[np.searchsorted(starts, passages.indptr)]
    return indptr, np.repeat(starts, n_ends), ends[np.repeat(last_end, n_ends) - from_last]


def _recurrences(
    passages: Passages, text_of_word: np.ndarray, is_rare: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mask the rare words that soon recur, and count such links across the start of each passage."""
    keys, rare = passages.words.keys, np.flatnonzero(is_rare)
    rare = rare[np.argsort(keys[rare], kind="stable")]
    word, later = rare[:-1], rare[1:]
    is_link = (keys[word] == keys[later]) & (text_of_word[word] == text_of_word[later])
    is_link &= later - word <= _RECURRENCE_WINDOW
    opened, closed = (np.bincount(ends[is_link], minlength=len(keys)) for ends in (word, later))
    return opened > 0, to_indptr(opened - closed)[passages.words.indptr]


def _likeliest_gains(gains: Matrix, passages: Passages, text_of_passage: np.ndarray) -> np.ndarray:
    """Keep each passage's gains for the labels that the passages of its text support most strongly."""
    n_passages = len(text_of_passage)
    by_text = csr_matrix(passages.indptr, np.arange(n_passages), np.ones(n_passages), n_passages)
    likeliest = Ranked.of_sparse(by_text @ gains.power(2), _LABELS)
    return lookup(gains, likeliest.labels[text_of_passage])
