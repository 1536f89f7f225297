"""The ensemble's members. Each module here is one kind, with `train(matrix, rng) -> Trained`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.members.predictors import Forest, Predictor, Softplus
from wikicast.io.files import read_json, write_json

FOLDS = 4
MOST_FIT_ROWS = 300_000
_FORMS: dict[str, type[Predictor]] = {"Forest": Forest, "Softplus": Softplus}
Form = TypeVar("Form", Forest, Softplus)


class Trained(NamedTuple):
    predictor: Predictor
    held_out: np.ndarray  # a forecast for each row of the matrix, NaN where it was made knowing the row
    drawn: dict[str, Any]  # the random hyperparameters


@dataclass(frozen=True)
class Member:
    kind: str
    name: str
    drawn: dict[str, Any]
    predictor: Predictor


def fitting_rows(matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
    """All rows, or in a large matrix as many as a small model can use."""
    return np.flatnonzero(rng.random(len(matrix)) * len(matrix) < MOST_FIT_ROWS)


def cross_fit(matrix: Matrix, rows: np.ndarray, fit: Callable[[np.ndarray], Form]) -> tuple[Form, np.ndarray]:
    """Fit without each fold of editors in turn; `fit` gets positions in `rows`. Their mean is the model."""
    fold = matrix.editor % FOLDS
    held_out, fits = np.empty(len(matrix), np.float32), []
    for number in np.unique(fold):
        others, own = np.flatnonzero(fold[rows] != number), np.flatnonzero(fold == number)
        # A lone editor leaves nobody else to learn from.
        fits.append(fit(others if len(others) else np.arange(len(rows))))
        held_out[own] = fits[-1].predict(matrix)[own]
    return type(fits[0]).mean(fits), held_out


def save_members(folder: Path, members: Sequence[Member]) -> None:
    listing = [
        {
            "kind": member.kind,
            "name": member.name,
            "drawn": member.drawn,
            "form": type(member.predictor).__name__,
        }
        for member in members
    ]
    write_json(folder / "members.json", listing)
    arrays = {
        f"{number}.{field.name}": getattr(member.predictor, field.name)
        for number, member in enumerate(members)
        for field in fields(member.predictor)
    }
    np.savez(folder / "members.npz", allow_pickle=False, **arrays)


def load_members(folder: Path) -> list[Member]:
    members = []
    with np.load(folder / "members.npz") as arrays:
        for number, entry in enumerate(read_json(folder / "members.json")):
            form = _FORMS[entry["form"]]
            predictor = form(*(arrays[f"{number}.{field.name}"] for field in fields(form)))
            members.append(Member(entry["kind"], entry["name"], entry["drawn"], predictor))
    return members
