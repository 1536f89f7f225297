"""A file or folder of documents, with the state of reading it."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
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
    """A file or folder of documents: how to read it, and what its reader found.

    A reader fills in the columns, the label separator and the feature names that it detects. The caller
    presets them from the training file, so that an ambiguous file to tag is read in the same way.
    """

    path: Path
    settings: ReadSettings = field(default_factory=ReadSettings)
    labels: Literal["required", "optional", "ignored"] = "ignored"
    first_id: int = 1  # the number of the first document, if the file has no ids
    feature_names: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    label_separator: str | None = None
    label_syntax: str | None = None  # how cells of plain text were split, in words for the user
    known_labels: Collection[str] = ()  # from files that were read before
    usual_format: Format | None = None  # the training file's
    concepts: "Concepts | None" = None  # the vocabulary, where a record spells a label in several ways
    dump_parts: list[Path] = field(default_factory=list)  # the further files of one wiki's dump
    parsed_parts: Mapping[Path, Path] = field(default_factory=dict)  # the pages of dump files, if saved
    scratch: Path | None = None  # the folder for temporary files; by default the system's
    excluded: Sequence[str] = ()  # the corpus's other inputs that lie inside this folder

    has_id_column: bool = False
    numbered: bool = False  # its ids are only its rows' numbers
    skipped: Counter[str] = field(default_factory=Counter)  # rows or pages, by the reason
    unread_files: dict[str, str] = field(default_factory=dict)  # each path, with the cause and the remedy
    reviewed: int = 0  # documents to tag whose labels were removed, as the model learnt them from feedback
    headings: HeadingCounts = field(default_factory=HeadingCounts)

    def error_at(self, place: str, problem: str) -> WikicastError:
        """Build an error that names this file and a place in it, such as "line 3"."""
        return WikicastError(f"{self.path}, {place}: {problem}")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, with its number from 1."""
        return numbered_lines(self.path, self.settings.encoding)
