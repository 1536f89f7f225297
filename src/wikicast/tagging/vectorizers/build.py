"""Fit the vectorizer of a feature set, by the set's name."""

from typing import NamedTuple, Protocol

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.sampling import evenly_spread
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import TOPIC_MODELS, VectorizerPlan
from wikicast.tagging.vectorizers.pairs import fit_word_pair_vectorizer
from wikicast.tagging.vectorizers.terms import fit_and_count_terms
from wikicast.tagging.vectorizers.text import Analyzer, TextVectorizer, fit_text_vectorizer
from wikicast.tagging.vectorizers.topics import fit_topic_vectorizer
from wikicast.tagging.vectorizers.vectors import fit_numeric_vectorizer

_MAX_TERMS = 300_000
# A vectorizer is fitted on at most this much. A term that such a sample lacks is too rare to be kept anyway.
_SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS = 200_000, 150_000_000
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


class _TermOptions(NamedTuple):
    """Which terms a feature set counts in texts, and how often one must occur to be kept."""

    analyzer: Analyzer
    min_count: int


def fit_vectorizer(plan: VectorizerPlan, documents: Documents, word_counts: Matrix | None) -> Vectorizer:
    """Fit a vectorizer on the documents or, if they are many, on an even sample of them.

    The feature set `words` is fitted first, without `word_counts`. Every other one is given its result, as
    a matrix or a `StoredMatrix`.
    """
    rows = _sample_rows(documents)
    sample = documents.take(rows)
    if options := _term_options(plan, documents, is_words=word_counts is None):
        return fit_text_vectorizer(sample, options.analyzer, _MAX_TERMS, options.min_count)
    if word_counts is None:
        return fit_numeric_vectorizer(sample)
    if plan.name in TOPIC_MODELS:
        return fit_topic_vectorizer(
            word_counts[rows],
            TOPIC_MODELS[plan.name],
            max_tokens=plan.max_tokens,
            sweeps=plan.sweeps,
            seed=plan.seed,
        )
    if plan.name in ("pairs", "phrases"):
        return fit_word_pair_vectorizer(word_counts[rows])
    return PassthroughVectorizer()


def fit_transform(
    plan: VectorizerPlan, documents: Documents, word_counts: Matrix | None
) -> tuple[Vectorizer, Matrix]:
    """Fit a vectorizer as `fit_vectorizer` does, and return it with the counts of all the documents."""
    options = _term_options(plan, documents, is_words=word_counts is None)
    if options and len(_sample_rows(documents)) == len(documents):
        terms = options.analyzer.batches(documents.texts)
        vocabulary, counts = fit_and_count_terms(terms, _MAX_TERMS, options.min_count)
        return TextVectorizer(options.analyzer, vocabulary), counts
    vectorizer = fit_vectorizer(plan, documents, word_counts)
    every_row = np.arange(len(documents))
    return vectorizer, vectorizer.transform(
        documents, None if word_counts is None else word_counts[every_row]
    )


def _sample_rows(documents: Documents) -> np.ndarray:
    return evenly_spread(documents.sizes, _SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS)


def _term_options(plan: VectorizerPlan, documents: Documents, is_words: bool) -> _TermOptions | None:
    """Return how a feature set reads texts, or None if it is made from vectors or from the word counts."""
    boost = _OPENING_BOOST if plan.boost_opening else 0
    if not documents.is_text:
        return None
    if is_words:
        return _TermOptions(Analyzer(opening_boost=boost), min_count=1)
    if plan.name in (*TOPIC_MODELS, "pairs"):
        return None
    if plan.name == "phrases":
        return _TermOptions(Analyzer(bigrams=True, opening_boost=boost), min_count=2)
    min_n = 5 if documents.sizes.mean() > _LONG_TEXT else 3  # characters
    return _TermOptions(Analyzer(min_n=min_n, max_n=5, ngram_words=200, opening_boost=boost), min_count=2)
