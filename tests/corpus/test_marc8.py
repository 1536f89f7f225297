"""MARC-8 is decoded without loss, and a file in another encoding is not mistaken for it."""

import lzma
import shutil
import subprocess
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from marc_support import lines_of, record
from pymarc import MARCReader
from pymarc.marc8_mapping import CODESETS
from support import require, shared

from wikicast.corpus.marc.marc8 import decode_marc8
from wikicast.corpus.marc.reading import read_entries
from wikicast.errors import WikicastError


def write_titles(folder, *titles):
    """Records with these bytes as titles, whose leaders say MARC-8."""
    with (folder / "a.mrc").open("wb") as file:
        for title in titles:
            data = record("245 00$a" + "?" * len(title)).as_marc()
            file.write(data[:9] + b" " + data[10:].replace(b"?" * len(title), title))
    return folder / "a.mrc"


def read_titles(path, encoding=None):
    return [entry.problem or entry.record["245"]["a"] for entry in read_entries(path, encoding)]


def yaz(program, *arguments, input=None):
    require(shutil.which(program), "needs Debian's yaz")
    return subprocess.run([program, *arguments], input=input, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"\x88La\x89 communaut\xe2e", "\x98La\x9c communauté"),
        (b"\x1b(NwOJNA I MIR\x1b(B", "Война и мир"),
        (b"\x1b)N\xcd\xc9\xd2 \x1b)!E\xe2e", "мир é"),
        (b"\x1b(Sa b\x1b(B", "α β"),
        (b"\x1b(2` a\x1b(B", "א ב"),
        (b"\x1b(3H J\x1b(B", "ب ت"),
        (b"\x1b$1!0! !0!\x1b(B.", "一 一."),
        (b"PO\x1bb4\x1bs\x1bp3-\x1bs ions", "PO₄³⁻ ions"),
        (b"H\x1bb3\x1bp+\x1bs", "H₃⁺"),
        (b"caf\xe2e\tau\r\nlait", "café\tau\r\nlait"),
        (b"Vi\xf2\xe3et", "Việt"),
        (b"\xebt\xecsar", "t\u0361sar"),
        (b"it&#x2019;s &#x1F41D; \xe2&#x0259;", "it\u2019s \U0001f41d \u0259\u0301"),
        (b"R&D &#x1E; &#xD800; &#x110000; &amp;", "R&D &#x1E; &#xD800; &#x110000; &amp;"),
    ],
)
def test_marc8_is_decoded(data, text):
    assert decode_marc8(data) == text


@pytest.mark.parametrize("data", [b"a\xffb", b"Lule\xe5", b"\x1b(Zx", b"x\x1b", b"\x1b$1!0", b"\x1bbx"])
def test_what_is_not_marc8_is_an_error(data):
    with pytest.raises(UnicodeError):
        decode_marc8(data)


def in_character_set(final):
    letters = [
        code for code, (_, is_accent) in CODESETS[final].items() if code & 0x7F > 0x20 and not is_accent
    ]
    opening = b"\x1b" + (b"" if final in b"bgp" else b")" if min(letters) > 0x7F else b"(") + bytes([final])
    run = st.lists(st.sampled_from([*letters, 0x20]), min_size=1, max_size=5)
    return run.map(lambda codes: opening + bytes(codes) + b"\x1b(B\x1b)E")


@given(st.lists(st.one_of(*(in_character_set(final) for final in b"BENQS234bgp")), max_size=6))
def test_any_run_of_character_sets_is_read_as_yaz_reads_it(runs):
    data = b"".join(runs) + b"\xe8a."
    expected = yaz("yaz-iconv", "-f", "marc8", "-t", "utf8", input=data).decode()
    assert decode_marc8(data) == unicodedata.normalize("NFC", expected)


def test_a_unicode_record_keeps_its_references_and_utf8_needs_no_leader(tmp_path):
    (tmp_path / "u.mrc").write_bytes(record("245 00$a&#x2019;").as_marc())
    assert read_titles(tmp_path / "u.mrc") == ["&#x2019;"]
    assert read_titles(write_titles(tmp_path, "Malmö".encode(), b"&#x2019;")) == ["Malmö", "\u2019"]


@pytest.mark.parametrize(
    "titles",
    [
        ["Luleå"],
        ["García Márquez, José"],
        ["García Márquez"],
        ["Plain", "Färjor för alla"],
        ["Amérique", "Genève"],
    ],
)
def test_latin1_under_a_marc8_leader_asks_for_the_encoding(tmp_path, titles):
    path = write_titles(tmp_path, *(title.encode("latin-1") for title in titles))
    with pytest.raises(WikicastError, match=r"says MARC-8.*set `encoding` to cp1252"):
        read_titles(path)
    assert read_titles(path, "cp1252") == titles


def test_rare_accents_are_read_among_usual_ones_or_when_the_encoding_is_set(tmp_path):
    rare, usual = b"K\xf4r\xf2s\xf2na", [b"caf\xe2e"] * 6
    assert read_titles(write_titles(tmp_path, rare), "marc-8") == ["Kr\u0325ṣṇa"]
    titles = read_titles(write_titles(tmp_path, rare, b"Lule\xe5", *usual))
    assert titles[:3] == ["Kr\u0325ṣṇa", "field 245 is not valid MARC-8", "café"]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("space-in-script", "$aМед и улей"),
        ("escape-after-escape", "$aSO₄²⁻ in honey"),
        ("escape-after-escape", "$aNH₄⁺ in nectar"),
        ("character-references", "keeper\u2019s honey hive \u2014 a guide"),
    ],
)
def test_reported_records(case, expected):
    entries = read_entries(shared(f"faults/marc8-{case}/new.mrc"))
    assert any(expected in line for entry in entries for line in lines_of(entry.record))


def test_real_records_are_read_as_yaz_reads_them(tmp_path):
    path = tmp_path / "gpo.mrc"
    path.write_bytes(lzma.decompress(shared("formats/marc/gpo-nistir-marc8.mrc.xz").read_bytes()))
    converted = MARCReader(yaz("yaz-marcdump", "-f", "marc8", "-t", "utf8", "-l", "9=97", "-o", "marc", path))
    expected = [[unicodedata.normalize("NFC", line) for line in lines_of(own)] for own in converted]
    assert len(expected) == 1447
    assert [lines_of(entry.record) for entry in read_entries(path)] == expected
