import json
import tracemalloc

import pytest

from wikicast.corpus.documents import Documents, save_batches
from wikicast.corpus.ingest import PredictCounter, read_predict, read_train, summarise
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings
from wikicast.corpus.summary import CorpusSummary
from wikicast.errors import WikicastError
from wikicast.io.files import read_json

ROWS = [{"id": f"d{at}", "text": f"words {at}", "labels": ["all", "abc"[at % 3]]} for at in range(20)]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def ingest(folder, train, predict=None, seed=0, **options):
    """The training documents, those to tag, and corpus.json."""
    table, aside, summary = folder / "train.parquet", folder / "predict.parquet", folder / "corpus.json"
    (folder / "train.txt").write_text(train)
    source, settings = DocumentSource(folder / "train.txt", labels="required"), PrepareSettings(**options)
    prepared = read_train(source, settings, seed)
    prepared.train.save(table)
    trained = summarise(prepared, source)
    batches, counter, source = [prepared.set_aside], PredictCounter(Documents.load(table)), None
    if predict is not None:
        (folder / "predict.txt").write_text(predict)
        source = DocumentSource(folder / "predict.txt", labels="optional")
        batches = read_predict(source, settings, Documents.load(table), trained)
    save_batches(aside, map(counter.add, batches))
    counts = counter.finish(source)
    trained.model_copy(update={"predict": counts}).save(summary)
    assert CorpusSummary.load(summary).model_dump() == read_json(summary)
    return Documents.load(table), Documents.load(aside), read_json(summary)


def test_what_is_left_out_is_counted(tmp_path):
    extra = [
        {"id": "empty", "text": " ", "labels": ["a"]},
        {"id": "none", "text": "words", "labels": []},
        {"id": "absent", "text": "words"},
        {"id": "d0", "text": "words 0", "labels": ["z"]},
        ROWS[2],
        {"id": "d1", "text": "another text", "labels": ["a"]},
    ]
    train, predict, facts = ingest(tmp_path, jsonl(ROWS) + "\n \n" + jsonl(extra))
    assert (facts["documents"], facts["labels"], facts["repeated_ids"]) == (21, 5, 1)
    assert facts["skipped"] == {"corrected": 1, "empty": 1, "repeated": 1, "unlabelled": 2}
    assert train.labels[0] == ["z"]
    assert predict.ids == ["none", "absent"]


def test_spellings_of_a_label_are_merged_unless_they_meet(tmp_path):
    extra = [{"text": "x", "labels": ["ALL", "ａ"]}, {"text": "y", "labels": ["b", "B"]}]
    train, predict, facts = ingest(
        tmp_path, jsonl(ROWS + extra), jsonl([{"text": "z", "labels": ["All", "B"]}])
    )
    assert train.labels[-2:] == [["all", "a"], ["b", "B"]]
    assert predict.labels == [["all", "B"]]
    assert facts["merged_labels"] == {"ALL": "all", "ａ": "a"}


def test_a_curly_apostrophe_is_a_spelling(tmp_path):
    extra = [
        {"text": text, "labels": [label]}
        for text, label in zip("xyz", ["Men's", "Men\u2019s", "Men's"], strict=True)
    ]
    assert ingest(tmp_path, jsonl(ROWS + extra))[0].labels[-3:] == [["Men's"]] * 3


def test_an_empty_list_can_mean_that_no_label_applies(tmp_path):
    rows = [*ROWS, {"text": "words", "labels": []}, {"id": "unknown", "text": "words"}]
    train, predict, _ = ingest(tmp_path, jsonl(rows), keep_unlabelled=True)
    assert (train.labels[-1], predict.ids) == ([], ["unknown"])


def test_every_row_to_tag_is_kept_in_order(tmp_path):
    rows = [{"id": "x", "text": ""}, {"id": "x", "text": "words 3", "labels": ["new", "a"]}, {"text": "b"}]
    _, predict, facts = ingest(tmp_path, jsonl(ROWS), jsonl(rows))
    assert predict.ids == ["x", "x", "3"]
    assert facts["labels_on_every_document"] == ["all"]
    counts = {"labelled": 1, "empty": 1, "repeated_ids": 1, "also_in_train": 1, "unseen_labels": 1}
    assert facts["predict"] == {
        "documents": 3,
        "left_out_of_scores": 1,
        "skipped": {},
        "unread_files": {},
        **counts,
    }
    assert predict.labels == [None] * 3


