"""Topic features: latent Dirichlet allocation by collapsed Gibbs sampling (Griffiths and Steyvers, 2004)."""

import numba
import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.runtime.instructions import prefetch
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import (
    CsrArrays,
    Matrix,
    column_counts,
    csr_arrays,
    row_chunks,
    row_indices,
    row_sums,
)
from wikicast.tagging.ranked import Ranked

# The Dirichlet prior of each word in a topic.
BETA = 0.01
# The sum of the prior over a document's topics. The customary 50 would drown a title's ten words.
ALPHA_SUM = 5.0
_MAX_WORDS = 20_000
_MAX_DOCUMENT_SHARE = 0.2  # a word in more of the documents is a stop word
_TOPICS_PER_DOCUMENT = 20
_FOLD_IN_STEPS = 6
_BLOCK = 16  # float32s in a cache line


@storable("TopicView")
class TopicVectorizer:
    """Counts how many of a document's words each of its main topics explains."""

    columns: np.ndarray  # the words that the topic model knows
    word_given_topic: np.ndarray  # shape (n_words, n_topics)

    def transform(self, documents: Documents, word_counts: Matrix) -> Matrix:
        """Return expected counts, as documents by topics. Nothing is sampled, so the result repeats."""
        n_topics, counts = self.word_given_topic.shape[1], word_counts[:, self.columns]
        parts = []
        for rows in row_chunks(counts.shape[0], n_topics):
            expected = np.zeros((rows.stop - rows.start, n_topics), np.float32)
            _fold_in(csr_arrays(counts[rows]), self.word_given_topic, expected)
            parts.append(Ranked.of(expected, _TOPICS_PER_DOCUMENT).matrix(n_topics))
        return sparse.vstack(parts, format="csr")


def fit_topic_vectorizer(
    word_counts: Matrix, n_topics: int, *, max_tokens: int | None, sweeps: int, seed: int
) -> TopicVectorizer:
    """Fit LDA on a random sample of documents that hold about `max_tokens` words.

    Words that occur in only one document, or in over a fifth of them, are left out.
    """
    rng, n_documents = np.random.default_rng([seed, n_topics]), word_counts.shape[0]
    frequency = column_counts(word_counts)
    usable = (frequency > 1) & (frequency <= _MAX_DOCUMENT_SHARE * n_documents)
    columns = np.flatnonzero(usable if usable.sum() >= n_topics else frequency > 0)[:_MAX_WORDS]
    counts = word_counts[:, columns][rng.permutation(n_documents)]
    counts.data = np.ceil(counts.data).clip(max=100)
    if max_tokens:
        counts = counts[: np.searchsorted(np.cumsum(row_sums(counts)), max_tokens) + 1]

    repeats = counts.data.astype(np.int64)
    documents, words = np.repeat(row_indices(counts), repeats), np.repeat(counts.indices, repeats)
    topics = rng.integers(n_topics, size=len(words))
    smoothed = sample_topics(documents, words, topics, (len(columns), n_topics), sweeps, rng) + BETA
    return TopicVectorizer(columns, np.ascontiguousarray(smoothed / smoothed.sum(axis=0), np.float32))


