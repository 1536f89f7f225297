"""Collect what a vocabulary file says, in any order and in little memory, and build the concept table."""

from array import array
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.limits import MAX_LABEL_CHARACTERS
from wikicast.corpus.vocabulary.concepts import SCHEMA, Concepts
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath

MAX_CONCEPTS = 5_000_000
MAX_TEXT_CHARACTERS = 10_000  # of a name or a notation; an id becomes a label, and has its limit
# Concepts also point at other resources, and SKOS-XL makes one of each name.
_MAX_RESOURCES = 5 * MAX_CONCEPTS
_BATCH_ROWS = 50_000
_TEXTS = pa.schema({"owner": pa.int32(), "rank": pa.int16(), "language": pa.string(), "text": pa.string()})
_RELATIONS = ("broader", "related", "replaced_by", "types", "collections")
# A text's rank says what it is. Preferred names count from 0, in the order in which they are shown.
ALTERNATIVE, NOTATION = 30_000, 30_001


class Statements:
    """The texts of a file's resources, and the links between them. Resources are numbered as they are met."""

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.numbers: dict[str, int] = {}
        self._links: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._batches: list[pa.RecordBatch] = []
        self._texts: list[tuple[int, int, str, str]] = []

    def _too_many(self) -> WikicastError:
        return WikicastError(
            f"{self.path}: larger than the limit of {MAX_CONCEPTS:,} concepts; give the part in use"
        )

    def _too_long(self, what: str, text: str, limit: int) -> WikicastError:
        return WikicastError(
            f"{self.path}: {what} that starts {text[:40]!r} has {len(text):,} characters, "
            f"and the limit is {limit:,}; shorten it"
        )

    def number(self, id: str) -> int:
        """Return a resource's number, giving it one if it is new."""
        if (number := self.numbers.get(id)) is None:
            if len(id) > MAX_LABEL_CHARACTERS:
                raise self._too_long("the id", id, MAX_LABEL_CHARACTERS)
            if len(self.numbers) > _MAX_RESOURCES:
                raise self._too_many()
            number = self.numbers[id] = len(self.numbers)
        return number

    def add_link(self, relation: str, source: str, target: str) -> None:
        """Link two resources, given by their ids."""
        self._links[relation].extend((self.number(source), self.number(target)))

    def add_links(self, relation: str, links: np.ndarray) -> None:
        """Link resources by their numbers, given as `links` returns them."""
        self._links[relation].frombytes(links.astype(np.int32).tobytes())

    def check_length(self, owner: str, text: str) -> None:
        """Refuse a name that is over the limit. Call it before any costly work on the text."""
        if len(text) > MAX_TEXT_CHARACTERS:
            raise self._too_long(f"the name of {owner[:200]}", text, MAX_TEXT_CHARACTERS)

    def add_text(self, owner: str, rank: int, text: str, language: str = "") -> None:
        """Give a resource a name or a notation, unless `text` is empty."""
        self.check_length(owner, text)
        if text:
            self._texts.append((self.number(owner), rank, language, text))
        if len(self._texts) == _BATCH_ROWS:
            self._flush()

    def _flush(self) -> None:
        self._batches.append(pa.RecordBatch.from_struct_array(pa.array(self._texts, pa.struct(_TEXTS))))
        self._texts = []

    def links(self, relation: str) -> np.ndarray:
        """Return the numbers of each link's source and target, with shape (links, 2)."""
        return np.array(self._links[relation], np.int32).reshape(-1, 2)

    def texts(self) -> pa.Table:
        """Return every text, with the columns owner, rank, language and text."""
        self._flush()
        return pa.Table.from_batches(self._batches)

    def concepts(self, chosen: np.ndarray, deprecated: np.ndarray, texts: pa.Table) -> Concepts:
        """Build the table of the `chosen` resources. Sorting by id makes a file's order irrelevant."""
        if len(chosen) > MAX_CONCEPTS:
            raise self._too_many()
        ids = pa.array(self.numbers.keys(), pa.string(), size=len(self.numbers))
        by_id = pc.sort_indices(ids).to_numpy()
        chosen = by_id[np.isin(by_id, chosen)]
        row_of = np.full(len(ids), -1, np.int32)  # by resource; -1 for one that is no concept
        row_of[chosen] = np.arange(len(chosen))

        def list_column(sorted_rows: np.ndarray, items: pa.Array) -> pa.Array:
            offsets = np.searchsorted(sorted_rows, np.arange(len(chosen) + 1)).astype(np.int32)
            return pa.ListArray.from_arrays(offsets, items)

        texts = _sorted_distinct(texts.set_column(0, "owner", [row_of[texts["owner"].to_numpy()]]))
        is_notation = pc.equal(texts["rank"], NOTATION)
        names, notations = texts.filter(pc.invert(is_notation)), texts.filter(is_notation)
        columns = {
            "id": ids.take(chosen),
            "names": list_column(names["owner"].to_numpy(), _name_structs(names)),
            "notations": list_column(notations["owner"].to_numpy(), notations["text"].combine_chunks()),
            "deprecated": np.isin(chosen, deprecated),
        }
        id_ranks = np.argsort(by_id)
        for relation in _RELATIONS:
            sources, targets = self.links(relation).T
            # One integer for each link, so that one sort orders them and removes repeats.
            keys = row_of[sources].astype(np.int64) * len(ids) + id_ranks[targets]
            rows, target_ranks = np.divmod(np.unique(keys[row_of[sources] >= 0]), len(ids))
            columns[relation] = list_column(rows, ids.take(by_id[target_ranks]))
        return Concepts(pa.table(columns, SCHEMA))


def _name_structs(names: pa.Table) -> pa.Array:
    parts = names["text"], names["language"], pc.less(names["rank"], ALTERNATIVE)
    fields = list(SCHEMA.field("names").type.value_type)
    return pa.StructArray.from_arrays([part.combine_chunks() for part in parts], fields=fields)


def _sorted_distinct(texts: pa.Table) -> pa.Table:
    """Sort texts, and drop repeats and those that belong to no concept."""
    texts = texts.filter(pc.greater_equal(texts["owner"], 0))
    texts = texts.sort_by([(name, "ascending") for name in _TEXTS.names])
    is_new = np.arange(len(texts)) == 0
    for column in texts.columns if len(texts) else ():
        is_new[1:] |= pc.not_equal(column[1:], column[:-1]).to_numpy()
    return texts.filter(is_new)
