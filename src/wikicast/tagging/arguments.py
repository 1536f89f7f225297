"""Convert the arguments of `Tagger` to documents, labels and concepts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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


class ColumnNamesError(WikicastError, ValueError):
    """A DataFrame's columns are not those that were fitted on. It is a `ValueError`, as in scikit-learn."""


class TargetLabels(NamedTuple):
    """The argument `y`, as a list of labels for each document."""

    labels: list[list[str]]
    classes: Sequence[Any]  # a matrix's columns, a vector's values, or integer labels; otherwise empty
    is_matrix: bool
    is_vector: bool = False  # whether it has one class for each document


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
    """Convert classes, lists of labels or a matrix of ones and zeros, whose `columns` may be given."""
    if y is None:
        raise WikicastError("y is missing; give a list of labels for each document, or a matrix of them")
    y = y if hasattr(y, "ndim") else list(y)
    if (matrix := _indicator_matrix(y)) is not None:
        classes: Sequence[Any] = columns or list(range(matrix.shape[1]))
        if isinstance(y, pd.DataFrame) and not isinstance(y.columns, pd.RangeIndex):
            are_numbered = y.columns.dtype.kind in "iu"
            classes = y.columns.tolist() if are_numbered else list(map(clean_label, y.columns))
        if len(set(classes)) != matrix.shape[1]:
            raise WikicastError(f"y has {matrix.shape[1]} columns, for {len(set(classes))} different labels")
        rows = (matrix.indices[start:end] for start, end in pairwise(matrix.indptr))
        return TargetLabels([[str(classes[column]) for column in row] for row in rows], classes, True)

    if isinstance(y, pd.DataFrame | np.ndarray) and y.ndim == 2:
        y = np.asarray(y)[:, 0] if y.shape[1] == 1 else np.asarray(y)
    label_lists = [[label for label in _as_list(row) if not pd.isna(label)] for row in y]
    distinct = {label for labels in label_lists for label in labels}
    are_integers = all(isinstance(label, int | np.integer) for label in distinct)
    cleaned = [list(dict.fromkeys(filter(None, map(clean_label, labels)))) for labels in label_lists]
    if len(y) and not any(map(pd.api.types.is_list_like, y)):
        values = (label.item() if isinstance(label, np.generic) else label for label in distinct)
        return TargetLabels(cleaned, _sorted_classes(values), is_matrix=False, is_vector=True)
    return TargetLabels(cleaned, sorted(map(int, distinct)) if are_integers else [], is_matrix=False)


def _sorted_classes(values: Iterable[Any]) -> list[Any]:
    """Sort the classes as `numpy.unique` does. Unless all are numbers, all become strings."""
    classes = [value for value in values if clean_label(value)]
    are_numbers = all(isinstance(value, int | float) for value in classes)
    return sorted(classes if are_numbers else set(map(str, classes)))


def to_weights(sample_weight: Any, n_documents: int) -> np.ndarray:
    """Validate `sample_weight`, which is a number for each document or one for all."""
    try:
        weights = np.broadcast_to(np.asarray(sample_weight, np.float64), n_documents).copy()
    except (TypeError, ValueError):
        raise WikicastError(f"sample_weight must be {n_documents} numbers, one for each document") from None
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise WikicastError("sample_weight must be finite, not negative, and above 0 for some document")
    return weights


def column_names(X: Any) -> list[str]:
    """Return the names of a DataFrame's columns. As in scikit-learn, they count only if all are strings."""
    names = list(getattr(X, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def check_columns(X: Any, fitted: Sequence[str]) -> None:
    """Raise an error if `X` has named columns that are not those of `fit`, in the same order."""
    given = column_names(X)
    if not (given and fitted) or given == list(fitted):
        return
    missing, unseen = sorted({*fitted} - {*given}), sorted({*given} - {*fitted})
    problems = {f"it lacks {missing[:5]}": missing, f"fit did not see {unseen[:5]}": unseen}
    cause = ", and ".join(problem for problem, names in problems.items() if names) or "their order differs"
    raise ColumnNamesError(
        f"X has other columns than in fit: {cause}; give X[tagger.feature_names_in_], or rename them"
    )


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
