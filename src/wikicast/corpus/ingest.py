"""A corpus's files become train.parquet, predict.parquet and corpus.json."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.readers.read import batched, format_of, read_rows
from wikicast.corpus.readers.source import Source
from wikicast.corpus.settings import ReadSettings
from wikicast.corpus.vocabulary.spellings import Spellings
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic, read_json, write_json
from wikicast.runtime.jobs import NOTICE, log

MIN_DOCUMENTS = 10
_MOST_NOTICES = 3


def _save(path: StrPath, rows: Iterable[Document], feature_names: Iterable[str] = ()) -> None:
    schema = Documents.from_rows([], list(feature_names)).table.schema
    with atomic(path) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        for batch in batched(rows):
            writer.write_table(batch.table)


def _digest(row: Document) -> bytes:
    if row.text is not None:
        return hashlib.sha256(row.text.encode()).digest()
    return hashlib.sha256(
        np.asarray(row.indices, "i4").tobytes() + np.asarray(row.values, "f4").tobytes()
    ).digest()


def _is_empty(row: Document) -> bool:
    return not row.text if row.indices is None else not len(row.indices)


def _rows(source: Source, keep_unlabelled: bool) -> Iterator[Document]:
    for row in read_rows(source):
        yield row if row.labels or keep_unlabelled else row._replace(labels=None)


def _merge_repeats(rows: Iterable[Document], skipped: Counter[str]) -> list[Document]:
    """Rows with the same id and content are one document: exports often give a row for each label."""
    merged: dict[tuple[str, bytes], Document] = {}
    for row in rows:
        key = row.id, _digest(row)
        if first := merged.get(key):
            skipped["repeated"] += 1
            if row.labels is None:
                continue
            row = first._replace(labels=list(dict.fromkeys([*(first.labels or ()), *row.labels])))
        merged[key] = row
    return list(merged.values())


def _spellings(source: Source, label_lists: Iterable[Iterable[str] | None]) -> Spellings:
    is_typed = format_of(source) in ("jsonl", "table") and not source.settings.exact_labels
    return Spellings(label_lists if is_typed else ())


def _held_out(rows: list[Document], share: float, time_ordered: bool, seed: int) -> set[int]:
    """The newest labelled rows where the order is time's; else a random draw, as exports are often sorted."""
    usable = [at for at, row in enumerate(rows) if row.labels is not None and not _is_empty(row)]
    order = usable[::-1] if time_ordered else np.random.default_rng(seed).permutation(usable).tolist()
    return set(order[: int(np.ceil(round(share * len(usable), 6)))])


def _check_enough(source: Source, rows: list[Document]) -> None:
    left_out = ", ".join(
        f"{count:,} {why.replace('_', ' ')}" for why, count in source.skipped.items() if count
    )
    if len(rows) < MIN_DOCUMENTS:
        raise WikicastError(
            f"{source.path}: too few labelled documents to learn from: {len(rows)}"
            + (f" (left out: {left_out})" if left_out else "")
            + f"; give at least {MIN_DOCUMENTS}, and a few hundred for useful tags"
        )
    if len({frozenset(row.labels or ()) for row in rows}) == 1:
        raise WikicastError(
            f"{source.path}: every document has the same labels, {list(rows[0].labels or ())[:5]}, so "
            "there is nothing to learn; add documents with other labels, or check label_columns"
        )
    labels = [label for row in rows for label in row.labels or ()]
    if len(set(labels)) == len(labels):
        raise WikicastError(
            f"{source.path}: no two documents share a label, as with {labels[0][:60]!r}, so there is "
            "nothing to learn; check label_columns and label_separator"
        )
    if left_out:
        log.log(
            NOTICE, "%s: learning from %s documents; left out: %s", source.path, f"{len(rows):,}", left_out
        )


