"""history.json: what a history holds, and what was left out of it."""

from datetime import date, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from wikicast.io.files import StrPath

SUMMARY, LEFT_OUT = "history.json", "left_out.csv"


class HistorySummary(BaseModel, frozen=True):
    edits: int
    editors: int
    first: datetime | None
    last: datetime | None
    activity_end: datetime | None  # the last edit but for strays
    stray_edits: int  # a few, dated so long after all others that the dates must be wrong
    source_last: datetime | None  # how far the source reaches, before any narrowing and without strays
    outages: list[date]  # as configured
    skipped: dict[str, int]
    accounts_left_out: int
    humans: list[str]  # the editors whom the `humans` setting vouches for
    blocks: int
    unreadable_blocks: int
    git: bool  # every edit is a commit
    simulated: bool

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())
