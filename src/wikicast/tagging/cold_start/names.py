"""Score labels by how similar their names are to a text, with no training documents.

Names and texts are compared as TF-IDF vectors of character n-grams, which match across inflections, compounds
and related languages. A logistic regression turns the similarities into probabilities, and a second one
scores the best names again. Their coefficients are fixed, and `benchmarks/cold_start.py tune` fits them.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid
from wikicast.tagging.cold_start.reranker import NameReranker
from wikicast.tagging.cold_start.spelling import fold, stem
from wikicast.tagging.matrices import (
    Matrix,
    column_counts,
    dense_product,
    l2_normalize,
    row_chunks,
    row_lengths,
    stack_rows,
    transposed,
    with_values,
)
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.terms import TermVocabulary, fit_term_vocabulary
from wikicast.tagging.vectorizers.text import Analyzer
from wikicast.tagging.vectorizers.tokens import Tokens, text_batches, tokenise

# In the order of `NameSimilarity.candidates`.
NAME_COEFFICIENTS = np.array([0.61, 2.17, 4.17, 0.37, 1.38, 2.85, -0.06, -0.22, -0.16, -6.63])
_CANDIDATE_NAMES, _RERANKED_NAMES = 40, 16
_MAX_NGRAMS = 1 << 26
_MAX_TITLE_CHARACTERS = 300
# A text that has less than this share of a name's weighted n-grams is no evidence for it.
_MIN_COVERAGE = 0.15
_ANALYZER = Analyzer(bigrams=True, min_n=3, max_n=4, ngram_words=1000, opening_boost=3)


def _unit_vectors(counts: Matrix, idf: np.ndarray) -> Matrix:
    return l2_normalize(with_values(counts, np.log1p(counts.data) * idf[counts.indices]))


@storable("NameSimilarity")
class NameSimilarity:
    """An index of the labels' names, which gives each label a probability for a text."""

    analyzer: Analyzer
    vocabulary: TermVocabulary
    idf: np.ndarray
    postings: Matrix  # n-grams by names; each column has length 1
    name_labels: np.ndarray  # each name's label
    name_features: np.ndarray  # the logarithms of each name's n-grams and words, and of the number of labels
    coefficients: np.ndarray
    reranker: NameReranker | None = None  # None in models of format 3, which also keep the words' endings

    @classmethod
    def of(cls, names: Sequence[str], name_labels: np.ndarray) -> "NameSimilarity":
        """Index the names. Having no texts, it takes an n-gram for common if many names have it."""
        folded = list(map(stem, names))
        vocabulary = fit_term_vocabulary(_ANALYZER.batches(folded), _MAX_NGRAMS)
        counts = stack_rows([vocabulary.count(terms) for terms in _ANALYZER.batches(folded)])
        idf = (1 + np.log((1 + len(names)) / (1 + column_counts(counts)))) ** 2
        sizes = row_lengths(counts), [len(name.split()) for name in names], len(np.unique(name_labels))
        unit_vectors = _unit_vectors(counts, idf)
        return cls(
            analyzer=_ANALYZER,
            vocabulary=vocabulary,
            idf=idf.astype(np.float32),
            postings=transposed(unit_vectors),
            name_labels=name_labels,
            name_features=np.log(np.stack(np.broadcast_arrays(*sizes), axis=1).clip(1), dtype=np.float32),
            coefficients=NAME_COEFFICIENTS,
            reranker=NameReranker.of(folded, unit_vectors),
        )

    def tokenise(self, texts: Sequence[str]) -> tuple[Tokens, Tokens]:
        """Split the texts, and their first lines, into words that are spelt as those of the names are."""
        folded = list(map(stem if self.reranker else fold, texts))
        titles = [text.lstrip()[:_MAX_TITLE_CHARACTERS].partition("\n")[0] for text in folded]
        return tokenise(folded), tokenise(titles)

    def candidates(self, texts: Tokens, titles: Tokens) -> Ranked:
        """Find the names most like each text. A score is a name's coverage, and `details` are its features.

        The features are the cosines with the text and with its first line, each also as a share of the best
        name's; the squared coverage; the best name's cosine; the `name_features`; and a constant.
        """
        whole, title = (
            _unit_vectors(self.vocabulary.count(self.analyzer.analyze(part)[0]), self.idf)
            for part in (texts, titles)
        )
        chunks = row_chunks(whole.shape[0], 4 * len(self.name_labels))
        return Ranked.joined([self._candidates(whole[rows], title[rows]) for rows in chunks])

    @cached_property
    def _squared_postings(self) -> Matrix:
        return self.postings.power(2)

    @cached_property
    def _ngram_shares(self) -> Matrix:
        # Derived rather than saved, since it would be a quarter of a small model.
        return transposed(self._squared_postings)

    def _candidates(self, whole: Matrix, title: Matrix) -> Ranked:
        all_cosines = [dense_product(vectors, self.postings) for vectors in (whole, title)]
        names = Ranked.of(all_cosines[0] + all_cosines[1], _CANDIDATE_NAMES).labels
        cosines = [np.take_along_axis(cosine, names, axis=1) for cosine in all_cosines]
        best = [cosine.max(axis=1, keepdims=True) for cosine in cosines]
        coverage = np.take_along_axis(dense_product(whole.sign(), self._squared_postings), names, axis=1)
        shares = [cosine / (highest + 1e-9) for cosine, highest in zip(cosines, best, strict=True)]
        columns = [*cosines, *shares, coverage**2, best[0], *np.moveaxis(self.name_features[names], -1, 0), 1]
        features = np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
        return Ranked(names, coverage * (coverage >= _MIN_COVERAGE), features)

    def shortlist(self, texts: Tokens, titles: Tokens) -> Ranked:
        """Score each text's candidates. If there is a reranker, only the best stay, with its features."""
        found = self.candidates(texts, titles)
        scores = sigmoid(np.sum(found.details * self.coefficients, axis=-1)) * (found.scores > 0)
        if self.reranker is None:
            return Ranked(found.labels, scores)
        best = np.arange(len(found))[:, None], Ranked.of(scores, _RERANKED_NAMES).labels
        assert found.details is not None
        kept = Ranked(found.labels[best], scores[best], found.details[best])
        features = self.reranker.features(
            texts, titles, kept, self.name_labels[kept.labels], self._ngram_shares
        )
        return Ranked(kept.labels, self.reranker.probabilities(features) * (kept.scores > 0), features)

    def probabilities(self, texts: Sequence[str], n_labels: int) -> Matrix:
        """Return the probability of each label by its best name, as a matrix of texts by labels."""
        by_batch = []
        for batch in text_batches(texts):
            found = self.shortlist(*self.tokenise(batch))
            ranked = Ranked.among(self.name_labels[found.labels], found.scores, found.scores.shape[1])
            is_best_name = ranked.ranks_of(ranked.labels) == np.arange(found.scores.shape[1])
            by_batch.append(Ranked(ranked.labels, ranked.scores * is_best_name).matrix(n_labels))
        return stack_rows(by_batch).sorted_indices()
