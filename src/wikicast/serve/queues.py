"""The review queues, read from the files that the workflow wrote beside a model."""

import heapq
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.corpus.documents import Documents
from wikicast.corpus.feedback.latest import DocumentKey, ambiguous_ids, are_row_numbers
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import read_json
from wikicast.io.model_folder import MANIFEST
from wikicast.runtime.jobs import log
from wikicast.serve.reloading import files_version
from wikicast.serve.review_schemas import QueueName
from wikicast.tagging.evaluation.heldout import heldout_rows
from wikicast.tagging.evaluation.review import LabelIssue, review_labels
from wikicast.tagging.evaluation.structure import LabelStructure
from wikicast.tagging.outputs import read_tags

MAX_QUEUE_LENGTH = 50_000
_SHOWN_SUGGESTIONS = 5


class LabelCheck(NamedTuple):
    """A training document's labels, its out-of-fold probabilities, and the labels that are in doubt."""

    assigned: Sequence[str]
    scores: Mapping[str, float]
    missing: Sequence[str]
    doubtful: Sequence[str]


class QueueItem(NamedTuple):
    """A document in a queue. Only training documents have a `check`."""

    id: str
    key: DocumentKey
    text: pa.Scalar
    check: LabelCheck | None = None


class _ResultFiles(NamedTuple):
    """The results of a workflow run that the queues are read from."""

    train: Path
    predict: Path
    tags: Path
    heldout: Path
    summary: Path
    manifest: Path

    @classmethod
    def beside(cls, model: Path) -> "_ResultFiles":
        names = "train.parquet", "predict.parquet", "tags.jsonl", "heldout.parquet", "corpus.json"
        return cls._make([*map(model.with_name, names), model / MANIFEST])


def _read_items(path: Path, rows: Iterable[int]) -> Iterator[tuple[int, QueueItem]]:
    """Read those of a table's `rows` that have a text, one batch at a time."""
    wanted, first = np.array(sorted(rows), int), 0
    for batch in Documents.batches(path) if len(wanted) else ():
        own = wanted[(wanted >= first) & (wanted < first + len(batch))]
        part = batch.take(own - first)
        for row, id, text in zip(own.tolist(), part.ids, part.table["text"], strict=True):
            if content := text.as_py().strip():
                yield row, QueueItem(id, DocumentKey.of(id, content), text)
        first += len(batch)


def _unreliable_ids(files: _ResultFiles, train_ids: list[str], new_ids: list[str]) -> set[str]:
    """Find row numbers and ids of several texts, which would take a decision to the wrong document."""
    uses = Counter(train_ids + new_ids)
    numbered = read_json(files.summary).get("numbered") or (new_ids and are_row_numbers(new_ids))
    numbers = set(filter(str.isdecimal, uses)) if numbered else set()
    repeated = {id for id, count in uses.items() if count > 1} - numbers
    return numbers | ambiguous_ids(
        one.key
        for path, ids in ((files.train, train_ids), (files.predict, new_ids))
        for _, one in _read_items(path, (row for row, id in enumerate(ids) if id in repeated))
    )


def _labels_by_row(findings: Iterable[LabelIssue]) -> dict[int, list[str]]:
    labels = defaultdict(list)
    for finding in findings:
        labels[finding.row].append(finding.label)
    return dict(list(labels.items())[:MAX_QUEUE_LENGTH])


def _tagged_queue(files: _ResultFiles, ids: list[str]) -> list[QueueItem]:
    """Put documents without tags first, then unfamiliar ones, then the rest by their least probable tag."""
    tagged_ids, priorities = [], []
    for tagged in read_tags(files.tags):
        tagged_ids.append(tagged.id)
        priorities.append((bool(tagged.labels), not tagged.unfamiliar, min(tagged.scores, default=0)))
    if tagged_ids != ids:
        raise ValueError("the tags are of other documents")
    least_certain = heapq.nsmallest(MAX_QUEUE_LENGTH, range(len(ids)), key=priorities.__getitem__)
    found = dict(_read_items(files.predict, least_certain))
    return [found[row] for row in least_certain if row in found]


def _label_check_queues(files: _ResultFiles, train: Documents) -> dict[QueueName, list[QueueItem]]:
    """List the training documents with probably missing labels, and those with probably wrong ones."""
    heldout = pq.ParquetFile(files.heldout).read()
    if heldout["id"] != train.table["id"].take(heldout["row"]):
        raise ValueError("the held-out scores are of other documents")
    vocabulary = Vocabulary.load(files.manifest.parent)
    labels = vocabulary.to_current_ids(train.labels)
    structure = LabelStructure.load(files.manifest.parent, vocabulary)
    review = review_labels(vocabulary.only_available(labels), heldout_rows(heldout), structure)
    missing, doubtful = _labels_by_row(review.missing), _labels_by_row(review.doubtful)
    found = dict(_read_items(files.train, {*missing, *doubtful}))
    for one in heldout_rows(heldout.filter(np.isin(heldout["row"], list(found)))):
        assigned, lacks = labels[one.row] or [], missing.get(one.row, [])
        shown = {*list(one.scores)[:_SHOWN_SUGGESTIONS], *assigned, *lacks}
        scores = {label: round(score, 4) for label, score in one.scores.items() if label in shown}
        check = LabelCheck(assigned, scores, lacks, doubtful.get(one.row, []))
        found[one.row] = found[one.row]._replace(check=check)
    return {"missing": [found[row] for row in missing], "doubtful": [found[row] for row in doubtful]}


def _read_queues(files: _ResultFiles) -> dict[QueueName, list[QueueItem]]:
    train, new_ids = Documents.load(files.train, ["id", "labels"]), Documents.load(files.predict, ["id"]).ids
    queues: dict[QueueName, list[QueueItem]] = {
        "tagged": _tagged_queue(files, new_ids),
        **_label_check_queues(files, train),
    }
    unreliable = _unreliable_ids(files, train.ids, new_ids)
    return {
        name: [one._replace(key=one.key.without_id_in(unreliable)) for one in queue]
        for name, queue in queues.items()
    }


class ReviewQueues:
    """A model's review queues, read when first asked for and again after each workflow run."""

    def __init__(self, model: Path) -> None:
        self._model, self._lock = model, threading.Lock()
        self._version = ""
        self._queues: dict[QueueName, list[QueueItem]] = {}

    def current(self) -> dict[QueueName, list[QueueItem]]:
        """Return the queues by name. While a run is under way, they are those of the previous run."""
        model = self._model.resolve()
        files = _ResultFiles.beside(model)
        with self._lock:
            version = files_version(*files)
            if version != self._version and model.name == "model" and all(map(Path.is_file, files)):
                self._version = version
                try:
                    self._queues = _read_queues(files)
                except (OSError, ValueError, LookupError, TypeError) as error:
                    log.error(
                        "%s: no new queues until the workflow has run to its end (%s)", model.parent, error
                    )
            return self._queues
