"""CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from wikicast.io.files import StrPath, atomic

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet that splits at semicolons or tabs ignores our quotes, so a cell may start after any of these.
_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=(?:['"]|[^\S\t\r\n])*[=+\-@])"""
_UNGUARDED, _GUARDED = re.compile(_START + _FORMULA), re.compile(f"{_START}'{_FORMULA}")


def as_text(value: object) -> object:
    """Put an apostrophe before any text that a spreadsheet could run as a formula."""
    return _UNGUARDED.sub(r"\1'", value) if isinstance(value, str) else value


def unguarded(cell: str) -> str:
    """Remove the apostrophes that `as_text` added."""
    return _GUARDED.sub(r"\1", cell)


def write_csv(path: StrPath, frames: "Iterable[pd.DataFrame]") -> None:
    """Write DataFrames with the same columns as one CSV file, atomically, with formulas escaped."""
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        for number, frame in enumerate(frames):
            text = {name: frame[name].map(as_text) for name in frame.select_dtypes(exclude="number")}
            # With this line ending, a name holding either of its characters is quoted.
            frame.assign(**text).to_csv(stream, header=number == 0, index=False, lineterminator="\r\n")
