"""What repositories and reference managers export: Dublin Core in XML, and DSpace's and Zotero's CSV."""

import gzip

import pytest

from wikicast.corpus.readers.read import format_of, read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import ReadSettings
from wikicast.errors import WikicastError

DC = 'xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/"'
RIVERS = f"""<oai_dc:dc {DC}>
  <dc:description>Huck  and
    Jim</dc:description>
  <dc:title xml:lang="en">Rivers &amp;amp; rafts</dc:title><dc:creator>Nobody</dc:creator>
  <dc:subject>Twain, Mark</dc:subject><dc:subject>Flüsse; Rafts</dc:subject>
  <dc:identifier>urn:1</dc:identifier>
</oai_dc:dc>"""
RECORDS = f"""
<record><header><identifier>oai:x:1</identifier></header><metadata>{RIVERS}</metadata>
  <about><oai_dc:dc {DC}><dc:title>About the record</dc:title></oai_dc:dc></about></record>
<record><header status="deleted"><identifier>oai:x:2</identifier></header></record>
<record><header><identifier>oai:x:3</identifier></header>
  <metadata><oai_dc:dc {DC}><dc:title>Trains</dc:title></oai_dc:dc></metadata></record>"""
TEXT, LABELS = "Rivers & rafts\nHuck and Jim", ["Twain, Mark", "Flüsse", "Rafts"]
DSPACE = """\
id,collection,dc.description.abstract[en],dc.description.provenance[en],dc.subject.lcsh,dc.subject[],dc.subject[de],dc.title,dc.title[en]
a1,1/2,Huck and Jim,Submitted by,"Twain, Mark::n79021164::600",,Flüsse||Rafts,,Rivers & rafts
b2,1/2,,Submitted by,,"Travel, local||thema::W::WG",,Trains||Züge,
"""
ZOTERO = """\ufeff"Key","Item Type","Title","Publication Title","Abstract Note","Manual Tags","Automatic Tags"
"ABCD2345","book","Rivers & rafts","A journal","Huck and Jim","Twain, Mark; Flüsse; Rafts","Fiction"
"EFGH6789","book","Trains","","","Travel, local","Rail; Steam"
"""


def response(body):
    root = 'OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"'
    return f'<?xml version="1.0"?>\n<{root}><request verb="ListRecords">x</request>{body}</OAI-PMH>'


def source_of(path, content=None, labels="required", **settings):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return DocumentSource(path, ReadSettings(**settings), labels=labels)


def rows(source):
    return [(row.id, row.text, row.labels) for row in read_rows(source)]


PAGE = response(f"<ListRecords>{RECORDS}<resumptionToken/></ListRecords>")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("page.xml", PAGE),
        ("oai", PAGE),
        ("page.xml.gz", gzip.compress(PAGE.encode(), mtime=0)),
        ("page.xml", PAGE.encode("utf-16")),
        ("page.xml", PAGE.replace('"1.0"', '"1.0" encoding="ISO-8859-1"').encode("latin-1")),
        ("all.xml", f"<records>{RECORDS}</records>"),
    ],
    ids=range(6),
)
def test_a_harvest_is_read_and_deleted_records_are_counted(tmp_path, name, content):
    source = source_of(tmp_path / name, content)
    assert rows(source) == [("oai:x:1", TEXT, LABELS), ("oai:x:3", "Trains", [])]
    assert (format_of(source), source.skipped) == ("dublin_core", {"deleted": 1})


def test_a_record_on_its_own_and_a_folder_of_pages(tmp_path):
    assert rows(source_of(tmp_path / "1.xml", RIVERS)) == [("urn:1", TEXT, LABELS)]
    (tmp_path / "2.xml").write_text(PAGE)
    (tmp_path / "3.xml").write_text(response('<error code="noRecordsMatch"/>'))
    found = rows(source_of(tmp_path, labels="ignored"))
    assert [id for id, _, _ in found] == ["urn:1", "oai:x:1", "oai:x:3"]


def test_other_elements_can_be_named(tmp_path):
    settings = {"text_columns": ["dc:creator", "dc.title"], "label_separator": "none"}
    assert rows(source_of(tmp_path / "1.xml", RIVERS, **settings)) == [
        ("urn:1", "Nobody\nRivers & rafts", ["Twain, Mark", "Flüsse; Rafts"])
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (response('<error code="badResumptionToken"/>'), "error message, badResumptionToken"),
        (response("<Identify/>"), "no Dublin Core records"),
        (response("<GetRecord><record><metadata><mods/></metadata></record></GetRecord>"), "format 'mods'"),
        (PAGE + PAGE, "a file of its own"),
        (PAGE[:-40], "not well-formed"),
    ],
    ids=range(5),
)
def test_a_response_without_records_says_why(tmp_path, content, cause):
    with pytest.raises(WikicastError, match=cause):
        rows(source_of(tmp_path / "page.xml", content))


def test_an_entity_cannot_bring_in_another_file(tmp_path):
    (tmp_path / "other").write_text("private")
    doctype = f'<!DOCTYPE dc [<!ENTITY other SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    with pytest.raises(WikicastError, match="not well-formed"):
        rows(source_of(tmp_path / "1.xml", doctype + RIVERS.replace("Huck", "&other;")))


def test_dspace_needs_no_settings(tmp_path):
    assert rows(source_of(tmp_path / "items.csv", DSPACE)) == [
        ("a1", TEXT, LABELS),
        ("b2", "Trains\nZüge", ["Travel, local", "thema::W::WG"]),
    ]


def test_a_dspace_field_stands_for_all_its_languages(tmp_path):
    source = source_of(
        tmp_path / "items.csv", DSPACE, text_columns="dc.title", label_columns="dc.subject[de]"
    )
    assert rows(source)[0] == ("a1", "Rivers & rafts", ["Flüsse", "Rafts"])
    later = source_of(tmp_path / "new.csv", "id,dc.title[fi],dc.subject[fi]\nc,Junat,a||b\n", "optional")
    later.label_columns = source.label_columns
    assert rows(later) == [("c", "Junat", ["a", "b"])]


def test_zotero_needs_no_settings(tmp_path):
    assert rows(source_of(tmp_path / "library.csv", ZOTERO)) == [
        ("ABCD2345", TEXT, LABELS),
        ("EFGH6789", "Trains", ["Travel, local"]),
    ]


def test_zoteros_automatic_tags_are_learnt_only_when_named(tmp_path):
    untagged = ZOTERO.replace("Twain, Mark; Flüsse; Rafts", "").replace("Travel, local", "")
    with pytest.raises(WikicastError, match="set label_columns to 'Automatic Tags'"):
        rows(source_of(tmp_path / "library.csv", untagged))
    found = rows(source_of(tmp_path / "library.csv", label_columns="Automatic Tags"))
    assert [labels for _, _, labels in found] == [["Fiction"], ["Rail", "Steam"]]
