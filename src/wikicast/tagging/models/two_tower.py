"""A two-tower model (dual encoder), trained by sampled softmax.

One tower embeds a document as the weighted sum of its features' vectors. The other embeds a label in the same
way, from the character n-grams of its names. What is learnt of an n-gram serves every label that has it, so
the model can rank rare and unused labels, whatever the language of the texts.
"""

from dataclasses import field, replace

import numpy as np
from scipy import sparse

from wikicast.io.storage import storable
from wikicast.runtime.kernels import kernel
from wikicast.stats.links import sigmoid
from wikicast.tagging.matrices import (
    CsrArrays,
    Matrix,
    column_counts,
    csr_arrays,
    embed,
    l2_normalize,
    row_chunks,
    row_indices,
    row_lengths,
    with_values,
)
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask, learning_rate_decay
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

# Vectorizers list their commonest features first, so these are the ones kept.
_MAX_FEATURES = 150_000
# Ranking compares a document with every label, so past this many only those with documents take part.
_MAX_LABELS = 250_000
_BATCHES_PER_EPOCH, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 150, 32, 512
_IDENTITY_WEIGHT = 0.5
_INITIAL_SCALE = 0.14
_CALIBRATION_DOCUMENTS = 500


@storable("Towers")
class TwoTowerModel:
    """The document tower, and the finished embedding of each label."""

    feature_vectors: np.ndarray = field(metadata={"stored_as": "table"})  # int8, (n_features, n_dimensions)
    labels: QuantizedEmbeddings
    label_bias: np.ndarray = field(metadata={"stored_as": "bonus"})  # added to each label's cosine
    sharpness: float
    # The median similarity of a training document's best label, on which the scores are centred.
    median_top_similarity: float = field(default=0, metadata={"stored_as": "usual"})

    def rank(self, features: Matrix, k: int) -> Ranked:
        """Rank the labels, with a sigmoid of their similarity as the score."""
        top = self.nearest(features, k)
        return Ranked(top.labels, sigmoid(self.sharpness * (top.scores - self.median_top_similarity) - 1))

    def nearest(self, features: Matrix, k: int) -> Ranked:
        """Find the `k` labels with the highest similarity, which is their cosine plus their bias."""
        documents = QuantizedEmbeddings.of(embed(features, self.feature_vectors))
        return self.labels.nearest(documents, k, self.label_bias)


class _Tower:
    """A tower in training: an embedding bag whose output is normalised."""

    def __init__(self, n_features: int, dimensions: int, rng: np.random.Generator) -> None:
        scale = np.float32(_INITIAL_SCALE / dimensions**0.5)
        self.vectors = (2 * rng.random((n_features, dimensions), np.float32) - 1) * scale
        self.accumulators = np.ones(n_features, np.float32)

    def forward(self, features: Matrix) -> np.ndarray:
        """Return unit-length embeddings, and remember what `backward` needs."""
        sums = embed(features, self.vectors)
        self.features, self.norms = features, np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6
        self.outputs = sums / self.norms
        return self.outputs

    def backward(self, gradients: np.ndarray, rate: float) -> None:
        """Take an AdaGrad step, given the gradients at the last outputs."""
        radial = self.outputs * np.sum(gradients * self.outputs, axis=1, keepdims=True)
        gradients = (gradients - radial) / self.norms
        squared_norms = np.sum(gradients**2, axis=1)
        _adagrad(csr_arrays(self.features), gradients, squared_norms, rate, self.vectors, self.accumulators)


