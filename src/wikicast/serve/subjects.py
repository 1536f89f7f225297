"""A project's vocabulary, as callers see it: each subject's name, and a search of all names."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concept, Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.serve.schemas import FoundSubject, Subject

UNKNOWN_LANGUAGE = "und"
_MOST_WORDS = 8


def _folded(texts: pa.Array) -> pa.Array:
    """Words between single spaces, without case or accents."""
    lower = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), "ß", "ss")
    bare = pc.replace_substring_regex(lower, r"\p{Mn}+", "")
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(bare, r"[^\pL\pM\pN\pS#]+", " "))


def _default_language(concepts: Concepts) -> str:
    """That of most concepts' default names."""
    rows, names = concepts.flat("names")
    firsts = names.field("language").take(np.unique(rows, return_index=True)[1])
    counts = pc.value_counts(firsts.filter(pc.not_equal(firsts, "")))
    return max(counts.to_pylist(), key=itemgetter("counts"), default={"values": UNKNOWN_LANGUAGE})["values"]


class Subjects:
    """The vocabulary's live concepts, and any of the model's `labels` that it does not name."""

    def __init__(self, vocabulary: Vocabulary, labels: Iterable[str] = ()) -> None:
        self._vocabulary, offered = vocabulary, vocabulary.offered
        unnamed = Concepts.from_rows(map(Concept, sorted(set(labels).difference(offered.ids))))
        self._table = pa.concat_tables([offered.table, unnamed.table]).select(["id", "names", "notations"])
        self._ids = {*offered.ids, *unnamed.ids}
        self.language = vocabulary.language or _default_language(offered)
        self.languages = sorted({*vocabulary.languages, self.language})

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, label: str) -> bool:
        return label in self._ids

    def has_language(self, language: str) -> bool:
        """A client that asks for `de` is content with `de-ch`, and the other way round."""
        return language.lower().partition("-")[0] in {own.lower().partition("-")[0] for own in self.languages}

    def respelt(self, labels: Sequence[str]) -> list[str]:
        """As training reads them: a notation, a name or a replaced concept becomes today's id."""
        return list(labels) if self._ids.issuperset(labels) else self._vocabulary.respelt([labels])[0] or []

    def names(self, labels: Sequence[str], language: str | None = None) -> list[str]:
        return self._vocabulary.names(labels, language)

    def describe(self, labels: Sequence[str], language: str | None = None) -> list[Subject]:
        names, notations = self.names(labels, language), self._vocabulary.notations(labels)
        return [
            Subject(uri=label, label=name, notation=notation or None)
            for label, name, notation in zip(labels, names, notations, strict=True)
        ]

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
        best = terms.take(order[np.sort(firsts)[:limit]])
        found = self.describe(self._table["id"].take(best["row"]).to_pylist(), language)
        pairs = zip(found, best["text"].to_pylist(), strict=True)
        return [FoundSubject(**dict(subject), matched=term) for subject, term in pairs]
