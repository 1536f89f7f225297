"""Find the concept that a label means, whether it is written as a URI, a notation or a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.spellings import TYPOGRAPHY
from wikicast.io.unicode import stream_safe

MatchProblem = Literal["unknown", "ambiguous", "deprecated"]
_MIN_UNAMBIGUOUS_LABELS = 20  # before they are taken as evidence about the others
_USUAL_KIND_SHARE = 0.9
_PREFIXED = re.compile(r"([A-Za-z][\w-]*):([^\s/]+)")
_LCSH_SUBDIVISIONS = re.compile(r"collection_\w*Subdivisions$")


class ConceptMatch(NamedTuple):
    """The live concept that a label means, or else the reason that there is none."""

    id: str | None
    problem: MatchProblem | None = None
    candidates: tuple[str, ...] = ()  # what an ambiguous label may mean
    replaced: bool = False  # whether the label names only deprecated concepts


class _Candidate(NamedTuple):
    row: int
    kind: str  # what the label equals: id, notation, or the language of a name


def _case_folded(texts: pa.Array) -> pa.Array:
    """Fold case and typography. The texts must be stream-safe, as a vocabulary's are once they are read."""
    texts = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    for code, plain in TYPOGRAPHY.items():
        texts = pc.replace_substring(texts, chr(code), chr(plain))
    return texts


