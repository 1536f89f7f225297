"""Quadratic programming over the probability simplex, with OSQP, for the ensemble's weights."""

import numpy as np
import osqp
from scipy import sparse

from wikicast.errors import WikicastError

NEGLIGIBLE = 1e-10
_MAX_DUALITY_GAP = 1e-3


def nearest_semidefinite(moments: np.ndarray) -> np.ndarray:
    """Set a symmetric matrix's negative eigenvalues to zero.

    Moments taken pair by pair on different rows can have such eigenvalues, which OSQP refuses.
    """
    values, vectors = np.linalg.eigh(moments)
    return (vectors * np.maximum(values, 0)) @ vectors.T


def simplex_weights(quadratic: np.ndarray, linear: np.ndarray | None = None) -> np.ndarray:
    """Minimise w' quadratic w + 2 linear' w over weights that are not negative and sum to 1."""
    count = len(quadratic)
    # Members' errors are mostly the same error, which no weighting changes. Removing it conditions the solve.
    centring = np.eye(count) - 1 / count
    curvature = centring @ quadratic @ centring
    slope = centring @ (quadratic.mean(axis=1) + (0 if linear is None else linear))
    scale = np.trace(curvature) / count + np.abs(slope).max()
    if scale <= 1e-12 * np.trace(quadratic):
        return np.full(count, 1 / count)
    solver = osqp.OSQP(algebra="builtin")
    solver.setup(
        sparse.csc_matrix(np.triu(curvature / scale + 1e-7 * np.eye(count))),
        slope / scale,
        sparse.csc_matrix(np.vstack([np.eye(count), np.ones(count)])),
        np.append(np.zeros(count), 1),
        np.append(np.full(count, np.inf), 1),
        eps_abs=1e-10,
        eps_rel=1e-10,
        max_iter=200_000,
        adaptive_rho_interval=50,  # by count: by elapsed time, results would not repeat
        verbose=False,
    )
    result = solver.solve(raise_error=False)
    # A weight is zero exactly where its bound is active, which the dual variable shows.
    weights = np.where(result.x > np.maximum(-result.y[:count], NEGLIGIBLE), result.x, 0)
    weights /= weights.sum() or 1
    # Among members that are nearly alike OSQP never converges, though its weights are as good as any.
    gradient = curvature @ weights + slope
    duality_gap = (gradient @ weights - gradient.min()) / scale
    if not (result.info.status.startswith("solved") or (weights.any() and duality_gap < _MAX_DUALITY_GAP)):
        raise WikicastError(
            f"the solve for the weights ended as '{result.info.status}'; change the setting weights to equal"
        )
    return weights
