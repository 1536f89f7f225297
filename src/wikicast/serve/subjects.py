"""A project's vocabulary, as callers see it: each subject's name, and a search of all names."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.serve.schemas import FoundSubject, Subject

UNKNOWN_LANGUAGE = "und"
_MOST_WORDS = 8


def _folded(texts: pa.Array) -> pa.Array:
    """Words between single spaces, without case or accents."""
    lower = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), "ß", "ss")
    bare = pc.replace_substring_regex(lower, r"\p{Mn}+", "")
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(bare, r"[^\pL\pM\pN\pS#]+", " "))


class Subjects:
    def __init__(self, concepts: Concepts, language: str | None) -> None:
        self._table = concepts.table.combine_chunks()
        self._rows = {id: row for row, id in enumerate(concepts.ids)}
        tagged = set(
            pc.unique(pc.list_flatten(self._table["names"]).combine_chunks().field("language")).to_pylist()
        )
        self.language = language or min(tagged - {""}, default=UNKNOWN_LANGUAGE)
        self.languages = sorted(tagged - {""} | {self.language})

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, label: str) -> bool:
        return label in self._rows

    def some_name(self) -> str:
        return self.describe(next(iter(self._rows), "")).label

    def describe(self, label: str, language: str | None = None) -> Subject:
        if (row := self._rows.get(label)) is None:
            return Subject(uri=label, label=label, notation=None)
        names = [name for name in self._table["names"][row].as_py() if name["preferred"]]
        notations = self._table["notations"][row].as_py()
        name = min(
            names, key=lambda name: name["language"] != (language or self.language), default={"text": label}
        )
        return Subject(uri=label, label=name["text"], notation=next(iter(notations), None))

    @cached_property
    def _terms(self) -> pa.Table:
        """All that a subject can be found by: its names in any language, its notations and its label."""
        ids, names, notations = (self._table[key].combine_chunks() for key in ("id", "names", "notations"))
        texts = pa.concat_arrays([names.flatten().field("text"), notations.flatten(), ids])
        rows = [names.value_parent_indices(), notations.value_parent_indices(), np.arange(len(ids))]
        return pa.table({"text": texts, "folded": _folded(texts), "row": np.concatenate(rows)})

    def search(self, query: str, limit: int, language: str | None = None) -> list[FoundSubject]:
        """Subjects with a term that holds every word: the exact one, those that start so, then the others."""
        wanted, terms = _folded(pa.array([query]))[0].as_py(), self._terms
        for word in sorted(wanted.split(), key=len, reverse=True)[:_MOST_WORDS]:
            terms = terms.filter(pc.match_substring(terms["folded"], word))
        folded = terms["folded"]
        # Every URI holds the words of its site, so only a whole one counts.
        is_name = pc.invert(pc.match_substring(terms["text"], "://"))
        is_exact = pc.equal(folded, wanted)
        keys = (
            pc.utf8_length(folded).to_numpy(),
            ~pc.match_substring(folded, f" {wanted}").to_numpy(),
            ~pc.starts_with(folded, wanted).to_numpy(),
            pc.not_equal(terms["text"], query.strip()).to_numpy(),
            ~is_exact.to_numpy(),
        )
        order = np.lexsort(keys)
        order = order[pc.or_(is_name, is_exact).to_numpy()[order]] if wanted else order[:0]
        firsts = np.unique(terms["row"].to_numpy()[order], return_index=True)[1]
        return [
            FoundSubject(
                **dict(self.describe(self._table["id"][term["row"]].as_py(), language)), matched=term["text"]
            )
            for term in terms.take(order[np.sort(firsts)[:limit]]).to_pylist()
        ]
