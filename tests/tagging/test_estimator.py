"""Tagger among scikit-learn's tools."""

import copy
import doctest
import inspect
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from tagging_support import f1_of, simulated

from wikicast import Tagger
from wikicast.errors import WikicastError
from wikicast.tagging import estimator
from wikicast.tagging.keywords import DEFAULTS

pytestmark = pytest.mark.slow

TRAIN, NEW = simulated(200), simulated(60, seed=1)
BINARISER = MultiLabelBinarizer().fit(TRAIN.labels)
X, Y = TRAIN.texts, BINARISER.transform(TRAIN.labels)


@pytest.fixture(scope="module")
def tagger():
    return Tagger(fast=True, label_names={"Music": "Tunes"}).fit(X, TRAIN.labels)


@pytest.fixture(scope="module")
def folder(tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tagger.save(folder)
    return folder


def test_a_saved_model_tags_predicts_and_scores_alike(tagger, folder):
    loaded, expected = clone(Tagger(folder)).fit(), tagger.tag(NEW.texts)
    assert is_classifier(loaded) and loaded.tag(NEW.texts) == expected
    tags, proba = (
        loaded.predict(np.array(NEW.texts)).toarray(),
        loaded.predict_proba(iter(NEW.texts)).toarray(),
    )
    for chosen, row, tagged in zip(tags, proba, expected, strict=True):
        assert set(loaded.classes_[chosen > 0]) == set(tagged.labels)
        assert row[np.searchsorted(loaded.classes_, tagged.labels)].tolist() == tagged.scores
    assert loaded.score(NEW.texts, NEW.labels) == pytest.approx(
        f1_of([t.labels for t in expected], NEW.labels)
    )
    assert loaded.score(NEW.texts, tags) == 1
    assert loaded.predict([]).shape == loaded.predict_proba([]).shape == (0, 12)
    assert [tagged.labels for tagged in loaded.tag([None, np.nan])] == [[], []]
    assert loaded.tag(["choir concert organ"])[0].names == ["Tunes"]


def test_cross_validating_a_saved_model_trains_it_again(folder):
    assert Tagger(folder).fast and not Tagger(folder, fast=False).fast
    shuffled = Y[np.random.default_rng(0).permutation(len(Y))]
    assert cross_val_score(Tagger(folder), X, shuffled, cv=2).max() < 0.35
    fresh = cross_val_score(Tagger(fast=True, label_names={"Music": "Tunes"}), X, TRAIN.labels, cv=KFold(2))
    assert cross_val_score(Tagger(folder), X, TRAIN.labels, cv=KFold(2)).tolist() == fresh.tolist()


def test_scorers_and_predictions_on_a_one_column_table():
    table, names = pd.DataFrame({"text": X}), ["f1_samples", "f1_micro", "roc_auc", "average_precision"]
    scores = cross_validate(Tagger(fast=True), table, Y, cv=2, scoring=names, error_score="raise")
    assert all(scores[f"test_{name}"].min() > 0.5 for name in names)
    tags = cross_val_predict(Tagger(fast=True), table, Y, cv=2)
    assert f1_score(Y, tags, average="samples") == pytest.approx(scores["test_f1_samples"].mean())
    proba = cross_val_predict(Tagger(fast=True), table, Y, cv=2, method="predict_proba")
    assert proba.shape == Y.shape and proba[tags > 0].min() > 0


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(TfidfVectorizer(), Tagger(fast=True))
    search = GridSearchCV(pipeline, {"tagger__classifiers": np.arange(1, 3)}, cv=2, error_score="raise").fit(
        X, Y
    )
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.score(NEW.texts, BINARISER.transform(NEW.labels)) > 0.65
    assert "Tagger" in search._repr_html_()


@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, sparse.csr_matrix, lambda y: pd.DataFrame(y > 0)]
)
def test_a_matrix_keeps_its_columns_even_an_empty_one(form, tmp_path):
    wide = np.column_stack([np.zeros(len(Y), int), Y])
    tagger = Tagger(fast=True).fit(X, form(wide))
    tagger.save(tmp_path)
    tags = sparse.csr_array(tagger.predict(X)).toarray()
    assert sparse.issparse(tagger.predict(X[:1])) == sparse.issparse(form(wide))
    assert f1_score(wide, tags, average="samples") == pytest.approx(tagger.score(X, form(wide)))
    assert tagger.score(X, form(wide)) > 0.8
    assert Tagger(tmp_path).classes_.tolist() == list(range(13))
    assert (Tagger(tmp_path).predict(X).toarray() == tags).all()


