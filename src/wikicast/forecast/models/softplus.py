"""Ridge-penalised softplus regressions on the log-scale features, with random hyperparameters.

The setting `smooth_models` says how many are trained.
"""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from wikicast.forecast.features.encoding import EncodedSamples
from wikicast.forecast.features.log_features import LOG_FEATURES
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.base import TrainingResult, cross_fit, fitting_rows
from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid, softplus

RIDGE_WITH_PRIOR, RIDGE_ALONE = 1500, 50
# Communities differ far more in their level than in any slope, so the intercept is penalised less.
INTERCEPT_RIDGE_SHARE = 0.01
TYPICAL_PRIOR_ERROR = 0.3  # mean squared
_PSEUDO_ROWS = 50  # the weight of that typical error beside the error that is observed
_MAX_STEPS = 30
_TOLERANCE = 1e-5


@storable("forecast.Softplus")
class SoftplusRegression:
    """Predicts log1p(edits) as softplus(the prior's logit + a linear function of the log-scale features)."""

    uses_bins: ClassVar[bool] = False

    coefficients: np.ndarray  # the intercept comes last

    @classmethod
    def mean(cls, models: Sequence[Self]) -> Self:
        """Average the coefficients of several models."""
        return cls(np.mean([model.coefficients for model in models], axis=0))

    def predict(self, inputs: EncodedSamples) -> np.ndarray:
        """Predict log1p(edits) for each row."""
        slopes, intercept = np.split(self.coefficients.astype(np.float32), [-1])
        # Term by term: BLAS's order of adding, and so its rounding, depends on how many rows there are.
        linear = sum(slope * values for slope, values in zip(slopes, inputs.log_features, strict=True))
        return softplus(inputs.prior_logit + linear + intercept)

    def is_valid(self, binned_features: int) -> bool:
        """Check that there is one coefficient for each feature, and an intercept."""
        return self.coefficients.shape == (len(LOG_FEATURES) + 1,)


def fit_softplus(
    design: np.ndarray, offset: np.ndarray, target: np.ndarray, weight: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    """Minimise weight . (softplus(offset + b design) - target)^2 + ridge . b^2, by damped Gauss-Newton.

    `design` is terms x rows. Returns the coefficients b.
    """

    def loss(coefficients: np.ndarray) -> float:
        return weight @ (softplus(offset + coefficients @ design) - target) ** 2 + ridge @ coefficients**2

    coefficients = np.zeros(len(design))
    best = loss(coefficients)
    for _ in range(_MAX_STEPS):
        logit = offset + coefficients @ design
        jacobian = design * (sigmoid(logit) * np.sqrt(weight))
        gradient = jacobian @ ((softplus(logit) - target) * np.sqrt(weight)) + ridge * coefficients
        step = np.linalg.solve(jacobian @ jacobian.T + np.diag(ridge), gradient)
        while (after := loss(coefficients - step)) > best:
            step /= 2
        coefficients -= step
        if best - after <= _TOLERANCE * best:
            break
        best = after
    return coefficients


def _relative_noise(errors: np.ndarray, weight: np.ndarray) -> float:
    """Compare the prior's error with its typical one. Where it is small, the rows are stronger evidence."""
    return (weight @ errors**2 / TYPICAL_PRIOR_ERROR + _PSEUDO_ROWS) / (weight.sum() + _PSEUDO_ROWS)


def train(matrix: TrainingMatrix, rng: np.random.Generator) -> TrainingResult:
    """Cross-fit one regression, with a random penalty, half-life of the sample weights and feature subset."""
    rows = fitting_rows(matrix, rng)
    ridge = round((RIDGE_WITH_PRIOR if matrix.has_prior else RIDGE_ALONE) * 4 ** rng.uniform(-1, 1))
    half_life, share = round(4 * 6 ** rng.random(), 1), round(rng.uniform(0.4, 0.9), 2)
    used = np.flatnonzero(rng.random(len(matrix.log_features)) < share)
    values = matrix.log_features[np.ix_(used, rows)].astype(np.float64)
    centre, scale = values.mean(axis=1), values.std(axis=1) + 0.05
    design = np.vstack([(values - centre[:, None]) / scale[:, None], np.ones(len(rows))])
    intercept_ridge = ridge * INTERCEPT_RIDGE_SHARE if matrix.has_prior else 0.01
    penalty = np.append(np.full(len(used), ridge), intercept_ridge)
    columns = (matrix.prior_logit, matrix.target, matrix.recency_weights(half_life))
    per_row = [column[rows].astype(float) for column in columns]

    def fit(part: np.ndarray) -> SoftplusRegression:
        offset, target, weight = (column[part] for column in per_row)
        noise = _relative_noise(softplus(offset) - target, weight) if matrix.has_prior else 1
        standardised = fit_softplus(design.take(part, 1), offset, target, weight, penalty * noise)
        coefficients = np.zeros(len(matrix.log_features) + 1)
        coefficients[used] = standardised[:-1] / scale
        coefficients[-1] = standardised[-1] - coefficients[used] @ centre
        return SoftplusRegression(coefficients)

    model, held_out = cross_fit(matrix, rows, fit)
    return TrainingResult(model, held_out, {"ridge": ridge, "half_life": half_life, "input_share": share})
