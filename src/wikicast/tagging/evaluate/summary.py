"""metrics.json: the tags' scores beside the baselines', on documents that no model was trained on."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from wikicast.tagging.evaluate.confidence import Suggestions, acceptance, calibration, precision_curve
from wikicast.tagging.evaluate.heldout import HeldOut
from wikicast.tagging.evaluate.metrics import MEASURES, Counts, counts, document_f1, label_matrix
from wikicast.tagging.outputs import Tagged

_RESAMPLES = 200
_MOST_CONFUSIONS = 50
_MOST_CONSTANT_TAGS = 20

LabelLists = Sequence[Sequence[str] | None]


def _resampled(truth: sparse.csr_array, tags: sparse.csr_array, seed: int) -> np.ndarray:
    """MEASURES, by resamples of the documents. One seed gives every method the same resamples."""
    random, size = np.random.default_rng(seed), truth.shape[0]
    by_document = document_f1(truth, tags)
    by_label = [matrix.T.tocsr() for matrix in (truth.multiply(tags), truth, tags)]
    scores = []
    for _ in range(_RESAMPLES):
        weights = np.bincount(random.integers(size, size=size), minlength=size)
        each = Counts(*(matrix @ weights for matrix in by_label))
        pooled = Counts(*(column.sum() for column in each))
        seen = each.f1(when_empty=1)[each.true + each.predicted > 0]
        scores.append(
            [weights @ by_document / size, pooled.f1(when_empty=1), seen.mean() if len(seen) else 1]
        )
    return np.array(scores).T


def _with_intervals(values: Iterable[float], resampled: np.ndarray, least: float = 0) -> dict[str, Any]:
    scores = dict(zip(MEASURES, values, strict=True))
    intervals = {
        name: [max(score - 1.96 * spread, least), min(score + 1.96 * spread, 1)]
        for (name, score), spread in zip(scores.items(), resampled.std(axis=1), strict=True)
    }
    return scores | {"intervals": intervals}


def _commonest(train_labels: LabelLists, uses: Counter[str], aim: str) -> list[str]:
    """The commonest labels: as many as score best when every training document gets them."""
    ranked = sorted(uses, key=lambda label: (-uses[label], label))
    truth = label_matrix(train_labels, ranked)

    def score(size: int) -> float:
        return MEASURES[aim](truth, label_matrix([ranked[:size]], ranked)[np.zeros(len(train_labels), int)])

    return ranked[: max(range(1, _MOST_CONSTANT_TAGS + 1), key=score)]


def _per_label(
    labels: Sequence[str], uses: Counter[str], truth: Any, tags: Any, svm: Any | None
) -> list[dict[str, Any]]:
    found = counts(truth, tags, per_label=True)
    with np.errstate(invalid="ignore"):
        columns = {
            "documents": found.true,
            "tagged": found.predicted,
            "precision": found.hits / found.predicted,
            "recall": found.hits / found.true,
            "f1": found.f1(when_empty=np.nan),
        }
    if svm is not None:
        columns["svm_f1"] = counts(truth, svm, per_label=True).f1(when_empty=np.nan)
    rows = [
        {"label": label, "training_documents": uses[label]}
        | {name: column[at] for name, column in columns.items()}
        for at, label in enumerate(labels)
    ]
    return sorted(rows, key=lambda row: (-row["documents"], -row["training_documents"]))


def _confusions(labels: Sequence[str], truth: Any, tags: Any) -> list[dict[str, Any]]:
    """How often one label was missed on a document that wrongly got another."""
    hits = truth.multiply(tags)
    pairs = ((truth - hits).T @ (tags - hits)).tocoo()
    order = np.lexsort((pairs.col, pairs.row, -pairs.data))[:_MOST_CONFUSIONS]
    return [
        {"missed": labels[pairs.row[at]], "given": labels[pairs.col[at]], "documents": int(pairs.data[at])}
        for at in order
    ]


def _plain(value: Any) -> Any:
    """As JSON holds it."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else round(float(value), 6)
    return value.item() if isinstance(value, np.generic) else value


def evaluate(
    train_labels: LabelLists,
    predict_labels: LabelLists,
    tagged: Iterable[Tagged],
    held_out: Iterable[HeldOut],
    svm: Mapping[str, Any] | None,
    *,
    aim: str = "mean_f1",
    seed: int = 0,
) -> dict[str, Any]:
    """Score the documents to tag that have labels; if none has, the training documents in `held_out`.

    `svm` is what `tag_with_svm` gave.
    """
    unseen = {one.row: (one.tags, one.tag_scores(), train_labels[one.row] or []) for one in held_out}
    tested = [
        (one.labels, one.scores, true)
        for one, true in zip(tagged, predict_labels, strict=True)
        if true is not None
    ]
    scored = tested or list(unseen.values())
    uses = Counter(label for assigned in train_labels for label in assigned or ())
    labels = sorted({*uses, *(label for *_, true in scored for label in true)})
    truth = label_matrix((true for *_, true in scored), labels)
    methods = {
        "wikicast": [tags for tags, *_ in scored],
        "commonest_labels": [_commonest(train_labels, uses, aim)] * len(scored),
    }
    if svm:
        methods["tuned_svm"] = svm["tags"] if tested else [svm["tags"][row] for row in unseen]
    tags = {name: label_matrix(lists, labels) for name, lists in methods.items()}
    values = {
        name: np.array([score(truth, given) for score in MEASURES.values()]) for name, given in tags.items()
    }
    resampled = {name: _resampled(truth, given, seed) for name, given in tags.items()}
    baselines = {}
    for name in [name for name in ("tuned_svm", "commonest_labels") if name in methods]:
        gain = _with_intervals(values["wikicast"] - values[name], resampled["wikicast"] - resampled[name], -1)
        baselines[name] = _with_intervals(values[name], resampled[name]) | {"gain": gain}
    if svm:
        baselines["tuned_svm"] |= {"cost": svm["cost"], "threshold": svm["threshold"]}
    suggestions = Suggestions.of(scored)
    return _plain(
        {
            "scored_on": "predict" if tested else "held_out",
            "documents": len(scored),
            "aim": aim,
            **_with_intervals(values["wikicast"], resampled["wikicast"]),
            "precision": suggestions.right.sum() / max(len(suggestions.right), 1),
            "recall": suggestions.right.sum() / max(truth.nnz, 1),
            "tags_per_document": len(suggestions.right) / len(scored),
            "beaten_by": [name for name in baselines if baselines[name]["gain"][aim] < 0],
            "baselines": baselines,
            "acceptance": acceptance(Suggestions.of(unseen.values()), suggestions),
            "precision_curve": precision_curve(suggestions),
            "calibration": calibration(suggestions),
            "confusions": _confusions(labels, truth, tags["wikicast"]),
            "per_label": _per_label(labels, uses, truth, tags["wikicast"], tags.get("tuned_svm")),
        }
    )
