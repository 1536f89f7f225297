"""One entry for many communities, and one cutoff for all."""

import pytest

from wikicast.config import load_config
from wikicast.errors import WikicastError


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = (
        "wikis/a.csv.gz",
        "wikis/b [old].parquet",
        "farm/x/edits.csv",
        "farm/y/edits.csv",
        "orgs/o/a.git/HEAD",
    )
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()


def histories(**entries):
    return {name: entry.history for name, entry in load_config({"communities": entries}).communities.items()}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("wikis/*", {"a": ["wikis/a.csv.gz"], "b-old": ["wikis/b [old].parquet"]}),
        ("farm/*", {"x": ["farm/x"], "y": ["farm/y"]}),
        ("farm/*/edits.csv", {"x": ["farm/x/edits.csv"], "y": ["farm/y/edits.csv"]}),
        ("orgs/*/*", {"o-a": ["orgs/o/a.git"]}),
        (["wikimedia:kkwiki", "gone.csv"], {"kkwiki": ["wikimedia:kkwiki"], "gone": ["gone.csv"]}),
        (["wikis/a*", "wikis/a.csv.gz"], {"a": ["wikis/a.csv.gz"]}),
        (["wikis/a*", "none/*"], {"a": ["wikis/a.csv.gz"], "many": ["none/*"]}),
    ],
)
def test_each_match_is_a_community(history, expected):
    assert histories(many={"history": history, "each": True}) == expected


def test_a_match_with_an_entry_of_its_own_is_left_to_it():
    found = histories(many={"history": "farm/*", "each": True}, special={"history": "./farm/x"})
    assert found == {"special": ["./farm/x"], "y": ["farm/y"]}


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a": {"history": "other.csv"}, "many": {"history": "wikis/*", "each": True}}, "both be called 'a'"),
        ({"many": {"history": "wikis/*", "each": "all"}}, "many.each: expected true or false"),
        ({"many": {"each": True}}, "many.history: this key is required"),
        ({"index.html": {"history": "a.csv"}}, "the index of communities has this name"),
    ],
)
def test_mistakes_are_named(entries, message):
    with pytest.raises(WikicastError, match=message):
        histories(**entries)


def test_matches_share_their_entrys_settings_and_the_top_level_cutoff():
    entries = {
        "many": {"history": "farm/*", "each": True, "trees": 3},
        "own": {"history": "a.csv", "cutoff": "2020-01-01"},
        "latest": {"history": "b.csv", "cutoff": None},
    }
    found = load_config({"cutoff": "2024-01-01", "communities": entries}).communities
    years = {name: entry.cutoff and entry.cutoff.year for name, entry in found.items()}
    assert years == {"x": 2024, "y": 2024, "own": 2020, "latest": None}
    assert found["x"].forecast.trees == found["y"].forecast.trees == 3


def test_a_bad_top_level_cutoff_is_reported_there():
    with pytest.raises(WikicastError, match="config: cutoff: 'soon' is not a date"):
        load_config({"cutoff": "soon", "communities": {"a": {"history": "a.csv"}}})