def _without_scheme(uris: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(uris, r"^https?://|/$", "")


def local_names(uris: pa.Array) -> pa.Array:
    """Return the last part of each URI."""
    return pc.replace_substring_regex(uris, r"^.*[/#:]", "")


class _LabelSearch:
    """Tries each way of writing a label on the labels that no surer way has found."""

    def __init__(self, concepts: Concepts, labels: Iterable[str]) -> None:
        self.concepts = concepts
        self.pending = list(dict.fromkeys(labels))
        self.candidates: dict[str, list[_Candidate]] = {}

    def _look_up(
        self, keys: pa.Array, terms: pa.Array, rows: np.ndarray, kinds: pa.Array | str
    ) -> Iterator[tuple[str, _Candidate]]:
        """Find `keys`, one for each pending label, among `terms`, whose concepts are in `rows`."""
        found = pc.indices_nonzero(pc.is_in(terms, keys)).to_numpy()
        found_kinds = [kinds] * len(found) if isinstance(kinds, str) else kinds.take(found).to_pylist()
        labels_by_key = defaultdict(list)
        for key, label in zip(keys.to_pylist(), self.pending, strict=True):
            labels_by_key[key].append(label)
        for term, row, kind in zip(
            terms.take(found).to_pylist(), rows[found].tolist(), found_kinds, strict=True
        ):
            yield from ((label, _Candidate(row, kind)) for label in labels_by_key[term])

    def _accept(self, *searches: Iterable[tuple[str, _Candidate]]) -> None:
        for search in searches:
            for label, candidate in search:
                self.candidates.setdefault(label, []).append(candidate)
        self.pending = [label for label in self.pending if label not in self.candidates]

    @property
    def _keys(self) -> pa.Array:
        return pa.array(self.pending, pa.string())

    def by_id(self) -> None:
        ids, rows = self.concepts.table["id"].combine_chunks(), np.arange(len(self.concepts))
        self._accept(self._look_up(self._keys, ids, rows, "id"))
        if any("://" in label for label in self.pending):
            self._accept(self._look_up(_without_scheme(self._keys), _without_scheme(ids), rows, "id"))

    def by_notation_or_name(self) -> None:
        notation_rows, notations = self.concepts.flat("notations")
        rows, names = self.concepts.flat("names")
        for preferred in (True, False):
            chosen = names.field("preferred").to_numpy(zero_copy_only=False) == preferred
            texts, languages = names.field("text").filter(chosen), names.field("language").filter(chosen)
            by_notation = self._look_up(self._keys, notations, notation_rows, "notation") if preferred else ()
            self._accept(by_notation, self._look_up(self._keys, texts, rows[chosen], languages))
            if any("://" not in label for label in self.pending):
                keys = _case_folded(pa.array(map(stream_safe, self.pending), pa.string()))
                self._accept(self._look_up(keys, _case_folded(texts), rows[chosen], languages))

    def by_prefixed_id(self) -> None:
        """Match gnd:123 to https://d-nb.info/gnd/123, which contains its prefix and ends as it does."""
        parts = {label: found for label in self.pending if (found := _PREFIXED.fullmatch(label))}
        if parts:
            ids = self.concepts.table["id"].combine_chunks()
            keys = pa.array(
                [parts[label][2] if label in parts else None for label in self.pending], pa.string()
            )
            self._accept(
                (label, candidate)
                for label, candidate in self._look_up(keys, local_names(ids), np.arange(len(ids)), "id")
                if parts[label][1].lower() in str(ids[candidate.row]).lower()
            )


def _rows(candidates: list[_Candidate]) -> list[int]:
    return sorted({candidate.row for candidate in candidates})


def _prefer_headings(concepts: Concepts, candidates: dict[str, list[_Candidate]]) -> None:
    """Let a heading win over a subdivision of the same name, which LCSH never uses alone."""
    collections = concepts.table["collections"]

    def is_heading(candidate: _Candidate) -> bool:
        return not any(map(_LCSH_SUBDIVISIONS.search, collections[candidate.row].as_py()))

    for label, rivals in candidates.items():
        if len(rivals) > 1:
            candidates[label] = list(filter(is_heading, rivals)) or rivals


def _disambiguate(concepts: Concepts, candidates: dict[str, list[_Candidate]]) -> None:
    """Narrow the candidates of each ambiguous label by what the unambiguous labels have in common.

    Those may nearly all be notations, or names in one language, and may never have some type. A notation
    that two concepts still share goes to the one whose URI ends in it.
    """
    unambiguous = {label: rivals for label, rivals in candidates.items() if len(_rows(rivals)) == 1}
    if not _MIN_UNAMBIGUOUS_LABELS <= len(unambiguous) < len(candidates):
        return
    kinds = Counter(kind for found in unambiguous.values() for kind in {match.kind for match in found})
    usual_kinds = {kind for kind, count in kinds.items() if count >= _USUAL_KIND_SHARE * len(unambiguous)}
    types = concepts.table["types"].combine_chunks()
    used_types = set(types.take([found[0].row for found in unambiguous.values()]).flatten().to_pylist())
    for label in candidates.keys() - unambiguous.keys():
        rivals = candidates[label]
        rivals = [rival for rival in rivals if rival.kind in usual_kinds] or rivals
        rivals = [rival for rival in rivals if used_types.issuperset(types[rival.row].as_py())] or rivals
        ends = local_names(concepts.table["id"].take([rival.row for rival in rivals])).to_pylist()
        pairs = zip(rivals, ends, strict=True)
        candidates[label] = [
            rival for rival, end in pairs if rival.kind == "notation" and end == label
        ] or rivals


def _candidate_rows(concepts: Concepts, labels: Iterable[str]) -> dict[str, list[int]]:
    """Return the rows of the concepts that each label may mean. A label that fits none is left out."""
    search = _LabelSearch(concepts, labels)
    for step in (search.by_id, search.by_notation_or_name, search.by_prefixed_id):
        if search.pending:
            step()
    _prefer_headings(concepts, search.candidates)
    _disambiguate(concepts, search.candidates)
    return {label: _rows(candidates) for label, candidates in search.candidates.items()}


def _successors(concepts: Concepts) -> dict[str, list[str]]:
    """Map each deprecated concept to those of its replacements that the vocabulary has."""
    deprecated = concepts.table.select(["id", "replaced_by"]).filter(concepts.table["deprecated"])
    named = pc.list_flatten(deprecated["replaced_by"])
    present = set(named.filter(pc.is_in(named, concepts.table["id"].combine_chunks())).to_pylist())
    return {row["id"]: [id for id in row["replaced_by"] if id in present] for row in deprecated.to_pylist()}


def _resolve(ids: list[str], successors: dict[str, list[str]]) -> ConceptMatch:
    """Choose the live concept among `ids`, or else follow their replacements by breadth-first search."""
    live = {id for id in ids if id not in successors}
    replaced, seen = not live, set()
    frontier = set(ids) if replaced else set()
    while frontier:
        seen |= frontier
        live.update(id for id in frontier if id not in successors)
        frontier = {new for id in frontier for new in successors.get(id, ())} - seen
    if len(live) == 1:
        return ConceptMatch(live.pop(), replaced=replaced)
    return ConceptMatch(None, "ambiguous" if live else "deprecated", tuple(sorted(live)), replaced)


def match_labels(concepts: Concepts, labels: Iterable[str]) -> dict[str, ConceptMatch]:
    """Match each label to a concept. A deprecated concept stands for its replacement, if it has just one."""
    matches = dict.fromkeys(labels, ConceptMatch(None, "unknown"))
    successors, ids = _successors(concepts), concepts.table["id"].combine_chunks()
    for label, rows in _candidate_rows(concepts, matches).items():
        matches[label] = _resolve([ids[row].as_py() for row in rows], successors)
    return matches


def concepts_by_label(concepts: Concepts, labels: Iterable[str]) -> Concepts:
    """Return the named concepts that `labels` mean, each with its label in the place of its id."""
    found = sorted(_candidate_rows(concepts, labels).items())
    row_of = {label: rows[0] for label, rows in found if len(rows) == 1}
    table = concepts.table.take(np.array(list(row_of.values()), int))
    ids, keys = table["id"].combine_chunks(), pa.array(list(row_of), pa.string())
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for relation in ("broader", "related"):
        lists = table[relation].combine_chunks()
        targets = pc.coalesce(keys.take(pc.index_in(lists.values, ids)), lists.values)
        columns[relation] = pa.ListArray.from_arrays(lists.offsets, targets)
    table = pa.table(columns | {"id": keys, "deprecated": np.zeros(len(keys), bool)}, table.schema)
    return Concepts(table.filter(pc.greater(pc.list_value_length(table["names"]), 0)))
