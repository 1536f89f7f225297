"""Link functions and their inverses. Each keeps its argument's float type."""

import numpy as np


def sigmoid(logit: np.ndarray) -> np.ndarray:
    """Compute the logistic function, without overflow."""
    return 1 / (1 + np.exp(np.minimum(-logit, 80)))


def log_odds(probabilities: np.ndarray, least: float = 1e-4) -> np.ndarray:
    """Compute the logit, after adding `least` to both odds so that 0 and 1 stay finite."""
    return np.log((probabilities + least) / (np.maximum(1 - probabilities, 0) + least))


def softplus(logit: np.ndarray) -> np.ndarray:
    """Compute log(1 + exp(x)), without overflow."""
    return np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
