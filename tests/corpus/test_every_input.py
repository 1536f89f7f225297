"""Every file and row is read or counted, and input past a limit is refused."""

import gzip
import json
from pathlib import Path

import pytest

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.files import files_in, inputs_within, train_paths
from wikicast.corpus.ingest import read_train, summarise
from wikicast.corpus.limits import MAX_ID_CHARACTERS, MAX_LABEL_CHARACTERS, MAX_LABELS_PER_DOCUMENT
from wikicast.corpus.prepare import prepare
from wikicast.corpus.readers.read import read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import CorpusSettings, PrepareSettings
from wikicast.errors import WikicastError


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "wikicast")


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def pdf(*pages):
    """A minimal PDF. Each page is a list of lines."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for lines in pages:
        drawing = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n".encode("cp1252")


def read(path, **options):
    source = DocumentSource(Path(path), **{"labels": "optional"} | options)
    return list(read_rows(source)), source


def test_a_folder_is_read_with_its_subfolders_and_every_other_file_is_named(caplog):
    write("in/a.txt", "plain")
    write("in/a.pdf", pdf(["plain"]))
    write("in/2020/a.PDF", pdf(["Café rail-", "ways"], ["Page two"]))
    write("in/2020/a.key", "Rail\n")
    write("in/2020/deep/b.html", "<title>Maps</title><p>Old <b>m</b>aps</p>")
    write("in/c.txt.gz", gzip.compress(b"packed"))
    write("in/d.json", '{"text": "object"}')
    unread = {"scan.pdf": pdf([]), "cut.pdf": b"%PDF-1.4\n1 0", "refs.bib": "@book{a}", "rows.csv": "text\nx"}
    for name, content in (unread | {"lone.key": "Rail", ".DS_Store": "\0", ".git/x.txt": "x"}).items():
        write(f"in/{name}", content)
    Path("in/2020/loop").symlink_to("..")
    Path("in/gone.txt").symlink_to("nowhere")

    documents, source = read("in")
    assert [(own.id, own.text, own.labels) for own in documents] == [
        ("2020/a", "Café railways\nPage two", ["Rail"]),
        ("2020/deep/b", "Maps\nOld maps", None),
        ("a", "plain", None),
        ("c", "packed", None),
        ("d", "object", None),
    ]
    reasons = {"a.pdf": "a.txt was read", "cut.pdf": "damaged", "gone.txt": "broken link", "lone.key": "each"}
    reasons |= {"refs.bib": "BibTeX", "rows.csv": "on its own", "scan.pdf": "OCR"}
    assert list(source.unread_files) == [f"in/{name}" for name in reasons]
    assert all(reason in source.unread_files[f"in/{name}"] for name, reason in reasons.items())
    assert "in: 7 files not read" in caplog.text and "in/refs.bib: it is BibTeX" in caplog.text


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (
            "<nav>Home</nav><script>x()</script><style>p{}</style>One<br>two<!-- no --> three",
            "One\ntwo three",
        ),
        ("<table><tr><td>a</td><td>R&amp;D&nbsp;b</td></tr></table>", "a\nR&D b"),
        ("<meta charset=windows-1251><p>Железные дороги</p>".encode("cp1251"), "Железные дороги"),
        ('<?xml version="1.0" encoding="utf-8"?><html><body><p>Åbo\n slott</p></body></html>', "Åbo slott"),
        ("<div>" * 500 + "deep", "deep"),
        ("", ""),
        ("<!-- only -->", ""),
    ],
    ids=["invisible", "cells", "charset", "xhtml", "nested", "empty", "comment"],
)
def test_html_gives_its_visible_text(content, text):
    write("page.html", content)
    assert read("page.html")[0] == [Document("page", text)]


def test_a_pdf_is_known_by_its_content_and_a_lone_unreadable_one_is_an_error():
    write("piped", pdf(["Trams"]))
    assert read("piped")[0][0].text == "Trams"
    write("in/scan.pdf", pdf([]))
    for path in ("in", "in/scan.pdf"):
        with pytest.raises(WikicastError, match=r"scan\.pdf: it has no text layer"):
            read(path)


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("a.bib", "", "BibTeX"),
        ("a.txt", "% Exported\n@Article{key,\n title={Trams}}", "BibTeX"),
        ("a.txt", "TY  - JOUR\nTI  - Trams\nER  - ", "RIS"),
        ("a.docx", b"PK\x03\x04", "a Word document"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_its_name(name, content, format):
    write(name, content)
    with pytest.raises(WikicastError, match=f"{name}: it is {format}, which wikicast does not read"):
        read(name, usual_format="annif")


def train_on(**settings):
    corpus = CorpusSettings(**settings)
    first, *others = paths = train_paths(corpus)
    source = DocumentSource(first, labels="required", excluded=inputs_within(corpus, paths))
    prepared = read_train(source, PrepareSettings(), others=others)
    return prepared.train, summarise(prepared, source)


@pytest.mark.parametrize("train", ["in", "in/*", "in/**"])
def test_training_reads_subfolders_but_not_the_documents_to_tag(train):
    for at in range(12):
        write(f"in/{at % 3}/d{at}.pdf", pdf([f"Words {at}"]))
        write(f"in/{at % 3}/d{at}.key", "ab"[at % 2])
    write("in/0/notes.docx", "")
    write("in/0/new/x.txt", "to tag")
    write("in/0/new/x.key", "secret")
    documents, summary = train_on(train=train, predict="in/0/new")
    assert sorted(documents.texts) == sorted(f"Words {at}" for at in range(12))
    assert documents.label_counts() == {"a": 6, "b": 6} and list(summary.unread_files) == ["in/0/notes.docx"]
    assert Path("in/0/new/x.txt") in files_in("in")


@pytest.mark.parametrize("train", ["in", "in/*"])
def test_training_reads_tables_in_subfolders(train):
    for name in ("a", "old/b", "new/c"):
        write(f"in/{name}.csv", "text,labels\n" + "".join(f"{name} {at},{'xy'[at % 2]}\n" for at in range(6)))
    assert train_on(train=train, predict="in/new")[1].documents == 12


@pytest.mark.parametrize(
    ("table", "texts", "skipped"),
    [
        ("text,labels\n#metoo is trending\nb,x\n", ["#metoo is trending", "b"], {}),
        ("text\n#metoo is trending\nb\n", ["#metoo is trending", "b"], {}),
        ("id,text\n1,a\n# end of export\n", ["a"], {"comment_row": 1}),
        (
            "My list\n\ntext,labels\na,x;y\n,\ntext,labels\nb,x\n\n",
            ["a", "b"],
            {"above_header": 1, "empty_row": 1, "repeated_header": 1},
        ),
    ],
)
def test_every_row_of_a_table_is_read_or_counted_once(table, texts, skipped, caplog):
    write("a.csv", table)
    documents, source = read("a.csv")
    assert ([own.text for own in documents], source.skipped) == (texts, skipped)
    assert ("left out" in caplog.text) == bool(skipped)


WITH_LABEL = {
    "a.jsonl": lambda label: json.dumps({"text": "x", "labels": [label]}),
    "a.csv": lambda label: f"text,labels\nx,{label}\n",
    "a.tsv": lambda label: f"x\t<{label}>\n",
    "a.txt": lambda label: f"__label__{label} x\n",
    "a.libsvm": lambda label: f"{label} 1:1\n",
    "a.arff": lambda label: (
        f"@relation 'r -C 1'\n@attribute {label} {{0,1}}\n@attribute f real\n@data\n1,1\n"
    ),
    "a.xml": lambda label: (
        '<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000nam a2200000 a 4500</leader>'
        f'<datafield tag="650" ind1=" " ind2="0"><subfield code="a">{label}</subfield></datafield></record>'
    ),
    "in/a.key": lambda label: label,
}


@pytest.mark.parametrize("name", WITH_LABEL)
def test_each_reader_takes_a_label_up_to_the_limit_and_refuses_a_longer_one(name):
    write("in/a.txt", "x")
    path, longest = name.partition("/")[0], "l" * MAX_LABEL_CHARACTERS
    write(name, WITH_LABEL[name](longest))
    assert read(path)[0][0].labels == [longest]
    write(name, WITH_LABEL[name](longest + "l"))
    with pytest.raises(WikicastError, match=rf"{name}, \w+ \d: the label .* the limit is 2,000") as error:
        read(path)
    assert len(str(error.value)) < 250


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (Document("i" * (MAX_ID_CHARACTERS + 1), "x"), "the id that starts"),
        (Document("1", "x", labels=["l" * (MAX_LABEL_CHARACTERS + 1)]), "the label that starts"),
        (Document("1", "x", labels=[f"l{at}" for at in range(MAX_LABELS_PER_DOCUMENT + 1)]), "10,001 labels"),
    ],
)
def test_the_limits_hold_for_files_and_for_documents_in_memory(document, message):
    write("a.jsonl", json.dumps(document._asdict()))
    with pytest.raises(WikicastError, match=f"line 1: .*{message}"):
        read("a.jsonl")
    with pytest.raises(WikicastError, match=f"row 0: .*{message}"):
        prepare(Documents.from_rows([document]))


def test_a_huge_cell_in_a_later_row_is_refused_before_it_is_split():
    write("a.csv", "text,labels\nx,a\ny," + "a b;" * 300_000)
    with pytest.raises(WikicastError, match=r"line 3: the list of labels .* limit is 1,000,000"):
        read("a.csv")
