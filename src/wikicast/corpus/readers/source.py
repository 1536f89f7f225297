"""A file of documents while it is being read."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from wikicast.corpus.marc.thesauri import HeadingCounts
from wikicast.corpus.settings import Format, ReadSettings
from wikicast.errors import WikicastError
from wikicast.io.streams import numbered_lines

if TYPE_CHECKING:
    from wikicast.corpus.vocabulary.concepts import Concepts


@dataclass
class DocumentSource:
    """What was found in the training file is given for the files to tag, to settle their doubts."""

    path: Path
    settings: ReadSettings = field(default_factory=ReadSettings)
    labels: Literal["required", "optional", "ignored"] = "ignored"
    first_id: int = 1
    feature_names: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    label_separator: str | None = None
    label_syntax: str | None = None  # in words, where cells of plain text left a choice
    known_labels: Collection[str] = ()
    usual_format: Format | None = None
    has_id_column: bool = False
    numbered: bool = False  # its ids are only its rows' numbers
    skipped: Counter[str] = field(default_factory=Counter)
    concepts: "Concepts | None" = None  # the vocabulary, where a record spells a label in several ways
    headings: HeadingCounts = field(default_factory=HeadingCounts)
    sequels: list[Path] = field(default_factory=list)  # the further files of one wiki's dump

    def fault(self, place: str, problem: str) -> WikicastError:
        return WikicastError(f"{self.path}, {place}: {problem}")

    def lines(self) -> Iterator[tuple[int, str]]:
        return numbered_lines(self.path, self.settings.encoding)
