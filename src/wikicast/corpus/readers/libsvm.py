"""Read multi-label libsvm: `103,5 1123:0.003 ...`. Indices stay as written, so they may start at 0 or 1."""

import re
from collections.abc import Iterator

import numpy as np

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.readers.vectors import checked_vector

_NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?"
_PAIR = re.compile(rf"\d++:{_NUMBER}(?:\s++|$)", re.ASCII)
_PAIRS = re.compile(rf"(?:{_PAIR.pattern})*", re.ASCII)
_LABELS = re.compile(r"(?>\s*+((?:[^\s:,]++\s*+,\s*+)*(?:[^\s:,]++(?:\s++|$))?)(?:qid:\d++\s*+)?)")
# The Extreme Classification Repository starts its files with the numbers of rows, features and labels.
SIZES = re.compile(r"\s*\d+ \d+ \d+\s*")
ROW = re.compile(rf"{_LABELS.pattern}(?>(?:{_PAIR.pattern})+)(?:#.*)?", re.ASCII)


def _label(text: str) -> str:
    return re.sub(r"^\+?(-?\d+)(\.0*)?$", r"\1", text.strip())


def read_libsvm(source: DocumentSource) -> Iterator[Document]:
    """Read each line as a feature vector with its labels. Documents are numbered."""
    number = source.first_id
    for line_number, line in source.lines():
        line = line.partition("#")[0]
        if not line.strip() or (number == source.first_id and SIZES.fullmatch(line)):
            continue
        head = _LABELS.match(line)
        assert head, "every part of the pattern is optional"
        pairs = _PAIRS.match(line, head.end())
        assert pairs
        try:
            if rest := line[pairs.end() :].split(maxsplit=1):
                raise ValueError(f"{rest[0][:40]!r} is not index:value; write rows as `3,17 12:0.5 40:1`")
            numbers = np.array(pairs[0].replace(":", " ").split(), np.float64)
            indices, values = checked_vector(numbers[::2], numbers[1::2])
        except ValueError as error:
            raise source.error_at(f"line {line_number}", str(error)) from None
        labels = list(dict.fromkeys(filter(None, map(_label, head[1].split(",")))))
        yield Document(str(number), None, indices, values, labels)
        number += 1
