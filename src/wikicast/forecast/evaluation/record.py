"""The schema of metrics.json."""

from typing import Annotated

from pydantic import AfterValidator

from wikicast.forecast.contact_lists.lists import ListScore
from wikicast.forecast.total import EditTotal
from wikicast.io.json_model import JsonModel

Rounded = Annotated[float, AfterValidator(lambda value: round(value, 4))]


class Estimate(JsonModel):
    """A statistic with its 95% bootstrap interval."""

    value: Rounded
    low: Rounded
    high: Rounded

    @property
    def holds_zero(self) -> bool:
        """Whether the interval includes zero."""
        return self.low <= 0 <= self.high


class Decile(JsonModel):
    """A tenth of the editors by predicted probability: its mean, and the observed frequency."""

    editors: int
    expected: Rounded
    actual: Rounded


class CalibrationScores(JsonModel):
    """How well the probabilities, intervals and totals matched what happened."""

    error: Rounded
    deciles: list[Decile]
    interval_coverage: Rounded | None
    interval_editors: int
    expected_edits: int
    actual_edits: int
    missed_edits: int  # the sum over the cutoffs of the absolute difference between those two
    expected_active: int
    actual_active: int


class ForecastScores(JsonModel):
    """The scores of some forecasts of single editors, beside those of the baselines."""

    forecasts: int
    rmsle: dict[str, Estimate]
    rmsle_minus_baseline: dict[str, Estimate]
    auc: dict[str, Estimate | None]  # None if everyone stayed, or nobody
    calibration: CalibrationScores


class TotalScore(EditTotal):
    """The forecast of the editors' total at one cutoff, and the edits that they really made."""

    actual: int


class BacktestScores(ForecastScores):
    """The scores of one or more cutoffs: pooled, by group of editors and by cutoff."""

    verdict: str
    baseline_wins: list[str]
    cutoffs: list[str]
    groups: dict[str, ForecastScores]
    by_cutoff: dict[str, ForecastScores]
    totals: dict[str, TotalScore]  # by cutoff
    lists: dict[str, list[ListScore]]  # by cutoff


class ForecastMetrics(JsonModel):
    """The content of metrics.json."""

    simulated: bool
    method: str
    horizon_days: int
    forecast: BacktestScores | None  # None until its horizon has passed
    backtest: BacktestScores | None
