"""What other communities teach: a small network from the smooth inputs to the log of future edits."""

import json
from pathlib import Path
from typing import Self

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.io.files import StrPath, read_json, write_text
from wikicast.io.storage import storable

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped.json")
_ARRAYS = ("hidden", "output", "direct", "calibration")
CALIBRATION_SHAPE = (4, 6)
_BLOCK_ROWS = 16_384


@storable("forecast.Prior")
class Prior:
    """softplus(output . tanh(hidden x) + direct . x) estimates log1p(edits); x is the inputs and a 1."""

    sources: tuple[str, ...]
    hidden: np.ndarray
    output: np.ndarray
    direct: np.ndarray
    calibration: np.ndarray

    def logit(self, smooth: np.ndarray) -> np.ndarray:
        logits = np.empty(smooth.shape[1], np.float32)
        for first in range(0, len(logits), _BLOCK_ROWS):
            block = smooth[:, first : first + _BLOCK_ROWS].astype(np.float64)
            units = np.tanh(self.hidden[:, :-1] @ block + self.hidden[:, -1:])
            logits[first : first + _BLOCK_ROWS] = (
                self.output @ units + self.direct[:-1] @ block + self.direct[-1]
            )
        return logits

    def save(self, path: StrPath) -> None:
        content = {"format_version": FORMAT_VERSION, "sources": self.sources, "inputs": NAMES}
        content |= {name: getattr(self, name).round(5).tolist() for name in _ARRAYS}
        write_text(path, json.dumps(content, separators=(",", ":"), allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        try:
            content = read_json(path)
            if content["format_version"] > FORMAT_VERSION:
                raise WikicastError(
                    f"{path}: the prior has format {content['format_version']}, and this release reads up to "
                    f"format {FORMAT_VERSION}; upgrade wikicast"
                )
            prior = cls(tuple(content["sources"]), *(np.array(content[name], float) for name in _ARRAYS))
            fits = tuple(content["inputs"]) == NAMES and prior.calibration.shape == CALIBRATION_SHAPE
            if fits and np.isfinite(prior.logit(np.ones((len(NAMES), 1))) + prior.calibration.sum()).all():
                return prior
        except (ValueError, KeyError, TypeError, IndexError):
            pass
        raise WikicastError(f"{path}: not a prior, or a damaged one; build it with `wikicast prior`")


def find_prior(setting: str) -> Prior | None:
    """The prior that `forecast.prior` names."""
    return None if setting == "none" else Prior.load(SHIPPED if setting == "shipped" else setting)
