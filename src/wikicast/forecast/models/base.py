"""What all kinds of member share. It imports none of them, so that editing one retrains no other."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from wikicast.forecast.features.encoding import Inputs
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.io.storage import storable

FOLDS = 4
MOST_FIT_ROWS = 300_000


class Predictor(Protocol):
    """A trained member, as a storable record."""

    @classmethod
    def mean(cls, predictors: Sequence[Self]) -> Self: ...

    def predict(self, inputs: Inputs) -> np.ndarray:
        """log1p(edits)."""

    def is_sound(self, bin_rows: int) -> bool:
        """Whether it can be applied to that many rows of bins."""


Form = TypeVar("Form", bound=Predictor)


class Trained(NamedTuple):
    predictor: Predictor
    # A forecast for each row of the matrix, NaN where it was made knowing the row. None for a kind that
    # makes it when asked, with `hold_out(predictor, matrix, rng)`.
    held_out: np.ndarray | None
    drawn: dict[str, float | str]  # the random hyperparameters


@storable("forecast.Member")
class Member:
    kind: str
    name: str
    drawn: dict[str, float | str]
    predictor: Predictor


class Candidate(NamedTuple):
    member: Member
    held_out: Callable[[], np.ndarray]  # loads or makes it, as float16: thousands would not fit in memory


def fitting_rows(matrix: TrainingMatrix, rng: np.random.Generator) -> np.ndarray:
    """All rows, or in a large matrix as many as a small model can use."""
    return np.flatnonzero(rng.random(len(matrix)) * len(matrix) < MOST_FIT_ROWS)


def cross_fit(
    matrix: TrainingMatrix, rows: np.ndarray, fit: Callable[[np.ndarray], Form]
) -> tuple[Form, np.ndarray]:
    """Fit without each fold of editors in turn; `fit` gets positions in `rows`. Their mean is the model."""
    fold = matrix.editor % FOLDS
    held_out, fits = np.empty(len(matrix), np.float32), []
    for number in np.unique(fold):
        others, own = np.flatnonzero(fold[rows] != number), np.flatnonzero(fold == number)
        # A lone editor leaves nobody else to learn from.
        fits.append(fit(others if len(others) else np.arange(len(rows))))
        held_out[own] = fits[-1].predict(matrix)[own]
    return type(fits[0]).mean(fits), held_out
