"""Records go back with their tags and nothing else changed, through files and through pipes."""

import gzip
import io
import json
import sys
from dataclasses import replace

import pytest
from marc_support import SCHEME, field, lines_of, read_records, record, write_library, write_records

from wikicast import Tagger
from wikicast.corpus.marc.thesauri import HeadingCounts
from wikicast.corpus.readers.read import read_documents, read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import ReadSettings
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.model import ModelMetadata, TaggingModel
from wikicast.tagging.outputs import TaggedDocument, read_tags
from wikicast.tagging.subject_fields import tag_records

GND = "https://d-nb.info/gnd/1-X"
FORMS = {".mrc": "iso2709", ".xml": "xml", ".json": "json"}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    write_library(folder)
    rows = list(read_rows(DocumentSource(folder / "catalogue.mrc", labels="required")))
    tagger = Tagger(fast=True, vocabulary=folder / "subjects.ttl")
    tagger.fit([row.text for row in rows], [row.labels for row in rows]).save(folder / "model")
    return folder


class Giving:
    """A model that gives each document with a text the same tags."""

    vocabulary = Vocabulary()

    def __init__(self, names, headings=None):
        self.names, self.about = names, ModelMetadata(headings=headings.model_dump() if headings else {})

    def tag(self, batches, cut):
        for text in (text for batch in batches for text in batch.texts):
            names = self.names if text else {}
            yield TaggedDocument("", list(names), [0.5] * len(names), list(names.values()))


def tagged(path, model, ending=None, **settings):
    output = path.with_name(f"out{ending or path.suffix}")
    tag_records(model, DocumentSource(path, ReadSettings(**settings)), output, FORMS[output.suffix], None)
    return output


def subjects(path):
    return [line for line in lines_of(read_records(path)[0]) if line[0] == "6"]


@pytest.mark.parametrize(
    ("given", "written"),
    [*zip(FORMS, FORMS, strict=True), (".mrc", ".xml"), (".xml", ".json"), (".json", ".mrc")],
)
def test_only_subjects_and_provenance_are_added_and_only_once(library, tmp_path, wikicast, given, written):
    records = read_records(library / "new.mrc")
    for own in records:
        own.fields.insert(1, field("906 __$aLocal, and first"))
        own.add_field(field("700 1_$83\\c$aWriter, Ö."), field("999 __$a x "), field("035 __$aLast"))
    source, output = write_records(tmp_path / f"in{given}", records), tmp_path / f"out{written}"
    wikicast("predict", library / "model", source, "-o", output)
    wikicast("predict", library / "model", source, "-o", tmp_path / "tags.jsonl")
    for old, new, tags in zip(records, read_records(output), read_tags(tmp_path / "tags.jsonl"), strict=True):
        count = len(tags.labels)
        assert [own.tag for own in new] == [
            "001",
            "906",
            "245",
            *["650"] * count,
            "700",
            *["883"] * count,
            "999",
            "035",
        ]
        assert [(own["a"], own["0"]) for own in new.get_fields("650")] == list(
            zip(tags.names, tags.labels, strict=True)
        )
        links = [[own["8"] for own in new.get_fields(tag)] for tag in ("650", "883")]
        assert links == [[f"{4 + at}\\p" for at in range(count)]] * 2
        assert [float(own["c"]) for own in new.get_fields("883")] == tags.scores != []
        assert ["accepted" in own["a"] for own in new.get_fields("883")] == tags.accepted
        new.remove_fields("650", "883")
        assert new.as_marc() == old.as_marc()
    wikicast("predict", library / "model", output, "-o", tmp_path / f"again{written}.gz")
    assert gzip.decompress((tmp_path / f"again{written}.gz").read_bytes()) == output.read_bytes()


def test_a_subject_is_written_as_its_thesaurus_and_the_catalogue_write_it(tmp_path):
    counts = HeadingCounts()
    counts.add("Trams--Sweden--Maps", "Trams--Sweden--Maps", "zv", "lcsh")
    counts.add(f"{SCHEME}1", "One", "", "local")
    counts.add(GND, "Tram", "", "lcsh")
    names = {"Trams--Sweden--Maps": "Trams--Sweden--Maps", f"{SCHEME}2": "Two", GND: "Tram", "Odd": "Odd"}
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT")])
    assert subjects(tagged(path, Giving(names, counts.usual()))) == [
        "650 _0$81|p$aTrams$zSweden$vMaps",
        f"650 _7$82|p$aTwo$0{SCHEME}2$2local",
        f"650 _7$83|p$aTram$0{GND}$2gnd",
        "650 _4$84|p$aOdd",
    ]
    assert subjects(tagged(path, Giving({"Odd": "Odd"}), marc_source="mesh")) == ["650 _2$81|p$aOdd"]


