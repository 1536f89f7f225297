"""One member of the ensemble: a recipe, trained on a view."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from wikicast.io.storage import array_bytes, storable
from wikicast.runtime.jobs import log
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.evaluation.metrics import document_f1
from wikicast.tagging.matrices import Matrix, column_counts
from wikicast.tagging.models.base import LearningTask, Range, Ranker, learner_named
from wikicast.tagging.models.transformations import Classifier, fit_classifier
from wikicast.tagging.plan import SENTENCES, EstimatorSpec
from wikicast.tagging.puurula_read.linear_chain import fit_linear_chain
from wikicast.tagging.puurula_read.search import gaussian_search, parameters_at
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings
from wikicast.tagging.vectorizers.tfidf import Weighting, fit_weighting

_WEIGHTING = {"length_scale": Range(0, 0.8, 1), "lift": Range(-1, 1, 3)}


@storable("Ranking")
class Ranking:
    """What stands for a `Classifier` where the learner ranks the labels itself."""

    ranker: Ranker
    places: int

    def rank(self, features: Any) -> Ranked:
        return self.ranker.rank(features, self.places)


@storable("Member")
class Member:
    view: str
    weighting: Weighting | None
    classifier: Classifier | Ranking

    def rank(self, counts: Any) -> Ranked:
        return self.classifier.rank(_weighted(counts, self.weighting))


@storable("Audition")
class OutOfFoldPredictions:
    """What a member is kept or dropped on."""

    name: str
    description: str
    heldout: Ranked  # for `segments.heldout`, by models that never saw those documents
    member_bytes: int


def _weighted(counts: Matrix, weighting: Weighting | None) -> Matrix:
    return weighting.apply(counts) if weighting else counts


class _Trainer:
    def __init__(
        self, recipe: EstimatorSpec, segments: Splits, names: Matrix | QuantizedEmbeddings | None
    ) -> None:
        self.names = names
        self.recipe, self.segments, self.learner = recipe, segments, learner_named(recipe.learner)
        self.random = np.random.default_rng([recipe.seed, recipe.number])
        self.seed = int(self.random.integers(2**31))
        # Exclusive subsets are cut from one draw that all members share.
        drawing = np.random.default_rng([recipe.seed, 2**31]) if recipe.subset else self.random
        self.lots = drawing.random(segments.truth.shape[0])

    def own_rows(self, rows: np.ndarray, most: int | None) -> np.ndarray:
        """The part of `rows` that this member may learn from; never none."""
        drawn = rows[np.argsort(self.lots[rows])]
        if self.recipe.subset and len(rows) >= self.recipe.subset[1]:
            drawn = np.array_split(drawn, self.recipe.subset[1])[self.recipe.subset[0]]
        return np.sort(drawn[: int(np.ceil(self.recipe.instances * len(drawn)))][:most])

    def weighting(self, counts: Matrix, parameters: Mapping[str, float]) -> Weighting | None:
        if self.recipe.view == SENTENCES:
            return None
        kept = np.random.default_rng(self.seed).random(counts.shape[1]) < self.recipe.features
        own = {name: parameters[name] for name in _WEIGHTING if name in parameters}
        return fit_weighting(counts, unit=self.learner.unit, kept=kept, **own)

    def classifier(
        self, features: Matrix, rows: np.ndarray, parameters: Mapping[str, float]
    ) -> Classifier | Ranking:
        """`features` has just the `rows`."""
        task = LearningTask(
            features, self.segments.truth[rows], self.segments.weights[rows], self.seed, self.names
        )
        fit = partial(self.learner.fit, **{name: parameters[name] for name in parameters.keys() - _WEIGHTING})
        places = self.segments.places
        if self.learner.ranks:
            return Ranking(fit(task), places)
        if self.learner.limited and self.recipe.transformation.kind == "chain":
            return fit_linear_chain(task, self.recipe.transformation, fit, places)
        return fit_classifier(task, self.recipe.transformation, fit, self.learner.generative, places)

    def parameters(self, counts: Matrix) -> dict[str, float]:
        ranges = self.learner.ranges
        if self.recipe.search:
            return self.searched(counts, *self.recipe.search)
        if self.recipe.drawn:
            return parameters_at(ranges, self.random.random(len(ranges))) | dict(self.recipe.parameters)
        return {name: span.usual for name, span in ranges.items()} | dict(self.recipe.parameters)

    def searched(self, counts: Matrix, iterations: int, batch: int, most: int | None) -> dict[str, float]:
        rows = self.own_rows(self.segments.rounds[0][0], most)
        folds = [self.random.permutation(fold)[: most and most // 10] for fold in self.segments.development]
        tested = np.concatenate(folds)
        fold_of = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        train, test, truth = counts[rows], counts[tested], self.segments.truth[tested]
        present = np.flatnonzero(column_counts(train) + column_counts(test))
        train, test = train[:, present], test[:, present]

        def score(parameters: dict[str, float]) -> float:
            weighting = self.weighting(train, parameters)
            classifier = self.classifier(_weighted(train, weighting), rows, parameters)
            ranked = classifier.rank(_weighted(test, weighting))
            scores = document_f1(truth, ranked.matrix(truth.shape[1], ranked.near_top()))
            mean = float(np.mean(np.bincount(fold_of, scores) / np.bincount(fold_of)))
            log.info("development mean F1 %.4f with %s", mean, parameters)
            return mean

        start = time.process_time()
        best = gaussian_search(score, {**self.learner.ranges, **_WEIGHTING}, iterations, batch, self.random)
        log.info("the search took %.1f CPU-seconds", time.process_time() - start)
        return best


def train_member(
    recipe: EstimatorSpec, counts: Matrix, segments: Splits, names: Matrix | QuantizedEmbeddings | None = None
) -> tuple[Member, OutOfFoldPredictions]:
    """`names` are for a learner that asks for them."""
    trainer = _Trainer(recipe, segments, names)
    parameters = trainer.parameters(counts)
    log.info("%s: %s", recipe.description, parameters)
    start = time.process_time()
    weighting = trainer.weighting(counts, parameters)
    features = _weighted(counts, weighting)

    def trained(rows: np.ndarray) -> Classifier | Ranking:
        own = trainer.own_rows(rows, recipe.max_documents)
        return trainer.classifier(features[own], own, parameters)

    parts = []
    for rows, held in segments.rounds:
        classifier = trained(rows)
        parts.append(classifier.rank(features[held]))
    # More documents are of no use to a member that is meant to see only some.
    partial_view = recipe.drawn or recipe.subset or len(rows) > (recipe.max_documents or len(rows))
    if segments.refit and not partial_view:
        classifier = trained(np.arange(counts.shape[0]))
    log.info("training took %.1f CPU-seconds", time.process_time() - start)
    member = Member(recipe.view, weighting, classifier)
    heldout = Ranked.joined(parts)[segments.file_order]
    return member, OutOfFoldPredictions(recipe.name, recipe.description, heldout, array_bytes(member))
