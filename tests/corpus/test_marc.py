"""MARC records as documents."""

import gzip
import json
import random

import pymarc
import pytest
from marc_support import lines_of, record, write_records
from support import shared

from wikicast.corpus.marc.reading import read_entries
from wikicast.corpus.readers.read import format_of, read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import ReadSettings
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.errors import WikicastError

GND = "https://d-nb.info/gnd/"
BOOK = record(
    "001  b1 ",
    "245 14$a\x98The\x9c trams of Malmö :$ba history /$cby A. Writer.",
    "500 __$aIncludes an index.",
    "505 0_$aHorses -- Wires.",
    "520 __$aFrom 1887 on.",
    "600 10$aSmith, John A.,$eauthor.",
    "650 _0$aStreet-railroads$zSweden$xHistory.",
    "650 _7$aStraßenbahn$0(DE-101)0405$0(DE-588)4057884-7$2gnd",
    "650 _7$araitiotiet$0(uri)https://www.yso.fi/onto/yso/p1$2yso/fin",
    "651 _0$aMalmö (Sweden)",
    "655 _7$aMaps.$2lcgft",
)
PLAIN = [record(f"001 r{at}", f"245 00$aTitle {at}", "650 _0$aTrams.") for at in range(1, 5)]


def read(path, labels="required", concepts=None, **settings):
    return list(read_rows(DocumentSource(path, ReadSettings(**settings), labels, concepts=concepts)))


@pytest.mark.parametrize("ending", [".mrc", ".xml", ".json"])
def test_each_form_gives_the_same_documents_named_or_not(tmp_path, ending):
    path = write_records(tmp_path / f"a{ending}", [BOOK, record("245 00$aNo id")])
    (tmp_path / "export").write_bytes(gzip.compress(b"\xef\xbb\xbf" + path.read_bytes() + b"\n"))
    book, other = read(path)
    assert (book.id, book.text) == ("b1", "The trams of Malmö a history\nFrom 1887 on.\nHorses -- Wires.")
    assert book.labels == [
        "Smith, John A.",
        "Street-railroads--Sweden--History",
        f"{GND}4057884-7",
        "http://www.yso.fi/onto/yso/p1",
        "Malmö (Sweden)",
    ]
    assert (other.id, other.labels) == ("2", [])
    assert read(tmp_path / "export") == [book, other]


def test_fields_and_source_can_be_set(tmp_path):
    path = write_records(tmp_path / "a.mrc", [BOOK])
    (one,) = read(path, marc_text="245$c, 500", marc_subjects=["650a", 655])
    assert one.text == "by A. Writer.\nIncludes an index."
    assert one.labels == ["Street-railroads", "Straßenbahn", "raitiotiet", "Maps"]
    assert [len(read(path, marc_source=own)[0].labels) for own in ("lcsh", "GND", "yso", "mesh")] == [
        3,
        1,
        1,
        0,
    ]
    with pytest.raises(WikicastError, match="in quotes as '072'"):
        ReadSettings.checked({"marc_subjects": 0o72}, "config")


def test_a_vocabulary_takes_the_surest_spelling_that_it_has(tmp_path):
    names = {
        "gnd:4057884-7": "Tram",
        "u:rail": "Street-railroads",
        "u:fi": "raitiotiet",
        "u:de": "Straßenbahn",
    }
    concepts = Concepts.from_rows(Concept(id, [Name(name)]) for id, name in names.items())
    (one,) = read(write_records(tmp_path / "a.mrc", [BOOK]), concepts=concepts, marc_subjects=650)
    assert one.labels == ["Street-railroads", "gnd:4057884-7", "raitiotiet"]


def test_unconfirmed_suggestions_are_not_labels(tmp_path):
    fields = [f"650 _0$8{at}\\p$a{name}" for at, name in enumerate(("Guess", "Confirmed"), 1)]
    own = record("245 00$aT", *fields, "883 0_$81\\p$awikicast 1", "883 1_$82\\p$awikicast 1")
    assert read(write_records(tmp_path / "a.mrc", [own]))[0].labels == ["Confirmed"]


@pytest.mark.parametrize("seed", range(40))
def test_damage_to_one_record_spoils_no_other(tmp_path, seed):
    pieces, draw = [own.as_marc() for own in PLAIN], random.Random(seed)
    at = draw.randrange(1, len(pieces[1]))
    pieces[1] = pieces[1][:at] + draw.choice([b"", b"\xff" + pieces[1][at + 1 :], pieces[1][at + 1 :]])
    (tmp_path / "a.mrc").write_bytes(b"".join(pieces))
    entries = list(read_entries(tmp_path / "a.mrc"))
    assert [entry.raw for entry in entries] == pieces
    assert [bool(entry.problem) for entry in entries] == [False, True, False, False]


def test_broken_records_are_named_and_counted(tmp_path, caplog):
    caplog.set_level("INFO", "wikicast")
    good, broken = PLAIN[0].as_marc(), b"00070" + PLAIN[1].as_marc()[5:]
    (tmp_path / "a.mrc").write_bytes(good + broken * 7 + good[:-9])
    source = DocumentSource(tmp_path / "a.mrc", labels="required")
    assert (len(list(read_rows(source))), source.skipped) == (1, {"broken": 8})
    assert (
        "record 2 (001 r2): it has" in caplog.text
        and "8 records have such a problem; the others are 7, 8, 9" in caplog.text
    )
    assert [one.text for one in read(tmp_path / "a.mrc", "ignored")] == ["Title 1", *[""] * 8]
    (tmp_path / "b.mrc").write_text("00000nam\n")
    with pytest.raises(WikicastError, match="no record can be read"):
        read(tmp_path / "b.mrc")


