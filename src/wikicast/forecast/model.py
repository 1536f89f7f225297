"""The saved forecast model."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.combine.ensemble import Ensemble
from wikicast.forecast.features.encoding import Encoder
from wikicast.forecast.members.base import Member
from wikicast.forecast.members.forest import BinnedForest
from wikicast.forecast.members.smooth import Softplus
from wikicast.forecast.prior.network import Prior
from wikicast.io import storage
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.model_folder import check_model, saving_model

KIND = "forecast"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Model:
    ensemble: Ensemble
    method: str
    horizon_days: int
    cutoff: str
    samples: int
    needs: list[str]  # the optional columns of the edit table that it learnt from
    reading: dict[str, Any]  # the history settings that decided which edits count

    @property
    def simulated(self) -> bool:
        return self.reading["simulated"]

    def labels(self) -> dict[str, str | int]:
        """What its scores are filed under."""
        return {"simulated": self.simulated, "method": self.method, "horizon_days": self.horizon_days}

    def save(self, folder: StrPath) -> None:
        with saving_model(folder, KIND, FORMAT_VERSION) as draft:
            storage.save(draft / "ensemble.npz", self.ensemble)
            write_json(
                draft / "about.json", {key: value for key, value in vars(self).items() if key != "ensemble"}
            )

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        version, root = check_model(folder, KIND, FORMAT_VERSION), Path(folder)
        with suppress(ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile):
            ensemble = _read_format_1(root) if version == 1 else storage.load(root / "ensemble.npz")
            if ensemble.is_sound():
                return cls(ensemble, **read_json(root / "about.json"))
        raise WikicastError(f"{folder}: the model is damaged; train it again")


def _read_format_1(folder: Path) -> Ensemble:
    members = []
    with np.load(folder / "members.npz") as arrays:
        for number, entry in enumerate(read_json(folder / "members.json")):
            form: Any = {"Forest": BinnedForest, "Softplus": Softplus}[entry.pop("form")]
            predictor = form(*(arrays[f"{number}.{field.name}"] for field in fields(form)))
            members.append(Member(**entry, predictor=predictor))
    prior = Prior.load(folder / "prior.json") if (folder / "prior.json").exists() else None
    with np.load(folder / "ensemble.npz") as arrays:
        encoder = Encoder(arrays["columns"].tolist(), arrays["edges"], prior)
        return Ensemble(encoder, members, arrays["weights"], arrays["calibration"])
