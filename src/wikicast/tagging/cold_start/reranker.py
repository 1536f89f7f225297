"""Score the likeliest names again, by their single words and by how they compete for the same text."""

from collections.abc import Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid
from wikicast.tagging.cold_start.word_matches import NameWords, products_within_texts
from wikicast.tagging.matrices import Matrix, column_counts, row_indices
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.tokens import tokenise

# In the order of `NameReranker.features`. `benchmarks/cold_start.py tune` fits them.
RERANKING_COEFFICIENTS = np.array(
    [
        2.48,
        1.56,
        2.9,
        0.13,
        0.11,
        2.39,
        -0.01,
        -0.16,
        -0.08,
        -6.7,
        0.36,
        0.9,
        0.36,
        -0.97,
        0.95,
        1.05,
        2.42,
        -0.68,
        -1.4,
        -0.49,
        -0.09,
        -0.17,
        -1.01,
        0.13,
        0.75,
        -1.25,
        0.7,
        0.14,
        1.45,
        -0.93,
        -1.21,
        -0.18,
        0.76,
        0.53,
        -1.9,
        0.6,
        -0.37,
        -0.21,
    ]
)


@storable("NameReranker")
class NameReranker:
    """A second logistic regression, over the best candidates of `NameSimilarity`."""

    words: NameWords
    ngram_shares: Matrix  # names by n-grams; each row sums to 1
    commonness: np.ndarray  # of each name's n-grams among the names, as a mean logarithm
    coefficients: np.ndarray

    @classmethod
    def of(cls, names: Sequence[str], unit_vectors: Matrix) -> "NameReranker":
        """Index the names, given their TF-IDF vectors of n-grams."""
        shares = unit_vectors.power(2)
        commonness = shares @ np.log(column_counts(shares).clip(1), dtype=np.float32)
        return cls(NameWords.of(tokenise(names)), shares, commonness, RERANKING_COEFFICIENTS)

    def features(
        self, texts: Sequence[str], titles: Sequence[str], found: Ranked, labels: np.ndarray
    ) -> np.ndarray:
        """Describe the candidates in `found`, whose scores are the first regression's probabilities.

        The features are the first regression's own; those of `NameWords.features`; how far a name is part of
        another likely one, as Chemistry is of Organic chemistry, and the reverse; how likely the other names
        are together; and the name's `commonness`.
        """
        (n_texts, k), names, scores = found.labels.shape, found.labels, found.scores
        shares, text_of_name = self.ngram_shares[names.ravel()], np.repeat(np.arange(n_texts), k)
        products = products_within_texts(shares, text_of_name, shares.sign(), text_of_name)
        overlaps = np.zeros((n_texts * k, k), np.float32)
        overlaps[row_indices(products), products.indices % k] = products.data
        overlaps = overlaps.reshape(n_texts, k, k) * (labels[:, :, None] != labels[:, None, :])
        columns = [
            found.details,
            self.words.features(tokenise(texts), np.diff(tokenise(titles).indptr), names),
            (overlaps * scores[:, None, :]).max(axis=2),
            (overlaps * scores[:, :, None]).max(axis=1),
            np.log(scores.sum(axis=1, keepdims=True) - scores + 0.05),
            self.commonness[names],
        ]
        return np.dstack(columns).astype(np.float32)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """Turn the candidates' features into their probabilities."""
        return sigmoid(np.sum(features * self.coefficients, axis=-1))