@pytest.mark.parametrize(
    ("has", "source", "is_added"),
    [
        ("650 _7$aOld name$0(DE-588)1-X$2gnd", None, False),
        ("651 _7$0http://d-nb.info/gnd/1-X", "gnd", False),
        ("650 _4$aTRAM.", "gnd", False),
        ("650 _0$aTram.", "gnd", True),
        ("650 _7$aTram$0(DE-588)2-2$2gnd", None, True),
    ],
)
def test_a_subject_that_is_there_in_another_spelling(tmp_path, has, source, is_added):
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT", has)])
    assert len(subjects(tagged(path, Giving({GND: "Tram"}), marc_source=source))) == 1 + is_added


@pytest.mark.parametrize(
    "name", ["Q &amp; A", "Odd :", "Two  spaces", "Cafe\u0301", "U.S. -- Maps.", "<<The>> Who"]
)
def test_any_name_is_known_again(tmp_path, name):
    model = Giving({name: name})
    once = tagged(write_records(tmp_path / "a.mrc", [record("245 00$aT")]), model)
    assert len(subjects(tagged(once, model, ".json"))) == 1


def test_marc8_becomes_utf8_and_says_so(tmp_path):
    piece = record("245 00$aCaf??").as_marc().replace(b"??", b"\xe2e")
    (tmp_path / "a.mrc").write_bytes(piece[:9] + b" " + piece[10:])
    (new,) = read_records(tagged(tmp_path / "a.mrc", Giving({GND: "Straße"})))
    assert (new.leader[9], new["245"]["a"], new["650"]["a"]) == ("a", "Café", "Straße")


def test_what_pymarc_would_drop_from_xml_stays(tmp_path):
    inside = '<controlfield tag="FMT">BK</controlfield>'
    inside += '<datafield tag="245" id="t"><subfield code="a">T</subfield></datafield>'
    (tmp_path / "a.xml").write_text(f'<record type="Bibliographic">{inside}</record>')
    assert (
        f'<record type="Bibliographic">{inside}<datafield tag="650"'
        in tagged(tmp_path / "a.xml", Giving({GND: "Tram"})).read_text()
    )


def test_broken_and_full_records_go_back_unchanged_and_are_named(tmp_path, caplog):
    caplog.set_level("INFO", "wikicast")
    full = record("001 full", "245 00$aT", *["500 __$a" + "x" * 9060] * 11)
    small, model = record("001 small", "245 00$aT").as_marc(), Giving({GND: "Tram" * 10})
    kept = full.as_marc() + small.replace(b"T", b"\xff")
    (tmp_path / "a.mrc").write_bytes(kept + small)
    written = tagged(tmp_path / "a.mrc", model).read_bytes()
    assert written.startswith(kept) and GND.encode() in written.removeprefix(kept)
    assert "record 1 (001 full): it would pass ISO 2709's 99,999 bytes" in caplog.text
    assert "record 2 (001 small): field 245 is not valid UTF-8" in caplog.text
    with pytest.raises(WikicastError, match=r"record 2 .* cannot change its form"):
        tagged(tmp_path / "a.mrc", model, ".xml")
    with pytest.raises(WikicastError, match="its field 520 would pass"):
        tagged(write_records(tmp_path / "b.xml", [record("520 __$a" + "é" * 5000)]), model, ".mrc")
    assert not (tmp_path / "out.xml").exists() and (tmp_path / "out.mrc").read_bytes() == written


def test_accepted_tags_are_the_decided_ones_that_reach_the_line(library):
    model, batches = TaggingModel.load(library / "model"), list(read_documents(library / "new.mrc"))
    decided = list(model.tag(batches))
    scores = sorted(round(score, 4) for one in decided for score in one.scores)
    for line in (0.0001, scores[len(scores) // 2]):
        lined = replace(model, about=model.about._replace(acceptance=[(0.9, line), (0.8, 0)]))
        for own, one in zip(decided, lined.tag(batches, cut=TopK(limit=5)), strict=True):
            pairs = zip(one.labels, one.scores, strict=True)
            assert one.accepted == [label in own.labels and round(score, 4) >= line for label, score in pairs]


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (None, "mrc"),
        (json.dumps({"id": "é", "text": "tram"}).encode(), "jsonl"),
        (gzip.compress(b"id;text\na;tram\nb;choir\n"), "csv"),
    ],
)
def test_pipes_give_what_files_do(library, tmp_path, wikicast, monkeypatch, capsysbinary, content, ending):
    content = content or (library / "new.mrc").read_bytes()
    (tmp_path / f"in.{ending}").write_bytes(content)
    wikicast("predict", library / "model", tmp_path / f"in.{ending}", "-o", tmp_path / f"out.{ending}")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    wikicast("predict", library / "model", "-", "-o", "-", *["--to", "csv"] * (ending == "csv"))
    assert capsysbinary.readouterr().out == (tmp_path / f"out.{ending}").read_bytes()


def test_a_failing_pipe_is_named_and_gives_nothing(library, wikicast, monkeypatch, capsysbinary):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"text": "tram"}\n{')))
    with pytest.raises(WikicastError, match=r"^standard input, line 2"):
        wikicast("predict", library / "model", "-", "-o", "-")
    assert capsysbinary.readouterr().out == b""
