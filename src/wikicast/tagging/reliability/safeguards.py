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
from wikicast.tagging.reliability.front_matter import FrontMatterFinder
from wikicast.tagging.reliability.kinds import KindThresholds, lower_unfamiliar
from wikicast.tagging.vectorizers.terms import TermVocabulary

_OPPOSING_WORDS = 2


@storable("Safeguards")
class Safeguards:
    """Skips front matter, scores short texts by their own stack, and lowers scores that would not hold."""

    familiarity: FamiliarityModel
    title_stack: TitleStack | None  # None if the training documents are themselves short, or few
    kinds: KindThresholds
    front_matter: FrontMatterFinder | None  # None if the training documents are few

    def without_front_matter(
        self, documents: Documents, vocabulary: TermVocabulary, predict: Callable[[Documents], Ranked]
    ) -> Documents:
        """Return the documents as the members should read them. `vocabulary` is that of the model's words.

        An opening is skipped only if `predict` is surer of a label for the rest. Otherwise it is the subject,
        and the rest is a notice that follows it.
        """
        parts = self.front_matter.split(documents.texts, vocabulary) if self.front_matter else {}
        if not parts:
            return documents
        pieces = Documents.from_rows(Document("", text) for pair in parts.values() for text in pair)
        top_scores = predict(pieces).scores.max(axis=1).reshape(-1, 2)
        texts = list(documents.texts)
        for (row, (_, rest)), (opening_score, rest_score) in zip(parts.items(), top_scores, strict=True):
            if rest_score > opening_score:
                texts[row] = rest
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
        # One word may have another sense, as in "The ball python: care and feeding".
        rests_on_one_word = None
        if self.front_matter and word_counts is not None:
            n_for, n_against = self.front_matter.count_witnesses(word_counts, ranked.labels[:, 0])
            rests_on_one_word = self._is_short(profiles) & (n_for <= 1) & (n_against >= _OPPOSING_WORDS)
        return self.kinds.lower(
            lower_unfamiliar(ranked, is_unfamiliar), profiles, is_partial, rests_on_one_word
        )

    def _is_short(self, profiles: TextProfiles) -> np.ndarray:
        return (
            self.title_stack.is_short(profiles) if self.title_stack else np.zeros(len(profiles.n_words), bool)
        )


def mentions_a_name(rankings: Sequence[Ranked]) -> np.ndarray:
    """Mask the documents in which the lexical member, which alone has details, found a label's name."""
    found = np.zeros(len(rankings[0]), bool)
    for ranked in rankings:
        if ranked.details is not None:
            found |= (ranked.details[..., WINDOW_COVERAGE] >= MENTION_COVERAGE).any(axis=1)
    return found
