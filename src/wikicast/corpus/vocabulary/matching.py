"""Which concept a label means, whether it is written as a URI, a notation or a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.spellings import TYPOGRAPHY

Problem = Literal["unknown", "ambiguous", "deprecated"]
_HABIT = 0.9
_EVIDENCE = 20
_PREFIXED = re.compile(r"([A-Za-z][\w-]*):([^\s/]+)")


class Match(NamedTuple):
    """`id` is a live concept's. Without one there is a problem, and `candidates` may say more of it."""

    id: str | None
    problem: Problem | None = None
    candidates: tuple[str, ...] = ()
    replaced: bool = False


class _Hit(NamedTuple):
    row: int
    kind: str  # id, notation, or a name's language


def _folded(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    for code, plain in TYPOGRAPHY.items():
        texts = pc.replace_substring(texts, chr(code), chr(plain))
    return texts


def _bare(uris: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(uris, r"^https?://|/$", "")


class _Search:
    """Each way of writing a label is tried on those that no surer way has found."""

    def __init__(self, concepts: Concepts, labels: Iterable[str]) -> None:
        self.concepts = concepts
        self.open = list(dict.fromkeys(labels))
        self.hits: dict[str, list[_Hit]] = {}

    def among(
        self, keys: pa.Array, terms: pa.Array, rows: np.ndarray, kinds: pa.Array | str
    ) -> Iterator[tuple[str, _Hit]]:
        """`keys` has one for each open label, and `rows` the concept of each term."""
        places = pc.indices_nonzero(pc.is_in(terms, keys)).to_numpy()
        own_kinds = [kinds] * len(places) if isinstance(kinds, str) else kinds.take(places).to_pylist()
        labels = defaultdict(list)
        for key, label in zip(keys.to_pylist(), self.open, strict=True):
            labels[key].append(label)
        for term, row, kind in zip(
            terms.take(places).to_pylist(), rows[places].tolist(), own_kinds, strict=True
        ):
            yield from ((label, _Hit(row, kind)) for label in labels[term])

    def keep(self, *found: Iterable[tuple[str, _Hit]]) -> None:
        for own in found:
            for label, hit in own:
                self.hits.setdefault(label, []).append(hit)
        self.open = [label for label in self.open if label not in self.hits]

    @property
    def keys(self) -> pa.Array:
        return pa.array(self.open, pa.string())

    def by_id(self) -> None:
        ids, rows = self.concepts.table["id"].combine_chunks(), np.arange(len(self.concepts))
        self.keep(self.among(self.keys, ids, rows, "id"))
        if any("://" in label for label in self.open):
            self.keep(self.among(_bare(self.keys), _bare(ids), rows, "id"))

    def by_notation_or_name(self) -> None:
        notation_rows, notations = self.concepts.flat("notations")
        rows, names = self.concepts.flat("names")
        for preferred in (True, False):
            chosen = names.field("preferred").to_numpy(zero_copy_only=False) == preferred
            texts, languages = names.field("text").filter(chosen), names.field("language").filter(chosen)
            coded = self.among(self.keys, notations, notation_rows, "notation") if preferred else ()
            self.keep(coded, self.among(self.keys, texts, rows[chosen], languages))
            if any("://" not in label for label in self.open):
                self.keep(self.among(_folded(self.keys), _folded(texts), rows[chosen], languages))

    def by_prefixed_id(self) -> None:
        """gnd:123 is https://d-nb.info/gnd/123, which holds its prefix and ends as it does."""
        parts = {label: found for label in self.open if (found := _PREFIXED.fullmatch(label))}
        if parts:
            ids = self.concepts.table["id"].combine_chunks()
            keys = pa.array([parts[label][2] if label in parts else None for label in self.open], pa.string())
            hits = self.among(keys, local_names(ids), np.arange(len(ids)), "id")
            self.keep(
                (label, hit) for label, hit in hits if parts[label][1].lower() in str(ids[hit.row]).lower()
            )


def local_names(uris: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(uris, r"^.*[/#:]", "")


def _found(concepts: Concepts, labels: Iterable[str]) -> dict[str, list[int]]:
    """The rows that each label may mean.

    Other labels settle a doubt: nearly all are notations or names in one language, or none has some type.
    A notation that two concepts claim is that of the one whose URI ends in it.
    """
    search = _Search(concepts, labels)
    for step in (search.by_id, search.by_notation_or_name, search.by_prefixed_id):
        if search.open:
            step()
    found = {label: sorted({hit.row for hit in own}) for label, own in search.hits.items()}
    sure = {label: rows[0] for label, rows in found.items() if len(rows) == 1}
    if not _EVIDENCE <= len(sure) < len(found):
        return found
    kinds = Counter(kind for label in sure for kind in {hit.kind for hit in search.hits[label]})
    types = concepts.table["types"].combine_chunks()
    used = set(types.take(list(sure.values())).flatten().to_pylist())
    for label in found.keys() - sure.keys():
        hits = search.hits[label]
        hits = [hit for hit in hits if kinds[hit.kind] >= _HABIT * len(sure)] or hits
        hits = [hit for hit in hits if used.issuperset(types[hit.row].as_py())] or hits
        ends = local_names(concepts.table["id"].take([hit.row for hit in hits])).to_pylist()
        own = [hit for hit, end in zip(hits, ends, strict=True) if (hit.kind, end) == ("notation", label)]
        found[label] = sorted({hit.row for hit in own or hits})
    return found


def _successors(concepts: Concepts) -> dict[str, list[str]]:
    """What replaces each deprecated concept, as far as the vocabulary has it."""
    old = concepts.table.select(["id", "replaced_by"]).filter(concepts.table["deprecated"])
    named = pc.list_flatten(old["replaced_by"])
    held = set(named.filter(pc.is_in(named, concepts.table["id"].combine_chunks())).to_pylist())
    return {row["id"]: [id for id in row["replaced_by"] if id in held] for row in old.to_pylist()}


def _match(ids: list[str], successors: dict[str, list[str]]) -> Match:
    """A name that a live concept has taken over from a deprecated one is the live one's."""
    live = {id for id in ids if id not in successors}
    replaced, seen = not live, set()
    frontier = set(ids) if replaced else set()
    while frontier:
        seen |= frontier
        live |= frontier - successors.keys()
        frontier = {new for id in frontier for new in successors.get(id, ())} - seen
    if len(live) == 1:
        return Match(live.pop(), replaced=replaced)
    return Match(None, "ambiguous" if live else "deprecated", tuple(sorted(live)), replaced)


def match_labels(concepts: Concepts, labels: Iterable[str]) -> dict[str, Match]:
    """A deprecated concept stands for its replacement, if it has just one."""
    matches = dict.fromkeys(labels, Match(None, "unknown"))
    successors, ids = _successors(concepts), concepts.table["id"].combine_chunks()
    for label, rows in _found(concepts, matches).items():
        matches[label] = _match([ids[row].as_py() for row in rows], successors)
    return matches


def keyed_by(concepts: Concepts, labels: Iterable[str]) -> Concepts:
    """The named concepts that `labels` mean, each under its label in the place of its id."""
    rows = {label: own[0] for label, own in sorted(_found(concepts, labels).items()) if len(own) == 1}
    table = concepts.table.take(np.array(list(rows.values()), int))
    ids, keys = table["id"].combine_chunks(), pa.array(list(rows), pa.string())
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for relation in ("broader", "related"):
        lists = table[relation].combine_chunks()
        targets = pc.coalesce(keys.take(pc.index_in(lists.values, ids)), lists.values)
        columns[relation] = pa.ListArray.from_arrays(lists.offsets, targets)
    table = pa.table(columns | {"id": keys, "deprecated": np.zeros(len(keys), bool)}, table.schema)
    return Concepts(table.filter(pc.greater(pc.list_value_length(table["names"]), 0)))
