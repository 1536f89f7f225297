import json
import shutil

import pytest
from filelock import FileLock
from support import snakemake
from workflow_support import EVERYTHING

from wikicast.corpus.simulate import simulate_documents
from wikicast.forecast.prior.network import SHIPPED
from wikicast.history.simulate import write_simulated


@pytest.fixture(scope="session")
def reference(tmp_path_factory, worker_id):
    """A finished run on simulated data, shared by all workers. Tests leave it as it is."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared if worker_id == "master" else shared.parent) / "reference"
    with FileLock(f"{folder}.lock"):
        if not (folder / "finished").exists():
            write_simulated(folder / "data/edits.parquet", folder / "data/blocks.csv", 400)
            lines = [
                json.dumps({"id": document.id, "text": document.text, "labels": document.labels}) + "\n"
                for document in simulate_documents(260, 0)
            ]
            (folder / "data/train.jsonl").write_text("".join(lines[:200]))
            (folder / "data/new.jsonl").write_text("".join(lines[200:]))
            (folder / "data/bots.txt").write_text("Editor 7\n")
            (folder / "data/editors.txt").write_text("".join(f"Editor {number}\n" for number in range(400)))
            shutil.copyfile(SHIPPED, folder / "data/prior.json")
            (folder / "printed.txt").write_text(snakemake(folder, EVERYTHING).stdout)
            (folder / "finished").touch()
    return folder


@pytest.fixture
def finished(reference, tmp_path):
    """A copy of that run."""
    return shutil.copytree(reference, tmp_path / "run")


@pytest.fixture
def fresh(reference, tmp_path):
    """A folder with only its data."""
    return shutil.copytree(reference / "data", tmp_path / "run/data").parent
