"""Training members in batches, and keeping their held-out forecasts on disk."""

import importlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.members.base import Candidate, Member
from wikicast.io import storage
from wikicast.io.files import StrPath, atomic
from wikicast.runtime.jobs import progress

_MEMBERS, _HELD_OUT = "members.npz", "held_out.float16"


def train_batch(matrix: TrainingMatrix, kind: str, numbers: range, seed: int) -> Iterator[Candidate]:
    """Each member depends only on the matrix, the seed and its number."""
    train = importlib.import_module(f"wikicast.forecast.members.{kind}").train
    for number in progress(numbers if len(matrix) else (), kind):
        trained = train(matrix, np.random.default_rng([seed, zlib.crc32(kind.encode()), number]))
        member = Member(kind, f"{kind} {number}", trained.drawn, trained.predictor)
        yield Candidate(member, trained.held_out.astype("<f2").view)


def save_batch(folder: StrPath, candidates: Iterable[Candidate]) -> None:
    members = []
    with atomic(folder) as draft:
        draft.mkdir()
        with (draft / _HELD_OUT).open("wb") as stream:
            for member, held_out in candidates:
                members.append(member)
                stream.write(held_out().data)
        storage.save(draft / _MEMBERS, members)


def load_pool(folders: Sequence[StrPath], rows: int) -> list[Candidate]:
    return [
        Candidate(member, partial(np.fromfile, Path(folder, _HELD_OUT), "<f2", rows, offset=2 * rows * at))
        for folder in folders
        # Mapping is quicker than unzipping, and the copy lets go of the file.
        for at, member in enumerate(deepcopy(storage.load(Path(folder, _MEMBERS), mapped=True)))
    ]
