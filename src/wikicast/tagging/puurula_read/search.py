"""Gaussian random search for a member's parameters."""

from collections.abc import Callable, Mapping

import numpy as np

from wikicast.tagging.models.base import Range

_SHRINK = 0.9
_PARENTS = 3


def _position(span: Range) -> float:
    low, usual, high = np.log(span[:3]) if span.log else span[:3]
    return float((usual - low) / (high - low))


def parameters_at(ranges: Mapping[str, Range], point: np.ndarray) -> dict[str, float]:
    """The parameters at a point of the unit cube."""
    return {
        name: float(
            span.low * (span.high / span.low) ** at if span.log else span.low + (span.high - span.low) * at
        )
        for (name, span), at in zip(ranges.items(), point, strict=True)
    }


def gaussian_search(
    score: Callable[[dict[str, float]], float],
    ranges: Mapping[str, Range],
    iterations: int,
    batch: int,
    random: np.random.Generator,
) -> dict[str, float]:
    """Start at the usual values, and draw each batch around the best points so far, ever more closely."""
    points = [np.array([_position(span) for span in ranges.values()])]
    scores = [score(parameters_at(ranges, points[0])) if iterations else 0]
    # A short search narrows as far as the published one does in its 40 rounds, only sooner.
    for step in np.arange(iterations) * max(1, 40 / (iterations + 1)):
        best = np.argsort(-np.array(scores), kind="stable")[: min(_PARENTS, 1 + batch // 4)]
        for at in range(batch):
            point = random.normal(points[best[at % len(best)]], _SHRINK**step).clip(0, 1)
            points.append(point)
            scores.append(score(parameters_at(ranges, point)))
    return parameters_at(ranges, points[int(np.argmax(scores))])
