"""JSON Lines, or one JSON list, as a stream of objects."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import numbered_lines

# Decimals stay as written: 15.70 and 15.7 are different class marks.
_decode = json.JSONDecoder(
    parse_float=lambda number: number.removesuffix(".0"), parse_constant=lambda _: None, strict=False
).decode


class JsonRecord(NamedTuple):
    """A JSON object, with its line number or its position in a list, from 1."""

    number: int
    unit: str  # "line", or "item" of a list
    fields: dict[str, Any]


def _parse(path: StrPath, text: str, line: int) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        line, problem = line + error.lineno - 1, f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except (ValueError, RecursionError):
        problem = "too deeply nested or too long a number"
    raise WikicastError(
        f"{path}, line {line}: not valid JSON ({problem}); give one whole object on each line"
    )


def json_records(path: StrPath, encoding: str | None = None) -> Iterator[JsonRecord]:
    """Yield each object of a JSON Lines file, or of a file that is one JSON list."""
    lines = numbered_lines(path, encoding)
    for position, (start, line) in enumerate(lines):
        is_list = position == 0 and line.lstrip().startswith("[")
        value = _parse(path, "\n".join([line, *(rest for _, rest in lines)]) if is_list else line, start)
        unit = "item" if is_list else "line"
        for number, fields in enumerate(value, 1) if is_list else [(start, value)]:
            if not isinstance(fields, dict):
                raise WikicastError(f'{path}, {unit} {number}: not an object; write {{"name": "value", ...}}')
            yield JsonRecord(number, unit, fields)
