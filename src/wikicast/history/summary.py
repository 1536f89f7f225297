"""history.json: what a history holds, and what was left out of it."""

from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from wikicast.io.files import StrPath

SUMMARY = "history.json"


class Summary(BaseModel, frozen=True):
    edits: int
    editors: int
    first: datetime | None
    last: datetime | None
    source_last: datetime | None  # how far the source reaches, before any narrowing
    skipped: dict[str, int]
    blocks: int
    unreadable_blocks: int
    git: bool  # every edit is a commit
    simulated: bool

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())
