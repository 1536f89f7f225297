"""What was to be expected of people who had a record on a cohort's date.

The prior's hurdle model is recalibrated by Bayesian regression, with two sets of coefficients. The lasting
ones say how this community differs from those that the prior knows. The current ones say how the period
after the date differed for everyone outside the cohort, so that a general rise is not taken for an effect.
Both vary with the forecast. Where few people resemble the members, the coefficients stay uncertain, and the
interval widens. Outcomes are drawn from the posterior predictive distribution, by Laplace's approximation.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from wikicast.community.cohorts.scores import PrognosticScores, evenly_spaced, linear_spline, score_people
from wikicast.forecast.ensemble.probabilities import LOG_LIMIT
from wikicast.forecast.features.samples import ACTIVE_DAYS, edits_in
from wikicast.forecast.prior.network import PriorNetwork
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.stats.links import sigmoid

DRAWS, BLOCK_PEOPLE = 2000, 500
_EARLIER_DATES, _MIN_STEP_DAYS = 8, 30
_PEOPLE_PER_STRATUM = 400
_KNOTS = (0, 0.3, 1, 2, 3.5, 5.5)  # of the forecast of log1p(edits)
_RECENT_DAYS = 30
_MAX_STEPS, _TOLERANCE = 50, 1e-3
# Standard deviations on the log or logit scale, chosen on the tuning half of benchmarks/cohorts.py: of the
# prior on each coefficient, and of a factor for each person, since bursts outrun a negative binomial.
_LASTING_SD, _CURRENT_SD, _PERSONAL_SD = 0.3, 0.2, 0.3

# Maps a linear predictor to each row's derivative of the log likelihood, and its Fisher information.
Score = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class ComparisonPeople(NamedTuple):
    """The people whom the model is recalibrated on."""

    earlier: PrognosticScores  # anyone, on earlier dates whose horizon had ended by the cohort's date
    current: PrognosticScores  # those outside the cohort, on its date


class _Posterior(NamedTuple):
    mode: np.ndarray
    precision: np.ndarray

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Draw coefficients, as DRAWS x terms."""
        noise = rng.standard_normal((len(self.mode), DRAWS))
        return self.mode + np.linalg.solve(np.linalg.cholesky(self.precision).T, noise).T


def _stratified_sample(timeline: AnyTimeline, start: int, excluded: np.ndarray) -> np.ndarray:
    """Sample those who edited before `start`, by their edits in the last year and whether any was recent."""
    by_shard = []
    for shard in timeline.shards():
        known = np.flatnonzero(shard.spans[:, 0] < start)
        year, month = (
            edits_in(shard, start - days * DAY, start, known) for days in (ACTIVE_DAYS, _RECENT_DAYS)
        )
        by_shard.append(2 * np.frexp(year)[1] + (month > 0))
    strata = np.concatenate(by_shard)  # editors are numbered by their first edit, so positions are numbers
    strata[excluded] = -1
    chosen = [
        evenly_spaced(np.flatnonzero(strata == stratum), _PEOPLE_PER_STRATUM)
        for stratum in range(strata.max(initial=0) + 1)
    ]
    return np.sort(np.concatenate(chosen))


