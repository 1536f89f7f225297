"""The training matrix, which every member's job maps into memory."""

from functools import cached_property

import numpy as np

from wikicast.forecast.features.correction import Correction
from wikicast.forecast.features.encoding import Encoder, Inputs
from wikicast.forecast.methods import METHODS, Method
from wikicast.io.packed import Packed
from wikicast.io.storage import Mapped, storable


@storable("forecast.TreeRows")
class TreeRows:
    """What trees read of the samples."""

    bins: Packed
    target: np.ndarray
    level: np.ndarray
    editor: np.ndarray


@storable("forecast.TrainingMatrix")
class TrainingMatrix(Inputs, Mapped):
    """The samples that members are judged on. Trees may grow on more: `all_rows`, which include these."""

    method_name: str
    cutoff: int  # of this fit: a backtest's is before the timeline's
    horizon_days: int
    encoder: Encoder
    future: np.ndarray
    target: np.ndarray  # log1p(future)
    offset: np.ndarray  # 0 is the latest
    editor: np.ndarray  # numbered from 0, in random order
    editors: int
    correction: Correction | None
    all_rows: TreeRows | None

    @property
    def samples(self) -> int:
        return len((self.all_rows or self).target)

    @cached_property
    def all_bins(self) -> np.ndarray:
        """In memory: NumPy asks for large pages, on which trees grow faster than on a mapped file."""
        return self.all_rows.bins.unpacked() if self.all_rows else np.require(self.bins, requirements="O")

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    @property
    def has_prior(self) -> bool:
        return self.encoder.prior is not None

    def recency(self, half_life: float) -> np.ndarray:
        """Each row's weight, which halves every `half_life` offsets."""
        return np.exp2(self.offset / -half_life).astype(np.float32)
