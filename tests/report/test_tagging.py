import json
import re
import shutil
import zipfile

import pytest
from browser import DESKTOP, PHONE, chromium
from pydantic import TypeAdapter
from support import snakemake
from tagging_support import CONFIG, MARKUP, finished_run

from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io.files import read_json, write_json
from wikicast.io.model_folder import saving_model
from wikicast.report.tagging.page import write_report
from wikicast.tagging.evaluation.members import EnsembleSummary
from wikicast.tagging.evaluation.mistakes import Mistakes
from wikicast.tagging.evaluation.record import TaggingMetrics
from wikicast.tagging.evaluation.results import Results
from wikicast.tagging.evaluation.review import LabelReview
from wikicast.tagging.model import FORMAT_VERSION, KIND
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.predict import predict_file


@pytest.fixture(scope="module")
def folder(tmp_path_factory, worker_id):
    return finished_run(tmp_path_factory, worker_id)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_page_shows_the_results_and_names_stay_text(browser, folder, width):
    metrics = read_json(folder / "results/tags/town/metrics.json")
    browser.open(folder / "results/tags/town/report.html", width)
    assert browser.faults() == []
    assert browser.all("img, b") == []
    assert browser.text().startswith("Simulated data.")
    for scores in (metrics, metrics["baselines"]["tuned_svm"]):
        assert f"{scores['mean_f1']:.3f}" in browser.all(".tiles")[0].text
    assert browser.rows("Tagged documents")[0][0] == MARKUP
    assert "<b>Past</b>" in [row[0] for row in browser.rows("Each label")]
    shown = [[f"{line['score']:.4f}", f"{line['aim']:.0%}"] for line in metrics["acceptance"]]
    assert [[row[1], row[0]] for row in browser.rows("Acceptance thresholds")] == shown != []
    for title in ("Precision against coverage", "Confusions", "Each member's contribution"):
        assert browser.rows(title)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_mistakes_lead_to_documents_and_tags_are_marked(browser, folder, width):
    results = folder / "results/tags/town"
    browser.open(results / "report.html", width)
    for title in ("Weakest labels", "Confusions"):
        browser.all("summary", browser.figure(title))[0].click()
        assert "Got" in browser.all("li", browser.figure(title))[0].text
    assert browser.unfold().faults() == []
    unread, tags = read_json(results / "metrics.json")["unread"], list(read_tags(results / "tags.jsonl"))
    assert unread["documents"] == sum(min(one.scores, default=0) >= unread["score"] for one in tags) > 0
    assert f"Every tag is accepted on {unread['documents']} of the 100 documents" in browser.text()
    for (_, accepted, to_review, *_), one in zip(browser.rows("Tagged documents"), tags, strict=False):
        for score, is_accepted in zip(one.scores, one.accepted, strict=True):
            assert f"({score:.4f})" in (accepted if is_accepted else to_review)


def test_metrics_are_those_of_the_tags(folder):
    truth, tags = (
        [set(json.loads(line)["labels"]) for line in (folder / name).read_text().splitlines()]
        for name in ("new.jsonl", "results/tags/town/tags.jsonl")
    )
    scores = [2 * len(one & other) / (len(one) + len(other)) for one, other in zip(truth, tags, strict=True)]
    metrics = read_json(folder / "results/tags/town/metrics.json")
    assert metrics["mean_f1"] == pytest.approx(sum(scores) / 100, abs=1e-6)
    assert metrics["simulated"]


def test_the_planted_wrong_label_is_found(folder):
    lines = (folder / "results/tags/town/doubtful_labels.csv").read_text().splitlines()
    assert any(line.startswith("\"'=<img") and ",Music," in line and "Transport" in line for line in lines)


def page_with(folder, tmp_path, change, order="shuffled"):
    """The page's text, after `change` has edited the content of metrics.json."""
    results = folder / "results/tags/town"
    metrics, pool = read_json(results / "metrics.json"), read_json(results / "members.json")
    change(metrics)
    pool["validation"]["order"] = order
    changed = Results(
        corpus=CorpusSummary.load(results / "corpus.json"),
        metrics=TypeAdapter(TaggingMetrics).validate_python(metrics | {"confusions": []}),
        members=EnsembleSummary(**pool),
        vocabulary=Vocabulary(),
        review=LabelReview(0, [], []),
        mistakes=Mistakes([], {}),
        sample={},
        train_excerpts={},
        predict_excerpts={},
    )
    write_report(tmp_path / "report.html", "town", changed)
    return (tmp_path / "report.html").read_text()


def test_the_page_says_when_a_baseline_wins(folder, tmp_path):
    def lose(metrics):
        intervals = {"mean_f1": [-0.07, -0.03], "micro_f1": [-0.01, 0.01], "macro_f1": [-0.2, -0.1]}
        metrics["beaten_by"] = ["tuned_svm"]
        metrics["baselines"]["tuned_svm"]["gain"] |= {"mean_f1": -0.05, "intervals": intervals}

    page = page_with(folder, tmp_path, lose)
    assert "wikicast trails a tuned linear SVM by 0.050 in mean F1." in page
    assert "The baseline is ahead in macro F1," in page


def test_the_page_says_where_its_scores_come_from_and_how_far_the_estimate_missed(folder, tmp_path):
    page = page_with(folder, tmp_path, lambda metrics: metrics.update(scored_on="held_out"), "drift")
    assert "changes along its length, so the scores come from its last 100 documents" in page
    page = page_with(
        folder, tmp_path, lambda metrics: metrics.update(estimate=0.9, mean_f1=0.8, acceptance=[])
    )
    assert "alone was 0.900, which is 0.100 too high" in page
    assert "make tags right 90% of the time" in page and "or more were" not in page


def test_rounding_never_carries_a_figure_across_a_threshold_or_a_target(folder, tmp_path):
    def change(metrics):
        threshold = {"aim": 0.9, "score": 0.8487, "precision": 0.8996, "interval": [0.85, 0.95]}
        metrics["acceptance"] = [metrics["acceptance"][0] | threshold]
        metrics["unread"] |= {"aim": 0.9, "score": 0.8487}

    page = page_with(folder, tmp_path, change)
    assert "Tags that score 0.8487 or more were 89.9% right." in page
    assert set(re.findall(r"score ([\d.%]+) or more", page)) == {"0.8487"}


def test_snakemake_report_holds_the_page(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "run")
    snakemake(copy, CONFIG, "results/tags/town/report.html", "--report", tmp_path / "all.zip", cores=1)
    names = {
        name.split("/")[-1] for name in zipfile.ZipFile(tmp_path / "all.zip").namelist() if "/raw/" in name
    }
    assert {"report.html", "metrics.json", "missing_labels.csv"} <= names


def test_an_interrupted_retraining_never_pairs_the_old_model_with_new_labels(folder, tmp_path):
    model = shutil.copytree(folder / "results/tags/town/model", tmp_path / "model")
    about = read_json(model / "tagger.json")
    relabelled = about | {"labels": about["labels"][::-1]}
    with pytest.raises(KeyboardInterrupt), saving_model(model, KIND, FORMAT_VERSION) as draft:
        write_json(draft / "tagger.json", relabelled)
        raise KeyboardInterrupt
    predict_file(model, folder / "new.jsonl", tmp_path / "tags.jsonl", explain=True)
    assert (tmp_path / "tags.jsonl").read_text() == (folder / "results/tags/town/tags.jsonl").read_text()
    write_json(model / "tagger.json", relabelled)
    with pytest.raises(WikicastError, match="the model is damaged"):
        predict_file(model, folder / "new.jsonl", tmp_path / "tags.jsonl")
