"""Herring's sample-bias correction: change the share of quitters among the training samples."""

import numpy as np

from wikicast.forecast.features.definition import POSITION, PUBLISHED_COUNT
from wikicast.io.storage import storable

_CUTS = 30
_FIGURE_FEATURES = {"decayed_edits_128d": "recent edits", "log_edits_3650d": "total edits"}
_FIGURE_SHARES = (0.25, 0.5, 0.75)


@storable("forecast.Correction")
class Correction:
    natural: float  # the share of quitters
    chosen: float
    ratios: dict[str, dict[str, list[float]]]  # by feature, by share and by bin


def _cumulative(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), cuts, side="right") / len(values)


def matching_share(training: np.ndarray, quit: np.ndarray, wanted: np.ndarray) -> float | None:
    """The share of quitters that brings the features' distributions (columns x rows) nearest to `wanted`'s.

    The mixture's distribution function is linear in the share, so least squares gives it directly.
    None if quitters look just like stayers.
    """
    along = across = 0.0
    for known, target in zip(training[:PUBLISHED_COUNT], wanted, strict=False):
        cuts = np.unique(np.quantile(target, np.linspace(0, 1, _CUTS)))
        stayers = _cumulative(known[~quit], cuts)
        direction = _cumulative(known[quit], cuts) - stayers
        along += direction @ (_cumulative(target, cuts) - stayers)
        across += direction @ direction
    return float(np.clip(along / across, 0.01, 0.99)) if across else None


def distribution_ratios(
    training: np.ndarray, quit: np.ndarray, wanted: np.ndarray, natural: float, chosen: float
) -> dict[str, dict[str, list[float]]]:
    """Herring's figure: per bin of a feature, its share of `wanted` over its share of `training`."""
    shares = {"uncorrected": natural, **{f"{share:.0%} quitters": share for share in _FIGURE_SHARES}}
    shares[f"chosen: {chosen:.0%}"] = chosen
    figures = {}
    for column, title in _FIGURE_FEATURES.items():
        known, target = training[POSITION[column]], wanted[POSITION[column]]
        cuts = np.unique(np.append(np.quantile(target, np.linspace(0.1, 0.9, 9)), np.inf))
        quitters, stayers, listed = (
            np.diff(_cumulative(values, cuts), prepend=0) for values in (known[quit], known[~quit], target)
        )
        seen = quitters + stayers > 0
        figures[title] = {
            name: (listed[seen] / (share * quitters + (1 - share) * stayers)[seen]).round(4).tolist()
            for name, share in shares.items()
        }
    return figures
