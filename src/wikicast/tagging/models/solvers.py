"""Numba kernels that train linear models and the neural network.

A linear solver trains a block of classes at once. Their weights are a dense array of shape
(n_features + 1, n_classes), so that all the weights of a feature are read as one vector. The last row is for
a constant feature, which carries the bias.
"""

import numba
import numpy as np

from wikicast.runtime.instructions import prefetch
from wikicast.runtime.kernels import kernel, subroutine
from wikicast.tagging.matrices import CsrArrays

# The value of the constant feature, like LIBLINEAR's `intercept_scaling`.
INTERCEPT = 0.5
_ZERO, _ONE = np.float32(0), np.float32(1)
# Each sample's dropout mask is a window into one random sequence, which is this much longer than a mask.
_MASK_OFFSETS = 4096


@subroutine
def _prefetch_sample(features: CsrArrays, order: np.ndarray, step: int) -> None:
    """Start to read upcoming samples. They come in random order, so a step would wait for memory."""
    indptr, indices, data = features
    prefetch(indptr, order[min(step + 6, len(order) - 1)])
    row = order[min(step + 2, len(order) - 1)]
    for i in range(indptr[row], indptr[row + 1], 16):
        prefetch(indices, i)
        prefetch(data, i)


@subroutine
def _add_product(total: np.ndarray, weights: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    """total += values @ weights[columns]. Four rows at a time keep four reads from memory in flight."""
    unrolled = len(columns) // 4 * 4
    for i in range(0, unrolled, 4):
        a, b, c, d = columns[i], columns[i + 1], columns[i + 2], columns[i + 3]
        u, v, w, x = values[i], values[i + 1], values[i + 2], values[i + 3]
        for k in range(len(total)):
            total[k] += u * weights[a, k] + v * weights[b, k] + w * weights[c, k] + x * weights[d, k]
    for i in range(unrolled, len(columns)):
        column, value = columns[i], values[i]
        for k in range(len(total)):
            total[k] += value * weights[column, k]


@subroutine
def _add_thresholded_product(
    total: np.ndarray, weights: np.ndarray, columns: np.ndarray, values: np.ndarray, l1: np.float32
) -> None:
    """total += values @ soft_threshold(weights[columns], l1)."""
    for i in range(len(columns)):
        column, value = columns[i], values[i]
        for k in range(len(total)):
            weight = weights[column, k]
            clipped_below = weight if weight > -l1 else -l1
            total[k] += value * (weight - (clipped_below if clipped_below < l1 else l1))


@subroutine
def _update_weights(
    weights: np.ndarray, columns: np.ndarray, values: np.ndarray, steps: np.ndarray, active: np.ndarray
) -> None:
    """weights[columns] += outer(values, steps), and the bias likewise. `active` is scratch space."""
    n_active = 0
    for k in range(len(steps)):
        if steps[k] != 0:
            weights[-1, k] += np.float32(INTERCEPT) * steps[k]
            active[n_active] = k
            n_active += 1
    if n_active * 8 > len(steps):  # a dense update vectorises, and is then the faster one
        for i in range(len(columns)):
            column, value = columns[i], values[i]
            for k in range(len(steps)):
                weights[column, k] += value * steps[k]
    elif n_active:
        for i in range(len(columns)):
            column, value = columns[i], values[i]
            for j in range(n_active):
                weights[column, active[j]] += value * steps[active[j]]


@subroutine
def _logistic_step(margin: float, dual: float, cost: float, squared_norm: float) -> float:
    """Step towards the best dual variable, no further than the sigmoid's steepest slope on the way allows."""
    target, current = 1 / (1 + np.exp(margin)), dual / cost
    crosses_half = (target - 0.5) * (current - 0.5) < 0
    slope = 0.25 if crosses_half else max(target * (1 - target), current * (1 - current))
    return (
        cost * (target - current) / (1 + cost * squared_norm * slope) if abs(target - current) > 1e-4 else 0.0
    )


@kernel
def squared_norms(features: CsrArrays, limit: int) -> np.ndarray:
    """Compute each sample's squared norm, over its features below `limit` and the constant feature."""
    indptr, indices, data = features
    norms = np.empty(len(indptr) - 1)
    for row in range(len(norms)):
        norm = INTERCEPT**2
        for i in range(indptr[row], indptr[row + 1]):
            if indices[i] < limit:
                norm += data[i] * data[i]
        norms[row] = norm
    return norms


@kernel
def dual_epoch(
    features: CsrArrays,
    targets: CsrArrays,
    order: np.ndarray,
    norms: np.ndarray,
    sample_costs: np.ndarray,
    positive_weights: np.ndarray,
    logistic: bool,
    l1: float,
    duals: np.ndarray,
    weights: np.ndarray,
    feature_limits: np.ndarray,
) -> None:
    """Run one pass of proximal stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2014).

    `duals`, of shape (n_samples, n_classes), and `weights` are updated in place. The model is `weights`
    soft-thresholded by `l1`. Class k uses only the features below `feature_limits[k]`; those that some class
    may not use come last in a sample, and are not counted in `norms`.
    """
    indptr, indices, data = features
    target_indptr, target_indices, _ = targets
    n_classes = weights.shape[1]
    scores, steps = np.empty(n_classes, np.float32), np.empty(n_classes, np.float32)
    signs, active = np.empty(n_classes, np.float32), np.empty(n_classes, np.uint32)
    class_norms, shared_limit = np.empty(n_classes), feature_limits.min()
    for position, row in enumerate(order):
        _prefetch_sample(features, order, position)
        upcoming = order[min(position + 2, len(order) - 1)]
        prefetch(duals, upcoming * n_classes)
        prefetch(norms, upcoming)
        prefetch(sample_costs, upcoming)
        prefetch(target_indptr, upcoming)
        columns = indices[indptr[row] : indptr[row + 1]]
        values = data[indptr[row] : indptr[row + 1]]

        # The sample's squared norm, over the features that each class may use.
        n_shared = len(columns)
        while n_shared and columns[n_shared - 1] >= shared_limit:
            n_shared -= 1
        for k in range(n_classes):
            class_norms[k] = norms[row]
        for i in range(n_shared, len(columns)):
            for k in range(n_classes):
                class_norms[k] += values[i] * values[i] * (columns[i] < feature_limits[k])

        # Its current scores, and its targets as +1 or -1.
        for k in range(n_classes):
            scores[k], signs[k] = INTERCEPT * weights[-1, k], -1
        for i in range(target_indptr[row], target_indptr[row + 1]):
            signs[target_indices[i]] = 1
        if l1 > 0:
            _add_thresholded_product(scores, weights, columns, values, np.float32(l1))
        else:
            _add_product(scores, weights, columns, values)

        # A step of each class's dual variable.
        for k in range(n_classes):
            margin, dual, norm = signs[k] * scores[k], duals[row, k], class_norms[k]
            step = 0.0
            if logistic or dual > 0 or margin < 1:
                cost = sample_costs[row] * (positive_weights[k] if signs[k] > 0 else _ONE)
                if logistic:
                    step = _logistic_step(margin, dual, cost, norm)
                else:
                    step = max((1 - margin - dual / (2 * cost)) / (norm + 1 / (2 * cost)), -dual)
                duals[row, k] += step
            steps[k] = step * signs[k]

        _update_weights(weights, columns, values, steps, active)
        for i in range(n_shared, len(columns)):
            for k in range(n_classes):
                weights[columns[i], k] *= columns[i] < feature_limits[k]


@kernel
def sgd_epoch(
    features: CsrArrays, targets: CsrArrays, order: np.ndarray, rates: np.ndarray, weights: np.ndarray
) -> None:
    """Run one pass of stochastic gradient descent on the hinge loss. `rates` has an entry for each step."""
    indptr, indices, data = features
    target_indptr, target_indices, _ = targets
    n_classes = weights.shape[1]
    scores, steps = np.empty(n_classes, np.float32), np.empty(n_classes, np.float32)
    active = np.empty(n_classes, np.uint32)
    for position, row in enumerate(order):
        _prefetch_sample(features, order, position)
        columns = indices[indptr[row] : indptr[row + 1]]
        values = data[indptr[row] : indptr[row + 1]]
        for k in range(n_classes):
            scores[k] = INTERCEPT * weights[-1, k]
        _add_product(scores, weights, columns, values)
        for k in range(n_classes):
            steps[k] = -rates[position] if scores[k] > -1 else 0
        for k in target_indices[target_indptr[row] : target_indptr[row + 1]]:
            steps[k] = rates[position] if scores[k] < 1 else 0
        _update_weights(weights, columns, values, steps, active)


@kernel
def sparsify(weights: np.ndarray, l1: float, min_weight: float) -> CsrArrays:
    """Soft-threshold dense weights by `l1`, and drop those that are then at most `min_weight` in size.

    A row that is over a quarter full is kept whole, which is faster to apply.
    """
    n_rows, n_classes = weights.shape
    cutoff = np.float32(l1 + min_weight)
    indptr = np.zeros(n_rows + 1, np.int64)
    for row in range(n_rows):
        count = 0
        for k in range(n_classes):
            count += abs(weights[row, k]) > cutoff
        indptr[row + 1] = indptr[row] + (n_classes if 4 * count > n_classes else count)
    indices, data = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    for row in range(n_rows):
        entry, is_whole = indptr[row], indptr[row + 1] - indptr[row] == n_classes
        for k in range(n_classes if indptr[row + 1] > entry else 0):
            weight = weights[row, k]
            if is_whole or abs(weight) > cutoff:
                indices[entry], data[entry] = k, weight - min(max(weight, -l1), l1)
                entry += 1
    return indptr, indices, data


@numba.njit(fastmath={"reassoc", "contract"})
def _row_dot(matrix: np.ndarray, row: int, vector: np.ndarray) -> np.float32:
    total = _ZERO
    for k in range(len(vector)):
        total += matrix[row, k] * vector[k]
    return total


@subroutine
def _logits_to_gradients(logits: np.ndarray, n_positive: int, softmax: bool, negative_weight: float) -> None:
    """Replace logits by the loss's gradients. The sample's own classes are the first `n_positive`."""
    top, total = logits.max() if softmax else _ZERO, 0.0
    for i in range(len(logits)):
        odds = np.exp(min(logits[i] - top, np.float32(30)))
        logits[i] = (odds if softmax else odds / (1 + odds)) * (1 if i < n_positive else negative_weight)
        total += logits[i]
    for i in range(len(logits)):
        logits[i] = logits[i] * (n_positive / total if softmax else 1) - (i < n_positive)


@kernel
def network_epoch(
    features: CsrArrays,
    targets: CsrArrays,
    order: np.ndarray,
    sample_weights: np.ndarray,
    rng: np.random.Generator,
    layers: tuple[np.ndarray, np.ndarray, np.ndarray],
    accumulators: tuple[np.ndarray, np.ndarray],
    rates: tuple[float, float],
    dropout: tuple[float, float],
    softmax: bool,
    n_negatives: int,
) -> None:
    """Run one pass of AdaGrad with negative sampling, on a network with one hidden ReLU layer.

    `layers` is updated in place, and so are the `accumulators`: one for each feature, and one for each class.
    """
    indptr, indices, data = features
    target_indptr, target_indices, _ = targets
    input_weights, output_weights, bias = layers
    input_accumulators, output_accumulators = accumulators
    input_rate, output_rate = rates
    input_dropout, hidden_dropout = dropout
    n_classes, n_hidden = output_weights.shape
    n_features = len(input_weights) - 1

    hidden, backward = np.empty(n_hidden, np.float32), np.empty(n_hidden, np.float32)
    columns, values = np.empty(n_features + 1, np.int32), np.empty(n_features + 1, np.float32)
    sampled, gradients = np.empty(n_classes, np.int64), np.empty(n_classes, np.float32)
    masks = np.empty(n_hidden + _MASK_OFFSETS, np.float32)
    for i in range(len(masks)):
        masks[i] = (rng.random() >= hidden_dropout) / (1 - hidden_dropout)
    # Each sample's negatives are a window into one shuffle of the classes.
    shuffled, last_positive_row = np.arange(n_classes), np.full(n_classes, -1)
    for i in range(n_classes):
        j = int(rng.random() * (i + 1))
        shuffled[i], shuffled[j] = shuffled[j], shuffled[i]

    for row in order:
        # The hidden layer, from the constant feature and the features that survive dropout.
        columns[0], values[0], n_inputs = n_features, INTERCEPT, 1
        for entry in range(indptr[row], indptr[row + 1]):
            if indices[entry] < n_features and rng.random() >= input_dropout:
                columns[n_inputs], values[n_inputs] = indices[entry], data[entry] / (1 - input_dropout)
                n_inputs += 1
        mask = masks[int(rng.random() * _MASK_OFFSETS) :]
        for k in range(n_hidden):
            hidden[k] = backward[k] = 0
        _add_product(hidden, input_weights, columns[:n_inputs], values[:n_inputs])
        for k in range(n_hidden):
            hidden[k] = hidden[k] * mask[k] if hidden[k] > 0 else _ZERO

        # The output gradients, for the sample's own classes and some of the others.
        n_sampled = n_positive = target_indptr[row + 1] - target_indptr[row]
        for i in range(n_positive):
            sampled[i] = target_indices[target_indptr[row] + i]
            last_positive_row[sampled[i]] = row
        start = int(rng.random() * n_classes)
        for i in range(start, start + min(n_negatives, n_classes)):
            label = shuffled[i if i < n_classes else i - n_classes]
            if last_positive_row[label] != row:
                sampled[n_sampled] = label
                n_sampled += 1
        for i in range(n_sampled):
            gradients[i] = bias[sampled[i]] + _row_dot(output_weights, sampled[i], hidden)
        _logits_to_gradients(gradients[:n_sampled], n_positive, softmax, max(n_classes / n_negatives, 1.0))

        # Update the output layer, and propagate the gradients back.
        mean_square = _row_dot(hidden.reshape(1, n_hidden), 0, hidden) / n_hidden
        for i in range(n_sampled):
            label, gradient = sampled[i], np.float32(gradients[i] * sample_weights[row])
            if abs(gradient) > 5e-4:
                output_accumulators[label] += gradient * gradient * mean_square
                step = np.float32(output_rate * gradient / np.sqrt(output_accumulators[label]))
                bias[label] -= np.float32(0.1) * step
                for k in range(n_hidden):
                    backward[k] += gradient * output_weights[label, k]
                    output_weights[label, k] -= step * hidden[k]

        # Update the input layer. `hidden` is reused for the gradient at the hidden units' inputs.
        for k in range(n_hidden):
            hidden[k] = backward[k] * mask[k] if hidden[k] > 0 else _ZERO
        mean_square = _row_dot(hidden.reshape(1, n_hidden), 0, hidden) / n_hidden
        for i in range(n_inputs):
            column = columns[i]
            input_accumulators[column] += values[i] * values[i] * mean_square
            step = np.float32(input_rate * values[i] / np.sqrt(input_accumulators[column]))
            for k in range(n_hidden):
                input_weights[column, k] -= step * hidden[k]