@pytest.mark.parametrize("ending", [".xml", ".json"])
def test_a_file_that_breaks_off_is_refused(tmp_path, ending):
    path = write_records(tmp_path / f"a{ending}", PLAIN)
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(WikicastError, match="record 4: the file cannot be read from here on"):
        read(path)


def test_harvests_and_lines(tmp_path):
    wrapped = (
        b"<record><metadata>%s</metadata></record>" % pymarc.record_to_xml(own, namespace=True)
        for own in PLAIN
    )
    deleted = b'<record><header status="deleted"/></record>'
    (tmp_path / "a.xml").write_bytes(b'<OAI-PMH xmlns="urn:oai">%s</OAI-PMH>' % deleted.join(wrapped))
    (tmp_path / "a.jsonl").write_text("\n".join([*(own.as_json() for own in PLAIN), "{"]))
    assert (
        read(tmp_path / "a.xml")
        == read(tmp_path / "a.jsonl")
        == read(write_records(tmp_path / "a.mrc", PLAIN))
    )


@pytest.mark.parametrize("ending", [".xml", ".json", ".jsonl"])
def test_utf16_gives_the_same_documents(tmp_path, ending):
    path = write_records(tmp_path / f"a{ending}", [BOOK, *PLAIN])
    if ending == ".jsonl":
        path.write_text("\n".join(own.as_json(ensure_ascii=False) for own in [BOOK, *PLAIN]))
    expected = read(path)
    path.write_text(path.read_text(), "utf-16")
    assert read(path) == expected and len(expected) == 5


def test_json_without_a_leader_is_still_marc(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([own.as_dict() | {"leader": None} for own in PLAIN]))
    assert read(tmp_path / "a.json") == read(write_records(tmp_path / "a.mrc", PLAIN))


def test_a_document_that_merely_holds_a_record_is_not_marc(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "T", "marc": BOOK.as_dict()}))
    assert format_of(DocumentSource(tmp_path / "a.jsonl")) == "jsonl"


@pytest.mark.parametrize("name", ["marc.dat", "marc8.dat", "test.dat", "batch.xml", "utf8.xml", "batch.json"])
def test_real_records_are_read_as_pymarc_reads_them(name):
    path = shared(f"formats/marc/{name}")
    readers = {".dat": pymarc.MARCReader, ".json": lambda data: pymarc.JSONReader(data.decode())}
    expected = readers.get(path.suffix, lambda _: pymarc.parse_xml_to_array(str(path)))(path.read_bytes())
    assert [lines_of(entry.record) for entry in read_entries(path)] == list(map(lines_of, expected))
    assert all(one.text for one in read(path))


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("084 __$a620$a690$2sdnb", ["620", "690"]),
        ("653 _0$aFerries$aPiers", ["Ferries", "Piers"]),
        ("650 _7$aA$0(X)1$aB$0(X)2", ["(X)1", "(X)2"]),
        ("650 _7$0(X)1$aA$0(X)2$aB", ["(X)1", "(X)2"]),
    ],
)
def test_each_repeated_term_is_a_label(tmp_path, line, labels):
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT", line)])
    assert read(path, marc_subjects=line[:3])[0].labels == labels


def test_the_second_indicator_names_a_thesaurus_only_where_marc_says_so(tmp_path):
    chain = "689 00$0(DE-588)1-1$Ds$aFähre", "689 01$0(DE-588)2-2$Dg$aKiel", "689 02$Az$aGeschichte 1950"
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT", *chain, "689 0_$5DE-101", "653 _0$aPiers")])
    found = {
        code: read(path, marc_subjects=[689, 653], marc_source=code)[0].labels
        for code in ("gnd", "lcsh", "mesh")
    }
    assert found == {"gnd": [f"{GND}1-1", f"{GND}2-2"], "lcsh": [], "mesh": []}


def test_another_machines_guesses_are_left_out_and_counted(tmp_path, caplog):
    caplog.set_level("INFO", "wikicast")
    guesses = "650 _7$81\\p$aGuess$2gnd", "689 00$aChained guess", "689 0_$82\\p$5X", "689 10$aKnown"
    provenance = "883 0_$81\\p$aindexer$c0,07", "883 0_$82\\p$aindexer"
    path = write_records(tmp_path / "a.mrc", [record("245 00$aT", *guesses, *provenance)])
    assert read(path, marc_subjects=[650, 689])[0].labels == ["Known"]
    assert "2 subjects are left out" in caplog.text


@pytest.mark.parametrize("ending", [".mrc", ".xml", ".json"])
def test_unimarc_is_refused_by_name(tmp_path, ending):
    path = write_records(tmp_path / f"a{ending}", [record("001 u1", "200 1_$aLes bacs", "606 __$aBacs")])
    with pytest.raises(WikicastError, match=r"record 1 \(001 u1\): this is UNIMARC.*as MARC 21"):
        read(path)


@pytest.mark.parametrize("name", ["a.mrk", "a.txt", "a.mrc"])
def test_marcedits_text_form_is_named(tmp_path, name):
    (tmp_path / name).write_text("\ufeff=LDR  00000nam a2200000 i 4500\r\n=245  10$aFerries.\r\n")
    with pytest.raises(WikicastError, match=r"MarcEdit's text form.*compile it"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "settings", "labels"),
    [
        ("marc-repeated-a.mrc", {"marc_subjects": ["084", "653"]}, ["330", "380", "Trams", "Buses"]),
        (
            "marc-689.mrc",
            {"marc_subjects": 689, "marc_source": "gnd"},
            [f"{GND}4057884-7", f"{GND}4030481-4"],
        ),
        ("marc-foreign-883.mrc", {}, []),
    ],
)
def test_reported_records(name, settings, labels):
    assert read(shared(f"faults/{name}"), **settings)[0].labels == labels
