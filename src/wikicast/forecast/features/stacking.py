"""Stacking the samples of all offsets into one training matrix."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from typing import Literal

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.features import correction
from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import EDGES, Encoder, Inputs, find_edges
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.features.samples import Samples, draw_samples
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.methods import METHODS
from wikicast.forecast.prior.network import find_prior
from wikicast.forecast.timeline.editors import Listed, choose_editors
from wikicast.forecast.timeline.past import refuse_gaps
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.runtime.jobs import NOTICE, log, progress

SURVEY_ROWS = 200_000
_SORT_KEYS = [NAMES.index("days_since_edit_1"), NAMES.index("log_edits_3650d")]

# Each loads or draws some samples. One is held at a time, which bounds a job's memory.
Offsets = Sequence[Callable[[], Samples]]


def _pieces(offsets: Offsets, rows: np.ndarray) -> Iterator[tuple[Samples, np.ndarray]]:
    """Each offset with its part of `rows`."""
    first = 0
    for offset in progress(offsets, "offsets"):
        samples = offset()
        start, stop = np.searchsorted(rows, [first, first + len(samples.editors)])
        yield samples, rows[start:stop] - first
        first += len(samples.editors)


def _thinned(rows: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def _features(offsets: Offsets, rows: np.ndarray) -> np.ndarray:
    return np.hstack([samples.features.take(own, 1) for samples, own in _pieces(offsets, rows)])


def like_with_like(smooth: Sequence[np.ndarray]) -> np.ndarray:
    """The order of the matrix's rows. A tree's node then finds its rows close together, and grows faster."""
    return np.lexsort(np.hstack([offset[_SORT_KEYS] for offset in smooth]))


def corrected_rows(
    offsets: Offsets,
    quit: np.ndarray,
    wanted: np.ndarray,
    share: float | Literal["auto"],
    rng: np.random.Generator,
) -> tuple[np.ndarray, correction.Correction]:
    """The rows to train on, given the features of those to forecast."""
    survey = np.union1d(*(_thinned(np.flatnonzero(kind), SURVEY_ROWS // 2, rng) for kind in (quit, ~quit)))
    training, natural = _features(offsets, survey), float(quit.mean())
    if share == "auto":
        share = correction.matching_share(training, quit[survey], wanted) or natural
    log.info("quitters: %.0f%% of the samples, corrected to %.0f%%", 100 * natural, 100 * share)
    ratios = correction.distribution_ratios(training, quit[survey], wanted, natural, share)
    return correction.rows_with_share(quit, share, rng), correction.Correction(natural, share, ratios)


def build_matrix(
    name: str,
    timeline: Timeline,
    lags: Sequence[int],
    samples_at: Callable[[int], Samples],
    *,
    method: str,
    horizon_days: int,
    prior: str,
    max_samples: int,
    quitter_share: float | Literal["auto"] | None,
    editors: Listed,
    seed: int,
) -> TrainingMatrix:
    """Stack the offsets, latest first, for a fit one horizon after the latest."""
    shift_days, rng = lags[0] - horizon_days, np.random.default_rng(seed)
    refuse_gaps(name, timeline, lags[-1] - shift_days)
    offsets = [partial(samples_at, lag) for lag in lags]
    labels = [np.array([samples.editors, samples.future]) for samples in (offset() for offset in offsets)]
    sampled, future = np.hstack(labels)
    fair_prior = find_prior(prior, timeline, logging.INFO if shift_days else NOTICE)
    # A backtest with nothing to learn from is only left unscored.
    if not (len(future) or fair_prior or shift_days):
        _refuse_too_short(name, (timeline.cutoff - timeline.first) / DAY, horizon_days)
    rows, corrected = np.arange(len(future)), None
    if quitter_share and future.any() and not future.all():
        now = draw_samples(timeline, shift_days, horizon_days)
        wanted = now.features[:, choose_editors(timeline.names(), now.editors, editors).rows]
        if wanted.size:
            rows, corrected = corrected_rows(offsets, future == 0, wanted, quitter_share, rng)
    rows = _thinned(rows, max_samples, rng)
    log.info("training on %d of %d samples", len(rows), len(future))

    width = PUBLISHED_COUNT if METHODS[method].published_features_only else len(COLUMNS)
    survey = _features(offsets, _thinned(rows, SURVEY_ROWS, rng))[:width]
    edges = np.array([find_edges(values) for values in survey])
    varies = np.flatnonzero(np.isfinite(edges[:, 0]))
    encoder = Encoder([COLUMNS[at] for at in varies], edges[varies].reshape(-1, EDGES), fair_prior)
    parts = [encoder.encode(samples, own) for samples, own in _pieces(offsets, rows)]

    order = like_with_like([part.smooth for part in parts])
    stacked = {
        field.name: np.hstack([getattr(part, field.name) for part in parts]).take(order, -1)
        for field in fields(Inputs)
    }
    rows = rows[order]
    distinct, editor = np.unique(sampled[rows], return_inverse=True)
    return TrainingMatrix(
        **stacked,
        method_name=method,
        cutoff=timeline.cutoff - shift_days * DAY,
        horizon_days=horizon_days,
        encoder=encoder,
        future=future[rows],
        target=np.log1p(future[rows]).astype(np.float32),
        offset=np.repeat(np.arange(len(labels), dtype=np.uint16), [part.shape[1] for part in labels])[rows],
        editor=rng.permutation(len(distinct)).astype(np.uint32)[editor],
        correction=corrected,
    )


def _refuse_too_short(name: str, days: float, horizon: int) -> None:
    problem = (
        f"the history covers {days:.0f} days before the cutoff, and training needs more than {horizon}"
        if days <= horizon
        else "nobody edited in the year before any offset"
    )
    raise WikicastError(
        f"{name}: {problem}; give a longer history, shorten forecast.horizon_days to fit, "
        "or use forecast.method blend with its prior"
    )
