"""Features that the stack computes from a text itself, for every one of its candidate labels.

A member describes only the labels that it ranks highest. Among many labels, it also matters how well the
other members' candidates match their names, and how often they went with the title's terms in training.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.matrices import (
    Matrix,
    QuantizedMatrix,
    column_counts,
    lookup,
    quantize,
    row_chunks,
    row_indices,
    row_lengths,
    transposed,
    with_values,
)
from wikicast.tagging.models.lexical.matching import NameMatcher
from wikicast.tagging.reliability.titles import title_rows
from wikicast.tagging.vectorizers.titles import TitleVectorizer, fit_title_vectorizer

_MAX_TERM_SHARE = 0.03  # of the titles; a commoner term says nothing of one label
_SMOOTHING = 2
_USUAL_TERMS = 100  # of a title; this only sizes the batches


@storable("TermAssociations")
class TermAssociations:
    """The counts behind association rules from a term to a label."""

    together: Matrix | QuantizedMatrix  # terms by labels: the documents that have both
    term_counts: np.ndarray
    label_counts: np.ndarray
    n_documents: int

    @classmethod
    def of(cls, terms: Matrix, truth: Matrix) -> "TermAssociations":
        """Count the terms and the labels of the training documents."""
        term_counts, n_documents = column_counts(terms).astype(np.float32), terms.shape[0]
        is_telling = term_counts <= _MAX_TERM_SHARE * n_documents
        together = (transposed(with_values(terms, is_telling[terms.indices])) @ truth).sorted_indices()
        return cls(quantize(together), term_counts, column_counts(truth).astype(np.float32), n_documents)

    def features(self, terms: Matrix, labels: np.ndarray) -> np.ndarray:
        """Summarise the rules from each document's terms to each of its `labels`, in a last axis."""
        rows, columns = row_indices(terms), terms.indices[:, None]
        together = lookup(self.together, labels[rows], columns)
        term_counts = self.term_counts[columns]
        # A label past the last has no documents, so no rule either.
        label_counts = self.label_counts.take(labels, mode="clip")[rows]
        confidence, recall = together / (term_counts + _SMOOTHING), together / (label_counts + _SMOOTHING)
        idf = np.log((self.n_documents + 1) / (term_counts + 1))
        summaries = [
            (np.maximum, confidence),
            (np.add, confidence**2),
            (np.maximum, confidence * recall),
            (np.add, confidence * recall),
            (np.maximum, recall * idf),
        ]
        features, has_terms = np.zeros((*labels.shape, len(summaries)), np.float32), row_lengths(terms) > 0
        for column, (reduction, values) in enumerate(summaries):
            features[has_terms, :, column] = reduction.reduceat(values, terms.indptr[:-1][has_terms])
        return np.sqrt(features)  # on this scale they suit a linear model too


@dataclass(frozen=True)
class TextEvidence:
    """A batch of texts, ready to be compared with any labels."""

    texts: Sequence[str]
    title_terms: Matrix
    matcher: NameMatcher
    # A held-out text must be compared by counts that leave it out, so each fold has its own.
    associations: Sequence[TermAssociations]
    fold_of_text: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "TextEvidence":
        texts = [self.texts[row] for row in rows.tolist()]
        return replace(
            self, texts=texts, title_terms=self.title_terms[rows], fold_of_text=self.fold_of_text[rows]
        )

    def features(self, labels: np.ndarray) -> np.ndarray:
        """Describe each text's `labels`. The result has shape (n_texts, n_labels, n_features)."""
        parts, part_rows = [], []
        for fold in np.unique(self.fold_of_text).tolist():
            in_fold = np.flatnonzero(self.fold_of_text == fold)
            for chunk in row_chunks(len(in_fold), _USUAL_TERMS * labels.shape[1]):
                rows = in_fold[chunk]
                own = self if len(rows) == len(labels) else self[rows]
                by_title = self.associations[fold].features(own.title_terms, labels[rows])
                parts.append(np.dstack([by_title, self.matcher.label_features(own.texts, labels[rows])]))
                part_rows.append(rows)
        return np.concatenate(parts)[np.argsort(np.concatenate(part_rows))]


@storable("EvidenceModel")
class EvidenceModel:
    """The part of a saved model that gives the stack its `TextEvidence`."""

    titles: TitleVectorizer
    associations: TermAssociations

    def read(self, documents: Documents, matcher: NameMatcher) -> TextEvidence:
        """Prepare new documents. `matcher` is the model's own."""
        terms, folds = self.titles.transform(documents), np.zeros(len(documents), int)
        return TextEvidence(documents.texts, terms, matcher, [self.associations], folds)


def fit_evidence(
    documents: Documents, splits: Splits, matcher: NameMatcher, titles: Documents | None
) -> tuple[EvidenceModel, TextEvidence, TextEvidence | None]:
    """Count the titles' terms. Also return the evidence of the held-out documents, and of their `titles`."""
    documents, splits = splits.within_budget(documents)
    vectorizer = fit_title_vectorizer(documents)
    terms = vectorizer.transform(documents)
    by_fold, fold_of_text = [], np.zeros(len(splits.heldout), int)
    for fold, (train, test) in enumerate(splits.folds):
        by_fold.append(TermAssociations.of(terms[train], splits.truth[train]))
        fold_of_text[np.searchsorted(splits.heldout, test)] = fold
    texts = documents.take(splits.heldout).texts
    heldout = TextEvidence(texts, terms[splits.heldout], matcher, by_fold, fold_of_text)
    of_titles = None
    if titles:
        of_wholes = heldout[np.searchsorted(splits.heldout, title_rows(splits))]
        of_titles = replace(of_wholes, texts=titles.texts, title_terms=vectorizer.transform(titles))
    return EvidenceModel(vectorizer, TermAssociations.of(terms, splits.truth)), heldout, of_titles
