"""The tagger as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from wikicast.corpus.documents import Documents, batched
from wikicast.corpus.prepare import prepare
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.settings import PrepareSettings
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.label_names import read_label_names
from wikicast.io.files import StrPath
from wikicast.tagging.arguments import check_lengths, documents_of, feature_names_of, targets_of
from wikicast.tagging.evaluate.metrics import label_matrix, mean_f1
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.members.segments import NO_LABEL
from wikicast.tagging.methods import make_plan, telling_settings
from wikicast.tagging.model import About, Model
from wikicast.tagging.outputs import Tagged
from wikicast.tagging.settings import TaggingSettings
from wikicast.tagging.train import train


class _Keywords(TaggingSettings, PrepareSettings):
    seed: int = Field(0, ge=0, lt=2**31)
    label_names: Any = None  # a table's path, or a mapping
    simulated: bool = False


_DEFAULTS = _Keywords().model_dump(exclude={"test_share", "repeated_rows"})


def _checked(keywords: Mapping[str, Any]) -> _Keywords:
    # A search over np.arange gives NumPy's scalars.
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in keywords.items()}
    return _Keywords.checked(plain, "Tagger")


class Tagger(ClassifierMixin, BaseEstimator):
    """Learns labels from texts or from vectors. `model` is a saved folder, and keywords are the config's
    settings, which default to those that the saved model was trained with.

    `X` is a sequence of texts, a table of text columns, or a matrix of numbers. `y` has a list of labels for
    each document, or is a matrix of ones and zeros.
    """

    def __init__(self, model: StrPath | None = None, **settings: Any) -> None:
        if unknown := settings.keys() - _DEFAULTS.keys():
            _checked(dict.fromkeys(unknown))
        self.__dict__.update({**_DEFAULTS, **self._open(model), **settings})

    def _open(self, model: StrPath | None) -> Mapping[str, Any]:
        """Returns the saved model's settings."""
        self.model, self._dense_tags, self._dense_scores = model, False, False
        if model is None:
            return {}
        self.model_ = Model.load(model)
        about = self.model_.about
        saved = {"method": about.method, "aim": about.aim, "simulated": about.simulated}
        return {**saved, "label_names": about.label_names or None, **about.settings}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("model", *_DEFAULTS)}

    def set_params(self, **params: Any) -> Self:
        if "model" in params:
            self._open(params["model"])
        return super().set_params(**params)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        changed = (f"{k}={v!r:.60}" for k, v in self.get_params().items() if v != _DEFAULTS.get(k))
        return f"Tagger({', '.join(changed)})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Train from scratch, as the workflow does. A saved model's folder is left as it is."""
        if X is None and y is None and self.model is not None:
            return self
        given = _checked({name: getattr(self, name) for name in _DEFAULTS})
        targets, documents = targets_of(y), Documents.from_rows(documents_of(X), feature_names_of(X))
        check_lengths(len(documents), len(targets.labels))
        # A matrix's columns are different labels, however alike their names.
        preparing = given.model_copy(update={"exact_labels": given.exact_labels or targets.is_matrix})
        documents = prepare(documents.with_labels(targets.labels), preparing).train
        names = given.label_names or {}
        if not isinstance(names, Mapping):
            names = read_label_names(names, {label for own in documents.labels for label in own or ()})
        about = About(
            settings=telling_settings(given, given, given.seed),
            label_names={clean_label(label): str(name) for label, name in names.items()},
            classes=targets.classes,
            simulated=given.simulated,
        )
        plan = make_plan(given, given.seed, given.time_ordered)
        self.model_, self.heldout_, self.members_ = train(
            documents, plan, about, Concepts.named(about.label_names)
        )
        # Most of scikit-learn's scorers refuse sparse scores.
        self._dense_scores, self._dense_tags = targets.is_matrix, targets.is_matrix and not sparse.issparse(y)
        return self

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict` and `predict_proba`."""
        about = self._fitted.about
        classes = about.classes or sorted(set(about.labels) - {NO_LABEL})
        return np.array(classes, int if all(isinstance(label, int) for label in classes) else object)

    @property
    def _columns(self) -> list[str]:
        return list(map(clean_label, self.classes_))

    def save(self, folder: StrPath) -> None:
        self._fitted.save(folder)

    def tag(self, X: Any, explain: bool | None = None) -> list[Tagged]:
        """Each document's labels and their probabilities. Ids are positions, from 0."""
        return list(self._fitted.tag(batched(documents_of(X)), self.explain if explain is None else explain))

    def predict(self, X: Any) -> Matrix | np.ndarray:
        """Documents by `classes_`: ones for the tags. Sparse, unless `fit` was given a dense matrix."""
        tags = label_matrix((one.labels for one in self.tag(X, False)), self._columns).astype(np.int8)
        return tags.toarray() if self._dense_tags else tags

    def predict_proba(self, X: Any) -> Matrix | np.ndarray:
        """Documents by `classes_`, and 0 but for each one's candidates. Dense if `fit` was given a matrix."""
        labels, predictions = self._fitted.about.labels, self._fitted.stream(batched(documents_of(X)))
        parts = [found.probabilities[rows].matrix(len(labels)) for _, found, rows in predictions]
        to_columns = label_matrix(([label] for label in labels), self._columns)
        scores = sparse.vstack(parts or [Matrix((0, len(labels)))], format="csr") @ to_columns
        return scores.toarray() if self._dense_scores else scores

    def score(self, X: Any, y: Any) -> float:
        """The mean F1."""
        true, tags = targets_of(y, self._columns).labels, [one.labels for one in self.tag(X, False)]
        check_lengths(len(tags), len(true))
        labels = sorted({*self._columns, *(label for own in true for label in own)})
        return mean_f1(label_matrix(true, labels), label_matrix(tags, labels))
