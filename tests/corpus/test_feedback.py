import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikicast.corpus.feedback.latest import DocumentKey, LatestDecisions
from wikicast.corpus.feedback.saving import OutdatedDecisionError, save_decisions, save_if_unchanged
from wikicast.corpus.feedback.store import (
    FeedbackStore,
    MissingFeedbackError,
    NewDecision,
    StoredDecision,
    digest_of,
    feedback_parameter,
)
from wikicast.corpus.ingest import read_predict, read_train, summarise
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings
from wikicast.errors import WikicastError

SAMPLES = Path(__file__).with_name("samples")
ROWS = [{"id": f"d{at}", "text": f"words {at}", "labels": ["all", "abc"[at % 3]]} for at in range(40)]


@pytest.fixture
def feedback(tmp_path):
    return FeedbackStore(tmp_path / "feed back?.sqlite", "news")


def prepared(feedback, rows=ROWS, **settings):
    path = feedback.path.with_name("train.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return read_train(DocumentSource(path, labels="required"), PrepareSettings(**settings), 0, feedback)


def changes(feedback, rows=ROWS, **settings):
    """The training documents that are not as the file has them."""
    train = prepared(feedback, rows, **settings).train
    given = [(row["text"], row.get("labels")) for row in rows]
    return [own for own in zip(train.ids, train.texts, train.labels, strict=True) if own[1:] not in given]


def test_the_latest_decision_replaces_the_labels_and_undo_brings_the_last_back(feedback):
    first, second = feedback.add([NewDecision("words 1", ["x"], "d1"), NewDecision("words 1", ["y", "z"])])
    assert changes(feedback) == [("d1", "words 1", ["y", "z"])]
    assert feedback.undo(second) and changes(feedback) == [("d1", "words 1", ["x"])]
    assert feedback.undo(first) and changes(feedback) == []
    assert not FeedbackStore(feedback.path, "other").undo(first)


def test_an_id_finds_a_document_whose_text_has_changed(feedback):
    feedback.add([NewDecision("revised", ["x"], "d1"), NewDecision("revised", ["y"])])
    assert changes(feedback) == [("d1", "revised", ["y"])]
    assert len(prepared(feedback).train) == len(ROWS)


def test_new_documents_come_last_and_once(feedback):
    feedback.add(
        [NewDecision("fresh", ["x"]), NewDecision("words 1", ["y"], "n1"), NewDecision("fresh", ["z"])]
    )
    made_up = f"feedback-{digest_of('fresh').hex()[:12]}"
    assert changes(feedback) == [("n1", "words 1", ["y"]), (made_up, "fresh", ["z"])]
    assert prepared(feedback).train.labels[1] == ["all", "b"]


def test_a_rows_number_is_no_id(feedback):
    feedback.add([NewDecision("another", ["x"], "5"), NewDecision("words 7", ["y"], "record-7")])
    numbered = [{"text": row["text"], "labels": row["labels"]} for row in ROWS]
    assert changes(feedback, numbered) == [("8", "words 7", ["y"]), ("feedback-5", "another", ["x"])]
    assert len(prepared(feedback, numbered).train) == len(ROWS) + 1
    with_ids = [row | {"id": at} for at, row in enumerate(ROWS, 1)]
    assert changes(feedback, with_ids)[0] == ("5", "another", ["x"])


def test_an_id_that_two_texts_share_changes_only_the_decided_one(feedback):
    feedback.add([NewDecision("its twin", ["x"], "d1")])
    assert changes(feedback, [*ROWS, {"id": "d1", "text": "its twin", "labels": ["a"]}]) == [
        ("d1", "its twin", ["x"])
    ]


def test_a_row_for_each_label_is_replaced_as_one_document(feedback):
    feedback.add([NewDecision("words 1", ["x"], "d1")])
    train = prepared(feedback, [row | {"labels": [label]} for row in ROWS for label in row["labels"]]).train
    assert train.labels[:3] == [["all", "a"], ["x"], ["all", "c"]]


def test_rejecting_every_label_unlabels_the_document(feedback):
    feedback.add([NewDecision("words 1", [], "d1")])
    assert "d1" not in prepared(feedback).train.ids
    assert changes(feedback, keep_unlabelled=True) == [("d1", "words 1", [])]


def test_decided_documents_are_never_held_out_and_the_others_stay_so(feedback):
    rows = [{"id": "waiting", "text": "no labels yet"}, *ROWS]
    _, reviewed, *held = prepared(feedback, rows, test_share=0.3).set_aside.ids
    feedback.add(
        [
            NewDecision("a", ["x"], reviewed),
            NewDecision("b", ["x"], "waiting"),
            NewDecision("c", ["x"], "new"),
        ]
    )
    after = prepared(feedback, rows, test_share=0.3)
    assert after.set_aside.ids == held and {reviewed, "waiting", "new"} <= set(after.train.ids)
    assert (after.decided, after.held_out) == (3, len(held))


def test_a_decided_document_to_tag_is_no_longer_scored(feedback):
    feedback.add([NewDecision("words 1", ["x"], "d1")])
    learnt, source = (
        prepared(feedback),
        DocumentSource(feedback.path.with_name("train.jsonl"), labels="optional"),
    )
    (batch,) = read_predict(source, PrepareSettings(), learnt.train, summarise(learnt, source), feedback)
    assert batch.labels[:3] == [["all", "a"], None, ["all", "c"]]


@given(st.lists(st.tuples(st.sampled_from([None, 0, 1, 2, 3]), st.integers(0, 3))))
def test_each_document_has_the_last_decision_that_names_it(steps):
    texts = ["same", "same", "other", "third"]
    expected, decisions = {}, []
    for number, (document, text) in enumerate(steps):
        id, digest = (
            (None, digest_of(texts[text]))
            if document is None
            else (f"d{document}", digest_of(texts[document]))
        )
        decisions.append(StoredDecision(number, "", id, "id" if id else "text", digest, []))
        named = [document] if id else [at for at, own in enumerate(texts) if own == texts[text]]
        expected |= dict.fromkeys(named, number)
    latest, known = (
        LatestDecisions(decisions),
        [DocumentKey.of(f"d{at}", text) for at, text in enumerate(texts)],
    )
    assert {at: found.number for at, one in enumerate(known) if (found := latest.get(one))} == expected
    assert not list(latest.excluding(known))


def test_catching_up_equals_reading_afresh(feedback):
    latest, texts = LatestDecisions(), iter("abacabad")

    def add():
        feedback.add([NewDecision(next(texts), ["x"])])

    def replace_the_file():
        feedback.path.unlink()
        add()

    for step in (
        add,
        replace_the_file,
        add,
        add,
        lambda: feedback.undo(feedback.decisions()[1].number),
        add,
        lambda: feedback.undo(feedback.decisions()[-1].number),
        add,
    ):
        step()
        latest = latest.refreshed(feedback)
        assert vars(latest) == vars(LatestDecisions(feedback.decisions()))


def test_training_depends_on_its_own_decisions_and_nothing_else(feedback):
    warnings = []

    def watched():
        return feedback_parameter(str(feedback.path), "news", warnings.append)

    assert watched() is None and "no such file" in warnings.pop() and not feedback.path.exists()
    feedback.add([])
    assert watched() is None and not warnings
    FeedbackStore(feedback.path, "other").add([NewDecision("text", ["x"])])
    assert watched() is None and "some for other" in warnings.pop()
    feedback.add([NewDecision("text", ["x"])])
    before = watched()
    FeedbackStore(feedback.path, "other").add([NewDecision("text", ["y"])])
    (number,) = feedback.add([NewDecision("text", ["z"])])
    assert before and watched() != before
    feedback.undo(number)
    assert watched() == before
    assert [path.name for path in feedback.path.parent.iterdir()] == [feedback.path.name]


def test_a_write_that_was_cut_off_is_rolled_back(feedback, tmp_path):
    feedback.add([NewDecision("kept", ["x"])])
    with closing(sqlite3.connect(feedback.path, isolation_level=None)) as link:
        link.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE decisions SET labels = hex(zeroblob(99999))")
        for ending in ("", "-journal"):
            shutil.copy(f"{feedback.path}{ending}", tmp_path / f"crashed{ending}")
    assert [one.labels for one in FeedbackStore(tmp_path / "crashed", "news").decisions()] == [["x"]]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE mine (a)", "another program's"),
        ("PRAGMA user_version = 99", "upgrade"),
        (None, "not a database"),
    ],
)
def test_other_files_are_refused_and_left_alone(feedback, script, message):
    if script:
        with closing(sqlite3.connect(feedback.path)) as link:
            link.executescript(script)
    else:
        feedback.path.write_text("id,text,labels\n" * 20)
    before = feedback.path.read_bytes()
    for use in (feedback.decisions, lambda: feedback.add([NewDecision("text", ["x"])])):
        with pytest.raises(WikicastError, match=message):
            use()
    assert feedback.path.read_bytes() == before


