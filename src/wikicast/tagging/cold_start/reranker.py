"""Score the likeliest names again, by their single words and by how they compete for the same text."""

from collections.abc import Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid
from wikicast.tagging.cold_start.word_matches import NameWords, products_within_texts
from wikicast.tagging.matrices import Matrix, column_counts, row_indices
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.tokens import Tokens, tokenise

# In the order of `NameReranker.features`. `benchmarks/cold_start.py tune` fits them.
RERANKING_COEFFICIENTS = np.array([
    -0.57, -3.4, 1.92, -0.03, -1.3, 0.26, -0.18, -0.13, -0.18, -3.68, 0.49, 1.53, 0.88, -0.62, 2.98, 0.77,
    2.37, -0.67, -1.7, -0.59, -0.7, -0.53, -1.54, -0.39, 0.92, -1.81, 1.18, -0.24, 2.34, -1.2, -0.82, -0.17,
    0.96, 0.55, -1.72, -0.78, 0.17, -0.25, -0.26, -1.06, 1.18, 0.27, 0.55, -1.07, 0.43, -0.14, 0.5, -0.25,
    1.13, -3.46, 0.9, -2.56, 1.32, 1.8, 0.68, 0.5, 0.45, 0.63, -0.2, -0.04, 0.28, 0.44, -0.72, 0.06, 0.09,
    0.11, -0.24, 0.56, 0.28, -0.45, -0.46, 0.79, -0.1, -0.82, 0.04, 1.19, 0.67, 0.05, -0.64, -0.34, 0.47,
    0.18, 0.01, -0.17,
])  # fmt: skip
# Positions among the features. How much the main evidence counts depends on the circumstances: the name's
# n-grams and words, the number of labels, the name's commonness, and the text's length. Those are logarithms,
# and are kept within the range that tuning had.
_MAIN_EVIDENCE, _CIRCUMSTANCES = [0, 1, 4, 11, 14, 17, 20, 35, 36], [6, 7, 8, 37, 38]
_LOWEST, _HIGHEST = np.array([[1.5, 0, 3.4, 0, 1.5], [4.5, 1.8, 10, 6, 6.5]], np.float32)


@storable("NameReranker")
class NameReranker:
    """A second logistic regression, over the best candidates of `NameSimilarity`."""

    words: NameWords
    commonness: np.ndarray  # of each name's n-grams among the names, as a mean logarithm
    coefficients: np.ndarray

    @classmethod
    def of(cls, names: Sequence[str], unit_vectors: Matrix) -> "NameReranker":
        """Index the names, given their TF-IDF vectors of n-grams."""
        shares = unit_vectors.power(2)
        commonness = shares @ np.log(column_counts(shares).clip(1), dtype=np.float32)
        return cls(NameWords.of(tokenise(names)), commonness, RERANKING_COEFFICIENTS)

    def features(
        self, texts: Tokens, titles: Tokens, found: Ranked, labels: np.ndarray, ngram_shares: Matrix
    ) -> np.ndarray:
        """Describe the candidates in `found`, whose scores are the first regression's probabilities.

        `ngram_shares` is a matrix of all names by n-grams, in which each row sums to 1.

        The features are the first regression's own; those of `NameWords.features`; how far a name is part of
        another likely one, as Chemistry is of Organic chemistry, and the reverse; how likely the other names
        are together; the name's `commonness`; the text's length; and products of some of these.
        """
        assert found.details is not None
        (n_texts, k), names, scores = found.labels.shape, found.labels, found.scores
        shares, text_of_name = ngram_shares[names.ravel()], np.repeat(np.arange(n_texts), k)
        products = products_within_texts(shares, text_of_name, shares.sign(), text_of_name)
        overlaps = np.zeros((n_texts * k, k), np.float32)
        overlaps[row_indices(products), products.indices % k] = products.data
        overlaps = overlaps.reshape(n_texts, k, k) * (labels[:, :, None] != labels[:, None, :])
        columns = [
            found.details,
            self.words.features(texts, np.diff(titles.indptr), names),
            (overlaps * scores[:, None, :]).max(axis=2),
            (overlaps * scores[:, :, None]).max(axis=1),
            np.log(scores.sum(axis=1, keepdims=True) - scores + 0.05),
            self.commonness[names],
            np.broadcast_to(np.log1p(np.diff(texts.indptr))[:, None], names.shape),
        ]
        plain = np.dstack(columns).astype(np.float32)
        evidence, circumstances = (
            plain[..., _MAIN_EVIDENCE],
            plain[..., _CIRCUMSTANCES].clip(_LOWEST, _HIGHEST),
        )
        return np.dstack([plain, *(evidence * circumstances[..., [i]] for i in range(len(_CIRCUMSTANCES)))])

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """Turn the candidates' features into their probabilities."""
        return sigmoid(np.sum(features * self.coefficients, axis=-1))
