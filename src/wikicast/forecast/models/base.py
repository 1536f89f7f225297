"""What all base models share. It imports none of them, so that editing one retrains no other."""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from wikicast.forecast.features.encoding import EncodedSamples
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.io.storage import storable

FOLDS = 4
MAX_FIT_ROWS = 300_000

Hyperparameters = dict[str, float | str]


class Regressor(Protocol):
    """A trained base model, as a storable record."""

    uses_bins: ClassVar[bool]  # whether it reads the binned features, or only the log-scale ones

    @classmethod
    def mean(cls, predictors: Sequence[Self]) -> Self:
        """Average several models of this class into one."""

    def predict(self, inputs: EncodedSamples) -> np.ndarray:
        """Predict log1p(edits) for each row."""

    def is_valid(self, binned_features: int) -> bool:
        """Check that a loaded model can be applied to inputs with this many binned features."""


RegressorType = TypeVar("RegressorType", bound=Regressor)


class TrainingResult(NamedTuple):
    """What a model module's `train` returns."""

    predictor: Regressor
    # A prediction for each row of the matrix, NaN where the model was trained on the row.
    # None if the module computes them on demand, with `predict_held_out`.
    held_out: np.ndarray | None
    hyperparameters: Hyperparameters


@storable("forecast.Member")
class EnsembleMember:
    """A trained base model with its identity."""

    kind: str  # a key of MODELS, or "prior"
    name: str
    hyperparameters: Hyperparameters = field(metadata={"stored_as": "drawn"})
    predictor: Regressor


class CandidateModel(NamedTuple):
    """A trained base model that has no weight yet, with access to its held-out predictions."""

    member: EnsembleMember
    held_out: Callable[
        [], np.ndarray
    ]  # loads or computes them, as float16: thousands would not fit in memory


def fitting_rows(matrix: TrainingMatrix, rng: np.random.Generator) -> np.ndarray:
    """Choose all rows of the matrix or, in a large one, about MAX_FIT_ROWS at random."""
    return np.flatnonzero(rng.random(len(matrix)) * len(matrix) < MAX_FIT_ROWS)


def cross_fit(
    matrix: TrainingMatrix, rows: np.ndarray, fit: Callable[[np.ndarray], RegressorType]
) -> tuple[RegressorType, np.ndarray]:
    """Run k-fold cross-validation grouped by editor. `fit` trains on some positions within `rows`.

    Returns the mean of the folds' models, and the out-of-fold prediction of every row of the matrix.
    """
    fold = matrix.editor % FOLDS
    held_out, models = np.empty(len(matrix), np.float32), []
    for number in np.unique(fold):
        train, test = np.flatnonzero(fold[rows] != number), np.flatnonzero(fold == number)
        # A lone editor leaves nobody else to learn from.
        models.append(fit(train if len(train) else np.arange(len(rows))))
        held_out[test] = models[-1].predict(matrix)[test]
    return type(models[0]).mean(models), held_out
