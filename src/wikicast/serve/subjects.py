"""A project's subject index: each subject's name and notation, and a search of all names."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concept, Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.unicode import stream_safe
from wikicast.serve.review_schemas import SubjectMatch
from wikicast.serve.schemas import SubjectInfo

UNKNOWN_LANGUAGE = "und"
_MAX_QUERY_WORDS = 8


def _folded(texts: pa.Array) -> pa.Array:
    """Fold texts for searching: words between single spaces, without case or accents."""
    safe = pa.array([stream_safe(text) for text in texts.to_pylist()], texts.type)
    lower = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(safe, "NFKD")), "ß", "ss")
    bare = pc.replace_substring_regex(lower, r"\p{Mn}+", "")
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(bare, r"[^\pL\pM\pN\pS#]+", " "))


def _default_language(concepts: Concepts) -> str:
    """Find the language that most concepts have their default name in."""
    rows, names = concepts.flat("names")
    firsts = names.field("language").take(np.unique(rows, return_index=True)[1])
    counts = pc.value_counts(firsts.filter(pc.not_equal(firsts, "")))
    return max(counts.to_pylist(), key=itemgetter("counts"), default={"values": UNKNOWN_LANGUAGE})["values"]


class SubjectIndex:
    """The assignable subjects: the vocabulary's current concepts, and the model's other `labels`."""

    def __init__(self, vocabulary: Vocabulary, labels: Iterable[str] = ()) -> None:
        self._vocabulary, offered = vocabulary, vocabulary.available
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
        """Whether there are names in a language. `de` matches `de-ch`, and the other way round."""
        return language.lower().partition("-")[0] in {own.lower().partition("-")[0] for own in self.languages}

    def resolve(self, labels: Sequence[str]) -> list[str]:
        """Map notations, names and replaced concepts to current concept ids, as training does."""
        return (
            list(labels)
            if self._ids.issuperset(labels)
            else self._vocabulary.to_current_ids([labels])[0] or []
        )

    def names(self, labels: Sequence[str], language: str | None = None) -> list[str]:
        """Return each label's name, in `language` if it has one there."""
        return self._vocabulary.names(labels, language)

    def describe(self, labels: Sequence[str], language: str | None = None) -> list[SubjectInfo]:
        """Return each label with its name and notation."""
        names, notations = self.names(labels, language), self._vocabulary.notations(labels)
        return [
            SubjectInfo(uri=label, label=name, notation=notation or None)
            for label, name, notation in zip(labels, names, notations, strict=True)
        ]

    @cached_property
    def _terms(self) -> pa.Table:
        """All that a subject can be found by: its names in any language, its notations and its label."""
        ids, names, notations = (self._table[key].combine_chunks() for key in ("id", "names", "notations"))
        texts = pa.concat_arrays([names.flatten().field("text"), notations.flatten(), ids])
        rows = [names.value_parent_indices(), notations.value_parent_indices(), np.arange(len(ids))]
        return pa.table({"text": texts, "folded": _folded(texts), "row": np.concatenate(rows)})

    def search(self, query: str, limit: int, language: str | None = None) -> list[SubjectMatch]:
        """Find subjects with a term that has all the query's words: exact matches first, then prefixes."""
        wanted, terms = _folded(pa.array([query]))[0].as_py(), self._terms
        for word in sorted(wanted.split(), key=len, reverse=True)[:_MAX_QUERY_WORDS]:
            terms = terms.filter(pc.match_substring(terms["folded"], word))
        folded = terms["folded"]
        # Every URI holds the words of its site, so only a whole one counts.
        is_name = pc.invert(pc.match_substring(terms["text"], "://"))
        is_exact = pc.equal(folded, wanted)
        # The last key sorts first.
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
        return [SubjectMatch(**dict(subject), matched=term) for subject, term in pairs]
