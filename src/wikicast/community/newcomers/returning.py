"""The chance that a newcomer comes back: the probability of any edit in the horizon after the cutoff.

It is the prior's probability, recalibrated by a ridge logistic regression on the community's own earlier
newcomers. So it needs no trained forecast, and a community with no past keeps the prior's probability.
"""

from typing import NamedTuple

import numpy as np

from wikicast.community.cohorts.scores import PrognosticScores, edit_spans, evenly_spaced, score_people
from wikicast.forecast.prior.network import PriorNetwork
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.stats.links import sigmoid
from wikicast.stats.logistic import fit_logistic

ARRIVAL_DAYS = 30
_EARLIER_MONTHS, _PEOPLE_PER_MONTH = 36, 1000


class ReturnShrinkage(NamedTuple):
    """How far the community's own past may move the prior. benchmarks/newcomers.py checks them."""

    level: float = 0.3  # the prior's standard deviation for the intercept
    slope: float = 0.15  # and for each other coefficient
    half_life_months: float = 12  # of an earlier newcomer's weight


SHRINKAGE = ReturnShrinkage()


def arrivals_before(first_edits: np.ndarray, moment: int) -> np.ndarray:
    """Number the editors whose first edit lies in the ARRIVAL_DAYS before a Unix time."""
    return np.arange(*np.searchsorted(first_edits, [moment - ARRIVAL_DAYS * DAY, moment]))


def score_earlier_arrivals(
    network: PriorNetwork, timeline: AnyTimeline, cutoff: int, days: int
) -> list[PrognosticScores]:
    """Score each earlier month's arrivals whose horizon had ended by `cutoff`, latest first."""
    first_edits, months = edit_spans(timeline)[:, 0], []
    for month in range(_EARLIER_MONTHS):
        moment = cutoff - (days + month * ARRIVAL_DAYS) * DAY
        # Whoever is there when the log opens is a founder, or a veteran whose past it lacks.
        if month and moment < timeline.first + 2 * ARRIVAL_DAYS * DAY:
            break
        arrived = evenly_spaced(arrivals_before(first_edits, moment), _PEOPLE_PER_MONTH)
        arrived = arrived[first_edits[arrived] >= timeline.first + ARRIVAL_DAYS * DAY]
        months.append(score_people(network, timeline, arrived, moment, days))
    return months


def return_probability(
    arrivals: PrognosticScores, earlier: list[PrognosticScores], shrinkage: ReturnShrinkage = SHRINKAGE
) -> np.ndarray:
    """Compute each arrival's chance of coming back. `earlier` comes from `score_earlier_arrivals`."""

    def terms(people: PrognosticScores) -> np.ndarray:
        """Scale the terms so that each coefficient's prior has unit variance."""
        others = (
            people.active_logit,
            people.feature("days_since_edit_1") - 2,
            people.feature("log_edits_28d") - 1,
        )
        return np.column_stack(
            [np.full(len(people.future), shrinkage.level), shrinkage.slope * np.transpose(others)]
        )

    past = PrognosticScores.concatenate(earlier)
    months_ago = np.repeat(np.arange(len(earlier)), [len(month.future) for month in earlier])
    unchanged = np.array([0, 1 / shrinkage.slope, 0, 0])
    weight = 0.5 ** (months_ago / shrinkage.half_life_months)
    fit = fit_logistic(terms(past), past.future > 0, unchanged, strength=1, weight=weight)
    return sigmoid(terms(arrivals) @ fit.coefficients)
