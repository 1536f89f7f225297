"""The log-scale features that the prior, the softplus regressions and the calibration use."""

import numpy as np

from wikicast.forecast.features.definition import ADDED, POSITION
from wikicast.forecast.features.samples import ACTIVE_DAYS, Samples

_MAX_DAYS_AGO = 3000  # "never" counts as this long ago
_FEATURES = (
    *(f"log_edits_{days}d" for days in (1, 7, 28, 112, 365, 3650)),
    *(f"decayed_edits_{days}d" for days in (4, 16, 64, 256)),
    "age_days",
    *(f"days_since_edit_{rank}" for rank in (1, 2, 5, 16)),
    # Saved models read exactly these, so a family that is added later stays out.
    *(column for family in ADDED[:4] for column in family.columns),
)
LOG_FEATURES = (*_FEATURES, "horizon", "days_observed")
_IS_LOG = np.array([name.startswith("log_edits_") and "_by_" not in name for name in _FEATURES])
_CEILING = np.array([_MAX_DAYS_AGO if name.startswith("days_since") else np.inf for name in _FEATURES], "f4")


def log_scale(samples: Samples) -> np.ndarray:
    """Compute the log-scale features, as LOG_FEATURES x editors in float32."""
    values = np.minimum([samples.features[POSITION[name]] for name in _FEATURES], _CEILING[:, None])
    # NumPy's float32 logs and powers round differently on each type of CPU, which would reorder the matrix.
    values[~_IS_LOG] = np.log1p(values[~_IS_LOG], dtype=np.float64)
    # In a history shorter than a year, a veteran looks as young as a newcomer. The prior needs to know.
    context = np.log([samples.horizon_days / 153, (np.clip(samples.days_observed, 0, ACTIVE_DAYS) + 1) / 366])
    return np.vstack([values, np.repeat(context[:, None], values.shape[1], axis=1)], dtype=np.float32)
