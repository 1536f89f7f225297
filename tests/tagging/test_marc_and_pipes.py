"""Records go back with their tags and nothing else changed, through files and through pipes."""

import gzip
import io
import json
import lzma
import re
import shutil
import sys
import tarfile
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import pytest
from marc_support import SCHEME, field, lines_of, read_records, record, write_library, write_records
from pymarc import MARCReader
from support import shared

from wikicast import Tagger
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

    headings = None

    def __init__(self, names, headings=None, scores=None):
        self.scores = scores or [0.5] * len(names)
        self.names, self.metadata = names, ModelMetadata(headings=headings.model_dump() if headings else {})

    def tag(self, batches, top_k):
        for text in (text for batch in batches for text in batch.texts):
            names = self.names if text else {}
            yield TaggedDocument("", list(names), self.scores[: len(names)], list(names.values()))


def tagged(path, model, ending=None, top_k=None, **settings):
    output = path.with_name(f"out{ending or path.suffix}")
    tag_records(model, DocumentSource(path, ReadSettings(**settings)), output, FORMS[output.suffix], top_k)
    return output


def learnt(folder, *lines, **settings):
    source = DocumentSource(
        write_records(folder / "train.mrc", [record(*lines)]), ReadSettings(**settings), "required"
    )
    list(read_rows(source))
    return source.headings.most_common()


def subjects(path):
    return [line for line in lines_of(read_records(path)[0]) if line[0] == "6" or line[:2] == "08"]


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
    headings = learnt(
        tmp_path, "650 _0$aTrams$zSweden$vMaps.", f"650 _7$aOne$0{SCHEME}1$2local", f"650 _0$aTram$0{GND}"
    )
    names = {"Trams--Sweden--Maps": "Trams--Sweden--Maps", f"{SCHEME}2": "Two", GND: "Tram", "Odd": "Odd"}
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT")])
    assert subjects(tagged(path, Giving(names, headings))) == [
        "650 _0$81|p$aTrams$zSweden$vMaps",
        f"650 _7$82|p$aTwo$0{SCHEME}2$2local",
        f"650 _7$83|p$aTram$0{GND}$2gnd",
        "650 _4$84|p$aOdd",
    ]
    assert subjects(tagged(path, Giving({"Odd": "Odd"}), marc_source="mesh")) == ["650 _2$81|p$aOdd"]


def written_back(folder, *lines, **settings):
    """Learn from a record with these fields, and give all its labels to a record that has none."""
    headings = learnt(folder, *lines, **settings)
    model = Giving({label: headings.names.get(label, label) for label in headings.fields}, headings)
    output = tagged(write_records(folder / "new.mrc", [record("245 00$aT")]), model, **settings)
    assert subjects(tagged(output, model, ".xml", **settings)) == subjects(output)
    return [re.sub(r"\$8\d+\|p", "", line) for line in subjects(output)]


def test_a_subject_goes_back_into_the_field_and_subfields_that_it_was_learnt_from(tmp_path):
    lines = [
        "600 10$aLindgren, Astrid,$d1907-2002$xTranslations",
        "610 10$aSweden.$bRiksdagen",
        "611 20$aWorld Chess Championship$d(1972 :$cReykjavík, Iceland)",
        "630 40$aThe Hobbit.$lSwedish",
        "648 _7$a1900-1999$2fast",
        "650 _0$aCOVID-19 Pandemic, 2020-$xEconomic aspects$zUnited States",
        f"650 _7$aBank$gMöbel$0{GND}$2gnd",
        "650 _2$aAsthma$xtherapy",
        "651 _0$aUnited States",
    ]
    assert written_back(tmp_path, *lines) == lines


@pytest.mark.parametrize(
    ("lines", "settings", "expected"),
    [
        (["600 10$aDoe, Jane,$eauthor."], {}, ["600 10$aDoe, Jane"]),
        (["650 12$aAsthma."], {}, ["650 _2$aAsthma"]),
        (["650 _0$aPeru.", "651 _0$aPeru.", "651 _0$aPeru"], {}, ["651 _0$aPeru"]),
        (["651 _0$aPeru$xHistory."], {"marc_subjects": "651a"}, ["651 _0$aPeru"]),
        (["650 _6$aPonts$0(X)1$zMaroc$0(X)2"], {}, ["650 _6$aPonts$0(X)1"]),
        (["084 __$a620$a690$2sdnb"], {"marc_subjects": "084"}, ["084 __$a620$2sdnb", "084 __$a690$2sdnb"]),
        (["082 04$a625.6$223"], {"marc_subjects": "082"}, ["082 04$a625.6$223"]),
        (["653 _2$aUN$aEU"], {"marc_subjects": 653}, ["653 _2$aUN", "653 _2$aEU"]),
        (
            ["689 30$0(DE-588)1-X$Ds$aFähre", "689 32$Az$aGeschichte 1950", "689 3_$5DE-101"],
            {"marc_subjects": 689},
            [f"689 00$Ds$aFähre$0{GND}", "689 01$Az$aGeschichte 1950"],
        ),
    ],
)
def test_only_what_belongs_to_the_subject_goes_back(tmp_path, lines, settings, expected):
    assert written_back(tmp_path, *lines, **settings) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Kiel", "$aKiel$gStadt"),
        ("Kiel <Stadt>--Geschichte", "$aKiel$gStadt$xGeschichte"),
        ("Kilonia", "$aKilonia"),
    ],
)
def test_a_vocabularys_name_keeps_the_field_and_decides_the_words(tmp_path, name, expected):
    model = Giving({GND: name}, learnt(tmp_path, f"651 _7$aKiel$gStadt$xGeschichte$0{GND}$2gnd"))
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT")])
    assert subjects(tagged(path, model)) == [f"651 _7$81|p{expected}$0{GND}$2gnd"]
    assert subjects(tagged(path, model, marc_subjects=690)) == [f"690 _7$81|p{expected}$0{GND}$2gnd"]


