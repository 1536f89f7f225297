"""Match the labels' names in texts, and rank the labels by how precise such matches were in training."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, csr_matrix, lookup, row_indices, to_indptr
from wikicast.tagging.models.lexical.index import (
    BEST_POSITION,
    FIRST_POSITION,
    MENTION_COVERAGE,
    MENTIONS,
    TITLE_COVERAGE,
    WINDOW_COVERAGE,
    AnalyzedTexts,
    NameIndex,
)
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.tokens import text_batches

_N_GRADES = 5
# The strength, in matches, of the prior on a name's precision, and of that on a kind of name's.
_NAME_PRIOR, _KIND_PRIOR = 3, 20
_MIN_WINDOW_COVERAGE = 0.4


class NameMatches(NamedTuple):
    """The names found in a batch of texts. The arrays have an entry for each pair of a text and a name."""

    n_texts: int
    texts: np.ndarray
    names: np.ndarray
    features: np.ndarray  # see `index.py` for the columns

    @property
    def grades(self) -> np.ndarray:
        """Each match's grade, from 0 to 4: exact in the title, close in the title, exact, close, partial."""
        title, window = self.features[:, TITLE_COVERAGE], self.features[:, WINDOW_COVERAGE]
        conditions = [
            (title > 0.99) & (window > 0.99),
            (title >= MENTION_COVERAGE) & (window >= 0.6),
            window > 0.99,
            window >= MENTION_COVERAGE,
        ]
        return np.select(conditions, range(len(conditions)), default=len(conditions))


def texts_or_blanks(documents: Documents) -> list[str]:
    """Return the texts, or empty ones for vectors: those hold no names, but their labels may be related."""
    return documents.texts if documents.is_text else [""] * len(documents)


