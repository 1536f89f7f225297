"""A second stack, which scores short texts. It learns from held-out documents cut down to their titles.

Members that were trained on whole records are too sure of a title, in which each word weighs so much more.
"""

from collections.abc import Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.ensemble.boosting import BoostedStack, fit_boosted_stack
from wikicast.tagging.ensemble.calibration import TITLE_BIAS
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

    stack: BoostedStack
    max_words: int  # distinct ones

    def is_short(self, profiles: TextProfiles) -> np.ndarray:
        """Mask the texts that this stack scores."""
        return profiles.n_words <= self.max_words


def fit_title_stack(
    predictions: Sequence[OutOfFoldPredictions],
    profiles: TextProfiles,
    splits: Splits,
    seed: int,
    relations: LabelRelations | None,
) -> tuple[TitleStack, Ranked]:
    """Stack the kept members' predictions for the titles. Also return the stack's ranking of those."""
    rankings = [member.titles for member in predictions if member.titles is not None]
    title_splits = splits.without(np.setdiff1d(splits.heldout, title_rows(splits)))
    stack, heldout = fit_boosted_stack(
        rankings, profiles.features, title_splits, seed, relations, bias_shares=TITLE_BIAS
    )
    return TitleStack(stack, int(np.quantile(profiles.n_words, _SHORT_QUANTILE))), heldout
