"""Training members in batches, and keeping on disk the held-out forecasts that are costly to make."""

import importlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.base import Candidate, Member
from wikicast.io import storage
from wikicast.io.files import StrPath, atomic
from wikicast.runtime.jobs import progress

_MEMBERS, _HELD_OUT = "members.npz", "held_out.float16"


def _module(kind: str) -> ModuleType:
    return importlib.import_module(f"wikicast.forecast.models.{kind}")


def _stream(member_name: str, seed: int) -> np.random.Generator:
    kind, number = member_name.split()
    return np.random.default_rng([seed, zlib.crc32(kind.encode()), int(number)])


def _made_again(member: Member, matrix: TrainingMatrix, seed: int) -> np.ndarray:
    return _module(member.kind).hold_out(member.predictor, matrix, _stream(member.name, seed))


def train_batch(matrix: TrainingMatrix, kind: str, numbers: range, seed: int) -> Iterator[Candidate]:
    """Each member depends only on the matrix, the seed and its number."""
    for number in progress(numbers if len(matrix) else (), kind):
        name = f"{kind} {number}"
        predictor, held_out, drawn = _module(kind).train(matrix, _stream(name, seed))
        member = Member(kind, name, drawn, predictor)
        yield Candidate(
            member,
            partial(_made_again, member, matrix, seed) if held_out is None else held_out.astype("<f2").view,
        )


def save_batch(folder: StrPath, candidates: Iterable[Candidate]) -> None:
    members, is_stored = [], False
    with atomic(folder) as draft:
        draft.mkdir()
        with (draft / _HELD_OUT).open("wb") as stream:
            for member, held_out in candidates:
                members.append(member)
                if is_stored := not hasattr(_module(member.kind), "hold_out"):
                    stream.write(held_out().data)
        storage.save(draft / _MEMBERS, [members, is_stored])


def load_pool(folders: Sequence[StrPath], matrix: TrainingMatrix, seed: int) -> list[Candidate]:
    pool, rows = [], len(matrix)
    for folder in folders:
        # Mapping is quicker than unzipping, and the copy lets go of the file.
        members, is_stored = deepcopy(storage.load(Path(folder, _MEMBERS), mapped=True))
        for at, member in enumerate(members):
            stored = partial(np.fromfile, Path(folder, _HELD_OUT), "<f2", rows, offset=2 * rows * at)
            pool.append(
                Candidate(member, stored if is_stored else partial(_made_again, member, matrix, seed))
            )
    return pool
