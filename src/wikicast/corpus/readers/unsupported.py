"""Recognise formats that people bring and that wikicast does not read, to refuse them by name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wikicast.corpus.files import split_ending


class _UnsupportedFormat(NamedTuple):
    name: str
    remedy: str
    endings: str
    first_line: str | None = None  # a regular expression

    def explanation(self) -> str:
        return f"it is {self.name}, which wikicast does not read; {self.remedy}"


_EXPORT = "export the records as CSV"
_SAVE = "save it as PDF or text"
_FORMATS = (
    _UnsupportedFormat(
        "BibTeX",
        _EXPORT,
        ".bib .bibtex",
        r"(?i)@(article|(in)?book|(in)?proceedings|incollection|\w*thesis|\w*report|misc|online|string|comment)\s*\{",
    ),
    _UnsupportedFormat("RIS", _EXPORT, ".ris", r"TY  - [A-Z]+\s*$"),
    _UnsupportedFormat("an EndNote file", _EXPORT, ".enw .enl"),
    _UnsupportedFormat("PubMed's MEDLINE format", _EXPORT, ".nbib", r"PMID- \d+\s*$"),
    _UnsupportedFormat(
        "RDF", f"{_EXPORT}, or name it as the vocabulary if it is one", ".rdf .ttl .nt .jsonld"
    ),
    _UnsupportedFormat("a Word document", _SAVE, ".doc .docx"),
    _UnsupportedFormat("an OpenDocument text", _SAVE, ".odt"),
    _UnsupportedFormat("RTF", _SAVE, ".rtf", r"\{\\rtf1"),
    _UnsupportedFormat("an EPUB book", _SAVE, ".epub"),
    _UnsupportedFormat("a presentation", _SAVE, ".ppt .pptx .odp"),
    _UnsupportedFormat("an image", "run OCR on it", ".jpg .jpeg .png .gif .tif .tiff .webp .djvu"),
)


def why_unsupported(path: Path, first_lines: Sequence[str] = ()) -> str | None:
    """Name a file's format and the remedy, if its ending or first line shows one that is not read."""
    ending = split_ending(path)[1]
    for known in _FORMATS:
        starts_so = first_lines and known.first_line and re.match(known.first_line, first_lines[0].strip())
        if starts_so or ending in known.endings.split():
            return known.explanation()
    return None
