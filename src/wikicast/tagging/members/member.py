"""One member of the ensemble: a recipe, trained on a view."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from wikicast.io.storage import storable
from wikicast.runtime.jobs import log
from wikicast.tagging.evaluate.metrics import document_f1
from wikicast.tagging.learners import LEARNERS
from wikicast.tagging.learners.base import Range, Task
from wikicast.tagging.matrices import Matrix, column_counts
from wikicast.tagging.members.pool import Recipe
from wikicast.tagging.members.search import gaussian_search, parameters_at
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.members.transformations import Classifier, Transformation, fit_classifier
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.views.weighting import Weighting, fit_weighting

_WEIGHTING = {"length_scale": Range(0, 0.8, 1), "lift": Range(-1, 1, 3)}
_PLACES = 24


@storable("Member")
class Member:
    view: str
    weighting: Weighting
    classifier: Classifier

    def rank(self, counts: Matrix) -> Ranked:
        return self.classifier.rank(self.weighting.apply(counts))


class _Trainer:
    def __init__(self, recipe: Recipe, segments: Segments, seed: int) -> None:
        self.recipe, self.segments, self.learner = recipe, segments, LEARNERS[recipe.learner]
        self.random = np.random.default_rng([seed, recipe.number])
        self.seed = int(self.random.integers(2**31))
        count = segments.truth.shape[0]
        # Exclusive subsets are cut from one draw that all members share.
        self.lots = (np.random.default_rng([seed, 2**31]) if recipe.subset else self.random).random(count)

    def own_rows(self, rows: np.ndarray, most: int | None) -> np.ndarray:
        """The part of `rows` that this member may learn from; never none."""
        drawn = rows[np.argsort(self.lots[rows])]
        if self.recipe.subset and len(rows) >= self.recipe.subset[1]:
            drawn = np.array_split(drawn, self.recipe.subset[1])[self.recipe.subset[0]]
        return np.sort(drawn[: int(np.ceil(self.recipe.instances * len(drawn)))][:most])

    def weighting(self, counts: Matrix, parameters: Mapping[str, Any]) -> Weighting:
        kept = np.random.default_rng(self.seed).random(counts.shape[1]) < self.recipe.features
        own = {name: parameters[name] for name in _WEIGHTING if name in parameters}
        return fit_weighting(counts, unit=self.learner.unit, kept=kept, **own)

    def classifier(self, features: Matrix, rows: np.ndarray, parameters: Mapping[str, Any]) -> Classifier:
        """`features` has just the `rows`."""
        task = Task(features, self.segments.truth[rows], self.segments.weights[rows], self.seed)
        fit = partial(self.learner.fit, **{name: parameters[name] for name in parameters.keys() - _WEIGHTING})
        places = max(_PLACES, round(4 * self.segments.usual_count))
        how = Transformation(**self.recipe.transformation)
        return fit_classifier(task, how, fit, self.learner.generative, places)

    def parameters(self, counts: Matrix) -> dict[str, Any]:
        ranges = self.learner.ranges
        if self.recipe.tuning == "search":
            return self.searched(counts)
        if self.recipe.tuning == "draw":
            return parameters_at(ranges, self.random.random(len(ranges)))
        return {name: span.usual for name, span in ranges.items()} | (self.recipe.parameters or {})

    def searched(self, counts: Matrix) -> dict[str, float]:
        assert self.recipe.search
        iterations, batch, most = self.recipe.search
        rows = self.own_rows(self.segments.rounds[0][0], most)
        folds = [self.random.permutation(fold)[: most and most // 10] for fold in self.segments.development]
        tested = np.concatenate(folds)
        fold_of = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        train, test, truth = counts[rows], counts[tested], self.segments.truth[tested]
        present = np.flatnonzero(column_counts(train) + column_counts(test))
        train, test = train[:, present], test[:, present]

        def score(parameters: dict[str, float]) -> float:
            weighting = self.weighting(train, parameters)
            ranked = self.classifier(weighting.apply(train), rows, parameters).rank(weighting.apply(test))
            scores = document_f1(truth, ranked.matrix(truth.shape[1], ranked.near_top()))
            mean = float(np.mean(np.bincount(fold_of, scores) / np.bincount(fold_of)))
            log.info("development mean F1 %.4f with %s", mean, parameters)
            return mean

        return gaussian_search(score, {**self.learner.ranges, **_WEIGHTING}, iterations, batch, self.random)


def train_member(recipe: Recipe, counts: Matrix, segments: Segments, seed: int) -> tuple[Member, Ranked]:
    """The member, and its predictions for `segments.heldout` by models that never saw those documents."""
    trainer = _Trainer(recipe, segments, seed)
    parameters = trainer.parameters(counts)
    log.info("%s: %s", recipe.description, parameters)
    weighting = trainer.weighting(counts, parameters)
    features = weighting.apply(counts)

    def trained(rows: np.ndarray) -> Classifier:
        own = trainer.own_rows(rows, recipe.max_documents)
        return trainer.classifier(features[own], own, parameters)

    parts = []
    for rows, held in segments.rounds:
        classifier = trained(rows)
        parts.append(classifier.rank(features[held]))
    # More documents are of no use to a member that is meant to see only some.
    partial_view = recipe.tuning == "draw" or recipe.subset or len(rows) > (recipe.max_documents or len(rows))
    if segments.refit and not partial_view:
        classifier = trained(np.arange(counts.shape[0]))
    order = np.argsort(np.concatenate([held for _, held in segments.rounds]))
    return Member(recipe.view, weighting, classifier), Ranked.joined(parts)[order]
