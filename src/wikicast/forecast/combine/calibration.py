"""From a point forecast to a distribution: the chance of any edit, an interval and a mean.

An editor is active with a logistic chance; an active editor's edits beyond the first are negative binomial.
The coefficients have a row each for that chance, the negative binomial's log mean and log shape, and the log
mean of a Poisson regression, which unlike the other makes totals add up.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.prior.network import CALIBRATION_SHAPE
from wikicast.stats.links import sigmoid
from wikicast.stats.logistic import fit_logistic

COVERAGE = 0.8
MOST_ROWS = 200_000
# How many samples' worth of say the prior's coefficients have, and zero has without a prior.
PULL_TO_PRIOR, PULL_TO_ZERO = 300.0, 0.1
_CONTEXT = [NAMES.index(name) for name in ("active_days_365d", "days_since_edit_1", "horizon")]
_LIMIT = 16  # on any log: keeps exp finite

Loss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def _terms(log_edits: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    log_edits = np.maximum(log_edits, 0)
    own = [np.ones(len(log_edits)), np.log(log_edits + 0.01), log_edits]
    return np.vstack([*own, smooth[_CONTEXT]], dtype=np.float64)


def _minimise(
    loss: Loss, terms: np.ndarray, weight: np.ndarray, centre: np.ndarray, pull: float
) -> np.ndarray:
    """`loss` maps linear predictors to each row's loss and slopes."""
    # The terms are strongly correlated; searching in whitened coordinates converges in a few steps.
    spread = (terms * weight) @ terms.T + pull * np.eye(len(terms))
    whiten = np.linalg.inv(np.linalg.cholesky(spread))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(centre.shape) @ whiten
        losses, slopes = loss(np.clip((centre + change) @ terms, -_LIMIT, _LIMIT))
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
    terms, weight, active = _terms(log_edits[rows], smooth[:, rows]), weight[rows], future[rows] > 0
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


def answers(coefficients: np.ndarray, log_edits: np.ndarray, smooth: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of forecast.csv."""
    from scipy.stats import nbinom

    logs = np.clip(coefficients @ _terms(log_edits, smooth), -_LIMIT, _LIMIT)
    edits, active = np.expm1(np.maximum(log_edits, 0), dtype=np.float64), sigmoid(logs[0])
    shape, success = np.exp(logs[2]), sigmoid(logs[2] - logs[1])

    def quantile(level: np.ndarray | float) -> np.ndarray:
        among_active = (level - (1 - active)) / active
        return np.where(among_active > 0, 1 + nbinom.ppf(np.maximum(among_active, 1e-12), shape, success), 0)

    # Counts are whole, so the lower end often cuts off less than its tenth; the upper end cuts off the rest.
    low = quantile((1 - COVERAGE) / 2)
    below = np.where(low > 0, 1 - active + active * nbinom.cdf(low - 2, shape, success), 0)
    return {
        "edits": edits,
        "p_active": active,
        "edits_low": np.minimum(low, np.floor(edits)),
        "edits_high": np.maximum(quantile(below + COVERAGE), edits),
        "mean_edits": np.maximum(active * (1 + np.exp(logs[3])), edits),
    }
