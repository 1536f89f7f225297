"""`wikicast eval`: a saved model's scores on a file of labelled documents."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from wikicast.corpus.documents import Documents, batched
from wikicast.corpus.prepare import known_labels
from wikicast.corpus.readers.read import has_typed_labels, read_rows, source_to_tag
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings, ReadSettings
from wikicast.corpus.vocabulary.spellings import Spellings
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, write_json
from wikicast.tagging.evaluation.metrics import MEASURES, counts, label_matrix
from wikicast.tagging.evaluation.ranking import CUTS, Ranking, score_ranking
from wikicast.tagging.evaluation.record import rounded
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.predict import open_model

_TITLES = {"ndcg": "nDCG", "precision": "precision", "recall": "recall", "f1": "F1"}


@dataclass(frozen=True)
class FileScores:
    """The keys that metrics.json has too mean the same there."""

    documents: int
    unlabelled: int
    also_in_train: int
    simulated: bool
    mean_f1: float
    micro_f1: float
    macro_f1: float
    precision: float
    recall: float
    tags_per_document: float
    ranking: Ranking

    def save(self, path: StrPath) -> None:
        write_json(path, rounded(asdict(self)))

    def lines(self) -> Iterator[str]:
        passed = f", and {self.unlabelled:,} without labels passed over" * bool(self.unlabelled)
        yield f"{self.documents:,} documents scored{passed}"
        if self.also_in_train:
            yield f"{self.also_in_train:,} of them were trained on, so these scores are too high"
        if self.simulated:
            yield "The model learnt from simulated data"
        for name in (*MEASURES, "precision", "recall", "tags_per_document"):
            yield f"{name.replace('_', ' ').replace('f1', 'F1'):<18}{getattr(self, name):.4f}"
        for measure, title in _TITLES.items():
            if scores := getattr(self.ranking, measure):
                yield "".join(f"{f'{title}@{k}':<13}{scores[k]:.4f}   " for k in CUTS).rstrip()
        for name, group in self.ranking.by_frequency.items():
            if group.documents:
                yield (
                    f"Labels {name} seen in training ({group.assignments:,} uses): "
                    f"recall@5 {group.recall[5]:.4f}, recall@20 {group.recall[20]:.4f}, "
                    f"nDCG@20 {group.ndcg[20]:.4f}"
                )


def _labelled(model: TaggingModel, source: DocumentSource) -> Iterator[Documents]:
    """With their labels spelt as the model spells them."""
    trained = model.about.settings
    settings = PrepareSettings(**{key: trained[key] for key in trained.keys() & PrepareSettings.model_fields})
    is_loose = has_typed_labels(source) and not (settings.exact_labels or model.vocabulary.closed)
    spellings = Spellings([model.labels] if is_loose else ())
    for batch in batched(read_rows(source)):
        yield batch.with_labels(list(map(spellings.respelt, known_labels(batch, settings))))


def score_file(
    folder: StrPath, path: StrPath, overrides: Mapping[str, Any] | None = None, cut: TopK | None = None
) -> FileScores:
    """`cut` decides the tags whose F1 is taken. The ranking is always that of all candidates."""
    model, reading = open_model(folder, False, overrides or {})
    source = source_to_tag(path, ReadSettings(**model.about.reading), reading)
    source.labels, source.known_labels = "optional", set(model.labels)
    source.concepts = model.vocabulary.concepts if model.vocabulary.closed else None
    source.feature_names = list(model.about.feature_names)
    given: list[list[str] | None] = []
    learnt: list[bool] = []

    def batches() -> Iterator[Documents]:
        for batch in _labelled(model, source):
            given.extend(batch.labels)
            learnt.extend(np.isin(batch.marks(), model.learnt))
            yield batch

    rankings: list[list[str]] = []
    tags = [one.labels for one in model.tag(batches(), cut=cut, rankings=rankings)]
    rows = [row for row, own in enumerate(given) if own is not None]
    if not rows:
        raise WikicastError(
            f"{path}: no document has labels; name their column with --set label_columns=NAME"
        )
    truths = [own or [] for own in model.vocabulary.respelt(given[row] for row in rows)]
    labels = sorted({label for own in (*truths, *tags) for label in own})
    truth, tagged = label_matrix(truths, labels), label_matrix((tags[row] for row in rows), labels)
    if truth.nnz and set(model.labels).isdisjoint(label for own in truths for label in own):
        example = next(own[0] for own in truths if own)
        raise WikicastError(
            f"{path}: none of its labels, such as {example[:80]!r}, is one of the model's, such as "
            f"{model.labels[0]!r}; write them as in training"
        )
    uses: Counter[str] = Counter()
    for label, count in zip(model.labels, model.about.uses, strict=False):  # format 1 has no counts
        uses[label] += count
    hits = int(counts(truth, tagged).hits.sum())
    return FileScores(
        documents=len(rows),
        unlabelled=len(given) - len(rows),
        also_in_train=sum(bool(learnt[row]) for row in rows),
        simulated=model.about.simulated,
        **{name: measure(truth, tagged) for name, measure in MEASURES.items()},
        precision=hits / max(tagged.nnz, 1),
        recall=hits / max(truth.nnz, 1),
        tags_per_document=tagged.nnz / len(rows),
        ranking=score_ranking(rankings, truths, [uses] * len(rows) if uses else None),
    )
