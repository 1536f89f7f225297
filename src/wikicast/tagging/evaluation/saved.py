"""Score a saved model on labelled documents, as `wikicast eval` does."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Any

import numpy as np

from wikicast.corpus.documents import Documents, batched
from wikicast.corpus.fingerprints import hide_trained_labels, were_trained_on
from wikicast.corpus.marc.thesauri import HeadingCounts
from wikicast.corpus.prepare import known_labels
from wikicast.corpus.readers.read import has_typed_labels, read_rows, source_to_tag
from wikicast.corpus.settings import PrepareSettings, ReadSettings
from wikicast.corpus.vocabulary.spellings import Spellings
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, write_json
from wikicast.io.wording import plural
from wikicast.tagging.classification.broader import BroaderScores
from wikicast.tagging.evaluation.metrics import MEASURES, counts, label_matrix
from wikicast.tagging.evaluation.ranking import K_VALUES, RankingScores, score_ranking
from wikicast.tagging.evaluation.record import rounded
from wikicast.tagging.evaluation.structure import LabelStructure
from wikicast.tagging.headings.scores import ThesaurusScores, score_thesauri
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.predict import open_model

_TITLES = {"ndcg": "nDCG", "precision": "precision", "recall": "recall", "f1": "F1"}


@dataclass(frozen=True)
class FileScores:
    """A model's scores on a set of documents. The keys that metrics.json has too mean the same there."""

    documents: int  # those that were scored
    unlabelled: int
    also_in_train: int | None  # labelled, but left out; None if the model has no record of its training set
    simulated: bool
    mean_f1: float
    micro_f1: float
    macro_f1: float
    precision: float
    recall: float
    tags_per_document: float
    ranking: RankingScores
    headings: ThesaurusScores | None = None
    broader: BroaderScores | None = None

    def save(self, path: StrPath) -> None:
        """Write the scores as JSON."""
        write_json(path, rounded(asdict(self)))

    def lines(self) -> Iterator[str]:
        """Yield the scores as lines for the terminal."""
        yield f"{plural(self.documents, 'document')} scored"
        if self.unlabelled:
            yield f"{self.unlabelled:,} left out for having no labels"
        if self.also_in_train:
            yield f"{self.also_in_train:,} left out because the model was trained on them"
        if self.also_in_train is None:
            yield "This older model does not record what it was trained on, so such documents are scored too"
        if self.simulated:
            yield "The model learnt from simulated data"
        for name in (*MEASURES, "precision", "recall", "tags_per_document"):
            yield f"{name.replace('_', ' ').replace('f1', 'F1'):<18}{getattr(self, name):.4f}"
        for measure, title in _TITLES.items():
            if scores := getattr(self.ranking, measure):
                yield "".join(f"{f'{title}@{k}':<13}{scores[k]:.4f}   " for k in K_VALUES).rstrip()
        for name, group in self.ranking.by_frequency.items():
            if group.documents:
                yield (
                    f"Labels {name} seen in training ({group.assignments:,} uses): "
                    f"recall@5 {group.recall[5]:.4f}, recall@20 {group.recall[20]:.4f}, "
                    f"nDCG@20 {group.ndcg[20]:.4f}"
                )
        for thesaurus, own in self.headings.by_thesaurus.items() if self.headings else ():
            yield (
                f"{thesaurus or 'No thesaurus'} ({plural(own.headings, 'heading')}): micro F1 "
                f"{own.main_micro_f1:.4f} of main headings, {own.micro_f1:.4f} of whole ones"
            )
        if self.broader and self.broader.classes:
            given = plural(self.broader.documents, "document")
            yield f"Broader classes for {given}: precision {self.broader.precision:.4f}"


def with_model_spellings(
    model: TaggingModel, batches: Iterable[Documents], *, merge_spellings: bool = True
) -> Iterator[Documents]:
    """Treat the documents' labels as training did: respell them, and take an empty list for unknown."""
    trained = model.metadata.settings
    settings = PrepareSettings(**{key: trained[key] for key in trained.keys() & PrepareSettings.model_fields})
    merges = merge_spellings and not (settings.exact_labels or model.vocabulary.closed)
    spellings = Spellings([model.labels] if merges else ())
    for batch in batches:
        yield batch.with_labels(list(map(spellings.canonical_labels, known_labels(batch, settings))))


def _training_counts(model: TaggingModel) -> Counter[str]:
    """Count each label's training documents. A model of format 1 has no counts."""
    uses: Counter[str] = Counter()
    for label, count in zip(model.labels, model.metadata.uses, strict=False):
        uses[label] += count
    return uses


