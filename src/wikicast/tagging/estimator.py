"""`Tagger`, the scikit-learn classifier that trains, applies and evaluates a tagging model."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from wikicast.corpus.documents import batched
from wikicast.corpus.prepare import PreparedCorpus, prepare
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.tagging.arguments import (
    check_lengths,
    to_concepts,
    to_documents,
    to_labels,
    to_named_labels,
    to_table,
    to_top_k,
)
from wikicast.tagging.ensemble.assemble import TrainedTagger
from wikicast.tagging.evaluation.metrics import label_matrix, mean_f1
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

if TYPE_CHECKING:
    from wikicast.tagging.evaluation.results import Results
    from wikicast.tagging.evaluation.saved import FileScores


class _FitRecord(NamedTuple):
    """What `fit` keeps for `evaluate`."""

    prepared: PreparedCorpus
    trained: TrainedTagger
    seed: int


class Tagger(ClassifierMixin, BaseEstimator):
    """A multi-label classifier of texts or feature vectors: a stacked ensemble.

    `fit` runs the workflow's stages in one process, and gives the same model for the same settings.

    Parameters
    ----------
    model : path, optional
        A saved model's folder. The other keywords then default to the settings that it was trained with.
    method : {"stack", "puurula-read"}, default "stack"
        "puurula-read" is the method that came second in the WISE 2014 challenge.
    aim : {"mean", "micro", "macro"}, default "mean"
        The average of F1 to maximise: over documents, over all tags, or over labels. Only for "stack".
    fast : bool, default False
        Train two members on three folds, unless `classifiers` or `folds` is given. Only for "stack".
    explain : bool, default False
        Whether `tag` adds the words behind each tag, and similar training documents.
    embeddings : path or str, optional
        A sentence model's folder, or its name on Hugging Face. Needs the extra `embeddings`.
    embedding_tokens : int, default 48
        How much of each text that model reads.
    classifiers : int, optional
        The number of members to train. The default is 9 for "stack", and 24 for "puurula-read".
    folds : int, optional
        The cross-validation folds of "stack". The default is 5.
    refit : bool, default True
        Whether "puurula-read" trains its searched members again on all the documents.
    search_iterations, search_batch : int, default 3
        The iterations of each hyperparameter search of "puurula-read", and the points tried in each.
    search_documents, member_documents : int or None, default 4000 and 15000
        The most documents that a search, or a slow member, trains on. None means all.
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
        self._fit_record: _FitRecord | None = None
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

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Train a model from scratch. The folder of a saved `model` is left as it is.

        Parameters
        ----------
        X : sequence of str, DataFrame, or matrix of shape (n_documents, n_features)
            Texts, a table of text columns that are joined, or a dense or sparse matrix of numbers.
        y : sequence of lists, or matrix of shape (n_documents, n_labels)
            Each document's labels, or ones and zeros. A DataFrame's column names are its labels.

        Returns
        -------
        self
        """
        if X is None and y is None and self.model is not None:
            return self
        settings = TaggerKeywords.of({name: getattr(self, name) for name in DEFAULTS})
        targets = to_labels(y)
        # A matrix's columns are different labels, however alike their names.
        preparing = settings.model_copy(update={"exact_labels": settings.exact_labels or targets.is_matrix})
        concepts = to_concepts(settings.vocabulary)
        prepared = prepare(to_table(X, targets.labels), preparing, concepts=concepts)
        names = concepts or to_named_labels(settings.label_names, prepared.train)
        trained = train(
            prepared.train,
            plan=make_plan(settings, settings.seed, settings.time_ordered),
            metadata=ModelMetadata(
                settings=non_default_settings(settings, settings, settings.seed),
                classes=targets.classes,
                simulated=settings.simulated,
            ),
            vocabulary=Vocabulary.checked(names, bool(concepts), settings, "Tagger"),
        )
        self.model_, self.heldout_, self.members_ = trained.model, trained.heldout, trained.pool
        self._fit_record = _FitRecord(prepared, trained, settings.seed)
        self._applied_filter = {name: getattr(self, name) for name in FILTER_KEYWORDS}
        # Most of scikit-learn's scorers refuse sparse scores.
        self._dense_scores, self._dense_tags = targets.is_matrix, targets.is_matrix and not sparse.issparse(y)
        return self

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
        return np.array(classes, int if all(isinstance(label, int) for label in classes) else object)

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
            The fields of tags.jsonl. A document's id is its position, from 0.
        """
        explain = self.explain if explain is None else explain
        top_k = to_top_k(limit, threshold, "Tagger.tag")
        return list(self._current_model.tag(batched(to_documents(X)), explain, top_k))

    def predict(self, X: Any) -> Matrix | np.ndarray:
        """Return ones for the tags, as documents by `classes_`. Sparse, unless `y` was a dense matrix."""
        label_lists = (document.labels for document in self.tag(X, explain=False))
        tags = label_matrix(label_lists, self._column_labels).astype(np.int8)
        return tags.toarray() if self._dense_tags else tags

    def predict_proba(self, X: Any) -> Matrix | np.ndarray:
        """Return probabilities, as documents by `classes_`. Sparse, unless `y` was a matrix.

        Only a document's candidates, which are its 20 or so likeliest labels, are above 0.
        """
        labels, predictions = self._current_model.labels, self._current_model.stream(batched(to_documents(X)))
        parts = [prediction.probabilities[rows].matrix(len(labels)) for _, prediction, rows in predictions]
        labels_to_columns = label_matrix(([label] for label in labels), self._column_labels)
        scores = sparse.vstack(parts or [Matrix((0, len(labels)))], format="csr") @ labels_to_columns
        return scores.toarray() if self._dense_scores else scores

    def score(self, X: Any, y: Any) -> float:
        """Return the mean F1 over all the documents in `X`, which is scikit-learn's "f1_samples"."""
        true = self._current_model.vocabulary.to_current_ids(to_labels(y, self._column_labels).labels)
        predicted = [document.labels for document in self.tag(X, explain=False)]
        check_lengths(len(predicted), len(true))
        labels = sorted({*self._column_labels, *(label for labels in true for label in labels or ())})
        return mean_f1(label_matrix(true, labels), label_matrix(predicted, labels))

    def scores(
        self, X: Any, y: Any, *, limit: int | None = None, threshold: float | None = None
    ) -> "FileScores":
        """Return the F1, precision, recall and ranking scores that `wikicast eval` gives.

        This works for a saved model too. Documents without labels, and those that the model was trained on,
        are counted and left out. `limit` and `threshold` are as in `tag`.
        """
        from wikicast.tagging.evaluation.saved import score_documents

        documents = to_table(X, to_labels(y, self._column_labels).labels)
        return score_documents(
            self._current_model, documents.split(), to_top_k(limit, threshold, "Tagger.scores")
        )

    def evaluate(self, X: Any = None, y: Any = None, *, baseline: bool = True) -> "Results":
        """Evaluate a tagger after `fit`, as the workflow does.

        Parameters
        ----------
        X, y : optional
            Test documents and their labels, as in `fit`. Any that were trained on are not scored. Without
            `y`, the scores come from held-out training documents.
        baseline : bool, default True
            Whether to train and score a tuned linear SVM too.

        Returns
        -------
        Results
            Its `metrics` is the content of metrics.json, such as `metrics.mean_f1`.
        """
        from wikicast.tagging.evaluation.pipeline import evaluate_tagger

        model, (prepared, trained, seed) = self._current_model, self._checked_fit_record()
        labels = None if y is None else to_labels(y, self._column_labels).labels
        test = None if X is None and y is None else to_table(X, labels)
        return evaluate_tagger(
            model, prepared, trained.splits, trained.heldout, trained.pool, test, baseline=baseline, seed=seed
        )

    def labels_to_check(self) -> pd.DataFrame:
        """List the training labels that look missing or wrong, surest first, from out-of-fold scores.

        Returns
        -------
        DataFrame
            The rows of missing_labels.csv and doubtful_labels.csv: the `document`'s position in `X`, the
            `problem` ("missing" or "doubtful"), the `label` and its `score`.
        """
        review, ids = self.evaluate(baseline=False).review, self._checked_fit_record().prepared.train.ids
        rows = [
            (int(ids[finding.row]), problem, finding.label, finding.score)
            for problem, findings in (("missing", review.missing), ("doubtful", review.doubtful))
            for finding in findings
        ]
        return pd.DataFrame(rows, columns=["document", "problem", "label", "score"])

    def report(
        self, path: StrPath, X: Any = None, y: Any = None, *, name: str = "documents", baseline: bool = True
    ) -> None:
        """Write the workflow's HTML report, titled with the corpus's `name`. See `evaluate` for the rest."""
        from wikicast.report.tagging.page import write_report

        write_report(path, name, self.evaluate(X, y, baseline=baseline))

    def _checked_fit_record(self) -> _FitRecord:
        if self._fit_record is None:
            raise WikicastError(
                "Tagger: a saved model does not hold its training documents, which this needs; "
                "call fit(X, y) first, or use scores(X, y)"
            )
        if (
            self._current_model.label_filter.available
            != self._fit_record.trained.model.label_filter.available
        ):
            raise WikicastError(
                "Tagger: the vocabulary or the exclusions changed after fit, so the held-out scores no "
                "longer hold; call fit again, or use scores(X, y)"
            )
        return self._fit_record
