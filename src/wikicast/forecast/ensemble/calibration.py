"""Fitting the coefficients that `chances` turns a point forecast into a distribution with."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from wikicast.forecast.ensemble.probabilities import LOG_LIMIT, terms_of
from wikicast.forecast.prior.network import CALIBRATION_SHAPE
from wikicast.stats.logistic import fit_logistic

MOST_ROWS = 200_000
# How many samples' worth of say the prior's coefficients have, and zero has without a prior.
PULL_TO_PRIOR, PULL_TO_ZERO = 300.0, 0.1

Loss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def _minimise(
    loss: Loss, terms: np.ndarray, weight: np.ndarray, centre: np.ndarray, pull: float
) -> np.ndarray:
    """`loss` maps linear predictors to each row's loss and slopes."""
    # The terms are strongly correlated; searching in whitened coordinates converges in a few steps.
    spread = (terms * weight) @ terms.T + pull * np.eye(len(terms))
    whiten = np.linalg.inv(np.linalg.cholesky(spread))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(centre.shape) @ whiten
        losses, slopes = loss(np.clip((centre + change) @ terms, -LOG_LIMIT, LOG_LIMIT))
        gradient = (slopes * weight) @ terms.T + pull * change
        return float(np.sum(losses * weight) + pull * np.sum(change**2) / 2), (gradient @ whiten.T).ravel()

    found = optimize.minimize(objective, np.zeros(centre.size), jac=True, method="L-BFGS-B")
    return centre + found.x.reshape(centre.shape) @ whiten


def fit_calibration(
    log_edits: np.ndarray,
    smooth: np.ndarray,
    future: np.ndarray,
    weight: np.ndarray,
    prior: np.ndarray | None = None,
) -> np.ndarray:
    """Fit to held-out forecasts of log1p(edits), where they are not NaN, and the edits that followed."""
    rows = np.flatnonzero(~np.isnan(log_edits))
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    terms, weight, active = terms_of(log_edits[rows], smooth[:, rows]), weight[rows], future[rows] > 0
    more = future[rows][active] - 1.0
    centre, pull = (np.zeros(CALIBRATION_SHAPE), PULL_TO_ZERO) if prior is None else (prior, PULL_TO_PRIOR)

    def negative_binomial(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, shape = np.exp(logs)
        log_total, excess = np.log(mean + shape), (mean - more) / (mean + shape)
        likelihood = special.gammaln(more + shape) - special.gammaln(shape)
        likelihood += shape * (logs[1] - log_total) + more * (logs[0] - log_total)
        by_shape = special.digamma(more + shape) - special.digamma(shape) + logs[1] - log_total + excess
        return special.gammaln(more + 1) - likelihood, np.array([shape * excess, -shape * by_shape])

    # Counts vary far more than Poisson's do; dividing by their mean gives them a say like the other rows'.
    unit = 1 + more.mean() if len(more) else 1

    def poisson(log_mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (np.exp(log_mean) - more * log_mean) / unit, (np.exp(log_mean) - more) / unit

    return np.vstack(
        [
            fit_logistic(terms.T, active, centre[0], pull, weight).coefficients,
            _minimise(negative_binomial, terms[:, active], weight[active], centre[1:3], pull),
            _minimise(poisson, terms[:, active], weight[active], centre[3:], pull),
        ]
    )
