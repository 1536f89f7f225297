"""Training loops that learn a block of classes at once, reading a feature's weights as one vector."""

import numba
import numpy as np

from wikicast.runtime.instructions import prefetch
from wikicast.runtime.kernels import kernel, subroutine
from wikicast.tagging.matrices import Rows
from wikicast.tagging.models.narrow import LANES, add_narrow, add_narrow_shrunk, update_narrow

# The value of the constant feature that carries the bias. Its weights are the last row.
INTERCEPT = 0.5
_ZERO, _ONE = np.float32(0), np.float32(1)
# Numba leaves a short loop scalar. Up to `_NARROW` classes go in vectors of `LANES`, with the same sums.
_NARROW = 64


@subroutine
def _fetch_ahead(features: Rows, order: np.ndarray, step: int) -> None:
    """Rows come in random order, and with few classes a step would mostly wait for its row."""
    starts, columns, values = features
    prefetch(starts, order[min(step + 6, len(order) - 1)])
    row = order[min(step + 2, len(order) - 1)]
    for at in range(starts[row], starts[row + 1], 16):
        prefetch(columns, at)
        prefetch(values, at)


@subroutine
def _add_rows(total: np.ndarray, table: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    """total += values @ table[columns]. Four rows at a time keep four reads from memory in flight."""
    whole = len(columns) // 4 * 4
    for at in range(0, whole, 4):
        a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
        u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
        for k in range(len(total)):
            total[k] += u * table[a, k] + v * table[b, k] + w * table[c, k] + x * table[d, k]
    for at in range(whole, len(columns)):
        a, u = columns[at], values[at]
        for k in range(len(total)):
            total[k] += u * table[a, k]


@subroutine
def _add_class_rows(total: np.ndarray, table: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    if len(total) <= _NARROW:
        add_narrow(total, table, columns, values)
    else:
        _add_rows(total, table, columns, values)


@subroutine
def _add_shrunk_rows(
    total: np.ndarray, table: np.ndarray, columns: np.ndarray, values: np.ndarray, shrink: np.float32
) -> None:
    if len(total) <= _NARROW:
        add_narrow_shrunk(total, table, columns, values, shrink)
        return
    for at in range(len(columns)):
        a, u = columns[at], values[at]
        for k in range(len(total)):
            weight = table[a, k]
            above = weight if weight > -shrink else -shrink
            total[k] += u * (weight - (above if above < shrink else shrink))


@subroutine
def _update_rows(
    table: np.ndarray, columns: np.ndarray, values: np.ndarray, steps: np.ndarray, moved: np.ndarray
) -> None:
    """table[columns] += outer(values, steps), and the bias likewise. `moved` is scratch space."""
    count = 0
    for k in range(len(steps)):
        if steps[k] != 0:
            table[-1, k] += np.float32(INTERCEPT) * steps[k]
            moved[count] = k
            count += 1
    if count and len(steps) <= min(count * LANES, _NARROW):
        update_narrow(steps, table, columns, values)
    elif count * 8 > len(steps):
        for at in range(len(columns)):
            a, u = columns[at], values[at]
            for k in range(len(steps)):
                table[a, k] += u * steps[k]
    elif count:
        for at in range(len(columns)):
            a, u = columns[at], values[at]
            for place in range(count):
                table[a, moved[place]] += u * steps[moved[place]]


@subroutine
def _logistic_step(margin: float, dual: float, cost: float, norm: float) -> float:
    """A step towards the best dual, no longer than the sigmoid's steepest slope on the way allows."""
    wanted, held = 1 / (1 + np.exp(margin)), dual / cost
    slope = 0.25 if (wanted - 0.5) * (held - 0.5) < 0 else max(wanted * (1 - wanted), held * (1 - held))
    return cost * (wanted - held) / (1 + cost * norm * slope) if abs(wanted - held) > 1e-4 else 0.0


@kernel
def squared_norms(features: Rows, limit: int) -> np.ndarray:
    """Of each row's features below `limit`, with its constant feature."""
    starts, columns, values = features
    norms = np.empty(len(starts) - 1)
    for row in range(len(norms)):
        norm = INTERCEPT**2
        for at in range(starts[row], starts[row + 1]):
            if columns[at] < limit:
                norm += values[at] * values[at]
        norms[row] = norm
    return norms


@kernel
def dual_epoch(
    features: Rows,
    targets: Rows,
    order: np.ndarray,
    norms: np.ndarray,
    costs: np.ndarray,
    boosts: np.ndarray,
    logistic: bool,
    shrink: float,
    duals: np.ndarray,
    table: np.ndarray,
    limits: np.ndarray,
) -> None:
    """One pass of proximal dual coordinate ascent. The weights are `table`, shrunk towards 0 by `shrink`.

    See `Task.limits`. Features that some class may not use come last in a row, and are not in `norms`.
    """
    starts, all_columns, all_values = features
    width = table.shape[1]
    scores, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    signs, moved = np.empty(width, np.float32), np.empty(width, np.uint32)
    own_norms, common = np.empty(width), limits.min()
    for turn, row in enumerate(order):
        _fetch_ahead(features, order, turn)
        soon = order[min(turn + 2, len(order) - 1)]
        prefetch(duals, soon * width)
        prefetch(norms, soon)
        prefetch(costs, soon)
        prefetch(targets[0], soon)
        columns, values = (
            all_columns[starts[row] : starts[row + 1]],
            all_values[starts[row] : starts[row + 1]],
        )
        late = len(columns)
        while late and columns[late - 1] >= common:
            late -= 1
        for k in range(width):
            own_norms[k] = norms[row]
        for at in range(late, len(columns)):
            for k in range(width):
                own_norms[k] += values[at] * values[at] * (columns[at] < limits[k])
        for k in range(width):
            scores[k], signs[k] = INTERCEPT * table[-1, k], -1
        for at in range(targets[0][row], targets[0][row + 1]):
            signs[targets[1][at]] = 1
        if shrink > 0:
            _add_shrunk_rows(scores, table, columns, values, np.float32(shrink))
        else:
            _add_class_rows(scores, table, columns, values)
        for k in range(width):
            margin, dual, norm = signs[k] * scores[k], duals[row, k], own_norms[k]
            step = 0.0
            if logistic or dual > 0 or margin < 1:
                cost = costs[row] * (boosts[k] if signs[k] > 0 else _ONE)
                if logistic:
                    step = _logistic_step(margin, dual, cost, norm)
                else:
                    step = max((1 - margin - dual / (2 * cost)) / (norm + 1 / (2 * cost)), -dual)
                duals[row, k] += step
            steps[k] = step * signs[k]
        _update_rows(table, columns, values, steps, moved)
        for at in range(late, len(columns)):
            for k in range(width):
                table[columns[at], k] *= columns[at] < limits[k]


@kernel
def sgd_epoch(features: Rows, targets: Rows, order: np.ndarray, rates: np.ndarray, table: np.ndarray) -> None:
    """One pass of stochastic gradient descent on the hinge loss. `rates` has one entry for each step."""
    starts, all_columns, all_values = features
    width = table.shape[1]
    scores, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    moved = np.empty(width, np.uint32)
    for step, row in enumerate(order):
        _fetch_ahead(features, order, step)
        columns, values = (
            all_columns[starts[row] : starts[row + 1]],
            all_values[starts[row] : starts[row + 1]],
        )
        for k in range(width):
            scores[k] = INTERCEPT * table[-1, k]
        _add_class_rows(scores, table, columns, values)
        for k in range(width):
            steps[k] = -rates[step] if scores[k] > -1 else 0
        for k in targets[1][targets[0][row] : targets[0][row + 1]]:
            steps[k] = rates[step] if scores[k] < 1 else 0
        _update_rows(table, columns, values, steps, moved)


@kernel
def sparse_rows(table: np.ndarray, shrink: float, negligible: float) -> Rows:
    """The weights that matter. A row that is a quarter full is kept whole, which is faster to apply."""
    height, width = table.shape
    least = np.float32(shrink + negligible)
    starts = np.zeros(height + 1, np.int64)
    for row in range(height):
        count = 0
        for k in range(width):
            count += abs(table[row, k]) > least
        starts[row + 1] = starts[row] + (width if 4 * count > width else count)
    columns, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for row in range(height):
        at, whole = starts[row], starts[row + 1] - starts[row] == width
        for k in range(width if starts[row + 1] > at else 0):
            weight = table[row, k]
            if whole or abs(weight) > least:
                columns[at], values[at] = k, weight - min(max(weight, -shrink), shrink)
                at += 1
    return starts, columns, values


@numba.njit(fastmath={"reassoc", "contract"})
def _row_dot(table: np.ndarray, row: int, vector: np.ndarray) -> np.float32:
    total = _ZERO
    for k in range(len(vector)):
        total += table[row, k] * vector[k]
    return total


@subroutine
def _output_errors(logits: np.ndarray, positives: int, softmax: bool, scale: float) -> None:
    """Logits become the loss's gradients. Each class after the first `positives` stands for `scale`."""
    top, total = logits.max() if softmax else _ZERO, 0.0
    for at in range(len(logits)):
        odds = np.exp(min(logits[at] - top, np.float32(30)))
        logits[at] = (odds if softmax else odds / (1 + odds)) * (1 if at < positives else scale)
        total += logits[at]
    for at in range(len(logits)):
        logits[at] = logits[at] * (positives / total if softmax else 1) - (at < positives)


@kernel
def network_epoch(
    features: Rows,
    targets: Rows,
    order: np.ndarray,
    weights: np.ndarray,
    random: np.random.Generator,
    layers: tuple[np.ndarray, np.ndarray, np.ndarray],
    history: tuple[np.ndarray, np.ndarray],
    rates: tuple[float, float],
    dropout: tuple[float, float],
    softmax: bool,
    negatives: int,
) -> None:
    """One pass of AdaGrad, with one accumulator in `history` for each feature and each class."""
    starts, all_columns, all_values = features
    inputs, outputs, bias = layers
    classes, width = outputs.shape
    hidden, back = np.empty(width, np.float32), np.empty(width, np.float32)
    columns, values = np.empty(len(inputs), np.int32), np.empty(len(inputs), np.float32)
    chosen, errors = np.empty(classes, np.int64), np.empty(classes, np.float32)
    masks = np.empty(width + 4096, np.float32)
    for at in range(len(masks)):
        masks[at] = (random.random() >= dropout[1]) / (1 - dropout[1])
    ring, positive_in = np.arange(classes), np.full(classes, -1)
    for at in range(classes):
        other = int(random.random() * (at + 1))
        ring[at], ring[other] = ring[other], ring[at]
    for row in order:
        columns[0], values[0], count = len(inputs) - 1, INTERCEPT, 1
        for entry in range(starts[row], starts[row + 1]):
            if all_columns[entry] < len(inputs) - 1 and random.random() >= dropout[0]:
                columns[count], values[count] = all_columns[entry], all_values[entry] / (1 - dropout[0])
                count += 1
        mask = masks[int(random.random() * 4096) :]
        for k in range(width):
            hidden[k] = back[k] = 0
        _add_rows(hidden, inputs, columns[:count], values[:count])
        for k in range(width):
            hidden[k] = hidden[k] * mask[k] if hidden[k] > 0 else _ZERO

        used = positives = targets[0][row + 1] - targets[0][row]
        for at in range(positives):
            chosen[at] = targets[1][targets[0][row] + at]
            positive_in[chosen[at]] = row
        first = int(random.random() * classes)
        for at in range(first, first + min(negatives, classes)):
            label = ring[at if at < classes else at - classes]
            if positive_in[label] != row:
                chosen[used] = label
                used += 1
        for at in range(used):
            errors[at] = bias[chosen[at]] + _row_dot(outputs, chosen[at], hidden)
        _output_errors(errors[:used], positives, softmax, max(classes / negatives, 1.0))

        size = _row_dot(hidden.reshape(1, width), 0, hidden) / width
        for at in range(used):
            label, error = chosen[at], np.float32(errors[at] * weights[row])
            if abs(error) > 5e-4:
                history[1][label] += error * error * size
                step = np.float32(rates[1] * error / np.sqrt(history[1][label]))
                bias[label] -= np.float32(0.1) * step
                for k in range(width):
                    back[k] += error * outputs[label, k]
                    outputs[label, k] -= step * hidden[k]
        for k in range(width):
            hidden[k] = back[k] * mask[k] if hidden[k] > 0 else _ZERO
        size = _row_dot(hidden.reshape(1, width), 0, hidden) / width
        for at in range(count):
            column = columns[at]
            history[0][column] += values[at] * values[at] * size
            step = np.float32(rates[0] * values[at] / np.sqrt(history[0][column]))
            for k in range(width):
                inputs[column, k] -= step * hidden[k]


@kernel
def network_scores(features: Rows, inputs: np.ndarray, outputs: np.ndarray, scores: np.ndarray) -> None:
    starts, columns, values = features
    hidden = np.empty(inputs.shape[1], np.float32)
    for row in range(len(scores)):
        for k in range(len(hidden)):
            hidden[k] = INTERCEPT * inputs[-1, k]
        _add_rows(
            hidden, inputs, columns[starts[row] : starts[row + 1]], values[starts[row] : starts[row + 1]]
        )
        for k in range(len(hidden)):
            hidden[k] = max(hidden[k], _ZERO)
        for label in range(len(outputs)):
            scores[row, label] = _row_dot(outputs, label, hidden)
