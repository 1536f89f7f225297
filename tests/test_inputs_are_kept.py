"""No output replaces an input."""

import sys

import pytest

from wikicast import cli
from wikicast.config import load_config, refuse_inputs_among_results
from wikicast.errors import WikicastError
from wikicast.inputs import overwritten_input
from wikicast.io.files import write_text

FILES = [
    "dir/2014.csv",
    "dir/old.json",
    "model/about.json",
    "names.csv",
    "results/forecast/w/forecast.csv",
    "results/tags/c/tags.csv",
    "dir/deep/er.csv",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    (tmp_path / "model/model.json").write_text('{"kind": "forecast", "format_version": 1, "sha256": {}}')
    (tmp_path / "tagger").mkdir()
    (tmp_path / "tagger/model.json").write_text('{"kind": "tagging", "format_version": 1, "sha256": {}}')
    (tmp_path / "link").symlink_to("dir")
    (tmp_path / "latest.csv").symlink_to(FILES[4])


@pytest.mark.parametrize(
    "command",
    [
        "predict model dir/2014.csv -o dir/2014.csv",
        "predict model dir -o dir/2014.csv",
        "predict model dir/*.csv -o dir/../dir/2014.csv",
        "predict model **/2*.csv -o link/2014.csv",
        "predict model ~/link -o dir/2014.csv",
        "predict model names.csv --blocks dir -o dir/2014.csv",
        "predict model dir --editors names.csv -o names.csv",
        "predict model dir --set bots=names.csv -o names.csv",
        "predict model dir -o model/about.json",
        "predict tagger names.csv -o out/../names.csv",
        "predict tagger names.csv -o a/b/../../names.csv",
        "predict model out/../names.csv -o names.csv",
        "predict model dir -o out/../link/2014.csv",
        "predict tagger dir -o dir/deep/er.csv",
        "predict tagger dir --vocabulary ~/names.csv -o out/../names.csv",
        "predict tagger dir --set exclude=[names.csv] -o names.csv",
        "predict tagger dir -o out/../tagger/model.json",
        "eval tagger dir/old.json -o out/../dir/old.json",
        "prior dir -o out/../dir/old.json",
        "prior names.csv dir -o dir/old.json",
    ],
)
def test_a_command_refuses(command, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["wikicast", *command.split()])
    with pytest.raises(SystemExit):
        cli.main()
    assert capsys.readouterr().err.endswith("this is an input; give -o another name\n")
    assert {(tmp_path / name).read_text() for name in FILES} == {"mine"}
    assert not (tmp_path / "out").exists()


def test_a_file_that_is_not_read_may_be_replaced():
    settings = {"history": "dir", "set": {"label_separator": "/", "temporary_names": ["*"], "x": "a" * 5000}}
    assert [overwritten_input(path, settings) for path in ("names.csv", "dir/deep/er.csv")] == [None, None]


def test_writing_makes_no_folder_that_the_path_leaves_again(tmp_path):
    write_text("out/../new.txt", "new")
    assert (tmp_path / "new.txt").read_text() == "new" and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "config",
    [
        {"communities": {"w": {"history": "**/*.csv"}}},
        {"communities": {"w": {"history": "latest.csv"}}},
        {"communities": {"w": {"history": "dir", "editors": FILES[4]}}},
        {"corpora": {"c": {"train": "names.csv", "predict": FILES[5]}}},
        {"corpora": {"c": {"train": "names.csv", "exclude": [FILES[5]]}}},
        {"corpora": {"new": {"train": "names.csv", "predict": "."}}},
        {"corpora": {"c": {"train": FILES[5]}}, "pathvars": {"results": "out/../results"}},
    ],
)
def test_the_workflow_refuses(config):
    with pytest.raises(WikicastError, match="which a run overwrites"):
        refuse_inputs_among_results(load_config(config))


def test_another_corpus_results_may_be_an_input():
    config = load_config({"corpora": {"c": {"train": "names.csv"}, "d": {"train": FILES[5]}}})
    assert refuse_inputs_among_results(config) is None
