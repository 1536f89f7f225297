"""A neural network with one hidden layer, through which related labels share what they learn."""

from functools import cached_property

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, column_counts, rows_of
from wikicast.tagging.models.base import Learner, LearningTask, Link, Range
from wikicast.tagging.models.solvers import network_epoch, network_scores

# Views list their commonest features first.
_FEATURES = 120_000
_NEGATIVES = 256


@storable("Network")
class Network:
    inputs: np.ndarray  # the first features, and the constant one, by hidden units
    outputs: np.ndarray  # classes by hidden units
    bias: np.ndarray
    link: Link
    scales: np.ndarray | float = 1  # of the rows of `inputs`, which are signed bytes; in format 1, float16

    @cached_property
    def _inputs(self) -> np.ndarray:
        return self.inputs.astype(np.float32) * self.scales

    def scores(self, features: Matrix) -> np.ndarray:
        scores = np.empty((features.shape[0], len(self.bias)), np.float32)
        network_scores(rows_of(features[:, : len(self.inputs) - 1]), self._inputs, self.outputs, scores)
        return scores + self.bias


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
    damping: float = 1e-3,
) -> Network:
    """Each step sees a row's own classes and a sample of the others. `damping` slows rare features."""
    random = np.random.default_rng(task.seed)
    count, classes = task.targets.shape
    inputs = np.zeros((min(task.features.shape[1], _FEATURES) + 1, hidden), np.float32)
    inputs[-1] = 0.2
    outputs = random.normal(0, hidden**-0.5, (classes, hidden)).astype(np.float32)
    bias = np.log((column_counts(task.targets) + 0.5) / (count + 1)).astype(np.float32)
    history = np.full(len(inputs), damping), np.full(classes, 0.1)
    for epoch in range(epochs):
        cooling = min(1, 2 * (1 - (epoch + 0.5) / epochs))
        network_epoch(
            rows_of(task.features),
            rows_of(task.targets),
            random.permutation(count),
            task.weights.astype(np.float32),
            random,
            (inputs, outputs, bias),
            history,
            (float(rate * cooling), float(output_rate * cooling)),
            (float(input_dropout), float(hidden_dropout)),
            softmax,
            _NEGATIVES,
        )
    scales = np.abs(inputs).max(axis=1, keepdims=True).clip(1e-30) / 127
    steps = np.rint(inputs / scales).astype(np.int8)
    return Network(steps, outputs, bias, "softmax" if softmax else "sigmoid", scales)


NETWORK = Learner(
    fit_network, {"rate": Range(0.03, 0.1, 0.3, log=True), "input_dropout": Range(0.1, 0.4, 0.6)}
)
