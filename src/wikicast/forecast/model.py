"""The saved forecast model."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.ensemble.ensemble import Ensemble
from wikicast.forecast.features.encoding import Encoder
from wikicast.forecast.models.base import Member
from wikicast.forecast.models.forest import BinnedForest
from wikicast.forecast.models.smooth import Softplus
from wikicast.forecast.prior.network import Prior
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.settings import parse_moment
from wikicast.io import storage
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.model_folder import check_model, saving_model

KIND = "forecast"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class ForecastModel:
    ensemble: Ensemble
    method: str
    horizon_days: int
    cutoff: str
    first_edit: str
    mark: str | None  # to know its own history by; format 1 has none
    samples: int
    needs: list[str]  # the optional columns of the edit table that it learnt from
    reading: dict[str, Any]  # the history settings that decided which edits count

    @property
    def simulated(self) -> bool:
        return self.reading["simulated"]

    def new_to(self, timeline: AnyTimeline) -> Self | None:
        """This model, with a network of its prior that never saw that history. None if they all did."""
        encoder = self.ensemble.encoder
        if encoder.prior and not (encoder := replace(encoder, prior=encoder.prior.new_to(timeline))).prior:
            return None
        return replace(self, ensemble=replace(self.ensemble, encoder=encoder))

    def save(self, folder: StrPath) -> None:
        with saving_model(folder, KIND, FORMAT_VERSION) as draft:
            storage.save(draft / "ensemble.npz", self.ensemble)
            write_json(
                draft / "about.json", {key: value for key, value in vars(self).items() if key != "ensemble"}
            )

    @staticmethod
    def load(folder: StrPath) -> "ForecastModel":
        version, root = check_model(folder, KIND, FORMAT_VERSION), Path(folder)
        with suppress(ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile):
            about = read_json(root / "about.json")
            model = (
                _format_1(root, about)
                if version == 1
                else ForecastModel(storage.load(root / "ensemble.npz"), **about)
            )
            if model.ensemble.is_sound():
                return model
        raise WikicastError(f"{folder}: the model is damaged; train it again")


def _format_1(folder: Path, about: dict[str, Any]) -> ForecastModel:
    members = []
    with np.load(folder / "members.npz") as arrays:
        for number, entry in enumerate(read_json(folder / "members.json")):
            form: Any = {"Forest": BinnedForest, "Softplus": Softplus}[entry.pop("form")]
            predictor = form(*(arrays[f"{number}.{field.name}"] for field in fields(form)))
            members.append(Member(**entry, predictor=predictor))
    prior = Prior.load(folder / "prior.json") if (folder / "prior.json").exists() else None
    with np.load(folder / "ensemble.npz") as arrays:
        encoder = Encoder(arrays["columns"].tolist(), arrays["edges"], prior)
        ensemble = Ensemble(encoder, members, arrays["weights"], arrays["calibration"])
    # The history was at least as old as the oldest editor in the bins, a horizon before the cutoff.
    ages = encoder.edges[np.isin(encoder.columns, "age_days")]
    days = ages[np.isfinite(ages)].max(initial=0) + about["horizon_days"] * bool(about["samples"])
    first = parse_moment(about["cutoff"]) - timedelta(days=days)
    return ForecastModel(ensemble, **about, first_edit=iso(int(first.timestamp())), mark=None)