@pytest.mark.parametrize(
    ("predict", "labels"),
    [
        ('text,tags\nw,"Poe, Edgar"\n', ["Poe, Edgar"]),
        ("text,labels\nw,a|b\n", ["a", "b"]),
        ("text,category\nw,not a label\n", None),
    ],
)
def test_file_to_tag_follows_training_where_it_is_ambiguous(tmp_path, predict, labels):
    train = "text,tags\n" + "".join(f'w{at},"Poe, Edgar; {at % 2}"\n' for at in range(12))
    assert ingest(tmp_path, train, predict)[1].labels == [labels]


def test_a_file_to_tag_may_have_its_own_separator(tmp_path):
    train = "text,tags\n" + "".join(f"w{at},{['1 2', '1', '2'][at % 3]}\n" for at in range(12))
    assert ingest(tmp_path, train, "text,tags\nw,1; 2\n")[1].labels == [["1", "2"]]
    assert ingest(tmp_path, train, "text,tags\nw,new newer\n")[1].labels == [["new", "newer"]]


def test_bare_lines_can_be_tagged_after_a_file_of_lines(tmp_path):
    train = "".join(f"__label__{at % 2} w{at}\n" for at in range(12))
    assert ingest(tmp_path, train, "One, two\nThree\n")[1].texts == ["One, two", "Three"]


def test_copies_are_counted(tmp_path):
    facts = ingest(tmp_path, jsonl(ROWS + [ROWS[0] | {"id": at, "text": "Words 0!"} for at in "xy"]))[2]
    assert (facts["documents"], facts["duplicates"], facts["duplicate_groups"]) == (22, 2, 1)


def test_held_out_share_is_the_newest_or_a_seeded_draw(tmp_path):
    assert ingest(tmp_path, jsonl(ROWS), test_share=0.1, time_ordered=True)[1].ids == ["d18", "d19"]
    draws = [ingest(tmp_path, jsonl(ROWS), test_share=0.3, seed=seed) for seed in (1, 1, 2)]
    assert draws[0][1].ids == draws[1][1].ids != draws[2][1].ids
    assert sorted(draws[0][0].ids + draws[0][1].ids) == sorted(row["id"] for row in ROWS)


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (jsonl(ROWS[:1]), "too few labelled documents to learn from: 1; give at least 10"),
        (jsonl(row | {"labels": []} for row in ROWS), r"0 \(left out: 20 without labels\)"),
        (jsonl(row | {"labels": ["a"]} for row in ROWS), "every document has the same labels"),
        (jsonl(row | {"labels": [row["id"]]} for row in ROWS), "no two documents share a label"),
        ("\n\n", "empty"),
    ],
    ids=["one document", "no labels", "constant labels", "unique labels", "blank"],
)
def test_a_corpus_with_nothing_to_learn_is_refused_and_the_last_one_stays(tmp_path, train, message):
    ingest(tmp_path, jsonl(ROWS))
    with pytest.raises(WikicastError, match=message):
        ingest(tmp_path, train)
    assert (
        len(Documents.load(tmp_path / "train.parquet"))
        == read_json(tmp_path / "corpus.json")["documents"]
        == 20
    )


def test_text_cannot_be_tagged_by_vectors(tmp_path):
    with pytest.raises(WikicastError, match="this holds text, but the training file holds vectors"):
        ingest(tmp_path, "".join(f"{at % 2} {at}:1\n" for at in range(12)), jsonl(ROWS))


def test_wide_vectors_stay_sparse_and_unseen_features_go(tmp_path):
    lines = "".join(f"{at % 1000} {at * 5000}:1\n" for at in range(2000))
    ingest(tmp_path, "".join(lines.splitlines(True)[::50]))  # for the imports that it brings
    tracemalloc.start()
    train, predict, _ = ingest(tmp_path, lines, "5000:2 16000000:1\n")
    width = train.features().shape[1]
    to_tag = predict.features(width)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (width, to_tag.indices.tolist(), to_tag.data.tolist()) == (1999 * 5000 + 1, [5000], [2])
    assert peak < 20e6
