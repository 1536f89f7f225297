"""Find names in texts. A name is present by the share of its grams that lie within a few words of each other.

A text is read in passages, so that a long one does not hold every gram by chance.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, kernel, subroutine
from wikicast.tagging.matrices import (
    Matrix,
    Rows,
    from_rows,
    frozen_rows,
    per_entry,
    row_numbers,
    row_sums,
    rows_of,
    rows_scaled,
    transposed,
    with_values,
)
from wikicast.tagging.models.lexical.ngrams import grams_of, title_lengths, weighed_grams
from wikicast.tagging.vectorizers.terms import Vocabulary
from wikicast.tagging.vectorizers.tokens import Tokens, batches_of, tokenise

_PASSAGE_WORDS, _OVERLAP = 256, 8
_SPARE_WORDS = 2
# A name is looked up by this share of its weight, in the grams that texts have least often.
_INDEXED = 0.7
_LEAST_SHARE = 0.5
_FOUND_A_PASSAGE = 200
_SAMPLE_CHARACTERS = 1 << 21
NEARLY = 0.75
# What is measured of a name in a text.
IN_TITLE, SCATTERED, TOGETHER, MENTIONS, FIRST_WORD, BEST_WORD = range(6)


class Reading(NamedTuple):
    """Texts as the columns of their grams, with -1 for one that no name has."""

    tokens: Tokens
    titles: np.ndarray
    starts: np.ndarray  # of each token's grams
    columns: np.ndarray

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.tokens.starts, self.titles, self.starts, self.columns


@storable("NameIndex")
class NameIndex:
    vocabulary: Vocabulary
    grams: Matrix  # names by grams: shares that add up to 1
    weights: np.ndarray  # of the names, before that
    spans: np.ndarray  # the words over which each name may be spread
    postings: Matrix  # grams by names

    @classmethod
    def of(cls, names: Sequence[str], texts: Sequence[str]) -> "NameIndex":
        """`texts` tell which grams are common."""
        vocabulary, grams = weighed_grams(names)
        weights = row_sums(grams).astype(np.float32)
        grams = rows_scaled(grams, 1 / np.maximum(weights, 1e-9))

        sample = texts[:: sum(map(len, texts)) // _SAMPLE_CHARACTERS + 1]
        usage = np.bincount(vocabulary.columns(grams_of(sample).keys) + 1, minlength=len(vocabulary) + 1)[1:]
        order = np.lexsort((usage[grams.indices], row_numbers(grams)))
        shares = grams.data[order]
        totals = np.concatenate([[0], np.cumsum(shares, dtype=np.float64)])
        rarest = totals[:-1] - per_entry(grams, totals[grams.indptr[:-1]]) < _INDEXED
        ordered = from_rows(grams.indptr, grams.indices[order], shares, len(vocabulary))
        words = np.concatenate([np.diff(tokenise(batch).starts) for batch in batches_of(names)])
        spans = np.minimum(words + _SPARE_WORDS, _PASSAGE_WORDS).astype(np.int32)
        return cls(vocabulary, ordered, weights, spans, transposed(with_values(ordered, shares * rarest)))

    def read(self, texts: Sequence[str]) -> Reading:
        cut = grams_of(texts)
        return Reading(cut.tokens, title_lengths(texts), cut.starts, self.vocabulary.columns(cut.keys))

    def find(self, reading: Reading) -> Matrix:
        """Texts by names: ones where most of a name's grams are in one passage."""
        starts, names = _find(reading.arrays, frozen_rows(self.grams), frozen_rows(self.postings))
        return from_rows(starts, names, np.ones(len(names)), len(self.spans))

    def measure(self, reading: Reading, pairs: Matrix) -> np.ndarray:
        """For each entry of `pairs`, which is texts by names: IN_TITLE to BEST_WORD."""
        measures = np.zeros((pairs.nnz, BEST_WORD + 1), np.float32)
        grams = frozen_rows(self.grams)
        _measure(reading.arrays, rows_of(pairs), grams, frozen(self.spans), len(self.vocabulary), measures)
        return measures

    def words(self, reading: Reading, text: int, name: int, first_word: int) -> Iterator[str]:
        """The words that hold a good part of `name`, or mostly consist of it, from `first_word` on."""
        own, starts = slice(*self.grams.indptr[name : name + 2]), reading.tokens.starts
        first = starts[text] + first_word
        for token in range(first, min(first + self.spans[name], starts[text + 1])):
            columns = reading.columns[reading.starts[token] : reading.starts[token + 1]]
            shared = (self.grams.indices[own, None] == columns).any(axis=1)
            if self.grams.data[own][shared].sum() > 0.3 or 2 * shared.sum() >= len(columns):
                yield reading.tokens.spelling(token)


@subroutine
def _passages(first: int, end: int) -> range:
    return range(first, max(end - _OVERLAP, min(first + 1, end)), _PASSAGE_WORDS - _OVERLAP)


