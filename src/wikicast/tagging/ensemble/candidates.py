"""The labels that the stack considers for each document, and what it is told of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wikicast.stats.links import log_odds, sigmoid
from wikicast.tagging.matrices import Matrix, chunks, from_rows, looked_up, transposed
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.ranked import Ranked

PER_MEMBER = 2


class Candidates(NamedTuple):
    """Documents by places. A document that the members say little about leaves places empty."""

    labels: np.ndarray
    filled: np.ndarray
    features: np.ndarray  # for the blend: two for each member, the log of the label's frequency, and 1
    details: np.ndarray

    def blended(self, weights: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose rounding would depend on the number of documents.
        return np.where(self.filled, np.sum(self.features * weights.astype(np.float32), axis=-1), -30)


def _most_voted(rankings: Sequence[Ranked], givable: np.ndarray, places: int) -> Ranked:
    """By reciprocal rank. The member that reads names is alone in what it finds, and so has more votes."""
    labels = np.hstack([ranked.labels for ranked in rankings])
    weights = [1 if ranked.details is None else max(1, len(rankings) / 4) for ranked in rankings]
    votes = np.hstack(
        [
            (ranked.scores > 0) * np.float32(weight / (3 + np.arange(ranked.scores.shape[1])))
            for ranked, weight in zip(rankings, weights, strict=True)
        ]
    )
    starts = np.arange(len(labels) + 1) * labels.shape[1]
    totals = from_rows(starts, labels.ravel(), (votes * givable[labels]).ravel(), len(givable))
    totals.sum_duplicates()
    return Ranked.of_sparse(totals, min(places, len(givable)))


def candidates_of(
    rankings: Sequence[Ranked], sizes: np.ndarray, kinship: LabelRelations | None, places: int
) -> Candidates:
    """A label with no documents, by `sizes`, is a candidate only if a vocabulary lists it."""
    voted = _most_voted(rankings, (sizes > 0) | (kinship.listed if kinship else False), places)
    labels, rows = voted.labels, np.arange(len(voted))[:, None]
    columns, details = [], [np.zeros((*labels.shape, 0), np.float32)]
    for ranked in rankings:
        # A label that a member did not rank scores at most what its last one does.
        found = ranked.places_of(labels)
        scores = ranked.scores[rows, found]
        columns += [log_odds(scores), scores / np.maximum(ranked.scores[:, :1], 1e-30)]
        if ranked.details is not None:
            details.append(ranked.details[rows, found] * (found >= 0)[..., None])
    frequency = np.log(np.maximum(sizes[labels], 0.5) / sizes.max())
    features = np.stack([*columns, frequency, np.ones(labels.shape)], axis=-1, dtype=np.float32)
    return Candidates(
        labels,
        (voted.scores > 0) | (np.arange(labels.shape[1]) == 0),
        features,
        np.concatenate(details, axis=-1),
    )


def co_occurrence(truth: Matrix) -> Matrix:
    """Labels by labels, and a last column that counts the documents that have only this label."""
    single = Matrix((np.diff(truth.indptr) == 1).astype(np.float32)[:, None])
    return (transposed(truth) @ sparse.hstack([truth, single], format="csr")).sorted_indices()


def company_of(
    labels: np.ndarray,
    blend: np.ndarray,
    leaders: int | None,
    sizes: np.ndarray,
    together: Matrix,
    kinship: LabelRelations | None,
) -> np.ndarray:
    """How often each candidate goes with the document's likeliest others, and how it is related."""
    parts = []
    for rows in chunks(len(labels), 4 * labels.shape[1] ** 2):
        own = np.ascontiguousarray(labels[rows])
        likeliest = Ranked.among(own, sigmoid(blend[rows]), leaders or own.shape[1])
        theirs = likeliest.labels[:, None, :]
        others = likeliest.scores[:, None, :] * (theirs != own[:, :, None])
        both = others * looked_up(together, theirs, own[:, :, None])
        given_other, given_own = both / (sizes[theirs] + 2), both / (sizes[own][:, :, None] + 2)
        mass = others.sum(axis=2) + 1e-6
        columns = [given_other.sum(axis=2) / mass, given_other.max(axis=2), given_own.sum(axis=2) / mass]
        alone = looked_up(together, np.array(together.shape[1] - 1), own) / (sizes[own] + 2)
        related = [kinship.features(own, likeliest.labels, others, sizes)] if kinship else []
        parts.append(np.dstack([*columns, alone, *related]).astype(np.float32))
    return np.concatenate(parts)


def _lead(values: np.ndarray) -> np.ndarray:
    """How far each candidate is ahead of the best other one."""
    ordered = np.sort(values, axis=1)
    return values - np.where(values == ordered[:, -1:], ordered[:, -2:][:, :1], ordered[:, -1:])


def tree_rows(
    candidates: Candidates, blend: np.ndarray, company: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """A row for each place of each document."""
    features, chances = candidates.features, sigmoid(blend)
    total = chances.sum(axis=1, keepdims=True)
    columns = [_lead(features[..., at]) for at in range(0, features.shape[2] - 2, PER_MEMBER)]
    columns += [features[..., at] for at in range(0, features.shape[2] - 1, PER_MEMBER)]
    columns += [blend, _lead(blend), np.argsort(np.argsort(-blend, kind="stable")), chances / (total + 1e-30)]
    columns += [total - chances, blend.max(axis=1, keepdims=True), lengths[:, None]]
    own = np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
    rows = np.concatenate([own, company, candidates.details], axis=-1)
    return rows.reshape(-1, rows.shape[2])
