"""The prior: small neural networks, pretrained on other communities, that forecast log1p(edits)."""

import json
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path
from typing import Self

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.features.log_features import LOG_FEATURES
from wikicast.forecast.timeline.fingerprint import fingerprint_keys, recognise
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
class PriorNetwork:
    """A perceptron with one hidden layer and a skip connection.

    It predicts log1p(edits) as softplus(output . tanh(hidden x) + direct . x), where x is the log-scale
    features and a 1.
    """

    sources: list[str]  # the histories that it was trained on
    hidden: np.ndarray
    output: np.ndarray
    direct: np.ndarray
    calibration: np.ndarray  # see `ensemble/probabilities.py`

    def logit(self, log_features: np.ndarray) -> np.ndarray:
        """Compute the output before the softplus, for `log_features` of shape LOG_FEATURES x rows."""
        logits = np.empty(log_features.shape[1], np.float32)
        for first in range(0, len(logits), _BLOCK_ROWS):
            block = log_features[:, first : first + _BLOCK_ROWS].astype(np.float64)
            units = np.tanh(self.hidden[:, :-1] @ block + self.hidden[:, -1:])
            logits[first : first + _BLOCK_ROWS] = (
                self.output @ units + self.direct[:-1] @ block + self.direct[-1]
            )
        return logits


@storable("forecast.Prior")
class Prior:
    """A network trained on all source histories, and one more without each fold of them.

    The others replace the first when one of the sources is forecast, since it has seen that one's future.
    """

    networks: list[PriorNetwork]
    fingerprints: dict[str, str] = field(metadata={"stored_as": "marks"})  # by source; format 1 has none

    @property
    def network(self) -> PriorNetwork:
        """The network that forecasts."""
        return self.networks[0]

    def held_out_from(self, timeline: AnyTimeline) -> Self | None:
        """Put first a network that was not trained on this history. Returns None if all were."""
        recognised = recognise(timeline, self.fingerprints)
        log.info("the prior's sources that share edits with this history: %s", sorted(recognised))
        networks = sorted(self.networks, key=lambda network: not recognised.isdisjoint(network.sources))
        return replace(self, networks=networks) if recognised.isdisjoint(networks[0].sources) else None

    def is_valid(self) -> bool:
        """Check a loaded prior's shapes and values. Some faults raise ValueError instead."""
        ones = np.ones((len(LOG_FEATURES), 1))
        for fingerprint in self.fingerprints.values():
            fingerprint_keys(fingerprint)
        return all(
            network.calibration.shape == CALIBRATION_SHAPE
            and np.isfinite(network.logit(ones) + network.calibration.sum()).all()
            for network in (self.network, *self.networks[1:])
        )

    def save(self, path: StrPath) -> None:
        """Write the prior as JSON."""
        networks = [
            {"sources": network.sources}
            | {name: getattr(network, name).round(5).tolist() for name in _ARRAYS}
            for network in self.networks
        ]
        content = {
            "format_version": FORMAT_VERSION,
            "inputs": LOG_FEATURES,
            "marks": self.fingerprints,
            "networks": networks,
        }
        write_text(path, json.dumps(content, separators=(",", ":"), allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a prior of this or any earlier format. Raises `WikicastError` if it is damaged."""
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
                PriorNetwork(
                    list(map(str, own["sources"])), *(np.array(own[name], float) for name in _ARRAYS)
                )
                for own in content["networks"]
            ]
            if (
                tuple(content["inputs"]) == LOG_FEATURES
                and (prior := cls(networks, content["marks"])).is_valid()
            ):
                return prior
        raise WikicastError(f"{path}: not a prior, or a damaged one; build it with `wikicast prior`")


def find_prior(setting: str, timeline: AnyTimeline, log_level: int) -> Prior | None:
    """Load the prior that the setting `prior` names, held out from this history, or return None."""
    if setting == "none":
        return None
    prior = Prior.load(SHIPPED if setting == "shipped" else setting)
    if not prior.fingerprints:
        log.log(
            log_level,
            "%s: format 1 cannot tell if it learnt from this history; rebuild it with `wikicast prior`",
            setting,
        )
    if not (held_out := prior.held_out_from(timeline)):
        log.log(
            log_level, "prior %s: not used, since all its networks learnt from this history's edits", setting
        )
    return held_out
