"""Learn the outlook's coefficients from many histories.

python -m wikicast.community.outlook.training HISTORY...   rebuilds the shipped ones
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from wikicast.community.outlook.coefficients import SHIPPED, Coefficients, Pooled
from wikicast.community.outlook.features import Inputs, measure_inputs, read_signals
from wikicast.community.outlook.regression import BAND, Regression, project
from wikicast.community.periods import MEASURES, month_of, month_start
from wikicast.forecast.timeline.fingerprint import fingerprint_of
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.stats.quantiles import fit_quantile

FOLDS = 8
_LEAST_EDITORS = 69  # of the smallest history
_STRENGTH = {"whole": 500, "rest": 10, "months": 30, "year": 10}
_NEAREST = 0.01  # stands in for the distance of an outcome on the other side of the median


@dataclass(frozen=True)
class Lessons:
    """One measure at many origins of many histories, and what followed."""

    inputs: Inputs
    outcomes: np.ndarray  # origins x MONTHS; NaN where unknown
    blur: np.ndarray  # added to counts, so that a band's ends move smoothly even where most are 0 or 1
    source: np.ndarray
    weight: np.ndarray
    is_established: np.ndarray  # it had _LEAST_EDITORS by then


def draw_lessons(timelines: Sequence[Timeline], seed: int = 0) -> list[Lessons]:
    """For each of the MEASURES. Origins lie at the start of every month, and at one other point of each."""
    random = np.random.default_rng(seed)
    read = [
        (source, read_signals(timeline, cutoff))
        for source, timeline in enumerate(timelines)
        for start in [int(month_start(month_of(timeline.cutoff)))]
        for cutoff in (start, start - int(random.integers(28 * DAY)))
        if cutoff > timeline.first
    ]
    inputs = [measure_inputs(signals) for _, signals in read]
    outcomes = np.concatenate([signals.outcomes() for _, signals in read])
    source = np.concatenate([np.full(len(signals.origin), source) for source, signals in read])
    # A long history says more than a short one, but not in proportion; a calm one more than a restless one.
    unrest = np.concatenate([each[0].unrest for each in inputs])
    weight = np.bincount(source)[source] ** -0.5 / (0.1 + unrest)

    so_far = np.concatenate(
        [np.expm1(signals.series[:, MEASURES.index("newcomers")]).cumsum() for _, signals in read]
    )
    is_established = so_far.round() >= _LEAST_EDITORS

    def joined(at: int) -> Inputs:
        names = (field.name for field in fields(Inputs))
        return Inputs(*(np.concatenate([getattr(each[at], name) for each in inputs]) for name in names))

    blur = random.uniform(-0.5, 0.5, outcomes.shape)
    return [
        Lessons(joined(at), outcomes[:, :, at], blur[:, :, at], source, weight, is_established)
        for at in range(len(MEASURES))
    ]


def _learn_measure(lessons: Lessons, sources: np.ndarray) -> dict[str, np.ndarray]:
    inputs, found = lessons.inputs, {}
    # Neighbouring origins say nearly the same.
    used = np.isin(lessons.source, sources) & (np.arange(len(lessons.source)) % 2 == 0)
    weight = lessons.weight / lessons.weight[used].mean()
    months = np.c_[lessons.outcomes[:, 0] - inputs.known, lessons.outcomes[:, 1:]]
    whole = np.c_[np.where(inputs.elapsed > 0, np.nan, months[:, 0]), months[:, 1:]]
    counts = {
        "whole": whole,
        "rest": months[:, 0],
        "months": months + lessons.blur,
        "year": months.sum(axis=1) + lessons.blur[:, 0],
    }

    def solve(regression: Regression) -> np.ndarray:
        target = np.log1p(counts[regression.of])
        if regression.side:
            target = np.log(np.maximum(regression.side * (target - regression.median), _NEAREST))
        target -= regression.offset
        # The histories are of communities that caught on. Their first days show how well things can go,
        # but not how they usually go, nor how badly.
        origins = used if regression.side > 0 or regression.of == "rest" else used & lessons.is_established
        rows = np.nonzero((np.isfinite(target).T & origins).T)
        found[regression.name] = fit_quantile(
            regression.columns[rows],
            target[rows],
            weight[rows[0]],
            quantile=(1 + BAND) / 2 if regression.side else 0.5,
            strength=_STRENGTH[regression.of],
        ).round(4)
        return regression.offset + regression.columns @ found[regression.name]

    project(inputs, solve)
    return found


def learn(lessons: Sequence[Lessons], sources: np.ndarray) -> Coefficients:
    """From the histories with these positions alone."""
    return {measure: _learn_measure(each, sources) for measure, each in zip(MEASURES, lessons, strict=True)}


def learn_in_folds(timelines: Mapping[str, Timeline], folds: int = FOLDS) -> Pooled:
    """One set of coefficients from all the histories, and one without each fold of them."""
    names = np.array(sorted(timelines))
    lessons, sources = draw_lessons([timelines[name] for name in names]), np.arange(len(names))
    left_out = [sources[:0], *(sources[fold::folds] for fold in range(folds))]
    return Pooled(
        marks={name: fingerprint_of(timelines[name], count=1, periods=3) for name in sorted(timelines)},
        unseen=[names[fold].tolist() for fold in left_out],
        coefficients=[learn(lessons, np.setdiff1d(sources, fold)) for fold in left_out],
    )


def main() -> None:
    """Replace the shipped coefficients with those learnt from the histories on the command line."""
    from wikicast.forecast.api import read_timeline

    learn_in_folds({Path(path).stem: read_timeline(path) for path in sys.argv[1:]}).save(SHIPPED)
