"""Compare each word of a name with each word of a text, by their character 3-grams.

A cosine with the whole text cannot tell "production" from the end of "introduction", nor a name from a text
that has just one of its words. Related words differ most in their endings, so a word's start can weigh more.
"""

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, csr_matrix, row_indices, row_lengths, row_sums, transposed
from wikicast.tagging.vectorizers.terms import Terms, TermVocabulary, fit_term_vocabulary
from wikicast.tagging.vectorizers.text import Analyzer
from wikicast.tagging.vectorizers.tokens import Tokens

_MAX_WORDS = 400  # of a text
_TRIGRAMS = Analyzer(min_n=3, max_n=3, ngram_words=_MAX_WORDS)
_MAX_TRIGRAMS = 1 << 26
_DECAY = 0.85  # of the weight, from each of a word's 3-grams to the next
_HALF_WEIGHT_POSITION = 30  # in words


@storable("NameWords")
class NameWords:
    """The words of the labels' names."""

    vocabulary: TermVocabulary
    trigrams: Matrix  # words by 3-grams, each with its weight
    indptr: np.ndarray  # name i has the words from indptr[i] to indptr[i + 1]

    @classmethod
    def of(cls, names: Tokens) -> "NameWords":
        """Index the names' words."""
        terms = _trigrams(names)
        vocabulary = fit_term_vocabulary([terms], _MAX_TRIGRAMS)
        return cls(vocabulary, vocabulary.count(terms), names.indptr)

    def features(self, texts: Tokens, title_lengths: np.ndarray, names: np.ndarray) -> np.ndarray:
        """Describe how well the words of each text's candidate `names` match, along a third axis.

        Two words have three similarities: the share of the name's word that is found, the same by weight, and
        Dice's coefficient. For each there is the best match, the best in the title, the best after a discount
        for coming late, and a soft count of matches. A name has its words' mean and minimum of those.
        """
        flat = names.ravel()
        n_words = self.indptr[flat + 1] - self.indptr[flat]
        firsts = np.cumsum(n_words) - n_words
        own = self.trigrams[np.arange(n_words.sum()) + np.repeat(self.indptr[flat] - firsts, n_words)]
        text_of_word = np.repeat(np.arange(len(flat)) // names.shape[1], n_words)
        text_of_token = np.repeat(np.arange(len(names)), np.diff(texts.indptr))

        # One product gives both sums: of ones as the real part, and of weights as the imaginary part.
        both = Matrix((1 + 1j * own.data, own.indices, own.indptr), shape=own.shape)
        found = self.vocabulary.count(_trigrams(texts)).sign()
        shared = products_within_texts(both, text_of_word, found, text_of_token)
        word, token = row_indices(shared), shared.indices
        n_own, n_found = row_lengths(own)[word], (texts.ends - texts.starts)[token]
        similarities = np.array(
            [
                shared.data.real / n_own,
                shared.data.imag / row_sums(own)[word],
                2 * shared.data.real / (n_own + n_found),
            ],
            np.float32,
        )
        position = token - texts.indptr[text_of_token[token]]
        in_title = position < title_lengths[text_of_token[token]]
        squares = similarities**2
        by_word = np.vstack(
            [
                _reduce(np.maximum, squares, shared.indptr),
                _reduce(np.maximum, squares * in_title, shared.indptr),
                _reduce(np.maximum, squares**2 / (1 + position / _HALF_WEIGHT_POSITION), shared.indptr),
                np.log1p(_reduce(np.add, squares**2, shared.indptr)),
            ]
        )
        indptr = np.append(firsts, n_words.sum())
        means = _reduce(np.add, by_word, indptr) / n_words.clip(1)
        by_name = np.vstack([means, _reduce(np.minimum, by_word, indptr)])
        return by_name.T.reshape(*names.shape, len(by_name))


def products_within_texts(
    left: Matrix, left_texts: np.ndarray, right: Matrix, right_texts: np.ndarray
) -> Matrix:
    """Compute `left @ right.T`, but only for the pairs of rows that belong to the same text."""
    keys = [
        texts[row_indices(matrix)] * matrix.shape[1] + matrix.indices
        for matrix, texts in ((left, left_texts), (right, right_texts))
    ]
    used, columns = np.unique(np.concatenate(keys), return_inverse=True)
    apart = Matrix((left.data, columns[: left.nnz], left.indptr), shape=(left.shape[0], len(used)))
    product = apart @ transposed(csr_matrix(right.indptr, columns[left.nnz :], right.data, len(used)))
    product.sort_indices()
    return product


def _trigrams(tokens: Tokens) -> Terms:
    """List the 3-grams of each token, with weights that fall from its first to its last."""
    terms, token = _TRIGRAMS.analyze(tokens)
    starts = np.searchsorted(token, np.arange(tokens.n_tokens + 1))
    rank = np.arange(len(token)) - starts[token] - 1  # a token's first term is the word itself
    weights = np.maximum(_DECAY ** rank[rank >= 0], 1e-3)
    return Terms(starts - np.arange(len(starts)), terms.keys[rank >= 0], weights)


def _reduce(operation: np.ufunc, values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """Reduce each run of columns to one. An empty run gives 0."""
    reduced, is_filled = np.zeros((len(values), len(indptr) - 1), np.float32), np.diff(indptr) > 0
    reduced[:, is_filled] = operation.reduceat(values, indptr[:-1][is_filled], axis=1)
    return reduced
