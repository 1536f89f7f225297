"""The scores of a ranking, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.metrics import ndcg_score, precision_recall_fscore_support

from wikicast.tagging.evaluation.heldout import HeldOutDocument
from wikicast.tagging.evaluation.ranking import K_VALUES, score_ranking, scores_at_k
from wikicast.tagging.evaluation.scoring import compute_metrics
from wikicast.tagging.outputs import TaggedDocument


@pytest.mark.parametrize("seed", range(3))
def test_every_score_equals_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth = random.random((60, 30)) < random.random((60, 1)) / 3
    scores, labels = random.random(truth.shape) + truth / 3, np.array([f"l{at}" for at in range(30)])
    counts, order = random.choice([0, 1, 9, 10, 50], 30), np.argsort(-scores)
    uses = [dict(zip(labels, counts, strict=True))] * 60
    ranking = score_ranking(labels[order].tolist(), [labels[row].tolist() for row in truth], uses)
    groups = {"never": counts == 0, "rarely": (counts > 0) & (counts < 10), "often": counts >= 10}
    for found, columns in [(ranking, True), *((ranking.by_frequency[name], groups[name]) for name in groups)]:
        rows = (truth & columns).any(axis=1)
        true = (truth & columns)[rows]
        assert (found.documents, found.assignments) == (len(true), true.sum())
        for k in K_VALUES:
            assert found.ndcg[k] == pytest.approx(ndcg_score(true, scores[rows], k=k))
            expected = precision_recall_fscore_support(true, np.argsort(order[rows]) < k, average="samples")
            assert (found.precision[k], found.recall[k], found.f1[k]) == pytest.approx(expected[:3])


def test_a_short_list_gains_no_precision():
    found = scores_at_k([["a"], []], [["a"], ["a"]], [5])
    assert (found.precision, found.recall, found.ndcg) == ({5: 0.1}, {5: 0.5}, {5: 0.5})


def test_a_held_out_document_does_not_count_as_an_example_of_its_own_labels():
    held = [HeldOutDocument(0, ["b"], {"b": 0.9, "a": 0.2}, 0, True)]
    rounds = [[np.array([1, 2]), np.array([0])]]
    ranking = compute_metrics([["a", "b"], ["b"], ["c"]], [], [], held, None, folds=rounds).ranking
    never, rarely = ranking.by_frequency["never"], ranking.by_frequency["rarely"]
    assert (never.recall[1], never.recall[3], rarely.recall[1]) == (0, 1, 1)


def test_a_wrong_tag_counts_even_if_no_document_has_that_label():
    held = [HeldOutDocument(0, ["a", "y"], {"a": 0.9, "y": 0.8}, 0, True)]
    metrics = compute_metrics(
        [["a"], ["b"]], [["a"]], [TaggedDocument("", ["a", "z"], [0.9, 0.8])], held, None
    )
    assert (metrics.precision, metrics.mean_f1, metrics.estimate) == pytest.approx((1 / 2, 2 / 3, 2 / 3))
