"""The last training stage: weigh and calibrate the base models, and record what they were trained on."""

from collections.abc import Sequence
from typing import Any

from wikicast.forecast.ensemble.calibration import fit_calibration
from wikicast.forecast.ensemble.ensemble import ForecastEnsemble
from wikicast.forecast.ensemble.weights import HALF_LIFE, fit_weights, mean_held_out
from wikicast.forecast.features.definition import FAMILIES
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.models.base import CandidateModel
from wikicast.forecast.timeline.fingerprint import fingerprint_of
from wikicast.forecast.timeline.record import iso
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.history.name_lists import with_lists_read


def solve_model(
    matrix: TrainingMatrix,
    pool: Sequence[CandidateModel],
    timeline: AnyTimeline,
    history_settings: dict[str, Any],
    *,
    weights: str,
    shrinkage: float,
    threads: int = 1,
) -> ForecastModel:
    """Combine trained base models into a `ForecastModel`.

    `threads` share out whole steps, and so change no result. BLAS's own threads would.
    """
    kept, solved = fit_weights(pool, matrix, solve=weights == "solved", shrinkage=shrinkage, threads=threads)
    members, prior = [candidate.member for candidate in kept], matrix.encoder.prior
    calibration = fit_calibration(
        log_edits=mean_held_out((candidate.held_out() for candidate in kept), list(solved), len(matrix)),
        log_features=matrix.log_features,
        future=matrix.future,
        weight=matrix.recency_weights(HALF_LIFE),
        prior=prior.network.calibration if prior else None,
    )
    # Only the binned features come from the edit table's optional columns.
    binned = matrix.encoder.columns if any(member.predictor.uses_bins for member in members) else []
    sources = {family.source for family in FAMILIES if set(family.columns) & set(binned)}
    return ForecastModel(
        ForecastEnsemble(matrix.encoder, members, solved, calibration),
        method=matrix.method_name,
        horizon_days=matrix.horizon_days,
        cutoff=iso(matrix.cutoff),
        first_edit=iso(timeline.first),
        fingerprint=fingerprint_of(timeline),
        samples=matrix.samples,
        required_columns=[column for column in timeline.columns if column in sources],
        history_settings=with_lists_read(history_settings),
    )