def read_train(
    path: StrPath,
    settings: ReadSettings,
    *,
    table: StrPath,
    set_aside: StrPath,
    summary: StrPath,
    test_share: float = 0,
    time_ordered: bool = False,
    keep_unlabelled: bool = False,
    seed: int = 0,
) -> None:
    """Write the documents to learn from, and set aside the held-out ones and those with no labels."""
    source = Source(Path(path), settings, labels="required")
    rows = _merge_repeats(_rows(source, keep_unlabelled), source.skipped)
    held_out = _held_out(rows, test_share, time_ordered, seed)
    spellings = _spellings(source, (row.labels for at, row in enumerate(rows) if at not in held_out))
    for rare, usual in list(spellings.merged.items())[:_MOST_NOTICES]:
        log.log(NOTICE, "%s: the label %r is read as %r; exact_labels keeps them apart", path, rare, usual)
    kept, aside = [], []
    for at, row in enumerate(map(spellings.respelt, rows)):
        if _is_empty(row):
            source.skipped["empty"] += 1
        elif row.labels is None:
            source.skipped["unlabelled"] += 1
        if row.labels is None or at in held_out:
            aside.append(row)
        elif not _is_empty(row):
            kept.append(row)
    _check_enough(source, kept)
    labels = Counter(label for row in kept for label in row.labels or ())
    _save(table, kept, source.feature_names)
    _save(set_aside, aside)
    facts = {
        "documents": len(kept),
        "labels": len(labels),
        "skipped": dict(sorted(source.skipped.items())),
        "format": format_of(source),
        "content": "vectors" if kept[0].text is None else "text",
        "text_columns": source.text_columns,
        "label_columns": source.label_columns,
        "label_separator": settings.label_separator or source.label_separator,
        "labels_per_document": round(labels.total() / len(kept), 3),
        "labels_seen_once": sum(count == 1 for count in labels.values()),
        "labels_on_every_document": sorted(label for label, count in labels.items() if count == len(kept)),
        "merged_labels": spellings.merged,
        "repeated_ids": len(kept) - len({row.id for row in kept}),
        "held_out": len(held_out),
    }
    write_json(summary, facts)


def read_predict(
    path: StrPath,
    settings: ReadSettings,
    *,
    train_table: StrPath,
    train_summary: StrPath,
    table: StrPath,
    first_id: int = 1,
    keep_unlabelled: bool = False,
) -> None:
    """Write every document of the file to tag, empty and repeated ones too, so that tags match its rows."""
    trained = read_json(train_summary)
    source = Source(Path(path), settings, labels="optional", first_id=first_id)
    training = Documents.load(train_table, ["labels"])
    spellings = _spellings(source, training.labels)
    source.feature_names = training.feature_names
    source.label_columns, source.label_separator = trained["label_columns"], trained["label_separator"]

    def of_trained_kind(row: Document) -> Document:
        content = "vectors" if row.text is None else "text"
        if content != trained["content"]:
            raise WikicastError(
                f"{path}: this holds {content}, but the training file holds {trained['content']}; "
                "give both in the same form"
            )
        return spellings.respelt(row)

    _save(table, map(of_trained_kind, _rows(source, keep_unlabelled)))


def _stored_rows(path: StrPath) -> Iterator[Document]:
    for batch in Documents.batches(path, 1024):
        yield from (Document(**row) for row in batch.table.to_pylist())


def summarise(train_table: StrPath, train_summary: StrPath, predict_table: StrPath) -> dict[str, Any]:
    """The content of corpus.json."""
    known: set[str] = set()
    contents = set()
    for row in _stored_rows(train_table):
        known.update(row.labels or ())
        contents.add(_digest(row))
    counts = Counter(dict.fromkeys(["documents", "labelled", "empty", "repeated_ids", "also_in_train"], 0))
    ids: set[str] = set()
    unseen: set[str] = set()
    for row in _stored_rows(predict_table):
        counts["documents"] += 1
        counts["labelled"] += row.labels is not None
        counts["empty"] += _is_empty(row)
        counts["repeated_ids"] += row.id in ids
        counts["also_in_train"] += _digest(row) in contents
        ids.add(row.id)
        unseen.update(set(row.labels or ()) - known)
    if counts["repeated_ids"]:
        log.log(
            NOTICE, "%d documents to tag repeat an earlier id; each gets its own row", counts["repeated_ids"]
        )
    return read_json(train_summary) | {"predict": {**counts, "unseen_labels": len(unseen)}}