@storable("NameView")
class NameMatcher:
    """Takes the place of a vectorizer for the lexical model: its features are matches of names."""

    index: NameIndex
    name_labels: np.ndarray = field(metadata={"stored_as": "owners"})  # each name's label, ascending

    def transform(self, documents: Documents, word_counts: Matrix | None = None) -> list[NameMatches]:
        """Find the names in the documents."""
        return list(self.matches(texts_or_blanks(documents)))

    def matches(self, texts: Sequence[str]) -> Iterator[NameMatches]:
        """Find the names in the texts, a batch at a time."""
        for batch in text_batches(texts):
            analyzed = self.index.analyze(batch)
            pairs = self.index.candidates(analyzed)
            features = self.index.match_features(analyzed, pairs)
            kept = features[:, WINDOW_COVERAGE] >= _MIN_WINDOW_COVERAGE
            yield NameMatches(len(batch), row_indices(pairs)[kept], pairs.indices[kept], features[kept])

    def label_features(self, texts: Sequence[str], labels: np.ndarray) -> np.ndarray:
        """Describe the best match of each of a text's `labels`, however poor, and the name that has it."""
        names, features = self._best_names(self.index.analyze(texts), labels)
        coverages, others = features[:, :MENTIONS], features[:, MENTIONS:]
        of_names = np.column_stack([self.index.weights[names], self.index.windows[names]])
        # On these scales they suit a linear model too.
        columns = [coverages**2, np.log1p(others), np.log1p(of_names) * (names[:, None] >= 0)]
        return np.hstack(columns, dtype=np.float32).reshape(*labels.shape, -1)

    def matching_words(self, texts: Sequence[str], tags: Sequence[np.ndarray]) -> Iterator[list[list[str]]]:
        """Yield, for each text and each of its tags, the words that match the tag's best name, if any."""
        analyzed = self.index.analyze(texts)
        names, features = self._best_names(analyzed, tags)

        def words_of(text: int, tag: int) -> list[str]:
            if features[tag, WINDOW_COVERAGE] < MENTION_COVERAGE:
                return []
            return list(
                self.index.matching_words(analyzed, text, names[tag], int(features[tag, BEST_POSITION]))
            )

        for text, (start, end) in enumerate(pairwise(to_indptr(list(map(len, tags))))):
            yield [words_of(text, tag) for tag in range(start, end)]

    def _best_names(
        self, texts: AnalyzedTexts, labels: Sequence[np.ndarray] | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the best name of each text's `labels` in turn, or -1 for none, and that name's match."""
        flat = np.concatenate(list(labels)).astype(self.name_labels.dtype)
        starts = np.searchsorted(self.name_labels, flat, "left")
        n_names = np.searchsorted(self.name_labels, flat, "right") - starts
        # Pair each text with every name of each of its labels.
        text_indptr, label_indptr = to_indptr(list(map(len, labels))), to_indptr(n_names)
        label_of_pair = np.repeat(np.arange(len(flat)), n_names)
        names = np.arange(len(label_of_pair)) + (starts - label_indptr[:-1])[label_of_pair]
        pairs = csr_matrix(label_indptr[text_indptr], names, np.ones(len(names)), len(self.name_labels))
        features = self.index.match_features(texts, pairs)

        order, has_name = np.lexsort((-features[:, WINDOW_COVERAGE], label_of_pair)), n_names > 0
        best = order[label_indptr[:-1][has_name]]
        best_names, best_features = (
            np.full(len(flat), -1),
            np.zeros((len(flat), features.shape[1]), np.float32),
        )
        best_names[has_name], best_features[has_name] = names[best], features[best]
        return best_names, best_features


@storable("NameTrust")
class NameRanker:
    """Scores a match by its name's precision: how often such a match in training had the label."""

    name_labels: np.ndarray = field(metadata={"stored_as": "owners"})
    precision: np.ndarray = field(metadata={"stored_as": "chances"})  # shape (n_names, n_grades)
    name_features: np.ndarray = field(metadata={"stored_as": "facts"})  # passed on to the stack

    def rank(self, features: Iterable[NameMatches], k: int) -> Ranked:
        """Rank the labels by their best name's score. The `details` describe that name and its match."""
        return Ranked.joined([self._rank(matches, k) for matches in features])

    def _rank(self, matches: NameMatches, k: int) -> Ranked:
        labels = self.name_labels[matches.names]
        scores = self.precision[matches.names, matches.grades] * matches.features[:, WINDOW_COVERAGE] ** 2

        # For each pair of a text and a label, find its best match and the sum over its matches.
        order = np.argsort(-scores, kind="stable")
        pair_keys = (matches.texts << 32 | labels)[order]
        _, firsts, pair_of_match = np.unique(pair_keys, return_index=True, return_inverse=True)
        best_matches, totals = order[firsts], np.bincount(pair_of_match, scores[order])
        n_pairs = len(best_matches)
        indptr = to_indptr(np.bincount(matches.texts[best_matches], minlength=matches.n_texts))
        top = Ranked.of_sparse(csr_matrix(indptr, np.arange(n_pairs), scores[best_matches], n_pairs), k)

        filled = top.scores > 0
        top_pairs = top.labels[filled]
        top_matches = best_matches[top_pairs]
        features = matches.features[top_matches]
        features[features[:, MENTIONS] == 0, FIRST_POSITION] = -1
        name_features = self.name_features[matches.names[top_matches]]
        rows = np.column_stack([features[:, :BEST_POSITION], name_features, totals[top_pairs]])
        top_labels, details = np.zeros_like(top.labels), np.zeros((*filled.shape, rows.shape[1]), np.float32)
        top_labels[filled], details[filled] = labels[top_matches], rows
        return Ranked(top_labels, top.scores, details)


def count_matches(
    matcher: NameMatcher,
    batches: Iterable[NameMatches],
    truth: Matrix,
    rows: np.ndarray,
    row_sets: Sequence[np.ndarray],
) -> np.ndarray:
    """Count, within each set of rows, all the matches and the correct ones.

    The `batches` are those of `rows`. The result has shape (n_row_sets, 2, n_names, n_grades).
    """
    counts = np.zeros((len(row_sets), 2, len(matcher.name_labels) * _N_GRADES), np.int32)
    row_masks = [np.isin(np.arange(truth.shape[0]), row_set) for row_set in row_sets]
    for matches in batches:
        match_rows, cells = rows[matches.texts], matches.names * _N_GRADES + matches.grades
        correct = lookup(truth, matcher.name_labels[matches.names], match_rows) > 0
        for (n_matches, n_correct), in_set in zip(counts, row_masks, strict=True):
            np.add.at(n_matches, cells[in_set[match_rows]], np.int32(1))
            np.add.at(n_correct, cells[in_set[match_rows] & correct], np.int32(1))
        rows = rows[matches.n_texts :]
    return counts.reshape(len(row_sets), 2, -1, _N_GRADES)


def fit_name_ranker(matcher: NameMatcher, name_kinds: np.ndarray, counts: np.ndarray) -> NameRanker:
    """Estimate each name's precision at each grade, from one row set's `counts`, by hierarchical shrinkage.

    The prior is the precision of the name's kind at that grade, times the name's lift over all grades.
    """
    n_matches, n_correct = counts
    # Each name counts once, however often it matched, so that the prior fits the many rare names.
    observed, has_matched = n_correct / np.maximum(n_matches, 1), n_matches > 0
    overall = (observed.sum(axis=0) + 0.5 ** np.arange(1, _N_GRADES + 1)) / (has_matched.sum(axis=0) + 1)

    def sum_by_kind(values: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(name_kinds, column) for column in values.T]).T

    by_kind = (sum_by_kind(observed) + _KIND_PRIOR * overall) / (sum_by_kind(has_matched) + _KIND_PRIOR)
    expected = by_kind[name_kinds]
    lift = (n_correct.sum(axis=1) + 1) / (np.sum(n_matches * expected, axis=1) + 1)
    prior = np.minimum(expected * lift[:, None], 0.9)
    precision = (n_correct + _NAME_PRIOR * prior) / (n_matches + _NAME_PRIOR)
    features = np.column_stack([lift, n_matches.sum(axis=1), matcher.index.weights, matcher.index.windows])
    return NameRanker(matcher.name_labels, precision.astype(np.float32), features.astype(np.float32))
