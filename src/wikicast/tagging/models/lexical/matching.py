"""The lexical member: it finds the labels' names in a text, and has learnt how far each can be trusted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, from_rows, looked_up, row_numbers, to_indptr
from wikicast.tagging.models.lexical.index import (
    BEST_WORD,
    FIRST_WORD,
    IN_TITLE,
    MENTIONS,
    NEARLY,
    TOGETHER,
    NameIndex,
)
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.tokens import batches_of

_LEVELS = 5
# As many matches as these count against what is expected of a name, and of a kind of name.
_NAME_DOUBT, _KIND_DOUBT = 3, 20
_LEAST_TOGETHER = 0.4


class Matches(NamedTuple):
    """Names found in `size` texts: one entry for each text and name."""

    size: int
    texts: np.ndarray
    names: np.ndarray
    measures: np.ndarray

    @property
    def levels(self) -> np.ndarray:
        """From 0 to 4: whole in the title, nearly so, whole elsewhere, nearly so, and in part."""
        title, together = self.measures[:, IN_TITLE], self.measures[:, TOGETHER]
        tests = [(title > 0.99) & (together > 0.99), (title >= NEARLY) & (together >= 0.6)]
        return np.select([*tests, together > 0.99, together >= NEARLY], range(4), 4)


def texts_in(documents: Documents) -> list[str]:
    """Vectors hold no names, though their labels may still be related."""
    return documents.texts if documents.is_text else [""] * len(documents)


@storable("NameView")
class NameView:
    index: NameIndex
    owners: np.ndarray  # each name's label, ascending

    def transform(self, documents: Documents, words: Matrix | None = None) -> list[Matches]:
        return list(self.matches(texts_in(documents)))

    def matches(self, texts: Sequence[str]) -> Iterator[Matches]:
        for batch in batches_of(texts):
            reading = self.index.read(batch)
            found = self.index.find(reading)
            measures = self.index.measure(reading, found)
            close = measures[:, TOGETHER] >= _LEAST_TOGETHER
            yield Matches(len(batch), row_numbers(found)[close], found.indices[close], measures[close])

    def words(self, texts: Sequence[str], tags: Sequence[np.ndarray]) -> Iterator[list[list[str]]]:
        """For each text and each of its tags, the words that match the tag's best name, if one is there."""
        reading = self.index.read(texts)
        labels = np.concatenate(tags).astype(self.owners.dtype)
        firsts, ends = (np.searchsorted(self.owners, labels, side) for side in ("left", "right"))
        names = np.concatenate([np.zeros(0, int), *map(np.arange, firsts, ends)])
        tag_starts, name_starts = to_indptr(list(map(len, tags))), to_indptr(ends - firsts)
        pairs = from_rows(name_starts[tag_starts], names, np.ones(len(names)), len(self.owners))
        measures = self.index.measure(reading, pairs)

        def matched(text: int, tag: int) -> list[str]:
            own = range(name_starts[tag], name_starts[tag + 1])
            best = max(own, key=lambda pair: measures[pair, TOGETHER], default=None)
            if best is None or measures[best, TOGETHER] < NEARLY:
                return []
            return list(self.index.words(reading, text, names[best], int(measures[best, BEST_WORD])))

        for text in range(len(texts)):
            yield [matched(text, tag) for tag in range(tag_starts[text], tag_starts[text + 1])]


@storable("NameTrust")
class NameTrust:
    owners: np.ndarray
    chances: np.ndarray  # names by levels: that a text with such a match has the label
    facts: np.ndarray  # names by what else the stack is told of them

    def rank(self, features: Iterable[Matches], places: int) -> Ranked:
        return Ranked.joined([self._rank(matches, places) for matches in features])

    def _rank(self, matches: Matches, places: int) -> Ranked:
        """A label scores what its best name does, and brings that name's measures."""
        texts, labels = matches.texts, self.owners[matches.names]
        scores = self.chances[matches.names, matches.levels] * matches.measures[:, TOGETHER] ** 2
        order = np.argsort(-scores, kind="stable")
        _, firsts, pairs = np.unique((texts << 32 | labels)[order], return_index=True, return_inverse=True)
        best, totals = order[firsts], np.bincount(pairs, scores[order])
        starts = to_indptr(np.bincount(texts[best], minlength=matches.size))
        top = Ranked.of_sparse(from_rows(starts, np.arange(len(best)), scores[best], len(best)), places)

        held = top.scores > 0
        chosen = best[top.labels[held]]
        measures = matches.measures[chosen]
        measures[measures[:, MENTIONS] == 0, FIRST_WORD] = -1
        told = np.column_stack(
            [measures[:, :BEST_WORD], self.facts[matches.names[chosen]], totals[top.labels[held]]]
        )
        ranked = Ranked(
            np.zeros_like(top.labels), top.scores, np.zeros((*held.shape, told.shape[1]), np.float32)
        )
        ranked.labels[held], ranked.details[held] = labels[chosen], told  # type: ignore[index]
        return ranked


def count_matches(
    view: NameView, texts: Sequence[str], truth: Matrix, parts: Sequence[np.ndarray]
) -> np.ndarray:
    """Parts of the rows, by (matches, those that were right), by names, by levels."""
    counts = np.zeros((len(parts), 2, len(view.owners) * _LEVELS), np.int32)
    inside, first = [np.isin(np.arange(len(texts)), rows) for rows in parts], 0
    for matches in view.matches(texts):
        rows, cells = first + matches.texts, matches.names * _LEVELS + matches.levels
        right = looked_up(truth, view.owners[matches.names], rows) > 0
        for (made, hits), own in zip(counts, inside, strict=True):
            np.add.at(made, cells[own[rows]], np.int32(1))
            np.add.at(hits, cells[own[rows] & right], np.int32(1))
        first += matches.size
    return counts.reshape(len(parts), 2, -1, _LEVELS)


def fit_trust(view: NameView, kinds: np.ndarray, counts: np.ndarray) -> NameTrust:
    """A name's record at a level is drawn towards its record at all levels, and that towards its kind's."""
    made, hits = counts
    # Each name counts once, so that the expectation fits the many names with little record.
    rates, tried = hits / np.maximum(made, 1), made > 0
    overall = (rates.sum(axis=0) + 0.5 ** np.arange(1, _LEVELS + 1)) / (tried.sum(axis=0) + 1)
    kind_rates, kind_tried = (
        np.array([np.bincount(kinds, own) for own in part.T]).T for part in (rates, tried)
    )
    expected = ((kind_rates + _KIND_DOUBT * overall) / (kind_tried + _KIND_DOUBT))[kinds]
    lifts = (hits.sum(axis=1) + 1) / (np.sum(made * expected, axis=1) + 1)
    chances = (hits + _NAME_DOUBT * np.minimum(expected * lifts[:, None], 0.9)) / (made + _NAME_DOUBT)
    facts = np.column_stack([lifts, made.sum(axis=1), view.index.weights, view.index.spans])
    return NameTrust(view.owners, chances.astype(np.float32), facts.astype(np.float32))
