"""Two towers: a document's features and a label's name each add up to a direction, and near ones go together.

What is learnt of a part of a name serves every label that has it, whatever the texts' language.
"""

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.runtime.kernels import frozen, kernel
from wikicast.stats.links import sigmoid
from wikicast.tagging.matrices import (
    Matrix,
    Rows,
    chunks,
    column_counts,
    lengths_of,
    row_numbers,
    rows_of,
    unit_rows,
    with_values,
)
from wikicast.tagging.models.base import Learner, LearningTask, Range
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

# Views list their commonest features first.
_FEATURES = 150_000
# Ranking compares every label, so past this many only those with documents take part.
_MOST_LABELS = 250_000
_BATCHES, _SMALLEST_BATCH, _LARGEST_BATCH = 150, 32, 512
_OWN_WEIGHT = 0.5
_FIRST_SPREAD = 0.14


@storable("Towers")
class Towers:
    table: np.ndarray  # int8: the first features by dimensions
    labels: QuantizedEmbeddings
    bonus: np.ndarray  # added to each label's cosine
    sharpness: float
    usual: float = 0  # of a document's best label

    def rank(self, features: Matrix, places: int) -> Ranked:
        found = self.nearest(features, places)
        return Ranked(found.labels, sigmoid(self.sharpness * (found.scores - self.usual) - 1))

    def nearest(self, features: Matrix, count: int) -> Ranked:
        return self.labels.nearest(QuantizedEmbeddings.of(_summed(features, self.table)), count, self.bonus)


@kernel
def _add_rows(features: Rows, table: np.ndarray, sums: np.ndarray) -> None:
    starts, columns, values = features
    for row in range(len(sums)):
        total = sums[row]
        for entry in range(starts[row], starts[row + 1]):
            if columns[entry] < len(table):
                own, value = table[columns[entry]], values[entry]
                for at in range(len(total)):
                    total[at] += value * np.float32(own[at])


@kernel
def _descend(
    features: Rows,
    gradients: np.ndarray,
    squares: np.ndarray,
    rate: float,
    table: np.ndarray,
    history: np.ndarray,
) -> None:
    """AdaGrad, with one accumulator for each feature."""
    starts, columns, values = features
    for row in range(len(gradients)):
        gradient = gradients[row]
        for entry in range(starts[row], starts[row + 1]):
            column, value = columns[entry], values[entry]
            history[column] += value * value * squares[row]
            own, step = table[column], np.float32(rate * value / np.sqrt(history[column]))
            for at in range(len(gradient)):
                own[at] -= step * gradient[at]


def _summed(features: Matrix, table: np.ndarray) -> np.ndarray:
    sums = np.zeros((features.shape[0], table.shape[1]), np.float32)
    _add_rows(rows_of(features), frozen(table), sums)
    return sums


class _Tower:
    def __init__(self, features: int, dimensions: int, random: np.random.Generator) -> None:
        spread = np.float32(_FIRST_SPREAD / dimensions**0.5)
        self.table = (2 * random.random((features, dimensions), np.float32) - 1) * spread
        self.history = np.ones(features, np.float32)

    def directions(self, features: Matrix) -> np.ndarray:
        self.features, sums = features, _summed(features, self.table)
        self.lengths = np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6
        self.units = sums / self.lengths
        return self.units

    def learn(self, gradients: np.ndarray, rate: float) -> None:
        """`gradients` are for the last `directions`."""
        across = (
            gradients - self.units * np.sum(gradients * self.units, axis=1, keepdims=True)
        ) / self.lengths
        _descend(rows_of(self.features), across, np.sum(across**2, axis=1), rate, self.table, self.history)


def _label_features(names: Matrix, sizes: np.ndarray) -> Matrix:
    """The grams that names share, and a feature of its own for a label with documents to learn it from."""
    shared = unit_rows(names)[:, np.flatnonzero(column_counts(names) > 1)]
    own = np.flatnonzero(sizes >= np.where(lengths_of(shared) > 0, 2, 1))
    identities = sparse.eye_array(len(sizes), dtype=np.float32, format="csr")[:, own]
    return sparse.hstack([shared, _OWN_WEIGHT * identities], format="csr")


def fit_towers(
    task: LearningTask,
    *,
    rate: float,
    sharpness: float,
    dropout: float = 0.3,
    dimensions: int = 256,
    epochs: int = 6,
    negatives: int = 2048,
) -> Towers:
    """A softmax over each batch's labels and a sample of the others, allowing for how they are drawn."""
    assert isinstance(task.names, sparse.csr_array)
    random, (count, trained) = np.random.default_rng(task.seed), task.targets.shape
    names = task.names if task.names.shape[0] <= _MOST_LABELS else task.names[:trained]
    sizes = np.bincount(task.targets.indices, minlength=names.shape[0])
    features, described, used = (
        task.features[:, :_FEATURES],
        _label_features(names, sizes),
        np.flatnonzero(sizes),
    )
    texts, labels = (_Tower(own.shape[1], dimensions, random) for own in (features, described))

    batch = int(np.clip(count // _BATCHES, _SMALLEST_BATCH, _LARGEST_BATCH))
    negatives = min(negatives, 4 * batch)
    prior = (np.log1p(sizes) / 2).astype(np.float32)
    drawn = 1 - (1 - sizes / count) ** batch * (1 - 1 / len(used)) ** negatives
    offsets = prior - np.log(drawn).astype(np.float32)
    for epoch in range(epochs):
        cooled = rate * min(1, 2 * (1 - (epoch + 0.5) / epochs))
        for rows in np.array_split(random.permutation(count), -(-count // batch)):
            own, targets = features[rows], task.targets[rows]
            rivals = np.union1d(targets.indices, random.choice(used, negatives))
            left = texts.directions(
                with_values(own, own.data * (random.random(own.nnz, np.float32) > dropout))
            )
            right = labels.directions(described[rivals])
            errors = (np.float32(sharpness) * left) @ right.T
            np.exp(np.add(errors, offsets[rivals], out=errors), out=errors)
            # A document weighs the root of its number of labels.
            given, owners = lengths_of(targets), row_numbers(targets)
            shares = (sharpness * task.weights[rows] / np.sqrt(np.maximum(given, 1))).astype(np.float32)
            errors *= (shares * given.astype(np.float32) / errors.sum(axis=1))[:, None]
            errors[owners, np.searchsorted(rivals, targets.indices)] -= shares[owners]
            texts.learn(errors @ right, cooled)
            labels.learn(errors.T @ left, cooled)

    table = np.rint(texts.table * (127 / np.abs(texts.table).max(initial=1e-9))).astype(np.int8)
    parts = [
        QuantizedEmbeddings.of(_summed(described[rows], labels.table)).steps
        for rows in chunks(len(sizes), dimensions)
    ]
    model = Towers(table, QuantizedEmbeddings(np.vstack(parts)), prior / np.float32(sharpness), sharpness)
    usual = np.median(model.nearest(features[:: -(-count // 500)], 1).scores)
    return Towers(table, model.labels, model.bonus, sharpness, float(usual))


TOWERS = Learner(
    fit_towers, {"rate": Range(0.1, 0.35, 1, log=True), "sharpness": Range(8, 13, 20)}, ranks=True, named=True
)
