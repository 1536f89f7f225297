"""The training matrix, which every training job maps into memory."""

from functools import cached_property

import numpy as np

from wikicast.forecast.features.encoding import EncodedSamples, FeatureEncoder
from wikicast.forecast.herring.bias_correction import BiasCorrection
from wikicast.forecast.methods import METHODS, ForecastMethod
from wikicast.io.packed import Packed
from wikicast.io.storage import Mapped, storable


@storable("forecast.TreeRows")
class TreeRows:
    """All the training samples of a large fit, with only the fields that trees need."""

    bins: Packed
    target: np.ndarray
    prior_forecast: np.ndarray
    editor: np.ndarray


@storable("forecast.TrainingMatrix")
class TrainingMatrix(EncodedSamples, Mapped):
    """The encoded training samples of one fit, with their targets.

    In a large fit these are a random subset, and trees are grown on all the samples, in `all_rows`.
    """

    method_name: str
    cutoff: int  # of this fit: a backtest's is before the timeline's
    horizon_days: int
    encoder: FeatureEncoder
    future: np.ndarray  # edits in the horizon
    target: np.ndarray  # log1p(future)
    offset: np.ndarray  # 0 is the latest
    editor: np.ndarray  # numbered from 0, in random order
    editors: int
    correction: BiasCorrection | None
    all_rows: TreeRows | None

    @property
    def samples(self) -> int:
        """The number of training samples, including those that only trees see."""
        return len((self.all_rows or self).target)

    @cached_property
    def all_bins(self) -> np.ndarray:
        """The bins of all samples, copied to memory, where huge pages let trees grow faster."""
        return self.all_rows.bins.unpacked() if self.all_rows else np.require(self.bins, requirements="O")

    @property
    def method(self) -> ForecastMethod:
        """The forecast method that the matrix was built for."""
        return METHODS[self.method_name]

    @property
    def has_prior(self) -> bool:
        """Whether the models start from a prior's forecast."""
        return self.encoder.prior is not None

    def recency_weights(self, half_life: float) -> np.ndarray:
        """Compute sample weights that halve every `half_life` offsets."""
        return np.exp2(self.offset / -half_life).astype(np.float32)
