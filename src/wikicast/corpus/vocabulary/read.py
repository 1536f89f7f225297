"""Read a file of concepts in any format, for a corpus's `vocabulary` or its `label_names`."""

from collections.abc import Collection

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.matching import concepts_by_label
from wikicast.corpus.vocabulary.rdf import syntax_of
from wikicast.corpus.vocabulary.skos import read_skos
from wikicast.corpus.vocabulary.tables import read_vocabulary_table
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log


def _read(path: StrPath, encoding: str | None, labels: Collection[str] = ()) -> Concepts:
    syntax = syntax_of(path)
    return read_skos(path, syntax) if syntax else read_vocabulary_table(path, encoding, labels)


def read_vocabulary(path: StrPath, encoding: str | None = None) -> Concepts:
    """Read every concept of an RDF file or a table, the deprecated ones too. `encoding` is for a table."""
    concepts = _read(path, encoding)
    if not len(concepts.live()):
        raise WikicastError(f"{path}: every concept is deprecated or has no name; give one that is in use")
    return concepts


def read_label_names(path: StrPath, labels: Collection[str], encoding: str | None = None) -> Concepts:
    """Read a concept for each of `labels` that the file names, with the label as its id."""
    named = concepts_by_label(_read(path, encoding, labels), labels)
    if not len(named):
        raise WikicastError(
            f"{path}: this names none of the training labels, such as {min(labels)!r}; "
            "give a column of labels and a column of names"
        )
    if len(named) < len(labels):
        log.log(NOTICE, "%s: %d of %d labels have no name", path, len(labels) - len(named), len(labels))
    return named
