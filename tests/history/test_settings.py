import pytest
import yaml
from support import ROOT

from wikicast.config import load_config
from wikicast.errors import WikicastError
from wikicast.history.sources import find_sources, is_git_url, may_be_git_url

API = "https://wiki.example/w/api.php"


@pytest.mark.parametrize(
    ("community", "message"),
    [
        ({"history": API}, "add `contact"),
        ({"history": [API, "https://other.example/api.php"], "contact": "me"}, "several APIs"),
        ({"history": "a.csv", "blocks": API}, "an API goes under `history`"),
        ({"history": "https://me:secret@wiki.example/a.csv"}, "a URL holds a password"),
        ({"history": API, "contact": "me", "password_env": "secret"}, "not the password"),
        ({"history": "ssh://me:secret@code.example/project"}, "a URL holds a password"),
        ({"history": "ext::git-helper project.git"}, "for a command"),
        ({"history": "ssh://-option/project.git"}, "for a command"),
        ({"history": "a.csv", "blocks": "git@code.example:project"}, "a repository goes under `history`"),
        ({"history": "wikimedia:en.wikipedia.org"}, "write wikimedia:enwiki"),
        ({"history": "wikimedia:../enwiki"}, "not a wiki's database name"),
        ({"history": "wikimedia:"}, "not a wiki's database name"),
        ({"history": ["wikimedia:enwiki", "wikimedia:dewiki"]}, "dewiki and enwiki do not mix"),
        ({"history": "wikimedia:enwiki", "mirror": "dumps.example"}, "mirror: give the URL"),
        ({"history": "wikimedia:enwiki", "mirror": "https://me:secret@dumps.example"}, "holds a password"),
        ({"history": []}, "at least 1"),
        ({"history": ""}, "a location is empty"),
        ({"history": "a.csv", "columns": {"user": None}}, "cannot be ignored"),
    ],
)
def test_faulty_settings(community, message):
    with pytest.raises(WikicastError, match=message) as refusal:
        load_config({"communities": {"w": community}})
    assert "secret" not in str(refusal.value)


def test_all_that_name_a_wiki_share_its_mirror():
    one = {"history": "wikimedia:Zh-yuewiki", "mirror": "https://dumps.example/w/other/mediawiki_history/"}
    other = {"history": "wikimedia:zh_yuewiki", "mirror": "https://dumps.example/w"}
    ((named, entries),) = load_config({"communities": {"a": one, "b": other}}).wikis().items()
    assert named == ("mediawiki_history", "zh_yuewiki") and len(entries) == 2
    with pytest.raises(WikicastError, match="give them one `mirror`"):
        load_config({"communities": {"a": one, "b": other | {"mirror": "https://elsewhere.example"}}})


@pytest.mark.parametrize(
    ("location", "surely", "possibly"),
    [
        ("https://code.example/team/project.git/", True, True),
        ("git+https://code.example/team/project", True, True),
        ("git@code.example:team/project", True, True),
        ("ssh://git@code.example:2222/project.git", True, True),
        ("git://code.example/project", True, True),
        ("https://code.example/team/three.js", False, True),
        ("https://code.example/team/project.git/raw/edits.csv", False, False),
        ("https://code.example/export.csv?of=project.git", False, False),
        (API, False, False),
        ("clones/project.git", False, False),
    ],
)
def test_a_repositorys_url_is_told_from_a_files(location, surely, possibly):
    assert (is_git_url(location), may_be_git_url(location)) == (surely, possibly)


def test_each_file_is_one_source_however_it_is_named(tmp_path):
    for name in ("a[1].csv", "b.csv", ".hidden"):
        (tmp_path / name).touch()
    (tmp_path / "link.csv").symlink_to("b.csv")
    sources = find_sources([str(tmp_path / name) for name in ("a[1].csv", "*.csv", "", "*.xml")])
    found = [(source.location.rpartition("/")[2], source.kind) for source in sources.values()]
    assert found == [("a[1].csv", "file"), ("b.csv", "file"), ("*.xml", "unmatched")]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "config/examples").glob("*.yaml")), ids=lambda path: path.stem
)
def test_examples_are_valid(path):
    given = yaml.safe_load(path.read_text())
    config = load_config(given)
    assert set(config.communities) == set(given.get("communities", {}))
