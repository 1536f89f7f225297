"""What bounds the jobs of a large corpus: counts on disk, samples, and shards of the documents to tag."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from tagging_support import PAPER, finished_run, matrix, simulated

from wikicast import Tagger
from wikicast.io import stored_matrix
from wikicast.io.files import read_json
from wikicast.io.storage import content_hash, save
from wikicast.io.stored_matrix import StoredMatrix, save_stacked
from wikicast.tagging.cross_validation import holdout
from wikicast.tagging.cross_validation.sampling import sample_by_label
from wikicast.tagging.ensemble.pool import DIRECT
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.models.member import train_member
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.plan import WORDS, EstimatorSpec, SplitPlan, VectorizerPlan
from wikicast.tagging.sharded import tag_rows
from wikicast.tagging.vectorizers import build
from wikicast.tagging.vectorizers.build import fit_transform, fit_vectorizer


@pytest.fixture(scope="module")
def corpus():
    documents = simulated(600)
    return documents, fit_transform(VectorizerPlan(WORDS), documents, None)[1]


def test_a_matrix_saved_in_parts_is_the_same_file_and_gives_any_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_matrix, "_ENTRIES_AT_ONCE", 10)
    random = np.random.default_rng(0)
    dense = (random.random((40, 9)) * (random.random((40, 9)) < 0.3)).astype(np.float32)
    dense[:3] = dense[-2:] = 0
    for at, part in enumerate(np.split(dense, [2, 2, 25])):
        save(tmp_path / f"{at}.npz", matrix(part))
    save_stacked(tmp_path / "joined.npz", [StoredMatrix(tmp_path / f"{at}.npz") for at in range(4)])
    save(tmp_path / "whole.npz", matrix(dense))
    assert (tmp_path / "joined.npz").read_bytes() == (tmp_path / "whole.npz").read_bytes()
    for rows in (range(40), [], [0], [5, 5, 39], [30, 4, 30, 17]):
        rows = np.array(rows, int)
        assert np.array_equal(StoredMatrix(tmp_path / "joined.npz")[rows].toarray(), dense[rows])


@pytest.mark.parametrize("name", ["characters", "phrases"])
def test_one_pass_counts_as_two_do_and_a_sample_fits_a_large_corpus(corpus, name, monkeypatch):
    (documents, words), plan = corpus, VectorizerPlan(name)
    monkeypatch.setattr(build, "_MAX_TERMS", 500)
    monkeypatch.setattr("wikicast.tagging.vectorizers.tokens._BATCH_CHARACTERS", 2000)
    vectorizer = fit_vectorizer(plan, documents, words)
    expected = vectorizer, vectorizer.transform(documents, words)
    assert content_hash(fit_transform(plan, documents, words)) == content_hash(expected)

    of_a_third = fit_vectorizer(plan, documents.take(range(0, 600, 3)), words)
    monkeypatch.setattr(build, "_SAMPLE_DOCUMENTS", 200)
    expected = of_a_third, of_a_third.transform(documents, words)
    assert content_hash(fit_transform(plan, documents, words)) == content_hash(expected)


def test_a_sample_fits_its_budget_and_keeps_rare_labels():
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat(np.arange(52), [3600, 900, *[2] * 50]))
    truth = sparse.csr_array((np.ones(4600), (np.arange(4600), labels)))
    entries, keys = np.full(4600, 400), random.random(4600)
    for budget in (None, 4600 * 400):
        assert len(sample_by_label(truth, entries, budget, keys)) == 4600
    uses = Counter(labels[sample_by_label(truth, entries, 400 * 400, keys)])
    assert [uses[label] for label in range(52)] == [200, 100, *[2] * 50]
    assert len(sample_by_label(truth, np.ones(4600, int), 300 * 400, keys)) == 400


def test_each_member_reads_only_its_own_sample_and_the_held_out_rows(corpus, tmp_path, monkeypatch):
    documents, counts = corpus
    monkeypatch.setattr(holdout, "MAX_HELD_OUT", 100)
    splits = holdout.make_splits(documents, counts, SplitPlan(5, max_entries=300 * 150))
    assert (len(splits.heldout), len(splits.folds)) == (100, 1)
    save(tmp_path / "counts.npz", counts)
    read = []

    class Watched(StoredMatrix):
        def __getitem__(self, rows):
            read[-1].update(rows.tolist())
            return super().__getitem__(rows)

    for number in range(2):
        read.append(set())
        spec = EstimatorSpec(WORDS, "neighbours", DIRECT, number=number)
        member, predictions = train_member(spec, Watched(tmp_path / "counts.npz"), splits)
        assert content_hash([member, predictions]) == content_hash(train_member(spec, counts, splits))
        assert member.classifier.groups[0].scorer.targets.shape[0] == 150
        assert splits.truth[splits.heldout, predictions.heldout.labels[:, 0]].mean() > 0.6
    assert read[0] != read[1] and max(map(len, read)) <= 250


def test_splits_within_the_budget_keep_each_documents_part(corpus, monkeypatch):
    documents, counts = corpus
    monkeypatch.setattr(holdout, "MAX_HELD_OUT", 200)
    splits = holdout.make_splits(documents, counts, SplitPlan(5, max_entries=300 * 150))
    sample, own = splits.within_budget(documents)
    assert 200 < len(sample) <= 350
    assert [{own.labels[at] for at in own.truth[[row]].indices} for row in range(len(sample))] == list(
        map(set, sample.labels)
    )
    for (train, test), (all_train, all_test) in zip(own.folds, splits.folds, strict=True):
        assert sample.take(test).ids == documents.take(all_test).ids
        assert set(sample.take(train).ids) == set(documents.take(all_train).ids) & set(sample.ids)
    assert replace(splits, max_entries=None).within_budget(documents)[0] is documents


def test_shards_are_tagged_as_the_whole_table_is(tmp_path_factory, worker_id):
    results = finished_run(tmp_path_factory, worker_id) / "results/tags/paper"
    model, table = TaggingModel.load(results / "model"), results / "predict.parquet"
    rankings = []
    tags = tag_rows(model, table, range(100), False, rankings)
    assert [own.rounded() for own in tags] == list(read_tags(results / "tags.jsonl"))
    assert rankings == read_json(results / "scoring/rankings.json")

    train = simulated(200)
    model = Tagger(**PAPER, time_ordered=True).fit(train.texts, train.labels).model_
    assert model.context_size > 0
    whole, in_shards = [], []
    tags = list(tag_rows(model, table, range(100), False, whole))
    shards = range(1), range(1, 1), range(1, 60), range(60, 100)
    assert [own for rows in shards for own in tag_rows(model, table, rows, False, in_shards)] == tags
    assert in_shards == whole and len(whole) > 90
