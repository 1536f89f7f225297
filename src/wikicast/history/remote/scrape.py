"""Fetching a wiki's edits and block log through its API, into an append-only store.

    resources/scrapes/HOST-DIGEST/scrape.json                 the format's version, the span, the bot group
    resources/scrapes/HOST-DIGEST/LIST/YEAR/N-UNTIL.jsonl.gz  rows as the API gave them

A year is a shard. Its chunks, in order, hold every row from before UNTIL. Times here are Unix seconds.
"""

import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from filelock import FileLock

from wikicast.errors import WikicastError
from wikicast.history.readers.times import SECOND, iso, unix_seconds
from wikicast.history.remote.wiki_api import Reply, WikiApi
from wikicast.history.settings import ServerAccess
from wikicast.io.files import StrPath, atomic
from wikicast.io.remote import web
from wikicast.io.remote.addresses import folder_name
from wikicast.io.streams import open_binary
from wikicast.runtime.jobs import NOTICE, log

# An edit can become visible a little after its timestamp, so each fetch overlaps the last by this much.
OVERLAP_SECONDS = 300
_CHUNK_ROWS = 100_000

Row = dict[str, Any]


class ScrapeRecord(web.StoreRecord):
    """The contents of scrape.json: the wiki, the span of time to fetch, and its bots."""

    format_version: int = 1
    api: str
    site: str | None = None
    language: str | None = None  # an earlier release's scrape lacks it until it moves on
    start: int
    end: int
    bots: list[str]  # user ids


class ApiList(NamedTuple):
    """One of the API's `list=` modules, with its parameter prefix, its id field and its fixed parameters."""

    name: str
    prefix: str
    id_key: str
    fields: dict[str, str]


REVISIONS = ApiList(
    "allrevisions", "arv", "revid", {"arvprop": "ids|timestamp|user|userid|flags|comment|tags|size"}
)
BLOCK_LOG = ApiList(
    "logevents", "le", "logid", {"letype": "block", "leprop": "ids|title|type|timestamp|details"}
)


def _stamp(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y%m%dT%H%M%SZ}"


def _new_year(year: int) -> int:
    return int(datetime(year, 1, 1, tzinfo=UTC).timestamp())


def _until(name: str) -> int:
    """Read the end of a shard or a chunk from its name."""
    return unix_seconds(name.partition("-")[2].partition(".")[0])


def _rows_of(listing: ApiList, reply: Reply) -> list[Row]:
    """Flatten a reply to rows, without what the wiki hides from the public."""
    rows = reply.get("query", {}).get(listing.name, [])
    if listing is REVISIONS:
        rows = [
            revision | {key: page[key] for key in ("pageid", "ns", "title")}
            for page in rows
            for revision in page["revisions"]
        ]
    # An administrator is shown what others are not, and it must not be stored.
    secrets = {
        "userhidden": ("user", "userid"),
        "commenthidden": ("comment",),
        "actionhidden": ("title", "params"),
    }
    for row in rows:
        for key in (key for flag, keys in secrets.items() if row.get(flag) for key in keys):
            row.pop(key, None)
    return rows


def _read_chunk(path: Path) -> list[Row]:
    try:
        with open_binary(path) as lines:
            return list(map(json.loads, lines))
    except (ValueError, WikicastError):
        raise WikicastError(
            f"{path}: this part of a scrape is damaged; restore it, or delete {path.parent} to fetch it again"
        ) from None