def fit_two_tower(
    task: LearningTask,
    *,
    rate: float,
    sharpness: float,
    dropout: float = 0.3,
    dimensions: int = 256,
    epochs: int = 6,
    negatives: int = 2048,
) -> TwoTowerModel:
    """Train by a softmax over each batch's own labels and some random `negatives`, with log-Q correction."""
    assert isinstance(task.label_features, sparse.csr_array)
    rng, (n_samples, n_classes) = np.random.default_rng(task.seed), task.targets.shape
    name_ngrams = task.label_features
    if name_ngrams.shape[0] > _MAX_LABELS:
        name_ngrams = name_ngrams[:n_classes]
    label_counts = np.bincount(task.targets.indices, minlength=name_ngrams.shape[0])
    used_labels = np.flatnonzero(label_counts)
    features, label_features = task.features[:, :_MAX_FEATURES], _label_features(name_ngrams, label_counts)
    document_tower = _Tower(features.shape[1], dimensions, rng)
    label_tower = _Tower(label_features.shape[1], dimensions, rng)

    batch_size = int(np.clip(n_samples // _BATCHES_PER_EPOCH, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE))
    negatives = min(negatives, 4 * batch_size)
    prior = (np.log1p(label_counts) / 2).astype(np.float32)
    # The probability that a label takes part in a batch's softmax.
    inclusion = 1 - (1 - label_counts / n_samples) ** batch_size * (1 - 1 / len(used_labels)) ** negatives
    logit_offsets = prior - np.log(inclusion).astype(np.float32)

    for epoch in range(epochs):
        epoch_rate = rate * learning_rate_decay(epoch, epochs)
        for rows in np.array_split(rng.permutation(n_samples), -(-n_samples // batch_size)):
            batch, targets = features[rows], task.targets[rows]
            sampled = np.union1d(targets.indices, rng.choice(used_labels, negatives))
            batch = with_values(batch, batch.data * (rng.random(batch.nnz, np.float32) > dropout))
            documents, labels = document_tower.forward(batch), label_tower.forward(label_features[sampled])

            # The logits become the gradients in place. A document weighs the root of its number of labels.
            gradients = (np.float32(sharpness) * documents) @ labels.T
            np.exp(np.add(gradients, logit_offsets[sampled], out=gradients), out=gradients)
            n_true, true_rows = row_lengths(targets), row_indices(targets)
            weights = (sharpness * task.weights[rows] / np.sqrt(np.maximum(n_true, 1))).astype(np.float32)
            gradients *= (weights * n_true.astype(np.float32) / gradients.sum(axis=1))[:, None]
            gradients[true_rows, np.searchsorted(sampled, targets.indices)] -= weights[true_rows]
            document_tower.backward(gradients @ labels, epoch_rate)
            label_tower.backward(gradients.T @ documents, epoch_rate)

    to_int8 = 127 / np.abs(document_tower.vectors).max(initial=1e-9)
    label_embeddings = [
        QuantizedEmbeddings.of(embed(label_features[rows], label_tower.vectors))
        for rows in row_chunks(len(label_counts), dimensions)
    ]
    model = TwoTowerModel(
        feature_vectors=np.rint(document_tower.vectors * to_int8).astype(np.int8),
        labels=QuantizedEmbeddings.joined(label_embeddings),
        label_bias=prior / np.float32(sharpness),
        sharpness=sharpness,
    )
    sample = features[:: -(-n_samples // _CALIBRATION_DOCUMENTS)]
    return replace(model, median_top_similarity=float(np.median(model.nearest(sample, 1).scores)))


def _label_features(name_ngrams: Matrix, label_counts: np.ndarray) -> Matrix:
    """Keep the n-grams that several labels share, and add a one-hot feature for a label with documents."""
    shared = l2_normalize(name_ngrams)[:, np.flatnonzero(column_counts(name_ngrams) > 1)]
    min_documents = np.where(row_lengths(shared) > 0, 2, 1)
    one_hot = sparse.eye_array(len(label_counts), dtype=np.float32, format="csr")
    identities = one_hot[:, np.flatnonzero(label_counts >= min_documents)]
    return sparse.hstack([shared, _IDENTITY_WEIGHT * identities], format="csr")


@kernel
def _adagrad(
    features: CsrArrays,
    gradients: np.ndarray,
    squared_norms: np.ndarray,
    rate: float,
    vectors: np.ndarray,
    accumulators: np.ndarray,
) -> None:
    """Update the vectors by AdaGrad, with one accumulator for each feature."""
    indptr, indices, data = features
    for row in range(len(gradients)):
        gradient = gradients[row]
        for entry in range(indptr[row], indptr[row + 1]):
            column, value = indices[entry], data[entry]
            accumulators[column] += value * value * squared_norms[row]
            vector, step = vectors[column], np.float32(rate * value / np.sqrt(accumulators[column]))
            for i in range(len(gradient)):
                vector[i] -= step * gradient[i]


TWO_TOWER = Learner(
    fit_two_tower,
    {"rate": Hyperparameter(0.1, 0.35, 1, log=True), "sharpness": Hyperparameter(8, 13, 20)},
    ranks=True,
)
