"""The published decision rule: give the labels that score above a share of the document's top score."""

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import log_odds, sigmoid
from wikicast.stats.logistic import fit_logistic
from wikicast.tagging.matrices import Matrix, lookup
from wikicast.tagging.ranked import Ranked

# Vote shares are often exactly 0 or 1, so their log odds need more smoothing than usual.
_SMOOTHING = 0.05


@storable("NearTop")
class RelativeThreshold:
    """A threshold relative to the top score. Platt scaling turns vote shares into probabilities."""

    share: float
    curve: np.ndarray  # the slope and intercept of the scaling

    def choose(self, ranked: Ranked) -> np.ndarray:
        """Mask the labels that become tags."""
        return ranked.near_top(self.share)

    def probabilities(self, ranked: Ranked) -> np.ndarray:
        """Calibrate the vote shares."""
        slope, intercept = self.curve
        return sigmoid(slope * log_odds(ranked.scores, _SMOOTHING) + intercept) * (ranked.scores > 0)


def fit_relative_threshold(ranked: Ranked, truth: Matrix, share: float) -> RelativeThreshold:
    """Fit the Platt scaling on held-out vote shares. The threshold's `share` is given."""
    voted = ranked.scores > 0
    features = np.column_stack([log_odds(ranked.scores[voted], _SMOOTHING), np.ones(voted.sum())])
    correct = lookup(truth, ranked.labels)[voted] > 0
    slope, intercept = fit_logistic(features, correct, np.array([1.0, 0.0]), 1).coefficients
    return RelativeThreshold(share, np.array([max(slope, 0), intercept]))
