"""From trained members to a model."""

from collections.abc import Sequence
from typing import Any

from wikicast.forecast.ensemble.calibration import fit_calibration
from wikicast.forecast.ensemble.ensemble import Ensemble
from wikicast.forecast.ensemble.weights import HALF_LIFE, mean_held_out, weigh
from wikicast.forecast.features.definition import FAMILIES
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.models.base import Candidate
from wikicast.forecast.models.forest import BinnedForest
from wikicast.forecast.timeline.fingerprint import fingerprint_of
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.name_lists import with_lists_read


def solve_model(
    matrix: TrainingMatrix,
    pool: Sequence[Candidate],
    timeline: AnyTimeline,
    reading: dict[str, Any],
    *,
    weights: str,
    shrinkage: float,
    threads: int = 1,
) -> ForecastModel:
    """`threads` share out whole steps, and so change no result. BLAS's own would."""
    kept, solved = weigh(pool, matrix, solve=weights == "solved", shrinkage=shrinkage, threads=threads)
    held_out = mean_held_out((candidate.held_out() for candidate in kept), list(solved), len(matrix))
    prior = matrix.encoder.prior
    calibration = fit_calibration(
        held_out,
        matrix.smooth,
        matrix.future,
        matrix.recency(HALF_LIFE),
        prior.network.calibration if prior else None,
    )
    ensemble = Ensemble(matrix.encoder, [candidate.member for candidate in kept], solved, calibration)
    # Only trees read the bins, and with them the optional columns.
    binned = matrix.encoder.columns if any(isinstance(own.predictor, BinnedForest) for own, _ in kept) else []
    used = {family.source for family in FAMILIES if set(family.columns) & set(binned)}
    return ForecastModel(
        ensemble,
        method=matrix.method_name,
        horizon_days=matrix.horizon_days,
        cutoff=iso(matrix.cutoff),
        first_edit=iso(timeline.first),
        mark=fingerprint_of(timeline),
        samples=matrix.samples,
        needs=[column for column in timeline.columns if column in used],
        reading=with_lists_read(reading),
    )
