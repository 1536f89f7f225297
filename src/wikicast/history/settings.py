"""A community's settings for finding, reading and filtering its history."""

import re
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from wikicast.history.sources import is_api, is_git_url
from wikicast.io.remote.settings import MirrorAccess, Refresh, check_wiki_names
from wikicast.runtime.settings import Encoding, Settings, refuse_unknown_keys

MAPPABLE_COLUMNS = (
    *("user", "user_id", "timestamp", "page", "title", "revision_id", "parent_id", "namespace"),
    *("is_new", "is_minor", "is_auto", "is_anonymous", "is_temporary", "is_bot", "is_reverted"),
    *("comment", "comment_length", "tags", "size_change"),
)


def parse_moment(value: Any) -> datetime:
    """Read an ISO 8601 date or time; one without a zone is UTC."""
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"'{value}' is not a date; write it like 2018-01-31") from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str | int | date) else value


Moment = Annotated[datetime, BeforeValidator(parse_moment)]
OneOrMore = Annotated[list[str], BeforeValidator(_listed)]
Day = Annotated[date, BeforeValidator(lambda value: parse_moment(value).date())]
Overlap = Literal["same", "separate"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class ReadOptions(Settings):
    """Settings for reading a table or a repository."""

    columns: dict[str, str | None] = Field(
        {}, description="a table's own column names, as in {user: Who, timestamp: When}; null ignores one"
    )
    date_order: DateOrder | None = Field(
        None, description="dmy, mdy or ymd, for a table whose dates (01/02/2024) could be read two ways"
    )
    encoding: Encoding = None
    co_authors: bool = Field(
        False, description="count a commit for each person in its Co-authored-by lines too"
    )

    @field_validator("columns")
    @classmethod
    def _known_columns(cls, columns: dict[str, str | None]) -> dict[str, str | None]:
        refuse_unknown_keys(columns, MAPPABLE_COLUMNS)
        if not columns.get("user", "user") or not columns.get("timestamp", "timestamp"):
            raise ValueError("user and timestamp cannot be ignored; give their names in the table")
        return columns


class EditFilterSettings(Settings):
    """Settings that decide which edits count."""

    bots: list[str] | str = Field([], description="more accounts to leave out: a list, or a file of names")
    humans: list[str] | str = Field([], description="accounts to keep that look like bots or placeholders")
    temporary_names: OneOrMore = Field(
        [], description="the wiki's own pattern of temporary accounts, as in Guest-*, or a list of them"
    )
    start: Moment | None = Field(None, description="leave out the edits before this date")
    outages: Annotated[list[Day], BeforeValidator(_listed)] = Field(
        [], description="a date within each real closure, whose silence would be taken for missing data"
    )
    imports: Annotated[list[Day], BeforeValidator(_listed)] = Field(
        [], description="days on which accounts were imported in bulk; their edits are left out"
    )
    campaigns: Annotated[list[Day], BeforeValidator(_listed)] = Field(
        [], description="days with a real crowd of editors, which would be taken for an import"
    )
    overlap: Overlap | None = Field(
        None,
        description="same or separate: are equal rows of two files one edit? null is same, but asks of dates",
    )
    namespaces: Annotated[list[int], BeforeValidator(_listed)] = Field(
        [], description="count only these namespaces, by number; empty is all"
    )
    pages: list[str] | str = Field([], description="count only these pages: a list, or a file of titles")
    simulated: bool = Field(False, description="mark every result as coming from simulated data")


class ServerAccess(MirrorAccess):
    """Settings for talking to a server. None of them changes what is stored."""

    requests_per_minute: float = Field(180, gt=0, description="to a wiki's API, one at a time")
    login: str | None = Field(
        None, description="for a private wiki: a bot password's name, as in Me@wikicast"
    )
    password_env: str = Field("WIKICAST_PASSWORD", description="the environment variable with its password")

    @field_validator("password_env")
    @classmethod
    def _only_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the name of an environment variable, in capitals, and not the password")
        return name


class _Origin(Settings):
    history: OneOrMore = Field(
        min_length=1,
        description="wikimedia:NAME, a path, glob, URL, api.php or git repository, or a list",
    )
    cutoff: Moment | None = Field(None, description="forecast from here; null is where activity ends")
    blocks: OneOrMore = Field(
        [], description="a table of user, start, end (empty if for ever), or a logging dump"
    )
    refresh: Refresh = Field(
        None, description="any new value, such as today's date, fetches what is new from a server"
    )

    @field_validator("history", "blocks")
    @classmethod
    def _plain_locations(cls, locations: list[str]) -> list[str]:
        if not all(map(str.strip, locations)):
            raise ValueError("a location is empty; give a path or a URL")
        if any(re.match(r"(?i)(git\+)?(https?://|\w+://[^/@]*:)[^/]*@", location) for location in locations):
            raise ValueError("a URL holds a password, which would reach the logs; put it in ~/.netrc")
        if any(re.match(r"(ext|fd)::|[\w+]+://([^/]*@)?-", location) for location in locations):
            raise ValueError("git would take this URL for a command; give an https, ssh or git address")
        return locations


# Pydantic lists the last base's fields first.
class HistorySettings(ServerAccess, EditFilterSettings, ReadOptions, _Origin):
    """All the settings of a community's history."""

    @model_validator(mode="after")
    def _sources_fit_together(self) -> Self:
        check_wiki_names([*self.history, *self.blocks])
        if any(map(is_git_url, self.blocks)):
            raise ValueError("a repository goes under `history`, and has no blocks")
        if any(map(is_api, self.blocks)):
            raise ValueError("an API goes under `history`, and its blocks come with it")
        if sum(map(is_api, set(self.history))) > 1:
            raise ValueError("`history` names several APIs; give each wiki its own community")
        if any(map(is_api, self.history)) and not (self.contact or "").strip():
            raise ValueError("a wiki's API must know whom to reach; add `contact: YOUR E-MAIL ADDRESS`")
        return self

    def only(self, group: type[Settings]) -> dict[str, Any]:
        """Return the settings of one group as JSON values, so that a rule depends on no others."""
        return self.pick(*group.model_fields)
