"""The weighed members and their calibration: all that is learnt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from wikicast.forecast.combine.calibration import answers
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.encoding import EDGES, Encoder, Inputs
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.members import Member, load_members, save_members
from wikicast.forecast.prior.network import Prior


@dataclass(frozen=True)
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

    def forecast(self, samples: Samples, rows: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """The numeric columns of forecast.csv."""
        inputs = self.encoder.encode(samples, rows)
        return answers(self.calibration, self.log_edits(inputs), inputs.smooth)

    def write(self, folder: Path) -> None:
        save_members(folder, self.members)
        np.savez_compressed(
            folder / "ensemble.npz",
            allow_pickle=False,
            columns=np.array(self.encoder.columns, dtype=str),
            edges=self.encoder.edges,
            weights=self.weights,
            calibration=self.calibration,
        )
        if self.encoder.prior:
            self.encoder.prior.save(folder / "prior.json")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises ValueError if the parts do not fit together."""
        prior = Prior.load(folder / "prior.json") if (folder / "prior.json").exists() else None
        with np.load(folder / "ensemble.npz") as arrays:
            encoder = Encoder(tuple(arrays["columns"].tolist()), arrays["edges"].astype(float), prior)
            ensemble = cls(encoder, load_members(folder), arrays["weights"], arrays["calibration"])
        if not (
            set(encoder.columns) <= set(POSITION)
            and encoder.edges.shape == (len(encoder.columns), EDGES)
            and ensemble.weights.shape == (len(ensemble.members),)
            and all(member.predictor.is_sound(len(encoder.columns)) for member in ensemble.members)
        ):
            raise ValueError("the arrays do not fit together")
        return ensemble
