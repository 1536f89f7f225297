"""Between a linear score and a chance or a positive amount. Each keeps its argument's float type."""

import numpy as np


def sigmoid(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-logit, 80)))


def log_odds(probabilities: np.ndarray, least: float = 1e-4) -> np.ndarray:
    return np.log((probabilities + least) / (np.maximum(1 - probabilities, 0) + least))


def softplus(logit: np.ndarray) -> np.ndarray:
    return np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
