"""Deciding which samples a fit learns from, and how their features are binned."""

import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.features import correction
from wikicast.forecast.features.census import PopulationAt, SampleIndex, some_of, thinned
from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import EDGES, Encoder, find_edges
from wikicast.forecast.features.samples import active_editors, describe_editors
from wikicast.forecast.methods import METHODS
from wikicast.forecast.prior.network import find_prior
from wikicast.forecast.timeline.editors import Listed, choose_editors
from wikicast.forecast.timeline.past import refuse_gaps
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard, each_name
from wikicast.io.storage import Mapped, storable
from wikicast.runtime.jobs import NOTICE, log

SURVEY_ROWS = 200_000
MOST_JUDGED_ROWS = 400_000


@storable("forecast.MatrixPlan")
class MatrixPlan(Mapped):
    method_name: str
    cutoff: int
    horizon_days: int
    seed: int
    census: SampleIndex
    trained: np.ndarray  # the samples' numbers
    judged: np.ndarray  # those of them that the members' errors are measured on
    encoder: Encoder
    correction: correction.Correction | None


def _features_of_listed(
    timeline: AnyTimeline, end: int, horizon_days: int, listed: Listed, rng: np.random.Generator
) -> np.ndarray:
    active = np.concatenate([shard.first_editor + active_editors(shard, end) for shard in timeline.shards()])
    editors = thinned(active[choose_editors(each_name(timeline), active, listed).rows], SURVEY_ROWS, rng)
    return np.hstack(
        [
            describe_editors(shard, own, end, horizon_days).features
            for shard, _, own in by_shard(timeline, editors)
        ]
    )


def corrected_share(
    timeline: AnyTimeline,
    census: SampleIndex,
    population_at: PopulationAt,
    wanted: np.ndarray,
    share: float | Literal["auto"],
    rng: np.random.Generator,
) -> correction.Correction:
    """The share of quitters to train on, given the features of those to forecast."""
    numbers = _of_each_kind(census, SURVEY_ROWS // 2, SURVEY_ROWS // 2, rng)
    survey = list(census.samples(numbers, timeline.shards(), population_at))
    training = np.hstack([samples.features for samples in survey])
    quit = np.concatenate([samples.future == 0 for samples in survey])
    natural = census.quitters / (census.quitters + census.stayers)
    if share == "auto":
        share = correction.matching_share(training, quit, wanted) or natural
    log.info("quitters: %.0f%% of the samples, corrected to %.0f%%", 100 * natural, 100 * share)
    ratios = correction.distribution_ratios(training, quit, wanted, natural, share)
    return correction.Correction(natural, share, ratios)


def _of_each_kind(census: SampleIndex, quitters: int, stayers: int, rng: np.random.Generator) -> np.ndarray:
    return np.append(
        some_of(census.quitters, quitters, rng), census.quitters + some_of(census.stayers, stayers, rng)
    )


def _with_share(census: SampleIndex, share: float, most: int, rng: np.random.Generator) -> np.ndarray:
    """Drop quitters at random until they make up `share`; or stayers, if quitters are too few."""
    total = round(min(census.quitters / share, census.stayers / (1 - share), most))
    quitters = round(total * share)
    return _of_each_kind(census, max(1, quitters), max(1, total - quitters), rng)


def plan_matrix(
    name: str,
    timeline: AnyTimeline,
    lags: Sequence[int],
    population_at: PopulationAt,
    *,
    method: str,
    horizon_days: int,
    prior: str,
    max_samples: int,
    quitter_share: float | Literal["auto"] | None,
    editors: Listed,
    seed: int,
) -> MatrixPlan:
    """For the offsets at `lags`, latest first, and a fit one horizon after the latest."""
    shift_days, rng = lags[0] - horizon_days, np.random.default_rng([seed, 1])
    cutoff = timeline.cutoff - shift_days * DAY
    refuse_gaps(name, timeline, lags[-1] - shift_days)
    census = SampleIndex.of(timeline.shards(), lags, population_at)
    count = census.quitters + census.stayers
    fair_prior = find_prior(prior, timeline, logging.INFO if shift_days else NOTICE)
    # A backtest with nothing to learn from is only left unscored.
    if not (count or fair_prior or shift_days):
        _refuse_too_short(name, (timeline.cutoff - timeline.first) / DAY, horizon_days)
    corrected = None
    if quitter_share and census.quitters and census.stayers:
        wanted = _features_of_listed(timeline, cutoff, horizon_days, editors, rng)
        if wanted.size:
            corrected = corrected_share(timeline, census, population_at, wanted, quitter_share, rng)
    trained = (
        _with_share(census, corrected.chosen, max_samples, rng)
        if corrected
        else some_of(count, max_samples, rng)
    )
    log.info("training on %d of %d samples", len(trained), count)
    # A few members' weights need far fewer rows than thousands of trees' do.
    judged = trained if METHODS[method].weighs_each_tree else thinned(trained, MOST_JUDGED_ROWS, rng)

    width = PUBLISHED_COUNT if METHODS[method].published_features_only else len(COLUMNS)
    survey = census.samples(thinned(trained, SURVEY_ROWS, rng), timeline.shards(), population_at)
    edges = np.array([*map(find_edges, np.hstack([samples.features[:width] for samples in survey]))])
    varies = np.flatnonzero(np.isfinite(edges[:, 0]))
    encoder = Encoder([COLUMNS[at] for at in varies], edges[varies].reshape(-1, EDGES), fair_prior)
    return MatrixPlan(method, cutoff, horizon_days, seed, census, trained, judged, encoder, corrected)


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
