"""A trained model gives only what its vocabulary has today, and as many labels as are asked for."""

import json
from itertools import compress

import numpy as np
import pytest
from sklearn.base import clone
from support import snakemake
from tagging_support import f1_of, simulated

from wikicast import Tagger
from wikicast.corpus.vocabulary.concepts import Concept, Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io.files import read_json
from wikicast.tagging.ensemble.decision import BestExpectedF1
from wikicast.tagging.evaluation.ranking import scores_at_k
from wikicast.tagging.label_filter import LabelFilter
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.ranked import Ranked

TRAIN, NEW = simulated(150), simulated(40, seed=1)
NAMES = sorted(TRAIN.label_counts())
TRUE = [[f"u:{label}" for label in own] for own in NEW.labels]


def write_vocabulary(path, removed=(), replaced=()):
    rows = (
        f"u:{name},{at:02},{name},Das {name},{'u:Transport' * (name in replaced)}\n"
        for at, name in enumerate(NAMES)
        if name not in removed
    )
    path.write_text("uri,notation,label_en,label_de,replaced_by\n" + "".join(rows))
    return path


def write_documents(path, documents):
    rows = documents.table.select(["id", "text", "labels"]).to_pylist()
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def given(tags):
    return {label for one in tags for label in one.labels}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vocabulary")
    tagger = Tagger(fast=True, vocabulary=write_vocabulary(folder / "v.csv"), language="de")
    tagger.fit(TRAIN.texts, TRAIN.labels).save(folder / "model")
    return folder / "model"


@pytest.mark.parametrize("seed", range(3))
def test_narrowing_equals_a_plain_loop(seed):
    random, labels = np.random.default_rng(seed), list("abcdefgh")
    today = {"a": "a", "b": "a", "c": "c", "d": "new", "e": "new", "h": "h"}
    old = (Concept(id, replaced_by=[new], deprecated=True) for id, new in today.items() if id != new)
    offer = LabelFilter.of(
        labels, Vocabulary(Concepts.from_rows([*map(Concept, set(today.values())), *old]), True)
    )
    ranked = Ranked.of(random.random((50, 8)), 3)
    found, chosen = offer.decide(BestExpectedF1(0), ranked)
    for row in range(50):
        expected = {}
        for at, score in zip(ranked.labels[row], ranked.scores[row], strict=True):
            expected.setdefault(today.get(labels[at]), score)
        expected.pop(None, None)
        pairs = zip(found.labels[row], found.scores[row], strict=True)
        assert [(offer.labels[at], score) for at, score in pairs if score] == list(expected.items())
        assert chosen[row, 0] == bool(expected) and found.scores[row, chosen[row]].all()


def test_tags_are_concepts_with_their_names_and_notations(saved):
    tagger = Tagger(saved)
    tags = tagger.tag(NEW.texts)
    name = tags[0].labels[0].removeprefix("u:")
    assert (tags[0].names[0], tags[0].notations[0]) == (f"Das {name}", f"{NAMES.index(name):02}")
    assert tagger.score(NEW.texts, NEW.labels) == pytest.approx(f1_of([one.labels for one in tags], TRUE))
    assert clone(tagger).tag(NEW.texts) == tags
    assert tagger.set_params(language="en").tag(NEW.texts)[0].names[0] == name


def test_a_limit_and_a_threshold_cut_one_ranking(saved):
    tagger = Tagger(saved)
    best, whole = tagger.tag(NEW.texts, limit=np.int64(5)), tagger.tag(NEW.texts, threshold=0)
    assert [one.labels for one in best] == [one.labels[:5] for one in whole]
    assert all(len(one.labels) == 5 and one.scores == sorted(one.scores, reverse=True) for one in best)
    line = round(best[0].scores[1], 4)
    for cut, one in zip(tagger.tag(NEW.texts, limit=5, threshold=line), best, strict=True):
        assert cut.scores == [score for score in one.scores if round(score, 4) >= line]
    assert tagger.tag([""], limit=3)[0].labels == []
    for wrong in ({"limit": 0}, {"limit": 1.5}, {"threshold": 50}):
        with pytest.raises(WikicastError, match=f"Tagger.tag: {next(iter(wrong))}"):
            tagger.tag(NEW.texts, **wrong)


