"""Write tags as JSON Lines, as CSV or in the submission format of WISE 2014, always as a stream."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic
from wikicast.io.spreadsheet import write_csv
from wikicast.runtime.jobs import NOTICE, log

if TYPE_CHECKING:
    import pandas as pd

LIST_SEPARATOR = ";"
SCORE_PLACES = 4  # scores are written, and compared with thresholds, to this many decimal places
_ROWS_AT_ONCE = 4096


class TaggedDocument(NamedTuple):
    """One document's tags, best first. `scores`, `names` and `words` have an entry for each label."""

    id: str
    labels: list[str]
    scores: list[float]
    names: list[str] | None = None
    words: list[list[str]] | None = None  # the words that drove each label
    similar: list[str] | None = None  # the ids of the most similar training documents
    notations: list[str] | None = None  # where the vocabulary has any
    accepted: list[bool] | None = None  # whether each reaches the acceptance threshold and needs no review
    unfamiliar: bool | None = None  # True if it is unlike the training documents; no tag is then accepted
    broader: list[str] | None = None  # the narrowest classes that can be accepted, where no tag in them is
    broader_names: list[str] | None = None

    def rounded(self) -> "TaggedDocument":
        """Return the same tags, with the scores rounded as they are in files."""
        return self._replace(scores=[round(float(score), SCORE_PLACES) for score in self.scores])


def log_untagged(tags: Iterable[TaggedDocument]) -> Iterator[TaggedDocument]:
    """Pass the tags on, and at their end log how many documents got none, and how many are unfamiliar."""
    total = untagged = unfamiliar = 0
    for tagged in tags:
        total, untagged = total + 1, untagged + (not tagged.labels)
        unfamiliar += bool(tagged.unfamiliar)
        yield tagged
    if untagged:
        log.log(NOTICE, "%d of %d documents are empty or fit no label, and get no tag", untagged, total)
    if unfamiliar:
        message = "%d of %d documents are unlike the training documents, so none of their tags is accepted"
        log.log(NOTICE, message, unfamiliar, total)


def _record(tagged: TaggedDocument) -> dict[str, Any]:
    fields = tagged.rounded()._replace(unfamiliar=tagged.unfamiliar or None)._asdict()
    return {field: value for field, value in fields.items() if value is not None}


def write_tags(path: StrPath, tags: Iterable[TaggedDocument]) -> None:
    """Write JSON Lines or CSV, as the file's name says. One ending in submission.csv is a submission."""
    name = Path(path).name.lower()
    if name.endswith("submission.csv"):
        write_csv(path, _frames(map(_submission_row, tags), ["ArticleId", "Labels"]))
    elif name.endswith(".csv"):
        rows = (_record(tagged._replace(unfamiliar=None)) for tagged in tags)
        write_csv(path, _frames(rows, ["id", "labels", "scores", "accepted"]))
    elif name.endswith(".jsonl"):
        _write_jsonl(path, map(_record, tags))
    else:
        raise WikicastError(
            f"{path}: tags are written as .jsonl or .csv, or into MARC records as .mrc, .xml or .json; "
            "give the file one of these endings"
        )


def read_tags(path: StrPath) -> Iterator[TaggedDocument]:
    """Read tags.jsonl back."""
    with Path(path).open("rb") as lines:
        yield from (TaggedDocument(**json.loads(line)) for line in lines)


def _write_jsonl(path: StrPath, rows: Iterator[dict[str, Any]]) -> None:
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        for row in rows:
            line = json.dumps(row, ensure_ascii=False, allow_nan=False)
            # Readers that split on every Unicode line break would cut a record at these.
            stream.write(line.translate({0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}) + "\n")


def list_cell(value: str | list[Any]) -> str:
    """Join a list into one CSV cell with semicolons, or as JSON if an item has a semicolon."""
    if isinstance(value, str):
        return value
    items = [", ".join(item) if isinstance(item, list) else item for item in value]
    if any(LIST_SEPARATOR in str(item) for item in items):
        return json.dumps(items, ensure_ascii=False)
    return LIST_SEPARATOR.join(str(item).lower() if isinstance(item, bool) else str(item) for item in items)


def _frames(rows: Iterator[dict[str, Any]], header: list[str]) -> "Iterator[pd.DataFrame]":
    """Yield the rows in batches. `header` names the columns of a file with no rows."""
    import pandas as pd

    yield pd.DataFrame(list(islice(rows, _ROWS_AT_ONCE)) or dict.fromkeys(header, ())).map(list_cell)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield pd.DataFrame(batch).map(list_cell)


def _submission_row(tagged: TaggedDocument) -> dict[str, str]:
    # The format separates labels with spaces, so it cannot hold one inside a label.
    return {"ArticleId": tagged.id, "Labels": " ".join("_".join(label.split()) for label in tagged.labels)}
