"""The fitted ensemble: its feature encoder, members, weights and calibration."""

import numpy as np

from wikicast.forecast.ensemble.probabilities import predictive_distribution
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.encoding import EDGES, EncodedSamples, FeatureEncoder
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.models.base import EnsembleMember
from wikicast.io.storage import storable


@storable("forecast.Ensemble")
class ForecastEnsemble:
    """A weighted mean of base models, with the coefficients that turn it into a predictive distribution."""

    encoder: FeatureEncoder
    members: list[EnsembleMember]  # empty if there was nothing to learn from
    weights: np.ndarray
    calibration: np.ndarray  # see `probabilities.py`

    def log_edits(self, inputs: EncodedSamples) -> np.ndarray:
        """Predict log1p(edits) for each row."""
        total = np.zeros(len(inputs))
        for member, weight in zip(self.members, self.weights, strict=True):
            total += weight * member.predictor.predict(inputs)
        return total

    def forecast(self, samples: Samples, inputs: EncodedSamples | None = None) -> dict[str, np.ndarray]:
        """Compute the numeric columns of forecast.csv, and `p_regular`.

        Pass `inputs` if the samples have been encoded already.
        """
        inputs = self.encoder.encode(samples) if inputs is None else inputs
        return predictive_distribution(
            self.calibration,
            log_edits=self.log_edits(inputs),
            log_features=inputs.log_features,
            previous=samples.previous,
            horizon_days=samples.horizon_days,
        )

    def is_valid(self) -> bool:
        """Check that the parts of a loaded ensemble fit together."""
        columns = self.encoder.columns
        return (
            set(columns) <= set(POSITION)
            and (self.encoder.edges.shape, self.encoder.edges.dtype) == ((len(columns), EDGES), float)
            and self.weights.shape == (len(self.members),)
            and (self.encoder.prior is None or self.encoder.prior.is_valid())
            and all(member.predictor.is_valid(len(columns)) for member in self.members)
        )
