"""A second stack, which scores short texts. It learns from held-out documents cut down to their titles.

Members that were trained on whole records are too sure of a title, in which each word weighs so much more.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.boosting import BoostedStack, fit_boosted_stack
from wikicast.tagging.ensemble.calibration import TITLE_BIAS
from wikicast.tagging.ensemble.evidence import TextEvidence
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.models.member import OutOfFoldPredictions
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.familiarity import TextProfiles
from wikicast.tagging.reliability.titles import title_rows

# A text is short if it has no more words than this share of the titles have.
_SHORT_QUANTILE = 0.98


@storable("TitleStack")
class TitleStack:
    """Combines the members' rankings of short texts."""

    stack: BoostedStack  # since format 4, without what it has in common with the stack of whole texts
    max_words: int  # distinct ones

    def beside(self, whole: BoostedStack) -> BoostedStack:
        """Complete the stack with the labels' counts and relations, which that of `whole` texts has."""
        return replace(
            self.stack,
            label_counts=whole.label_counts,
            co_occurrence=whole.co_occurrence,
            relations=whole.relations,
        )

    def is_short(self, profiles: TextProfiles) -> np.ndarray:
        """Mask the texts that this stack scores."""
        return profiles.n_words <= self.max_words


def fit_title_stack(
    predictions: Sequence[OutOfFoldPredictions],
    profiles: TextProfiles,
    splits: Splits,
    seed: int,
    relations: LabelRelations | None,
    evidence: TextEvidence | None = None,
) -> tuple[TitleStack, Ranked]:
    """Stack the kept members' predictions for the titles. Also return the stack's ranking of those."""
    rankings = [member.titles for member in predictions if member.titles is not None]
    title_splits = splits.without(np.setdiff1d(splits.heldout, title_rows(splits)))
    stack, heldout = fit_boosted_stack(
        rankings, profiles.features, title_splits, seed, relations, evidence, bias_shares=TITLE_BIAS
    )
    own_part = replace(stack, label_counts=np.zeros(0), co_occurrence=Matrix((0, 0)), relations=None)
    return TitleStack(own_part, int(np.quantile(profiles.n_words, _SHORT_QUANTILE))), heldout
