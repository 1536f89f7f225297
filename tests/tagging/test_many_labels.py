"""The members, the stack and the baseline for vocabularies too large for a model of each label."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.preprocessing import normalize
from tagging_support import f1_of, matrix, simulated_subjects, split, texts

from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging import matrices
from wikicast.tagging.cross_validation import holdout, splits
from wikicast.tagging.evaluation.baseline import tag_with_svm
from wikicast.tagging.model import ModelMetadata, TaggingModel
from wikicast.tagging.models import label_tree
from wikicast.tagging.models.base import LearningTask
from wikicast.tagging.models.two_tower import fit_two_tower
from wikicast.tagging.pipeline import train
from wikicast.tagging.planning import make_plan
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.settings import TaggingSettings
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

seeds = st.integers(0, 1000)


def sparse_numbers(seed, *shape):
    random = np.random.default_rng(seed)
    return (random.integers(1, 5, shape) * (random.random(shape) < 0.5)).astype(np.float32)


@given(seeds, st.integers(1, 9))
def test_the_best_of_a_sparse_row_are_those_of_a_stable_sort(seed, count):
    dense = sparse_numbers(seed, 4, 9)
    best = np.argsort(-dense, axis=1, kind="stable")[:, :count]
    scores = np.take_along_axis(dense, best, axis=1)
    ranked = Ranked.of_sparse(matrix(dense), count)
    assert (ranked.labels.tolist(), ranked.scores.tolist()) == (
        (best * (scores > 0)).tolist(),
        scores.tolist(),
    )
    assert (matrices.largest_per_row(matrix(dense), count) != ranked.matrix(9)).nnz == 0
    assert (ranked.ranks_of(best.astype(np.int32)) == np.where(scores > 0, np.arange(count), -1)).all()


@given(seeds)
def test_a_nodes_weights_are_those_of_its_dense_table(seed):
    has_row = (np.arange(140) % 4 > 0) & (np.arange(140) < 70)
    table, step = sparse_numbers(seed, 140, 4) * has_row[:, None], np.float32([1, 2, 3, 4])
    features = np.flatnonzero(table.any(axis=1))
    rows = matrix(table[features])
    node = label_tree.LabelTreeNode.of(
        features, np.diff(rows.indptr), rows.indices.astype(np.uint8), rows.data.astype(np.int8), step, step
    )
    assert [node.weights_of(child, np.arange(140)).tolist() for child in range(4)] == (
        table * step
    ).T.tolist()


@pytest.mark.slow
def test_quantized_weights_are_within_half_a_step():
    dense = sparse_numbers(0, 30, 20) * np.geomspace(1e-3, 1e3, 30)[:, None] * (-1) ** np.arange(20)
    dense[3], dense[-1], dense[5] = 0, 0, 1
    packed = matrices.quantize(matrix(np.tile(dense, (4000, 1))))
    assert isinstance(packed, matrices.QuantizedMatrix)
    found = matrices.lookup(packed, np.arange(20)[None], np.arange(30)[:, None])
    assert (np.abs(found - dense) <= np.abs(dense).max(axis=1, keepdims=True) / 253).all()
    left = sparse_numbers(1, 5, 30)
    padded = np.pad(left, [(0, 0), (0, packed.shape[0] - 30)])
    np.testing.assert_allclose(matrices.dense_product(matrix(padded), packed), left @ found, atol=1e-2)


def test_cosines_are_exactly_the_same_in_any_batch():
    vectors = np.random.default_rng(0).normal(size=(50, 384)).astype(np.float32)
    whole = QuantizedEmbeddings.of(vectors)
    alone = np.vstack([QuantizedEmbeddings.of(row[None]).cosines(whole) for row in vectors])
    assert (whole.cosines(whole) == alone).all()
    np.testing.assert_allclose(alone, normalize(vectors) @ normalize(vectors).T, atol=2e-3)


def test_vectors_rounded_to_bytes_keep_their_neighbours_in_any_batch():
    vectors = np.random.default_rng(0).normal(size=(50, 192)).astype(np.float32)
    queries, rounded = QuantizedEmbeddings.of(vectors), QuantizedEmbeddings.of(vectors).as_bytes()
    together, alone = rounded.nearest(queries, 50), [rounded.nearest(queries[[row]], 50) for row in range(50)]
    assert (together.scores == Ranked.joined(alone).scores).all()
    exact = np.take_along_axis(normalize(vectors) @ normalize(vectors).T, together.labels, axis=1)
    np.testing.assert_allclose(together.scores, exact, atol=6e-3)


def test_a_wide_beam_finds_the_products_along_every_path():
    class_of = np.arange(200) % 40
    rows = normalize(sparse_numbers(0, 40, 60)[class_of] + sparse_numbers(1, 200, 60) / 4)
    task = LearningTask(matrix(rows), matrix(np.eye(41)[class_of]), np.ones(200), 0)
    tree = label_tree.fit_label_tree(
        task, cost=3, sharpness=4, epochs=10, beam=40, max_children=4, labels_per_cluster=3
    )

    proba, depths = np.zeros((200, 41)), set()

    def descend(number, reached, depth):
        node = tree.nodes[number]
        for at, child in enumerate(tree.children[number]):
            own = reached * expit(rows @ node.weights_of(at, np.arange(60)) + node.bias[at])
            if child < 0:
                descend(-child, own, depth + 1)
            else:
                proba[:, child] += own
                depths.add(depth)

    descend(0, 1, 1)
    ranked = tree.rank(task.features, 41)
    np.testing.assert_allclose(ranked.matrix(41).toarray(), proba, atol=1e-5)
    assert max(depths) >= 3 and np.mean(ranked.labels[:, 0] == class_of) > 0.95


def test_labels_that_look_all_alike_still_make_a_tree():
    task = LearningTask(matrix(np.zeros((600, 3))), matrix(np.eye(600)), np.ones(600), 0)
    tree = label_tree.fit_label_tree(task, cost=1, sharpness=4)
    assert sorted(child for own in tree.children for child in own if child >= 0) == list(range(600))


def test_towers_translate_the_parts_of_a_name_that_no_document_had():
    """A label is a pair of parts, and a text says each part in a word of another language."""
    pairs = np.array([(first, 6 + second) for first in range(6) for second in range(6)])
    pairs = pairs[np.argsort(pairs[:, 0] + 6 == pairs[:, 1], kind="stable")]
    names = np.eye(12)[pairs].sum(axis=1)
    said, class_of = normalize(names[:, ::-1]), np.arange(300) % 30
    task = LearningTask(matrix(said[class_of]), matrix(np.eye(30)[class_of]), np.ones(300), 0, matrix(names))
    ranked = fit_two_tower(task, rate=0.1, sharpness=13, dimensions=32, dropout=0).rank(matrix(said[30:]), 3)
    assert all(label in best for label, best in zip(range(30, 36), ranked.labels, strict=True))


@pytest.mark.parametrize("time_ordered", [False, True])
def test_with_many_labels_only_enough_documents_are_held_out(monkeypatch, time_ordered):
    monkeypatch.setattr(holdout, "MAX_HELD_OUT_OF_MANY", 300)
    parts = split([[str(at)] for at in range(2100)], folds=5, time_ordered=time_ordered)
    assert (len(parts.heldout), len(parts.folds)) == (300, 1)
    assert all(not np.intersect1d(learnt, held).size for learnt, held in parts.folds)
    assert set(parts.scored) == set(range(1950, 2100) if time_ordered else parts.heldout)


@pytest.fixture
def few_are_many(monkeypatch):
    monkeypatch.setattr(splits, "MANY_LABELS", 20)


@pytest.mark.slow
def test_a_saved_model_gives_concepts_that_training_never_had(few_are_many, tmp_path):
    concepts, documents = simulated_subjects(300, subjects=60, unused=20)
    plan = make_plan(TaggingSettings(folds=2, classifiers=5, selection_restarts=0), 0)
    training = train(documents, plan, ModelMetadata(), Vocabulary(concepts))
    kinds = [member.name[4:].rpartition("-")[0] for member in training.pool.members]
    assert kinds == ["label-tree", "neighbours", "towers", "neighbours", "profiles", ""]
    training.model.save(tmp_path / "model")
    model = TaggingModel.load(tmp_path / "model")

    names = [row["names"][0]["text"] for row in concepts.table.to_pylist()[60:]]
    new = texts(*(f"On {name}s" for name in names))
    tagged = list(model.tag([new], explain=True))
    assert np.mean([one.labels[0] == id for one, id in zip(tagged, concepts.ids[60:], strict=True)]) >= 0.9
    assert tagged[0].words[0][0] == f"{names[0]}s"
    assert list(model.tag((new.take([row]) for row in range(20)), explain=True)) == tagged
    assert (model.predict(documents.take([0])).probabilities.scores > 0).sum() >= 20


@pytest.mark.slow
def test_the_baseline_is_a_label_tree(few_are_many):
    documents = simulated_subjects(400, subjects=30)[1]
    known, new = documents.take(range(300)), documents.take(range(300, 400))
    found = tag_with_svm(known, new, split(known.labels, folds=3))
    assert found.name == "label_tree" and f1_of(found.tags, new.labels) > 0.7
