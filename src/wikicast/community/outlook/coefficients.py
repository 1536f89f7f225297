"""The outlook's shipped coefficients, and the choice of a set that was not trained on the given community."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from wikicast.forecast.timeline.fingerprint import recognise
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath, read_json, write_text

SHIPPED = Path(__file__).with_suffix(".json")
# For each regression's name, an array of shape (MEASURES, columns).
Coefficients = dict[str, np.ndarray]


@dataclass(frozen=True)
class CoefficientSets:
    """Coefficients trained on all the histories, followed by a set for each fold that leaves the fold out."""

    fingerprints: dict[str, str]  # of the training histories, by name
    left_out: list[list[str]]  # for each set, the names of the histories that it was not trained on
    coefficients: list[Coefficients]

    def choose(self, timeline: AnyTimeline) -> Coefficients | None:
        """Return the first set that was not trained on the timeline's edits, or None if they all were."""
        sources = recognise(timeline, self.fingerprints)
        sets = zip(self.left_out, self.coefficients, strict=True)
        return next((coefficients for left_out, coefficients in sets if sources <= set(left_out)), None)

    def save(self, path: StrPath) -> None:
        """Write the sets as JSON."""
        write_text(path, json.dumps(asdict(self), separators=(",", ":"), default=np.ndarray.tolist) + "\n")


@cache
def shipped() -> CoefficientSets:
    """Load the coefficients that come with wikicast."""
    return CoefficientSets(**read_json(SHIPPED))
