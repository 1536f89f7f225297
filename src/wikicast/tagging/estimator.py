"""A saved tagger as a scikit-learn classifier."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from wikicast.corpus.documents import Document, Documents, batched
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.vectors import checked_vector
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.tagging.evaluate.metrics import label_matrix, mean_f1
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.members.segments import NO_LABEL
from wikicast.tagging.model import Model
from wikicast.tagging.outputs import Tagged


class Tagger(ClassifierMixin, BaseEstimator):
    """Applies the model in a folder. `X` is a sequence of texts, or a matrix for a model of vectors."""

    def __init__(self, model: StrPath) -> None:
        self.model = model

    @cached_property
    def _loaded(self) -> Model:
        return Model(self.model)

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict` and `predict_proba`."""
        return np.array(sorted(set(self._loaded.labels) - {NO_LABEL}), object)

    def set_params(self, **params: Any) -> Self:
        self.__dict__.pop("_loaded", None)
        return super().set_params(**params)

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Load the model. It learns nothing: the workflow trains."""
        _ = self._loaded
        return self

    def tag(self, X: Any, explain: bool = False) -> list[Tagged]:
        """Each document's labels and their probabilities. Ids are positions, from 0."""
        return list(self._loaded.tag(_batches(X), explain))

    def predict(self, X: Any) -> Matrix:
        """Documents by `classes_`: ones for the tags."""
        return label_matrix((tagged.labels for tagged in self.tag(X)), list(self.classes_)).astype(np.int8)

    def predict_proba(self, X: Any) -> Matrix:
        """Documents by `classes_`. Only each document's dozen or so candidates have a probability."""
        labels = self._loaded.labels
        parts = [
            found.probabilities[rows].matrix(len(labels))
            for _, found, rows in self._loaded.stream(_batches(X))
        ]
        columns = sorted((at for at, label in enumerate(labels) if label != NO_LABEL), key=labels.__getitem__)
        return sparse.vstack(parts or [Matrix((0, len(labels)))], format="csr")[:, columns]

    def score(self, X: Any, y: Any) -> float:
        """The mean F1. `y` is a list of labels for each document, or a matrix like that of `predict`."""
        if sparse.issparse(y) or getattr(y, "ndim", 1) == 2:
            return mean_f1(Matrix(y), self.predict(X))
        true: list[Sequence[str]] = [[labels] if isinstance(labels, str) else labels for labels in y]
        labels = sorted({*self.classes_, *(label for own in true for label in own)})
        return mean_f1(
            label_matrix(true, labels), label_matrix((tags.labels for tags in self.tag(X)), labels)
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _vectors(given: Any) -> Iterable[Document]:
    try:
        matrix = Matrix(given if sparse.issparse(given) else np.asarray(given, np.float64))
        for row, (first, end) in enumerate(pairwise(matrix.indptr)):
            yield Document(str(row), None, *checked_vector(matrix.indices[first:end], matrix.data[first:end]))
    except ValueError as error:
        raise WikicastError(f"X is neither a list of texts nor a matrix of numbers: {error}") from None


def _batches(given: Any) -> Iterator[Documents]:
    if isinstance(given, str):
        raise WikicastError("X is one text; give a list of texts")
    if not hasattr(given, "ndim"):
        given = list(given)
    if getattr(given, "ndim", 1) == 2 or any(isinstance(row, list | tuple | np.ndarray) for row in given):
        return batched(_vectors(given))
    return batched(Document(str(row), clean_text([text])) for row, text in enumerate(given))
