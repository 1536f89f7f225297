"""One way in for every kind of file of documents."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from wikicast.corpus.documents import Document, Documents, batched
from wikicast.corpus.readers import libsvm
from wikicast.corpus.readers.annif import is_annif, read_annif
from wikicast.corpus.readers.source import Source
from wikicast.corpus.readers.tables import read_jsonl, read_table_documents
from wikicast.corpus.settings import Format, ReadSettings
from wikicast.io.files import StrPath

_ENDINGS: dict[Format, str] = {
    "jsonl": "jsonl|ndjson|json",
    "table": "csv|xlsx|xlsm|xls|ods|parquet|pq",
    "libsvm": "libsvm|svm|svmlight",
    "arff": "arff",
    "mediawiki": "xml",
}
_TELLING_LINES = 100


def format_of(source: Source) -> Format:
    """By the file's name where that is decisive, else as configured, else by its first lines."""
    for name, endings in _ENDINGS.items():
        if re.search(rf"\.({endings})(\.(gz|bz2|xz|zst|7z|zip))?$", source.path.name, re.IGNORECASE):
            return name
    if source.settings.format:
        return source.settings.format
    lines = list(islice((line for _, line in source.lines() if line[0] not in "#%"), _TELLING_LINES))
    first = lines[0].strip() if lines else ""
    if first.startswith(("{", "[{")):
        return "jsonl"
    if first.lower().startswith("@relation"):
        return "arff"
    if first.startswith(("<mediawiki", "<?xml")):
        return "mediawiki"
    if libsvm.ROW.fullmatch(first) or libsvm.SIZES.fullmatch(first):
        return "libsvm"
    return "annif" if is_annif(lines) else "table"


def read_rows(source: Source) -> Iterator[Document]:
    name = format_of(source)
    if name == "mediawiki":
        from wikicast.corpus.readers.mediawiki import read_mediawiki

        return read_mediawiki(source)
    if name == "arff":
        from wikicast.corpus.readers.arff import read_arff

        return read_arff(source)
    readers = {"jsonl": read_jsonl, "annif": read_annif, "libsvm": libsvm.read_libsvm}
    return readers.get(name, read_table_documents)(source)


def read_documents(
    path: StrPath, settings: ReadSettings | None = None, feature_names: Sequence[str] = ()
) -> Iterator[Documents]:
    """Stream every document of a file to be tagged, in batches and without labels.

    An ARFF file's attributes are matched to `feature_names`, which are the training file's.
    """
    source = Source(Path(path), settings or ReadSettings(), feature_names=list(feature_names))
    return batched(row._replace(labels=None) for row in read_rows(source))
