"""Read a vocabulary from a table: Annif's TSV and CSV, or what people keep in a spreadsheet."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from wikicast.corpus.readers.labels import NO, clean_label, parse_list_cell
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.statements import ALTERNATIVE, MAX_TEXT_CHARACTERS, NOTATION, Statements
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import numbered_lines
from wikicast.io.table_grids import HEADER_WITHIN_ROWS, is_workbook, read_delimited, split_header
from wikicast.io.table_rows import Columns, plain_name
from wikicast.io.tables import BATCH_ROWS, read_table

# Patterns of plain titles, best first. Annif and SKOS exports add the language: label_fi, prefLabel@de.
_LANGUAGE = "(?P<language>[a-z]{2}([a-z]{2})?)"
_NAME_TITLES = (
    "name",
    "labelname",
    "(skos)?preflabel(?P<language>en)?",
    "label(?P<language>en)",
    "label",
    f"(name|(skos)?(pref)?label){_LANGUAGE}",
    "(preferred)(label|name|term)|term",
    "title",
    "description",
)
_ID_TITLES = ("(concept|subject)?(uri|iri|url)", "(concept|subject|label)?(id|identifier)")
_CODE_TITLES = ("code", "notation")
_OTHER_TITLES = {
    "alternative": f"((skos)?(alt|alternative|hidden)(label|name)s?|synonyms?){_LANGUAGE}?",
    "notations": "(skos)?notations?|code",
    "broader": "(skos)?broader|parent",
    "related": "(skos)?related",
    "replaced_by": "(dct|dcterms)?(is)?replacedby",
    "types": "types?",
    "collections": "collections?|scheme",
    "deprecated": "(owl)?deprecated",
}
_TITLE = re.compile("|".join([*_NAME_TITLES, *_ID_TITLES, *_CODE_TITLES]).replace("?P<language>", ""))
_URI = re.compile(r"<?[A-Za-z][\w+.-]*:[^\s,;]+")
_CODE = re.compile(r"(?=\S*[\d:])\S+")


class _Column(NamedTuple):
    title: str  # the first cell, if the table turns out to have no header
    cells: list[str | list[str]]

    def matched(self, pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern, plain_name(self.title))

    def language(self, pattern: str) -> str:
        found = self.matched(pattern)
        letters = (found and found.groupdict().get("language")) or ""
        return f"{letters[:2]}-{letters[2:]}".strip("-")

    def texts(self) -> list[str]:
        return [cell if isinstance(cell, str) else ", ".join(cell) for cell in self.cells]


class _EveryColumn(Columns):
    """The first row with two cells starts the table. Whether it is a header is settled afterwards."""

    def find(self, header: Sequence[str]) -> dict[str, int]:
        return {str(index): index for index in range(len(header))}

    def missing(self, header: Sequence[str]) -> list[str]:
        return ["name"] if sum(bool(cell.strip()) for cell in header) < 2 else []

    def checked(self, path: StrPath, header: Sequence[str]) -> dict[str, int]:
        if self.missing(header):
            raise WikicastError(f"{path}: this table needs two columns: the label or URI, and its name")
        return self.find(header)


def _is_header(cells: Sequence[str]) -> bool:
    return not any(map(_URI.fullmatch, cells[:1])) and any(
        _TITLE.fullmatch(plain_name(cell)) for cell in cells
    )


def _headerless_separator(path: StrPath, encoding: str | None) -> str | None:
    """Find the separator of a file with URIs and no header, such as Annif's TSV. None for other files.

    The usual detection fails on these, because their rows differ in length and hold any punctuation.
    """
    if is_workbook(path) or ".parquet" in str(path).lower():
        return None
    for _, line in islice(numbered_lines(path, encoding), HEADER_WITHIN_ROWS):
        if "\t" in line.strip() and any(_URI.fullmatch(cell.strip('" ')) for cell in line.split("\t")):
            return "\t"
        if start := re.match(rf'"?{_URI.pattern}\s*([\t,;])', line):
            return start[1]
        if _is_header(cells := split_header(line)[0]) or len(list(filter(None, cells))) > 1:
            break
    return None


def _clean_cell(cell: object) -> str | list[str]:
    """Tidy a cell. One over the limit is left as it is, to be refused if its column is used."""
    if isinstance(cell, list):
        return list(map(clean_label, cell))
    text = str(cell or "")
    return clean_label(text) if 0 < len(text) <= MAX_TEXT_CHARACTERS else text


def _columns(path: StrPath, encoding: str | None) -> tuple[list[_Column], bool]:
    """Read the columns, and say whether their titles may be a row like the others."""
    if separator := _headerless_separator(path, encoding):
        batches = read_delimited(path, _EveryColumn({}), BATCH_ROWS, "0123456789", encoding, separator)
    else:
        batches = read_table(path, _EveryColumn({}), encoding=encoding)
    columns: dict[str, _Column] = {}
    rows_read = 0
    for rows in batches:
        for key, title in rows.titles.items():
            columns.setdefault(key, _Column(clean_label(title), [""] * rows_read)).cells.extend(
                _clean_cell(cell)
                for cell in (rows[key] if rows[key].type.num_fields else rows.text(key)).to_pylist()
            )
        rows_read += len(rows)
    if separator:
        return [_Column("", column.cells) for column in columns.values() if any(column.cells)], False
    return _without_groups(list(columns.values())), True


def _without_groups(columns: list[_Column]) -> list[_Column]:
    """Drop a row above the header that names groups of columns."""

    def known(titles: Iterable[str]) -> int:
        return sum(bool(_TITLE.fullmatch(plain_name(title))) for title in titles)

    above, below = (
        [column.title for column in columns],
        [str(column.cells[0]) for column in columns if column.cells],
    )
    if all(above) or known(below) <= max(known(above), 1):
        return columns
    return [_Column(title, column.cells[1:]) for title, column in zip(below, columns, strict=True)]


def _name_likeness(column: _Column) -> int:
    """Rate a column as names: 2 for words, 1 for codes such as QA1, and 0 for numbers."""
    cells = [cell for cell in column.texts() if any(map(str.isalpha, cell))]
    codes = sum(
        cell.isupper() or "://" in cell or bool(re.fullmatch(r"(?=\S*\d)\S+", cell)) for cell in cells
    )
    return bool(cells) + (2 * codes < len(cells))


def _titled(columns: Sequence[_Column], patterns: Sequence[str]) -> list[tuple[_Column, str]]:
    """List the columns whose titles fit `patterns`, best first, each with its language."""
    found: dict[int, tuple[_Column, str]] = {}
    for pattern in patterns:
        for index, column in enumerate(columns):
            if column.matched(pattern):
                found.setdefault(index, (column, column.language(pattern)))
    return list(found.values())


def _id_column(columns: list[_Column], labels: Collection[str]) -> _Column:
    """Choose the column that holds most of `labels`; without labels, choose by title, else the first."""
    if labels:
        return max(columns, key=lambda column: len({column.title, *column.texts()}.intersection(labels)))
    uris = [column for column in columns if any(map(_URI.fullmatch, column.texts()[:10]))]
    uris = [column for column in uris if not _titled([column], [*_NAME_TITLES, *_OTHER_TITLES.values()])]
    by_id, by_code = (
        [column for column, _ in _titled(columns, titles)] for titles in (_ID_TITLES, _CODE_TITLES)
    )
    return next((column for column in (*by_id, *uris, *by_code, *columns) if any(column.cells)), columns[0])


def _starts_with_a_concept(columns: list[_Column], keys: _Column, labels: Collection[str]) -> bool:
    """Say whether the first row is a concept. In an unknown header, the title has no digit or colon."""
    if keys.title in labels or keys.title[:1].isdigit():
        return True
    if _is_header([column.title for column in columns]):
        return False
    return bool(_CODE.fullmatch(keys.title)) or not all(
        map(_CODE.fullmatch, filter(None, keys.texts()[:100]))
    )


def _items(cell: str | list[str]) -> list[str]:
    items = parse_list_cell(cell)
    return list(filter(None, map(clean_label, re.split("[|;]", str(cell)) if items is None else items)))


def _name_columns(path: StrPath, others: list[_Column]) -> list[tuple[_Column, str]]:
    """List the columns of names, best first, with their languages.

    A title or a description names a concept only if it has no other name.
    """
    worded = sorted(filter(_name_likeness, others), key=_name_likeness, reverse=True)[:1]
    names = _titled(others, _NAME_TITLES) or [(column, "") for column in worded]
    if not names:
        raise WikicastError(f"{path}: no column holds names; call one 'name', or 'label_en' for a language")
    return [
        (_where_nameless(column, names[:index]) if column.matched("title|description") else column, language)
        for index, (column, language) in enumerate(names)
    ]


def read_vocabulary_table(path: StrPath, encoding: str | None, labels: Collection[str] = ()) -> Concepts:
    """Read the concepts of a table. `labels`, if given, show which column holds the ids.

    A row with no name is deprecated, as in Annif's files. An id's later rows add alternative names.
    """
    columns, may_lack_header = _columns(path, encoding)
    if not columns:
        raise WikicastError(f"{path}: this table has no rows below its first; give a row for each concept")
    keys = _id_column(columns, labels)
    if may_lack_header and _starts_with_a_concept(columns, keys, labels):
        index = columns.index(keys)
        columns = [_Column("", [column.title, *column.cells]) for column in columns]
        keys = columns[index]
    others = [column for column in columns if column is not keys]
    names = _name_columns(path, others)
    unnamed = [column for column in others if column is not names[0][0]]
    if unnamed and not any(column.title for column in columns):
        others = [unnamed[0]._replace(title="notation")]

    statements, ids = Statements(path), keys.texts()
    for rank, (column, language) in enumerate(names):
        first_names: dict[str, str] = {}
        for id, name in zip(ids, column.texts(), strict=True):
            if id and name:
                is_first = first_names.setdefault(id, name) == name
                statements.add_text(id, rank if is_first else ALTERNATIVE, name, language)
    named = np.arange(len(statements.numbers))
    # Other words without a name are a title, a note or a total.
    coded = np.array([statements.number(id) for id in ids if _CODE.fullmatch(id)], int)
    distinct = set(ids)
    for relation, pattern in _OTHER_TITLES.items():
        for column, language in _titled(others, [pattern]):
            for id, cell in zip(ids, column.cells, strict=True):
                if id and cell:
                    _record_cell(statements, relation, id, cell, language, distinct)
    marked = statements.links("deprecated")[:, 0], statements.links("replaced_by")[:, 0]
    deprecated = np.concatenate([np.setdiff1d(coded, named), *marked])
    statements.add_links("related", statements.links("related")[:, ::-1])
    return statements.concepts(np.union1d(named, deprecated), deprecated, statements.texts())


def _where_nameless(column: _Column, better: list[tuple[_Column, str]]) -> _Column:
    """Blank the cells of the rows that have a name in a `better` column."""
    rows = zip(column.cells, *(other.cells for other, _ in better), strict=True)
    return column._replace(cells=["" if any(names) else cell for cell, *names in rows])


def _record_cell(
    statements: Statements, relation: str, id: str, cell: str | list[str], language: str, ids: Collection[str]
) -> None:
    """Record what one cell says about the concept `id`."""
    if relation == "deprecated":
        if str(cell).lower() not in NO:
            statements.add_link(relation, id, id)
    elif relation == "notations":
        # A notation may hold any mark.
        for notation in cell if isinstance(cell, list) else [cell]:
            statements.add_text(id, NOTATION, notation)
    else:
        for item in _items(cell):
            if relation == "alternative":
                statements.add_text(id, ALTERNATIVE, item, language)
            else:
                # pandas writes a column of whole numbers that has gaps as 7.0.
                whole = item.removesuffix(".0")
                statements.add_link(relation, id, whole if item not in ids and whole in ids else item)
