"""The records of corpus.json: what was read, and what was left out."""

from dataclasses import dataclass, field

from pydantic import Field

from wikicast.corpus.settings import Format, RepeatedRows
from wikicast.io.json_model import JsonModel


@dataclass
class PredictCounts:
    """Counts of the documents to tag."""

    documents: int = 0
    labelled: int = 0
    empty: int = 0
    repeated_ids: int = 0
    also_in_train: int = 0  # see corpus.fingerprints
    left_out_of_scores: int = 0  # those of them that have labels
    unseen_labels: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # rows that are not documents, by the reason
    unread_files: dict[str, str] = field(default_factory=dict)  # each path, with the cause and the remedy


@dataclass
class VocabularyCounts:
    """Counts of the distinct training labels, by how they matched the vocabulary."""

    matched: int
    replaced: int  # of those: deprecated, and learnt as their replacement
    unknown: int
    ambiguous: int
    deprecated: int  # with no replacement
    uses_left_out: int


class CorpusSummary(JsonModel):
    """The content of corpus.json. The counts outside `predict` are of the training documents."""

    documents: int
    labels: int
    skipped: dict[str, int]
    format: Format
    content: str
    text_columns: list[str]
    label_columns: list[str]
    label_separator: str | None
    labels_per_document: float
    labels_seen_once: int
    labels_on_every_document: list[str]
    merged_labels: dict[str, str]
    repeated_ids: int
    repeated_rows: RepeatedRows | None
    duplicates: int  # documents that copy an earlier one, exactly or nearly
    duplicate_groups: int
    held_out: int
    unread_files: dict[str, str] = Field(default_factory=dict)  # of the training folders
    numbered: bool = False  # the training file has no ids
    feedback: int = 0  # documents whose labels a reviewer decided
    vocabulary: VocabularyCounts | None = None
    predict: PredictCounts = PredictCounts()
    simulated: bool = False
