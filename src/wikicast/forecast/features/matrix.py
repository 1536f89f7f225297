"""The training matrix, which every member's job maps into memory."""

import numpy as np

from wikicast.forecast.features.correction import Correction
from wikicast.forecast.features.encoding import Encoder, Inputs
from wikicast.forecast.methods import METHODS, Method
from wikicast.io.storage import Mapped, storable


@storable("forecast.TrainingMatrix")
class TrainingMatrix(Inputs, Mapped):
    method_name: str
    cutoff: int  # of this fit: a backtest's is before the timeline's
    horizon_days: int
    encoder: Encoder
    future: np.ndarray
    target: np.ndarray  # log1p(future)
    offset: np.ndarray  # 0 is the latest
    editor: np.ndarray  # numbered from 0, in random order
    correction: Correction | None

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    @property
    def has_prior(self) -> bool:
        return self.encoder.prior is not None

    def recency(self, half_life: float) -> np.ndarray:
        """Each row's weight, which halves every `half_life` offsets."""
        return np.exp2(self.offset / -half_life).astype(np.float32)
