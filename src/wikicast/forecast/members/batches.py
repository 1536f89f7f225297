"""Training members in batches, each with its matrix of held-out forecasts (members x rows, float16)."""

import importlib
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.members import Member, load_members, save_members
from wikicast.io.files import StrPath, atomic
from wikicast.runtime.jobs import progress

_HELD_OUT = "held_out.float16"


def train_batch(matrix: Matrix, kind: str, first: int, last: int, seed: int, folder: StrPath) -> None:
    """Train members `first` to `last`, inclusive. Each depends only on the matrix, seed and its number."""
    train = importlib.import_module(f"wikicast.forecast.members.{kind}").train
    members = []
    with atomic(folder) as draft:
        draft.mkdir()
        with (draft / _HELD_OUT).open("wb") as stream:
            for number in progress(range(first, last + 1) if len(matrix) else (), f"{kind} {first}-{last}"):
                trained = train(matrix, np.random.default_rng([seed, zlib.crc32(kind.encode()), number]))
                members.append(Member(kind, f"{kind} {number}", trained.drawn, trained.predictor))
                stream.write(trained.held_out.astype("<f2"))
        save_members(draft, members)


class Pool:
    """The members of several batches. Their held-out forecasts stay on disk until asked for."""

    def __init__(self, folders: Sequence[StrPath], rows: int) -> None:
        self.members: list[Member] = []
        self._places: list[tuple[Path, int]] = []
        self._rows = rows
        for folder in map(Path, folders):
            batch = load_members(folder)
            self.members += batch
            self._places += [(folder / _HELD_OUT, 2 * rows * number) for number in range(len(batch))]

    def held_out(self, member: int) -> np.ndarray:
        path, offset = self._places[member]
        return np.fromfile(path, "<f2", self._rows, offset=offset)
