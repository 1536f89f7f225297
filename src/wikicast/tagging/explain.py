"""Why a document got its tags: the words that drove each, and the most similar training documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix, looked_up, row_numbers
from wikicast.tagging.models.base import Linear
from wikicast.tagging.models.label_tree import LabelTree
from wikicast.tagging.models.lexical.matching import NameView, texts_in
from wikicast.tagging.models.member import Member, Ranking
from wikicast.tagging.models.neighbours import Index
from wikicast.tagging.plan import NAMES
from wikicast.tagging.vectorizers.build import SameView, Vectorizer
from wikicast.tagging.vectorizers.text import TextView
from wikicast.tagging.vectorizers.tfidf import Weighting, fit_weighting
from wikicast.tagging.vectorizers.tokens import Tokens, tokenise
from wikicast.tagging.vectorizers.vectors import VectorView

_WORDS = 5
_SIMILAR = 3
# From labels and features, in arrays of one shape, to their weights.
Weights = Callable[[np.ndarray, np.ndarray], np.ndarray]


@storable("Examples")
class Examples:
    """The training documents, as far as is needed to find the ones like a new document."""

    ids: Sequence[str]
    weighting: Weighting
    index: Index

    @classmethod
    def of(cls, ids: Sequence[str], words: Matrix) -> "Examples":
        weighting = fit_weighting(words)
        return cls(ids, weighting, Index.of(weighting.apply(words)))

    def similar(self, words: Matrix) -> list[list[str]]:
        nearest = self.index.nearest(self.weighting.apply(words), _SIMILAR)
        return [
            [self.ids[row] for row in rows[scores > 0]]
            for rows, scores in zip(nearest.labels, nearest.scores, strict=True)
        ]


def _label_weights(member: Member) -> Weights | None:
    """For a member whose log odds are linear in its features."""
    if isinstance(member.classifier, Ranking):
        return (
            member.classifier.ranker.weights_of if isinstance(member.classifier.ranker, LabelTree) else None
        )
    part, *others = member.classifier.parts
    if not others and part.sets is None and isinstance(part.scorer, Linear) and part.scorer.link == "sigmoid":
        return partial(looked_up, part.scorer.weights)
    return None


def _text_pulls(
    view: TextView, weighting: Weighting, weights: Weights, tokens: Tokens, labels: np.ndarray
) -> np.ndarray:
    """Tokens by places. A term's pull is shared among its occurrences, and a bigram's between its words."""
    terms, last = view.cutter.cut(tokens)
    columns, counts = view.vocabulary.columns(terms.keys), view.vocabulary.count(terms)
    known = columns >= 0
    rows, columns = np.repeat(np.arange(len(labels)), np.diff(terms.starts))[known], columns[known]
    shares = looked_up(weighting.apply(counts), columns, rows) * terms.amounts[known]
    shares /= 2 * looked_up(counts, columns, rows)
    owners = np.concatenate([view.cutter.first_tokens(tokens, last)[known], last[known]])
    pulls = (shares * weights(own[rows], columns) for own in labels.T)
    return np.column_stack([np.bincount(owners, np.tile(pull, 2), len(tokens.begins)) for pull in pulls])


def _strongest(names: Sequence[str], pulls: np.ndarray) -> Iterator[list[str]]:
    places = {name: at for at, name in enumerate(dict.fromkeys(names))}
    distinct, owners = list(places), np.array([places[name] for name in names], int)
    for column in pulls.T:
        totals = np.bincount(owners, column)
        best = np.argsort(-totals, kind="stable")[:_WORDS]
        # A word with a sliver of the leader's pull drove nothing.
        yield [distinct[at] for at in best[totals[best] > totals.max(initial=0) / 10].tolist()]


def driving_words(
    members: Iterable[Member],
    views: dict[str, Vectorizer],
    documents: Documents,
    words: Matrix,
    tags: Sequence[np.ndarray],
    feature_names: Sequence[str],
) -> list[list[list[str]]]:
    """For each document and each of its tags, the words that match its name, and then those that add most
    to the linear members' scores.
    """
    labels = np.zeros((len(tags), max(1, *map(len, tags))), np.int32)
    for row, own in enumerate(tags):
        labels[row, : len(own)] = own
    base, pulls, tokens = views["words"], [], tokenise(texts_in(documents))
    for member in members:
        view, weights = views[member.view], _label_weights(member)
        if weights is None or member.weighting is None:
            continue
        if isinstance(view, TextView):
            pulls.append(_text_pulls(view, member.weighting, weights, tokens, labels))
        elif isinstance(view, VectorView | SameView):
            rows = row_numbers(words)
            values = looked_up(member.weighting.apply(words), words.indices, rows)
            pulls.append(np.column_stack([values * weights(own[rows], words.indices) for own in labels.T]))
    if isinstance(base, VectorView):
        starts = words.indptr
        names = [feature_names[at] if feature_names else str(at) for at in base.feature_of(words.indices)]
    else:
        starts, names = tokens.starts, [tokens.spelling(token) for token in range(len(tokens.begins))]
    total = np.sum(pulls, axis=0)
    driving = [
        list(_strongest(names[first:end], total[first:end, : len(own)]))
        for first, end, own in zip(starts[:-1], starts[1:], tags, strict=True)
    ]
    if isinstance(finder := views.get(NAMES), NameView):
        for strongest, matched in zip(driving, finder.words(texts_in(documents), tags), strict=True):
            strongest[:] = [
                list(dict.fromkeys(a + b))[:_WORDS] for a, b in zip(matched, strongest, strict=True)
            ]
    return driving