@pytest.mark.parametrize(("version", "reviewers"), [(1, [None] * 3), (2, ["Änne", None, "second"])])
def test_every_format_opens_unchanged_with_the_same_fingerprint(feedback, version, reviewers):
    sample = SAMPLES / f"feedback-{version}.sqlite"
    shutil.copy(sample, feedback.path)
    assert feedback.projects() == ["news", "other"]
    assert changes(feedback) == [
        ("d1", "words 1", ["Äiti", "b"]),
        ("d2", "words 2", ["c"]),
        ("7", "fresh", ["a"]),
    ]
    assert [one.reviewer for one in feedback.decisions()] == reviewers
    assert (
        feedback.fingerprint() == "740d8b5bbed092f7"
    )  # as release 0.2.0 computed it, or its results would be rerun
    assert feedback.path.read_bytes() == sample.read_bytes()


def test_the_first_write_migrates_format_1_whole(feedback):
    def query(statement):
        with closing(sqlite3.connect(feedback.path)) as connection:
            return connection.execute(statement).fetchall()

    shutil.copy(SAMPLES / "feedback-1.sqlite", feedback.path)
    columns = "number, project, time, undone, document_id, known_by, digest, labels, text"
    query(f"CREATE VIEW mine AS SELECT {columns} FROM decisions")
    rows, fingerprint = query("SELECT * FROM mine"), feedback.fingerprint()
    feedback.add([])
    assert query("PRAGMA user_version") == [(2,)] and len(rows) == 5
    assert (query("SELECT * FROM mine"), feedback.fingerprint()) == (rows, fingerprint)
    number = save_if_unchanged(feedback, NewDecision("words 1", ["z"], "d1", reviewer="first"), based_on=1)
    assert feedback.undo(number, "second") and feedback.undo(number, "third")
    assert query(f"SELECT reviewer, undone_by FROM decisions WHERE number = {number}") == [
        ("first", "second")
    ]


