"""JSON Lines: an object for each document. One JSON list of such objects is read too."""

import json
from collections.abc import Iterator
from typing import Any

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.fields import field_key
from wikicast.corpus.readers.records import Record, documents_of
from wikicast.corpus.readers.source import Source


def _parse(source: Source, text: str, line: int) -> Any:
    try:
        # Decimals stay as written: 15.70 and 15.7 are different class marks.
        return json.loads(text, parse_float=lambda number: number.removesuffix(".0"), strict=False)
    except json.JSONDecodeError as error:
        place, problem = (
            f"line {line + error.lineno - 1}, column {error.colno}",
            error.msg.removesuffix(" at"),
        )
    except (ValueError, RecursionError):
        place, problem = f"line {line}", "too deeply nested or too long a number"
    raise source.fault(place, f"not valid JSON ({problem}); give one whole object on each line")


def _values(source: Source) -> Iterator[tuple[str, Any]]:
    lines = source.lines()
    for position, (number, line) in enumerate(lines):
        if position == 0 and line.lstrip().startswith("["):
            items = _parse(source, "\n".join([line, *(line for _, line in lines)]), number)
            yield from ((f"item {count}", item) for count, item in enumerate(items, 1))
        else:
            yield f"line {number}", _parse(source, line, number)


def _records(source: Source) -> Iterator[Record]:
    for place, value in _values(source):
        if not isinstance(value, dict):
            raise source.fault(place, 'not an object; write {"id": ..., "text": ..., "labels": [...]}')
        yield place, value


def read_jsonl(source: Source) -> Iterator[Document]:
    # A record that lacks its labels must not pass off another field, such as "category", for them.
    if source.labels == "required" and any(
        "labels" in map(field_key, record) for _, record in _records(source)
    ):
        source.label_columns = ["labels"]
    return documents_of(source, lambda: _records(source))
