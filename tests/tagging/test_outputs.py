import csv

import pytest

from wikicast.errors import WikicastError
from wikicast.tagging.outputs import TaggedDocument, read_tags, write_tags

TAGS = [
    TaggedDocument("=1+1", ["a b", "c"], [0.91234, 0.5]),
    TaggedDocument("é\u2028", ["x;y"], [1.0]),
    TaggedDocument("007", [], []),
]


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_jsonl_holds_names_exactly(tmp_path):
    write_tags(tmp_path / "tags.jsonl", TAGS)
    assert list(read_tags(tmp_path / "tags.jsonl")) == [TAGS[0]._replace(scores=[0.9123, 0.5]), *TAGS[1:]]
    assert len((tmp_path / "tags.jsonl").read_text(encoding="utf-8").splitlines()) == 3


def test_csv_is_safe_in_a_spreadsheet(tmp_path):
    names = [["@Art", "c"], ["x;y"], []]
    write_tags(tmp_path / "tags.csv", (one._replace(names=own) for one, own in zip(TAGS, names, strict=True)))
    assert rows(tmp_path / "tags.csv") == [
        ["id", "labels", "scores", "names"],
        ["'=1+1", "a b;c", "0.9123;0.5", "'@Art;c"],
        ["é\u2028", '["x;y"]', "1.0", '["x;y"]'],
        ["007", "", "", ""],
    ]


def test_submission_has_one_header_however_long(tmp_path):
    write_tags(
        tmp_path / "submission.csv", (TaggedDocument(str(at), ["147", "a b"], [1, 1]) for at in range(5000))
    )
    assert rows(tmp_path / "submission.csv") == [
        ["ArticleId", "Labels"],
        *([str(at), "147 a_b"] for at in range(5000)),
    ]


def test_no_documents_give_a_header(tmp_path):
    write_tags(tmp_path / "tags.csv", [])
    assert rows(tmp_path / "tags.csv") == [["id", "labels", "scores", "accepted"]]


def test_a_failure_halfway_leaves_the_old_file(tmp_path):
    def failing():
        yield TAGS[2]
        raise WikicastError("bad line")

    (tmp_path / "tags.jsonl").write_text("old")
    with pytest.raises(WikicastError, match="bad line"):
        write_tags(tmp_path / "tags.jsonl", failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
