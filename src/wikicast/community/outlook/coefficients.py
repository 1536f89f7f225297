"""The outlook's shipped coefficients, and the choice of a set that never saw the community at hand."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from wikicast.forecast.timeline.fingerprint import recognise
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath, read_json, write_text

SHIPPED = Path(__file__).with_suffix(".json")
# By measure, and then by the name of the regression.
Coefficients = dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True)
class Pooled:
    marks: dict[str, str]  # of each history that was learnt from
    unseen: list[list[str]]  # for each set of coefficients, the histories left out of it
    coefficients: list[Coefficients]

    def choose(self, timeline: AnyTimeline) -> Coefficients | None:
        """None if the timeline holds several of the histories, and no set was learnt without them all."""
        sources = recognise(timeline, self.marks)
        sets = zip(self.unseen, self.coefficients, strict=True)
        return next((coefficients for unseen, coefficients in sets if sources <= set(unseen)), None)

    def save(self, path: StrPath) -> None:
        write_text(path, json.dumps(asdict(self), separators=(",", ":"), default=np.ndarray.tolist) + "\n")


@cache
def shipped() -> Pooled:
    return Pooled(**read_json(SHIPPED))
