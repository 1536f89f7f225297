"""Tagger as a multi-class classifier, with `max_labels`, sample weights and named columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_validate
from tagging_support import simulated

from wikicast import Tagger
from wikicast.errors import WikicastError
from wikicast.tagging.arguments import to_labels

TRAIN, NEW = simulated(200), simulated(60, seed=1)
CLASSES, NEW_CLASSES = ([labels[0] for labels in part.labels] for part in (TRAIN, NEW))


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["b", "a", None, "A"], ["A", "a", "b"]),
        (np.array([10, 2, 2]), [2, 10]),
        (np.array([[1], [0]]), [0, 1]),
        (pd.Series([True, False]), [False, True]),
        (pd.Series(["b", "a"], dtype="category"), ["a", "b"]),
        (pd.DataFrame({"class": [3.0, np.nan, 1.0]}), [1.0, 3.0]),
    ],
)
def test_a_vector_keeps_its_values(y, classes):
    targets = to_labels(y)
    assert targets.is_vector and repr(targets.classes) == repr(classes)


@pytest.mark.parametrize("y", [[["a"], ["b"]], ["a", ["a", "b"]], np.eye(2)])
def test_lists_and_matrices_are_no_vectors(y):
    assert not to_labels(y).is_vector


@pytest.mark.slow
@pytest.mark.parametrize("as_number", [False, True])
def test_a_vector_gives_a_vector_and_a_saved_model_the_same(as_number, tmp_path):
    y, true = (
        [sum(map(ord, name)) if as_number else name for name in names] for names in (CLASSES, NEW_CLASSES)
    )
    Tagger(fast=True).fit(TRAIN.texts, y).save(tmp_path)
    tagger, texts = Tagger(tmp_path), [*NEW.texts, "", "\N{GRINNING FACE}"]
    predicted, probabilities = tagger.predict(texts), tagger.predict_proba(texts)
    assert tagger.classes_.tolist() == sorted(set(y))
    assert predicted.tolist() == tagger.classes_[probabilities.argmax(axis=1)].tolist()
    assert probabilities.sum(axis=1) == pytest.approx(1) and probabilities.min() > 0
    assert predicted[-1] == predicted[-2] == pd.Series(y).mode()[0]
    assert [tagged.labels for tagged in tagger.tag(NEW.texts)] == [[label] for label in predicted[:-2]]
    weights = np.arange(len(true))
    expected = accuracy_score(true, predicted[:-2], sample_weight=weights)
    assert tagger.score(NEW.texts, true, sample_weight=weights) == pytest.approx(expected)
    assert expected > 0.5 and tagger.predict([]).shape == (0,)


@pytest.mark.slow
def test_the_scorers_of_a_binary_classifier_work():
    y, names = ["Music" in labels for labels in TRAIN.labels], ["accuracy", "roc_auc", "f1", "neg_log_loss"]
    scores = cross_validate(Tagger(fast=True), TRAIN.texts, y, cv=2, scoring=names, error_score="raise")
    assert scores["test_roc_auc"].min() > 0.8 and scores["test_neg_log_loss"].min() > -0.5


@pytest.mark.slow
def test_max_labels_keeps_the_best_tags_and_holds_for_held_out_documents():
    free, capped = (Tagger(fast=True, max_labels=most).fit(TRAIN.texts, TRAIN.labels) for most in (None, 1))
    tags = [tagged.labels for tagged in free.tag(NEW.texts)]
    assert max(map(len, tags)) > 1
    assert [tagged.labels for tagged in capped.tag(NEW.texts)] == [labels[:1] for labels in tags]
    assert max(map(len, capped.heldout_["tags"].to_pylist())) == 1


@pytest.mark.slow
def test_weights_settle_a_conflict_and_a_weight_of_zero_removes_a_document():
    texts = [f"{text} {word}" for text in TRAIN.texts[:40] for word in ("one", "two")]
    y, is_first = ["a", "b"] * 40, np.tile([True, False], 40)
    for favoured, weights in (("a", np.where(is_first, 20, 1)), ("b", np.where(is_first, 1, 20))):
        predicted = Tagger(fast=True).fit(texts, y, weights).predict(TRAIN.texts[:40])
        assert np.mean(predicted == favoured) > 0.9
    weighted = Tagger(fast=True).fit(TRAIN.texts, CLASSES, sample_weight=np.arange(200) < 100)
    assert weighted.tag(NEW.texts) == Tagger(fast=True).fit(TRAIN.texts[:100], CLASSES[:100]).tag(NEW.texts)


@pytest.mark.parametrize("weights", [[1, 2], np.full(200, -1), np.zeros(200), np.full(200, np.nan), "heavy"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(WikicastError, match="sample_weight must be"):
        Tagger().fit(TRAIN.texts, CLASSES, weights)


@pytest.mark.slow
def test_a_table_must_have_the_columns_that_were_fitted(tmp_path):
    table = pd.DataFrame({"title": TRAIN.texts, "note": ""})
    Tagger(fast=True).fit(table, CLASSES).save(tmp_path)
    tagger = Tagger(tmp_path)
    assert tagger.feature_names_in_.tolist() == ["title", "note"]
    assert tagger.tag(table[:5]) == tagger.tag(TRAIN.texts[:5])
    with pytest.raises(ValueError, match="their order differs"):
        tagger.predict(table[["note", "title"]])
    with pytest.raises(WikicastError, match=r"it lacks \['note'\], and fit did not see \['id'\]"):
        tagger.scores(table.rename(columns={"note": "id"}), CLASSES)
