"""The chance that a newcomer comes back: the probability of any edit in the horizon after the cutoff.

It is the prior's probability, recalibrated by a ridge logistic regression on the community's own earlier
newcomers. So it needs no trained forecast, and a community with no past stays near the prior.
"""

from typing import NamedTuple

import numpy as np

from wikicast.community.cohorts.scores import (
    PrognosticScores,
    edit_spans,
    evenly_spaced,
    linear_spline,
    score_people,
)
from wikicast.forecast.prior.network import PriorNetwork
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.stats.links import sigmoid
from wikicast.stats.logistic import fit_logistic

ARRIVAL_DAYS = 30
_EARLIER_MONTHS, _PEOPLE_PER_MONTH = 36, 1000
_HALF_LIFE_MONTHS = 9  # of an earlier newcomer's weight
_KNOTS = (-3, -1.5, -0.5, 0.5, 2)  # of the prior's logit


class _Term(NamedTuple):
    """A term of the regression, with the mean and standard deviation of its coefficient's normal prior."""

    values: np.ndarray
    mean: float
    deviation: float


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


def _terms(people: PrognosticScores) -> list[_Term]:
    """List the terms. Their constants were chosen on the tuning half of benchmarks/newcomers.py."""
    active_days = np.expm1(people.feature("active_days_30d")).round()
    return [
        _Term(np.ones(len(active_days)), mean=-1, deviation=0.3),
        _Term(people.active_logit + 1, mean=0.93, deviation=0.15),
        *(_Term(values, mean=0, deviation=0.2) for values in linear_spline(people.active_logit, _KNOTS)),
        _Term(np.isin(active_days, (2, 3)), mean=-0.25, deviation=0.15),
        _Term(people.feature("days_since_edit_1") - 2, mean=0, deviation=0.15),
        _Term(people.feature("log_edits_28d") - 1, mean=0, deviation=0.15),
    ]


def _design(people: PrognosticScores) -> np.ndarray:
    """Build people x terms, scaled so that each coefficient's prior has unit variance."""
    return np.column_stack([term.values * term.deviation for term in _terms(people)])


def return_probability(arrivals: PrognosticScores, earlier: list[PrognosticScores]) -> np.ndarray:
    """Compute each arrival's chance of coming back. `earlier` comes from `score_earlier_arrivals`."""
    past = PrognosticScores.concatenate(earlier)
    months_ago = np.repeat(np.arange(len(earlier)), [len(month.future) for month in earlier])
    centre = np.array([term.mean / term.deviation for term in _terms(arrivals)])
    weight = 0.5 ** (months_ago / _HALF_LIFE_MONTHS)
    fit = fit_logistic(_design(past), past.future > 0, centre, strength=1, weight=weight)
    return sigmoid(_design(arrivals) @ fit.coefficients)
