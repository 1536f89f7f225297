"""Documents that were trained on are tagged and counted, but never scored: in the workflow and in `eval`."""

import json
import shutil

import pytest
from support import snakemake
from tagging_support import CONFIG, finished_run

from wikicast.errors import WikicastError
from wikicast.io.files import read_json
from wikicast.tagging.evaluation.saved import score_file
from wikicast.tagging.outputs import read_tags

RESULTS = "results/tags/town"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, worker_id):
    return finished_run(tmp_path_factory, worker_id)


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def run_on(folder, tmp_path, rows):
    """A copy of the finished run, rerun on a folder with a file for each row and one that is not read."""
    copy = shutil.copytree(folder, tmp_path / "run")
    (copy / "docs/2024").mkdir(parents=True)
    for at, row in enumerate(rows):
        (copy / f"docs/2024/{at:03}.json").write_text(json.dumps(row))
    (copy / "docs/refs.bib").write_text("@book{a}")
    town = CONFIG["corpora"]["town"] | {"predict": "docs"}
    shown = snakemake(copy, CONFIG | {"corpora": {"town": town}}, f"{RESULTS}/report.html", cores=1).stdout
    assert "docs/refs.bib: it is BibTeX" in shown
    return copy


def test_adding_training_documents_changes_no_score(folder, tmp_path):
    train, new = rows_of(folder / "train.jsonl"), rows_of(folder / "new.jsonl")
    retyped = [row | {"id": "retyped", "text": row["text"].upper()} for row in train[20:25]]
    edited = [row | {"text": f"{row['text']} Second edition."} for row in train[25:30]]
    copy = run_on(folder, tmp_path, [*train[:20], *retyped, *edited, *new])

    before, after = (read_json(run / RESULTS / "metrics.json") for run in (folder, copy))
    assert (before.pop("also_in_train"), after.pop("also_in_train")) == (0, 30)
    assert after["unread"].pop("documents") >= before["unread"].pop("documents")
    assert after.pop("unfamiliar") >= before.pop("unfamiliar")
    assert after == before
    assert len(list(read_tags(copy / RESULTS / "tags.jsonl"))) == 130
    page = (copy / RESULTS / "report.html").read_text()
    assert "left out of every score: 30 labelled documents" in page and "docs/refs.bib: it is BibTeX" in page

    scores = score_file(copy / RESULTS / "model", copy / "docs")
    assert (scores.documents, scores.also_in_train, scores.unlabelled) == (100, 30, 0)
    assert scores.mean_f1 == pytest.approx(before["mean_f1"], abs=1e-6)
    assert "30 left out because the model was trained on them" in scores.lines()


def test_with_only_training_documents_the_scores_are_the_held_out_ones(folder, tmp_path):
    copy = run_on(folder, tmp_path, rows_of(folder / "train.jsonl")[:20])
    metrics = read_json(copy / RESULTS / "metrics.json")
    assert (metrics["scored_on"], metrics["documents"], metrics["also_in_train"]) == ("held_out", 400, 20)
    assert metrics["mean_f1"] == read_json(folder / RESULTS / "metrics.json")["estimate"]
    assert (
        "was also trained on, so none of them can be scored" in (copy / RESULTS / "report.html").read_text()
    )
    with pytest.raises(WikicastError, match="trained on all 20 labelled documents"):
        score_file(copy / RESULTS / "model", copy / "docs")
