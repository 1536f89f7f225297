import numpy as np
import pytest

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.simulate import simulate_documents
from wikicast.tagging.evaluate.baseline import tag_with_svm
from wikicast.tagging.evaluate.confidence import Suggestions, acceptance, calibration, precision_curve
from wikicast.tagging.evaluate.heldout import HeldOut
from wikicast.tagging.evaluate.record import Confusion, LabelScores, SvmTags
from wikicast.tagging.evaluate.review import Finding, review_labels
from wikicast.tagging.evaluate.summary import evaluate
from wikicast.tagging.outputs import Tagged

TRAIN = [["a"], ["a", "b"], ["a"], ["c"]]
HELD_OUT = [HeldOut(1, ["a"], {"a": 0.9, "b": 0.2}), HeldOut(3, ["a"], {"a": 0.6})]
NOTHING = Documents.from_rows([])


def tagged(*label_lists):
    return [Tagged("", list(labels), [0.5] * len(labels)) for labels in label_lists]


def mean_f1(truths, tags):
    return np.mean(
        [
            2 * len({*one} & {*other}) / (len(one) + len(other))
            for one, other in zip(truths, tags, strict=True)
        ]
    )


def test_scores_worked_by_hand():
    svm = SvmTags(1, 0, [["a"], ["b"], ["c"]])
    truth = [["a", "new"], None, ["b"], ["c"]]
    metrics = evaluate(TRAIN, truth, tagged("a", "b", "c", "c"), HELD_OUT, svm)
    assert (metrics.scored_on, metrics.documents, metrics.beaten_by) == ("predict", 3, ["tuned_svm"])
    scores = [metrics[name] for name in ("mean_f1", "micro_f1", "macro_f1", "precision", "recall")]
    assert scores == pytest.approx([5 / 9, 4 / 7, 5 / 12, 2 / 3, 1 / 2], abs=1e-6)
    assert metrics.baselines["tuned_svm"].gain.mean_f1 == pytest.approx(-1 / 3, abs=1e-6)
    assert metrics.baselines["commonest_labels"].mean_f1 == pytest.approx(2 / 9, abs=1e-6)
    assert metrics.confusions == [Confusion("b", "c", 1)]
    assert metrics.per_label[-1] == LabelScores("new", 0, 1, 0, precision=None, recall=0, f1=0, svm_f1=0)


def test_without_labels_both_methods_are_scored_on_the_held_out_rows():
    svm = SvmTags(1, 0, [["c"], ["a", "b"], ["c"], ["c"]])
    metrics = evaluate(TRAIN, [None], tagged("a"), HELD_OUT, svm)
    assert (metrics.scored_on, metrics.documents) == ("held_out", 2)
    assert (metrics.mean_f1, metrics.baselines["tuned_svm"].mean_f1) == pytest.approx((1 / 3, 1))


def test_intervals_match_the_standard_error_and_gains_are_paired():
    tags = tagged(*"aaab" * 100)
    svm = SvmTags(1, 0, [one.labels for one in tags])
    metrics = evaluate(TRAIN, [["a"]] * 400, tags, HELD_OUT, svm)
    margin = 1.96 * np.sqrt(0.75 * 0.25 / 400)
    assert metrics.intervals["mean_f1"] == pytest.approx([0.75 - margin, 0.75 + margin], abs=0.005)
    assert metrics.baselines["tuned_svm"].gain.intervals["macro_f1"] == [0, 0]


def test_acceptance_is_drawn_on_one_set_and_tried_on_another():
    held_out = Suggestions(np.repeat([0.9, 0.7, 0.4], 20), np.repeat([1, 1, 0, 0, 0], [20, 14, 6, 10, 10]))
    scored = Suggestions.of([("ab", [0.95, 0.3], "a"), ("ab", [0.9, 0.7], "b")])
    assert [
        (row.aim, row.score, row.tags, row.coverage, row.precision) for row in acceptance(held_out, scored)
    ] == [
        (0.95, 0.9, 2, 0.5, 0.5),
        (0.9, 0.9, 2, 0.5, 0.5),
        (0.8, 0.7, 3, 0.75, 2 / 3),
    ]
    assert [row.precision for row in precision_curve(held_out)] == [1, 34 / 40, 34 / 60]
    assert [row.precision for row in calibration(held_out)] == [0, 0.7, 1]


def test_no_tags_at_all_can_be_scored():
    metrics = evaluate(TRAIN, [["a"]], tagged(""), [], None)
    assert (metrics.mean_f1, metrics.acceptance, metrics.precision_curve) == (0, [], [])


def test_review_finds_missing_and_wrong_labels():
    labels = [["a"]] * 10 + [["rare"]]
    held_out = [
        HeldOut(0, ["a", "b"], {"a": 0.9, "b": 0.6}),
        HeldOut(1, ["b"], {"b": 0.95}),
        HeldOut(2, ["b"], {"b": 0.3, "a": 0.01}),
        HeldOut(10, ["a"], {"a": 0.8}),
    ]
    review = review_labels(labels, held_out)
    assert [(finding.row, finding.label) for finding in review.missing] == [(1, "b"), (10, "a"), (0, "b")]
    assert review.doubtful == [Finding(1, "a", 0, ["b"])]


@pytest.fixture(scope="module")
def corpus():
    rows = list(simulate_documents(300, seed=1))
    return rows[:240], rows[240:]


def test_svm_learns_and_never_reads_the_labels_it_is_scored_on(corpus):
    train, test = map(Documents.from_rows, corpus)
    svm = tag_with_svm(train, test)
    assert mean_f1(test.labels, svm.tags) > 0.6
    assert tag_with_svm(train, Documents.from_rows(row._replace(labels=["z"]) for row in corpus[1])) == svm


def test_svm_tags_each_training_document_without_having_seen_it(corpus):
    train = Documents.from_rows(corpus[0])
    assert mean_f1(train.labels, tag_with_svm(train, NOTHING).tags) > 0.6
    # Only an SVM that had seen a document could find its label by its own word.
    unique = Documents.from_rows(Document("", f"w{at}", labels=[str(at % 4)]) for at in range(100))
    assert mean_f1(unique.labels, tag_with_svm(unique, NOTHING).tags) < 0.45


@pytest.mark.parametrize(
    "document",
    [
        lambda kind, at: Document("", f"{['電車の駅', '猫と犬'][kind]}{chr(0x4E00 + at)}"),
        lambda kind, at: Document("", None, [kind, 5_000_000 + at], [-0.5, 0.1]),
        lambda kind, at: Document("", None, [kind, 100 + at], [3, 1]),
    ],
    ids=["no spaces", "wide vectors", "counts"],
)
def test_svm_with_constant_and_single_labels(document):
    rows = [document(at % 2, at)._replace(labels=["always", str(at % 2)]) for at in range(24)]
    rows[0].labels.append("once")
    svm = tag_with_svm(Documents.from_rows(rows[:20]), Documents.from_rows(rows[20:]))
    assert svm.tags == [["always", "0"], ["always", "1"]] * 2


def test_svm_with_more_labels_than_one_block():
    rows = [Document("", f"w{at % 70}", labels=[f"{at % 70:02}"]) for at in range(280)]
    documents = Documents.from_rows(rows)
    assert tag_with_svm(documents, documents.take(range(70))).tags == documents.labels[:70]
