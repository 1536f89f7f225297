"""A file of documents while it is being read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wikicast.corpus.settings import ReadSettings
from wikicast.errors import WikicastError
from wikicast.io.streams import numbered_lines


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
        return numbered_lines(self.path, self.settings.encoding)
