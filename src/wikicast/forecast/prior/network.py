"""What other communities teach: small networks from the smooth inputs to the log of future edits."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.timeline.fingerprint import marked_keys, recognise
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.files import StrPath, read_json, write_text
from wikicast.io.storage import storable
from wikicast.runtime.jobs import log

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("shipped.json")
_ARRAYS = ("hidden", "output", "direct", "calibration")
CALIBRATION_SHAPE = (4, 6)
_BLOCK_ROWS = 16_384


@storable("forecast.Network")
class Network:
    """softplus(output . tanh(hidden x) + direct . x) estimates log1p(edits); x is the inputs and a 1."""

    sources: list[str]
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


@storable("forecast.Prior")
class Prior:
    """The first network forecasts. Each of the others left some sources out, to stand in for it on those."""

    networks: list[Network]
    marks: dict[str, str]  # by source; format 1 has none

    @property
    def network(self) -> Network:
        return self.networks[0]

    def new_to(self, timeline: AnyTimeline) -> Self | None:
        """This prior, led by a network that never saw that history. None if they all did."""
        known = recognise(timeline, self.marks)
        log.info("the prior's sources that share edits with this history: %s", sorted(known))
        networks = sorted(self.networks, key=lambda network: not known.isdisjoint(network.sources))
        return replace(self, networks=networks) if known.isdisjoint(networks[0].sources) else None

    def is_sound(self) -> bool:
        """Raises ValueError for some faults."""
        ones = np.ones((len(NAMES), 1))
        for mark in self.marks.values():
            marked_keys(mark)
        return all(
            network.calibration.shape == CALIBRATION_SHAPE
            and np.isfinite(network.logit(ones) + network.calibration.sum()).all()
            for network in (self.network, *self.networks[1:])
        )

    def save(self, path: StrPath) -> None:
        networks = [
            {"sources": network.sources}
            | {name: getattr(network, name).round(5).tolist() for name in _ARRAYS}
            for network in self.networks
        ]
        content = {
            "format_version": FORMAT_VERSION,
            "inputs": NAMES,
            "marks": self.marks,
            "networks": networks,
        }
        write_text(path, json.dumps(content, separators=(",", ":"), allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            content = read_json(path)
            if content["format_version"] > FORMAT_VERSION:
                raise WikicastError(
                    f"{path}: the prior has format {content['format_version']}, and this release reads up to "
                    f"format {FORMAT_VERSION}; upgrade wikicast"
                )
            if content["format_version"] == 1:
                content = content | {"networks": [content], "marks": {}}
            networks = [
                Network(list(map(str, own["sources"])), *(np.array(own[name], float) for name in _ARRAYS))
                for own in content["networks"]
            ]
            if tuple(content["inputs"]) == NAMES and (prior := cls(networks, content["marks"])).is_sound():
                return prior
        raise WikicastError(f"{path}: not a prior, or a damaged one; build it with `wikicast prior`")


def find_prior(setting: str, timeline: AnyTimeline, level: int) -> Prior | None:
    """The prior that `forecast.prior` names, new to that history. Doubts are logged at `level`."""
    if setting == "none":
        return None
    prior = Prior.load(SHIPPED if setting == "shipped" else setting)
    if not prior.marks:
        log.log(
            level,
            "%s: format 1 cannot tell if it learnt from this history; rebuild it with `wikicast prior`",
            setting,
        )
    if not (fair := prior.new_to(timeline)):
        log.log(level, "prior %s: not used, since all its networks learnt from this history's edits", setting)
    return fair