def test_a_newer_vocabulary_needs_no_training(saved, tmp_path, wikicast):
    newer, gone = write_vocabulary(tmp_path / "v.csv", ["Music"], ["History"]), {"u:Music", "u:History"}
    assert gone < given(Tagger(saved).tag(NEW.texts))
    tagger = Tagger(saved, vocabulary=newer, exclude=[NAMES[0]])
    tags = tagger.tag(NEW.texts, True, limit=20)
    assert given(tags) == set(tagger.classes_) == {f"u:{name}" for name in NAMES[1:]} - gone
    assert all(len(set(one.labels)) == len(one.labels) == len(one.words) for one in tags)
    keeps_a_label = [bool({f"u:{name}" for name in own} & given(tags)) for own in NEW.labels]
    assert all(one.labels for one in compress(tagger.tag(NEW.texts), keeps_a_label))
    tagger.save(tmp_path / "model")
    assert Tagger(tmp_path / "model").tag(NEW.texts, True, limit=20) == tags

    new, output = write_documents(tmp_path / "new.jsonl", NEW), tmp_path / "tags.jsonl"
    options = "--limit", 20, "--vocabulary", newer, "--set", f"exclude={NAMES[0]}"
    wikicast("predict", saved, new, "-o", output, *options)
    assert [(one.labels, one.names) for one in read_tags(output)] == [(one.labels, one.names) for one in tags]
    with pytest.raises(WikicastError, match="this is an input"):
        wikicast("predict", saved, new, "-o", newer, *options)
    newer.write_text("uri,name\nother:1,Other\n")
    with pytest.raises(WikicastError, match="leaves none of the model's labels"):
        wikicast("predict", saved, new, "-o", output, "--vocabulary", newer)


def test_eval_scores_a_saved_model(saved, tmp_path, wikicast, capsys):
    wikicast("eval", saved, write_documents(tmp_path / "new.jsonl", NEW), "-o", tmp_path / "scores.json")
    scores, tagger = read_json(tmp_path / "scores.json"), Tagger(saved)
    ranking = scores_at_k([one.labels for one in tagger.tag(NEW.texts, limit=20)], TRUE)
    assert scores["mean_f1"] == pytest.approx(tagger.score(NEW.texts, TRUE), abs=1e-6)
    assert scores["ranking"]["ndcg"]["20"] == pytest.approx(ranking.ndcg[20], abs=1e-6)
    assert f"{ranking.ndcg[20]:.4f}" in capsys.readouterr().out and not scores["also_in_train"]
    with pytest.raises(WikicastError, match="trained on all 7 labelled documents"):
        wikicast("eval", saved, write_documents(tmp_path / "old.jsonl", TRAIN.take(range(7))))
    for labels, message in ((None, "no document has labels"), (["x"], "none of its labels")):
        with pytest.raises(WikicastError, match=message):
            wikicast("eval", saved, write_documents(tmp_path / "new.jsonl", NEW.with_labels([labels] * 40)))


def test_the_workflow_equals_the_class(saved, tmp_path):
    write_documents(tmp_path / "train1.jsonl", TRAIN.take(range(100)))
    write_documents(tmp_path / "train2.jsonl", TRAIN.take(range(100, 150)))
    write_documents(tmp_path / "new.jsonl", NEW)
    write_vocabulary(tmp_path / "v.csv")
    corpus = {"train": "train?.jsonl", "predict": "new.jsonl", "vocabulary": "v.csv", "fast": True}
    corpus |= {"language": "de", "exclude": [NAMES[0]]}
    config, results = {"corpora": {"c": corpus}}, tmp_path / "results/tags/c"
    snakemake(tmp_path, config, "tag")
    assert [one.labels for one in read_tags(results / "tags.jsonl")] == [
        one.labels for one in Tagger(saved, exclude=NAMES[0]).tag(NEW.texts)
    ]
