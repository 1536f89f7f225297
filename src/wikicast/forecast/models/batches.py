"""Train base models in batches, and save them with the held-out predictions that are costly to compute."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np

from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.models.base import CandidateModel, EnsembleMember
from wikicast.forecast.models.registry import MODELS, import_predictors
from wikicast.io import storage
from wikicast.io.files import StrPath, atomic
from wikicast.runtime.jobs import progress

_MEMBERS, _HELD_OUT = "members.npz", "held_out.float16"


def _generator(member_name: str, seed: int) -> np.random.Generator:
    kind, number = member_name.split()
    return np.random.default_rng([seed, zlib.crc32(kind.encode()), int(number)])


def _recompute_held_out(member: EnsembleMember, matrix: TrainingMatrix, seed: int) -> np.ndarray:
    module = MODELS[member.kind].load()
    return module.predict_held_out(member.predictor, matrix, _generator(member.name, seed))


def train_batch(matrix: TrainingMatrix, kind: str, numbers: range, seed: int) -> Iterator[CandidateModel]:
    """Train base models of one kind. Each depends only on the matrix, the seed and its number."""
    for number in progress(numbers if len(matrix) else (), MODELS[kind].label.lower()):
        name = f"{kind} {number}"
        predictor, held_out, hyperparameters = MODELS[kind].load().train(matrix, _generator(name, seed))
        member = EnsembleMember(kind, name, hyperparameters, predictor)
        if held_out is None:
            yield CandidateModel(member, partial(_recompute_held_out, member, matrix, seed))
        else:
            yield CandidateModel(member, held_out.astype("<f2").view)


def save_batch(folder: StrPath, candidates: Iterable[CandidateModel]) -> None:
    """Write models of one kind to a folder, holding one model's held-out predictions at a time."""
    members, is_stored = [], False
    with atomic(folder) as draft:
        draft.mkdir()
        with (draft / _HELD_OUT).open("wb") as stream:
            for member, held_out in candidates:
                members.append(member)
                if is_stored := not hasattr(MODELS[member.kind].load(), "predict_held_out"):
                    stream.write(held_out().data)
        storage.save(draft / _MEMBERS, [members, is_stored])


def load_pool(folders: Sequence[StrPath], matrix: TrainingMatrix, seed: int) -> list[CandidateModel]:
    """Load the models that `save_batch` wrote to several folders, as one list."""
    import_predictors()
    pool, rows = [], len(matrix)
    for folder in folders:
        # Mapping is quicker than unzipping, and the copy releases the file.
        members, is_stored = deepcopy(storage.load(Path(folder, _MEMBERS), mapped=True))
        for at, member in enumerate(members):
            read = partial(np.fromfile, Path(folder, _HELD_OUT), "<f2", rows, offset=2 * rows * at)
            recompute = partial(_recompute_held_out, member, matrix, seed)
            pool.append(CandidateModel(member, read if is_stored else recompute))
    return pool
