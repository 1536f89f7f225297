"""What metrics.json holds."""

from typing import Annotated

from pydantic import AfterValidator

from wikicast.community.contacts.lists import ListScore
from wikicast.io.json_model import JsonModel

Rounded = Annotated[float, AfterValidator(lambda value: round(value, 4))]


class Estimate(JsonModel):
    """With its 95% interval."""

    value: Rounded
    low: Rounded
    high: Rounded

    @property
    def holds_zero(self) -> bool:
        return self.low <= 0 <= self.high


class Decile(JsonModel):
    editors: int
    expected: Rounded
    actual: Rounded


class Calibration(JsonModel):
    error: Rounded
    deciles: list[Decile]
    interval_coverage: Rounded | None
    interval_editors: int
    expected_edits: int
    actual_edits: int
    missed_edits: int  # the gaps between those two at each cutoff, added up without their signs
    expected_active: int
    actual_active: int


class ForecastScores(JsonModel):
    forecasts: int
    rmsle: dict[str, Estimate]
    rmsle_minus_baseline: dict[str, Estimate]
    auc: dict[str, Estimate | None]  # None if everyone stayed, or nobody
    calibration: Calibration


class BacktestScores(ForecastScores):
    """The forecasts of one or more cutoffs, together and apart."""

    verdict: str
    baseline_wins: list[str]
    cutoffs: list[str]
    groups: dict[str, ForecastScores]
    by_cutoff: dict[str, ForecastScores]
    lists: dict[str, list[ListScore]]  # by cutoff


class ForecastMetrics(JsonModel):
    simulated: bool
    method: str
    horizon_days: int
    forecast: BacktestScores | None  # None until its horizon has passed
    backtest: BacktestScores | None
