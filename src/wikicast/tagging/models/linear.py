"""One-vs-rest linear models: support vector machines, logistic regression and SGD."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from wikicast.tagging.matrices import column_counts, csr_arrays, csr_matrix, quantize, row_lengths
from wikicast.tagging.models.base import Hyperparameter, Learner, LearningTask, LinearScorer
from wikicast.tagging.models.solvers import INTERCEPT, dual_epoch, sgd_epoch, sparsify, squared_norms

# Classes are trained in blocks, so that memory does not grow with their number.
BLOCK_SIZE = 256
_MAX_BLOCK_WEIGHTS = 1 << 28
# With several blocks, each trains on at most this many of the samples that have none of its classes.
MAX_NEGATIVES = 30_000

# Trains the classes of a task, and returns dense weights of shape (n_features + 1, n_classes).
Solver = Callable[[LearningTask, np.random.Generator], np.ndarray]


def fit_dual(
    task: LearningTask,
    *,
    logistic: bool,
    cost: float,
    sharpness: float = 1,
    l1: float = 0,
    balance: float = 0,
    epochs: int = 5,
    min_weight: float = 0.02,
    block_size: int = BLOCK_SIZE,
    max_negatives: int = MAX_NEGATIVES,
) -> LinearScorer:
    """Fit a squared-hinge SVM or a logistic regression for each class, by dual coordinate ascent.

    Each minimises |w|^2 / 2 + l1 |w|_1 + cost * the sum of the losses, so with `l1` it is an elastic net.
    A class's positive samples are weighted by (n_samples / n_positives)^balance. Weights of at most
    `min_weight` are dropped.
    """

    def solve(block: LearningTask, rng: np.random.Generator) -> np.ndarray:
        positive_weights = (task.targets.shape[0] / np.maximum(column_counts(block.targets), 1)) ** balance
        return solve_dual(
            block, rng, cost=cost, positive_weights=positive_weights, epochs=epochs, logistic=logistic, l1=l1
        )

    return _fit_in_blocks(task, solve, l1, min_weight, sharpness, block_size, max_negatives)


def solve_dual(
    task: LearningTask,
    rng: np.random.Generator,
    *,
    cost: float,
    positive_weights: np.ndarray,
    epochs: int,
    logistic: bool = False,
    l1: float = 0,
) -> np.ndarray:
    """Run dual coordinate ascent on all classes, and return weights of shape (n_features + 1, n_classes)."""
    (n_samples, n_features), n_classes = task.features.shape, task.targets.shape[1]
    features, targets = csr_arrays(task.features), csr_arrays(task.targets)
    limits = np.full(n_classes, n_features) if task.feature_limits is None else task.feature_limits
    norms = squared_norms(features, limits.min())
    costs = (cost * task.weights).astype(np.float32), positive_weights.astype(np.float32)
    duals = np.zeros((n_samples, n_classes), np.float32)
    weights = np.zeros((n_features + 1, n_classes), np.float32)
    for _ in range(epochs):
        order = rng.permutation(n_samples)
        dual_epoch(features, targets, order, norms, *costs, logistic, float(l1), duals, weights, limits)
    return weights


def fit_sgd(task: LearningTask, *, rate: float, sharpness: float, epochs: int = 5) -> LinearScorer:
    """Minimise the hinge loss by SGD, at a rate that falls linearly to 0. Stopping early regularises it."""

    def solve(block: LearningTask, rng: np.random.Generator) -> np.ndarray:
        n_samples, n_features = block.features.shape
        features, targets = csr_arrays(block.features), csr_arrays(block.targets)
        weights = np.zeros((n_features + 1, block.targets.shape[1]), np.float32)
        for rates in np.linspace(rate, 0, epochs * n_samples, endpoint=False).reshape(epochs, n_samples):
            order = rng.permutation(n_samples)
            sgd_epoch(features, targets, order, rates * block.weights[order], weights)
        return weights

    return _fit_in_blocks(task, solve, l1=0, min_weight=0.01, sharpness=sharpness)


def _fit_in_blocks(
    task: LearningTask,
    solve: Solver,
    l1: float,
    min_weight: float,
    sharpness: float,
    block_size: int = BLOCK_SIZE,
    max_negatives: int = MAX_NEGATIVES,
) -> LinearScorer:
    rng = np.random.default_rng(task.seed)
    n_features, n_classes = task.features.shape[1], task.targets.shape[1]
    block_size = int(np.clip(_MAX_BLOCK_WEIGHTS // (n_features + 1), 8, block_size))
    n_blocks = -(-n_classes // block_size)
    weights, biases = [], []
    for classes in np.array_split(np.arange(n_classes), n_blocks):
        block = task
        if n_blocks > 1:
            limits = None if task.feature_limits is None else task.feature_limits[classes]
            block = task._replace(targets=task.targets[:, classes], feature_limits=limits)
            block = _subsample_negatives(block, max_negatives, rng)
        dense = solve(block, rng)
        indptr, indices, data = sparsify(dense[:-1], float(l1), float(min_weight))
        weights.append(csr_matrix(indptr, indices, data * sharpness, len(classes)))
        biases.append(dense[-1] * np.float32(INTERCEPT * sharpness))
        del dense  # up to a gigabyte, which the next block needs
    return LinearScorer(quantize(sparse.hstack(weights, format="csr")), np.concatenate(biases), "sigmoid")


def _subsample_negatives(task: LearningTask, max_negatives: int, rng: np.random.Generator) -> LearningTask:
    """Keep a random part of the samples that have no class, and weight it to stand for them all."""
    negatives = np.flatnonzero(row_lengths(task.targets) == 0)
    if len(negatives) <= max_negatives:
        return task
    weights = task.weights.copy()
    weights[negatives] *= len(negatives) / max_negatives
    weights[rng.choice(negatives, len(negatives) - max_negatives, replace=False)] = 0
    rows = np.flatnonzero(weights)
    return task._replace(features=task.features[rows], targets=task.targets[rows], weights=weights[rows])


_HINGE_SHARPNESS = Hyperparameter(2, 4, 12, log=True)
_LOGISTIC_SHARPNESS = Hyperparameter(0.5, 1, 2, log=True)
_L1 = Hyperparameter(0.1, 0.4, 2, log=True)

L2_SVM = Learner(
    partial(fit_dual, logistic=False),
    {"cost": Hyperparameter(0.05, 0.4, 3, log=True), "sharpness": _HINGE_SHARPNESS},
    supports_feature_limits=True,
)
L1_SVM = Learner(
    partial(fit_dual, logistic=False, epochs=8),
    {"cost": Hyperparameter(0.1, 0.7, 4, log=True), "l1": _L1, "sharpness": _HINGE_SHARPNESS},
    supports_feature_limits=True,
)
L2_LOGISTIC = Learner(
    partial(fit_dual, logistic=True),
    {"cost": Hyperparameter(0.5, 6, 40, log=True), "sharpness": _LOGISTIC_SHARPNESS},
    supports_feature_limits=True,
)
L1_LOGISTIC = Learner(
    partial(fit_dual, logistic=True, epochs=8),
    {"cost": Hyperparameter(1, 8, 40, log=True), "l1": _L1, "sharpness": _LOGISTIC_SHARPNESS},
    supports_feature_limits=True,
)
SGD = Learner(fit_sgd, {"rate": Hyperparameter(0.05, 0.3, 1, log=True), "sharpness": _HINGE_SHARPNESS})
