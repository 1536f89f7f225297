"""Novelty detection: measure how much of a text the model has seen before, by a unigram language model.

A word's surprisal is the log of its inverse document frequency in training. Another language or subject has a
high surprisal for each word. Another register, such as chat, has a high surprisal for each character, since
its short words are rare in training. A text is unfamiliar if either is beyond nearly all training texts of
its length, each of which is measured without itself (conformal anomaly detection; Laxhammar, 2014).
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import to_indptr
from wikicast.tagging.vectorizers.terms import Terms, TermVocabulary, fit_term_vocabulary
from wikicast.tagging.vectorizers.text import Analyzer, fit_text_vectorizer
from wikicast.tagging.vectorizers.tokens import tokenise

_MAX_CHARACTERS = 2000  # of each text
_BATCH_TEXTS = 512
_MAX_WORDS, _MAX_NGRAMS, _MAX_NGRAM_DOCUMENTS = 2_000_000, 200_000, 5000
_NGRAMS = Analyzer(min_n=4, max_n=4, ngram_words=200)
# The share of training texts that pass each of the two limits on surprisal.
_QUANTILE = 0.985
# A text is far longer if it has this many times the words of that share of the training texts.
_LENGTH_FACTOR, _LENGTH_QUANTILE = 2, 0.999
_MIN_TEXTS_PER_BAND, _MAX_BANDS = 100, 4
_SHARE_WITH_FIELDS = 0.9
# A text is unreadable if the model knows less than these shares of its words and of its character 4-grams.
_MIN_KNOWN_WORDS, _MIN_KNOWN_NGRAMS = 0.2, 0.4


class TextProfiles(NamedTuple):
    """What the stack is told about each text as a whole. Each array has an entry for each text."""

    n_words: np.ndarray  # distinct ones
    n_lines: np.ndarray  # a record has a line for each field
    known_share: np.ndarray  # of the distinct words' characters, in words that were seen in training
    word_surprisal: np.ndarray  # in nats
    character_surprisal: np.ndarray

    @property
    def features(self) -> np.ndarray:
        """The profiles as an array of shape (n_texts, n_features)."""
        return np.column_stack(self)


@storable("Familiarity")
class FamiliarityModel:
    """The training texts' word frequencies, and the limits on surprisal for each band of lengths."""

    words: TermVocabulary
    frequencies: np.ndarray  # each word's number of documents, and a last 0 for unknown words
    n_documents: int
    ngrams: TermVocabulary
    band_edges: np.ndarray  # in distinct words
    limits: np.ndarray  # shape (n_bands, 2), for words and characters; infinite if there were too few texts
    has_fields: bool = False  # whether nearly all texts have several lines, such as title and abstract
    max_words: float = np.inf  # distinct ones; no threshold was tried on a longer text

    def profile(self, texts: Iterable[str], *, in_training: bool = False) -> TextProfiles:
        """Measure the texts. One that is `in_training` is measured as if it had been left out."""
        parts = []
        for batch in _batches(texts):
            words, lengths = _distinct_words(batch)
            n_words = np.diff(words.indptr)
            rows = np.repeat(np.arange(len(n_words)), n_words)
            frequencies = (self.frequencies[self.words.columns(words.keys)] - in_training).clip(0)
            surprisal, characters, known = (
                np.bincount(rows, values, len(n_words))
                for values in (
                    np.log((self.n_documents + 1) / (frequencies + 0.5)),
                    lengths + 1,
                    (lengths + 1) * (frequencies > 0),
                )
            )
            characters = characters.clip(1)
            n_lines = np.array([text.strip().count("\n") + 1 for text in batch])
            per_word, per_character = surprisal / n_words.clip(1), surprisal / characters
            parts.append([n_words, n_lines, known / characters, per_word, per_character])
        return TextProfiles(*np.hstack(parts))

    def is_unfamiliar(self, profiles: TextProfiles) -> np.ndarray:
        """Mask the texts that are unlike the training texts of their length, or far longer than any."""
        limits = self.limits[np.searchsorted(self.band_edges, profiles.n_words)]
        return np.any(_surprisals(profiles) > limits, axis=1) | (profiles.n_words > self.max_words)

    def lacks_fields(self, profiles: TextProfiles) -> np.ndarray:
        """Mask the texts of one line, if training texts have several."""
        return (profiles.n_lines == 1) & self.has_fields

    def is_unreadable(self, texts: Sequence[str], profiles: TextProfiles) -> np.ndarray:
        """Mask the texts with next to no known word or part of a word, such as nonsense or a new script."""
        has_few_words = self.is_unfamiliar(profiles) & (profiles.known_share < _MIN_KNOWN_WORDS)
        # A model that knows no word at all has only the labels' frequencies to go by, for any text.
        unreadable = (has_few_words | (profiles.known_share == 0)) & (len(self.words) > 0)
        for row in np.flatnonzero(unreadable).tolist():
            (terms,) = _NGRAMS.batches([texts[row][:_MAX_CHARACTERS]])
            is_known = self.ngrams.columns(terms.keys) >= 0
            unreadable[row] = is_known.sum() <= _MIN_KNOWN_NGRAMS * len(is_known)
        return unreadable


