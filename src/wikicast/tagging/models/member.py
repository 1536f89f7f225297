"""Train one member of the ensemble, and collect its out-of-fold predictions."""

import time
from collections.abc import Mapping
from dataclasses import field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from wikicast.io.storage import array_bytes, storable
from wikicast.runtime.jobs import log
from wikicast.tagging.cross_validation.sampling import sample_by_label
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.evaluation.metrics import document_f1
from wikicast.tagging.matrices import Matrix, column_counts, row_lengths, with_values
from wikicast.tagging.models.base import Hyperparameter, LearningTask, Ranker, get_learner, values_at
from wikicast.tagging.models.registry import LEARNERS
from wikicast.tagging.models.transformations import MultiLabelClassifier, fit_classifier
from wikicast.tagging.plan import SENTENCES, EstimatorSpec, SearchPlan
from wikicast.tagging.puurula_read.linear_chain import fit_linear_chain
from wikicast.tagging.puurula_read.search import gaussian_search
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.titles import join_title_folds, title_positions
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings
from wikicast.tagging.vectorizers.tfidf import TfIdf, fit_tfidf

if TYPE_CHECKING:
    from wikicast.corpus.vocabulary.concepts import Concepts

_TFIDF_HYPERPARAMETERS = {"length_scale": Hyperparameter(0, 0.8, 1), "lift": Hyperparameter(-1, 1, 3)}
_TFIDF_OPTIONS = {*_TFIDF_HYPERPARAMETERS, "max_terms"}
_ENTRIES_RANKED_AT_ONCE = 1 << 23


@storable("Ranking")
class RankingClassifier:
    """Wraps a model that ranks the labels itself, and so needs no problem transformation."""

    ranker: Ranker
    top_k: int = field(metadata={"stored_as": "places"})

    def rank(self, features: Any) -> Ranked:
        """Return each document's top labels."""
        return self.ranker.rank(features, self.top_k)


Classifier = MultiLabelClassifier | RankingClassifier


@storable("Member")
class TaggingMember:
    """A trained member: the feature set that it reads, its TF-IDF weighting, and its classifier."""

    feature_set: str = field(metadata={"stored_as": "view"})
    tfidf: TfIdf | None = field(metadata={"stored_as": "weighting"})  # None if the features are not counts
    classifier: Classifier

    def rank(self, features: Any) -> Ranked:
        """Return each document's top labels, given the output of the feature set's vectorizer."""
        return self.classifier.rank(_weighted(features, self.tfidf))


@storable("Audition")
class OutOfFoldPredictions:
    """A member's predictions for documents that it was not trained on, from which the stack learns."""

    name: str
    description: str
    heldout: Ranked  # for the rows in `Splits.heldout`
    member_bytes: int
    titles: Ranked | None = None  # for the titles of the rows in `title_rows`
    always_kept: bool = False


