"""Logistic regression on a few dense columns, by Newton's method."""

from typing import NamedTuple

import numpy as np

from wikicast.stats.links import sigmoid, softplus


class LogisticFit(NamedTuple):
    coefficients: np.ndarray
    curvature: np.ndarray  # of the loss at its minimum
    loss: float


def fit_logistic(
    rows: np.ndarray, right: np.ndarray, prior: np.ndarray, strength: float, weight: np.ndarray | float = 1
) -> LogisticFit:
    """Minimise the rows' weighted log loss + strength |coefficients - prior|^2 / 2."""
    rows = rows.astype(np.float64)

    def loss(coefficients: np.ndarray) -> float:
        margins = rows @ coefficients
        misfit = np.sum(weight * softplus(np.where(right, -margins, margins)))
        return float(misfit + strength * ((coefficients - prior) ** 2).sum() / 2)

    found, least = prior, loss(prior)
    for _ in range(50):
        chances = sigmoid(rows @ found)
        curvature = (rows.T * (weight * chances * (1 - chances))) @ rows + strength * np.eye(len(prior))
        step = np.linalg.solve(curvature, rows.T @ (weight * (chances - right)) + strength * (found - prior))
        while (after := loss(found - step)) > least + 1e-9:
            step /= 2
        found, gain, least = found - step, least - after, after
        if gain <= 1e-6 * least:
            break
    return LogisticFit(found, curvature, least)
