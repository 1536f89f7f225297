"""Logistic regression on a few dense columns, by Newton's method."""

import numpy as np
from scipy.special import expit


def log_odds(probabilities: np.ndarray, least: float = 1e-4) -> np.ndarray:
    return np.log((probabilities + least) / (np.maximum(1 - probabilities, 0) + least))


def fit_logistic(
    rows: np.ndarray, right: np.ndarray, prior: np.ndarray, strength: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Minimise the log loss + strength |w - prior|^2 / 2. Returns w, the curvature there, and the minimum."""
    rows = rows.astype(np.float64)

    def loss(weights: np.ndarray) -> float:
        margins = rows @ weights
        return float(
            np.logaddexp(0, np.where(right, -margins, margins)).sum()
            + strength * ((weights - prior) ** 2).sum() / 2
        )

    weights, least = prior, loss(prior)
    for _ in range(50):
        chances = expit(rows @ weights)
        curvature = (rows.T * (chances * (1 - chances))) @ rows + strength * np.eye(len(prior))
        step = np.linalg.solve(curvature, rows.T @ (chances - right) + strength * (weights - prior))
        while (found := loss(weights - step)) > least + 1e-9:
            step /= 2
        weights, gain, least = weights - step, least - found, found
        if gain < 1e-6 * least:
            break
    return weights, curvature, least
