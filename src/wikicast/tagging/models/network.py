"""A neural network with one hidden layer, through which related labels share what they learn."""

from dataclasses import field
from functools import cached_property

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, column_counts, csr_arrays, embed
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask, Link, learning_rate_decay
from wikicast.tagging.models.solvers import INTERCEPT, network_epoch

# Vectorizers list their commonest features first, so these are the ones kept.
_MAX_FEATURES = 120_000


@storable("Network")
class NeuralNetwork:
    """A fitted multi-layer perceptron with one hidden ReLU layer."""

    # Shape (n_features + 1, n_hidden), with the constant feature last. int8, or float16 in format 1.
    input_weights: np.ndarray = field(metadata={"stored_as": "inputs"})
    output_weights: np.ndarray = field(metadata={"stored_as": "outputs"})  # shape (n_classes, n_hidden)
    bias: np.ndarray
    link: Link
    scales: np.ndarray | float = 1  # of the rows of `input_weights`

    @cached_property
    def _input_layer(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The features' weights, their scales, and the hidden units' bias."""
        weights = self.input_weights
        weights = weights if weights.dtype == np.int8 else weights.astype(np.float32)
        scales = np.broadcast_to(self.scales, (len(weights), 1)).astype(np.float32).ravel()
        return weights[:-1], scales, np.float32(INTERCEPT) * scales[-1] * weights[-1]

    def scores(self, features: Matrix) -> np.ndarray:
        """Return the logit of every class."""
        weights, scales, hidden_bias = self._input_layer
        hidden = np.maximum(embed(features, weights, scales) + hidden_bias, 0)
        # Not a matrix product, whose rounding would depend on the number of documents.
        return np.matvec(self.output_weights, hidden) + self.bias


def fit_network(
    task: LearningTask,
    *,
    rate: float,
    input_dropout: float,
    output_rate: float = 0.015,
    hidden_dropout: float = 0.3,
    hidden: int = 128,
    epochs: int = 5,
    softmax: bool = False,
    negatives: int = 256,
    initial_accumulator: float = 1e-3,
) -> NeuralNetwork:
    """Train by AdaGrad with dropout. Each step sees a sample's own classes and `negatives` others."""
    rng, (n_samples, n_classes) = np.random.default_rng(task.seed), task.targets.shape
    input_weights = np.zeros((min(task.features.shape[1], _MAX_FEATURES) + 1, hidden), np.float32)
    input_weights[-1] = 0.2  # so that every hidden unit starts active
    output_weights = rng.normal(0, hidden**-0.5, (n_classes, hidden)).astype(np.float32)
    bias = np.log((column_counts(task.targets) + 0.5) / (n_samples + 1)).astype(np.float32)
    accumulators = np.full(len(input_weights), initial_accumulator), np.full(n_classes, 0.1)
    for epoch in range(epochs):
        decay = learning_rate_decay(epoch, epochs)
        network_epoch(
            csr_arrays(task.features),
            csr_arrays(task.targets),
            rng.permutation(n_samples),
            task.weights.astype(np.float32),
            rng,
            (input_weights, output_weights, bias),
            accumulators,
            (float(rate * decay), float(output_rate * decay)),
            (float(input_dropout), float(hidden_dropout)),
            softmax,
            negatives,
        )
    scales = np.abs(input_weights).max(axis=1, keepdims=True).clip(1e-30) / 127
    quantized = np.rint(input_weights / scales).astype(np.int8)
    return NeuralNetwork(quantized, output_weights, bias, "softmax" if softmax else "sigmoid", scales)


NETWORK = Learner(
    fit_network,
    {"rate": Hyperparameter(0.03, 0.1, 0.3, log=True), "input_dropout": Hyperparameter(0.1, 0.4, 0.6)},
)
