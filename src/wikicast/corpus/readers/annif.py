"""Annif's TSV, which has no header: a text, a tab, and the subjects' URIs in angle brackets."""

import re
from collections.abc import Iterator, Sequence

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.source import Source

_SUBJECT = re.compile(r'<([^<>\s]++)>|(https?://[^<>\s"]++)')
_SUBJECTS = re.compile(rf'(?>(?:{_SUBJECT.pattern}|[\s"]++)*)')
_QUOTED = re.compile(r'"((?>(?:[^"]++|"")*))"')


def is_annif(first_lines: Sequence[str]) -> bool:
    """Whether only subjects follow the first tab. A header would name its second column."""
    fits = [bool(_SUBJECTS.fullmatch(line.partition("\t")[2])) for line in first_lines if "\t" in line]
    return bool(fits) and fits[0] and 2 * sum(fits) > len(fits)


def read_annif(source: Source) -> Iterator[Document]:
    """A file to tag may be bare lines of text. In training, such a line is a title or a stray."""
    number = source.first_id
    for line_number, line in source.lines():
        text, *cells = line.split("\t")
        if not cells and source.labels == "required":
            source.skipped["without_a_tab"] += 1
            continue
        subjects = [cell for cell in cells if _SUBJECTS.fullmatch(cell)]
        if cells and not _SUBJECTS.fullmatch(cells[-1]):
            raise source.fault(
                f"line {line_number}", f"{cells[-1][:40]!r} is not a list of subjects; write each as <URI>"
            )
        text = " ".join([text, *(cell for cell in cells if not _SUBJECTS.fullmatch(cell))])
        if quoted := _QUOTED.fullmatch(text):
            text = quoted[1].replace('""', '"')
        labels = dict.fromkeys(bracketed or bare for bracketed, bare in _SUBJECT.findall(" ".join(subjects)))
        yield Document(str(number), clean_text([text]), labels=list(labels))
        number += 1
