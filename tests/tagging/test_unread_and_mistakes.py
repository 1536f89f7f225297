import numpy as np

from wikicast.tagging.evaluation.auto_accept import auto_accept_statistics
from wikicast.tagging.evaluation.heldout import HeldOutDocument
from wikicast.tagging.evaluation.mistakes import Mistake, find_mistakes, held_out_examples, predict_examples
from wikicast.tagging.evaluation.scoring import compute_metrics
from wikicast.tagging.evaluation.thresholds import LabelledPrediction
from wikicast.tagging.outputs import TaggedDocument

TRAIN = [["a"], ["b"]]
HELD = [HeldOutDocument(0, ["b"], {"b": 0.7}, 0, True), HeldOutDocument(1, ["a"], {"a": 0.6}, 1, False)]


def tagged(**scores):
    return TaggedDocument(
        "", list(scores), list(scores.values()), accepted=[own >= 0.8 for own in scores.values()]
    )


def test_whole_documents_are_counted():
    cases = [
        (tagged(a=0.8), ["a"]),
        (tagged(a=0.9), ["a", "b"]),
        (tagged(a=0.9, b=0.9), ["a"]),
        (tagged(a=0.9, b=0.7999), ["a", "b"]),
        (tagged(), []),
        (tagged(a=0.9), None),
    ]
    tags, labels = zip(*cases, strict=True)
    unread = compute_metrics(TRAIN, labels, tags, HELD, None, threshold=(0.9, 0.8)).unread
    assert (unread.documents, unread.scored, unread.tried) == (4, 5, 3)
    assert (unread.no_wrong_tag, unread.wholly_right, unread.interval) == (2, 1, [0, 1])


def test_a_held_out_document_meets_a_threshold_chosen_without_it():
    scores = np.linspace(1, 0.6, 200).round(4)
    unseen = [LabelledPrediction(["a"], [score], ["a"], at) for at, score in enumerate(scores)]
    unread = auto_accept_statistics((0.9, 0.6), 0, [], unseen, [])
    # The lowest score is the threshold only because its own document is right.
    assert (unread.scored_on, unread.tried, unread.wholly_right) == ("held_out", 199, 199)


def test_examples_show_the_mistake_and_the_surest_come_first():
    tags = [tagged(b=score) for score in (0.5, 0.9, 0.6, 0.7, 0.55)] + [tagged(b=1), tagged(c=1), tagged(b=1)]
    labels = [["a"]] * 5 + [["b"], ["b"], None]
    weakest, examples = find_mistakes(
        compute_metrics(TRAIN, labels, tags, HELD, None), predict_examples(tags, labels)
    )
    assert [row.label for row in weakest] == ["a", "b"]
    assert {mistake: [one.row for one in own] for mistake, own in examples.items()} == {
        Mistake(missed="a"): [0, 1, 2],
        Mistake(given="b"): [1, 3, 2],
        Mistake("a", "b"): [1, 3, 2],
        Mistake(missed="b"): [6],
        Mistake("b", "c"): [6],
    }
    assert list(held_out_examples(HELD, TRAIN)) == [(0, {"b": 0.7}, ["a"])]