def test_a_number_is_not_reused_after_a_restore(feedback):
    feedback.add([NewDecision("early", ["x"])])
    backup = feedback.path.read_bytes()
    (lost,) = feedback.add([NewDecision("lost", ["x"])])
    feedback.path.write_bytes(backup)
    (later,) = feedback.add([NewDecision("later", ["y"])])
    assert later > lost and not feedback.undo(lost) and len(feedback.decisions()) == 2


@pytest.mark.parametrize("left_behind", [None, b""])
def test_a_file_in_use_is_not_replaced_when_it_goes(feedback, left_behind):
    in_use = FeedbackStore(feedback.path, "news", must_exist=True)
    if left_behind is not None:
        feedback.path.write_bytes(left_behind)
    for use in (in_use.decisions, lambda: in_use.add([NewDecision("text", ["x"])]), lambda: in_use.undo(1)):
        with pytest.raises(MissingFeedbackError, match="put it back"):
            use()
    assert (feedback.path.read_bytes() if feedback.path.exists() else None) == left_behind


def test_a_repeat_is_stored_once_for_each_reviewer(feedback):
    first = NewDecision("text", ["x", "y"], "d1", reviewer="first")
    number = save_if_unchanged(feedback, first, based_on=None)
    assert save_if_unchanged(feedback, first, based_on=None) == number
    assert save_decisions(feedback, [first._replace(labels=["y", "x"])]) == [number]
    assert save_if_unchanged(feedback, first._replace(reviewer="second"), based_on=number) != number
    assert [one.reviewer for one in feedback.decisions()] == ["first", "second"]


def test_of_simultaneous_saves_exactly_one_is_stored(feedback):
    def save(reviewer):
        try:
            return save_if_unchanged(feedback, NewDecision("text", [reviewer], "d1", reviewer=reviewer), None)
        except OutdatedDecisionError as error:
            return error.current.number

    with ThreadPoolExecutor(4) as pool:
        numbers = set(pool.map(save, "abcd"))
    assert numbers == {one.number for one in feedback.decisions()} and len(numbers) == 1


DOCUMENTS = st.tuples(
    st.sampled_from("abc"), st.sampled_from([None, "d1", "d2"]), st.sampled_from(["id", "text"])
)


@given(st.lists(DOCUMENTS, max_size=6), DOCUMENTS)
@settings(max_examples=40)
def test_a_save_is_checked_against_the_decision_that_training_would_use(tmp_path_factory, earlier, document):
    feedback = FeedbackStore(tmp_path_factory.mktemp("feedback") / "feedback.sqlite", "news")
    feedback.add(NewDecision(text, ["old"], id, known_by) for text, id, known_by in earlier)
    text, id, known_by = document
    new = NewDecision(text, ["new"], id, known_by)
    counting = LatestDecisions(feedback.decisions()).get(DocumentKey.of(new.unique_id, text))
    with pytest.raises(OutdatedDecisionError) as refusal:
        save_if_unchanged(feedback, new, based_on=1)
    assert refusal.value.current == counting
    assert save_if_unchanged(feedback, new, counting and counting.number) == feedback.decisions()[-1].number
