"""A project's subject index: each subject's name and notation, and a search of all names."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.vocabulary.concepts import Concept, Concepts
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.unicode import normalize
from wikicast.serve.review_schemas import SubjectMatch
from wikicast.serve.schemas import SubjectInfo

UNKNOWN_LANGUAGE = "und"
_MAX_QUERY_WORDS = 8
# How letters are typed on a keyboard without them. Unicode does not split these into a letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i"}
)
# German and Nordic letters have a second spelling.
_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def _spellings(texts: Sequence[str]) -> pa.Table:
    """Fold texts for searching. A text with a letter such as ä has two rows, for `a` and for `ae`.

    `position` is the text's, `folded` has its words between single spaces and without case or accents, and
    `joined` has them without the spaces.
    """
    positions, spellings = [], []
    for position, text in enumerate(texts):
        lower = normalize("NFKC", text).casefold()
        for spelling in [lower] if lower.isascii() else dict.fromkeys([lower, lower.translate(_DIGRAPHS)]):
            positions.append(position)
            spellings.append(spelling.translate(_PLAIN_LETTERS))
    decomposed = pc.utf8_normalize(pa.array(spellings, pa.string()), "NFKD")
    bare = pc.replace_substring_regex(decomposed, r"\p{Mn}+", "")
    folded = pc.utf8_trim_whitespace(pc.replace_substring_regex(bare, r"[^\pL\pM\pN\pS#]+", " "))
    joined = pc.replace_substring(folded, " ", "")
    return pa.table({"position": np.array(positions, int), "folded": folded, "joined": joined})


def _with_word(terms: pa.Table, word: str) -> pa.Table:
    """Keep the terms that have `word` within one of their words, or from the start of one across several."""
    terms = terms.filter(pc.match_substring(terms["joined"], word))
    pattern = f"{re.escape(word)}|(^| ){' ?'.join(map(re.escape, word))}"
    return terms.filter(pc.match_substring_regex(terms["folded"], pattern))


def _matching_terms(terms: pa.Table, query: str, wanted: str) -> pa.Table:
    """Find the terms that have all the words of `wanted`, a folded `query`. Grade 0 is the best."""
    for word in sorted(wanted.split(), key=len, reverse=True)[:_MAX_QUERY_WORDS]:
        terms = _with_word(terms, word)
    joined = wanted.replace(" ", "")
    is_exact = pc.equal(terms["joined"], joined)
    best_first = [
        pc.equal(terms["text"], query.strip()),
        pc.equal(terms["folded"], wanted),
        is_exact,
        pc.starts_with(terms["folded"], wanted),
        pc.match_substring(terms["folded"], f" {wanted}"),
        pc.starts_with(terms["joined"], joined),
    ]
    grades = np.select([passed.to_numpy() for passed in best_first], range(len(best_first)), len(best_first))
    # Every URI holds the words of its site, so only a whole one counts.
    is_name = pc.invert(pc.match_substring(terms["text"], "://"))
    return terms.append_column("grade", pa.array(grades)).filter(pc.or_(is_name, is_exact))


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
        # Names and notations already looked up. Not for other regional forms, which clients can invent.
        self._described: dict[str, dict[str, tuple[str, str]]] = {own: {} for own in ("", *self.languages)}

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
        described = self._described.get(language or "", {})
        if new := [label for label in labels if label not in described]:
            pairs = zip(self.names(new, language), self._vocabulary.notations(new), strict=True)
            described.update(zip(new, pairs, strict=True))
        return [
            SubjectInfo(uri=label, label=described[label][0], notation=described[label][1] or None)
            for label in labels
        ]

    @cached_property
    def _terms(self) -> pa.Table:
        """All that a subject can be found by: its names in any language, its notations and its label."""
        ids, names, notations = (self._table[key].combine_chunks() for key in ("id", "names", "notations"))
        texts = pa.concat_arrays([names.flatten().field("text"), notations.flatten(), ids])
        rows = [names.value_parent_indices(), notations.value_parent_indices(), np.arange(len(ids))]
        terms = _spellings(texts.to_pylist())
        sources = pa.table({"text": texts, "row": np.concatenate(rows)}).take(terms["position"])
        return sources.append_column("folded", terms["folded"]).append_column("joined", terms["joined"])

    def search(self, query: str, limit: int, language: str | None = None) -> list[SubjectMatch]:
        """Find subjects with a term that has all the query's words: exact matches first, then prefixes."""
        spellings = list(filter(None, _spellings([query])["folded"].to_pylist()))
        if not spellings:
            return []
        terms = pa.concat_tables([_matching_terms(self._terms, query, wanted) for wanted in spellings])
        order = np.lexsort((pc.utf8_length(terms["folded"]).to_numpy(), terms["grade"].to_numpy()))
        firsts = np.unique(terms["row"].to_numpy()[order], return_index=True)[1]
        best = terms.take(order[np.sort(firsts)[:limit]])
        found = self.describe(self._table["id"].take(best["row"]).to_pylist(), language)
        pairs = zip(found, best["text"].to_pylist(), strict=True)
        return [SubjectMatch(**dict(subject), matched=term) for subject, term in pairs]
