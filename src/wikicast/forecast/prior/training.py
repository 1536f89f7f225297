"""Train a prior on the histories of several communities."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.ensemble.calibration import fit_calibration
from wikicast.forecast.features.log_features import LOG_FEATURES, log_scale
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.prior.network import Prior, PriorNetwork
from wikicast.forecast.timeline.fingerprint import fingerprint_of
from wikicast.forecast.timeline.past import refuse_gaps
from wikicast.forecast.timeline.record import DAY, EDIT_FIELDS, Timeline
from wikicast.runtime.jobs import progress
from wikicast.stats.links import sigmoid, softplus

SNAPSHOTS = 120
TRUNCATED_SHARE = 0.2
ROWS_PER_SNAPSHOT = 150
LONGEST_HORIZON_DAYS = 1100
SOURCE_FOLDS = 4
RUNS, UNITS, STEPS, BATCH_ROWS = 4, 32, 2500, 512
LEARNING_RATE, WEIGHT_DECAY = 0.01, 3e-4
_MIN_ERROR = 0.02  # or a community where nothing happens would take all the weight


class PriorTrainingSet(NamedTuple):
    """One community's training samples for the prior."""

    log_features: np.ndarray
    future: np.ndarray
    weight: np.ndarray


def truncate_history(timeline: Timeline, start: int) -> Timeline:
    """Drop the edits before `start`, and all blocks. Only the log-scale features remain valid."""
    kept = timeline.times >= start
    starts = np.unique(np.concatenate([[0], np.cumsum(kept)])[timeline.starts])
    edits = {name: getattr(timeline, name)[kept] for name in EDIT_FIELDS}
    blocks: dict[str, Any] = {
        name: np.empty(0, np.int64) for name in ("block_editor", "block_start", "block_end")
    }
    return replace(timeline, starts=starts, **edits, **blocks)


def draw_training_set(timeline: Timeline, seed: int) -> PriorTrainingSet:
    """Sample editors at random dates and horizons. Some of the snapshots see only a short history."""
    rng = np.random.default_rng(seed)
    span_days = (timeline.cutoff - timeline.first) // DAY
    parts = [
        PriorTrainingSet(np.empty((len(LOG_FEATURES), 0), np.float32), np.empty(0, np.int64), np.empty(0))
    ]
    for _ in range(SNAPSHOTS):
        horizon = round(rng.uniform(90, 240) if rng.random() < 0.6 else LONGEST_HORIZON_DAYS ** rng.random())
        if horizon >= span_days:
            continue
        lag = int(rng.integers(horizon, span_days))
        visible = timeline
        if rng.random() < TRUNCATED_SHARE:
            visible = truncate_history(
                timeline, timeline.cutoff - round((lag + 7 * 52 ** rng.random()) * DAY)
            )
        samples = draw_samples(visible, lag, horizon)
        log_features = log_scale(samples)
        if not log_features.size:
            continue
        # Most editors left long ago and carry little information, so they are subsampled most.
        importance = 0.2 + log_features[LOG_FEATURES.index("active_days_decayed_32d")]
        inclusion = np.minimum(1, ROWS_PER_SNAPSHOT * importance / importance.sum())
        kept = rng.random(len(inclusion)) < inclusion
        # A large snapshot counts for more than a small one, but not in proportion.
        weight = 1 / inclusion[kept] / np.sqrt(len(inclusion))
        parts.append(PriorTrainingSet(log_features[:, kept], samples.future[kept], weight))
    return PriorTrainingSet(*map(np.hstack, zip(*parts, strict=True)))


