"""The names and links of every label that a model can give, indexed as the model's columns are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.tagging.matrices import Matrix, csr_matrix, largest_per_row, one_per_row, to_indptr, transposed
from wikicast.tagging.models.lexical.ngrams import idf_weighted_ngrams

# As in "Mercury (planet)" and "Bank <Furniture>", which no text spells out. The look-behind keeps the search
# linear on a long run of spaces.
_QUALIFIER = re.compile(r"(?<!\s)\s+[(<][^()<>]*[)>]$")
_NGRAMS_PER_LABEL = 64
_NAMES_PER_TEXT = 3
# A name's role. Its kind is its language and its role together.
_ROLES = _ALTERNATIVE, _PREFERRED, _UNQUALIFIED = range(3)


@dataclass(frozen=True)
class LabelTable:
    """The labels, with a flat list of all their names."""

    labels: list[str]  # those of the training documents, and then the vocabulary's others
    listed: np.ndarray  # whether the vocabulary lets each be given even if no document has it
    names: list[str]
    name_labels: np.ndarray  # each name's label, ascending
    name_kinds: np.ndarray  # equal for names with the same language and role
    broader: Matrix  # labels by labels
    related: Matrix

    @property
    def _is_preferred(self) -> np.ndarray:
        return self.name_kinds % len(_ROLES) == _PREFERRED

    @cached_property
    def ngrams(self) -> Matrix:
        """The heaviest character n-grams of each label's names. A preferred name counts double."""
        name_weights = one_per_row(self.name_labels, np.where(self._is_preferred, 1, 0.5), len(self.labels))
        _, name_ngrams = idf_weighted_ngrams(self.names)
        return largest_per_row(transposed(name_weights) @ name_ngrams, _NGRAMS_PER_LABEL)

    @cached_property
    def texts(self) -> list[str]:
        """A text for a sentence model to embed for each label: its preferred names in a few languages."""
        preferred: list[list[str]] = [[] for _ in self.labels]
        for name in np.flatnonzero(self._is_preferred).tolist():
            preferred[self.name_labels[name]].append(self.names[name])
        return [", ".join(list(dict.fromkeys(names))[:_NAMES_PER_TEXT]) for names in preferred]


def make_label_table(training_labels: Sequence[str], concepts: Concepts | None) -> LabelTable:
    """Join the training labels with a vocabulary. A label that is not a concept is its own name."""
    concepts = concepts or Concepts.from_rows([])
    labels = list(dict.fromkeys([*training_labels, *concepts.ids]))
    label_array = pa.array(labels, pa.string())
    concept_labels = pc.index_in(concepts.table["id"], label_array).to_numpy()
    is_concept = np.isin(np.arange(len(labels)), concept_labels)

    # The concepts' names, and then the other labels as preferred names in no language.
    records, others = pc.list_flatten(concepts.table["names"]), np.flatnonzero(~is_concept)
    names = pc.struct_field(records, "text").to_pylist() + [labels[label] for label in others]
    name_concepts = pc.list_parent_indices(concepts.table["names"]).to_numpy()
    name_labels = np.concatenate([concept_labels[name_concepts], others])
    codes = pc.struct_field(records, "language").combine_chunks().dictionary_encode().indices.to_numpy()
    languages = np.concatenate([codes + 1, np.zeros(len(others), int)])
    is_preferred = np.concatenate(
        [pc.struct_field(records, "preferred").to_numpy(), np.ones(len(others), bool)]
    )
    roles = np.where(is_preferred, _PREFERRED, _ALTERNATIVE)

    # A name with a qualifier is listed again without it.
    qualified = [i for i, name in enumerate(names) if name.endswith((")", ">")) and _QUALIFIER.search(name)]
    names += [_QUALIFIER.sub("", names[i]) for i in qualified]
    name_labels = np.concatenate([name_labels, name_labels[qualified]])
    languages = np.concatenate([languages, languages[qualified]])
    roles = np.concatenate([roles, np.full(len(qualified), _UNQUALIFIED)])

    order = np.argsort(name_labels, kind="stable")
    return LabelTable(
        labels=labels,
        # A list of just the training labels would tell a fold which labels its held-out documents have.
        listed=is_concept & (len(labels) > len(training_labels)),
        names=[names[i] for i in order.tolist()],
        name_labels=name_labels[order].astype(np.int32),
        name_kinds=(len(_ROLES) * languages + roles)[order].astype(np.int32),
        broader=_link_matrix(concepts.table["broader"], label_array, concept_labels),
        related=_link_matrix(concepts.table["related"], label_array, concept_labels),
    )


def _link_matrix(links: pa.ChunkedArray, labels: pa.Array, concept_labels: np.ndarray) -> Matrix:
    """Turn each concept's list of linked ids into a matrix of labels by labels, without unknown ids."""
    sources = concept_labels[pc.list_parent_indices(links).to_numpy()]
    targets = pc.index_in(pc.list_flatten(links), labels).fill_null(-1).to_numpy()
    valid = (targets >= 0) & (targets != sources)
    sources, targets = sources[valid], targets[valid]
    indptr = to_indptr(np.bincount(sources, minlength=len(labels)))
    return csr_matrix(indptr, targets[np.argsort(sources, kind="stable")], np.ones(len(targets)), len(labels))
