"""The predictive distribution of an editor's edits, as a hurdle model on the point forecast.

An editor is active with a logistic probability, and an active editor's edits beyond the first are negative
binomial. The coefficients have four rows: the logit of being active, the negative binomial's log mean and log
shape, and the log mean of a Poisson regression. That last gives `mean_edits`, because a Poisson fit matches
the sum of the counts that it was fitted to.
"""

import numpy as np
from scipy import special

from wikicast.forecast.features.log_features import LOG_FEATURES
from wikicast.stats.links import sigmoid

COVERAGE = 0.8
DROP_SHARE = 0.25  # a drop is at most this share of the edits of the last horizon
DROP_CURVE = np.array(
    [0.3, -0.2]
)  # logistic coefficients of `drop_terms`; benchmarks/contacts.py checks them
LOG_LIMIT = 16  # keeps exp finite
_COVARIATES = [LOG_FEATURES.index(name) for name in ("active_days_365d", "days_since_edit_1", "horizon")]


def design_matrix(log_edits: np.ndarray, log_features: np.ndarray) -> np.ndarray:
    """Build the hurdle model's terms x rows: an intercept, the forecast on two scales, and covariates."""
    log_edits = np.maximum(log_edits, 0)
    forecast_terms = [np.ones(len(log_edits)), np.log(log_edits + 0.01), log_edits]
    return np.vstack([*forecast_terms, log_features[_COVARIATES]], dtype=np.float64)


def drop_terms(edits: np.ndarray, previous: np.ndarray, log_active_days: np.ndarray) -> np.ndarray:
    """Build the terms x rows of the logistic model for an active editor's drop.

    They measure how far the drop threshold lies above the forecast, which is surer for editors with more
    active days. The negative binomial is fitted mostly to quiet editors, and overstates a busy one's risk.
    """
    shortfall = np.log1p(np.floor(DROP_SHARE * previous)) - np.log1p(edits)
    return np.array([log_active_days * shortfall, log_active_days])


def regular_edits(horizon_days: int) -> int:
    """Return the edits in the horizon that `p_regular` is the probability of: one a month, and at least 2."""
    return max(2, round(horizon_days / 30))


def negative_binomial_cdf(count: np.ndarray | int, shape: np.ndarray, success: np.ndarray) -> np.ndarray:
    """Compute `scipy.stats.nbinom.cdf`. Importing scipy.stats would take longer than a whole forecast."""
    return np.where(count >= 0, special.betainc(shape, np.maximum(count, 0) + 1, success), 0)


def negative_binomial_quantile(level: np.ndarray, shape: np.ndarray, success: np.ndarray) -> np.ndarray:
    """Compute `scipy.stats.nbinom.ppf`, also without importing scipy.stats."""
    count, searched = np.zeros(len(level)), level > success**shape
    count[searched] = np.round(special.nbdtrik(level[searched], shape[searched], success[searched]))
    return count + (negative_binomial_cdf(count, shape, success) < level)


def predictive_distribution(
    coefficients: np.ndarray,
    log_edits: np.ndarray,
    log_features: np.ndarray,
    previous: np.ndarray,
    horizon_days: int,
) -> dict[str, np.ndarray]:
    """Summarise each editor's distribution as the numeric columns of forecast.csv, and `p_regular`.

    `log_edits` is the point forecast of log1p(edits), and `previous` the edits of the last horizon.
    """
    linear = np.clip(coefficients @ design_matrix(log_edits, log_features), -LOG_LIMIT, LOG_LIMIT)
    active_logit, log_mean, log_shape, poisson_log_mean = linear
    edits, p_active = np.expm1(np.maximum(log_edits, 0), dtype=np.float64), sigmoid(active_logit)
    shape, success = np.exp(log_shape), sigmoid(log_shape - log_mean)

    def quantile(level: np.ndarray | float) -> np.ndarray:
        among_active = (level - (1 - p_active)) / p_active
        return np.where(among_active > 0, 1 + negative_binomial_quantile(among_active, shape, success), 0)

    def p_fewer_than(count: np.ndarray | int) -> np.ndarray:
        return (count > 0) * (1 - p_active + p_active * negative_binomial_cdf(count - 2, shape, success))

    # Counts are whole, so the lower end often cuts off less than its tenth; the upper end cuts off the rest.
    low = quantile((1 - COVERAGE) / 2)
    high = quantile(p_fewer_than(low) + COVERAGE)

    log_active_days = log_features[LOG_FEATURES.index("active_days_365d")]
    p_drop_if_active = sigmoid(DROP_CURVE @ drop_terms(edits, previous, log_active_days))
    drop_threshold, regular = np.floor(DROP_SHARE * previous), regular_edits(horizon_days)
    p_drop = 1 - p_active + p_active * p_drop_if_active * (drop_threshold >= 1)
    # `p_drop` and `p_regular` come from different models, and must not contradict each other.
    min_p_regular = np.where(drop_threshold >= regular - 1, 1 - p_drop, 0)
    max_p_regular = np.where(drop_threshold < regular, 1 - p_drop, 1)
    return {
        "edits": edits,
        "p_active": p_active,
        "edits_low": np.minimum(low, np.floor(edits)).astype(np.int64),
        "edits_high": np.maximum(high, np.ceil(edits)).astype(np.int64),
        "mean_edits": np.maximum(p_active * (1 + np.exp(poisson_log_mean)), edits),
        "p_drop": p_drop,
        "p_regular": np.clip(1 - p_fewer_than(regular), min_p_regular, max_p_regular),
    }
