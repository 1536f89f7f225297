"""Linear quantile regression with a ridge penalty, for many rows and few columns."""

import numpy as np
from scipy.optimize import minimize

from wikicast.stats.links import sigmoid, softplus

# The pinball loss's corner is smoothed over about this distance, so that Newton's method applies.
_SMOOTHING = 0.04


def fit_quantile(
    rows: np.ndarray, target: np.ndarray, weight: np.ndarray, quantile: float, strength: float
) -> np.ndarray:
    """Minimise the rows' weighted pinball loss + strength |coefficients|^2 / 2."""

    def excess(coefficients: np.ndarray) -> np.ndarray:
        return (rows @ coefficients - target) / _SMOOTHING

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        over = excess(coefficients)
        pinball = _SMOOTHING * weight @ (softplus(over) - quantile * over)
        gradient = rows.T @ (weight * (sigmoid(over) - quantile))
        return pinball + strength * coefficients @ coefficients / 2, gradient + strength * coefficients

    def hessian(coefficients: np.ndarray) -> np.ndarray:
        below = sigmoid(excess(coefficients))
        near = below * (1 - below) > 1e-3
        scaled = rows[near] * np.sqrt(weight * below * (1 - below) / _SMOOTHING)[near, None]
        return scaled.T @ scaled + strength * np.eye(rows.shape[1])

    start, options = np.zeros(rows.shape[1]), {"gtol": 1e-5 * weight.sum()}
    return minimize(loss, start, jac=True, hess=hessian, method="trust-exact", options=options).x
