"""Read files with a document a line and no header: Annif's TSV, and fastText's."""

import re
from collections.abc import Iterator, Sequence

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.source import DocumentSource

_SUBJECT = re.compile(r'<([^<>\s]++)>|(https?://[^<>\s"]++)')
_SUBJECTS = re.compile(rf'(?>(?:{_SUBJECT.pattern}|[\s"]++|(?<=>)[,;|])*)')
_INSIDE_QUOTES = re.compile(r'(?>(?:[^"]++|"")*)')
_QUOTED = re.compile(rf'"({_INSIDE_QUOTES.pattern})"')
_FASTTEXT_LABEL = re.compile(r'(?<![^\s"])__label__([^\s"]+)')


def _unquoted(text: str) -> str:
    """Remove the quotation marks that a spreadsheet puts around a cell."""
    quoted = _QUOTED.fullmatch(text.strip())
    return quoted[1].replace('""', '"') if quoted else text


def _has_subjects(line: str) -> bool:
    _, tab, rest = line.partition("\t")
    second = rest.partition("\t")[0]
    return bool(tab and _SUBJECTS.fullmatch(second if second.strip() else rest))


def is_annif(first_lines: Sequence[str]) -> bool:
    """Return whether, in most lines that have a tab, subject URIs follow it."""
    fits = [_has_subjects(line) for line in first_lines if "\t" in line]
    return bool(fits) and fits[0] and 2 * sum(fits) > len(fits)


def is_fasttext(first_lines: Sequence[str]) -> bool:
    """Return whether most lines have a `__label__`."""
    return 2 * sum(bool(_FASTTEXT_LABEL.search(line)) for line in first_lines) > len(first_lines)


def _rows(source: DocumentSource) -> Iterator[tuple[int, str]]:
    """Yield lines, joining those of a spreadsheet's quoted text. Elsewhere a quotation mark is just text."""
    pending: list[tuple[int, str]] = []
    for number, line in source.lines():
        if pending and re.match(rf'{_INSIDE_QUOTES.pattern}"\t', line):
            yield pending[0][0], "\n".join([*(part for _, part in pending), line])
            pending = []
            continue
        if pending and (_has_subjects(line) or not _INSIDE_QUOTES.fullmatch(line)):
            yield from pending
            pending = []
        if pending or (line[0] == '"' and _INSIDE_QUOTES.fullmatch(line, 1) and not _has_subjects(line)):
            pending.append((number, line))
        else:
            yield number, line
    yield from pending


def read_annif(source: DocumentSource) -> Iterator[Document]:
    """Read lines of a text, a tab and <URI>s. A line with no tab is tagged, but skipped in training."""
    number = source.first_id
    for line_number, line in _rows(source):
        cells = line.split("\t")
        if len(cells) == 1 and source.labels == "required":
            source.skipped["without_a_tab"] += 1
            continue
        listing = [at for at, cell in enumerate(cells) if at and _SUBJECTS.fullmatch(cell)]
        if len(cells) > 1 and not listing:
            raise source.error_at(
                f"line {line_number}", f"{cells[1][:40]!r} is not a list of subjects; write each as <URI>"
            )
        found = {at: _SUBJECT.findall(cells[at]) for at in listing}
        # What follows the subjects is somebody's note.
        text = " ".join(cells[: next((at for at in listing if found[at]), min(listing, default=1))])
        labels = dict.fromkeys(bracketed or bare for own in found.values() for bracketed, bare in own)
        yield Document(str(number), clean_text([_unquoted(text)]), labels=list(labels))
        number += 1


def read_fasttext(source: DocumentSource) -> Iterator[Document]:
    """Read lines whose labels are the words that start with `__label__`, anywhere in the line."""
    for number, (_, line) in enumerate(source.lines(), source.first_id):
        labels = dict.fromkeys(clean_label(name.rstrip(",")) for name in _FASTTEXT_LABEL.findall(line))
        text = " ".join(_FASTTEXT_LABEL.sub("", _unquoted(line)).split())
        yield Document(str(number), clean_text([text]), labels=list(filter(None, labels)))
