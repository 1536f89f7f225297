"""Prognostic scores: the prior's forecast for some people on a past date, beside what they then did.

The prior needs no training and reads only the edits before the date, so any date can be scored in a moment.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from wikicast.forecast.ensemble.probabilities import LOG_LIMIT, design_matrix
from wikicast.forecast.features.log_features import LOG_FEATURES, log_scale
from wikicast.forecast.features.samples import samples_of
from wikicast.forecast.prior.network import SHIPPED, Prior, PriorNetwork
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard
from wikicast.stats.links import softplus


class PrognosticScores(NamedTuple):
    """The prior's hurdle model for some people, and their outcomes. Each array's last axis is the people."""

    log_edits: np.ndarray  # the point forecast of log1p(edits)
    active_logit: np.ndarray
    log_mean: np.ndarray  # of the negative binomial: an active person's edits beyond the first
    log_shape: np.ndarray
    log_features: np.ndarray  # LOG_FEATURES x people
    future: np.ndarray  # the edits that they made, as far as the timeline reaches

    def feature(self, name: str) -> np.ndarray:
        """Return one of the LOG_FEATURES for each person."""
        return self.log_features[LOG_FEATURES.index(name)].astype(np.float64)

    def take(self, rows: np.ndarray) -> Self:
        """Select some of the people, by position or by a mask."""
        return type(self)(*(values[..., rows] for values in self))

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        """Join several sets of people."""
        return cls(*map(np.hstack, zip(*parts, strict=True)))


class ChosenNetwork(NamedTuple):
    """A network of the shipped prior, and whether it was trained without the history at hand."""

    network: PriorNetwork
    is_held_out: bool


def choose_network(timeline: AnyTimeline) -> ChosenNetwork:
    """Choose a shipped network that was not trained on this history, if there is one."""
    prior = Prior.load(SHIPPED)
    held_out = prior.held_out_from(timeline)
    return ChosenNetwork((held_out or prior).network, is_held_out=held_out is not None)


def score_people(
    network: PriorNetwork, timeline: AnyTimeline, editors: np.ndarray, start: int, days: int
) -> PrognosticScores:
    """Score the ascending `editors`, who all edited before `start` (Unix seconds), for the next `days`."""
    samples = [samples_of(shard, own, start, days) for shard, _, own in by_shard(timeline, editors)]
    log_features = np.hstack([log_scale(part) for part in samples])
    log_edits = softplus(network.logit(log_features).astype(np.float64))
    linear = np.clip(network.calibration @ design_matrix(log_edits, log_features), -LOG_LIMIT, LOG_LIMIT)
    future = np.concatenate([part.future for part in samples])
    return PrognosticScores(log_edits, linear[0], linear[1], linear[2], log_features, future)


def edit_spans(timeline: AnyTimeline) -> np.ndarray:
    """Return the times of every editor's first and last edit, as (editors, 2). The first ones ascend."""
    return np.concatenate([shard.spans for shard in timeline.shards()])


def linear_spline(values: np.ndarray, knots: Sequence[float]) -> list[np.ndarray]:
    """Expand values into a piecewise linear basis: for each knot, a term that is 1 there and 0 at others."""
    return [np.interp(values, knots, unit) for unit in np.eye(len(knots))]


def evenly_spaced(values: np.ndarray, limit: int) -> np.ndarray:
    """Take a systematic sample of at most `limit` values."""
    return values if len(values) <= limit else values[np.arange(limit) * len(values) // limit]