def sample_topics(
    documents: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    shape: tuple[int, int],
    sweeps: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Resample each token's topic in place, and return the counts of `shape` (n_words, n_topics).

    `documents`, `words` and `topics` have an entry for each token, and are sorted by document.
    """
    word_topic_counts = np.zeros(shape, np.float32)
    np.add.at(word_topic_counts, (words, topics), 1)
    indptr = np.flatnonzero(np.diff(documents, prepend=-1, append=-1))
    topic_totals = word_topic_counts.sum(axis=0, dtype=np.float64)
    words = words.astype(np.int32)
    for _ in range(sweeps):
        _sweep(indptr, words, topics, rng.random(len(words)), word_topic_counts, topic_totals)
    return word_topic_counts


@kernel
def _sweep(
    indptr: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    uniforms: np.ndarray,
    word_topic_counts: np.ndarray,
    topic_totals: np.ndarray,
) -> None:
    n_words, n_topics = word_topic_counts.shape
    alpha, beta, beta_sum = ALPHA_SUM / n_topics, np.float32(BETA), BETA * n_words
    # `factors` caches the part of a topic's conditional probability that does not depend on the word.
    document_counts, factors = np.empty(n_topics), np.empty(n_topics, np.float32)
    n_blocks = (n_topics + _BLOCK - 1) // _BLOCK
    weights, cumulative = np.zeros(n_blocks * _BLOCK, np.float32), np.zeros(n_blocks + 1)
    for document in range(len(indptr) - 1):
        document_counts[:] = alpha
        for token in range(indptr[document], indptr[document + 1]):
            document_counts[topics[token]] += 1
        for k in range(n_topics):
            factors[k] = document_counts[k] / (topic_totals[k] + beta_sum)
        for token in range(indptr[document], indptr[document + 1]):
            word, topic = words[token], topics[token]
            upcoming = words[min(token + 3, len(words) - 1)] * n_topics
            for i in range(upcoming, upcoming + n_topics, _BLOCK):
                prefetch(word_topic_counts, i)
            # Take the token out of the counts, draw its new topic, and put it back.
            for change in (-1, 1):
                if change > 0:
                    for k in range(n_topics):
                        weights[k] = factors[k] * (word_topic_counts[word, k] + beta)
                    topic = topics[token] = min(_draw(weights, cumulative, uniforms[token]), n_topics - 1)
                word_topic_counts[word, topic] += change
                topic_totals[topic] += change
                document_counts[topic] += change
                factors[topic] = document_counts[topic] / (topic_totals[topic] + beta_sum)


@numba.njit(fastmath={"reassoc"})
def _draw(weights: np.ndarray, cumulative: np.ndarray, uniform: float) -> int:
    """Draw an index in proportion to its weight: first a block, whose sum vectorises, and then within it."""
    for block in range(len(cumulative) - 1):
        total = np.float32(0)
        for i in range(_BLOCK):
            total += weights[np.uint64(block * _BLOCK + i)]
        cumulative[block + 1] = cumulative[block] + np.float64(total)
    # Counting, instead of breaking out of the loop, leaves no branch to mispredict.
    target, block = cumulative[-1] * uniform, 0
    for i in range(1, len(cumulative) - 1):
        block += cumulative[i] <= target
    running_total, index = cumulative[block], block * _BLOCK
    for i in range(_BLOCK - 1):
        running_total += weights[np.uint64(block * _BLOCK + i)]
        index += running_total <= target
    return index


@numba.njit(fastmath={"reassoc", "contract"})
def _likelihood(word_given_topic: np.ndarray, word: int, mixture: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(mixture)):
        total += word_given_topic[word, k] * mixture[k]
    return total


@kernel
def _fold_in(counts: CsrArrays, word_given_topic: np.ndarray, expected: np.ndarray) -> None:
    """Estimate each document's topic counts by expectation-maximisation, with the topics fixed."""
    indptr, indices, data = counts
    n_topics = expected.shape[1]
    mixture, evidence = np.empty(n_topics, np.float32), np.empty(n_topics, np.float32)
    for row in range(len(expected)):
        for _ in range(_FOLD_IN_STEPS):
            for k in range(n_topics):
                mixture[k], evidence[k] = expected[row, k] + ALPHA_SUM / n_topics, 0
            for entry in range(indptr[row], indptr[row + 1]):
                word = indices[entry]
                weight = data[entry] / _likelihood(word_given_topic, word, mixture)
                for k in range(n_topics):
                    evidence[k] += weight * word_given_topic[word, k]
            for k in range(n_topics):
                expected[row, k] = mixture[k] * evidence[k]
