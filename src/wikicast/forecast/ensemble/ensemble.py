"""The weighed members and their calibration: all that is learnt."""

import numpy as np

from wikicast.forecast.ensemble.probabilities import answers
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.encoding import EDGES, Encoder, Inputs
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.models.base import Member
from wikicast.io.storage import storable


@storable("forecast.Ensemble")
class Ensemble:
    encoder: Encoder
    members: list[Member]  # none, if there was nothing to learn from
    weights: np.ndarray
    calibration: np.ndarray

    def log_edits(self, inputs: Inputs) -> np.ndarray:
        total = np.zeros(len(inputs))
        for member, weight in zip(self.members, self.weights, strict=True):
            total += weight * member.predictor.predict(inputs)
        return total

    def forecast(self, samples: Samples, inputs: Inputs | None = None) -> dict[str, np.ndarray]:
        """The numeric columns of forecast.csv, and `p_regular`. `inputs` spare encoding the samples again."""
        inputs = self.encoder.encode(samples) if inputs is None else inputs
        return answers(
            self.calibration, self.log_edits(inputs), inputs.smooth, samples.previous, samples.horizon_days
        )

    def is_sound(self) -> bool:
        """Whether the parts fit together."""
        columns = self.encoder.columns
        return (
            set(columns) <= set(POSITION)
            and (self.encoder.edges.shape, self.encoder.edges.dtype) == ((len(columns), EDGES), float)
            and self.weights.shape == (len(self.members),)
            and (self.encoder.prior is None or self.encoder.prior.is_sound())
            and all(member.predictor.is_sound(len(columns)) for member in self.members)
        )
