"""Read a folder with a file for each document, as Annif lays out a full-text corpus.

A document is NAME.txt, .md, .html or .pdf, with its labels in NAME.tsv or NAME.key, or else one JSON object
in NAME.json. Subfolders are read too. Every other file is recorded as unread, with the reason.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wikicast.corpus.documents import Document
from wikicast.corpus.files import FULL_TEXT_ENDINGS, LABEL_FILE_ENDINGS, files_in, split_ending
from wikicast.corpus.limits import MAX_LABEL_CHARACTERS, check_length
from wikicast.corpus.readers.extraction import UnreadableFile, extract_text, read_plain_text
from wikicast.corpus.readers.fields import METADATA
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.readers.records import clean_text, documents_of
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.readers.unsupported import why_unsupported
from wikicast.errors import WikicastError
from wikicast.io.json_records import JsonRecord
from wikicast.io.streams import numbered_lines

_NOT_A_FULL_TEXT = (
    "in this folder each document is one .txt, .md, .html, .pdf or .json file; "
    "if it holds documents, give it on its own"
)


def _printable(path: Path) -> str:
    """Return a path as valid Unicode, which a file's name need not be."""
    return path.as_posix().encode(errors="backslashreplace").decode()


def _read_labels(source: DocumentSource, file: Path) -> list[str]:
    """Read a label from each line: <URI>, a tab and a name, or a name alone."""
    labels = []
    for number, line in numbered_lines(file, source.settings.encoding):
        label = line.strip().partition("\t")[0]
        try:
            check_length(label, MAX_LABEL_CHARACTERS, "label")
        except ValueError as error:
            raise WikicastError(f"{file}, line {number}: {error}") from None
        labels.append(clean_label(label))
    return list(dict.fromkeys(labels))


def _read_object(source: DocumentSource, file: Path, default_id: str) -> Iterator[Document]:
    try:
        fields = {"document_id": default_id} | json.loads(read_plain_text(file, source.settings.encoding))
    except (ValueError, TypeError, RecursionError):
        raise WikicastError(f"{file}: this is not one JSON object; give a document in each file") from None
    if isinstance(inner := fields.get(METADATA), dict):
        fields |= {f"{METADATA}.{key}": value for key, value in inner.items()}
    own = replace(source, path=file, labels="ignored" if source.labels == "ignored" else "optional")
    return documents_of(own, lambda: iter([JsonRecord(1, "line", fields)]))


def _with_endings(files: list[Path], endings: tuple[str, ...]) -> list[Path]:
    """Return the files that have one of these endings, in the order of the endings."""
    return [file for ending in endings for file in files if split_ending(file)[1] == ending]


def _read_namesakes(source: DocumentSource, document_id: str, files: list[Path]) -> Iterator[Document]:
    """Read files that differ only in their ending. Several full texts are taken for forms of one document."""
    unread = {file: why_unsupported(file) or _NOT_A_FULL_TEXT for file in files}
    for file in _with_endings(files, (".json",)):
        del unread[file]
        yield from _read_object(source, file, document_id)
    label_files, chosen = _with_endings(files, LABEL_FILE_ENDINGS), None
    for file in _with_endings(files, FULL_TEXT_ENDINGS):
        if chosen:
            unread[file] = (
                f"{_printable(Path(chosen.name))} was read in its place; rename it if it is another document"
            )
            continue
        try:
            if not file.is_file():
                raise UnreadableFile("it is a broken link or not a regular file; replace it")
            text = extract_text(file, source.settings.encoding)
        except UnreadableFile as error:
            unread[file] = str(error)
            continue
        chosen = file
        has_labels = label_files and source.labels != "ignored"
        labels = _read_labels(source, label_files[0]) if has_labels else None
        yield Document(document_id, clean_text([text]), labels=labels)
    used = [chosen, *label_files] if chosen else []
    source.unread_files |= {_printable(file): reason for file, reason in unread.items() if file not in used}


def read_full_texts(source: DocumentSource) -> Iterator[Document]:
    """Read a folder of full texts, or one. A document's id is its path in the folder, without the ending."""
    source.has_id_column = True
    if not source.path.is_dir():
        try:
            text = extract_text(source.path, source.settings.encoding)
        except UnreadableFile as error:
            raise WikicastError(f"{source.path}: {error}") from None
        yield Document(_printable(Path(split_ending(source.path)[0].name)), clean_text([text]))
        return
    files_by_id: dict[str, list[Path]] = defaultdict(list)
    for file in files_in(source.path, source.excluded):
        stem = split_ending(file.relative_to(source.path))[0]
        files_by_id[_printable(stem)].append(file)
    is_empty = True
    for document_id, files in files_by_id.items():
        for document in _read_namesakes(source, document_id, files):
            is_empty = False
            yield document
    if is_empty:
        first = next((f"{file}: {reason}" for file, reason in source.unread_files.items()), "It has no files")
        raise WikicastError(f"{source.path}: no document could be read from this folder. {first}")