@pytest.mark.slow
@pytest.mark.parametrize(("version", "place"), [(2, "650"), (3, "651")])
def test_a_saved_model_of_each_format_writes_its_subjects(tmp_path, version, place):
    """Format 2 kept the codes of subdivisions, but not the field."""
    with tarfile.open(Path(__file__).parent / f"samples/marc/format-{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    titles = "ferry harbour quay", "virus lockdown wages", "andes lima inca"
    path = write_records(tmp_path / "a.mrc", [record(f"245 00$a{title}") for title in titles])
    written = read_records(tagged(path, TaggingModel.load(tmp_path / "model")))
    assert [lines_of(own)[1] for own in written] == [
        "650 _0$81|p$aFerries$zSweden$vMaps",
        "650 _0$81|p$aCOVID-19 Pandemic, 2020-$xEconomic aspects",
        f"{place} _0$81|p$aPeru",
    ]


def test_new_terms_do_not_join_a_chain_that_the_record_has(tmp_path):
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT", "689 00$aHafen")])
    output = tagged(path, Giving({GND: "Fähre"}), marc_subjects=689)
    assert subjects(output) == ["689 00$aHafen", f"689 10$81|p$aFähre$0{GND}"]


@pytest.mark.parametrize(
    ("top_k", "added"), [(None, "AB"), (TopK(limit=3), "ABC"), (TopK(threshold=0.01), "ABC")]
)
def test_a_score_under_a_tenth_goes_in_only_when_asked_for(tmp_path, caplog, top_k, added):
    caplog.set_level("INFO", "wikicast")
    model = Giving({name: name for name in "ABC"}, scores=[0.6, 0.09999, 0.03])
    (new,) = read_records(
        tagged(write_records(tmp_path / "a.mrc", [record("245 00$aT")]), model, top_k=top_k)
    )
    assert "".join(own["a"] for own in new.get_fields("650")) == added
    assert [own["c"] for own in new.get_fields("883")] == ["0.6000", "0.1000", "0.0300"][: len(added)]
    assert ("1 subjects scored under 0.1" in caplog.text) == (top_k is None)


@pytest.mark.parametrize("ending", FORMS)
def test_white_space_in_a_field_survives_each_form(tmp_path, ending):
    path = write_records(tmp_path / "a.mrc", [record("245 00$a é\ta\r\nb ")])
    assert read_records(tagged(path, Giving({}), ending))[0]["245"]["a"] == " é\ta\r\nb "


def test_a_delimiter_in_json_does_not_become_a_subfield(tmp_path):
    path = write_records(tmp_path / "a.json", [record("245 00$aOne\x1fbTwo")])
    with pytest.raises(WikicastError, match="field 245 holds a character that ISO 2709 reserves"):
        tagged(path, Giving({}), ".mrc")


def test_real_marc8_records_go_back_saying_what_their_utf8_twins_say(tmp_path):
    path = shutil.copy(shared("formats/marc/gpo-nistir-marc8.mrc.xz"), tmp_path)
    written = read_records(tagged(Path(path), Giving({"u:1": "Added"}), ".mrc"))
    twins = MARCReader(lzma.decompress(shared("formats/marc/gpo-nistir-utf8.mrc.xz").read_bytes()))
    assert len(written) == 1447
    for new, twin in zip(written, twins, strict=True):
        assert [line for line in lines_of(new) if "|p$a" not in line] == [
            normalize("NFC", line) for line in lines_of(twin)
        ]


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
        lined = replace(model, metadata=model.metadata._replace(acceptance=[(0.9, line), (0.8, 0)]))
        for own, one in zip(decided, lined.tag(batches, top_k=TopK(limit=5)), strict=True):
            pairs = zip(one.labels, one.scores, strict=True)
            assert one.accepted == [label in own.labels and round(score, 4) >= line for label, score in pairs]


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (None, "mrc"),
        (json.dumps({"id": "é", "text": "tram"}).encode(), "jsonl"),
        (gzip.compress(b"id;text\na;tram\nb;choir\n", mtime=0), "csv"),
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
