"""`wikicast init`. No config is run here."""

from pathlib import Path

import pytest
import yaml
from support import ROOT

from wikicast.cli import _parser
from wikicast.config import load_config
from wikicast.errors import WikicastError


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old dumps").mkdir()
    Path("code/.git").mkdir(parents=True)
    for name in ("2024.csv", "old dumps/a.xml.gz"):
        Path(name).touch()


def init(*arguments):
    options = _parser().parse_args(["init", *arguments])
    options.command(options)


def written(folder="."):
    return load_config(yaml.safe_load(Path(folder, "config.yaml").read_text()))


@pytest.mark.parametrize(
    ("source", "name", "seen_from_a_folder"),
    [
        ("wikimedia:nowiki", "nowiki", None),
        ("https://code.example/team/project.git", "project", None),
        ("git@code.example:project.git", "project", None),
        ("https://files.example/no.csv.gz?a=b: #c", "no", None),
        ("https://wiki.example/w/api.php", "wiki.example", None),
        ("2024.csv", "2024", "../2024.csv"),
        ("old dumps/*.gz", "old-dumps", "../old dumps/*.gz"),
    ],
)
def test_a_source_becomes_a_community(source, name, seen_from_a_folder):
    init(source, "--contact", "me@x.example")
    init(source, "project", "--contact", "me@x.example")
    assert written().communities[name].history == [source]
    community = written("project").communities[name]
    assert (community.history, community.contact) == ([seen_from_a_folder or source], "me@x.example")


def test_a_folder_alone_is_the_projects_and_before_another_the_source():
    for folder in ("new", "code"):
        init(folder)
        assert Path(folder, "config.yaml").read_text() == (ROOT / "config/config.yaml").read_text()
    init("code", ".")
    assert written().communities["code"].history == ["code"]


def test_a_corpus_is_asked_for_and_its_commented_settings_can_be_switched_on():
    init("wikimedia:dewiki", "--corpus", "--mirror", "https://dumps.example")
    path = Path("config.yaml")
    path.write_text(path.read_text().replace("#    test_share: 0 ", "    test_share: 0.5 "))
    corpus = written().corpora["dewiki"]
    assert (corpus.train, corpus.mirror, corpus.test_share) == (
        ("wikimedia:dewiki",),
        "https://dumps.example",
        0.5,
    )
    assert not written().communities


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["2025.csv"], "no file matches"),
        (["old dumps/*.bz2"], "no file matches"),
        (["enwiki", "project"], "write wikimedia:enwiki"),
        (["wikimedia:en.wikipedia.org"], "not a wiki's database name"),
        (["https://wiki.example/w/api.php"], "add --contact"),
        (["https://files.example/a.csv", "--corpus"], "download it first"),
        (["project", "wikimedia:enwiki"], "then the folder"),
        (["project", "--contact", "me"], "go with a source"),
        (["old dumps", "old dumps"], "name another folder"),
    ],
)
def test_a_fault_writes_nothing(arguments, message):
    before = set(Path().rglob("*"))
    with pytest.raises(WikicastError, match=message):
        init(*arguments)
    assert set(Path().rglob("*")) == before
