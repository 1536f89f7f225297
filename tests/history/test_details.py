"""What is kept of each edit beside the edit table, and links to a wiki's pages."""

import pytest
from history.formats import dump_xml, revision, when, write

from wikicast.history.details import read_details, source_names
from wikicast.history.ingest import ingest
from wikicast.history.links import (
    prefix_from_api,
    prefix_from_main_page,
    prefix_from_wikimedia_name,
    user_talk_url,
)
from wikicast.history.parts import SourceMetadata


@pytest.mark.parametrize(
    ("main_page", "prefix"),
    {
        "https://wiki.test/wiki/Main_Page": "https://wiki.test/wiki/",
        "http://wiki.test/w/index.php?title=Main_Page": "http://wiki.test/w/index.php?title=",
        "https://wiki.test/Start": "https://wiki.test/",
        "https://wiki.test/": "https://wiki.test/?title=",
        "javascript:alert(1)//": None,
        None: None,
    }.items(),
)
def test_the_main_page_shows_where_other_pages_are(main_page, prefix):
    assert prefix_from_main_page(main_page) == prefix


def test_an_api_and_a_wikimedia_name_show_it_too():
    assert prefix_from_api("https://wiki.test/w/api.php") == "https://wiki.test/w/index.php?title="
    assert prefix_from_wikimedia_name("zh_yuewiki") == "https://zh-yue.wikipedia.org/wiki/"
    assert prefix_from_wikimedia_name("dewiktionary") == "https://de.wiktionary.org/wiki/"
    assert prefix_from_wikimedia_name("commonswiki") == "https://commons.wikimedia.org/wiki/"
    assert prefix_from_wikimedia_name("unheardofwiki") is None


def test_a_name_stays_one_title_in_a_link():
    assert (
        user_talk_url("https://wiki.test/?title=", "A & é?")
        == "https://wiki.test/?title=User_talk:A_%26_%C3%A9%3F"
    )
    assert user_talk_url("https://wiki.test/", "Ann #2") is None


@pytest.mark.parametrize(
    "names",
    [
        {
            "/home/jo/a.csv": "a.csv",
            "https://git.test/b.git/": "b.git",
            "wikimedia:kkwiki": "wikimedia:kkwiki",
        },
        {"/home/jo/a/edits.csv": "a/edits.csv", "/home/jo/b/edits.csv": "b/edits.csv"},
        {"https://a.test/get?key=1": "get (1)", "https://a.test/get?key=2": "get (2)"},
    ],
)
def test_sources_get_short_distinct_names(names):
    parts = [SourceMetadata(source="copy", location=location) for location in [*names, *names]]
    assert source_names(parts) == [*names.values()] * 2


@pytest.mark.slow
def test_a_dump_gives_titles_areas_and_links(tmp_path):
    revisions = [revision(1), revision(2, page=2, namespace=1), revision(3), revision(4, "SweepBot", 2)]
    dump = dump_xml(revisions).replace("<dbname>", "<base>https://wiki.test/wiki/Main</base><dbname>")
    summary = ingest(write(tmp_path / "dump.xml", dump), tmp_path)
    assert summary.user_page("Ann") == "https://wiki.test/wiki/User_talk:Ann"
    cutoff, columns = int(when("2020-01-04T12:00").timestamp()), ["title", "area", "source"]
    assert read_details(tmp_path, cutoff, columns).sort_by("title").to_pydict() == {
        "title": ["Page 1", "Talk:Page 2"],
        "area": ["Main", "Talk"],
        "source": ["dump.xml"] * 2,
    }
    assert len(read_details(tmp_path, 2**31, users=["Ann"], since=cutoff)) == 1
    assert len(read_details(tmp_path, 2**31, users=[])) == 0
