"""Gaussian random search for a member's hyperparameters (Puurula, 2012)."""

from collections.abc import Callable, Mapping

import numpy as np

from wikicast.tagging.models.base import Hyperparameter, values_at

# The published search multiplies its standard deviation by 0.9 in each of 40 iterations.
_DECAY, _PUBLISHED_ITERATIONS = 0.9, 40
_MAX_PARENTS = 3


def gaussian_search(
    score: Callable[[dict[str, float]], float],
    space: Mapping[str, Hyperparameter],
    iterations: int,
    batch: int,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Maximise `score`: start at the defaults, and draw each batch ever closer around the best points."""
    points = [np.array([parameter.default_position for parameter in space.values()])]
    scores = [score(values_at(space, points[0])) if iterations else 0]
    # A short search narrows as far as the published one does, only sooner.
    speed = max(1, _PUBLISHED_ITERATIONS / (iterations + 1))
    for step in np.arange(iterations) * speed:
        parents = np.argsort(-np.array(scores), kind="stable")[: min(_MAX_PARENTS, 1 + batch // 4)]
        for i in range(batch):
            point = rng.normal(points[parents[i % len(parents)]], _DECAY**step).clip(0, 1)
            points.append(point)
            scores.append(score(values_at(space, point)))
    return values_at(space, points[int(np.argmax(scores))])
