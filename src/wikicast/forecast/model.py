"""The trained forecast model, and its saved form."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.ensemble.ensemble import ForecastEnsemble
from wikicast.forecast.features.encoding import FeatureEncoder
from wikicast.forecast.models.base import EnsembleMember
from wikicast.forecast.models.forest import BinnedForest
from wikicast.forecast.models.registry import import_predictors
from wikicast.forecast.models.softplus import SoftplusRegression
from wikicast.forecast.prior.network import Prior
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.settings import parse_moment
from wikicast.io import storage
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.model_folder import check_model, saving_model

KIND = "forecast"
FORMAT_VERSION = 2
# The fields that about.json holds under another key.
_STORED_AS = {"fingerprint": "mark", "required_columns": "needs", "history_settings": "reading"}


@dataclass(frozen=True)
class ForecastModel:
    """A fitted ensemble, with metadata about the history that it was trained on."""

    ensemble: ForecastEnsemble
    method: str
    horizon_days: int
    cutoff: str  # ISO 8601
    first_edit: str  # ISO 8601
    fingerprint: str | None  # recognises the training history; format 1 has none
    samples: int
    required_columns: list[str]  # the optional columns of the edit table that it learnt from
    history_settings: dict[str, Any]  # the settings that decided which edits count

    @property
    def simulated(self) -> bool:
        """Whether the training history was simulated."""
        return self.history_settings["simulated"]

    def held_out_from(self, timeline: AnyTimeline) -> Self | None:
        """Switch the prior to a network that was not trained on this history. Returns None if all were."""
        encoder = self.ensemble.encoder
        if not encoder.prior:
            return self
        if not (prior := encoder.prior.held_out_from(timeline)):
            return None
        return replace(self, ensemble=replace(self.ensemble, encoder=replace(encoder, prior=prior)))

    def save(self, folder: StrPath) -> None:
        """Write the model to a folder, replacing an earlier model there."""
        metadata = {key: getattr(self, name) for name, key in _metadata_keys().items()}
        with saving_model(folder, KIND, FORMAT_VERSION) as draft:
            storage.save(draft / "ensemble.npz", self.ensemble)
            write_json(draft / "about.json", metadata)

    @staticmethod
    def load(folder: StrPath) -> "ForecastModel":
        """Read a model of this or any earlier format. Raises `WikicastError` if it is damaged."""
        version, root = check_model(folder, KIND, FORMAT_VERSION), Path(folder)
        import_predictors()
        with suppress(ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile):
            metadata = read_json(root / "about.json")
            if version == 1:
                ensemble = _load_format_1(root)
                metadata |= {"first_edit": _estimate_first_edit(ensemble.encoder, metadata), "mark": None}
            else:
                ensemble = storage.load(root / "ensemble.npz")
            if ensemble.is_valid():
                return ForecastModel(
                    ensemble, **{name: metadata[key] for name, key in _metadata_keys().items()}
                )
        raise WikicastError(f"{folder}: the model is damaged; train it again")


def _metadata_keys() -> dict[str, str]:
    """Map each field but the ensemble to its key in about.json."""
    return {field.name: _STORED_AS.get(field.name, field.name) for field in fields(ForecastModel)[1:]}


def _load_format_1(folder: Path) -> ForecastEnsemble:
    members = []
    with np.load(folder / "members.npz") as arrays:
        for number, entry in enumerate(read_json(folder / "members.json")):
            regressor: Any = {"Forest": BinnedForest, "Softplus": SoftplusRegression}[entry["form"]]
            predictor = regressor(*(arrays[f"{number}.{field.name}"] for field in fields(regressor)))
            members.append(EnsembleMember(entry["kind"], entry["name"], entry["drawn"], predictor))
    prior = Prior.load(folder / "prior.json") if (folder / "prior.json").exists() else None
    with np.load(folder / "ensemble.npz") as arrays:
        encoder = FeatureEncoder(arrays["columns"].tolist(), arrays["edges"], prior)
        return ForecastEnsemble(encoder, members, arrays["weights"], arrays["calibration"])


def _estimate_first_edit(encoder: FeatureEncoder, metadata: dict[str, Any]) -> str:
    """Format 1 lacks this date. The history is at least as old as the oldest editor in the bin edges."""
    ages = encoder.edges[np.isin(encoder.columns, "age_days")]
    days = ages[np.isfinite(ages)].max(initial=0) + metadata["horizon_days"] * bool(metadata["samples"])
    return iso(int((parse_moment(metadata["cutoff"]) - timedelta(days=days)).timestamp()))
