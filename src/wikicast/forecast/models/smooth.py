"""Ridge-penalised softplus regressions on the smooth inputs, with random hyperparameters."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from wikicast.forecast.features.encoding import Inputs
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.models.base import Trained, cross_fit, fitting_rows
from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid, softplus

RIDGE_WITH_PRIOR, RIDGE_ALONE = 1500, 50
# Communities differ far more in their level than in any slope, so the intercept is held loosely.
INTERCEPT_RIDGE_SHARE = 0.01
USUAL_ERROR, _USUAL_ERROR_ROWS = 0.3, 50  # the prior's mean squared error, and how many rows that is worth
_MOST_STEPS = 30
_TOLERANCE = 1e-5


@storable("forecast.Softplus")
class Softplus:
    """softplus(the prior's logit + a linear function of the smooth inputs). The intercept comes last."""

    coefficients: np.ndarray

    @classmethod
    def mean(cls, models: Sequence[Self]) -> Self:
        return cls(np.mean([model.coefficients for model in models], axis=0))

    def predict(self, inputs: Inputs) -> np.ndarray:
        slopes, intercept = np.split(self.coefficients.astype(np.float32), [-1])
        # Term by term: a library's order of adding, and so its rounding, depends on how many rows there are.
        linear = sum(slope * values for slope, values in zip(slopes, inputs.smooth, strict=True))
        return softplus(inputs.logit + linear + intercept)

    def is_sound(self, bin_rows: int) -> bool:
        return self.coefficients.shape == (len(NAMES) + 1,)


def fit_softplus(
    terms: np.ndarray, start: np.ndarray, target: np.ndarray, weight: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    """Minimise weight . (softplus(start + b terms) - target)^2 + ridge . b^2, by damped Gauss-Newton."""

    def loss(coefficients: np.ndarray) -> float:
        return weight @ (softplus(start + coefficients @ terms) - target) ** 2 + ridge @ coefficients**2

    coefficients = np.zeros(len(terms))
    best = loss(coefficients)
    for _ in range(_MOST_STEPS):
        logit = start + coefficients @ terms
        slopes = terms * (sigmoid(logit) * np.sqrt(weight))
        gradient = slopes @ ((softplus(logit) - target) * np.sqrt(weight)) + ridge * coefficients
        step = np.linalg.solve(slopes @ slopes.T + np.diag(ridge), gradient)
        while (after := loss(coefficients - step)) > best:
            step /= 2
        coefficients -= step
        if best - after <= _TOLERANCE * best:
            break
        best = after
    return coefficients


def _relative_noise(errors: np.ndarray, weight: np.ndarray) -> float:
    """Scales the ridge: where the prior's errors are small, the same rows are stronger evidence."""
    return (weight @ errors**2 / USUAL_ERROR + _USUAL_ERROR_ROWS) / (weight.sum() + _USUAL_ERROR_ROWS)


def train(matrix: TrainingMatrix, rng: np.random.Generator) -> Trained:
    rows = fitting_rows(matrix, rng)
    ridge = round((RIDGE_WITH_PRIOR if matrix.has_prior else RIDGE_ALONE) * 4 ** rng.uniform(-1, 1))
    half_life, share = round(4 * 6 ** rng.random(), 1), round(rng.uniform(0.4, 0.9), 2)
    used = np.flatnonzero(rng.random(len(matrix.smooth)) < share)
    values = matrix.smooth[np.ix_(used, rows)].astype(np.float64)
    centre, scale = values.mean(axis=1), values.std(axis=1) + 0.05
    terms = np.vstack([(values - centre[:, None]) / scale[:, None], np.ones(len(rows))])
    penalty = np.append(
        np.full(len(used), ridge), ridge * INTERCEPT_RIDGE_SHARE if matrix.has_prior else 0.01
    )
    per_row = [
        column[rows].astype(float) for column in (matrix.logit, matrix.target, matrix.recency(half_life))
    ]

    def fit(part: np.ndarray) -> Softplus:
        start, target, weight = (column[part] for column in per_row)
        noise = _relative_noise(softplus(start) - target, weight) if matrix.has_prior else 1
        found = fit_softplus(terms.take(part, 1), start, target, weight, penalty * noise)
        coefficients = np.zeros(len(matrix.smooth) + 1)
        coefficients[used] = found[:-1] / scale
        coefficients[-1] = found[-1] - coefficients[used] @ centre
        return Softplus(coefficients)

    return Trained(
        *cross_fit(matrix, rows, fit), {"ridge": ridge, "half_life": half_life, "input_share": share}
    )
