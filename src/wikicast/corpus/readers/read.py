"""Detect the format of a file of documents, and dispatch to its reader."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from wikicast.corpus.documents import Document, Documents, batched
from wikicast.corpus.files import FULL_TEXT_ENDINGS, files_in, split_ending
from wikicast.corpus.limits import check_limits
from wikicast.corpus.marc.forms import is_marc, read_head
from wikicast.corpus.readers import libsvm
from wikicast.corpus.readers.extraction import is_pdf
from wikicast.corpus.readers.fields import field_problems
from wikicast.corpus.readers.full_texts import read_full_texts
from wikicast.corpus.readers.lines import is_annif, is_fasttext, read_annif, read_fasttext
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.readers.tables import read_jsonl, read_table_documents
from wikicast.corpus.readers.unsupported import why_unsupported
from wikicast.corpus.settings import Format, ReadSettings
from wikicast.corpus.skipped import log_not_read
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.table_grids import split_header

_READERS = {
    "jsonl": read_jsonl,
    "table": read_table_documents,
    "annif": read_annif,
    "fasttext": read_fasttext,
    "libsvm": libsvm.read_libsvm,
    "full_texts": read_full_texts,
}
_ENDINGS: dict[Format, str] = {
    "jsonl": "jsonl|ndjson|json",
    "table": "csv|xlsx|xlsm|xls|ods|parquet|pq",
    "libsvm": "libsvm|svm|svmlight",
    "arff": "arff",
    "mediawiki": "xml",
    "marc": "mrc|marc|marcxml",
}
_SNIFFED_LINES = 100
_TITLE_LINES = 10
_DUBLIN_CORE_NAMESPACES = re.compile(
    rb"""xmlns(:[\w.-]+)?\s*=\s*["']http://(purl\.org/dc/|www\.openarchives\.org/OAI/2\.0/)"""
)


def _refuse_unsupported(path: Path, first_lines: Sequence[str] = ()) -> None:
    if explanation := why_unsupported(path, first_lines):
        raise WikicastError(f"{path}: {explanation}")


def _is_dublin_core(path: Path) -> bool:
    """Return whether a file is XML from OAI-PMH or with Dublin Core elements, and is not MARCXML."""
    head = read_head(path)
    if (
        not head.startswith(b"<")
        or is_marc(head)
        or re.search(rb"(?i)<(mediawiki|html|rss|feed|rdf:RDF)\b", head[:2000])
    ):
        return False
    return bool(_DUBLIN_CORE_NAMESPACES.search(head))


def _is_harvest(source: DocumentSource) -> bool:
    """Return whether a folder holds only XML files, of which the first is Dublin Core."""
    files = files_in(source.path, source.excluded)
    return (
        bool(files) and all(split_ending(file)[1] == ".xml" for file in files) and _is_dublin_core(files[0])
    )


def _detect_format(source: DocumentSource) -> Format | None:
    """Detect the format from the first lines, or return None if they do not show it."""
    if is_marc(read_head(source.path)):
        return "marc"
    if _is_dublin_core(source.path):
        return "dublin_core"
    if is_pdf(source.path):
        return "full_texts"
    lines = list(islice((line for _, line in source.lines() if line[0] not in "#%"), _SNIFFED_LINES))
    _refuse_unsupported(source.path, lines)
    first = lines[0].strip() if lines else ""
    if re.match(r'(\[\s*)?\{\s*["}]', "".join(lines[:3]).strip()):
        return "jsonl"
    if first.lower().startswith("@relation"):
        return "arff"
    if first.startswith(("<mediawiki", "<?xml")):
        return "mediawiki"
    if libsvm.ROW.fullmatch(first) or libsvm.SIZES.fullmatch(first):
        return "libsvm"
    if is_annif(lines) and lines[0].partition("\t")[2].strip():
        return "annif"
    headers = (split_header(line)[0] for line in lines[:_TITLE_LINES])
    # Further down, a lone word is a short document and not a header.
    if any(not field_problems(source, own) for at, own in enumerate(headers) if not at or own[1:]):
        return "table"
    return "fasttext" if is_fasttext(lines) else "annif" if is_annif(lines) else None


