"""The settings of a forecast, and the jobs that they imply."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from wikicast.forecast.methods import METHODS
from wikicast.forecast.models.registry import MODELS
from wikicast.history.settings import Day, OneOrMore
from wikicast.runtime.settings import Settings

OFFSET_DAYS = 30
TermsName = Literal["wiki", "git", "forum"]


def _check_share(given: Any) -> Any:
    if given not in (None, "auto") and not (isinstance(given, float) and 0 < given < 1):
        raise ValueError(f"expected a share between 0 and 1, such as 0.5, or auto, not {given!r}")
    return given


def _empty_if_null(given: Any) -> Any:
    return {} if given is None else given


def _check_people(given: Any) -> Any:
    if not given or not isinstance(given, str | list):
        raise ValueError("give a list of names, or a file with one name on each line")
    return given


class CohortSettings(Settings):
    """One entry of `cohorts`: people who took part in something, and the day to follow them from."""

    date: Day = Field(description="count from here; after a one-day event, give the next day")
    people: Annotated[list[str] | str, BeforeValidator(_check_people)] = Field(
        description="a list of names, or a file of them"
    )


class ForecastSettings(Settings):
    """The `forecast` section of the config."""

    method: Literal["blend", "herring"] = Field("blend", description="or herring, the published method")
    horizon_days: int = Field(153, ge=1, le=3650, description="how many days ahead to count edits")
    editors: str | list[str] | None = Field(
        None, description="forecast only these: a list of names, or a file of them; everyone is learnt from"
    )
    offsets: int = Field(32, ge=1, le=400, description="learn from this many past dates, 30 days apart")
    offsets_per_job: int = Field(
        8, ge=1, description="1 gives every offset its own job; never changes a result"
    )
    shards: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="jobs to split the editors over; null is by size; never changes a result",
    )
    max_samples: int = Field(
        3_000_000, ge=100, le=30_000_000, description="a larger training set is subsampled at random"
    )
    quitter_share: Annotated[float | Literal["auto"] | None, BeforeValidator(_check_share)] = Field(
        None, description="bias correction: the share of quitters to train on, or auto to match `editors`"
    )
    trees: int = Field(200, ge=0, le=100_000, description="random trees; herring at full size has 3000")
    trees_per_job: int = Field(
        200, ge=1, description="1 gives every tree its own job; never changes a result"
    )
    boosters: int = Field(0, ge=0, le=500, description="blend: LightGBM models")
    smooth_models: int = Field(4, ge=0, le=500, description="blend: softplus regressions")
    prior: Annotated[str, BeforeValidator(lambda given: "none" if given is None else given)] = Field(
        "shipped", description="blend: a pretrained model; a file from `wikicast prior`, or none"
    )
    weights: Literal["solved", "equal"] = Field("solved", description="or equal: skip the solve")
    shrinkage: float = Field(
        1, ge=0, le=1e6, description="blend: how strongly solved weights are shrunk to the defaults"
    )
    backtests: int = Field(3, ge=0, le=50, description="rerun the method at this many earlier cutoffs")
    active_edits: int = Field(
        5, ge=1, le=100_000, description="an editor with this many edits in a month is an active editor"
    )
    by: Annotated[OneOrMore, AfterValidator(lambda names: list(dict.fromkeys(names)))] = Field(
        [], description="break the measures down by organisation, area, source or any column of a table"
    )
    organisations: dict[str, str | None] | str | None = Field(
        None, description="names for e-mail domains, as in {ibm.com: IBM}, or a table of domain, organisation"
    )
    cohorts: Annotated[dict[str, CohortSettings], BeforeValidator(_empty_if_null)] = Field(
        {}, description="people to follow from a date, as in {mentees: {date: 2023-03-01, people: names.txt}}"
    )
    events: Annotated[
        dict[Day, str],
        BeforeValidator(_empty_if_null),
        AfterValidator(lambda events: dict(sorted(events.items()))),
    ] = Field({}, description="dates to mark on the charts, as in {2023-06-01: New review policy}")
    terms: TermsName | None = Field(
        None, description="the report's nouns: wiki, git, or forum for posts and members; null is by source"
    )
    pseudonyms: bool = Field(
        False, description="replace names in report.html and forecast.csv, and pool small groups"
    )
    submission: bool = Field(False, description="also write submission.csv, in the 2011 contest's format")

    def check_complete(self) -> None:
        """Raise ValueError if these settings contradict each other.

        This is not a validator, because a config's shared section may be completed by each community.
        """
        if self.quitter_share == "auto" and self.editors is None:
            raise ValueError("'quitter_share: auto' matches a list of editors; give one in 'editors'")
        if not any(self.members().values()) and self.matrix_settings()["prior"] == "none":
            raise ValueError(
                "with no prior and no member, nothing would forecast; raise 'trees' or 'smooth_models'"
            )

    def matrix_settings(self) -> dict[str, Any]:
        """Return the settings that decide the training matrix, as keywords of `plan_matrix`."""
        return self.pick("method", "horizon_days", "max_samples", "quitter_share") | {
            "prior": self.prior if METHODS[self.method].uses_prior else "none",
            "editors": self.target_editors(),
        }

    def target_editors(self) -> str | list[str] | None:
        """Return the editors that bias correction matches, or None without it.

        Backtests score these and not `editors`, because a list made today favours those who stayed.
        """
        return self.editors if self.quitter_share else None

    def lags(self, shift: int) -> list[int]:
        """List the days from each offset's end date to the cutoff, for a fit `shift` days before it."""
        return [shift + self.horizon_days + OFFSET_DAYS * offset for offset in range(self.offsets)]

    def lag_batches(self, shift: int) -> list[str]:
        """Name the jobs that compute those offsets, as `first-last`. All fits share one grid of batches."""
        span = min(self.offsets_per_job, self.offsets) * OFFSET_DAYS
        firsts = sorted({lag - (lag - self.horizon_days) % span for lag in self.lags(shift)})
        return [f"{first}-{first + span - OFFSET_DAYS}" for first in firsts]

    def backtest_shifts(self) -> list[int]:
        """List the days from each backtest's cutoff to the forecast's.

        They are at least a horizon apart, and whole offsets, so that backtests share the forecast's samples.
        """
        step = -(-self.horizon_days // OFFSET_DAYS) * OFFSET_DAYS
        return [step * (number + 1) for number in range(self.backtests)]

    def members(self) -> dict[str, int]:
        """Return how many base models of each kind to train."""
        return {kind: self._number(MODELS[kind].count) for kind in METHODS[self.method].kinds or MODELS}

    def member_batches(self) -> list[str]:
        """Name the jobs that train base models, as `kind/first-last`."""
        batches = []
        for kind, count in self.members().items():
            size = self._number(MODELS[kind].per_job)
            batches += [f"{kind}/{first}-{min(first + size, count) - 1}" for first in range(0, count, size)]
        return batches

    def _number(self, setting_or_number: str | int) -> int:
        return getattr(self, setting_or_number) if isinstance(setting_or_number, str) else setting_or_number
