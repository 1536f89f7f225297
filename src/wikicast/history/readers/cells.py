"""Converting a table's columns to booleans, numbers, ids and times. An error names the first bad cell."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wikicast.history.namespaces import namespace_number, spaced
from wikicast.history.parts import hash_id
from wikicast.history.readers.times import AmbiguousTimeError, FindOrder, iso_times, parse_time
from wikicast.io.table_rows import Rows, empty_as_null

_MISSING_VALUES = [
    "",
    "NULL",
    "null",
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "NaN",
    "nan",
    "NaT",
    "None",
    "<NA>",
    "\\N",
    "-",
]
_FLAGS = dict.fromkeys("true t yes y 1 1.0 1,0 x ✓ wahr ja vrai oui verdadero sí vero".split(), True)  # noqa: SIM905
_FLAGS |= dict.fromkeys("false f no n 0 0.0 0,0 falsch nein faux non falso".split(), False)  # noqa: SIM905
_WHOLE = re.compile(r"([+-]?(?:[1-9]\d{0,2}(?:[,.'’\s]\d{3})+|\d+))(?:[.,]0+)?")  # noqa: RUF001
_SCIENTIFIC = re.compile(r"[+-]?\d(?:[.,](\d+))?E\+(\d\d)", re.IGNORECASE)


def names(rows: Rows, column: str) -> pa.Array:
    """Read a column of names. Only an empty cell is null, since `NA` may be someone's name."""
    return empty_as_null(pc.utf8_trim_whitespace(rows.text(column)))


def values(rows: Rows, column: str) -> pa.Array:
    """Read a column as text, with null for the usual spellings of a missing value, such as `N/A`."""
    texts = pc.utf8_trim_whitespace(rows.text(column))
    return pc.if_else(pc.is_in(texts, pa.array(_MISSING_VALUES)), None, texts)


def _plain_cast(texts: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Try a plain cast, which is the fast path for text that a program wrote."""
    if texts.type == pa.string():
        with suppress(pa.ArrowInvalid):
            texts[:100].cast(kind)  # failing is slow, so a few go first
            return texts.cast(kind)
    return None


def _each(
    rows: Rows, column: str, texts: pa.Array, convert: Callable[[str], Any], kind: pa.DataType, problem: str
) -> pa.Array:
    """Convert each distinct text once."""
    encoded = texts.dictionary_encode()
    converted = []
    for text in encoded.dictionary.to_pylist():
        try:
            converted.append(convert(text))
        except (ValueError, KeyError) as error:
            problem = str(error) if isinstance(error, AmbiguousTimeError) else problem
            raise rows.error_at(pc.index(texts, text).as_py(), column, problem) from None
    return pa.array(converted, kind).take(encoded.indices)


def _remedy(column: str) -> str:
    return f"correct it, or ignore the column with `columns: {{{column}: null}}`"


def flags(rows: Rows, column: str) -> pa.Array:
    """Read a column of booleans, as programs and spreadsheets in several languages write them."""
    if (plain := _plain_cast(rows[column], pa.bool_())) is not None:
        return plain
    if column not in rows or rows[column].type == pa.bool_():
        return rows[column].cast(pa.bool_())
    problem = f"is neither true nor false; {_remedy(column)}"
    return _each(rows, column, values(rows, column), lambda text: _FLAGS[text.lower()], pa.bool_(), problem)


def _parse_integer(text: str, bits: int = 64) -> int:
    """Parse an integer as a spreadsheet may format it, with separators, brackets or an exponent."""
    text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text).replace("\N{MINUS SIGN}", "-")
    if _SCIENTIFIC.fullmatch(text):
        text = f"{float(text.replace(',', '.')):f}"
    match = _WHOLE.fullmatch(text)
    if not match or abs(number := int(re.sub(r"[^\d-]", "", match[1]))) >> (bits - 1):
        raise ValueError(text)
    return number


def integers(rows: Rows, column: str, kind: pa.DataType) -> pa.Array:
    """Read a column of integers. The column `namespace` may hold standard names too."""
    if (plain := _plain_cast(rows[column], kind)) is not None:
        return plain
    if column not in rows or pa.types.is_integer(rows[column].type):
        with suppress(pa.ArrowInvalid):
            return rows[column].cast(kind)
    texts = values(rows, column)
    with suppress(pa.ArrowInvalid):
        return texts.cast(kind)

    def convert(text: str) -> int:
        if column == "namespace" and not re.search(r"\d", text):
            return namespace_number(text)
        return _parse_integer(text, kind.bit_width)

    return _each(rows, column, texts, convert, kind, f"is not a whole number; {_remedy(column)}")


def _code(text: str) -> int:
    if (short := _SCIENTIFIC.fullmatch(text)) and int(short[2]) > max(len(short[1] or ""), 5):
        raise ValueError(text)
    if text[0].isdigit() and text[-1].isdigit() and not re.match(r"0\d", text):
        with suppress(ValueError):
            return _parse_integer(text)
    return hash_id(spaced(text))


def _plain_ids(texts: pa.Array) -> pa.Array | None:
    """Cast a column of ids if all are written as plain numbers, with no sign and no leading zero."""
    if (numbers := _plain_cast(texts, pa.int64())) is None:
        return None
    is_odd = pc.and_(pc.less(texts, "1"), pc.not_equal(texts, "0"))
    return None if pc.any(is_odd).as_py() else numbers


def codes(rows: Rows, column: str, texts: pa.Array | None = None) -> pa.Array:
    """Read a column of ids as int64. A number stays itself, and any other text is hashed."""
    if texts is None:
        if column not in rows or pa.types.is_signed_integer(rows[column].type):
            return rows[column].cast(pa.int64())
        if (numbers := _plain_ids(rows[column])) is not None:
            return numbers
        texts = values(rows, column)
    if (numbers := _plain_ids(texts)) is not None:
        return numbers
    problem = f"is an id that a spreadsheet has rounded; {_remedy(column)}"
    return _each(rows, column, texts, _code, pa.int64(), problem)


def times(
    rows: Rows, column: str, order: FindOrder = lambda: None, texts: pa.Array | None = None
) -> pa.Array:
    """Read a column of times as microseconds since 1970. `texts`, if given, replaces the column's text."""
    if texts is None:
        if pa.types.is_timestamp(rows[column].type) or pa.types.is_date(rows[column].type):
            return rows[column].cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        if rows[column].type == pa.string() and (parsed := iso_times(rows[column])) is not None:
            return parsed
        texts = values(rows, column)
    if (parsed := iso_times(texts)) is not None:
        return parsed
    problem = (
        "is not a whole date or time, or has its day and month in another order than the rest; "
        "write it like 2018-01-31 23:59:00"
    )
    return _each(rows, column, texts, lambda text: parse_time(text, order), pa.int64(), problem)
