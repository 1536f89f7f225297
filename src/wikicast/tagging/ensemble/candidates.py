"""The candidate labels that the stack scores for each document, and their features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wikicast.stats.links import log_odds, sigmoid
from wikicast.tagging.matrices import Matrix, csr_matrix, lookup, row_chunks, row_lengths, transposed
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.ranked import Ranked

FEATURES_PER_MEMBER = 2
_PADDING_LOGIT = -30


class CandidateLabels(NamedTuple):
    """Each document's candidates. The arrays' shapes begin with (n_documents, n_candidates)."""

    labels: np.ndarray
    filled: np.ndarray  # False for padding, where the members suggest too few labels
    # For each member, the log odds of its score and that score's ratio to its top score. Then the log of the
    # label's relative frequency, and a constant 1.
    features: np.ndarray
    details: np.ndarray  # the members' `Ranked.details`
    evidence: np.ndarray  # `TextEvidence.features`; the last axis is empty for a stack without them

    @property
    def blend_features(self) -> np.ndarray:
        """The input of the linear model."""
        return (
            np.concatenate([self.features, self.evidence], axis=-1) if self.evidence.size else self.features
        )

    def blend_logits(self, coefficients: np.ndarray) -> np.ndarray:
        """Apply a linear model to the features."""
        # Not a matrix product, whose rounding would depend on the number of documents.
        logits = np.sum(self.blend_features * coefficients.astype(np.float32), axis=-1)
        return np.where(self.filled, logits, _PADDING_LOGIT)


def make_candidates(
    rankings: Sequence[Ranked], label_counts: np.ndarray, relations: LabelRelations | None, n_candidates: int
) -> CandidateLabels:
    """Take the labels that the members rank highest. One without documents must be in the vocabulary."""
    allowed = (label_counts > 0) | (relations.listed if relations else False)
    fused = _reciprocal_rank_fusion(rankings, allowed, n_candidates)
    labels, rows = fused.labels, np.arange(len(fused))[:, None]
    columns, details = [], [np.zeros((*labels.shape, 0), np.float32)]
    for ranked in rankings:
        # A label that the member did not rank has rank -1, and so takes the member's lowest score.
        ranks = ranked.ranks_of(labels)
        scores = ranked.scores[rows, ranks]
        columns += [log_odds(scores), scores / np.maximum(ranked.scores[:, :1], 1e-30)]
        if ranked.details is not None:
            details.append(ranked.details[rows, ranks] * (ranks >= 0)[..., None])
    log_frequency = np.log(np.maximum(label_counts[labels], 0.5) / label_counts.max())
    return CandidateLabels(
        labels=labels,
        filled=(fused.scores > 0) | (np.arange(labels.shape[1]) == 0),
        features=np.stack([*columns, log_frequency, np.ones(labels.shape)], axis=-1, dtype=np.float32),
        details=np.concatenate(details, axis=-1),
        evidence=np.zeros((*labels.shape, 0), np.float32),
    )


def _reciprocal_rank_fusion(rankings: Sequence[Ranked], allowed: np.ndarray, k: int) -> Ranked:
    """Merge the rankings (Cormack et al., 2009), keeping only the `allowed` labels."""
    votes = []
    for ranked in rankings:
        # The lexical member, which alone has details, finds labels that no other does. It gets more weight.
        weight = 1 if ranked.details is None else max(1, len(rankings) / 4)
        votes.append((ranked.scores > 0) * np.float32(weight / (3 + np.arange(ranked.scores.shape[1]))))
    labels = np.hstack([ranked.labels for ranked in rankings])
    indptr = np.arange(len(labels) + 1) * labels.shape[1]
    totals = csr_matrix(indptr, labels.ravel(), (np.hstack(votes) * allowed[labels]).ravel(), len(allowed))
    totals.sum_duplicates()
    return Ranked.of_sparse(totals, min(k, len(allowed)))


def count_co_occurrence(truth: Matrix) -> Matrix:
    """Count the documents with each pair of labels. A last column counts those with the label alone."""
    has_one_label = Matrix((row_lengths(truth) == 1).astype(np.float32)[:, None])
    return (transposed(truth) @ sparse.hstack([truth, has_one_label], format="csr")).sorted_indices()


def context_features(
    labels: np.ndarray,
    logits: np.ndarray,
    *,
    n_top: int | None,
    label_counts: np.ndarray,
    co_occurrence: Matrix,
    relations: LabelRelations | None,
) -> np.ndarray:
    """Measure how often each candidate occurs with its document's `n_top` likeliest, and how it is related.

    The result has shape (n_documents, n_candidates, n_features).
    """
    parts, alone_column = [], np.array(co_occurrence.shape[1] - 1)
    for rows in row_chunks(len(labels), 4 * labels.shape[1] ** 2):
        candidates = np.ascontiguousarray(labels[rows])
        top = Ranked.among(candidates, sigmoid(logits[rows]), n_top or candidates.shape[1])
        # These broadcast to (n_documents, n_candidates, n_top). No candidate is compared with itself.
        candidate, other = candidates[:, :, None], top.labels[:, None, :]
        weights = top.scores[:, None, :] * (other != candidate)
        joint = weights * lookup(co_occurrence, other, candidate)
        given_other = joint / (label_counts[other] + 2)
        given_candidate = joint / (label_counts[candidate] + 2)
        total_weight = weights.sum(axis=2) + 1e-6
        columns = [
            given_other.sum(axis=2) / total_weight,
            given_other.max(axis=2),
            given_candidate.sum(axis=2) / total_weight,
            lookup(co_occurrence, alone_column, candidates) / (label_counts[candidates] + 2),
        ]
        if relations:
            columns.append(relations.features(candidates, top.labels, weights, label_counts))
        parts.append(np.dstack(columns).astype(np.float32))
    return np.concatenate(parts)


def tree_features(
    candidates: CandidateLabels,
    logits: np.ndarray,
    context: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    """Assemble the input of the boosted trees, of shape (n_documents * n_candidates, n_features)."""
    *member_features, log_frequency, _ = np.moveaxis(candidates.features, -1, 0)
    member_log_odds = member_features[::FEATURES_PER_MEMBER]
    probabilities = sigmoid(logits)
    expected_labels = probabilities.sum(axis=1, keepdims=True)
    columns = [
        *map(_margin, member_log_odds),
        *member_log_odds,
        log_frequency,
        logits,
        _margin(logits),
        np.argsort(np.argsort(-logits, kind="stable")),  # the candidate's rank
        probabilities / (expected_labels + 1e-30),
        expected_labels - probabilities,
        logits.max(axis=1, keepdims=True),
        *np.atleast_2d(lengths.T)[..., None],
    ]
    stacked = np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
    features = np.concatenate([stacked, context, candidates.details, candidates.evidence], axis=-1)
    return features.reshape(-1, features.shape[2])


def _margin(values: np.ndarray) -> np.ndarray:
    """Subtract from each candidate's value the best value among the document's other candidates."""
    ordered = np.sort(values, axis=1)
    best, runner_up = ordered[:, -1:], ordered[:, -2:][:, :1]  # the same, if there is one candidate
    return values - np.where(values == best, runner_up, best)