def train_member(
    spec: EstimatorSpec,
    counts: Matrix,
    splits: Splits,
    concepts: "Concepts | None" = None,
    label_embeddings: QuantizedEmbeddings | None = None,
    title_counts: Matrix | None = None,
) -> tuple[TaggingMember, OutOfFoldPredictions]:
    """Choose a member's hyperparameters, predict each fold from the others, and train the final model.

    `counts` is the member's feature set for all the training documents, as a matrix or a `StoredMatrix`. Of
    a large corpus, only the member's own sample and the held-out rows are read. `concepts` and
    `label_embeddings` are read only if the learner's registry entry asks for the labels' names.
    `title_counts` is the feature set for the titles of `title_rows`, each of which is ranked by the model
    that did not learn its document.
    """
    spec = spec.resolve(splits.many_labels)
    entries = row_lengths(counts)
    trainer = _MemberTrainer(spec, splits, entries, _label_features(spec, splits, concepts, label_embeddings))
    parameters = trainer.choose_parameters(counts)
    log.info("%s, on %d documents: %s", spec.description, len(trainer.sample), parameters)
    start = time.process_time()
    features = counts[trainer.sample]
    tfidf = trainer.fit_tfidf(features, parameters)
    features = _weighted(features, tfidf)

    def fit(rows: np.ndarray) -> Classifier:
        rows = trainer.subsample(rows, spec.max_documents)
        own = (
            features if len(rows) == len(trainer.sample) else features[np.searchsorted(trainer.sample, rows)]
        )
        return trainer.fit_classifier(own, rows, parameters)

    def rank_as_new(new_counts: Matrix) -> Ranked:
        # A new document loses its unknown terms before it is scaled to length 1, so a held-out one must too.
        if tfidf and not splits.development:  # the published split, which has those, stays as it was
            new_counts = with_values(new_counts, new_counts.data * is_seen[new_counts.indices])
        return classifier.rank(_weighted(new_counts, tfidf))

    predictions, title_predictions = [], []
    for train_rows, test_rows in splits.folds:
        is_seen = column_counts(counts[np.intersect1d(train_rows, trainer.sample)]) > 0
        classifier = fit(train_rows)
        n_batches = min(1 + entries[test_rows].sum() // _ENTRIES_RANKED_AT_ONCE, len(test_rows))
        predictions += [rank_as_new(counts[rows]) for rows in np.array_split(test_rows, n_batches)]
        if title_counts is not None and len(positions := title_positions(splits, test_rows)):
            title_predictions.append(rank_as_new(title_counts[positions]))
    # A member that is meant to see only some of the documents keeps the model of its last fold.
    is_capped = spec.max_documents is not None and len(train_rows) > spec.max_documents
    if splits.refit and not (spec.randomized or spec.subset or is_capped):
        classifier = fit(trainer.sample)
    log.info("training took %.1f CPU-seconds", time.process_time() - start)

    member = TaggingMember(spec.feature_set, tfidf, classifier)
    heldout = Ranked.joined(predictions)[splits.heldout_order]
    titles = join_title_folds(title_predictions, splits)
    return member, OutOfFoldPredictions(
        spec.name, spec.description, heldout, array_bytes(member), titles, spec.always_kept
    )


def _label_features(
    spec: EstimatorSpec, splits: Splits, concepts: "Concepts | None", embeddings: QuantizedEmbeddings | None
) -> Matrix | QuantizedEmbeddings | None:
    needed = LEARNERS[spec.learner].label_features
    if needed == "ngrams":
        from wikicast.tagging.models.lexical.label_table import make_label_table  # imports pyarrow

        return make_label_table(splits.labels, concepts).ngrams
    return embeddings if needed == "embeddings" else None


def _weighted(counts: Matrix, tfidf: TfIdf | None) -> Matrix:
    return tfidf.transform(counts) if tfidf else counts


class _MemberTrainer:
    """The steps of training one member, which share its random state."""

    def __init__(
        self,
        spec: EstimatorSpec,
        splits: Splits,
        entries: np.ndarray,
        label_features: Matrix | QuantizedEmbeddings | None,
    ) -> None:
        self.spec, self.splits, self.label_features = spec, splits, label_features
        self.learner = get_learner(spec.learner)
        self.rng = np.random.default_rng([spec.seed, spec.number])
        self.seed = int(self.rng.integers(2**31))
        # Documents are subsampled in the order of these keys. Members on disjoint subsets share one order.
        sampling_rng = np.random.default_rng([spec.seed, 2**31]) if spec.subset else self.rng
        self.sampling_keys = sampling_rng.random(splits.truth.shape[0])
        self.sample = sample_by_label(splits.truth, entries, splits.max_entries, self.sampling_keys)

    def subsample(self, rows: np.ndarray, max_documents: int | None) -> np.ndarray:
        """Return the part of `rows` that this member learns from, which is never empty."""
        rows = np.intersect1d(rows, self.sample)
        shuffled = rows[np.argsort(self.sampling_keys[rows])]
        if self.spec.subset:
            part, n_parts = self.spec.subset
            if len(rows) >= n_parts:
                shuffled = np.array_split(shuffled, n_parts)[part]
        size = int(np.ceil(self.spec.document_share * len(shuffled)))
        return np.sort(shuffled[:size][:max_documents])

    def fit_tfidf(self, counts: Matrix, parameters: Mapping[str, float]) -> TfIdf | None:
        """Fit the member's TF-IDF, which also drops the features outside its random subspace."""
        if self.spec.feature_set == SENTENCES:
            return None
        feature_mask = np.random.default_rng(self.seed).random(counts.shape[1]) < self.spec.feature_share
        options = {name: value for name, value in parameters.items() if name in _TFIDF_OPTIONS}
        return fit_tfidf(counts, normalize=self.learner.normalize, feature_mask=feature_mask, **options)

    def fit_classifier(
        self, features: Matrix, rows: np.ndarray, parameters: Mapping[str, float]
    ) -> Classifier:
        """Train on the documents in `rows`. `features` holds just those."""
        truth, weights = self.splits.truth[rows], self.splits.weights[rows]
        task = LearningTask(features, truth, weights, self.seed, self.label_features)
        options = {name: value for name, value in parameters.items() if name not in _TFIDF_OPTIONS}
        fit = partial(self.learner.fit, **options)
        transformation, top_k = self.spec.transformation, self.splits.top_k
        if self.learner.ranks:
            return RankingClassifier(fit(task), top_k)
        if self.learner.supports_feature_limits and transformation.kind == "chain":
            return fit_linear_chain(task, transformation, fit, top_k=top_k)
        return fit_classifier(task, transformation, fit, top_k=top_k, generative=self.learner.generative)

    def choose_parameters(self, counts: Matrix) -> dict[str, float]:
        """Search the hyperparameters, draw them at random, or take the defaults, as the spec says."""
        if self.spec.search:
            return self._search(counts, self.spec.search)
        space = self.learner.hyperparameters
        values = (
            values_at(space, self.rng.random(len(space))) if self.spec.randomized else self.learner.defaults
        )
        return values | dict(self.spec.parameters)

    def _search(self, counts: Matrix, search: SearchPlan) -> dict[str, float]:
        """Maximise the mean F1 on the development folds."""
        base_rows, _ = self.splits.folds[0]
        train_rows = self.subsample(base_rows, search.max_documents)
        max_fold_size = search.max_documents and search.max_documents // 10
        folds = [self.rng.permutation(fold)[:max_fold_size] for fold in self.splits.development]
        test_rows = np.concatenate(folds)
        fold_of_row = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        train, test, truth = counts[train_rows], counts[test_rows], self.splits.truth[test_rows]
        used_features = np.flatnonzero(column_counts(train) + column_counts(test))
        train, test = train[:, used_features], test[:, used_features]

        def score(parameters: dict[str, float]) -> float:
            tfidf = self.fit_tfidf(train, parameters)
            classifier = self.fit_classifier(_weighted(train, tfidf), train_rows, parameters)
            ranked = classifier.rank(_weighted(test, tfidf))
            scores = document_f1(truth, ranked.matrix(truth.shape[1], ranked.near_top()))
            mean_f1 = float(np.mean(np.bincount(fold_of_row, scores) / np.bincount(fold_of_row)))
            log.info("development mean F1 %.4f with %s", mean_f1, parameters)
            return mean_f1

        start = time.process_time()
        space = {**self.learner.hyperparameters, **_TFIDF_HYPERPARAMETERS}
        best = gaussian_search(score, space, search.iterations, search.batch, self.rng)
        log.info("the search took %.1f CPU-seconds", time.process_time() - start)
        return best
