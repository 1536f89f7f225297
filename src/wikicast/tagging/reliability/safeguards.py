"""The part of a saved model that treats each kind of text as it needs."""

from collections.abc import Callable, Sequence

import numpy as np

from wikicast.corpus.documents import Document, Documents
from wikicast.io.storage import storable
from wikicast.tagging.ensemble.boosting import BoostedStack
from wikicast.tagging.ensemble.combine import Combiner
from wikicast.tagging.ensemble.evidence import TextEvidence
from wikicast.tagging.ensemble.title_stack import TitleStack
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.models.lexical.index import MENTION_COVERAGE, WINDOW_COVERAGE
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.familiarity import FamiliarityModel, TextProfiles
from wikicast.tagging.reliability.front_matter import BodyFinder
from wikicast.tagging.reliability.front_matter_format_3 import FrontMatterFinder
from wikicast.tagging.reliability.kinds import KindThresholds, lower_unfamiliar
from wikicast.tagging.vectorizers.terms import TermVocabulary

_OPPOSING_WORDS = 2
_MIN_SHORT_EVIDENCE, _MAX_SHORT_SHARE = 5.5, 0.05
_MIN_LABELS_FOR_EVIDENCE = 100


@storable("Safeguards")
class Safeguards:
    """Skips front matter, scores short texts by their own stack, and lowers scores that would not hold."""

    familiarity: FamiliarityModel
    title_stack: TitleStack | None  # None if the training documents are themselves short, or few
    kinds: KindThresholds
    front_matter: BodyFinder | FrontMatterFinder | None  # None if the training documents are few
    min_short_evidence: float | None = None  # in nats; see `min_short_evidence`

    def without_front_matter(
        self, documents: Documents, vocabulary: TermVocabulary, predict: Callable[[Documents], Ranked]
    ) -> Documents:
        """Return the documents as the members should read them. `vocabulary` is that of the model's words.

        Only models of format 3 call `predict`.
        """
        if isinstance(self.front_matter, FrontMatterFinder):
            bodies = self.front_matter.bodies(documents.texts, vocabulary, predict)
        else:
            bodies = self.front_matter.bodies(documents.texts, vocabulary) if self.front_matter else {}
        if not bodies:
            return documents
        texts = (bodies.get(row, text) for row, text in enumerate(documents.texts))
        return Documents.from_rows(
            Document(id, text, labels=labels)
            for id, text, labels in zip(documents.ids, texts, documents.labels, strict=True)
        )

    def combine(
        self,
        combiner: Combiner,
        rankings: Sequence[Ranked],
        profiles: TextProfiles,
        evidence: TextEvidence | None,
    ) -> Ranked:
        """Combine the members' rankings: of short texts by the title stack, and of others by `combiner`."""
        is_short, features = self._is_short(profiles), profiles.features
        if not is_short.any():
            return combiner.combine(rankings, features, evidence)
        assert self.title_stack and isinstance(combiner, BoostedStack)
        groups = (
            (combiner, np.flatnonzero(~is_short)),
            (self.title_stack.beside(combiner), np.flatnonzero(is_short)),
        )
        parts = [
            stack.combine([ranked[rows] for ranked in rankings], features[rows], evidence and evidence[rows])
            for stack, rows in groups
            if len(rows)
        ]
        return Ranked.joined(parts)[np.argsort(np.argsort(is_short, kind="stable"))]

    def lower_scores(
        self,
        ranked: Ranked,
        profiles: TextProfiles,
        is_unfamiliar: np.ndarray,
        word_counts: Matrix | None,
    ) -> Ranked:
        """Lower the scores that reach an acceptance threshold, where it does not hold for such a text."""
        # Training says nothing of abstracts without their titles, so they take the titles' higher thresholds.
        is_partial = self._is_short(profiles) | (
            self.familiarity.lacks_fields(profiles) & bool(self.title_stack)
        )
        is_withheld = None if word_counts is None else self._lacks_evidence(ranked, profiles, word_counts)
        return self.kinds.lower(lower_unfamiliar(ranked, is_unfamiliar), profiles, is_partial, is_withheld)

    def _lacks_evidence(self, ranked: Ranked, profiles: TextProfiles, word_counts: Matrix) -> np.ndarray:
        """Mask the short texts whose words say too little for their best label to be accepted."""
        is_short, labels = self._is_short(profiles), ranked.labels[:, 0]
        if self.front_matter is None or not is_short.any():
            return np.zeros_like(is_short)
        # One word may have another sense, as in "The ball python: care and feeding".
        n_for, n_against = self.front_matter.count_witnesses(word_counts, labels)
        is_weak = (n_for <= 1) & (n_against >= _OPPOSING_WORDS)
        if self.min_short_evidence is not None:
            is_weak |= self.front_matter.total_evidence(word_counts, labels) < self.min_short_evidence
        return is_short & is_weak

    def _is_short(self, profiles: TextProfiles) -> np.ndarray:
        return (
            self.title_stack.is_short(profiles) if self.title_stack else np.zeros(len(profiles.n_words), bool)
        )


def min_short_evidence(title_stack: TitleStack | None, heldout: TextProfiles, n_labels: int) -> float | None:
    """Return the evidence that a short text needs for an accepted tag, or None if such texts are usual.

    A title has too few words to show whether it belongs to the collection. So where training records are
    longer, its words must be as much likelier under its label as few titles from elsewhere are. Few
    labels need none: their telling words are so common that they count as stop words.
    """
    are_unusual = title_stack is not None and title_stack.is_short(heldout).mean() < _MAX_SHORT_SHARE
    return _MIN_SHORT_EVIDENCE if are_unusual and n_labels >= _MIN_LABELS_FOR_EVIDENCE else None


def mentions_a_name(rankings: Sequence[Ranked]) -> np.ndarray:
    """Mask the documents in which the lexical member, which alone has details, found a label's name."""
    found = np.zeros(len(rankings[0]), bool)
    for ranked in rankings:
        if ranked.details is not None:
            found |= (ranked.details[..., WINDOW_COVERAGE] >= MENTION_COVERAGE).any(axis=1)
    return found
