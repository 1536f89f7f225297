"""Convert the arguments of `Tagger` to documents, labels and concepts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.vectors import checked_vector
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.matching import concepts_by_label
from wikicast.corpus.vocabulary.read import read_label_names, read_vocabulary
from wikicast.errors import WikicastError
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.matrices import Matrix

_NUMERIC_KINDS = "biuf"  # NumPy's codes for booleans, integers and floats


class TargetLabels(NamedTuple):
    """The argument `y`, as a list of labels for each document."""

    labels: list[list[str]]
    classes: Sequence[str | int]  # a matrix's columns, or integer labels; otherwise empty
    is_matrix: bool


def to_documents(X: Any) -> Iterator[Document]:
    """Yield a document for each text or vector in `X`. Its id is its position."""
    if X is None or isinstance(X, str | bytes):
        raise WikicastError("X is one text or none; give a list of texts")
    if hasattr(X, "to_numpy"):
        X = X.to_numpy()
    rows = X if hasattr(X, "ndim") else list(X)
    if _holds_text(rows):
        for position, row in enumerate(rows):
            yield Document(str(position), clean_text(cell for cell in _as_list(row) if not pd.isna(cell)))
        return
    try:
        matrix = Matrix(rows if sparse.issparse(rows) else np.asarray(rows, np.float64))
        for position, (start, end) in enumerate(pairwise(matrix.indptr)):
            features, values = checked_vector(matrix.indices[start:end], matrix.data[start:end])
            yield Document(str(position), None, features, values)
    except ValueError as error:
        raise WikicastError(f"X is neither a list of texts nor a matrix of numbers: {error}") from None


def to_table(X: Any, labels: Sequence[list[str]] | None = None) -> Documents:
    """Convert `X` to a table of documents, with a list of `labels` for each if they are given."""
    has_feature_names = isinstance(X, pd.DataFrame) and not _holds_text(X.to_numpy())
    documents = Documents.from_rows(to_documents(X), list(map(str, X.columns)) if has_feature_names else [])
    if labels is None:
        return documents
    check_lengths(len(documents), len(labels))
    return documents.with_labels(labels)


def to_labels(y: Any, columns: Sequence[str] | None = None) -> TargetLabels:
    """Convert lists of labels, or a matrix of ones and zeros. `columns` names those of an unnamed matrix."""
    if y is None:
        raise WikicastError("y is missing; give a list of labels for each document, or a matrix of them")
    y = y if hasattr(y, "ndim") else list(y)
    if (matrix := _indicator_matrix(y)) is not None:
        classes: Sequence[Any] = columns or list(range(matrix.shape[1]))
        if isinstance(y, pd.DataFrame) and not isinstance(y.columns, pd.RangeIndex):
            classes = list(map(clean_label, y.columns))
        if len(set(classes)) != matrix.shape[1]:
            raise WikicastError(f"y has {matrix.shape[1]} columns, for {len(set(classes))} different labels")
        rows = (matrix.indices[start:end] for start, end in pairwise(matrix.indptr))
        return TargetLabels([[str(classes[column]) for column in row] for row in rows], classes, True)

    if isinstance(y, pd.DataFrame):
        y = y.iloc[:, 0] if y.shape[1] == 1 else y.to_numpy()
    label_lists = [[label for label in _as_list(row) if not pd.isna(label)] for row in y]
    distinct = {label for labels in label_lists for label in labels}
    are_integers = all(isinstance(label, int | np.integer) for label in distinct)
    cleaned = [list(dict.fromkeys(filter(None, map(clean_label, labels)))) for labels in label_lists]
    return TargetLabels(cleaned, sorted(map(int, distinct)) if are_integers else [], False)


def check_lengths(n_documents: int, n_label_lists: int) -> None:
    """Raise an error unless `X` and `y` have the same length."""
    if n_documents != n_label_lists:
        raise WikicastError(f"X has {n_documents} documents, and y has labels for {n_label_lists}")


def to_concepts(vocabulary: Any) -> Concepts | None:
    """Read the keyword `vocabulary`, which is a path, or the concepts of a loaded model."""
    return vocabulary if isinstance(vocabulary, Concepts | None) else read_vocabulary(vocabulary)


def to_named_labels(label_names: Any, documents: Documents) -> Concepts | None:
    """Read the keyword `label_names`, which is a path, a mapping, or the concepts of a loaded model."""
    if isinstance(label_names, Mapping):
        label_names = Concepts.named({clean_label(label): str(name) for label, name in label_names.items()})
    if isinstance(label_names, Concepts):
        return concepts_by_label(label_names, documents.label_counts())
    return read_label_names(label_names, documents.label_counts()) if label_names else None


def to_top_k(limit: int | None, threshold: float | None, origin: str) -> TopK | None:
    """Validate a `limit` and a `threshold`, which may be NumPy scalars. `origin` names the method called."""
    return TopK.from_options(None if limit is None else np.asarray(limit).item(), threshold, origin)


def _indicator_matrix(y: Any) -> Matrix | None:
    """Return `y` as a sparse matrix, if it is one of ones and zeros with at least two columns."""
    try:
        array = y if sparse.issparse(y) else np.asarray(y.to_numpy().tolist() if hasattr(y, "iloc") else y)
    except ValueError:  # lists of unequal length
        return None
    if array.ndim != 2 or array.shape[1] < 2 or array.dtype.kind not in _NUMERIC_KINDS:
        return None
    matrix = Matrix(array, dtype=np.float32, copy=True)
    matrix.eliminate_zeros()
    if (matrix.data == 1).all():
        return matrix
    if getattr(y, "ndim", 1) == 2:
        raise WikicastError(
            "y is a matrix, but not of ones and zeros; give such a matrix, or lists of labels"
        )
    return None


def _holds_text(rows: Any) -> bool:
    """Tell texts from vectors. Rows of nothing but missing values count as empty texts."""
    if sparse.issparse(rows) or getattr(rows, "dtype", np.dtype(object)).kind in _NUMERIC_KINDS:
        return rows.ndim == 1

    def cells() -> Iterator[Any]:
        return (cell for row in rows for cell in _as_list(row))

    if any(isinstance(cell, str) for cell in cells()):
        return True
    return not any(isinstance(cell, int | float | np.number) and not pd.isna(cell) for cell in cells())


def _as_list(cell: Any) -> Sequence[Any]:
    if isinstance(cell, Mapping):
        raise WikicastError(f"{str(cell)[:60]} is a record; give just its text in X, and its labels in y")
    return list(cell) if pd.api.types.is_list_like(cell) else [cell]
