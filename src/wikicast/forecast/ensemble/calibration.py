"""Fit the regressions that turn a point forecast into the distribution of `probabilities.py`."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from wikicast.forecast.ensemble.probabilities import LOG_LIMIT, design_matrix
from wikicast.forecast.prior.network import CALIBRATION_SHAPE
from wikicast.stats.logistic import fit_logistic

MAX_ROWS = 200_000
# The ridge penalty toward the prior's coefficients or, without a prior, toward zero.
RIDGE_TO_PRIOR, RIDGE_TO_ZERO = 300.0, 0.1

# Maps linear predictors to each row's loss and its derivatives.
Loss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def _fit_glm(
    loss: Loss, design: np.ndarray, weight: np.ndarray, centre: np.ndarray, ridge: float
) -> np.ndarray:
    """Minimise the weighted loss + ridge |coefficients - centre|^2 / 2, with L-BFGS."""
    # The terms are strongly correlated; searching in whitened coordinates converges in a few steps.
    gram = (design * weight) @ design.T + ridge * np.eye(len(design))
    whiten = np.linalg.inv(np.linalg.cholesky(gram))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(centre.shape) @ whiten
        losses, slopes = loss(np.clip((centre + change) @ design, -LOG_LIMIT, LOG_LIMIT))
        gradient = (slopes * weight) @ design.T + ridge * change
        return float(np.sum(losses * weight) + ridge * np.sum(change**2) / 2), (gradient @ whiten.T).ravel()

    found = optimize.minimize(objective, np.zeros(centre.size), jac=True, method="L-BFGS-B")
    return centre + found.x.reshape(centre.shape) @ whiten


def fit_calibration(
    log_edits: np.ndarray,
    log_features: np.ndarray,
    future: np.ndarray,
    weight: np.ndarray,
    prior: np.ndarray | None = None,
) -> np.ndarray:
    """Fit the hurdle model's coefficients (CALIBRATION_SHAPE), shrunk toward those of `prior`.

    `log_edits` holds held-out forecasts of log1p(edits), or NaN to skip a row, and `future` the true edits.
    """
    rows = np.flatnonzero(~np.isnan(log_edits))
    rows = rows[:: len(rows) // MAX_ROWS + 1]
    design = design_matrix(log_edits[rows], log_features[:, rows])
    weight, active = weight[rows], future[rows] > 0
    extra = future[rows][active] - 1.0  # an active editor's edits beyond the first
    centre, ridge = (np.zeros(CALIBRATION_SHAPE), RIDGE_TO_ZERO) if prior is None else (prior, RIDGE_TO_PRIOR)

    def negative_binomial(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, shape = np.exp(logs)
        log_total, excess = np.log(mean + shape), (mean - extra) / (mean + shape)
        likelihood = special.gammaln(extra + shape) - special.gammaln(shape)
        likelihood += shape * (logs[1] - log_total) + extra * (logs[0] - log_total)
        by_shape = special.digamma(extra + shape) - special.digamma(shape) + logs[1] - log_total + excess
        return special.gammaln(extra + 1) - likelihood, np.array([shape * excess, -shape * by_shape])

    # The counts are overdispersed. Scaling the loss by their mean (quasi-Poisson) keeps the ridge effective.
    dispersion = 1 + extra.mean() if len(extra) else 1

    def poisson(log_mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (np.exp(log_mean) - extra * log_mean) / dispersion, (np.exp(log_mean) - extra) / dispersion

    return np.vstack(
        [
            fit_logistic(design.T, active, centre[0], ridge, weight).coefficients,
            _fit_glm(negative_binomial, design[:, active], weight[active], centre[1:3], ridge),
            _fit_glm(poisson, design[:, active], weight[active], centre[3:], ridge),
        ]
    )
