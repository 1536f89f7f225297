"""The summary of an ingested history, which the workflow writes as history.json."""

from datetime import date, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from wikicast.history.links import user_talk_url
from wikicast.io.files import StrPath

SUMMARY, LEFT_OUT = "history.json", "left_out.csv"


class HistorySummary(BaseModel, frozen=True):
    """The size and extent of a history, and counts of what was left out. Times are None if it is empty."""

    edits: int
    editors: int
    first: datetime | None
    last: datetime | None
    activity_end: datetime | None  # the last edit, not counting stray edits
    default_cutoff: datetime | None
    stray_edits: int  # a few edits dated after activity has ended, probably by mistake
    source_last: datetime | None  # how far the source reaches, on any page, not counting stray edits
    outages: list[date]  # as configured
    campaigns: list[date]  # as configured
    skipped: dict[str, int]  # rows that do not count, by reason
    accounts_left_out: int
    humans: list[str]  # the editors listed in the `humans` setting
    blocks: int
    unreadable_blocks: int
    git: bool  # every edit is a commit
    simulated: bool
    page_prefix: str | None = None  # the wiki's URL, to which a title is appended, if a source gives it

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a history.json."""
        return cls.model_validate_json(Path(path).read_bytes())

    def user_page(self, user: str) -> str | None:
        """Return the URL of an editor's talk page, or None if the sources do not say where the wiki is."""
        return user_talk_url(self.page_prefix, user)

    def has_edits_from(self, cutoff: int) -> bool:
        """Tell whether edits at or after `cutoff` (Unix seconds) are known, which makes it a backtest.

        This is never so at the default cutoff. Stray edits do not count.
        """
        return self.activity_end is not None and self.activity_end.timestamp() >= cutoff
