"""Every forecast that was issued, as FOLDER/CUTOFF_HORIZONd/REVISION/. Nothing in it is ever changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import pandas as pd

from wikicast.community.contacts.lists import LIST_COLUMNS
from wikicast.community.outlook.forecast import Outlook
from wikicast.errors import WikicastError
from wikicast.forecast.model import ForecastModel
from wikicast.forecast.timeline.record import iso
from wikicast.io.files import StrPath, atomic, read_json, write_json
from wikicast.runtime.jobs import NOTICE, log

FORMAT_VERSION = 1
_KEY = re.compile(r"(\d{4}-\d\d-\d\d(?:T\d{6}Z)?)_(\d+)d")
_COLUMNS = [
    *("user", "edits", "p_active", "edits_low", "edits_high", "mean_edits", "p_drop", "p_regular"),
    *("edits_last_year", *LIST_COLUMNS),
]


def _seconds(moment: str) -> int:
    return int(pd.Timestamp(moment, tz="UTC").timestamp())


@dataclass(frozen=True)
class IssuedForecast:
    cutoff: int
    horizon_days: int
    method: str
    simulated: bool
    year: dict[str, dict[str, float | None]]  # the outlook's next twelve months against the last, by measure
    people: pd.DataFrame  # under their exact names
    outlook: pd.DataFrame  # the rows of outlook.csv

    @classmethod
    def of(cls, people: pd.DataFrame, model: ForecastModel, outlook: Outlook) -> Self:
        year = {measure: vars(ahead) for measure, ahead in outlook.year.items()}
        about = (_seconds(outlook.cutoff), model.horizon_days, model.method, model.simulated)
        return cls(*about, year, people[_COLUMNS], outlook.table)

    def _about(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if not isinstance(value, pd.DataFrame)}

    def says_the_same(self, other: Self) -> bool:
        return (
            self._about() == other._about()
            and self.people.equals(other.people)
            and self.outlook.equals(other.outlook)
        )

    def save(self, folder: Path) -> None:
        stamp = {"format_version": FORMAT_VERSION, "issued": datetime.now(UTC).isoformat(timespec="seconds")}
        with atomic(folder) as draft:
            write_json(draft / "issue.json", stamp | {"about": self._about()})
            self.people.to_parquet(draft / "people.parquet", index=False)
            self.outlook.to_parquet(draft / "outlook.parquet", index=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            content = read_json(folder / "issue.json")
            if content["format_version"] > FORMAT_VERSION:
                raise WikicastError(f"{folder}: a later release stored this forecast; upgrade wikicast")
            people = pd.read_parquet(folder / "people.parquet", columns=_COLUMNS)
            return cls(**content["about"], people=people, outlook=pd.read_parquet(folder / "outlook.parquet"))
        except (OSError, ValueError, LookupError, TypeError):
            raise WikicastError(f"{folder}: this stored forecast is damaged; restore or delete it") from None


def _last_revision(key: Path) -> int:
    return max((int(path.name) for path in key.glob("*") if path.name.isdecimal()), default=0)


def _latest(key: Path) -> IssuedForecast | None:
    """One unreadable forecast must not hold up the next."""
    try:
        return IssuedForecast.load(key / str(revision)) if (revision := _last_revision(key)) else None
    except WikicastError as error:
        log.log(NOTICE, "%s", error)
        return None


def keep(store: StrPath, issue: IssuedForecast) -> None:
    """Add the issue, unless it is there. If it differs from what is there, it becomes the next revision."""
    key = Path(store, f"{iso(issue.cutoff).replace(':', '')}_{issue.horizon_days}d")
    if (latest := _latest(key)) and latest.says_the_same(issue):
        return
    revision = _last_revision(key) + 1
    issue.save(key / str(revision))
    if revision > 1:
        log.log(NOTICE, "%s: the forecast has changed; stored as revision %d, beside the old", key, revision)


def issued_before(store: StrPath, cutoff: int) -> Iterator[IssuedForecast]:
    """The last revision of each forecast with an earlier cutoff, latest first."""
    found = filter(None, (_KEY.fullmatch(path.name) for path in Path(store).glob("*")))
    keys = sorted((_seconds(key[1]), int(key[2]), key[0]) for key in found)
    return filter(None, (_latest(Path(store, name)) for start, _, name in keys[::-1] if start < cutoff))
