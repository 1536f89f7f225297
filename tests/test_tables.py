"""The table reader that both halves share."""

import bz2
import csv
import gzip
import io
import lzma
import struct
import tempfile
import zipfile
import zlib
from pathlib import Path

import inflate64
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikicast.errors import WikicastError
from wikicast.io.spreadsheet import as_text
from wikicast.io.table_rows import Columns
from wikicast.io.tables import read_names, read_table

COLUMNS = Columns({"user": ["user_name"], "note": []}, required=["user"])
ROWS = [("Émile", "a, b"), ("007", None)]
CLEAN = 'user,note\nÉmile,"a, b"\n007,\n'


def read(folder, content, name="table.csv", columns=COLUMNS, **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [
        row
        for rows in read_table(path, columns, batch_rows=1, **options)
        for row in zip(rows.text("user").to_pylist(), rows.text("note").to_pylist(), strict=True)
    ]


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


def packed_as_windows_does(text, method=9):
    """A zip file written field by field, with Deflate64."""
    deflater, plain = inflate64.Deflater(), text.encode()
    data = deflater.deflate(plain) + deflater.flush()
    entry = struct.pack("<5H3L2H", 21, 0, method, 0, 33, zlib.crc32(plain), len(data), len(plain), 1, 0)
    local, central = b"PK\3\4" + entry + b"a" + data, b"PK\1\2\0\0" + entry + bytes(14) + b"a"
    return local + central + b"PK\5\6" + struct.pack("<4H2LH", 0, 0, 1, 1, len(central), len(local), 0)


def with_cell_at(place):
    book = openpyxl.Workbook()
    book.active.append(["user"])
    book.active[place] = "x"
    book.save(buffer := io.BytesIO())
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
        packed_as_windows_does(CLEAN),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("007", "007\0\0") + "\0\0",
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


def test_a_large_zip_from_windows_is_read_whole_or_not_at_all(tmp_path):
    users = [f"{number**7 % 10**12}x" for number in range(30_000)]
    packed = packed_as_windows_does("\n".join(["user", *users]))
    (tmp_path / "a.zip").write_bytes(packed)
    assert [
        user for rows in read_table(tmp_path / "a.zip", COLUMNS) for user in rows["user"].to_pylist()
    ] == users
    with pytest.raises(WikicastError, match="cut short or damaged"):
        read(tmp_path, packed[:-200] + bytes(50) + packed[-150:])


def test_a_databases_tsv_has_no_quoting(tmp_path):
    assert read(tmp_path, 'user\tnote\nAnn\t"open\nBo\tshut"\n') == [("Ann", '"open'), ("Bo", 'shut"')]


@given(st.lists(st.text("a=-+@;' ", min_size=1, max_size=5).map("{}z".format), min_size=1, max_size=3))
def test_our_guard_against_formulas_is_undone(notes):
    csv.writer(text := io.StringIO()).writerows([("user", "note"), *(("x", as_text(note)) for note in notes)])
    with tempfile.TemporaryDirectory() as folder:
        assert read(Path(folder), text.getvalue()) == [("x", note) for note in notes]


@pytest.mark.parametrize("separator", ",;")
def test_stray_quotation_marks_swallow_no_rows(tmp_path, caplog, separator):
    text = 'user,day,note\nAnn,2020-01-09,"oh\nBo,2020-01-10,so\nCy,2020-01-11,7"\n'.replace(",", separator)
    with caplog.at_level("INFO"):
        assert read(tmp_path, text) == [("Ann", "oh"), ("Bo", "so"), ("Cy", "7")]
    assert "line 2: a stray quotation mark" in caplog.text
    letter = 'user,day,note\nAnn,2020-01-09,"Dear Bo\nred, green, blue"\n'
    assert read(tmp_path, letter) == [("Ann", "Dear Bo\nred, green, blue")]


def test_a_guessed_encoding_is_named_and_the_setting_overrules_it(tmp_path, caplog):
    czech = "user\nJiří\nTomáš Dvořák\n".encode("cp1250")
    with caplog.at_level("INFO"):
        assert read(tmp_path, czech, encoding="cp1252")[0][0] == "Jiøí"
        assert read(tmp_path, CLEAN.encode("utf-8-sig"), encoding="UTF8") == read(tmp_path, CLEAN) == ROWS
        assert not caplog.text
        assert read(tmp_path, czech, "czech.csv")[0][0] == "Jiří"
    assert caplog.text.count("read as Windows-1250, giving 'Jiří'") == 1
    with pytest.raises(WikicastError, match="not text in one encoding, utf-8; set `encoding`"):
        read(tmp_path, czech, encoding="utf-8")


def test_an_objects_fields_are_columns(tmp_path):
    text = '{"user": null, "note": "a"}\n{"user": {"name": "Ann", "mail": "a@b.c"}, "note": "b"}\n'
    (tmp_path / "a.jsonl").write_text(text)
    [rows] = read_table(tmp_path / "a.jsonl", COLUMNS)
    assert rows.text("user").to_pylist() == [None, "Ann"]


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
        ('// saved today\n{"user": "Ann"}\n', "line 1: not valid JSON"),
        ('{"user": {"handle": "ann"}}', "no 'user' column.*The file has: user.handle"),
        (packed_as_windows_does(CLEAN, method=98), "rare compression"),
        (with_cell_at("AZ900000"), "2 filled cells reaches as far as AZ900000;"),
        (with_cell_at("XFD1048576"), "reaches as far as XFD1048576;"),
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
