"""What a file says about its resources, in any order, gathered in little memory and made into concepts."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import SCHEMA, Concepts
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath

MAX_CONCEPTS = 5_000_000
# Concepts also point at other resources, and SKOS-XL makes one of each name.
_MAX_RESOURCES = 5 * MAX_CONCEPTS
_BATCH = 50_000
_TEXTS = pa.schema({"owner": pa.int32(), "rank": pa.int16(), "language": pa.string(), "text": pa.string()})
_LINKS = ("broader", "related", "replaced_by", "types", "collections")
# A text's rank says what it is. Preferred names count from 0, in the order in which they are shown.
ALTERNATIVE, NOTATION = 30_000, 30_001


class Statements:
    """Resources are numbered as they are met."""

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.numbers: dict[str, int] = {}
        self._links: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._batches: list[pa.RecordBatch] = []
        self._texts: list[tuple[int, int, str, str]] = []

    def _too_large(self) -> WikicastError:
        return WikicastError(
            f"{self.path}: larger than the limit of {MAX_CONCEPTS:,} concepts; give the part in use"
        )

    def number(self, id: str) -> int:
        if len(self.numbers) > _MAX_RESOURCES:
            raise self._too_large()
        return self.numbers.setdefault(id, len(self.numbers))

    def link(self, relation: str, source: str, target: str) -> None:
        self._links[relation].extend((self.number(source), self.number(target)))

    def text(self, owner: str, rank: int, text: str, language: str = "") -> None:
        if text:
            self._texts.append((self.number(owner), rank, language, text))
        if len(self._texts) == _BATCH:
            self._pack()

    def _pack(self) -> None:
        self._batches.append(pa.RecordBatch.from_struct_array(pa.array(self._texts, pa.struct(_TEXTS))))
        self._texts = []

    def links(self, relation: str) -> np.ndarray:
        """A row for each: the source, and the target."""
        return np.array(self._links[relation], np.int32).reshape(-1, 2)

    def add_links(self, relation: str, links: np.ndarray) -> None:
        self._links[relation].frombytes(links.astype(np.int32).tobytes())

    def texts(self) -> pa.Table:
        self._pack()
        return pa.Table.from_batches(self._batches)

    def concepts(self, chosen: np.ndarray, deprecated: np.ndarray, texts: pa.Table) -> Concepts:
        """The `chosen` resources, sorted by id, so that the order of a file changes nothing."""
        if len(chosen) > MAX_CONCEPTS:
            raise self._too_large()
        ids = pa.array(self.numbers.keys(), pa.string(), size=len(self.numbers))
        order = pc.sort_indices(ids).to_numpy()
        chosen = order[np.isin(order, chosen)]
        rows = np.full(len(ids), -1, np.int32)
        rows[chosen] = np.arange(len(chosen))

        def lists(owners: np.ndarray, items: pa.Array) -> pa.Array:
            starts = np.searchsorted(owners, np.arange(len(chosen) + 1)).astype(np.int32)
            return pa.ListArray.from_arrays(starts, items)

        texts = _distinct(texts.set_column(0, "owner", [rows[texts["owner"].to_numpy()]]))
        names, notations = (texts.filter(test(texts["rank"], NOTATION)) for test in (pc.less, pc.equal))
        parts = names["text"], names["language"], pc.less(names["rank"], ALTERNATIVE)
        structs = pa.StructArray.from_arrays(
            [part.combine_chunks() for part in parts], fields=list(SCHEMA.field("names").type.value_type)
        )
        columns = {
            "id": ids.take(chosen),
            "names": lists(names["owner"].to_numpy(), structs),
            "notations": lists(notations["owner"].to_numpy(), notations["text"].combine_chunks()),
            "deprecated": np.isin(chosen, deprecated),
        }
        places = np.argsort(order)
        for relation in _LINKS:
            sources, targets = self.links(relation).T
            pairs = np.unique(
                (rows[sources].astype(np.int64) * len(ids) + places[targets])[rows[sources] >= 0]
            )
            columns[relation] = lists(pairs // len(ids), ids.take(order[pairs % len(ids)]))
        return Concepts(pa.table(columns, SCHEMA))


def _distinct(texts: pa.Table) -> pa.Table:
    """Sorted, and without repeats or those that belong to no concept."""
    keys: Sequence[str] = _TEXTS.names
    texts = texts.filter(pc.greater_equal(texts["owner"], 0)).sort_by([(key, "ascending") for key in keys])
    is_new = np.arange(len(texts)) == 0
    for column in texts.columns if len(texts) else ():
        is_new[1:] |= pc.not_equal(column[1:], column[:-1]).to_numpy()
    return texts.filter(is_new)
