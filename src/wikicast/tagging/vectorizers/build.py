"""The views by name. Each but `words` is also given the documents' counts of words."""

from typing import Any, Protocol

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import VectorizerPlan
from wikicast.tagging.vectorizers.pairs import fit_pair_view
from wikicast.tagging.vectorizers.text import Analyzer, fit_text_view
from wikicast.tagging.vectorizers.topics import fit_topic_view
from wikicast.tagging.vectorizers.vectors import fit_vector_view

_SIZE = 300_000
# The opening words of a text, which are its title if it has one, count up to four times.
_LEAD = 3
# Long texts have evidence enough without the many n-grams of 3 and 4 characters.
_LONG_TEXT = 400


class Vectorizer(Protocol):
    def transform(self, documents: Documents, words: Any) -> Any:
        """What its members take. For a learner that weighs them by TF-IDF: counts, documents by features."""


@storable("SameView")
class SameView:
    """Stands in for a view that only text has."""

    def transform(self, documents: Documents, words: Matrix) -> Matrix:
        return words


def _fit_view(plan: VectorizerPlan, documents: Documents, words: Matrix | None) -> Vectorizer:
    name = plan.name
    if words is None and documents.is_text:
        return fit_text_view(documents, Analyzer(lead=0 if plan.plain else _LEAD), _SIZE)
    if words is None:
        return fit_vector_view(documents)
    if name.startswith("topics"):
        size = int(name.removeprefix("topics"))
        return fit_topic_view(words, size, tokens=plan.tokens, sweeps=plan.sweeps, seed=plan.seed)
    if name == "pairs" or (name == "phrases" and not documents.is_text):
        return fit_pair_view(words)
    if not documents.is_text:
        return SameView()
    if name == "phrases":
        return fit_text_view(documents, Analyzer(bigrams=True, lead=_LEAD), _SIZE, min_count=2)
    shortest = 5 if np.mean([len(text) for text in documents.texts]) > _LONG_TEXT else 3
    cutter = Analyzer(shortest=shortest, longest=5, gram_words=200, lead=_LEAD)
    return fit_text_view(documents, cutter, _SIZE, min_count=2)


def build_view(plan: VectorizerPlan, documents: Documents, words: Matrix | None) -> tuple[Vectorizer, Matrix]:
    """The view, and the documents as it sees them."""
    view = _fit_view(plan, documents, words)
    return view, view.transform(documents, words)