def fit_familiarity(
    documents: Documents, samples: Iterable[Iterable[str]]
) -> tuple[FamiliarityModel, list[TextProfiles]]:
    """Count the documents' words, and set the limits on `samples` of their texts or titles.

    Copies of a document count once. Texts are read in batches. Also returns the profiles of each sample.
    """
    originals = np.sort(np.unique(documents.groups, return_index=True)[1])

    def batches() -> Iterator[Terms]:
        return (_distinct_words(batch)[0] for batch in _batches(stream_texts(documents, originals)))

    vocabulary = fit_term_vocabulary(batches(), _MAX_WORDS)
    frequencies = np.zeros(len(vocabulary) + 1, np.int32)
    for words in batches():
        columns = vocabulary.columns(words.keys)
        np.add.at(frequencies, columns[columns >= 0], np.int32(1))
    some = documents.take(originals[:: -(-len(originals) // _MAX_NGRAM_DOCUMENTS)])
    model = FamiliarityModel(
        words=vocabulary,
        frequencies=frequencies,
        n_documents=len(originals),
        ngrams=fit_text_vectorizer(some, _NGRAMS, _MAX_NGRAMS).vocabulary,
        band_edges=np.zeros(0),
        limits=np.full((1, 2), np.inf),
        has_fields=bool(np.mean(["\n" in text.strip() for text in some.texts]) > _SHARE_WITH_FIELDS),
    )
    profiles = [model.profile(texts, in_training=True) for texts in samples]
    if len(originals) >= _MIN_TEXTS_PER_BAND:
        model = _with_limits(model, TextProfiles(*np.hstack(profiles)))
    return model, profiles


def stream_texts(documents: Documents, rows: np.ndarray) -> Iterator[str]:
    """Yield the texts of some rows, in the documents' order, without holding them all."""
    is_wanted = np.zeros(len(documents), bool)
    is_wanted[rows] = True
    for batch in documents.split():
        yield from compress(batch.texts, is_wanted[: len(batch)])
        is_wanted = is_wanted[len(batch) :]


def _batches(texts: Iterable[str]) -> Iterator[Sequence[str]]:
    """Group the openings of a stream of texts into batches, of which there is at least one."""
    openings = (text[:_MAX_CHARACTERS] for text in texts)
    yield list(islice(openings, _BATCH_TEXTS))
    while batch := list(islice(openings, _BATCH_TEXTS)):
        yield batch


def _surprisals(profiles: TextProfiles) -> np.ndarray:
    return np.column_stack([profiles.word_surprisal, profiles.character_surprisal])


def _with_limits(model: FamiliarityModel, profiles: TextProfiles) -> FamiliarityModel:
    """Set limits for each band of lengths, since the mean over a few words varies more than that of many."""
    n_bands = int(np.clip(len(profiles.n_words) // (2 * _MIN_TEXTS_PER_BAND), 1, _MAX_BANDS))
    edges = np.unique(np.quantile(profiles.n_words, np.arange(1, n_bands) / n_bands, method="lower"))
    edges = edges[edges < profiles.n_words.max()]
    bands, surprisals = np.searchsorted(edges, profiles.n_words), _surprisals(profiles)
    limits = [
        np.quantile(surprisals[bands == band], _QUANTILE, axis=0, method="higher")
        for band in range(len(edges) + 1)
    ]
    max_words = _LENGTH_FACTOR * np.quantile(profiles.n_words, _LENGTH_QUANTILE, method="higher")
    return replace(model, band_edges=edges, limits=np.array(limits), max_words=float(max_words))


def _distinct_words(texts: Sequence[str]) -> tuple[Terms, np.ndarray]:
    """Return each text's distinct words, and their lengths in characters."""
    tokens = tokenise(texts)
    keys = Analyzer().analyze(tokens)[0].keys
    rows = np.repeat(np.arange(len(texts), dtype=np.int16), np.diff(tokens.indptr))
    order = np.argsort(keys)
    order = order[np.argsort(rows[order], kind="stable")]  # a radix sort, and so quicker than `lexsort`
    is_first = np.ones(len(order), bool)
    is_first[1:] = (np.diff(keys[order]) != 0) | (np.diff(rows) != 0)
    firsts = order[is_first]
    indptr = to_indptr(np.bincount(rows[firsts], minlength=len(texts)))
    return Terms(indptr, keys[firsts], np.ones(0)), (tokens.ends - tokens.starts)[firsts]
