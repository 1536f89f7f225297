"""Readers for delimited text files and workbooks, with detection of the header row and the dialect."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.spreadsheet import unguarded
from wikicast.io.streams import open_text
from wikicast.io.table_rows import Columns, Rows, cell_text, tidy
from wikicast.runtime.jobs import NOTICE, log

HEADER_WITHIN_ROWS = 100
MAX_CELL_CHARACTERS = 100_000_000
_DELIMITERS = ",;\t|"

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')

# A row's line number, and its cells. There are millions, so this is a plain tuple.
_NumberedRow = tuple[int, list[str]]


def _header_row(rows: Sequence[Sequence[str]], columns: Columns) -> int:
    """Find the first row that names the needed columns, or else the likeliest, for the error to show."""
    complete = (at for at, row in enumerate(rows) if columns.find(row) and not columns.missing(row))
    likeliest = max(range(len(rows)), key=lambda at: (-len(columns.missing(rows[at])), len(rows[at]) > 1))
    return next(complete, likeliest)


def split_header(line: str) -> tuple[list[str], dict[str, Any]]:
    """Split a line as if it were the header. Returns its cells, and the options for `csv.reader`."""
    line = line.rstrip("\r\n")[:100_000]
    try:
        # Quotes are left out: around a header's plain words they only mislead the sniffer.
        dialect = csv.Sniffer().sniff(re.sub("[\"']", "", line), _DELIMITERS)
        options = {"delimiter": dialect.delimiter, "skipinitialspace": dialect.skipinitialspace}
    except csv.Error:
        options = {"delimiter": ","}
    return [cell.strip() for cell in next(csv.reader([line], **options), [])], options  # type: ignore[arg-type]


def _is_quoted(path: StrPath, encoding: str | None, skip: int, width: int) -> bool:
    """Tell whether a TSV file quotes its cells. Spreadsheets do; in a database's export a quote is text."""
    with open_text(path, encoding) as stream:
        lines = islice(stream, skip, None)
        try:
            for line in lines:
                if '"' in line:
                    for cell in next(csv.reader(chain([line], lines), delimiter="\t", strict=True)):
                        # Two stray marks can swallow the end of one whole row and the start of another.
                        if "\n" in cell and min(line.count("\t"), cell.count("\t")) >= width - 1 > 0:
                            return False
        except csv.Error:
            return False
    return True


def _rows_within_stray_quotes(cells: list[str], delimiter: str, width: int) -> list[list[str]]:
    """Recover the rows that two stray quotation marks joined into one, or return [] for a real quoted cell.

    The lines count as rows if each has the header's width, and one column has a date or an id in all of them.
    """
    rows = [line.split(delimiter) for line in re.split(r"[\r\n]+", delimiter.join(cells))]
    if any(len(row) != width for row in rows):
        return []
    shapes = ({re.sub(r"\d+", "0", cell) for cell in column} for column in zip(*rows, strict=True))
    return rows if width > 1 and any(len(shape) == 1 and "0" in shape.pop() for shape in shapes) else []


@lru_cache(maxsize=64)  # a file may be read several times
def _warn_of_stray_quotes(path: str, line: int) -> None:
    log.log(NOTICE, "%s, line %d: a stray quotation mark would swallow whole rows; read as text", path, line)


def _delimited_records(
    path: StrPath, encoding: str | None, skip: int, width: int, options: dict[str, Any]
) -> Iterator[_NumberedRow]:
    with open_text(path, encoding) as stream:
        reader = csv.reader(islice(stream, skip, None), strict=True, **options)
        number, first_stray = skip + 1, 0
        try:
            for cells in reader:
                last = skip + reader.line_num
                if last > number and (rows := _rows_within_stray_quotes(cells, options["delimiter"], width)):
                    _warn_of_stray_quotes(str(path), first_stray := first_stray or number)
                    yield from enumerate(rows, number)
                else:
                    yield number, cells
                number = last + 1
        except csv.Error as error:
            raise WikicastError(
                f"{path}, line {number}: a quoted cell does not end properly ({error}); "
                'close it, and write a quotation mark inside it as ""'
            ) from None


