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
from wikicast.corpus.settings import LabelFilterSettings, PrepareSettings
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.matching import keyed_by
from wikicast.corpus.vocabulary.read import read_label_names, read_vocabulary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.tagging.arguments import check_lengths, documents_of, feature_names_of, targets_of
from wikicast.tagging.evaluation.metrics import label_matrix, mean_f1
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.methods import make_plan, non_default_settings
from wikicast.tagging.model import ModelMetadata, TaggingModel
from wikicast.tagging.outputs import TaggedDocument
from wikicast.tagging.pipeline import train
from wikicast.tagging.settings import TaggingSettings


class _Keywords(TaggingSettings, PrepareSettings, LabelFilterSettings):
    seed: int = Field(0, ge=0, lt=2**31)
    vocabulary: Any = None  # a file's path
    label_names: Any = None  # a table's path, or a mapping
    simulated: bool = False


_DEFAULTS = _Keywords().model_dump(exclude={"test_share", "repeated_rows"})
# These apply to a trained model at once.
_OFFERING = ("vocabulary", *LabelFilterSettings.model_fields)


def _checked(keywords: Mapping[str, Any]) -> _Keywords:
    # A search over np.arange gives NumPy's scalars.
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in keywords.items()}
    return _Keywords.checked(plain, "Tagger")


def _concepts(vocabulary: Any) -> Concepts | None:
    return vocabulary if isinstance(vocabulary, Concepts | None) else read_vocabulary(vocabulary)


def _named(names: Any, documents: Documents) -> Concepts | None:
    if isinstance(names, Mapping):
        names = Concepts.named({clean_label(label): str(name) for label, name in names.items()})
    if isinstance(names, Concepts):
        return keyed_by(names, documents.label_uses())
    return read_label_names(names, documents.label_uses()) if names else None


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
        self.model_ = TaggingModel.load(model)
        about = self.model_.about
        saved: dict[str, Any] = {"method": about.method, "aim": about.aim, "simulated": about.simulated}
        vocabulary = self.model_.vocabulary
        saved |= {"vocabulary": None, **dict(vocabulary.settings)}
        saved["vocabulary" if vocabulary.closed else "label_names"] = vocabulary.concepts or None
        self._offering = [saved[name] for name in _OFFERING]
        return {**saved, **about.settings}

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
        if given.vocabulary and given.label_names:
            raise WikicastError("Tagger: give 'vocabulary' or 'label_names', not both")
        listed = _concepts(given.vocabulary)
        documents = prepare(documents.with_labels(targets.labels), preparing, concepts=listed).train
        vocabulary = Vocabulary.checked(
            listed or _named(given.label_names, documents), bool(listed), given, "Tagger"
        )
        about = ModelMetadata(
            settings=non_default_settings(given, given, given.seed),
            classes=targets.classes,
            simulated=given.simulated,
        )
        plan = make_plan(given, given.seed, given.time_ordered)
        self.model_, self.heldout_, self.members_ = train(documents, plan, about, vocabulary)
        self._offering = [getattr(self, name) for name in _OFFERING]
        # Most of scikit-learn's scorers refuse sparse scores.
        self._dense_scores, self._dense_tags = targets.is_matrix, targets.is_matrix and not sparse.issparse(y)
        return self

    @property
    def _fitted(self) -> TaggingModel:
        check_is_fitted(self, "model_")
        if (offering := [getattr(self, name) for name in _OFFERING]) != self._offering:
            given, before = _checked(dict(zip(_OFFERING, offering, strict=True))), self.model_.vocabulary
            listed = _concepts(given.vocabulary)
            now = Vocabulary.checked(
                listed or before.concepts, bool(listed) or before.closed, given, "Tagger"
            )
            self.model_, self._offering = self.model_.offering(now, "Tagger"), offering
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict` and `predict_proba`."""
        classes = self._fitted.about.classes or sorted(self._fitted.offer.given)
        return np.array(classes, int if all(isinstance(label, int) for label in classes) else object)

    @property
    def _columns(self) -> list[str]:
        lists = self._fitted.vocabulary.respelt([clean_label(label)] for label in self.classes_)
        return [label for own in lists for label in own or ()]

    def save(self, folder: StrPath) -> None:
        self._fitted.save(folder)

    def tag(
        self, X: Any, explain: bool | None = None, *, limit: int | None = None, threshold: float | None = None
    ) -> list[TaggedDocument]:
        """Each document's labels and their probabilities, best first. Ids are positions, from 0.

        With a `limit` or a `threshold`, these are its best labels and not the decided set.
        """
        cut = TopK.asked(None if limit is None else np.asarray(limit).item(), threshold, "Tagger.tag")
        explain = self.explain if explain is None else explain
        return list(self._fitted.tag(batched(documents_of(X)), explain, cut))

    def predict(self, X: Any) -> Matrix | np.ndarray:
        """Documents by `classes_`: ones for the tags. Sparse, unless `fit` was given a dense matrix."""
        tags = label_matrix((one.labels for one in self.tag(X, False)), self._columns).astype(np.int8)
        return tags.toarray() if self._dense_tags else tags

    def predict_proba(self, X: Any) -> Matrix | np.ndarray:
        """Documents by `classes_`, and 0 but for each one's candidates. Dense if `fit` was given a matrix."""
        labels, predictions = self._fitted.labels, self._fitted.stream(batched(documents_of(X)))
        parts = [found.probabilities[rows].matrix(len(labels)) for _, found, rows in predictions]
        to_columns = label_matrix(([label] for label in labels), self._columns)
        scores = sparse.vstack(parts or [Matrix((0, len(labels)))], format="csr") @ to_columns
        return scores.toarray() if self._dense_scores else scores

    def score(self, X: Any, y: Any) -> float:
        """The mean F1."""
        true = self._fitted.vocabulary.respelt(targets_of(y, self._columns).labels)
        tags = [one.labels for one in self.tag(X, False)]
        check_lengths(len(tags), len(true))
        labels = sorted({*self._columns, *(label for own in true for label in own or ())})
        return mean_f1(label_matrix(true, labels), label_matrix(tags, labels))