def test_other_spellings_of_the_same_labels_give_the_same_model(tagger):
    flags = pd.DataFrame(Y, columns=BINARISER.classes_).iloc[:, ::-1].astype("Int64")
    for labels in (flags, pd.Series(map(set, TRAIN.labels)), pd.DataFrame({"labels": TRAIN.labels})):
        assert clone(tagger).fit(pd.Series(X), labels).tag(NEW.texts) == tagger.tag(NEW.texts)
    numbered = Tagger(fast=True).fit(X, [np.flatnonzero(row) + 5 for row in Y])
    assert numbered.classes_.tolist() == list(range(5, 17))


def test_the_signature_and_the_docstring_have_every_setting():
    parameters = inspect.signature(Tagger).parameters
    assert {name: parameter.default for name, parameter in parameters.items()} == {"model": None, **DEFAULTS}
    documented = re.findall(r"^([\w, ]+) : ", inspect.getdoc(Tagger).partition("Attributes")[0], re.MULTILINE)
    assert sorted(", ".join(documented).split(", ")) == sorted(parameters)


def test_the_docstrings_example_holds():
    failed, tried = doctest.testmod(estimator)
    assert tried and not failed


def test_without_test_documents_the_scores_are_held_out(tagger):
    metrics = tagger.evaluate(baseline=False).metrics
    assert metrics.scored_on != "predict"
    assert metrics.mean_f1 == pytest.approx(tagger.members_.validation.ensemble, abs=1e-4)
    assert tagger.evaluate(NEW.texts, baseline=False).metrics.mean_f1 == metrics.mean_f1


def test_documents_that_were_trained_on_are_left_out_of_the_scores(tagger, folder):
    texts, labels = NEW.texts + X[:20], NEW.labels + TRAIN.labels[:20]
    for scores in (
        Tagger(folder).scores(texts, labels),
        tagger.evaluate(texts, labels, baseline=False).metrics,
    ):
        assert (scores.documents, scores.also_in_train) == (60, 20)
        assert scores.mean_f1 == pytest.approx(tagger.score(NEW.texts, NEW.labels), abs=1e-4)


def test_evaluating_needs_the_training_documents_and_the_same_labels(tagger, folder):
    with pytest.raises(WikicastError, match="does not hold its training documents"):
        Tagger(folder).evaluate()
    with pytest.raises(WikicastError, match="exclusions changed after fit"):
        copy.deepcopy(tagger).set_params(exclude=["Music"]).evaluate()
    with pytest.raises(NotFittedError):
        Tagger().labels_to_check()


def test_a_copy_predicts_and_a_clone_is_not_fitted(tagger):
    assert copy.deepcopy(tagger).tag(NEW.texts) == tagger.tag(NEW.texts)
    with pytest.raises(NotFittedError):
        clone(tagger).predict(X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tagger(fats=True), "nearest valid key is 'fast'"),
        (lambda: Tagger(random_state=0), "nearest valid key is 'seed'"),
        (lambda: Tagger(folds=1).fit(X, Y), "folds: input should be greater"),
        (lambda: Tagger().fit(X), "y is missing"),
        (lambda: Tagger().fit("one text", Y), "give a list of texts"),
        (lambda: Tagger().fit([{"text": text} for text in X], Y), "is a record"),
        (lambda: Tagger().fit(X, Y[1:]), "200 documents, and y has labels for 199"),
        (lambda: Tagger().fit(X, Y / 2), "not of ones and zeros"),
        (lambda: Tagger().fit(X[:5], Y[:5]), "too few labelled documents"),
        (lambda: Tagger("no such folder"), "not a saved model"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(WikicastError, match=message):
        call()