def comparison_people(
    network: PriorNetwork, timeline: AnyTimeline, members: np.ndarray, start: int, days: int
) -> ComparisonPeople:
    """Score the people to compare with. No edit that a member made from `start` on is among the outcomes."""

    def scored(moment: int, excluded: np.ndarray) -> PrognosticScores:
        return score_people(network, timeline, _stratified_sample(timeline, moment, excluded), moment, days)

    step = max(days // 2, _MIN_STEP_DAYS)
    dates = (start - (days + step * number) * DAY for number in range(_EARLIER_DATES))
    earlier = PrognosticScores.concatenate(scored(moment, members[:0]) for moment in dates)
    return ComparisonPeople(earlier, scored(start, members))


def _basis(people: PrognosticScores) -> np.ndarray:
    """Build people x terms, each scaled to vary by about 1: a constant, the forecast, and kinds of record."""
    silence, log_month = people.feature("days_since_edit_1"), people.feature("log_edits_28d")
    is_dormant = silence > np.log1p(ACTIVE_DAYS)
    month_share = np.expm1(log_month) / np.maximum(np.expm1(people.feature("log_edits_365d")), 1)
    return np.column_stack(
        [
            ~is_dormant,
            *(term * ~is_dormant for term in linear_spline(people.log_edits, _KNOTS)),
            people.feature("age_days") <= np.log1p(_RECENT_DAYS),
            silence <= np.log1p(_RECENT_DAYS),
            # People are often picked for having just been busy, and communities differ in what follows that.
            log_month / 3,
            people.feature("active_days_30d") / 2,
            month_share,
            month_share * people.log_edits,
            # The prior never saw anyone who was away for over a year, so it can be far off for them.
            3 * is_dormant,
            is_dormant * (silence - np.log1p(ACTIVE_DAYS)),
        ]
    )


def _terms(people: PrognosticScores, is_current: np.ndarray) -> np.ndarray:
    """Scale the basis so that every coefficient has a standard normal prior."""
    basis = _basis(people)
    return np.hstack([_LASTING_SD * basis, _CURRENT_SD * basis * is_current[:, None]])


def _fit(terms: np.ndarray, offset: np.ndarray, score: Score) -> _Posterior:
    """Find the posterior mode of a generalised linear model by Fisher scoring, in steps of bounded size."""
    mode = np.zeros(terms.shape[1])
    for _ in range(_MAX_STEPS):
        slope, information = score(offset + terms @ mode)
        precision = (terms.T * information) @ terms + np.eye(len(mode))
        step = np.linalg.solve(precision, terms.T @ slope - mode)
        size = np.abs(step).max()
        mode += step / max(size, 1)
        if size < _TOLERANCE:
            break
    return _Posterior(mode, precision)


def _fit_active(terms: np.ndarray, people: PrognosticScores) -> _Posterior:
    def score(logit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probability = sigmoid(logit)
        return (people.future > 0) - probability, probability * (1 - probability)

    return _fit(terms, people.active_logit, score)


def _fit_counts(terms: np.ndarray, active: PrognosticScores) -> tuple[_Posterior, _Posterior]:
    """Fit the negative binomial's log mean, and then its log shape."""
    extra, prior_shape = active.future - 1.0, np.exp(active.log_shape)

    def mean_score(log_mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weight = prior_shape / (prior_shape + np.exp(log_mean))
        return weight * (extra - np.exp(log_mean)), weight * np.exp(log_mean)

    mean_fit = _fit(terms, active.log_mean, mean_score)
    mean = np.exp(active.log_mean + terms @ mean_fit.mode)

    def shape_score(log_shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape = np.exp(log_shape)
        slope = special.digamma(extra + shape) - special.digamma(shape) + log_shape - np.log(mean + shape)
        slope = shape * (slope + (mean - extra) / (mean + shape))
        return slope, slope**2  # the outer product of gradients stands in for the information

    return mean_fit, _fit(terms, active.log_shape, shape_score)


def draw_known(
    members: PrognosticScores, others: ComparisonPeople, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the edits that the members might have made, as blocks of DRAWS x members, in their order."""
    people = PrognosticScores.concatenate(others)
    terms = _terms(people, np.arange(len(people.future)) >= len(others.earlier.future))
    is_active = people.future > 0
    mean_fit, shape_fit = _fit_counts(terms[is_active], people.take(is_active))
    by_logit, by_mean = _fit_active(terms, people).draw(rng), mean_fit.draw(rng)
    for first in range(0, len(members.future), BLOCK_PEOPLE):
        block = members.take(np.arange(first, min(first + BLOCK_PEOPLE, len(members.future))))
        own = _terms(block, np.ones(len(block.future)))
        logit = block.active_logit + by_logit @ own.T
        draws, rows = np.nonzero(rng.random(logit.shape) < sigmoid(logit))
        log_mean = (block.log_mean + by_mean @ own.T)[draws, rows]
        log_mean += rng.normal(-(_PERSONAL_SD**2) / 2, _PERSONAL_SD, len(rows))
        shape = np.exp(block.log_shape + own @ shape_fit.mode)[rows]
        edits = np.zeros(logit.shape, np.int64)
        edits[draws, rows] = 1 + rng.poisson(rng.gamma(shape, np.exp(log_mean.clip(max=LOG_LIMIT)) / shape))
        yield edits
