"""The records that metrics.json holds."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from wikicast.io.files import StrPath, write_json
from wikicast.io.json_model import JsonModel
from wikicast.tagging.classification.broader import BroaderScores
from wikicast.tagging.evaluation.auto_accept import AutoAcceptStatistics
from wikicast.tagging.evaluation.ranking import RankingScores
from wikicast.tagging.evaluation.thresholds import AcceptanceThreshold, PrecisionPoint
from wikicast.tagging.headings.scores import ThesaurusScores


class SvmTags(JsonModel):
    """The baseline's tuned cost (C) and margin threshold, and its tags for each scored document."""

    cost: float
    threshold: float
    tags: list[list[str]]
    name: str = "tuned_svm"


@dataclass(frozen=True)
class TaggingScores:
    """Mean, micro and macro F1, each with its 95% bootstrap interval."""

    mean_f1: float
    micro_f1: float
    macro_f1: float
    intervals: dict[str, list[float]]

    def __getitem__(self, measure: str) -> float:
        return getattr(self, measure)


@dataclass(frozen=True)
class BaselineScores(TaggingScores):
    """A baseline's scores, wikicast's gain over it, and the baseline's tuned settings if it has any."""

    gain: TaggingScores  # wikicast's, over this baseline
    cost: float | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class LabelScores:
    """One label's counts and scores. A score is None where it is undefined."""

    label: str
    training_documents: int
    documents: int
    tagged: int
    precision: float | None
    recall: float | None
    f1: float | None
    svm_f1: float | None


@dataclass(frozen=True)
class Confusion:
    """The number of documents on which one label was missed and another was wrongly given."""

    missed: str
    given: str
    documents: int


@dataclass(frozen=True)
class TaggingMetrics(TaggingScores):
    """The content of metrics.json."""

    simulated: bool
    scored_on: str  # "predict", or "held_out" training documents
    documents: int
    also_in_train: int  # labelled documents to tag that were trained on, and so left out of every score
    unfamiliar: int  # documents to tag that are unlike the training documents, and so have no accepted tag
    untagged: int  # documents to tag that got no tag
    aim: str
    estimate: float  # of the aim, from held-out training documents alone
    precision: float
    recall: float
    tags_per_document: float
    ranking: RankingScores
    beaten_by: list[str]
    baselines: dict[str, BaselineScores]
    acceptance: list[AcceptanceThreshold]
    unread: AutoAcceptStatistics | None  # None if the model has no acceptance threshold
    precision_curve: list[PrecisionPoint]
    calibration: list[PrecisionPoint]
    confusions: list[Confusion]
    per_label: list[LabelScores]
    headings: ThesaurusScores | None = None  # if the labels have subdivisions, or several thesauri
    broader: BroaderScores | None = None  # if the model gives broader classes

    def save(self, path: StrPath) -> None:
        """Write the metrics as JSON."""
        write_json(path, rounded(asdict(self)))


def rounded(value: Any) -> Any:
    """Round every float in nested dicts and lists to six decimal places."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(rounded, value))
    return round(float(value), 6) if isinstance(value, float | np.floating) else value
