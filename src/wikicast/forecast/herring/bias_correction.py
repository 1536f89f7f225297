"""Herring's sample-bias correction: resample the training set to another share of quitters.

A quitter is a sample with no edit in the horizon, and a stayer is any other.
"""

from typing import Literal

import numpy as np

from wikicast.forecast.features.definition import POSITION, PUBLISHED_COUNT
from wikicast.forecast.features.sample_index import STATISTICS_ROWS, SampleIndex, random_subset, subsample
from wikicast.forecast.features.samples import SampleSource, active_editors, samples_of
from wikicast.forecast.timeline.editors import EditorList, choose_editors
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard, each_name
from wikicast.io.storage import storable
from wikicast.runtime.jobs import log

_QUANTILES = 30
_FIGURE_FEATURES = {"decayed_edits_128d": "recent edits", "log_edits_3650d": "total edits"}
_FIGURE_SHARES = (0.25, 0.5, 0.75)


@storable("forecast.Correction")
class BiasCorrection:
    """The share of quitters before and after the correction, and the data of the report's figure."""

    natural: float
    chosen: float
    ratios: dict[str, dict[str, list[float]]]  # by feature, by share of quitters and by bin


def target_features(
    timeline: AnyTimeline, end: int, horizon_days: int, listed: EditorList, rng: np.random.Generator
) -> np.ndarray:
    """Compute the features (columns x editors) of the editors to be forecast, or of a sample of them."""
    active = np.concatenate([shard.first_editor + active_editors(shard, end) for shard in timeline.shards()])
    chosen = active[choose_editors(each_name(timeline), active, listed).rows]
    shards = by_shard(timeline, subsample(chosen, STATISTICS_ROWS, rng))
    return np.hstack([samples_of(shard, own, end, horizon_days).features for shard, _, own in shards])


def fit_correction(
    timeline: AnyTimeline,
    index: SampleIndex,
    source: SampleSource,
    target: np.ndarray,
    share: float | Literal["auto"],
    rng: np.random.Generator,
) -> BiasCorrection:
    """Decide the share of quitters to train on. With "auto", it is the best match to `target`'s features."""
    ids = _stratified_ids(index, STATISTICS_ROWS // 2, STATISTICS_ROWS // 2, rng)
    blocks = list(index.samples(ids, timeline.shards(), source))
    training = np.hstack([samples.features for samples in blocks])
    is_quitter = np.concatenate([samples.future == 0 for samples in blocks])
    natural = index.quitters / (index.quitters + index.stayers)
    if share == "auto":
        share = _matching_share(training, is_quitter, target) or natural
    log.info("quitters: %.0f%% of the samples, corrected to %.0f%%", 100 * natural, 100 * share)
    return BiasCorrection(natural, share, _density_ratios(training, is_quitter, target, natural, share))


def resample_classes(index: SampleIndex, share: float, max_size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw sample ids of which `share` are quitters, by undersampling the class that is in excess."""
    total = round(min(index.quitters / share, index.stayers / (1 - share), max_size))
    quitters = round(total * share)
    return _stratified_ids(index, max(1, quitters), max(1, total - quitters), rng)


def _stratified_ids(index: SampleIndex, quitters: int, stayers: int, rng: np.random.Generator) -> np.ndarray:
    quitter_ids = random_subset(index.quitters, quitters, rng)
    return np.append(quitter_ids, index.quitters + random_subset(index.stayers, stayers, rng))


def _ecdf(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), points, side="right") / len(values)


def _matching_share(training: np.ndarray, is_quitter: np.ndarray, target: np.ndarray) -> float | None:
    """Find the share of quitters that brings the features' distribution functions nearest to `target`'s.

    The mixture's distribution function is linear in the share, so least squares gives it directly.
    Returns None if quitters look just like stayers.
    """
    numerator = denominator = 0.0
    for values, target_values in zip(training[:PUBLISHED_COUNT], target, strict=False):
        points = np.unique(np.quantile(target_values, np.linspace(0, 1, _QUANTILES)))
        stayers = _ecdf(values[~is_quitter], points)
        direction = _ecdf(values[is_quitter], points) - stayers
        numerator += direction @ (_ecdf(target_values, points) - stayers)
        denominator += direction @ direction
    return float(np.clip(numerator / denominator, 0.01, 0.99)) if denominator else None


def _density_ratios(
    training: np.ndarray, is_quitter: np.ndarray, target: np.ndarray, natural: float, chosen: float
) -> dict[str, dict[str, list[float]]]:
    """Compute Herring's figure: for each bin of a feature, its share of `target` over that of `training`."""
    shares = {"uncorrected": natural, **{f"{share:.0%} quitters": share for share in _FIGURE_SHARES}}
    shares[f"chosen: {chosen:.0%}"] = chosen
    figures = {}
    for column, title in _FIGURE_FEATURES.items():
        values, target_values = training[POSITION[column]], target[POSITION[column]]
        edges = np.unique(np.append(np.quantile(target_values, np.linspace(0.1, 0.9, 9)), np.inf))
        quitters, stayers, listed = (
            np.diff(_ecdf(group, edges), prepend=0)
            for group in (values[is_quitter], values[~is_quitter], target_values)
        )
        seen = quitters + stayers > 0
        figures[title] = {
            name: (listed[seen] / (share * quitters + (1 - share) * stayers)[seen]).round(4).tolist()
            for name, share in shares.items()
        }
    return figures
