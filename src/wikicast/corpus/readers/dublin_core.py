"""Read Dublin Core records in XML: OAI-PMH responses, SRU responses, and records saved on their own."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from lxml import etree

from wikicast.corpus.documents import Document
from wikicast.corpus.files import files_in
from wikicast.corpus.parse_errors import parser_message
from wikicast.corpus.readers.exports import split_keywords
from wikicast.corpus.readers.labels import unescaped
from wikicast.corpus.readers.records import documents_of
from wikicast.corpus.readers.source import DocumentSource
from wikicast.errors import WikicastError
from wikicast.io.json_records import JsonRecord
from wikicast.io.streams import open_binary

_ELEMENTS = ("{http://purl.org/dc/elements/1.1/}*", "{http://purl.org/dc/terms/}*")
_OAI = "{http://www.openarchives.org/OAI/2.0/}"
_REMEDY = "harvest with verb=ListRecords and metadataPrefix=oai_dc"


def _record_elements(path: Path) -> Iterator[etree._Element]:
    """Stream each `record`, and each `dc` outside one. An element is emptied once the next is asked for."""
    tags = ("{*}record", "{*}dc", f"{_OAI}error")
    has_records = False
    with open_binary(path) as stream:
        parser = etree.iterparse(stream, tag=tags, resolve_entities="internal", remove_comments=True)
        for _, element in parser:
            if element.tag == f"{_OAI}error" and element.get("code") != "noRecordsMatch":
                code = element.get("code", "")[:40]
                raise WikicastError(f"{path}: this is the repository's error message, {code}; {_REMEDY}")
            if next(element.iterancestors("{*}record"), None) is not None:
                continue
            has_records = True
            if element.tag != f"{_OAI}error":
                yield element
            element.clear()
            while element.getprevious() is not None and element.getparent() is not None:
                del element.getparent()[0]
        if not has_records:
            if next(parser.root.iterchildren(*_ELEMENTS), None) is None:
                raise WikicastError(f"{path}: this XML holds no Dublin Core records; {_REMEDY}")
            yield parser.root


def _fields_of(record: etree._Element, separator: str | None) -> dict[str, Any]:
    """Collect a record's values, under the names that DSpace's CSV has for them, such as `dc.title`."""
    # OAI-PMH's `about` may hold Dublin Core too, but that describes the record and not the document.
    metadata = record.find("{*}metadata")
    values = defaultdict(list)
    for element in (record if metadata is None else metadata).iter(*_ELEMENTS):
        if element is not record and etree.QName(element).localname != "dc":
            text = " ".join(unescaped("".join(element.itertext())).split())
            values[f"dc.{etree.QName(element).localname}"].append(text)
    other_format = record.find("{*}metadata/*")
    if not values and other_format is not None and (name := etree.QName(other_format).localname) != "dc":
        raise ValueError(f"the record is in the format '{name[:40]}', not Dublin Core; {_REMEDY}")
    identifier = record.findtext("{*}header/{*}identifier") or next(iter(values["dc.identifier"]), "")
    subjects = split_keywords(values["dc.subject"], separator)
    return {"dc.title": [], **values, "dc.subject": subjects, "id": identifier.strip()}


def _records(source: DocumentSource) -> Iterator[JsonRecord]:
    n_deleted = 0
    for path in files_in(source.path, source.excluded):
        unit = "line" if path == source.path else f"{path.relative_to(source.path)}, line"
        try:
            for record in _record_elements(path):
                if record.find("{*}header[@status='deleted']") is not None:
                    n_deleted += 1
                    continue
                line = record.sourceline or 0
                try:
                    fields = _fields_of(record, source.settings.label_separator)
                except ValueError as error:
                    raise source.error_at(f"{unit} {line}", str(error)) from None
                yield JsonRecord(line, unit, fields)
        except etree.XMLSyntaxError as error:
            raise WikicastError(
                f"{path}: this is not well-formed XML ({parser_message(error)}); "
                "harvest it again, and keep each response in a file of its own"
            ) from None
    if n_deleted:  # set and not added, since a file may be read several times over
        source.skipped["deleted"] = n_deleted


def read_dublin_core(source: DocumentSource) -> Iterator[Document]:
    """Read each record of a file, or of a folder of a harvest's pages. Deleted records are only counted."""
    return documents_of(source, partial(_records, source))
