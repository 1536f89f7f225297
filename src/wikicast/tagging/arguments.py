"""What Python callers give as X and y, as documents and labels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.vectors import checked_vector
from wikicast.errors import WikicastError
from wikicast.tagging.matrices import Matrix


class Targets(NamedTuple):
    labels: list[list[str]]
    classes: Sequence[str | int]  # empty, where they are just the sorted labels
    is_matrix: bool


def check_lengths(documents: int, label_lists: int) -> None:
    if documents != label_lists:
        raise WikicastError(f"X has {documents} documents, and y has labels for {label_lists}")


def _indicators(y: Any) -> Matrix | None:
    """`y` as a sparse matrix, if it is one of ones and zeros."""
    try:
        given = y if sparse.issparse(y) else np.asarray(y.to_numpy().tolist() if hasattr(y, "iloc") else y)
    except ValueError:  # lists of unequal length
        return None
    if given.ndim != 2 or given.shape[1] < 2 or given.dtype.kind not in "biuf":
        return None
    matrix = Matrix(given, dtype=np.float32, copy=True)
    matrix.eliminate_zeros()
    if (matrix.data == 1).all():
        return matrix
    if getattr(y, "ndim", 1) == 2:
        raise WikicastError(
            "y is a matrix, but not of ones and zeros; give such a matrix, or lists of labels"
        )
    return None


def targets_of(y: Any, columns: Sequence[str] | None = None) -> Targets:
    """`columns` name those of a matrix that has no names of its own."""
    if y is None:
        raise WikicastError("y is missing; give a list of labels for each document, or a matrix of them")
    y = y if hasattr(y, "ndim") else list(y)
    if (matrix := _indicators(y)) is not None:
        named = isinstance(y, pd.DataFrame) and not isinstance(y.columns, pd.RangeIndex)
        classes: Sequence[Any] = (
            list(map(clean_label, y.columns)) if named else columns or [*range(matrix.shape[1])]
        )
        if len(set(classes)) != matrix.shape[1]:
            raise WikicastError(f"y has {matrix.shape[1]} columns, for {len(set(classes))} different labels")
        rows = (matrix.indices[first:end] for first, end in pairwise(matrix.indptr))
        return Targets([[str(classes[at]) for at in row] for row in rows], classes, True)
    if isinstance(y, pd.DataFrame):
        y = y.iloc[:, 0] if y.shape[1] == 1 else y.to_numpy()
    lists = [[label for label in _items(own) if not pd.isna(label)] for own in y]
    seen = {label for own in lists for label in own}
    numbers = sorted(map(int, seen)) if all(isinstance(label, int | np.integer) for label in seen) else []
    cleaned = [[*dict.fromkeys(filter(None, map(clean_label, own)))] for own in lists]
    return Targets(cleaned, numbers, False)


def _items(cell: Any) -> Sequence[Any]:
    if isinstance(cell, Mapping):
        raise WikicastError(f"{str(cell)[:60]} is a record; give just its text in X, and its labels in y")
    return list(cell) if pd.api.types.is_list_like(cell) else [cell]


def feature_names_of(X: Any) -> list[str]:
    return list(map(str, X.columns)) if isinstance(X, pd.DataFrame) and not _has_text(X.to_numpy()) else []


def _has_text(rows: Any) -> bool:
    if sparse.issparse(rows) or getattr(rows, "dtype", np.dtype(object)).kind in "biuf":
        return rows.ndim == 1
    return any(isinstance(cell, str) for row in rows for cell in _items(row)) or not any(
        isinstance(cell, int | float | np.number) and cell == cell for row in rows for cell in _items(row)
    )


def documents_of(X: Any) -> Iterator[Document]:
    if X is None or isinstance(X, str | bytes):
        raise WikicastError("X is one text or none; give a list of texts")
    rows = X.to_numpy() if hasattr(X, "to_numpy") else X if hasattr(X, "ndim") else list(X)
    if _has_text(rows):
        for at, row in enumerate(rows):
            yield Document(str(at), clean_text(cell for cell in _items(row) if not pd.isna(cell)))
        return
    try:
        matrix = Matrix(rows if sparse.issparse(rows) else np.asarray(rows, np.float64))
        for at, (first, end) in enumerate(pairwise(matrix.indptr)):
            yield Document(str(at), None, *checked_vector(matrix.indices[first:end], matrix.data[first:end]))
    except ValueError as error:
        raise WikicastError(f"X is neither a list of texts nor a matrix of numbers: {error}") from None
