"""Fit the vectorizer of a feature set, by the set's name."""

from typing import Protocol

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import TOPIC_MODELS, VectorizerPlan
from wikicast.tagging.vectorizers.pairs import fit_word_pair_vectorizer
from wikicast.tagging.vectorizers.text import Analyzer, fit_text_vectorizer
from wikicast.tagging.vectorizers.topics import fit_topic_vectorizer
from wikicast.tagging.vectorizers.vectors import fit_numeric_vectorizer

_MAX_TERMS = 300_000
# The opening words of a text, which are its title if it has one, count up to four times.
_OPENING_BOOST = 3
# Texts that average more characters than this have evidence enough without n-grams of 3 and 4 characters.
_LONG_TEXT = 400


class Vectorizer(Protocol):
    """Turns documents into non-negative counts, which each member weights by its own TF-IDF."""

    def transform(self, documents: Documents, word_counts: Matrix) -> Matrix:
        """Return the counts, as documents by features. Some vectorizers build on the `word_counts`."""


@storable("SameView")
class PassthroughVectorizer:
    """Stands in for character n-grams where the documents are vectors, and so have no characters."""

    def transform(self, documents: Documents, word_counts: Matrix) -> Matrix:
        """Return the word counts as they are."""
        return word_counts


def fit_transform(
    plan: VectorizerPlan, documents: Documents, word_counts: Matrix | None
) -> tuple[Vectorizer, Matrix]:
    """Fit a vectorizer, and return it with the documents' counts.

    The feature set `words` is fitted first, without `word_counts`. Every other one is given its result.
    """
    vectorizer = _fit(plan, documents, word_counts)
    return vectorizer, vectorizer.transform(documents, word_counts)


def _fit(plan: VectorizerPlan, documents: Documents, word_counts: Matrix | None) -> Vectorizer:
    boost = _OPENING_BOOST if plan.boost_opening else 0
    if word_counts is None:
        if documents.is_text:
            return fit_text_vectorizer(documents, Analyzer(opening_boost=boost), _MAX_TERMS)
        return fit_numeric_vectorizer(documents)
    if plan.name in TOPIC_MODELS:
        return fit_topic_vectorizer(
            word_counts,
            TOPIC_MODELS[plan.name],
            max_tokens=plan.max_tokens,
            sweeps=plan.sweeps,
            seed=plan.seed,
        )
    if plan.name == "pairs" or (plan.name == "phrases" and not documents.is_text):
        return fit_word_pair_vectorizer(word_counts)
    if not documents.is_text:
        return PassthroughVectorizer()
    if plan.name == "phrases":
        analyzer = Analyzer(bigrams=True, opening_boost=boost)
    else:  # characters
        min_n = 5 if np.mean([len(text) for text in documents.texts]) > _LONG_TEXT else 3
        analyzer = Analyzer(min_n=min_n, max_n=5, ngram_words=200, opening_boost=boost)
    return fit_text_vectorizer(documents, analyzer, _MAX_TERMS, min_count=2)
