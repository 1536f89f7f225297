"""Logistic regression on a few dense columns, by Newton's method."""

from typing import NamedTuple

import numpy as np

from wikicast.stats.links import sigmoid, softplus


class LogisticFit(NamedTuple):
    """The result of `fit_logistic`."""

    coefficients: np.ndarray
    curvature: np.ndarray  # the Hessian of the loss at its minimum
    loss: float


def fit_logistic(
    rows: np.ndarray, right: np.ndarray, prior: np.ndarray, strength: float, weight: np.ndarray | float = 1
) -> LogisticFit:
    """Minimise the rows' weighted log loss + strength |coefficients - prior|^2 / 2.

    `rows` is samples x columns, and `right` holds the boolean targets.
    """
    rows = rows.astype(np.float64)

    def loss(coefficients: np.ndarray) -> float:
        margins = rows @ coefficients
        log_loss = np.sum(weight * softplus(np.where(right, -margins, margins)))
        return float(log_loss + strength * ((coefficients - prior) ** 2).sum() / 2)

    found, lowest = prior, loss(prior)
    for _ in range(50):
        probabilities = sigmoid(rows @ found)
        curvature = (rows.T * (weight * probabilities * (1 - probabilities))) @ rows + strength * np.eye(
            len(prior)
        )
        step = np.linalg.solve(
            curvature, rows.T @ (weight * (probabilities - right)) + strength * (found - prior)
        )
        while (after := loss(found - step)) > lowest + 1e-9:
            step /= 2
        found, gain, lowest = found - step, lowest - after, after
        if gain <= 1e-6 * lowest:
            break
    return LogisticFit(found, curvature, lowest)