def score_documents(
    model: TaggingModel,
    batches: Iterable[Documents],
    cut: TopK | None = None,
    *,
    origin: str = "y",
    merge_spellings: bool = True,
    how_to_label: str = "give a list of labels for each",
    headings: HeadingCounts | None = None,
) -> FileScores:
    """Score a model on the documents that have labels and that it was not trained on.

    Parameters
    ----------
    model : TaggingModel
        The model to score.
    batches : iterable of Documents
        The documents, with their true labels.
    cut : TopK, optional
        Chooses the tags whose F1 is taken. The ranking is always that of all candidates.
    origin, how_to_label : str
        What error messages call the documents, and the remedy that they give if none has labels.
    merge_spellings : bool, default=True
        Whether a label that differs from one of the model's only in letter case is taken for it.
    headings : HeadingCounts, optional
        Where the reader of `batches` notes the thesaurus and the heading of each label.

    Returns
    -------
    FileScores
        The scores, and the numbers of documents that were left out.
    """
    fingerprints = np.sort(model.training_fingerprints)
    true_labels: list[list[str] | None] = []
    also_in_train = 0

    def without_trained_labels() -> Iterator[Documents]:
        nonlocal also_in_train
        for batch in with_model_spellings(model, batches, merge_spellings=merge_spellings):
            batch, removed = hide_trained_labels(batch, were_trained_on(batch, fingerprints))
            also_in_train += removed
            true_labels.extend(batch.labels)
            yield batch

    rankings: list[list[str]] = []
    all_tags, broader = [], []
    for tagged in model.tag(without_trained_labels(), top_k=cut, rankings=rankings):
        all_tags.append(tagged.labels)
        broader.append(tagged.broader)
    is_scored = [labels is not None for labels in true_labels]
    if also_in_train and not any(is_scored):
        raise WikicastError(
            f"{origin}: the model was trained on all {plural(also_in_train, 'labelled document')} here, so "
            "their scores would say nothing about new ones; give documents that it was not trained on"
        )
    if not any(is_scored):
        raise WikicastError(f"{origin}: no document has labels; {how_to_label}")

    tags = list(compress(all_tags, is_scored))
    truths = [labels or [] for labels in model.vocabulary.to_current_ids(compress(true_labels, is_scored))]
    used = [label for labels in truths for label in labels]
    if used and set(model.labels).isdisjoint(used):
        raise WikicastError(
            f"{origin}: none of its labels, such as {used[0][:80]!r}, is one of the model's, such as "
            f"{model.labels[0]!r}; write them as in training"
        )
    columns = sorted({*used, *(label for labels in tags for label in labels)})
    truth, predicted = label_matrix(truths, columns), label_matrix(tags, columns)
    hits, uses = int(counts(truth, predicted).hits.sum()), _training_counts(model)
    structure = LabelStructure.of(model, (headings or HeadingCounts()).most_common())
    return FileScores(
        documents=len(tags),
        unlabelled=len(all_tags) - len(tags) - also_in_train,
        also_in_train=also_in_train if len(fingerprints) else None,
        simulated=model.metadata.simulated,
        **{name: measure(truth, predicted) for name, measure in MEASURES.items()},
        precision=hits / max(predicted.nnz, 1),
        recall=hits / max(truth.nnz, 1),
        tags_per_document=predicted.nnz / len(tags),
        ranking=score_ranking(rankings, truths, [uses] * len(tags) if uses else None),
        headings=score_thesauri(truths, tags, structure.index),
        broader=structure.score_broader(compress(broader, is_scored), truths),
    )


def score_file(
    folder: StrPath, path: StrPath, overrides: Mapping[str, Any] | None = None, cut: TopK | None = None
) -> FileScores:
    """Score the model saved in `folder` on a file or folder of documents. See `score_documents`."""
    model, reading = open_model(folder, explain=False, overrides=overrides or {})
    source = source_to_tag(path, ReadSettings(**model.metadata.reading), reading)
    source.labels, source.known_labels = "optional", set(model.labels)
    source.concepts = model.vocabulary.concepts if model.vocabulary.closed else None
    source.feature_names = list(model.metadata.feature_names)
    return score_documents(
        model,
        batched(read_rows(source)),
        cut,
        origin=str(path),
        merge_spellings=has_typed_labels(source),
        how_to_label="name their column with --set label_columns=NAME",
        headings=source.headings,
    )
