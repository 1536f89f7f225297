"""corpus.json: what was read, and what was left out."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Self

from wikicast.io.files import StrPath, read_json, write_json

if TYPE_CHECKING:
    from wikicast.corpus.settings import Format


@dataclass
class PredictCounts:
    """Of the documents to tag."""

    documents: int = 0
    labelled: int = 0
    empty: int = 0
    repeated_ids: int = 0
    also_in_train: int = 0
    unseen_labels: int = 0


@dataclass(frozen=True)
class CorpusSummary:
    documents: int
    labels: int
    skipped: dict[str, int]
    format: "Format"
    content: str
    text_columns: list[str]
    label_columns: list[str]
    label_separator: str | None
    labels_per_document: float
    labels_seen_once: int
    labels_on_every_document: list[str]
    merged_labels: dict[str, str]
    repeated_ids: int
    repeated_rows: str | None
    duplicates: int  # documents that copy an earlier one, exactly or nearly
    duplicate_groups: int
    held_out: int
    predict: PredictCounts = field(default_factory=PredictCounts)
    simulated: bool = False

    @classmethod
    def load(cls, path: StrPath) -> Self:
        stored = read_json(path)
        return cls(**stored | {"predict": PredictCounts(**stored["predict"])})

    def save(self, path: StrPath) -> None:
        write_json(path, asdict(self))
