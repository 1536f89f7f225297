"""A multi-layer perceptron on the features of the stack's trees. They err differently, and are averaged."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from wikicast.io.storage import storable

_HIDDEN_UNITS = 96, 32
_BATCH_SIZE, _LEARNING_RATE, _L2 = 512, 0.003, 0.02
# The weights are averaged over the last epochs (Izmailov et al., 2018).
_EPOCHS, _AVERAGED_EPOCHS = 10, 4
_MAX_DEVIATIONS = 6


@storable("FeatureScaler")
class FeatureScaler:
    """Shrinks each feature's long tail by a signed logarithm, and then standardises it."""

    magnitudes: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray) -> "FeatureScaler":
        """Fit the scaler to an array of samples by features."""
        magnitudes = np.abs(features).mean(axis=0, dtype=np.float64).astype(np.float32) + 1e-6
        shrunk = _signed_log(features / magnitudes).astype(np.float64)
        return cls(
            magnitudes, shrunk.mean(axis=0).astype(np.float32), shrunk.std(axis=0).astype(np.float32) + 1e-6
        )

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Scale an array whose last axis is the features."""
        standardised = (_signed_log(features / self.magnitudes) - self.means) / self.deviations
        return standardised.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


@storable("Perceptron")
class Perceptron:
    """A fitted network with ReLU layers and one output."""

    scaler: FeatureScaler
    weights: Sequence[np.ndarray]
    biases: Sequence[np.ndarray]

    def logits(self, features: np.ndarray) -> np.ndarray:
        """Score an array of shape (n_documents, n_candidates, n_features).

        Each document has a matrix product of its own, so its rounding does not depend on the others.
        """
        values = self.scaler.transform(features) @ self.weights[0] + self.biases[0]
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0) @ weights + bias
        return values[..., 0]


def fit_perceptron(features: np.ndarray, correct: np.ndarray, weights: np.ndarray, seed: int) -> Perceptron:
    """Minimise the weighted log loss by Adam."""
    from sklearn.neural_network import MLPClassifier

    scaler = FeatureScaler.of(features)
    scaled, snapshots = scaler.transform(features), []
    network = MLPClassifier(
        _HIDDEN_UNITS,
        alpha=_L2,
        batch_size=min(_BATCH_SIZE, len(features)),
        learning_rate_init=_LEARNING_RATE,
        random_state=np.random.RandomState(np.random.MT19937(seed)),  # a number would repeat one shuffle
    )
    with threadpool_limits(1):  # threads would change the order of sums
        for _ in range(_EPOCHS):
            network.partial_fit(
                scaled, correct, sample_weight=weights.astype(np.float32), classes=[False, True]
            )
            snapshots.append([array.copy() for array in (*network.coefs_, *network.intercepts_)])
    means = [np.mean(arrays, axis=0) for arrays in zip(*snapshots[-_AVERAGED_EPOCHS:], strict=True)]
    return Perceptron(scaler, means[: len(network.coefs_)], means[len(network.coefs_) :])


def _signed_log(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.log1p(np.abs(values)), values)