class Scrape:
    """One wiki's store of fetched rows, which can be extended and read."""

    def __init__(self, url: str, access: ServerAccess, resources: StrPath) -> None:
        self.url = url = url.partition("?")[0].rstrip("/")
        address = urlsplit(url)
        # Moving from http to https keeps the store.
        self.folder = Path(resources, "scrapes", folder_name(address.netloc, address.netloc + address.path))
        self._api = WikiApi(url, access, resources)

    def record(self) -> ScrapeRecord | None:
        """Load scrape.json, or return None before the first scrape."""
        return ScrapeRecord.load(self.folder / "scrape.json")

    def _list(self, listing: ApiList, **fields: Any) -> Iterator[list[Row]]:
        fields = {f"{listing.prefix}{key}": value for key, value in (fields | {"dir": "newer"}).items()}
        for reply in self._api.query(list=listing.name, **listing.fields, **fields):
            yield _rows_of(listing, reply)

    def _describe_wiki(self, earlier: ScrapeRecord | None) -> ScrapeRecord:
        """Ask the wiki for its name, its first and current times, and its bots."""
        site = next(self._api.query(meta="siteinfo", curtimestamp=1))
        end = unix_seconds(site["curtimestamp"]) + 1
        firsts = [next(filter(None, self._list(listing, limit=1)), []) for listing in (REVISIONS, BLOCK_LOG)]
        replies = self._api.query(list="allusers", augroup="bot", aulimit="max")
        bots = {str(user["userid"]) for reply in replies for user in reply["query"]["allusers"]}
        starts = (unix_seconds(rows[0]["timestamp"]) for rows in firsts if rows)
        return ScrapeRecord(
            api=self.url,
            site=site["query"]["general"].get("wikiid"),
            language=site["query"]["general"].get("lang"),
            start=min([earlier.start if earlier else end - 1, *starts]),
            end=end,
            # A bot that has retired and lost its flag was still a bot.
            bots=sorted(bots.union(earlier.bots if earlier else [])),
        )

    def plan(self, cutoff: str | None = None, refresh: str | None = None) -> ScrapeRecord:
        """Decide the span to fetch. It is extended only for a later cutoff or a new `refresh`."""
        with FileLock(self.folder / "scrape.lock"):
            earlier = self.record()
            if (
                earlier
                and earlier.has_refreshed(refresh)
                and not (cutoff and unix_seconds(cutoff) > earlier.end)
            ):
                return earlier
            record = self._describe_wiki(earlier)
            record.save(self.folder / "scrape.json", earlier, refresh)
        return record

    @contextmanager
    def _year(self, listing: ApiList, shard: str) -> Iterator[tuple[Path, list[Path]]]:
        folder = self.folder / listing.name / shard.partition("-")[0]
        with FileLock(f"{folder}.lock"):
            yield folder, sorted(folder.glob("*.jsonl.gz"))

    def fetch(self, listing: ApiList, shard: str) -> None:
        """Fetch and store the rows of a shard that are still missing."""
        self.record()
        with self._year(listing, shard) as (folder, chunks):
            start, end = _new_year(int(folder.name)), _until(shard)
            reached = _until(chunks[-1].name) if chunks else start
            if reached >= end:
                return
            start = max(start, reached - OVERLAP_SECONDS)
            recent = (chunk for chunk in chunks if _until(chunk.name) >= start)
            known = {row[listing.id_key] for chunk in recent for row in _read_chunk(chunk)}
            waiting: list[Row] = []

            def store(until: int) -> None:
                chunks.append(folder / f"{len(chunks):06d}-{_stamp(until)}.jsonl.gz")
                with atomic(chunks[-1]) as draft:
                    lines = "".join(json.dumps(row) + "\n" for row in waiting)
                    draft.write_bytes(gzip.compress(lines.encode(), mtime=0))
                waiting.clear()

            fetched = 0
            # The API includes both ends.
            for rows in self._list(
                listing, limit="max", start=iso(start * SECOND), end=iso((end - 1) * SECOND)
            ):
                waiting += (row for row in rows if row[listing.id_key] not in known)
                fetched += len(rows)
                # Growing chunks keep files few, and an interruption costs at most a tenth of the work.
                if waiting and len(waiting) >= min(fetched / 10, _CHUNK_ROWS):
                    reached = max(reached, *(unix_seconds(row["timestamp"]) for row in waiting))
                    store(reached)
                    if fetched > 10_000:
                        log.log(NOTICE, "%s: %s up to %s", self.url, listing.name, iso(reached * SECOND))
            store(end)

    def rows(self, listing: ApiList, shard: str) -> Iterator[Row]:
        """Stream a shard's stored rows."""
        with self._year(listing, shard) as (_, chunks):
            end = _until(shard)
            for chunk in chunks:
                yield from (row for row in _read_chunk(chunk) if unix_seconds(row["timestamp"]) < end)


def shards(record: ScrapeRecord) -> list[str]:
    """Name a scrape's shards, as `YEAR-UNTIL` for each year. A refresh changes only the last names."""
    first, last = (datetime.fromtimestamp(time, UTC).year for time in (record.start, record.end - 1))
    return [f"{year}-{_stamp(min(_new_year(year + 1), record.end))}" for year in range(first, last + 1)]
