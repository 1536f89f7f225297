"""The optional table that gives labels, such as codes or URIs, the names that people know them by."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from wikicast.corpus.readers.labels import clean_label
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import numbered_lines
from wikicast.io.table_rows import Columns, plain_name
from wikicast.io.tables import read_table
from wikicast.runtime.jobs import NOTICE, log

# Best first. Annif and SKOS exports add the language: label_fi, prefLabel@de.
_NAME_TITLES = (
    "name",
    "labelname",
    "(skos)?preflabel(en)?",
    "labelen",
    "label",
    "(name|(skos)?(pref)?label)[a-z]{2}([a-z]{2})?",
    "title",
    "description",
)
_ANNIF_HEADER = ("uri", "name", "notation")


class _EveryColumn(Columns):
    """The first row with two cells starts the table. Whether it is a header is settled afterwards."""

    def find(self, header: Sequence[str]) -> dict[str, int]:
        return {str(at): at for at in range(len(header))}

    def missing(self, header: Sequence[str]) -> list[str]:
        return ["name"] if sum(bool(cell.strip()) for cell in header) < 2 else []

    def checked(self, path: StrPath, header: Sequence[str]) -> dict[str, int]:
        if self.missing(header):
            raise WikicastError(f"{path}: label_names needs two columns: the label, and its name")
        return self.find(header)


def _columns(path: Path, encoding: str | None) -> list[list[str]]:
    """Each column, from its title down."""
    first = (
        next((line for _, line in numbered_lines(path, encoding)), "") if ".tsv" in path.name.lower() else ""
    )
    header = _ANNIF_HEADER if first.startswith(("<", "http")) else None
    columns: dict[str, list[str]] = {}
    done = 0
    for rows in read_table(path, _EveryColumn({}), header=header, encoding=encoding):
        for key, title in rows.titles.items():
            column = columns.setdefault(key, [clean_label(title), *[""] * done])
            column += (
                clean_label(str(cell) if isinstance(cell, list | dict) else cell)
                for cell in rows[key].to_pylist()
            )
        done += len(rows)
    return list(columns.values())


def _wordiness(column: list[str]) -> int:
    """2 for words, 1 for codes such as QA1, and 0 for numbers."""
    cells = [cell for cell in column[1:] if any(map(str.isalpha, cell))]
    codes = sum(cell.isupper() or "://" in cell or bool(re.fullmatch(r"\S*\d\S*", cell)) for cell in cells)
    return bool(cells) + (2 * codes < len(cells))


def read_label_names(path: StrPath, labels: Collection[str], encoding: str | None = None) -> dict[str, str]:
    """The names of `labels`. The column that holds most of them is the key, whatever it is called."""
    columns = _columns(Path(path), encoding)
    keys = max(columns, key=lambda column: len(set(column).intersection(labels)), default=[])
    others = [column for column in columns if column is not keys]
    titled = [own for title in _NAME_TITLES for own in others if re.fullmatch(title, plain_name(own[0]))]
    worded = sorted(filter(_wordiness, others), key=_wordiness, reverse=True)[:1]
    # Where one language has no name, the next is better than none.
    names = [next(filter(None, cells), "") for _, *cells in zip(keys, *titled or worded, strict=True)]
    found = {key: name for key, name in zip(keys[::-1], names[::-1], strict=True) if name and key in labels}
    if not found:
        raise WikicastError(
            f"{path}: this names none of the training labels, such as {min(labels)!r}; "
            "give a column of labels and a column of names"
        )
    if len(found) < len(labels):
        log.log(NOTICE, "%s: %d of %d labels have no name", path, len(labels) - len(found), len(labels))
    return dict(sorted(found.items()))
