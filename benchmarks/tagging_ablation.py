"""What each part of `stack` adds, on the out-of-fold scores of a finished run. No test document is used.

python benchmarks/tagging_ablation.py results/tags/NAME [results/tags/OTHER ...]
"""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from wikicast.corpus.documents import Documents
from wikicast.io import storage
from wikicast.tagging.ensemble import boosting
from wikicast.tagging.ensemble.decision import fit_decision
from wikicast.tagging.evaluation import metrics
from wikicast.tagging.matrices import lookup, row_lengths
from wikicast.tagging.models.member import train_member
from wikicast.tagging.plan import DecisionPlan
from wikicast.tagging.planning import make_plan
from wikicast.tagging.settings import TaggingSettings
from wikicast.tagging.vectorizers.build import PassthroughVectorizer

POOL = make_plan(TaggingSettings(), 0).members
WITHOUT = {
    "the L2 SVM": lambda spec: spec.learner == "l2-svm",
    "the L1 SVM": lambda spec: spec.learner == "l1-svm",
    "networks": lambda spec: spec.learner == "network",
    "neighbours": lambda spec: spec.learner == "neighbours",
    "centroids": lambda spec: spec.learner == "centroids",
    "naive Bayes": lambda spec: spec.learner == "bayes",
    "the titles' member": lambda spec: spec.feature_set == "titles",
}


def ensemble_rows(training):
    """Yield the mean F1 of the whole stack, in points, and its change without each part."""
    rankings = [storage.load(training / f"members/{name}.predictions.npz").heldout for name in POOL]
    splits = storage.load(training / "segments.npz")
    lengths = row_lengths(storage.load(training / "views/words.counts.npz"))[splits.heldout]
    truth = splits.truth[splits.heldout]

    def score(ranked, aim="mean", measure="mean", chosen=None):
        chosen = fit_decision(ranked, truth, DecisionPlan(aim)).choose(ranked) if chosen is None else chosen
        return 100 * getattr(metrics, f"{measure}_f1")(truth, ranked.matrix(truth.shape[1], chosen))

    def stacked(dropped=lambda spec: False, **options):
        kept = [ranked for ranked, spec in zip(rankings, POOL.values(), strict=True) if not dropped(spec)]
        return boosting.fit_boosted_stack(kept, lengths, splits, 0, **options)[1]

    whole = stacked()
    full = score(whole)
    yield "mean F1 of the whole pool", full
    for name, dropped in WITHOUT.items():
        yield f"without {name}", score(stacked(dropped)) - full
    yield "the blend and one tree", score(stacked(max_trees=1)) - full
    with patch.object(boosting, "context_features", lambda labels, *_, **__: np.zeros((*labels.shape, 4))):
        yield "without co-occurrence", score(stacked()) - full
    yield "half the top score, not expected F1", score(whole, chosen=whole.near_top()) - full
    for aim in ("micro", "macro"):
        yield f"{aim} F1 gained by aim: {aim}", score(whole, aim, aim) - score(whole, "mean", aim)
    errors, tenths = (
        (lookup(truth, whole.labels) - whole.scores).ravel(),
        (10 * whole.scores).astype(int).ravel(),
    )
    yield (
        "worst calibration error of a tenth",
        100 * np.abs(np.bincount(tenths, errors) / np.bincount(tenths)).max(),
    )


def member_rows(results):
    """Yield changes in the first member's mean F1, on one fold and with the best relative threshold."""
    training, spec = results / "training", next(iter(POOL.values()))
    splits = storage.load(training / "segments.npz")
    splits = replace(splits, folds=splits.folds[-1:], refit=False)
    truth = splits.truth[splits.heldout]

    def score(counts, **changes):
        ranked = train_member(spec._replace(parameters=spec.parameters | changes), counts, splits)[1].heldout
        options = (
            ranked.matrix(truth.shape[1], ranked.near_top(share)) for share in np.arange(0.3, 0.9, 0.1)
        )
        return 100 * max(metrics.mean_f1(truth, tags) for tags in options)

    counts, vectorizer = (storage.load(training / f"views/characters{end}.npz") for end in (".counts", ""))
    reference = score(counts)
    yield "SVM: labels not weighted by rarity", score(counts, balance=0, cost=0.4) - reference
    if not isinstance(vectorizer, PassthroughVectorizer):
        yield (
            "SVM: words, not characters",
            score(storage.load(training / "views/words.counts.npz")) - reference,
        )
        unboosted = replace(vectorizer, analyzer=replace(vectorizer.analyzer, opening_boost=0))
        yield (
            "SVM: opening words not weighted",
            score(unboosted.transform(Documents.load(results / "train.parquet"))) - reference,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        table = {
            path: dict([*ensemble_rows(Path(path) / "training"), *member_rows(Path(path))])
            for path in sys.argv[1:]
        }
    print(pd.DataFrame(table).round(2).to_string())
