"""Format scores and precisions so that rounding never carries one across a threshold or a target."""

import math

from wikicast.report.components.formats import decimal, percent
from wikicast.tagging.outputs import SCORE_PLACES


def score_text(score: float) -> str:
    """Format a tag's score or a threshold to the places at which the two are compared: 0.8487."""
    return decimal(score, SCORE_PLACES)


def precision_text(precision: float, target: float) -> str:
    """Format a precision in percent. One just under its `target` is rounded down: 0.8961 is 89.6%."""
    if precision < target and percent(precision) == percent(target):
        return percent(math.floor(precision * 1000) / 1000, places=1)
    return percent(precision)