@kernel
def _find(reading: tuple[np.ndarray, ...], grams: Rows, postings: Rows) -> tuple[np.ndarray, np.ndarray]:
    texts, starts, columns = reading[0], reading[2], reading[3]
    count = len(grams[0]) - 1
    last_passage, last_text = np.full(len(postings[0]), -1), np.full(count, -1, np.int32)
    shares, touched = np.zeros(count, np.float32), np.empty(count + 1, np.uint32)
    passed, found, found_starts = (
        np.empty(count, np.float32),
        [np.int32(0)][:0],
        np.zeros(len(texts), np.int64),
    )
    for text in range(len(texts) - 1):
        for first in _passages(texts[text], texts[text + 1]):
            size = 0
            for gram in columns[starts[first] : starts[min(first + _PASSAGE_WORDS, texts[text + 1])]]:
                if gram >= 0 and last_passage[gram] != first:
                    last_passage[gram] = first
                    for at in range(np.uint64(postings[0][gram]), np.uint64(postings[0][gram + 1])):
                        name = np.uint32(postings[1][at])
                        touched[size] = name
                        size += shares[name] == 0
                        shares[name] += postings[2][at]
            kept = 0
            for name in touched[:size]:
                if shares[name] >= _INDEXED + _LEAST_SHARE - 1:
                    share = np.float32(0)
                    for at in range(np.uint64(grams[0][name]), np.uint64(grams[0][name + 1])):
                        share += grams[2][at] * np.float32(last_passage[np.uint32(grams[1][at])] == first)
                    if share >= _LEAST_SHARE:
                        # Of two names that are equally present, the longer is less likely to be chance.
                        touched[kept], passed[kept] = (
                            name,
                            share + 0.005 * (grams[0][name + 1] - grams[0][name]),
                        )
                        kept += 1
                shares[name] = 0
            least = np.float32(0)
            if kept > _FOUND_A_PASSAGE:
                least = np.partition(passed[:kept], kept - _FOUND_A_PASSAGE)[kept - _FOUND_A_PASSAGE]
            for at in range(kept):
                if passed[at] >= least and last_text[touched[at]] != text:
                    last_text[touched[at]] = text
                    found.append(np.int32(touched[at]))
        found_starts[text + 1] = len(found)
    return found_starts, np.array(found, np.int32)


@kernel
def _measure(
    reading: tuple[np.ndarray, ...],
    pairs: Rows,
    grams: Rows,
    spans: np.ndarray,
    width: int,
    measures: np.ndarray,
) -> None:
    texts, titles, starts, columns = reading[0], reading[1], reading[2], reading[3]
    # A gram's places in a passage form a list, in order: `heads` has the first, and `later` each next one.
    heads, later, words = (
        np.full(width + 1, -1),
        np.empty(len(columns), np.int64),
        np.empty(len(columns), np.int64),
    )
    changes = np.zeros(_PASSAGE_WORDS + 1, np.float32)
    for text in range(len(texts) - 1):
        for first in _passages(texts[text], texts[text + 1]):
            size, offset = min(_PASSAGE_WORDS, texts[text + 1] - first), first - texts[text]
            for word in range(size - 1, -1, -1):
                for at in range(starts[first + word], starts[first + word + 1]):
                    later[at], words[at], heads[columns[at]] = heads[columns[at]], word, at
            for pair in range(pairs[0][text], pairs[0][text + 1]):
                name, own = pairs[1][pair], measures[pair]
                scattered, in_title, low, high = np.float32(0), np.float32(0), size, 0
                for entry in range(grams[0][name], grams[0][name + 1]):
                    at, share, covered = heads[grams[1][entry]], grams[2][entry], 0
                    if at >= 0:
                        scattered += share
                        in_title += share * np.float32(offset + words[at] < titles[text])
                    while at >= 0:
                        # The windows that begin at these words hold the gram.
                        begin, covered = max(words[at] + 1 - spans[name], covered), words[at] + 1
                        changes[begin] += share
                        changes[covered] -= share
                        low, high, at = min(low, begin), max(high, covered), later[at]
                own[IN_TITLE], own[SCATTERED] = max(own[IN_TITLE], in_title), max(own[SCATTERED], scattered)
                share, present = np.float32(0), False
                for word in range(low, high + 1):
                    share += changes[word]
                    changes[word] = 0
                    if share > own[TOGETHER] + 1e-4:
                        own[TOGETHER], own[BEST_WORD] = share, offset + word
                    if share >= NEARLY and not present and (offset == 0 or word >= _OVERLAP):
                        own[FIRST_WORD] = own[FIRST_WORD] if own[MENTIONS] else offset + word
                        own[MENTIONS] += 1
                    present = share >= NEARLY
            for gram in columns[starts[first] : starts[first + size]]:
                heads[gram] = -1