def read_delimited(
    path: StrPath,
    columns: Columns,
    batch_rows: int,
    header: Sequence[str] | None,
    encoding: str | None,
    delimiter: str | None = None,
) -> Iterator[Rows]:
    """Read CSV or TSV in batches. Give `header` for a file that has none; the delimiter is then optional."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with open_text(path, encoding) as stream:
        lines = list(islice(stream, HEADER_WITHIN_ROWS))
    if not any(map(str.strip, lines)):
        raise WikicastError(f"{path}: the file is empty")
    options: dict[str, Any]
    if header and delimiter:
        skip, options = 0, {"delimiter": delimiter}
    elif header:
        skip, options = 0, {"delimiter": "\t"} if "\t" in "".join(lines) else split_header(lines[0])[1]
    else:
        skip = _header_row([split_header(line)[0] for line in lines], columns) + 1
        header, options = split_header(lines[skip - 1])
        columns.note_skipped("above_header", rows=sum(not line.isspace() for line in lines[: skip - 1]))
    columns.checked(path, header)
    if "contributor_name" in header and re.search(r"[,;]\|[^|]*\|[,;]", "".join(lines[skip : skip + 1])):
        options["quotechar"] = "|"  # WikiChron's exports, which no sniffer knows
    elif options["delimiter"] == "\t" and not _is_quoted(path, encoding, skip, len(header)):
        options["quoting"] = csv.QUOTE_NONE
    records = _delimited_records(path, encoding, skip, len(header), options)
    yield from _batches(str(path), header, records, columns, batch_rows, "line")


def is_workbook(path: StrPath) -> bool:
    """Tell whether a file is an Excel or OpenDocument workbook, by its name or its content."""
    if Path(path).suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return Path(path).is_file()
    return zipfile.is_zipfile(path) and zipfile.Path(path, "xl/workbook.xml").exists()


def _refuse_far_cells(path: StrPath) -> None:
    """Refuse a sheet with a stray cell far outside its table: calamine allocates the whole rectangle."""
    with zipfile.ZipFile(path) as book:
        for sheet in (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
            count, lowest, rightmost = 0, (0, b""), (0, b"", 0)
            for count, cell in enumerate(_FILLED_CELL.finditer(book.read(sheet)), 1):  # noqa: B007
                letters, row = cell[1], int(cell[2])
                lowest, rightmost = (row, letters), max(rightmost, (len(letters), letters, row))
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(rightmost[1])))
            if lowest[0] * width > max(2_000_000, 100 * count):
                far = {f"{lowest[1].decode()}{lowest[0]}", f"{rightmost[1].decode()}{rightmost[2]}"}
                raise WikicastError(
                    f"{path}: a sheet with only {count:,} filled cells reaches as far as "
                    f"{' and '.join(sorted(far))}; delete what lies outside the table, and save it again"
                )


def read_workbook(path: StrPath, columns: Columns, batch_rows: int) -> Iterator[Rows]:
    """Read a workbook in batches, from the one visible sheet that has the required columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = {}
    try:
        if zipfile.is_zipfile(path):
            _refuse_far_cells(path)
        with Path(path).open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            for sheet in book.sheets_metadata:
                cells = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                if cells and sheet.visible == SheetVisibleEnum.Visible:
                    rows = [[cell_text(cell) or "" for cell in row] for row in cells]
                    at = _header_row(rows[:HEADER_WITHIN_ROWS], columns)
                    header = [cell.strip() for cell in rows[at]]
                    sheets[sheet.name] = header, enumerate(rows[at + 1 :], at + 2), sum(map(any, rows[:at]))
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise WikicastError(
            f"{path}: this workbook cannot be read ({error}); save it again as xlsx or CSV"
        ) from None
    if not sheets:
        raise WikicastError(f"{path}: the file is empty")
    fitting = [name for name, (header, *_) in sheets.items() if not columns.missing(header)]
    if len(fitting) > 1:
        raise WikicastError(
            f"{path}: sheets {', '.join(fitting)} all have the columns; save each as its own file"
        )
    header, records, rows_above = sheets[next(iter(fitting or sheets))]
    columns.note_skipped("above_header", rows=rows_above)
    yield from _batches(str(path), header, records, columns, batch_rows, "row")


def _reason_to_skip(cells: list[str], header: Sequence[str], has_comments: bool) -> str | None:
    """Return why a row is not data, or None if it is. Files joined end to end repeat their header."""
    if not "".join(cells).strip(" \t\xa0\0-=`"):
        return "empty_row"
    if has_comments and len(cells) == 1 < len(header) and cells[0].startswith("#"):
        return "comment_row"
    if len(header) > 1 and [cell.strip("\ufeff ") for cell in cells] == list(header):
        return "repeated_header"
    return None


def _column(cells: list[str]) -> pa.Array:
    column = pa.array(cells, pa.string())
    if pc.any(pc.match_substring_regex(column, r"(^|[;\t\r\n])'")).as_py():
        column = pa.array(map(unguarded, cells), pa.string())
    return tidy(column)


def _batches(
    path: str,
    header: Sequence[str],
    records: Iterator[_NumberedRow],
    columns: Columns,
    batch_rows: int,
    unit: str,
) -> Iterator[Rows]:
    """Gather the data rows into batches. `unit` is what messages call a row's number: line or row."""
    found = columns.checked(path, header)
    titles = {name: header[at] for name, at in found.items()}
    width = len(header)
    has_comments = not columns.starts_with_text(header)
    # A quick test of the first cell spares most rows the full one.
    may_be_skipped = re.compile(rf"[\s\ufeff=`-]*({re.escape(header[0])}\s*)?").fullmatch
    while True:
        numbers, flat = [], []
        for number, cells in records:
            if len(cells) != width or may_be_skipped(cells[0]):
                if reason := _reason_to_skip(cells, header, has_comments):
                    columns.note_skipped(reason, rows=int(bool(cells)))  # a blank line is no row
                    continue
                if "".join(cells[width:]).strip():
                    raise WikicastError(
                        f"{path}, {unit} {number}: {len(cells)} cells under a header of {width}; "
                        "put quotation marks around a cell that holds the separator"
                    )
                cells = (cells + [""] * width)[:width]
            numbers.append(number)
            flat += cells
            if len(numbers) == batch_rows:
                break
        if not numbers:
            return
        table = {name: _column(flat[at::width]) for name, at in found.items()}
        yield Rows(path, pa.table(table), np.array(numbers), titles, unit)
