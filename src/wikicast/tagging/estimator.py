"""`Tagger`, the scikit-learn classifier that trains, applies and evaluates a tagging model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from wikicast.corpus.documents import Documents, batched
from wikicast.corpus.prepare import MIN_DOCUMENTS, PreparedCorpus, prepare
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import StrPath
from wikicast.tagging.arguments import (
    check_columns,
    check_lengths,
    column_names,
    to_concepts,
    to_documents,
    to_labels,
    to_named_labels,
    to_table,
    to_top_k,
    to_weights,
)
from wikicast.tagging.cold_start.model import train_from_names
from wikicast.tagging.estimator_evaluation import FitRecord, TaggerEvaluationMixin
from wikicast.tagging.evaluation.metrics import document_f1, label_matrix
from wikicast.tagging.keywords import (
    DEFAULTS,
    FILTER_KEYWORDS,
    TaggerKeywords,
    defaults_from_saved_model,
    saved_keywords,
)
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.model import ModelMetadata, TaggingModel
from wikicast.tagging.outputs import TaggedDocument
from wikicast.tagging.pipeline import train
from wikicast.tagging.plan import Aim
from wikicast.tagging.planning import make_plan, non_default_settings
from wikicast.tagging.single_label import class_probabilities, likeliest_columns


class Tagger(TaggerEvaluationMixin, ClassifierMixin, BaseEstimator):
    """A multi-label or multi-class classifier of texts or feature vectors: a stacked ensemble.

    `fit` runs the workflow's stages in one process, and gives the same model for the same settings.

    Parameters
    ----------
    model : path, optional
        A saved model's folder. The other keywords then default to the settings that it was trained with.
    method : {"stack", "puurula-read"}, default "stack"
        "puurula-read" is the method that came second in the WISE 2014 challenge.
    aim : {"mean", "micro", "macro"}, default "mean"
        The average of F1 to maximise: over documents, over all tags, or over labels. Only for "stack".
    max_labels : int, optional
        The most tags that a document gets. The default is 1 if `y` is a vector, and otherwise any number.
    fast : bool, default False
        Train two members on three folds, unless `classifiers` or `folds` is given. Only for "stack".
    explain : bool, default False
        Whether `tag` adds the words behind each tag, and similar training documents.
    embeddings : path or str, optional
        A sentence model's folder, or its name on Hugging Face. Needs the extra `embeddings`.
    embedding_tokens : int, default 48
        How much of each text that model reads.
    classifiers : int, optional
        The number of members to train. The default is 10 for "stack", and 24 for "puurula-read".
    folds : int, optional
        The cross-validation folds of "stack". The default is 5.
    refit : bool, default True
        Whether "puurula-read" trains its searched members again on all the documents.
    search_iterations, search_batch : int, default 3
        The iterations of each hyperparameter search of "puurula-read", and the points tried in each.
    search_documents, member_documents : int or None, default 4000 and 15000
        The most documents that a search, or a slow member, trains on. None means all.
    member_entries : int or None, default 60000000
        The most term counts that a member trains on, in at most a 300th as many documents. None means all.
    label_groups : int or None, default 12
        The most links in a classifier chain, or groups in RAkEL.
    topic_tokens : int or None, default 400000
        The most words that a topic model is sampled on.
    topic_sweeps : int, default 40
        The passes of Gibbs sampling for each topic model.
    selection_restarts, selection_steps : int, default 4 and 30
        The tabu searches that select the members, and the most steps in each. No restarts keeps them all.
    size_penalty : float, default 0.0003
        What a member must add to be kept.
    top_share : float, default 0.5
        "puurula-read" gives the labels that score above this share of the top score.
    seed : int, default 0
        Decides every random choice.
    time_ordered : bool, default False
        Whether the documents are listed oldest first.
    keep_unlabelled : bool, default False
        Whether an empty list of labels means that none applies. Otherwise such a document is left out.
    exact_labels : bool, default False
        Keep labels apart that differ only in letter case.
    vocabulary : path, optional
        A SKOS file or a table of concepts. Only its live concepts are given.
    label_names : path or mapping, optional
        A name for each label, if there is no `vocabulary`.
    language : str, optional
        The language of the names shown, such as "de".
    exclude : list of str or path, optional
        Labels that are never given, or a file with one on each line.
    exclude_type, exclude_collection : list of str, optional
        Types of concept, and collections or concept schemes, that are never given. Changing these, `exclude`,
        `language` or `vocabulary` applies to a fitted model at once.
    simulated : bool, default False
        Mark the model and its results as coming from simulated data.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the columns of `predict` and `predict_proba`.
    feature_names_in_ : ndarray
        The columns of `X`, if `fit` was given a DataFrame. A later DataFrame must have the same.
    members_ : PoolSummary
        After `fit`: each member's held-out score, as in members.json.
    heldout_ : pyarrow.Table
        After `fit`: the training documents' out-of-fold tags, as in heldout.parquet.

    Examples
    --------
    >>> texts = ["the tram and bus timetable", "a choir concert", "an organ concert on the bus"] * 10
    >>> labels = [["Transport"], ["Music"], ["Music", "Transport"]] * 10
    >>> tagger = Tagger(fast=True).fit(texts, labels)
    >>> tagger.tag(["The new tram timetable"])[0].labels
    ['Transport']
    >>> tagger.predict(["A choir concert"]).toarray().tolist(), tagger.classes_.tolist()
    ([[1, 0]], ['Music', 'Transport'])
    """

    @defaults_from_saved_model
    def __init__(
        self,
        model: StrPath | None = None,
        *,
        method: Literal["stack", "puurula-read"] = "stack",
        aim: Aim = "mean",
        max_labels: int | None = None,
        fast: bool = False,
        explain: bool = False,
        embeddings: StrPath | None = None,
        embedding_tokens: int = 48,
        classifiers: int | None = None,
        folds: int | None = None,
        refit: bool = True,
        search_iterations: int = 3,
        search_batch: int = 3,
        search_documents: int | None = 4000,
        member_documents: int | None = 15000,
        member_entries: int | None = 60_000_000,
        label_groups: int | None = 12,
        topic_tokens: int | None = 400_000,
        topic_sweeps: int = 40,
        selection_restarts: int = 4,
        selection_steps: int = 30,
        size_penalty: float = 0.0003,
        top_share: float = 0.5,
        seed: int = 0,
        time_ordered: bool = False,
        keep_unlabelled: bool = False,
        exact_labels: bool = False,
        vocabulary: StrPath | None = None,
        label_names: StrPath | Mapping[str, str] | None = None,
        language: str | None = None,
        exclude: StrPath | Sequence[str] = (),
        exclude_type: Sequence[str] = (),
        exclude_collection: Sequence[str] = (),
        simulated: bool = False,
    ) -> None:
        # Store each argument under its own name, as scikit-learn requires. `fit` validates them.
        arguments = locals()
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _load_model(self, folder: StrPath | None) -> dict[str, Any]:
        """Load a saved model, if there is one, and return the keywords that it was trained with."""
        self._dense_tags = self._dense_scores = False
        self._fit_record = None
        if folder is None:
            return {}
        self.model_ = TaggingModel.load(folder)
        keywords = saved_keywords(self.model_)
        self._applied_filter = {name: keywords[name] for name in FILTER_KEYWORDS}
        return keywords

    def set_params(self, **params: Any) -> Self:
        """Change keywords, as in scikit-learn. A new `model` is loaded at once."""
        if "model" in params:
            self._load_model(params["model"])
        return super().set_params(**params)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        changed = {name: value for name, value in self.get_params().items() if value != DEFAULTS.get(name)}
        return f"Tagger({', '.join(f'{name}={value!r:.60}' for name, value in changed.items())})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> Self:
        """Train a model from scratch. The folder of a saved `model` is left as it is.

        With a `vocabulary`, `X` and `y` may be left out or hold only a few documents. The tags then come from
        the concepts' names, and none is accepted.

        Parameters
        ----------
        X : sequence of str, DataFrame, or matrix of shape (n_documents, n_features)
            Texts, a table of text columns that are joined, or a dense or sparse matrix of numbers.
        y : vector, sequence of lists, or matrix of shape (n_documents, n_labels)
            Each document's class, its labels, or ones and zeros. A DataFrame's column names are its labels.
        sample_weight : vector of shape (n_documents,), optional
            How much each document counts in training. One with a weight of 0 is left out.

        Returns
        -------
        self
        """
        if X is None and y is None and self.model is not None:
            return self
        settings = TaggerKeywords.of({name: getattr(self, name) for name in DEFAULTS})
        if X is None and y is None and settings.vocabulary:
            X, y = [], []
        targets = to_labels(y)
        if targets.is_vector and not settings.max_labels:
            settings = settings.model_copy(update={"max_labels": 1})
        # A matrix's columns and a vector's values are different classes, however alike their names.
        is_exact = settings.exact_labels or targets.is_matrix or targets.is_vector
        documents = to_table(X, targets.labels)
        if sample_weight is not None:
            weights = to_weights(sample_weight, len(documents))
            documents = documents.with_weights(weights).take(np.flatnonzero(weights))
        concepts = to_concepts(settings.vocabulary)
        preparing = settings.model_copy(update={"exact_labels": is_exact})
        prepared = prepare(documents, preparing, concepts=concepts, may_be_few=bool(concepts))
        metadata = ModelMetadata(
            settings=non_default_settings(settings, settings, settings.seed),
            classes=targets.classes,
            single_label=targets.is_vector,
            columns=column_names(X),
            simulated=settings.simulated,
        )
        self._train(prepared, settings, metadata, concepts)
        self._applied_filter = {name: getattr(self, name) for name in FILTER_KEYWORDS}
        # Most of scikit-learn's scorers refuse sparse scores.
        self._dense_scores, self._dense_tags = targets.is_matrix, targets.is_matrix and not sparse.issparse(y)
        return self

    def _train(
        self,
        prepared: PreparedCorpus,
        settings: TaggerKeywords,
        metadata: ModelMetadata,
        concepts: Concepts | None,
    ) -> None:
        names = concepts or to_named_labels(settings.label_names, prepared.train)
        vocabulary = Vocabulary.checked(names, bool(concepts), settings, "Tagger")
        plan = make_plan(settings, settings.seed, settings.time_ordered)
        if len(prepared.train) < MIN_DOCUMENTS:
            self.model_, self._fit_record = train_from_names(prepared.train, plan, metadata, vocabulary), None
            self.heldout_ = self.members_ = None
        else:
            trained = train(prepared.train, plan, metadata, vocabulary)
            self.model_, self._fit_record = trained.model, FitRecord(prepared, trained, settings.seed)
            self.heldout_, self.members_ = trained.heldout, trained.pool

    @property
    def _current_model(self) -> TaggingModel:
        """The fitted model, under the present vocabulary and exclusions."""
        check_is_fitted(self, "model_")
        keywords = {name: getattr(self, name) for name in FILTER_KEYWORDS}
        if keywords != self._applied_filter:
            settings, old = TaggerKeywords.of(keywords), self.model_.vocabulary
            concepts = to_concepts(settings.vocabulary)
            new = Vocabulary.checked(
                concepts or old.concepts, bool(concepts) or old.closed, settings, "Tagger"
            )
            self.model_, self._applied_filter = self.model_.with_vocabulary(new, "Tagger"), keywords
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict` and `predict_proba`."""
        model = self._current_model
        classes = model.metadata.classes or sorted(model.label_filter.available)
        return np.array(classes, object if any(isinstance(label, str) for label in classes) else None)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The columns of the DataFrame that `fit` was given."""
        if not (columns := self._current_model.metadata.columns):
            raise AttributeError("feature_names_in_: fit was given no DataFrame with named columns")
        return np.array(columns, object)

    @property
    def _column_labels(self) -> list[str]:
        """`classes_`, spelt as the model's tags are."""
        current_ids = self._current_model.vocabulary.to_current_ids(
            [clean_label(label)] for label in self.classes_
        )
        return [label for labels in current_ids for label in labels or ()]

    def save(self, folder: StrPath) -> None:
        """Write the model for `Tagger(folder)` and `wikicast predict`. Only a saved model is overwritten."""
        self._current_model.save(folder)

    def tag(
        self, X: Any, explain: bool | None = None, *, limit: int | None = None, threshold: float | None = None
    ) -> list[TaggedDocument]:
        """Give each document its tags and their probabilities, best first.

        Parameters
        ----------
        X : texts or vectors
            As in `fit`.
        explain : bool, optional
            Overrides the keyword `explain`.
        limit, threshold : int and float, optional
            Give at most `limit` labels, or those from a probability of `threshold`, instead of the best set.

        Returns
        -------
        list of TaggedDocument
            The fields of tags.jsonl. A document's id is its position, from 0. Labels that were numbers in
            `y` are numbers here.
        """
        explain = self.explain if explain is None else explain
        top_k = to_top_k(limit, threshold, "Tagger.tag")
        tags = self._current_model.tag(self._batches(X), explain, top_k)
        as_given = {clean_label(label): label for label in self._current_model.metadata.classes}
        return [
            tagged._replace(labels=[as_given.get(label, label) for label in tagged.labels]) for tagged in tags
        ]

    def predict(self, X: Any) -> Matrix | np.ndarray:
        """Return ones for the tags, as documents by `classes_`. Sparse, unless `y` was a dense matrix.

        If `y` was a vector, return a vector of each document's likeliest class instead.
        """
        if self._current_model.metadata.single_label:
            return self.classes_[likeliest_columns(self._candidate_scores(X), self._class_counts)]
        label_lists = (document.labels for document in self._current_model.tag(self._batches(X)))
        tags = label_matrix(label_lists, self._column_labels).astype(np.int8)
        return tags.toarray() if self._dense_tags else tags

    def predict_proba(self, X: Any) -> Matrix | np.ndarray:
        """Return probabilities, as documents by `classes_`. Sparse, unless `y` was a matrix or a vector.

        Only a document's candidates, which are its 20 or so likeliest labels, are above 0. If `y` was a
        vector, all the classes share what is left, and each row sums to 1.
        """
        scores = self._candidate_scores(X)
        if self._current_model.metadata.single_label:
            return class_probabilities(scores, self._class_counts)
        return scores.toarray() if self._dense_scores else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean F1 over all of `X` ("f1_samples"). With one class each, this is the accuracy."""
        model, columns = self._current_model, self._column_labels
        true = model.vocabulary.to_current_ids(to_labels(y, columns).labels)
        if model.metadata.single_label:
            predicted = model.vocabulary.to_current_ids([clean_label(label)] for label in self.predict(X))
        else:
            predicted = [document.labels for document in model.tag(self._batches(X))]
        check_lengths(len(predicted), len(true))
        labels = sorted({label for labels in (*true, *predicted) for label in labels or ()})
        weights = None if sample_weight is None else to_weights(sample_weight, len(true))
        f1 = document_f1(label_matrix(true, labels), label_matrix(predicted, labels))
        return float(np.average(f1, weights=weights))

    def _batches(self, X: Any) -> Iterator[Documents]:
        check_columns(X, self._current_model.metadata.columns)
        return batched(to_documents(X))

    def _candidate_scores(self, X: Any) -> Matrix:
        labels, predictions = self._current_model.labels, self._current_model.stream(self._batches(X))
        parts = [prediction.probabilities[rows].matrix(len(labels)) for _, prediction, rows in predictions]
        labels_to_columns = label_matrix(([label] for label in labels), self._column_labels)
        return sparse.vstack(parts or [Matrix((0, len(labels)))], format="csr") @ labels_to_columns

    @property
    def _class_counts(self) -> np.ndarray:
        uses = dict(zip(self._current_model.labels, self._current_model.metadata.uses, strict=False))
        return np.array([uses.get(label, 0) for label in self._column_labels])

    def report(
        self, path: StrPath, X: Any = None, y: Any = None, *, name: str = "documents", baseline: bool = True
    ) -> None:
        """Write the workflow's HTML report, titled with the corpus's `name`. See `evaluate` for the rest."""
        from wikicast.report.tagging.page import write_report

        write_report(path, name, self.evaluate(X, y, baseline=baseline))
