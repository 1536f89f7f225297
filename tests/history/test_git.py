from collections import Counter

import pytest
from history.formats import git, read, revision, when, write, write_repository

from wikicast.errors import WikicastError
from wikicast.history.sources import HistorySource


@pytest.fixture
def repository(tmp_path):
    commits = [
        revision(1, "Ann", paths=["docs/a b.md", "commit"], comment="Start"),
        revision(2, "ann", address="ann@old.example", paths=["src/é.py"]),
        revision(3, "Talbot", paths=["commit", "docs/a b.md"], comment='Revert "Start"', **{"from": ":1"}),
        revision(4, "Ann", paths=[], merge=":2"),
        revision(5, "Helper", address="1+helper[bot]@example.org"),
        revision(6, "Talbot", paths=[]),
    ]
    return write_repository(tmp_path / "repository", commits)


def test_commits_are_edits_without_merges_and_bots(tmp_path, repository):
    write(repository / ".mailmap", "Ann <ann@example.org> <ann@old.example>\n")
    history = read(tmp_path, repository)
    assert (history["user"], history.skipped) == (["Ann", "Ann", "Talbot", "Talbot"], {"bot": 1, "merge": 1})
    assert history["timestamp"][0] == when("2020-01-02T12:00")
    assert (history["is_new"], history["is_auto"]) == ([True, True, False, None], [False, False, True, False])


def test_pages_are_files_or_folders(tmp_path, repository):
    assert read(tmp_path, repository, pages=["docs/"])["user"] == ["Ann", "Talbot"]
    assert read(tmp_path, repository, pages=["src/é.py"])["user"] == ["ann"]


def test_a_bare_clone_and_its_original_count_once(tmp_path, repository):
    git(tmp_path, "clone", "--bare", repository, "bare.git")
    history = read(tmp_path, [repository, tmp_path / "bare.git"])
    assert (len(history.edits), history.skipped["duplicate"]) == (4, 6)


def test_the_state_follows_commits_and_the_mailmap(repository):
    source = HistorySource(str(repository), "git", "edits")
    states = [source.state() for _ in range(2)]
    write(repository / ".mailmap", "Ann <ann@old.example>\n")
    states.append(source.state())
    write_repository(repository, [revision(7, **{"from": "refs/heads/main^0"})])
    assert len({*states, source.state()}) == 3


def test_shallow_and_empty_repositories_are_refused(tmp_path, repository):
    git(tmp_path, "clone", "--depth", "1", repository.as_uri(), "shallow")
    with pytest.raises(WikicastError, match=r"shallow clone.*git fetch --unshallow"):
        read(tmp_path, tmp_path / "shallow")
    git(tmp_path, "init", "empty")
    with pytest.raises(WikicastError, match="empty: git cannot list its commits"):
        read(tmp_path, tmp_path / "empty")


def editors_of(tmp_path, authors, mailmap=None, **options):
    commits = [revision(n, name, address=address) for n, (name, address) in enumerate(authors, 1)]
    repository = write_repository(tmp_path / "repository", commits)
    if mailmap:
        write(repository / ".mailmap", mailmap)
    return Counter(read(tmp_path, repository, **options)["user"])


JO = [("jo", "jo@home.example"), ("Jo Lund", "jo@work.example"), ("Jo Lund", "JO@home.example")]


def test_names_that_share_an_address_are_one_editor(tmp_path):
    scripts = [("GitHub Action", "jo@home.example"), ("nightly", "jo@home.example")]
    assert editors_of(tmp_path, [*JO, ("jl", "jo@work.example"), *scripts], bots=["nightly"]) == {
        "Jo Lund": 4
    }


def test_a_commit_after_the_cutoff_joins_nobody(tmp_path):
    assert editors_of(tmp_path, JO, cutoff=revision(3)["time"]) == {"Jo Lund": 2, "jo": 1}


def test_the_mailmap_decides_about_its_addresses(tmp_path):
    assert editors_of(tmp_path, JO, "Joe <jo@home.example> jo <jo@home.example>\n") == {
        "Jo Lund": 2,
        "Joe": 1,
    }


def test_placeholders_and_shared_addresses_join_nobody(tmp_path):
    addresses = ["", "none@none", "you@example.com", "noreply@github.com", "pi@localhost"]
    authors = [(f"{name}{n}", address) for n, address in enumerate(addresses) for name in "AB"]
    authors += [(name, "wiki@club.example") for name in "CDEF"]
    authors += [(name, f"{owner}@x.example") for owner in "GH" for name in (owner, "root")]
    assert editors_of(tmp_path, authors) == Counter(name for name, _ in authors)
