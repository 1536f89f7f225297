"""Latent Dirichlet allocation by collapsed Gibbs sampling."""

import numba
import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.runtime.instructions import prefetch
from wikicast.runtime.kernels import kernel
from wikicast.tagging.matrices import Matrix, Rows, chunks, column_counts, row_numbers, row_sums, rows_of
from wikicast.tagging.ranked import Ranked

BETA = 0.01
# The sum of the prior over a document's topics. The customary 50 would drown a title's ten words.
ALPHA_SUM = 5.0
_WORDS = 20_000
_COMMONEST_SHARE = 0.2
_KEPT_TOPICS = 20
_FOLD_IN_STEPS = 6
_LANES = 16


@storable("TopicView")
class TopicView:
    columns: np.ndarray
    word_given_topic: np.ndarray  # words by topics

    def transform(self, documents: Documents, words: Matrix) -> Matrix:
        """How many of each document's words its main topics explain.

        These are expectations and not samples, so a document always gets the same ones.
        """
        topics, parts = self.word_given_topic.shape[1], []
        counts = words[:, self.columns]
        for rows in chunks(counts.shape[0], topics):
            expected = np.zeros((rows.stop - rows.start, topics), np.float32)
            _fold_in(rows_of(counts[rows]), self.word_given_topic, expected)
            parts.append(Ranked.of(expected, _KEPT_TOPICS).matrix(topics))
        return sparse.vstack(parts, format="csr")


def fit_topic_view(words: Matrix, topics: int, *, tokens: int | None, sweeps: int, seed: int) -> TopicView:
    """Sample on a random draw of documents that hold about `tokens` words, less the commonest and rarest."""
    random = np.random.default_rng([seed, topics])
    frequency = column_counts(words)
    usable = (frequency > 1) & (frequency <= _COMMONEST_SHARE * words.shape[0])
    columns = np.flatnonzero(usable if usable.sum() >= topics else frequency > 0)[:_WORDS]
    counts = words[:, columns][random.permutation(words.shape[0])]
    counts.data = np.ceil(counts.data).clip(max=100)
    if tokens:
        counts = counts[: np.searchsorted(np.cumsum(row_sums(counts)), tokens) + 1]
    repeats = counts.data.astype(np.int64)
    owners, word_of = np.repeat(row_numbers(counts), repeats), np.repeat(counts.indices, repeats)
    topic_of = random.integers(topics, size=len(owners))
    table = sample_topics(owners, word_of, topic_of, (len(columns), topics), sweeps, random) + BETA
    return TopicView(columns, np.ascontiguousarray(table / table.sum(axis=0), np.float32))


def sample_topics(
    owners: np.ndarray,
    word_of: np.ndarray,
    topic_of: np.ndarray,
    shape: tuple[int, int],
    sweeps: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Resample each token's topic in place; tokens are in order of document. Returns words by topics."""
    table = np.zeros(shape, np.float32)
    np.add.at(table, (word_of, topic_of), 1)
    starts = np.flatnonzero(np.diff(owners, prepend=-1, append=-1))
    totals = table.sum(axis=0, dtype=np.float64)
    word_of = word_of.astype(np.int32)
    for _ in range(sweeps):
        _sweep(starts, word_of, topic_of, random.random(len(owners)), table, totals)
    return table


@kernel
def _sweep(
    starts: np.ndarray,
    word_of: np.ndarray,
    topic_of: np.ndarray,
    draws: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
) -> None:
    topics = table.shape[1]
    alpha, smoothing, beta = ALPHA_SUM / topics, BETA * len(table), np.float32(BETA)
    in_document, factors = np.empty(topics), np.empty(topics, np.float32)
    groups = (topics + _LANES - 1) // _LANES
    odds, below = np.zeros(groups * _LANES, np.float32), np.zeros(groups + 1)
    for document in range(len(starts) - 1):
        in_document[:] = alpha
        for token in range(starts[document], starts[document + 1]):
            in_document[topic_of[token]] += 1
        for k in range(topics):
            factors[k] = in_document[k] / (totals[k] + smoothing)
        for token in range(starts[document], starts[document + 1]):
            word, topic = word_of[token], topic_of[token]
            soon = word_of[min(token + 3, len(word_of) - 1)] * topics
            for at in range(soon, soon + topics, _LANES):
                prefetch(table, at)
            for change in (-1, 1):
                if change > 0:
                    for k in range(topics):
                        odds[k] = factors[k] * (table[word, k] + beta)
                    topic = topic_of[token] = min(_pick(odds, below, draws[token]), topics - 1)
                table[word, topic] += change
                totals[topic] += change
                in_document[topic] += change
                factors[topic] = in_document[topic] / (totals[topic] + smoothing)


@numba.njit(fastmath={"reassoc"})
def _pick(odds: np.ndarray, below: np.ndarray, draw: float) -> int:
    """Find the group first: summing a group takes a few vector instructions."""
    for group in range(len(below) - 1):
        total = np.float32(0)
        for lane in range(_LANES):
            total += odds[np.uint64(group * _LANES + lane)]
        below[group + 1] = below[group] + np.float64(total)
    # Counting, instead of stopping at the place, leaves no branch to mispredict.
    wanted, group = below[-1] * draw, 0
    for at in range(1, len(below) - 1):
        group += below[at] <= wanted
    passed, topic = below[group], group * _LANES
    for lane in range(_LANES - 1):
        passed += odds[np.uint64(group * _LANES + lane)]
        topic += passed <= wanted
    return topic


@numba.njit(fastmath={"reassoc", "contract"})
def _likelihood(word_given_topic: np.ndarray, word: int, mix: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(len(mix)):
        total += word_given_topic[word, k] * mix[k]
    return total


@kernel
def _fold_in(counts: Rows, word_given_topic: np.ndarray, expected: np.ndarray) -> None:
    starts, columns, values = counts
    topics = expected.shape[1]
    mix, pull = np.empty(topics, np.float32), np.empty(topics, np.float32)
    for row in range(len(expected)):
        for _ in range(_FOLD_IN_STEPS):
            for k in range(topics):
                mix[k], pull[k] = expected[row, k] + ALPHA_SUM / topics, 0
            for entry in range(starts[row], starts[row + 1]):
                word = columns[entry]
                share = values[entry] / _likelihood(word_given_topic, word, mix)
                for k in range(topics):
                    pull[k] += share * word_given_topic[word, k]
            for k in range(topics):
                expected[row, k] = mix[k] * pull[k]
