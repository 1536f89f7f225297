"""Annif's folder of full texts: NAME.txt with its subjects in NAME.tsv or NAME.key, or else NAME.json."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wikicast.corpus.documents import Document
from wikicast.corpus.files import SUBJECT_ENDINGS, files_in
from wikicast.corpus.readers.fields import METADATA
from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.readers.records import clean_text, documents_of
from wikicast.corpus.readers.source import DocumentSource
from wikicast.errors import WikicastError
from wikicast.io.json_records import JsonRecord
from wikicast.io.streams import MAX_LINE_CHARACTERS, numbered_lines, open_text


def _text(source: DocumentSource, file: Path) -> str:
    with open_text(file, source.settings.encoding) as stream:
        text = stream.read(MAX_LINE_CHARACTERS + 1)
    if len(text) > MAX_LINE_CHARACTERS:
        raise WikicastError(
            f"{file}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters; shorten it"
        )
    return text


def _subjects(source: DocumentSource, file: Path) -> list[str]:
    """A line is <URI>, a tab and a name, or a name alone."""
    lines = (line.strip() for _, line in numbered_lines(file, source.settings.encoding))
    return list(dict.fromkeys(clean_label(line.partition("\t")[0]) for line in lines))


def _object(source: DocumentSource, file: Path) -> Iterator[Document]:
    try:
        fields = {"document_id": file.stem} | json.loads(_text(source, file))
    except (ValueError, TypeError, RecursionError):
        raise WikicastError(f"{file}: this is not one JSON object; give a document in each file") from None
    if isinstance(inner := fields.get(METADATA), dict):
        fields |= {f"{METADATA}.{key}": value for key, value in inner.items()}
    own = replace(source, path=file, labels="ignored" if source.labels == "ignored" else "optional")
    return documents_of(own, lambda: iter([JsonRecord(1, "line", fields)]))


def read_full_texts(source: DocumentSource) -> Iterator[Document]:
    """A document's id is its file's name, without the ending."""
    files = {(file.suffix.lower(), file.stem): file for file in files_in(source.path)}
    if not any(ending in (".txt", ".json") for ending, _ in files):
        raise WikicastError(f"{source.path}: this folder has no .txt or .json file; name a file of documents")
    source.has_id_column = True
    for (ending, name), file in files.items():
        if ending == ".txt":
            listings = [files[own, name] for own in SUBJECT_ENDINGS if (own, name) in files]
            labels = _subjects(source, listings[0]) if listings and source.labels != "ignored" else None
            yield Document(name, clean_text([_text(source, file)]), labels=labels)
        elif ending == ".json":
            yield from _object(source, file)
