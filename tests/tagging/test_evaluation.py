import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from tagging_support import split

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.simulate import simulate_documents
from wikicast.tagging.evaluation import baseline
from wikicast.tagging.evaluation.heldout import HeldOutDocument
from wikicast.tagging.evaluation.record import Confusion, LabelScores, SvmTags
from wikicast.tagging.evaluation.review import LabelIssue, review_labels
from wikicast.tagging.evaluation.scoring import compute_metrics
from wikicast.tagging.evaluation.thresholds import (
    LabelledPrediction,
    ScoredTags,
    acceptance_thresholds,
    calibration,
    precision_curve,
)
from wikicast.tagging.outputs import TaggedDocument

TRAIN = [["a"], ["a", "b"], ["a"], ["c"]]
HELD_OUT = [
    HeldOutDocument(1, ["a"], {"a": 0.9, "b": 0.2}, 1, True),
    HeldOutDocument(3, ["a"], {"a": 0.6}, 3, True),
]
NOTHING = Documents.from_rows([])


def tagged(*label_lists):
    return [TaggedDocument("", list(labels), [0.5] * len(labels)) for labels in label_lists]


def tag_with_svm(train, predict, **plan):
    return baseline.tag_with_svm(train, predict, split(train.labels, folds=5, **plan))


def suggestions(*runs, per_group=1):
    """Each run is a score, and how many of its tags are right and wrong, evenly mixed."""
    rows = [
        (score, at * right % (right + wrong) < right)
        for score, right, wrong in runs
        for at in range(right + wrong)
    ]
    return ScoredTags.of(
        LabelledPrediction("a", [score], "a" * right, at // per_group)
        for at, (score, right) in enumerate(rows)
    )


def thresholds(unseen, earlier=None, tested=None):
    return {line.aim: line.score for line in acceptance_thresholds(unseen, earlier or suggestions(), tested)}


def mean_f1(truths, tags):
    return np.mean(
        [
            2 * len({*one} & {*other}) / (len(one) + len(other))
            for one, other in zip(truths, tags, strict=True)
        ]
    )


def test_scores_worked_by_hand():
    svm = SvmTags(cost=1, threshold=0, tags=[["a"], ["b"], ["c"]])
    truth = [["a", "new"], None, ["b"], ["c"]]
    metrics = compute_metrics(TRAIN, truth, tagged("a", "b", "c", "c"), HELD_OUT, svm)
    assert (metrics.scored_on, metrics.documents, metrics.beaten_by) == ("predict", 3, ["tuned_svm"])
    scores = [metrics[name] for name in ("mean_f1", "micro_f1", "macro_f1", "precision", "recall")]
    assert scores == pytest.approx([5 / 9, 4 / 7, 5 / 12, 2 / 3, 1 / 2], abs=1e-6)
    assert metrics.baselines["tuned_svm"].gain.mean_f1 == pytest.approx(-1 / 3, abs=1e-6)
    assert metrics.baselines["commonest_labels"].mean_f1 == pytest.approx(2 / 9, abs=1e-6)
    assert metrics.confusions == [Confusion("b", "c", 1)]
    assert metrics.per_label[-1] == LabelScores("new", 0, 1, 0, precision=None, recall=0, f1=0, svm_f1=0)


def test_without_labels_both_methods_are_scored_on_the_held_out_rows():
    svm = SvmTags(cost=1, threshold=0, tags=[["a", "b"], ["c"]])
    metrics = compute_metrics(
        TRAIN, [None], tagged("a"), [HeldOutDocument(0, ["a"], {"a": 1}, 0, False), *HELD_OUT], svm
    )
    assert (metrics.scored_on, metrics.documents) == ("held_out", 2)
    assert (metrics.mean_f1, metrics.baselines["tuned_svm"].mean_f1) == pytest.approx((1 / 3, 1))


def test_intervals_match_the_standard_error_and_gains_are_paired():
    tags = tagged(*"aaab" * 100)
    svm = SvmTags(cost=1, threshold=0, tags=[one.labels for one in tags])
    metrics = compute_metrics(TRAIN, [["a"]] * 400, tags, HELD_OUT, svm)
    margin = 1.96 * np.sqrt(0.75 * 0.25 / 400)
    assert metrics.intervals["mean_f1"] == pytest.approx([0.75 - margin, 0.75 + margin], abs=0.005)
    assert metrics.baselines["tuned_svm"].gain.intervals["macro_f1"] == [0, 0]


def test_copies_do_not_narrow_an_interval():
    def margin(copies):
        held_out = [
            HeldOutDocument(0, [tag], {tag: 1}, at, True) for at, tag in enumerate("aaab" * 25)
        ] * copies
        return np.ptp(compute_metrics(TRAIN, [], [], held_out, None).intervals["mean_f1"])

    assert margin(4) == pytest.approx(margin(1))


@given(st.integers(20, 200), st.integers(0, 50), st.integers(1, 4))
def test_bounds_are_wilsons_on_the_number_of_groups(right, wrong, size):
    low, high = suggestions((0.9, right * size, wrong * size), per_group=size).bounds()
    assert (low[-1], high[-1]) == pytest.approx(
        binomtest(right, right + wrong).proportion_ci(method="wilson"), abs=1e-4
    )


def test_a_threshold_needs_its_lower_bound_to_reach_the_aim():
    runs = (0.95, 100, 0), (0.85, 85, 15), (0.7, 75, 25), (0.4, 50, 0)
    assert thresholds(suggestions(*runs)) == {
        0.95: 0.95,
        0.9: 0.95,
        0.8: 0.7,
    }  # though 92.5% are right from 0.85
    assert thresholds(suggestions(*runs, per_group=10)) == {}
    assert thresholds(suggestions((0.99, 19, 0))) == {}


def test_a_threshold_is_tried_on_other_documents_which_may_refute_it():
    unseen = suggestions((0.9, 100, 0), (0.7, 75, 25))
    (line,) = acceptance_thresholds(unseen, suggestions(), suggestions((0.92, 160, 40), (0.3, 0, 200)))
    assert (line.aim, line.score, line.tags, line.coverage, line.precision) == (0.8, 0.7, 200, 0.5, 0.8)
    assert line.interval == pytest.approx([0.739, 0.850], abs=1e-3)


def test_a_threshold_must_hold_at_the_end_of_a_file_that_drifts():
    earlier = suggestions((0.9, 2000, 0))
    assert thresholds(suggestions((0.9, 88, 12)), earlier) == {0.8: 0.9}
    assert thresholds(suggestions((0.9, 30, 0)), earlier) == {0.95: 0.9, 0.9: 0.9, 0.8: 0.9}


def test_thresholds_keep_their_promise_and_their_quoted_precision_does_not_flatter():
    """Each score is its tag's true chance, so the truth above a line is known."""
    truths, quoted = [], []
    for seed in range(100):
        random = np.random.default_rng(seed)
        scores = np.sort(random.uniform(0.5, 1, 1000))[::-1].round(4)
        drawn = ScoredTags(scores, random.random(1000) < scores, random.permutation(1000))
        for line in acceptance_thresholds(drawn, suggestions(), None):
            truths += [(1 + line.score) / 2] * (line.aim == 0.9)
            quoted += [line.precision] * (line.aim == 0.9)
    assert len(truths) > 90 and np.mean(np.array(truths) >= 0.9) > 0.9
    assert np.mean(quoted) < np.mean(truths) + 0.005


def test_the_curve_and_the_calibration():
    given = suggestions((0.9, 20, 0), (0.7, 14, 6), (0.4, 0, 20))
    assert [row.precision for row in precision_curve(given)] == [1, 34 / 40, 34 / 60]
    assert [row.precision for row in calibration(given)] == [0, 0.7, 1]


def test_no_tags_at_all_can_be_scored():
    metrics = compute_metrics(TRAIN, [["a"]], tagged(""), [HeldOutDocument(0, [], {}, 0, True)], None)
    assert (metrics.mean_f1, metrics.acceptance, metrics.precision_curve) == (0, [], [])


def test_review_finds_missing_and_wrong_labels():
    labels = [["a"]] * 10 + [["rare"]]
    held_out = [
        HeldOutDocument(0, ["a", "b"], {"a": 0.9, "b": 0.6}, 0, True),
        HeldOutDocument(1, ["b"], {"b": 0.95}, 1, True),
        HeldOutDocument(2, ["b"], {"b": 0.3, "a": 0.01}, 2, True),
        HeldOutDocument(10, ["a"], {"a": 0.8}, 10, True),
    ]
    review = review_labels(labels, held_out)
    assert [(finding.row, finding.label) for finding in review.missing] == [(1, "b"), (10, "a"), (0, "b")]
    assert review.doubtful == [LabelIssue(1, "a", 0, ["b"])]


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
    assert mean_f1(train.labels[192:], tag_with_svm(train, NOTHING, time_ordered=True).tags) > 0.6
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
