"""Matching of a table's header to the columns that a caller wants, and batches of rows."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.unicode import normalize

EXTRA = "extra:"  # see `Columns.extras`


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Normalise a column's name, so that `User Name`, `user_name` and `userName` are equal."""
    return re.sub(r"[^\w+#]+|_|^#", "", normalize("NFKC", name)).casefold()


def named(header: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """Return the names of `wanted` that `header` has, as it spells them. An exact match is preferred."""
    spelling = {plain_name(name): name for name in reversed(header)}
    found = (name if name in header else spelling.get(plain_name(name)) for name in wanted)
    return list(dict.fromkeys(name for name in found if name is not None))


def refuse_repeats(path: StrPath, header: Sequence[str], names: Iterable[str]) -> None:
    """Refuse a header that has one of `names` twice."""
    for name in names:
        if header.count(name) > 1:
            raise WikicastError(f"{path}: two columns are called '{name}'; rename or remove one")


@dataclass(frozen=True)
class Columns:
    """The columns that a caller wants from a table.

    Attributes
    ----------
    aliases : mapping
        For each of the caller's column names, the other names that it may have in a file, best first. An
        alias may be another of the caller's names, whose column then stands in.
    required : collection of str
        The columns that the file must have.
    mapping : mapping
        The user's `columns` setting, from the caller's name to the file's.
    others : bool
        Whether to read the remaining columns too, under the file's names.
    extras : bool
        Whether to read the remaining columns too, as `EXTRA` and their `plain_name`. These are optional: a
        name that the file has twice is passed over, and no cell of theirs is refused.
    has_setting : bool
        Whether the `columns` setting applies to this table, so that an error may suggest it.
    """

    aliases: Mapping[str, Sequence[str]]
    required: Collection[str] = ()
    mapping: Mapping[str, str] = field(default_factory=dict)
    others: bool = False
    extras: bool = False
    has_setting: bool = True

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """Return the position in `header` of each wanted column that it has."""
        mapped = {plain_name(name) for name in self.mapping.values()}
        found = {}
        for ours, aliases in self.aliases.items():
            if ours in self.mapping:
                names = [self.mapping[ours]]
            else:
                names = [name for name in (ours, *aliases) if plain_name(name) not in mapped]
                names += [self.mapping[other] for other in aliases if other in self.mapping]
            if names := named(header, names):
                found[ours] = header.index(names[0])
        if self.others:
            taken = set(found.values())
            found = {name: at for at, name in enumerate(header) if name and at not in taken} | found
        if self.extras:
            taken, plain = set(found.values()), list(map(plain_name, header))
            unique = {name for name, count in Counter(plain).items() if name and count == 1}
            found |= {EXTRA + name: at for at, name in enumerate(plain) if name in unique and at not in taken}
        return found

    def missing(self, header: Sequence[str]) -> list[str]:
        """List the required or mapped columns that `header` lacks."""
        found = self.find(header)
        return [
            name for name in self.aliases if name in (*self.required, *self.mapping) and name not in found
        ]

    def checked(self, path: StrPath, header: Sequence[str]) -> dict[str, int]:
        """As `find`, but refuse a header that lacks a needed column or has one twice."""
        listed = ", ".join(name[:40] for name in header[:30] if name)
        for name in self.missing(header):
            if name in self.mapping:
                problem = f"no column '{self.mapping[name]}', which `columns:` gives for {name}; correct it"
            else:
                problem = f"no '{name}' column; rename one"
                problem += f", or set `columns: {{{name}: ITS NAME}}`" if self.has_setting else ""
            raise WikicastError(f"{path}: {problem}. The file has: {listed or 'no columns'}")
        found = self.find(header)
        refuse_repeats(path, header, (header[found[ours]] for ours in self.aliases if ours in found))
        return found

    def starts_with_text(self, header: Sequence[str]) -> bool:
        """Return whether the first column holds free text, so that a lone `#...` cell is no comment."""
        return False

    def note_skipped(self, reason: str, rows: int = 1) -> None:
        """Receive the number of rows that the reader passed over as not data. Subclasses count them."""


@dataclass(frozen=True)
class Rows:
    """A batch of rows, under the caller's column names.

    A column that the file lacks is absent, and an empty cell is null. Cells are text as written, or lists of
    text from JSON. Only Parquet has other types.
    """

    path: str
    table: pa.Table
    numbers: np.ndarray  # each row's line or row number in the file, from 1
    titles: Mapping[str, str]  # what the file calls each column
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, name: str) -> bool:
        return name in self.titles

    def __getitem__(self, name: str) -> pa.Array:
        if name not in self:
            return pa.nulls(len(self), pa.string())
        column = self.table[name]
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # which always copies

    def text(self, name: str) -> pa.Array:
        """Return a column as text, whatever its type."""
        column = self[name]
        if pa.types.is_floating(column.type):
            # A column of ids with gaps is stored as floats: 7.0 is 7, and NaN is a gap.
            return pa.array(
                [None if cell != cell else cell_text(cell) for cell in column.to_pylist()], pa.string()
            )
        try:
            return column.cast(pa.string())
        except pa.ArrowException:
            raise WikicastError(
                f"{self.path}: column '{self.titles[name]}' holds {column.type}; "
                "it needs one plain value a row"
            ) from None

    def filter(self, keep: pa.Array) -> "Rows":
        """Keep the rows where a Boolean array is true."""
        mask = keep.fill_null(False).to_numpy(zero_copy_only=False)
        return (
            self if mask.all() else replace(self, table=self.table.filter(mask), numbers=self.numbers[mask])
        )

    def where(self, name: str, text: str) -> "Rows":
        """Keep the rows whose column `name` equals `text`."""
        return self.filter(pc.equal(self.text(name), text))

    def place(self, index: int) -> str:
        """Name a row's place for a message, as `FILE, line 3`."""
        return f"{self.path}, {self.unit} {self.numbers[index]}"

    def error_at(self, index: int, name: str, problem: str) -> WikicastError:
        """Make an error about one cell: `FILE, line 3: 'VALUE' in column 'TITLE' PROBLEM`."""
        value = str(self.text(name)[int(index)].as_py() or "")[:80]
        return WikicastError(f"{self.place(index)}: {value!r} in column '{self.titles[name]}' {problem}")


def empty_as_null(column: pa.Array) -> pa.Array:
    """Replace empty strings with nulls."""
    return pc.if_else(pc.equal(column, ""), None, column)


def cell_text(cell: Any) -> str | None:
    """Convert a workbook's or JSON's value to the text that a CSV file would hold."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, date):
        return cell.isoformat()
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, bool | dict | list) else str(cell)


def tidy(column: pa.Array) -> pa.Array:
    """Remove the NULs that databases pad text with, and replace empty strings with nulls."""
    return empty_as_null(pc.replace_substring(column, "\0", ""))
