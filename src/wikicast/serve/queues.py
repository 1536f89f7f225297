"""The documents that wait for a reviewer, from the files that the workflow wrote beside a model."""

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
from wikicast.corpus.feedback.latest import Identity, are_row_numbers, shared_ids
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import read_json
from wikicast.io.model_folder import MANIFEST
from wikicast.runtime.jobs import log
from wikicast.serve.reloading import version_of
from wikicast.serve.schemas import QueueName
from wikicast.tagging.evaluation.heldout import heldout_rows
from wikicast.tagging.evaluation.review import Finding, review_labels
from wikicast.tagging.outputs import read_tags

LONGEST_QUEUE = 50_000
_SHOWN_RIVALS = 5


class Checked(NamedTuple):
    """What is known of a training document. Its scores are from models that had not seen it."""

    assigned: Sequence[str]
    scores: Mapping[str, float]
    missing: Sequence[str]
    doubtful: Sequence[str]


class Waiting(NamedTuple):
    id: str
    identity: Identity
    text: pa.Scalar
    checked: Checked | None = None


class _Files(NamedTuple):
    train: Path
    predict: Path
    tags: Path
    heldout: Path
    summary: Path
    manifest: Path

    @classmethod
    def beside(cls, model: Path) -> "_Files":
        names = "train.parquet", "predict.parquet", "tags.jsonl", "heldout.parquet", "corpus.json"
        return cls._make([*map(model.with_name, names), model / MANIFEST])


def _rows(path: Path, rows: Iterable[int]) -> Iterator[tuple[int, Waiting]]:
    """Those of a table's `rows` that have a text. The others are never all in memory."""
    wanted, first = np.array(sorted(rows), int), 0
    for batch in Documents.batches(path) if len(wanted) else ():
        own = wanted[(wanted >= first) & (wanted < first + len(batch))]
        part = batch.take(own - first)
        for row, id, text in zip(own.tolist(), part.ids, part.table["text"], strict=True):
            if content := text.as_py().strip():
                yield row, Waiting(id, Identity.of(id, content), text)
        first += len(batch)


def _unreliable_ids(files: _Files, train_ids: list[str], new_ids: list[str]) -> set[str]:
    """A row's number, or the id of two different texts, would take a decision to the wrong document."""
    uses = Counter(train_ids + new_ids)
    numbered = read_json(files.summary).get("numbered") or (new_ids and are_row_numbers(new_ids))
    numbers = set(filter(str.isdecimal, uses)) if numbered else set()
    repeated = {id for id, count in uses.items() if count > 1} - numbers
    return numbers | shared_ids(
        one.identity
        for path, ids in ((files.train, train_ids), (files.predict, new_ids))
        for _, one in _rows(path, (row for row, id in enumerate(ids) if id in repeated))
    )


def _by_row(findings: Iterable[Finding]) -> dict[int, list[str]]:
    labels = defaultdict(list)
    for finding in findings:
        labels[finding.row].append(finding.label)
    return dict(list(labels.items())[:LONGEST_QUEUE])


def _to_tag(files: _Files, ids: list[str]) -> list[Waiting]:
    weakest = [(tagged.id, min(tagged.scores, default=0)) for tagged in read_tags(files.tags)]
    if [id for id, _ in weakest] != ids:
        raise ValueError("the tags are of other documents")
    least_certain = heapq.nsmallest(LONGEST_QUEUE, range(len(ids)), key=lambda row: weakest[row][1])
    found = dict(_rows(files.predict, least_certain))
    return [found[row] for row in least_certain if row in found]


def _to_check(files: _Files, train: Documents) -> dict[QueueName, list[Waiting]]:
    heldout = pq.ParquetFile(files.heldout).read()
    if heldout["id"] != train.table["id"].take(heldout["row"]):
        raise ValueError("the held-out scores are of other documents")
    vocabulary = Vocabulary.load(files.manifest.parent)
    labels = vocabulary.respelt(train.labels)
    review = review_labels(vocabulary.narrowed(labels), heldout_rows(heldout))
    missing, doubtful = _by_row(review.missing), _by_row(review.doubtful)
    found = dict(_rows(files.train, {*missing, *doubtful}))
    for one in heldout_rows(heldout.filter(np.isin(heldout["row"], list(found)))):
        assigned, lacks = labels[one.row] or [], missing.get(one.row, [])
        shown = {*list(one.scores)[:_SHOWN_RIVALS], *assigned, *lacks}
        scores = {label: round(score, 4) for label, score in one.scores.items() if label in shown}
        checked = Checked(assigned, scores, lacks, doubtful.get(one.row, []))
        found[one.row] = found[one.row]._replace(checked=checked)
    return {"missing": [found[row] for row in missing], "doubtful": [found[row] for row in doubtful]}


def _read(files: _Files) -> dict[QueueName, list[Waiting]]:
    train, new_ids = Documents.load(files.train, ["id", "labels"]), Documents.load(files.predict, ["id"]).ids
    queues: dict[QueueName, list[Waiting]] = {"tagged": _to_tag(files, new_ids), **_to_check(files, train)}
    unreliable = _unreliable_ids(files, train.ids, new_ids)
    return {
        name: [one._replace(identity=one.identity.unless(unreliable)) for one in queue]
        for name, queue in queues.items()
    }


class Queues:
    """Read when first asked for, and again after a run. While one is under way, the last ones stay."""

    def __init__(self, model: Path) -> None:
        self._model, self._lock = model, threading.Lock()
        self._version = ""
        self._queues: dict[QueueName, list[Waiting]] = {}

    def current(self) -> dict[QueueName, list[Waiting]]:
        model = self._model.resolve()
        files = _Files.beside(model)
        with self._lock:
            version = version_of(*files)
            if version != self._version and model.name == "model" and all(map(Path.is_file, files)):
                self._version = version
                try:
                    self._queues = _read(files)
                except (OSError, ValueError, LookupError, TypeError) as error:
                    log.error(
                        "%s: no new queues until the workflow has run to its end (%s)", model.parent, error
                    )
            return self._queues
