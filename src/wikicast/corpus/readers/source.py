"""A file of documents while it is being read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from wikicast.corpus.settings import ReadSettings
from wikicast.errors import WikicastError
from wikicast.io.streams import open_text

MAX_CHARACTERS = 50_000_000


@dataclass
class Source:
    """Its features, label columns and separator are found in a training file, then given for the others."""

    path: Path
    settings: ReadSettings = field(default_factory=ReadSettings)
    labels: Literal["required", "optional", "ignored"] = "ignored"
    first_id: int = 1
    feature_names: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    label_separator: str | None = None
    skipped: Counter[str] = field(default_factory=Counter)

    def fault(self, place: str, problem: str) -> WikicastError:
        return WikicastError(f"{self.path}, {place}: {problem}")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line that is not blank, with its number."""
        with open_text(self.path) as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_CHARACTERS:
                    raise self.fault(
                        f"line {number}",
                        f"longer than the limit of {MAX_CHARACTERS:,} characters; give one document a line",
                    )
                if not line.isspace():
                    yield number, line.rstrip("\r\n")
