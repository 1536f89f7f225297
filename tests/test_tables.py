"""The table reader that both halves share."""

import bz2
import csv
import gzip
import io
import lzma
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikicast.errors import WikicastError
from wikicast.io.table_rows import Columns
from wikicast.io.tables import read_names, read_table

COLUMNS = Columns({"user": ["user_name"], "note": []}, required=["user"])
ROWS = [("Émile", "a, b"), ("007", None)]
CLEAN = 'user,note\nÉmile,"a, b"\n007,\n'


def read(folder, content, name="table.csv", columns=COLUMNS):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [
        row
        for rows in read_table(path, columns, batch_rows=1)
        for row in zip(rows.text("user").to_pylist(), rows.text("note").to_pylist(), strict=True)
    ]


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(pack(CLEAN.encode()) for pack in (gzip.compress, bz2.compress, lzma.compress)),
        zipped("table.csv", "__MACOSX/._table.csv"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Report of 2024\n\n User Name ;NOTE;\nÉmile;a, b;\n;;\n\n007\n",
        "note\tuser\na, b\tÉmile\nnote\tuser\n\t007",
        '{"userName": "Émile", "note": "a, b"}\n\n{"userName": "007", "note": null}\n',
        '[{"user": "Émile", "note": "a, b"},\n {"user": "007"}]',
        workbook(About=[["Notes"]], Data=[["Title"], [], ["User", "Note"], *ROWS]),
    ],
    ids=lambda content: "",
)
def test_one_table_however_it_is_saved(tmp_path, content):
    assert read(tmp_path, content) == ROWS


CELLS = st.text(st.sampled_from("ab1é ,;\t|\"\n'"), max_size=6)


@given(st.lists(st.tuples(CELLS.map("x{}".format), CELLS), min_size=1, max_size=4), st.sampled_from(",;|"))
def test_what_the_csv_module_writes_comes_back(rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("user", "note"), *rows])
    with tempfile.TemporaryDirectory() as folder:
        assert read(Path(folder), text.getvalue()) == [(user, note or None) for user, note in rows]


def test_a_databases_tsv_has_no_quoting(tmp_path):
    assert read(tmp_path, 'user\tnote\nAnn\t"open\nBo\tshut"\n') == [("Ann", '"open'), ("Bo", 'shut"')]


def test_a_mapped_column_can_stand_in_for_another(tmp_path):
    columns = Columns({"user": ["note"], "note": []}, required=["user"], mapping={"note": "Who"})
    assert read(tmp_path, "Who,other\nAnn,1\n", columns=columns) == [("Ann", "Ann")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "the file is empty"),
        ("who,note\nAnn,a\n", "no 'user' column.*The file has: who, note"),
        ("user,user\nAnn,Bo\n", "two columns are called 'user'"),
        ("user,note\nAnn,a\nBo,a,b\n", "line 3: 3 cells under a header of 2"),
        ('user,note\nAnn,"open\nBo,b\n', "line 2: a quoted cell does not end"),
        ('{"user": "Ann"}\n{"user": \n', "line 2: not valid JSON"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (b"PAR1 and no more", "cut short"),
        (zipped("a.csv", "b.csv"), "holds 2 files"),
        (workbook(A=[["user"], ["Ann"]], B=[["user"], ["Bo"]]), "sheets A, B all have the columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_faults_name_the_file_and_the_place(tmp_path, content, message):
    with pytest.raises(WikicastError, match=f"table.csv.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize("text", ["Doe, Jo\n\n Name \nDoe, Jo\n", 'role,Name\na,"Doe, Jo"\nb,Name\n'])
def test_names_from_a_list_or_a_table(tmp_path, text):
    (tmp_path / "names.txt").write_text(text)
    assert read_names(str(tmp_path / "names.txt")) == read_names(["Doe, Jo", " Name"]) == ["Doe, Jo", "Name"]
