"""Views of text: counts of words, of adjacent pairs of words, and of character n-grams."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel, subroutine
from wikicast.tagging.matrices import Matrix, to_indptr
from wikicast.tagging.vectorizers.terms import Terms, Vocabulary, fit_vocabulary
from wikicast.tagging.vectorizers.tokens import Tokens, batches_of, tokenise

_LEAD_HALF_LIFE = 12
# FNV-1a. The keys are saved in models, so these never change.
_WORD_SEED, _GRAM_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x84222325CBF29CE4), 0x100000001B3


@storable("Cutter")
class Analyzer:
    """Which terms a text is cut into. Every word is one."""

    bigrams: bool = False
    shortest: int = 0  # character n-grams, counting a space on either side of the word
    longest: int = 0
    gram_words: int = 0  # only a text's first words are cut into n-grams
    lead: float = 0  # the first word counts 1 + lead times, and later ones ever closer to once

    def cut(self, tokens: Tokens) -> tuple[Terms, np.ndarray]:
        """The terms, and the token that each one ends in."""
        position = np.arange(len(tokens.begins)) - np.repeat(tokens.starts[:-1], np.diff(tokens.starts))
        paired, split = self.bigrams & (position > 0), position < self.gram_words
        sizes = 1 + paired.astype(np.int64)
        for length in range(self.shortest, self.longest + 1) if self.gram_words else ():
            sizes += split * np.maximum(tokens.ends - tokens.begins + 3 - length, 0)
        firsts = to_indptr(sizes)
        keys = np.empty(firsts[-1], np.uint64)
        _hash_terms(
            tokens.codes, tokens.begins, tokens.ends, paired, split, self.shortest, self.longest, keys
        )
        amounts = (1 + self.lead * 0.5 ** (position / _LEAD_HALF_LIFE)).astype(np.float32)
        owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return Terms(firsts[tokens.starts], keys, amounts[owners]), owners

    def first_tokens(self, tokens: Tokens, owners: np.ndarray) -> np.ndarray:
        """The token that each term begins in. A token's terms are its word, its bigram and its n-grams."""
        second = np.arange(len(owners)) - np.searchsorted(owners, owners) == 1
        return owners - (self.bigrams & second & ~np.isin(owners, tokens.starts))

    def batches(self, texts: Sequence[str]) -> Iterator[Terms]:
        return (self.cut(tokenise(batch))[0] for batch in batches_of(texts))


@storable("TextView")
class TextView:
    cutter: Analyzer
    vocabulary: Vocabulary

    def transform(self, documents: Documents, words: Matrix | None = None) -> Matrix:
        counts = [self.vocabulary.count(terms) for terms in self.cutter.batches(documents.texts)]
        return sparse.vstack(counts, format="csr")


def fit_text_view(documents: Documents, cutter: Analyzer, size: int, min_count: int = 1) -> TextView:
    return TextView(cutter, fit_vocabulary(cutter.batches(documents.texts), size, min_count))


@subroutine
def _mixed(key: np.uint64, code: np.uint64) -> np.uint64:
    return (key ^ np.uint64(code)) * np.uint64(_PRIME)


@kernel
def _hash_terms(
    codes: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    paired: np.ndarray,
    split: np.ndarray,
    shortest: int,
    longest: int,
    keys: np.ndarray,
) -> None:
    count, previous, space = 0, _WORD_SEED, np.uint64(32)
    for token in range(len(begins)):
        begin, end = begins[token], ends[token]
        word = _WORD_SEED
        for at in range(begin, end):
            word = _mixed(word, np.uint64(codes[at]))
        keys[count] = word
        count += 1
        if paired[token]:
            keys[count] = _mixed(_mixed(previous, space), word)
            count += 1
        previous = word
        if split[token]:
            for first in range(begin - 1, end + 1):
                gram = _GRAM_SEED
                for at in range(first, min(first + longest, end + 1)):
                    gram = _mixed(gram, np.uint64(codes[at]) if begin <= at < end else space)
                    if at - first + 1 >= shortest:
                        keys[count] = gram
                        count += 1
