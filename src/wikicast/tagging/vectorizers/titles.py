"""Count the terms of the documents' titles, which say more for their length than any other part."""

from wikicast.corpus.documents import Document, Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.reliability.titles import title_of
from wikicast.tagging.vectorizers.text import Analyzer, TextVectorizer, fit_text_vectorizer

_ANALYZER = Analyzer(bigrams=True, min_n=5, max_n=5, ngram_words=40)
_MAX_TERMS = 400_000


@storable("TitleView")
class TitleVectorizer:
    """Counts the words, word bigrams and character 5-grams of each title."""

    terms: TextVectorizer

    def transform(self, documents: Documents, word_counts: Matrix | None = None) -> Matrix:
        """Return the counts, as documents by terms."""
        return self.terms.count(list(map(title_of, documents.texts)))


def fit_title_vectorizer(documents: Documents) -> TitleVectorizer:
    """Learn a vocabulary of the terms that recur in titles."""
    titles = Documents.from_rows(Document("", title_of(text)) for text in documents.texts)
    return TitleVectorizer(fit_text_vectorizer(titles, _ANALYZER, _MAX_TERMS, min_count=2))