def format_of(source: DocumentSource) -> Format:
    """Choose the format by the ending, else the setting, else the first lines, else the training file's."""
    if source.path.is_dir():
        return "dublin_core" if _is_harvest(source) else "full_texts"
    for name, endings in _ENDINGS.items():
        if re.search(rf"\.({endings})(\.(gz|bz2|xz|zst|7z|zip))?$", source.path.name, re.IGNORECASE):
            if name == "mediawiki" and _is_dublin_core(source.path):
                return "dublin_core"
            # MARC has forms in XML and JSON too.
            return "marc" if name in ("jsonl", "mediawiki") and is_marc(read_head(source.path)) else name
    if source.settings.format:
        return source.settings.format
    _refuse_unsupported(source.path)
    ending = split_ending(source.path)[1]
    # Any format may be saved as .txt.
    if ending in FULL_TEXT_ENDINGS and (ending != ".txt" or source.usual_format == "full_texts"):
        return "full_texts"
    fallback: Format = (
        source.usual_format if source.usual_format in ("annif", "fasttext", "libsvm") else "table"
    )
    return _detect_format(source) or fallback


def has_typed_labels(source: DocumentSource) -> bool:
    """Return whether people type this format's labels, and so may spell one in several ways."""
    return format_of(source) in ("jsonl", "table", "marc", "dublin_core")


def _site_of(path: Path, settings: ReadSettings) -> str | None:
    """Return the name of the wiki that a file is a dump of, if it is one and gives a name."""
    if format_of(DocumentSource(path, settings)) != "mediawiki":
        return None
    from wikicast.corpus.readers.dump_parts import site_of

    return site_of(path)


def parse_dump_part(paths: Sequence[Path], number: int, settings: ReadSettings, output: StrPath) -> None:
    """Save the pages of one of the training files, for `DocumentSource.parsed_parts`. Other XML has none."""
    from wikicast.corpus.readers.dump_parts import parse_part, save_part, titles_of

    path = paths[number]
    pages: Iterable[Any] = ()
    if format_of(DocumentSource(path, settings)) == "mediawiki":
        site = _site_of(path, settings)
        first = next(own for own in paths if _site_of(own, settings) == site) if site else path
        pages = parse_part(path, titles_of(first), settings.namespaces)
    save_part(output, pages)


def group_dump_parts(paths: Sequence[Path], settings: ReadSettings) -> dict[Path, list[Path]]:
    """Map each file to read to its further parts. One wiki's dumps are read together, to share templates."""
    parts: dict[Path, list[Path]] = {}
    first_by_site: dict[str, Path] = {}
    for path in paths:
        site = _site_of(path, settings)
        if site and first_by_site.setdefault(site, path) != path:
            parts[first_by_site[site]].append(path)
        else:
            parts[path] = []
    return parts


def _read_unchecked(source: DocumentSource) -> Iterator[Document]:
    name = format_of(source)
    if name == "mediawiki":
        from wikicast.corpus.readers.mediawiki import read_mediawiki

        return read_mediawiki(source)
    if name == "marc":
        from wikicast.corpus.readers.marc import read_marc

        return read_marc(source)
    if name == "dublin_core":
        from wikicast.corpus.readers.dublin_core import read_dublin_core

        return read_dublin_core(source)
    if name == "arff":
        from wikicast.corpus.readers.arff import read_arff

        return read_arff(source)
    return _READERS[name](source)


def read_rows(source: DocumentSource) -> Iterator[Document]:
    """Stream the documents of a file or folder in any format, enforcing the limits on ids and labels.

    What was not read is recorded in `source`, and logged at the end. For training, the skipped rows are
    left to `prepare`, which logs them together with its own.
    """
    for number, document in enumerate(_read_unchecked(source), 1):
        try:
            check_limits(document.id, document.labels)
        except ValueError as error:
            raise source.error_at(f"document {number}", str(error)) from None
        yield document
    log_not_read(source.path, {} if source.labels == "required" else source.skipped, source.unread_files)


def source_to_tag(
    path: StrPath, trained: ReadSettings, overrides: Mapping[str, Any] | None = None
) -> DocumentSource:
    """Describe a file to tag, by the settings from training and any `overrides`.

    The training file's format is only a last resort, whereas a format in `overrides` is used as given.
    """
    given = trained.model_dump() | {"format": None} | dict(overrides or {})
    return DocumentSource(Path(path), ReadSettings.checked(given, "--set"), usual_format=trained.format)


def read_documents(
    path: StrPath,
    trained: ReadSettings | None = None,
    feature_names: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
) -> Iterator[Documents]:
    """Stream every document of a file to be tagged, in batches and without labels.

    An ARFF file's attributes are matched to `feature_names`, which are the training file's.
    """
    source = source_to_tag(path, trained or ReadSettings(), overrides)
    source.feature_names = list(feature_names)
    return batched(row._replace(labels=None) for row in read_rows(source))