def _forward(parameters: list[np.ndarray], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the hidden units and the logit of each row."""
    hidden, output, direct = parameters
    units = np.tanh(inputs @ hidden.T)
    return units, units @ output + inputs @ direct


def _run_adam(
    inputs: np.ndarray, target: np.ndarray, weight: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Fit one network by Adam on the weighted squared error. `inputs` is rows x (features and a 1)."""
    width = inputs.shape[1]
    start = [rng.normal(0, width**-0.5, (UNITS, width)), rng.normal(0, 0.1, UNITS), np.zeros(width)]
    _, output, _ = parameters = [values.astype(np.float32) for values in start]
    means, squares = ([np.zeros_like(values) for values in parameters] for _ in range(2))
    for step in range(1, STEPS + 1):
        rows = rng.integers(len(inputs), size=BATCH_ROWS)
        batch = inputs[rows]
        units, logit = _forward(parameters, batch)
        loss_slope = (softplus(logit) - target[rows]) * sigmoid(logit) * weight[rows] / BATCH_ROWS
        gradients = [
            (loss_slope[:, None] * output * (1 - units**2)).T @ batch,
            loss_slope @ units,
            loss_slope @ batch,
        ]
        rate = LEARNING_RATE * (1 - step / STEPS) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for values, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            gradient += WEIGHT_DECAY * values
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            values -= rate * mean / (np.sqrt(square) + 1e-8)
    return parameters


def _relative_weight(
    inputs: np.ndarray, target: np.ndarray, weight: np.ndarray, source: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Divide each community's weights by a pilot network's error on it, or the noisiest would dominate."""
    _, logit = _forward(_run_adam(inputs, target, weight, rng), inputs)
    errors = softplus(logit) - target
    by_source = np.bincount(source, weight * errors**2) / np.bincount(source, weight)
    relative = weight / np.maximum(by_source, _MIN_ERROR)[source]
    return (relative / relative.mean()).astype(np.float32)


def _train_network(communities: Mapping[str, PriorTrainingSet], seed: int) -> PriorNetwork:
    """Train the mean of a few networks, with the same total weight for every community."""
    log_features, future, _ = map(np.hstack, zip(*communities.values(), strict=True))
    weight = np.hstack([data.weight / data.weight.sum() for data in communities.values()])
    weight = (weight / weight.mean()).astype(np.float32)
    centre, scale = log_features.mean(axis=1), log_features.std(axis=1) + 0.05
    inputs = np.hstack([(log_features.T - centre) / scale, np.ones((len(future), 1))], dtype=np.float32).copy(
        "C"
    )
    target = np.log1p(future, dtype=np.float32)
    rng = np.random.default_rng(seed)
    source = np.repeat(np.arange(len(communities)), [len(data.future) for data in communities.values()])
    relative = _relative_weight(inputs, target, weight, source, rng)
    runs = [_run_adam(inputs, target, relative, rng) for _ in range(RUNS)]
    hidden, output, direct = (np.array(part, float) for part in zip(*runs, strict=True))

    # Fold the standardisation into the coefficients.
    unscale = np.diag(np.append(1 / scale, 1))
    unscale[:-1, -1] = -centre / scale
    network = PriorNetwork(
        sources=list(communities),
        hidden=np.vstack(list(hidden)) @ unscale,
        output=output.ravel() / RUNS,
        direct=direct.mean(axis=0) @ unscale,
        calibration=np.empty(0),
    )
    forecast = softplus(network.logit(log_features))
    return replace(network, calibration=fit_calibration(forecast, log_features, future, weight))


def train_prior(timelines: Iterable[tuple[str, Timeline]], seed: int) -> Prior:
    """Train a network on all the named histories, and one more without each fold of them."""
    training_sets, fingerprints = {}, {}
    for name, timeline in timelines:
        refuse_gaps(name, timeline, (timeline.cutoff - timeline.first) // DAY)
        while name in training_sets:
            name += "'"
        training_sets[name], fingerprints[name] = (
            draw_training_set(timeline, seed),
            fingerprint_of(timeline, count=2),
        )
        if not len(training_sets[name].future):
            raise WikicastError(f"{name}: the history is too short to learn from; leave it out")
    names = list(training_sets)
    folds = [names[fold::SOURCE_FOLDS] for fold in range(min(len(names), SOURCE_FOLDS))]
    subsets = [{name: training_sets[name] for name in names if name not in fold} for fold in ([], *folds)]
    return Prior(
        [_train_network(subset, seed) for subset in progress(subsets, "networks") if subset], fingerprints
    )
