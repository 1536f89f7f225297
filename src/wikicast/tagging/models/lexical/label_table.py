"""Every label that can be given, with its names and its relations, by column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.tagging.matrices import Matrix, from_rows, largest_per_row, to_indptr, transposed
from wikicast.tagging.models.lexical.ngrams import weighed_grams

# As in "Mercury (planet)" and "Bank <Furniture>", which no text spells out.
_QUALIFIER = re.compile(r"\s+[(<][^()<>]*[)>]$")
_LABEL_GRAMS = 64
_CAPTION_NAMES = 3


@dataclass(frozen=True)
class Catalogue:
    labels: list[str]  # those of training, and then the vocabulary's others
    listed: np.ndarray  # whether each could be given had no document had it
    names: list[str]
    owners: np.ndarray  # each name's label, ascending
    preferred: np.ndarray
    kinds: np.ndarray  # equal for the names of one language and standing
    broader: Matrix  # labels by labels
    related: Matrix

    @cached_property
    def grams(self) -> Matrix:
        """Labels by the grams of their names."""
        count = len(self.names)
        owned = from_rows(
            np.arange(count + 1), self.owners, np.where(self.preferred, 1, 0.5), len(self.labels)
        )
        return largest_per_row(transposed(owned) @ weighed_grams(self.names)[1], _LABEL_GRAMS)

    @cached_property
    def captions(self) -> list[str]:
        """A text for each label: its preferred names in a few languages."""
        names: list[list[str]] = [[] for _ in self.labels]
        for at in np.flatnonzero(self.preferred).tolist():
            names[self.owners[at]].append(self.names[at])
        return [", ".join(list(dict.fromkeys(own))[:_CAPTION_NAMES]) for own in names]


def _links(concepts: Concepts, relation: str, labels: pa.Array, columns: np.ndarray) -> Matrix:
    lists = concepts.table[relation]
    sources = columns[pc.list_parent_indices(lists).to_numpy()]
    targets = pc.index_in(pc.list_flatten(lists), labels).fill_null(-1).to_numpy()
    known = (targets >= 0) & (targets != sources)
    starts = to_indptr(np.bincount(sources[known], minlength=len(labels)))
    order = np.argsort(sources[known], kind="stable")
    return from_rows(starts, targets[known][order], np.ones(known.sum()), len(labels))


def catalogue_of(trained: Sequence[str], concepts: Concepts | None) -> Catalogue:
    """A label that is no concept is its own name."""
    concepts = concepts or Concepts.from_rows([])
    labels = list(dict.fromkeys([*trained, *concepts.ids]))
    keys = pa.array(labels, pa.string())
    columns = pc.index_in(concepts.table["id"], keys).to_numpy()
    listed = np.isin(np.arange(len(labels)), columns)

    given = pc.list_flatten(concepts.table["names"])
    unlisted = np.flatnonzero(~listed)
    names = pc.struct_field(given, "text").to_pylist() + [labels[at] for at in unlisted]
    owners = np.concatenate([columns[pc.list_parent_indices(concepts.table["names"]).to_numpy()], unlisted])
    preferred = np.concatenate([pc.struct_field(given, "preferred").to_numpy(), np.ones(len(unlisted), bool)])
    languages = pc.struct_field(given, "language").combine_chunks().dictionary_encode().indices.to_numpy()
    kinds = 3 * np.concatenate([languages + 1, np.zeros(len(unlisted), int)]) + preferred

    qualified = [at for at, name in enumerate(names) if name.endswith((")", ">")) and _QUALIFIER.search(name)]
    names += [_QUALIFIER.sub("", names[at]) for at in qualified]
    owners, kinds = (
        np.concatenate([owners, owners[qualified]]),
        np.concatenate([kinds, kinds[qualified] // 3 * 3 + 2]),
    )
    order = np.argsort(owners, kind="stable")
    return Catalogue(
        labels,
        # A list of just the training labels would tell a fold which labels its held-out documents have.
        listed & (len(labels) > len(trained)),
        [names[at] for at in order.tolist()],
        owners[order].astype(np.int32),
        kinds[order] % 3 == 1,
        kinds[order].astype(np.int32),
        *(_links(concepts, relation, keys, columns) for relation in ("broader", "related")),
    )
