"""The append-only store of issued forecasts, each in a folder STORE/CUTOFF_HORIZONd/REVISION/.

Format 2 holds only forecasts that were made without later data. Format 1 also holds backtests, and does
not mark them; see `_is_format_1_backtest`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from wikicast.community.outlook.forecast import Outlook
from wikicast.errors import WikicastError
from wikicast.forecast.contact_lists.lists import LIST_COLUMNS
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.record import iso
from wikicast.history.readers.times import unix_seconds
from wikicast.io.files import StrPath, atomic, read_json, write_json
from wikicast.runtime.jobs import NOTICE, log

FORMAT_VERSION = 2
_FORMAT_1_ACTIVE_EDITS = 5
_FOLDER_NAME = re.compile(r"(?P<cutoff>\d{4}-\d\d-\d\d(?:T\d{6}Z)?)_(?P<horizon_days>\d+)d")
_READ_ERRORS = (OSError, ValueError, LookupError, TypeError)
_COLUMNS = [
    *("user", "edits", "p_active", "edits_low", "edits_high", "mean_edits", "p_drop", "p_regular"),
    *("edits_last_year", *LIST_COLUMNS),
]


@dataclass(frozen=True)
class IssuedForecast:
    """A forecast as it was published, with all that is needed to score it later."""

    cutoff: int  # Unix seconds
    horizon_days: int
    method: str
    simulated: bool
    year: dict[str, dict[str, float | None]]  # the outlook's next twelve months against the last, by measure
    people: pd.DataFrame  # a row for each editor, under their real name
    outlook: pd.DataFrame  # the rows of outlook.csv
    active_edits: int = _FORMAT_1_ACTIVE_EDITS  # the monthly edits that made an editor active

    @classmethod
    def from_results(cls, people: pd.DataFrame, model: ForecastModel, outlook: Outlook) -> Self:
        """Collect the forecast of one run. `people` comes from `assess`."""
        return cls(
            cutoff=unix_seconds(outlook.cutoff),
            horizon_days=model.horizon_days,
            method=model.method,
            simulated=model.simulated,
            year={measure: vars(ahead) for measure, ahead in outlook.year.items()},
            people=people[_COLUMNS],
            outlook=outlook.table,
            active_edits=outlook.active_edits,
        )

    def _metadata(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if not isinstance(value, pd.DataFrame)}

    def equals(self, other: Self) -> bool:
        """Return whether both forecasts have the same settings and figures."""
        return (
            self._metadata() == other._metadata()
            and self.people.equals(other.people)
            and self.outlook.equals(other.outlook)
        )

    def save(self, folder: Path) -> None:
        """Write the forecast to a new folder, atomically."""
        header = {"format_version": FORMAT_VERSION, "issued": datetime.now(UTC).isoformat(timespec="seconds")}
        with atomic(folder) as draft:
            write_json(draft / "issue.json", header | {"about": self._metadata()})
            self.people.to_parquet(draft / "people.parquet", index=False)
            self.outlook.to_parquet(draft / "outlook.parquet", index=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a forecast of this format or an earlier one."""
        try:
            content = read_json(folder / "issue.json")
            if content["format_version"] > FORMAT_VERSION:
                raise WikicastError(f"{folder}: a later release stored this forecast; upgrade wikicast")
            people = pd.read_parquet(folder / "people.parquet", columns=_COLUMNS)
            return cls(**content["about"], people=people, outlook=pd.read_parquet(folder / "outlook.parquet"))
        except _READ_ERRORS:
            raise WikicastError(f"{folder}: this stored forecast is damaged; restore or delete it") from None


class _Format1Header(NamedTuple):
    cutoff: int
    issued: datetime


def _revisions(folder: Path) -> list[Path]:
    """List the revisions of one cutoff and horizon, newest first."""
    numbered = (path for path in folder.glob("*") if path.name.isdecimal())
    return sorted(numbered, key=lambda path: int(path.name), reverse=True)


def _format_1_headers(store: StrPath) -> dict[Path, _Format1Header]:
    headers = {}
    for path in Path(store).glob("*/*/issue.json"):
        try:
            content = read_json(path)
            if content["format_version"] == 1:
                issued = datetime.fromisoformat(content["issued"])
                headers[path.parent] = _Format1Header(content["about"]["cutoff"], issued)
        except (*_READ_ERRORS, WikicastError):
            continue  # `_load_or_report` names a damaged forecast when it is needed
    return headers


def _is_format_1_backtest(revision: Path, headers: dict[Path, _Format1Header]) -> bool:
    """Return whether a forecast with a later cutoff was stored first, which shows that later data existed."""
    own = headers.get(revision)
    return own is not None and any(
        other.cutoff > own.cutoff and other.issued < own.issued for other in headers.values()
    )


def _load_or_report(revision: Path) -> IssuedForecast | None:
    """Load a forecast, or log why not: one unreadable forecast must not hold up the next."""
    try:
        return IssuedForecast.load(revision)
    except WikicastError as error:
        log.log(NOTICE, "%s", error)
        return None


def store_forecast(store: StrPath, forecast: IssuedForecast) -> None:
    """Add a forecast as the next revision of its cutoff and horizon, unless it equals the last one."""
    folder = Path(store, f"{iso(forecast.cutoff).replace(':', '')}_{forecast.horizon_days}d")
    revisions = _revisions(folder)
    if revisions and (latest := _load_or_report(revisions[0])) and latest.equals(forecast):
        return
    number = int(revisions[0].name) + 1 if revisions else 1
    forecast.save(folder / str(number))
    if revisions:
        log.log(NOTICE, "%s: the forecast has changed; stored as revision %d, beside the old", folder, number)


def issued_before(store: StrPath, cutoff: int) -> Iterator[IssuedForecast]:
    """Yield the last issued revision of each forecast with an earlier cutoff, latest cutoff first."""
    names = filter(None, (_FOLDER_NAME.fullmatch(path.name) for path in Path(store).glob("*")))
    folders = [(unix_seconds(name["cutoff"]), int(name["horizon_days"]), name.string) for name in names]
    headers = _format_1_headers(store)
    for its_cutoff, _, name in sorted(folders, reverse=True):
        if its_cutoff >= cutoff:
            continue
        issued = [path for path in _revisions(Path(store, name)) if not _is_format_1_backtest(path, headers)]
        if issued and (forecast := _load_or_report(issued[0])):
            yield forecast
