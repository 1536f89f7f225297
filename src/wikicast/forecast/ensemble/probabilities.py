"""From a point forecast to a distribution: the chances of any edit and of a drop, an interval and a mean.

An editor is active with a logistic chance; an active editor's edits beyond the first are negative binomial.
The coefficients have a row each for that chance, the negative binomial's log mean and log shape, and the log
mean of a Poisson regression, which unlike the other makes totals add up.
"""

import numpy as np
from scipy import special

from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.stats.links import sigmoid

COVERAGE = 0.8
DROP_SHARE = 0.25
DROP_CURVE = np.array([0.3, -0.2])  # of `drop_terms`; benchmarks/contacts.py checks it
LOG_LIMIT = 16  # keeps exp finite
_CONTEXT = [NAMES.index(name) for name in ("active_days_365d", "days_since_edit_1", "horizon")]


def terms_of(log_edits: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    log_edits = np.maximum(log_edits, 0)
    own = [np.ones(len(log_edits)), np.log(log_edits + 0.01), log_edits]
    return np.vstack([*own, smooth[_CONTEXT]], dtype=np.float64)


def drop_terms(edits: np.ndarray, previous: np.ndarray, log_active_days: np.ndarray) -> np.ndarray:
    """How far the line of a drop lies above the forecast, which is surer for editors seen on more days.

    The negative binomial is fitted mostly to quiet editors, and its tail overstates a busy one's risk.
    """
    shortfall = np.log1p(np.floor(DROP_SHARE * previous)) - np.log1p(edits)
    return np.array([log_active_days * shortfall, log_active_days])


def regular_edits(horizon_days: int) -> int:
    """What a regular makes at least: an edit a month."""
    return max(2, round(horizon_days / 30))


def negative_binomial_cdf(count: np.ndarray | int, shape: np.ndarray, success: np.ndarray) -> np.ndarray:
    # scipy.stats has this and the next, but takes longer to import than a whole forecast does.
    return np.where(count >= 0, special.betainc(shape, np.maximum(count, 0) + 1, success), 0)


def negative_binomial_quantile(level: np.ndarray, shape: np.ndarray, success: np.ndarray) -> np.ndarray:
    count, searched = np.zeros(len(level)), level > success**shape
    count[searched] = np.round(special.nbdtrik(level[searched], shape[searched], success[searched]))
    return count + (negative_binomial_cdf(count, shape, success) < level)


def answers(
    coefficients: np.ndarray,
    log_edits: np.ndarray,
    smooth: np.ndarray,
    previous: np.ndarray,
    horizon_days: int,
) -> dict[str, np.ndarray]:
    """The columns of forecast.csv, and `p_regular`. `previous` holds the edits of the last horizon."""
    logs = np.clip(coefficients @ terms_of(log_edits, smooth), -LOG_LIMIT, LOG_LIMIT)
    edits, active = np.expm1(np.maximum(log_edits, 0), dtype=np.float64), sigmoid(logs[0])
    shape, success = np.exp(logs[2]), sigmoid(logs[2] - logs[1])

    def quantile(level: np.ndarray | float) -> np.ndarray:
        among_active = (level - (1 - active)) / active
        return np.where(among_active > 0, 1 + negative_binomial_quantile(among_active, shape, success), 0)

    def fewer_than(count: np.ndarray | int) -> np.ndarray:
        return (count > 0) * (1 - active + active * negative_binomial_cdf(count - 2, shape, success))

    # Counts are whole, so the lower end often cuts off less than its tenth; the upper end cuts off the rest.
    low = quantile((1 - COVERAGE) / 2)
    high = quantile(fewer_than(low) + COVERAGE)
    fades = sigmoid(DROP_CURVE @ drop_terms(edits, previous, smooth[NAMES.index("active_days_365d")]))
    line, regular = np.floor(DROP_SHARE * previous), regular_edits(horizon_days)
    drop = 1 - active + active * fades * (line >= 1)
    # These two chances come from different curves, and must not contradict each other.
    least, most = np.where(line >= regular - 1, 1 - drop, 0), np.where(line < regular, 1 - drop, 1)
    return {
        "edits": edits,
        "p_active": active,
        "edits_low": np.minimum(low, np.floor(edits)).astype(np.int64),
        "edits_high": np.maximum(high, np.ceil(edits)).astype(np.int64),
        "mean_edits": np.maximum(active * (1 + np.exp(logs[3])), edits),
        "p_drop": drop,
        "p_regular": np.clip(1 - fewer_than(regular), least, most),
    }
