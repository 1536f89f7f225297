"""A vocabulary with no labelled documents, and its first decisions."""

import json

import numpy as np
import pytest
from support import snakemake
from tagging_support import f1_of, simulated_subjects

from wikicast import Tagger
from wikicast.corpus.feedback.store import FeedbackStore, NewDecision
from wikicast.corpus.settings import MIN_DECISIONS, CorpusSettings
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.errors import WikicastError
from wikicast.serve.queues import ReviewQueues
from wikicast.tagging.cold_start.spelling import stem
from wikicast.tagging.cold_start.word_matches import NameWords
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.vectorizers.tokens import tokenise

NAMES = ["Architektur", "Kommunikation", "Klimaänderung", "Bibliothek", "Bank (Möbel)", "도서관", "经济学"]
SUBJECTS = Concepts.named({f"s{number}": name for number, name in enumerate(NAMES)})
CONCEPTS, DOCUMENTS = simulated_subjects(260, 12)


def tags(tagger, *texts):
    return [tagged.names for tagged in tagger.tag(texts)]


def test_names_are_found_in_other_forms_and_nonsense_gets_nothing(tmp_path):
    Tagger(vocabulary=SUBJECTS).fit().save(tmp_path)
    tagger = Tagger(tmp_path)
    texts = (
        "Modern architecture",
        "Mobile communications",
        "Hochschulbibliotheken",
        "Die Bank",
        "宏观经济学导论",
    )
    assert tags(tagger, *texts) == [[NAMES[number]] for number in (0, 1, 3, 4, 6)]
    assert tags(tagger, "", "xqzv 1234", "\N{GRINNING FACE}") == [[], [], []]
    (tagged,) = tagger.tag(["Architektur der Bibliothek"], explain=True)
    assert tagged.accepted == [False, False] and sorted(tagged.words) == [["architektur"], ["bibliothek"]]


def test_inflections_and_cognates_have_one_stem():
    assert stem("Digitalisierung, Geographie, Qualitäten") == stem("digitalizations, geography, quality")
    assert stem("gas ring user") == "gas ring user"


def test_a_name_within_a_longer_one_ranks_below_it():
    tagger = Tagger(
        vocabulary=Concepts.named({name: name for name in [*NAMES, "Chemie", "Organische Chemie"]})
    )
    best = [one.labels[0] for one in tagger.fit().tag(["Organic chemistry", "Chemie im Alltag"])]
    assert best == ["Organische Chemie", "Chemie"]


def test_words_are_compared_by_their_trigrams():
    names, given = ["tram depot", "bus", "-"], ["old trams and a depot", "busses or trains", ""]

    def dice(*words):
        one, other = ({f" {word} "[at : at + 3] for at in range(len(word))} for word in words)
        return 2 * len(one & other) / (len(one) + len(other))

    features = NameWords.of(tokenise(names)).features(tokenise(given), np.ones(3), np.tile([0, 1, 2], (3, 1)))
    for text, by_name in zip(given, features, strict=True):
        for name, own in zip(names, by_name, strict=True):
            best = [
                max((dice(word, other) for other in text.split()), default=0) ** 2 for word in name.split()
            ]
            assert own[[2, 14]] == pytest.approx([np.mean(best), min(best)])


def test_a_document_is_tagged_alike_alone_and_among_others():
    tagger = Tagger(vocabulary=CONCEPTS).fit(DOCUMENTS.texts[:5], DOCUMENTS.labels[:5])
    together = [tagged[1:] for tagged in tagger.tag(DOCUMENTS.texts[:20])]
    assert together == [tagger.tag([text])[0][1:] for text in DOCUMENTS.texts[:20]]


def test_one_decision_teaches_a_concept_that_the_text_does_not_name():
    text = "Gletscher schmelzen immer schneller"
    assert tags(Tagger(vocabulary=SUBJECTS).fit(), text) == [[]]
    taught = Tagger(vocabulary=SUBJECTS).fit(["Warum Gletscher schmelzen"], [["Klimaänderung"]])
    assert tags(taught, text) == [["Klimaänderung"]]


def test_exclusions_deprecated_concepts_and_max_labels_hold():
    old = Concept("old", [Name("Bibliothek")], deprecated=True)
    concepts = Concepts.from_rows([old, *(Concept(name, [Name(name)]) for name in NAMES[:3])])
    tagger = Tagger(vocabulary=concepts, exclude=["Architektur"], max_labels=1).fit()
    ((name,),) = tags(tagger, "Bibliothek, Architektur, Kommunikation und Klimaänderung")
    assert name in NAMES[1:3]


def test_what_cannot_start_from_names_is_refused():
    with pytest.raises(WikicastError, match="whose concepts have names"):
        Tagger(vocabulary=Concepts.from_rows([Concept("a"), Concept("b")])).fit()
    with pytest.raises(WikicastError, match="or a 'vocabulary' to start from"):
        CorpusSettings.checked({"predict": "new.csv"}, "config")


@pytest.mark.slow
def test_more_documents_do_not_make_it_worse():
    scores = [
        Tagger(fast=True, vocabulary=CONCEPTS)
        .fit(DOCUMENTS.texts[:size], DOCUMENTS.labels[:size])
        .score(DOCUMENTS.texts[60:], DOCUMENTS.labels[60:])
        for size in (0, 1, 5, 9, 10, 12, 60)
    ]
    assert min(scores) > scores[0] - 0.01 and scores[0] > 0.7 and scores[-1] > scores[0] + 0.1


@pytest.mark.slow
def test_a_library_starts_from_its_vocabulary_and_grows_by_decisions(tmp_path):
    names = CONCEPTS.flat("names")[1].field("text").to_pylist()
    rows = (f"{id},{name}\n" for id, name in zip(CONCEPTS.ids, names, strict=True))
    (tmp_path / "subjects.csv").write_text("".join(["id,name\n", *rows]))
    new = DOCUMENTS.table.select(["id", "text", "labels"]).to_pylist()
    (tmp_path / "new.jsonl").write_text("".join(json.dumps(row) + "\n" for row in new))
    corpus = {"vocabulary": "subjects.csv", "predict": "new.jsonl", "feedback": "f.sqlite", "fast": True}
    folder, feedback = tmp_path / "results/tags/c", FeedbackStore(tmp_path / "f.sqlite", "c")

    def run(decided, target):
        feedback.add(NewDecision(row["text"], row["labels"], row["id"]) for row in decided)
        snakemake(tmp_path, {"corpora": {"c": corpus}}, f"results/tags/c/{target}")
        return list(read_tags(folder / "tags.jsonl"))

    tagged = run([], "report.html")
    in_python = Tagger(vocabulary=tmp_path / "subjects.csv").fit().tag(DOCUMENTS.texts)
    assert [one[1:] for one in tagged] == [one.rounded()[1:] for one in in_python]
    assert not any(any(one.accepted) for one in tagged)
    first_f1 = f1_of([one.labels for one in tagged], DOCUMENTS.labels)
    assert json.loads((folder / "metrics.json").read_text())["mean_f1"] == pytest.approx(first_f1, abs=1e-5)
    assert "names alone, and all need review" in (folder / "report.html").read_text()
    assert len(ReviewQueues(folder / "model").current()["tagged"]) == len(new)

    decided = list({row["text"]: row for row in new}.values())[:MIN_DECISIONS]
    tagged = run(decided, "tags.jsonl")
    assert (folder / "members.json").exists()
    assert f1_of([one.labels for one in tagged], DOCUMENTS.labels) > first_f1
