"""The columns and cells of two programs' exports: DSpace's Dublin Core fields, and Zotero's CSV."""

import re
from collections.abc import Sequence
from typing import Any

from wikicast.corpus.readers.labels import unescaped
from wikicast.corpus.readers.separators import NO_SEPARATOR
from wikicast.io.table_rows import named

ZOTERO_TAGS, ZOTERO_AUTOMATIC_TAGS = "Manual Tags", "Automatic Tags"
# DSpace writes schema.element.qualifier[language], and has a column for each language of a field.
_DUBLIN_CORE = re.compile(r"(?i)\s*(?:dc|dcterms)[.:]([\w.-]+)\s*(\[[^\[\]]*\])?\s*")
# In the order of the text. Other descriptions, such as provenance and sponsorship, do not tell the subject.
_TEXT_FIELDS = (
    "title",
    "title.subtitle",
    "title.alternative",
    "alternative",
    "description.abstract",
    "abstract",
    "description",
    "description.tableofcontents",
    "tableofcontents",
)
_DSPACE_SEPARATOR = "||"
_DSPACE_CONFIDENCE = re.compile(r"-1|0|[1-6]00")
_KEYWORD_SEPARATOR = ";"


def _field_of(column: str) -> str:
    """Return a column's Dublin Core field, such as `subject.lcsh`, or "" if it is no such column."""
    match = _DUBLIN_CORE.fullmatch(column)
    return match[1].lower() if match else ""


def without_language(column: str) -> str:
    """Turn `dc.title[en]` into `dc.title`. Any other column is returned as it is."""
    return column.partition("[")[0].strip() if _field_of(column) else column


def named_in_any_language(header: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Find the `wanted` columns. A Dublin Core field without a language stands for all its columns."""
    found = []
    for column in wanted:
        if _field_of(column) and "[" not in column:
            found += [name for name in header if _field_of(name) == _field_of(column)]
        found += named(header, [column])
    return list(dict.fromkeys(found))


def dublin_core_text(header: Sequence[str]) -> list[str]:
    """Return the Dublin Core columns of the text: the titles, and then the descriptions."""
    columns = [name for name in header if _field_of(name) in _TEXT_FIELDS]
    return sorted(columns, key=lambda name: _TEXT_FIELDS.index(_field_of(name)))


def exported_labels(header: Sequence[str]) -> list[str]:
    """Return the Dublin Core subjects of every scheme and language, or the tags given in Zotero by hand."""
    subjects = [name for name in header if _field_of(name).partition(".")[0] == "subject"]
    return subjects or named(header, [ZOTERO_TAGS])


def zotero_id(header: Sequence[str]) -> list[str]:
    """Return the column of Zotero's item keys, if the header is Zotero's."""
    return named(header, ["Key"]) if named(header, ["Item Type", "Abstract Note", ZOTERO_TAGS]) else []


def _without_authority(value: str) -> str:
    """Remove what DSpace appends to a value from a controlled vocabulary: `::key::confidence`."""
    name, *authority = value.rsplit("::", 2)
    return name if len(authority) == 2 and _DSPACE_CONFIDENCE.fullmatch(authority[1].strip()) else value


def split_keywords(values: Sequence[str], separator: str | None) -> list[str]:
    """Split values at `separator`, by default a semicolon: people often type several keywords as one."""
    if separator == NO_SEPARATOR:
        return list(values)
    return [
        keyword for value in values for keyword in unescaped(value).split(separator or _KEYWORD_SEPARATOR)
    ]


class ExportedCells:
    """Splits the cells of a table's DSpace and Zotero columns into lists, since their syntax is known."""

    def __init__(self, text: Sequence[str], labels: Sequence[str], separator: str | None) -> None:
        self._dspace = [name for name in dict.fromkeys([*text, *labels]) if _field_of(name)]
        zotero = named(labels, [ZOTERO_TAGS, ZOTERO_AUTOMATIC_TAGS])
        self._labels = [name for name in labels if name in self._dspace or name in zotero]
        self._separator = separator

    def split(self, record: dict[str, Any]) -> None:
        """Replace those cells of a row by their lists of values."""
        for name in self._dspace:
            if isinstance(cell := record[name], str):
                record[name] = [_without_authority(value) for value in cell.split(_DSPACE_SEPARATOR)]
        for name in self._labels:
            if isinstance(cell := record[name], str | list):
                values = [cell] if isinstance(cell, str) else cell
                record[name] = split_keywords(list(map(str, values)), self._separator)
