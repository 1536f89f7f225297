"""The last step of the stack: spline calibration (Lucena, 2018), a rising piecewise linear map of logits."""

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.logistic import fit_logistic

_KNOTS = np.array([-12.0, -2, 0, 1, 2, 12])
_PRIOR_STRENGTH, _MIN_SLOPE = 10.0, 0.1
# The stack learns from members that saw only a fold's documents, and members that saw them all are bolder.
# On validation data, logits were too high by about this much times the log of the ratio of the two numbers.
_REFIT_BIAS = 0.45
# The multiple of that bias at each knot. It is slight in probability for the surest tags of whole records,
# whose acceptance threshold has a margin that covers it.
WHOLE_RECORD_BIAS, TITLE_BIAS = np.array([0, 0, 0.6, 1.2, 0, 0]), np.array([0, 0, 0.6, 1.2, 1.3, 1.3])


@storable("SplineCalibration")
class SplineCalibration:
    """Maps a logit to a calibrated one, by linear interpolation between knots."""

    knots: np.ndarray
    values: np.ndarray  # for members that were trained on a fold
    refit_values: np.ndarray  # for members that were trained on all the documents

    def apply(self, logits: np.ndarray, *, refitted: bool) -> np.ndarray:
        """Calibrate logits, which come from `refitted` members or from those of a fold."""
        return np.interp(logits, self.knots, self.refit_values if refitted else self.values)


def fit_calibration(
    logits: np.ndarray, correct: np.ndarray, refit_ratio: float, bias_shares: np.ndarray
) -> SplineCalibration:
    """Fit the slopes to cross-validated logits, with a prior that changes nothing.

    `refit_ratio` is how many times more documents the final members learn from than those of a fold.
    """
    plausible = logits > _KNOTS[1]
    widths = np.diff(_KNOTS[1:])
    segments = np.clip(logits[plausible, None] - _KNOTS[1:-1], 0, widths)
    rows = np.column_stack([np.full(len(segments), _KNOTS[1]), segments])
    start, *slopes = fit_logistic(
        rows, correct[plausible], np.ones(rows.shape[1]), _PRIOR_STRENGTH
    ).coefficients
    values = np.append(_KNOTS[0], np.cumsum([start * _KNOTS[1], *(slopes * widths)]))
    refit_values = values - _REFIT_BIAS * np.log(refit_ratio) * bias_shares
    return SplineCalibration(_KNOTS, _rising(values), _rising(refit_values))


def _rising(values: np.ndarray) -> np.ndarray:
    """Raise values until every slope is positive, so that calibration never changes a ranking."""
    return np.maximum.accumulate(values - _MIN_SLOPE * _KNOTS) + _MIN_SLOPE * _KNOTS
