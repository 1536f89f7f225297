"""Whether a changed vocabulary has anything new to learn. If not, what was learnt from the old one stands."""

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
def _newest(source: str, encoding: str | None, parsed: Path, now: str | None) -> "Concepts | None":
    """None if it cannot be read: the job that reads it will say why."""
    from wikicast.corpus.vocabulary.concepts import Concepts
    from wikicast.corpus.vocabulary.read import read_vocabulary

    if parsed.is_file() and Concepts.stamp_at(parsed) == now:
        return Concepts.load(parsed)
    try:
        return read_vocabulary(source, encoding)
    except WikicastError:
        return None


def reads_labels_anew(source: str, encoding: str | None, parsed: Path, record: Path) -> bool:
    """Whether a training label now means a live concept, to which what it was taken for does not lead."""
    if not record.is_file() or (read := LabelsRead.load(record)).stamp in ("", now := stamp(source)):
        return False
    from wikicast.corpus.vocabulary.matching import match_labels

    if not (concepts := _newest(source, encoding, parsed, now)):
        return False
    written = match_labels(concepts, read.ids)
    learnt = match_labels(concepts, filter(None, read.ids.values()))
    # With no label left, reading them again gives the error that a first run would.
    return not any(match.id for match in written.values()) or any(
        written[label].id not in (None, id and learnt[id].id) for label, id in read.ids.items()
    )


def adds_names(source: str, encoding: str | None, parsed: Path, listed: Path) -> bool:
    """Whether there is a live concept, or a name of one, that `listed` lacks."""
    if not listed.is_file():
        return False
    from wikicast.corpus.vocabulary.concepts import Concepts

    if Concepts.stamp_at(listed) in ("", now := stamp(source)):
        return False
    concepts = _newest(source, encoding, parsed, now)
    return bool(concepts and concepts.live().adds_to(Concepts.load(listed)))
