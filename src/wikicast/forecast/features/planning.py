"""Plan a training matrix: choose the samples to learn from, and fit the feature encoder."""

import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import EDGES, FeatureEncoder, find_edges
from wikicast.forecast.features.sample_index import STATISTICS_ROWS, SampleIndex, random_subset, subsample
from wikicast.forecast.features.samples import SampleSource
from wikicast.forecast.herring.bias_correction import (
    BiasCorrection,
    fit_correction,
    resample_classes,
    target_features,
)
from wikicast.forecast.methods import METHODS
from wikicast.forecast.prior.network import find_prior
from wikicast.forecast.timeline.editors import EditorList
from wikicast.forecast.timeline.past import refuse_gaps
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.storage import Mapped, storable
from wikicast.runtime.jobs import NOTICE, log

MAX_MATRIX_ROWS = 400_000


@storable("forecast.MatrixPlan")
class MatrixPlan(Mapped):
    """Everything that is decided over the whole community before each shard's samples are encoded."""

    method_name: str
    cutoff: int
    horizon_days: int
    seed: int
    index: SampleIndex
    training_ids: np.ndarray  # the samples that trees grow on
    matrix_ids: np.ndarray  # the subset for the other models, the weights and the calibration
    encoder: FeatureEncoder
    correction: BiasCorrection | None


def plan_matrix(
    name: str,
    timeline: AnyTimeline,
    lags: Sequence[int],
    source: SampleSource,
    *,
    method: str,
    horizon_days: int,
    prior: str,
    max_samples: int,
    quitter_share: float | Literal["auto"] | None,
    editors: EditorList,
    seed: int,
) -> MatrixPlan:
    """Plan the matrix of the offsets at `lags` (days, latest first), for a fit one horizon after the latest.

    `name` identifies the history in messages. The keywords are `ForecastSettings.matrix_settings()`.
    """
    shift_days, rng = lags[0] - horizon_days, np.random.default_rng([seed, 1])
    cutoff, is_backtest = timeline.cutoff - shift_days * DAY, bool(shift_days)
    refuse_gaps(name, timeline, lags[-1] - shift_days)
    index = SampleIndex.count(timeline.shards(), lags, source)
    count = index.quitters + index.stayers
    held_out_prior = find_prior(prior, timeline, logging.INFO if is_backtest else NOTICE)
    # A backtest with nothing to learn from is only left unscored.
    if not (count or held_out_prior or is_backtest):
        _refuse_too_short(name, (timeline.cutoff - timeline.first) / DAY, horizon_days)

    correction = None
    if quitter_share and index.quitters and index.stayers:
        target = target_features(timeline, cutoff, horizon_days, editors, rng)
        if target.size:
            correction = fit_correction(timeline, index, source, target, quitter_share, rng)
    if correction:
        training_ids = resample_classes(index, correction.chosen, max_samples, rng)
    else:
        training_ids = random_subset(count, max_samples, rng)
    log.info("training on %d of %d samples", len(training_ids), count)
    # The weights of a few members need far fewer rows than those of thousands of trees.
    preset = METHODS[method]
    matrix_ids = training_ids if preset.weighs_each_tree else subsample(training_ids, MAX_MATRIX_ROWS, rng)

    width = PUBLISHED_COUNT if preset.published_features_only else len(COLUMNS)
    blocks = index.samples(subsample(training_ids, STATISTICS_ROWS, rng), timeline.shards(), source)
    features = np.hstack([samples.features[:width] for samples in blocks])
    edges = np.array([find_edges(values) for values in features])
    varying = np.flatnonzero(np.isfinite(edges[:, 0]))
    return MatrixPlan(
        method_name=method,
        cutoff=cutoff,
        horizon_days=horizon_days,
        seed=seed,
        index=index,
        training_ids=training_ids,
        matrix_ids=matrix_ids,
        encoder=FeatureEncoder(
            [COLUMNS[at] for at in varying], edges[varying].reshape(-1, EDGES), held_out_prior
        ),
        correction=correction,
    )


def _refuse_too_short(name: str, days: float, horizon: int) -> None:
    problem = (
        f"the history covers {days:.0f} days before the cutoff, and training needs more than {horizon}"
        if days <= horizon
        else "nobody edited in the year before any of the dates that are learnt from"
    )
    raise WikicastError(
        f"{name}: {problem}; give a longer history, shorten horizon_days to fit, "
        "or use the method blend with its prior"
    )
