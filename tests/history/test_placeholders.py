"""Names that a site gives to everyone who is deleted or unknown."""

import csv

from forecast_support import edits_at
from history.formats import read, revision, write_repository

from wikicast.history.ingest import ingest

PLACEHOLDERS = ["ghost", "Ghost User", "[deleted]", "[removed]", "Deleted user", "Anonymous", "(no author)"]
PEOPLE = ["ghostwriter", "Ghost Rider", "Anonymous Dissident", "Deleted User 4f2a", "Undeleted", "NA"]


def left_out(folder):
    with (folder / "left_out.csv").open(newline="") as file:
        return [(row["user"], row["reason"], row["edits_counted"]) for row in csv.DictReader(file)]


def test_placeholders_are_left_out_and_listed(tmp_path):
    summary = ingest(edits_at(**{name: ["2020-01-01"] for name in PLACEHOLDERS + PEOPLE}), tmp_path)
    assert (summary.editors, summary.accounts_left_out) == (len(PEOPLE), len(PLACEHOLDERS))
    assert left_out(tmp_path) == [(name, "placeholder", "0") for name in sorted(PLACEHOLDERS)]


def test_a_person_called_ghost_is_kept_by_the_humans_setting(tmp_path):
    edits = edits_at(Ghost=["2020-01-01"], Anonymous=["2020-01-01"])
    assert read(tmp_path, edits, humans=["Ghost"])["user"] == ["Ghost"]


def test_an_anonymous_author_is_nobody_and_joins_no_one(tmp_path):
    commits = [revision(n, "Anonymous", address="noreply@weblate.org") for n in (1, 2)]
    commits += [revision(n, "ghost", address="ann@example.org") for n in (3, 4)]
    commits += [
        revision(5, "Ann", address="ann@example.org"),
        revision(6, "Bo", address="noreply@weblate.org"),
    ]
    history = read(tmp_path, write_repository(tmp_path / "repository", commits))
    assert (history["user"], history.skipped) == (["Ann", "Bo"], {"placeholder": 4})


def test_accounts_of_which_nothing_counts_are_listed_first(tmp_path):
    edits = edits_at(Ann=["2019-01-01", "2019-01-02", "2020-01-02"], ghost=["2020-01-02"])
    ingest(edits, tmp_path, start="2020-01-01")
    assert left_out(tmp_path) == [("ghost", "placeholder", "0"), ("Ann", "before_start", "1")]
