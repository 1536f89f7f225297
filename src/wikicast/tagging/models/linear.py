"""Support vector machines, logistic regression and SGD, each with one weight vector for each class."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from wikicast.tagging.matrices import column_counts, from_rows, lengths_of, packed, rows_of
from wikicast.tagging.models.base import Learner, LearningTask, Linear, Range
from wikicast.tagging.models.solvers import INTERCEPT, dual_epoch, sgd_epoch, sparse_rows, squared_norms

# Classes are learnt in blocks, so that memory does not grow with their number.
_BLOCK = 256
_TABLE_CELLS = 1 << 28
# With several blocks, each sees at most this many of the rows that have none of its classes.
_OTHER_ROWS = 30_000

BlockTrainer = Callable[[LearningTask, np.ndarray, np.random.Generator], None]


def _thinned(task: LearningTask, random: np.random.Generator) -> LearningTask:
    others = np.flatnonzero(lengths_of(task.targets) == 0)
    if len(others) <= _OTHER_ROWS:
        return task
    weights = task.weights.copy()
    weights[others] *= len(others) / _OTHER_ROWS
    weights[random.choice(others, len(others) - _OTHER_ROWS, replace=False)] = 0
    rows = np.flatnonzero(weights)
    return task._replace(features=task.features[rows], targets=task.targets[rows], weights=weights[rows])


def _fit_blocks(
    task: LearningTask, train: BlockTrainer, shrink: float, negligible: float, sharpness: float
) -> Linear:
    random = np.random.default_rng(task.seed)
    features, classes = task.features.shape[1], task.targets.shape[1]
    count = -(-classes // int(np.clip(_TABLE_CELLS // (features + 1), 8, _BLOCK)))
    weights, biases = [], []
    for block in np.array_split(np.arange(classes), count):
        part = task
        if count > 1:
            limits = None if task.limits is None else task.limits[block]
            part = _thinned(task._replace(targets=task.targets[:, block], limits=limits), random)
        table = np.zeros((features + 1, len(block)), np.float32)
        train(part, table, random)
        starts, columns, values = sparse_rows(table[:-1], float(shrink), float(negligible))
        weights.append(from_rows(starts, columns, values * sharpness, len(block)))
        biases.append(table[-1] * np.float32(INTERCEPT * sharpness))
    return Linear(packed(sparse.hstack(weights, format="csr")), np.concatenate(biases), "sigmoid")


def fit_dual(
    task: LearningTask,
    *,
    logistic: bool,
    cost: float,
    sharpness: float = 1,
    l1: float = 0,
    balance: float = 0,
    epochs: int = 5,
    negligible: float = 0.02,
) -> Linear:
    """Minimise |w|^2 / 2 + l1 |w|_1 + cost * the sum of the logistic or the squared hinge losses.

    A class's own rows weigh (all rows / its rows)^balance. Scores are multiplied by `sharpness`.
    """

    def train(part: LearningTask, table: np.ndarray, random: np.random.Generator) -> None:
        count = part.targets.shape[0]
        boosts = (task.targets.shape[0] / np.maximum(column_counts(part.targets), 1)) ** balance
        duals = np.zeros(part.targets.shape, np.float32)
        data = rows_of(part.features), rows_of(part.targets)
        costs = (cost * part.weights).astype(np.float32), boosts.astype(np.float32)
        limits = np.full(table.shape[1], len(table) - 1) if part.limits is None else part.limits
        norms = squared_norms(data[0], limits.min())
        for _ in range(epochs):
            dual_epoch(
                *data, random.permutation(count), norms, *costs, logistic, float(l1), duals, table, limits
            )

    return _fit_blocks(task, train, l1, negligible, sharpness)


def fit_sgd(task: LearningTask, *, rate: float, sharpness: float, epochs: int = 5) -> Linear:
    """Descend the hinge loss at a rate that falls evenly to 0; stopping early is the regulariser."""

    def train(part: LearningTask, table: np.ndarray, random: np.random.Generator) -> None:
        count = part.targets.shape[0]
        for rates in np.linspace(rate, 0, epochs * count, endpoint=False).reshape(epochs, count):
            order = random.permutation(count)
            sgd_epoch(
                rows_of(part.features), rows_of(part.targets), order, rates * part.weights[order], table
            )

    return _fit_blocks(task, train, 0, 0.01, sharpness)


_MARGIN = {"sharpness": Range(2, 4, 12, log=True)}
_ODDS = {"sharpness": Range(0.5, 1, 2, log=True)}
_L1 = {"l1": Range(0.1, 0.4, 2, log=True)}
_Dual = partial(Learner, limited=True)
L2_SVM = _Dual(partial(fit_dual, logistic=False), {"cost": Range(0.05, 0.4, 3, log=True), **_MARGIN})
L1_SVM = _Dual(
    partial(fit_dual, logistic=False, epochs=8), {"cost": Range(0.1, 0.7, 4, log=True), **_L1, **_MARGIN}
)
L2_LOGISTIC = _Dual(partial(fit_dual, logistic=True), {"cost": Range(0.5, 6, 40, log=True), **_ODDS})
L1_LOGISTIC = _Dual(
    partial(fit_dual, logistic=True, epochs=8), {"cost": Range(1, 8, 40, log=True), **_L1, **_ODDS}
)
SGD = Learner(fit_sgd, {"rate": Range(0.05, 0.3, 1, log=True), **_MARGIN})
