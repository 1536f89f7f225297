"""Whether a changed vocabulary has anything new to learn. If not, what was learnt from the old one stands.

Each function gives a rule's param: the stamp of the edition that its job last read, until another is due.
"""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from wikicast.errors import WikicastError
from wikicast.io.json_model import JsonModel
from wikicast.runtime.fingerprint import stamp

if TYPE_CHECKING:
    from wikicast.corpus.vocabulary.concepts import Concepts


class LabelsRead(JsonModel):
    """The concept that each training label was taken for, or None, and by which edition."""

    stamp: str
    ids: dict[str, str | None]


@lru_cache(maxsize=1)
def _newest(source: str, encoding: str | None, parsed: Path, now: str) -> "Concepts | None":
    """None if it cannot be read: the job that reads it will say why."""
    from wikicast.corpus.vocabulary.concepts import Concepts
    from wikicast.corpus.vocabulary.read import read_vocabulary

    if parsed.is_file() and (concepts := Concepts.load(parsed)).stamp == now:
        return concepts
    try:
        return read_vocabulary(source, encoding)
    except WikicastError:
        return None


def edition_for_labels(source: str, encoding: str | None, parsed: Path, record: Path) -> str:
    """Due when a training label now means a live concept, and what it was taken for does not lead there."""
    now = stamp(source) or ""
    if not record.is_file() or (read := LabelsRead.load(record)).stamp in ("", now):
        return now
    from wikicast.corpus.vocabulary.matching import match_labels

    if not (concepts := _newest(source, encoding, parsed, now)):
        return read.stamp
    written, learnt = (
        match_labels(concepts, read.ids),
        match_labels(concepts, filter(None, read.ids.values())),
    )
    is_due = any(written[label].id not in (None, id and learnt[id].id) for label, id in read.ids.items())
    return now if is_due else read.stamp


def edition_for_names(source: str, encoding: str | None, parsed: Path, listed: Path) -> str:
    """Due when there is a live concept, or a name of one, that `listed` lacks."""
    now = stamp(source) or ""
    if not listed.is_file():
        return now
    import pyarrow.parquet as pq

    before = (pq.read_schema(listed).metadata or {}).get(b"stamp", b"").decode()
    if before in ("", now):
        return now
    concepts = _newest(source, encoding, parsed, now)
    return now if concepts and concepts.live().adds_to(type(concepts).load(listed)) else before
