"""CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterable

import pandas as pd

from wikicast.io.files import StrPath, atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")


def as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(path: StrPath, frames: Iterable[pd.DataFrame]) -> None:
    """Write frames with the same columns one below another."""
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        for number, frame in enumerate(frames):
            text = {name: frame[name].map(as_text) for name in frame.select_dtypes(exclude="number")}
            # With this line ending, a name holding either of its characters is quoted.
            frame.assign(**text).to_csv(stream, header=number == 0, index=False, lineterminator="\r\n")
