"""From trained members to an ensemble."""

import numpy as np

from wikicast.forecast.combine.calibration import fit_calibration
from wikicast.forecast.combine.ensemble import Ensemble
from wikicast.forecast.combine.weights import HALF_LIFE, mean_held_out, weigh
from wikicast.forecast.features.encoding import Encoder
from wikicast.forecast.features.matrix import Matrix
from wikicast.forecast.members.batches import Pool
from wikicast.forecast.prior.network import Prior


def solve_ensemble(
    matrix: Matrix, pool: Pool, prior: Prior | None, *, weights: str, shrinkage: float
) -> Ensemble:
    candidates, solved = weigh(pool, matrix, solve=weights == "solved", shrinkage=shrinkage)
    held_out = mean_held_out((values for _, values in candidates), list(solved), len(matrix))
    calibration = fit_calibration(
        held_out,
        matrix.smooth,
        matrix.future,
        matrix.recency(HALF_LIFE),
        prior.calibration if prior else None,
    )
    encoder = Encoder(tuple(matrix.columns.tolist()), np.array(matrix.edges), prior)
    return Ensemble(encoder, [member for member, _ in candidates], solved, calibration)
