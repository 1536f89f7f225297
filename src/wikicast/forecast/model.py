"""The saved forecast model."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.combine.ensemble import Ensemble
from wikicast.forecast.features.definition import FAMILIES
from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.timeline.record import DAY, Timeline, iso
from wikicast.history.name_lists import with_lists_read
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.model_folder import check_model, saving_model

KIND = "forecast"
FORMAT_VERSION = 1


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

    def save(self, folder: StrPath) -> None:
        with saving_model(folder, KIND, FORMAT_VERSION) as draft:
            self.ensemble.write(draft)
            write_json(
                draft / "about.json", {key: value for key, value in vars(self).items() if key != "ensemble"}
            )

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        check_model(folder, KIND, FORMAT_VERSION)
        try:
            return cls(Ensemble.read(Path(folder)), **read_json(Path(folder) / "about.json"))
        except (ValueError, KeyError, TypeError, IndexError, zipfile.BadZipFile):
            raise WikicastError(f"{folder}: the model is damaged; train it again") from None


def describe_model(
    ensemble: Ensemble,
    matrix: Matrix,
    timeline: Timeline,
    shift_days: int,
    horizon_days: int,
    reading: dict[str, Any],
) -> Model:
    """Wrap an ensemble that was trained `shift_days` before the timeline's cutoff."""
    used = {family.source for family in FAMILIES if np.isin(family.columns, matrix.columns).any()}
    return Model(
        ensemble,
        method=matrix.method,
        cutoff=iso(timeline.cutoff - shift_days * DAY),
        samples=len(matrix),
        needs=[column for column in timeline.columns.tolist() if column in used],
        horizon_days=horizon_days,
        reading=with_lists_read(reading),
    )
