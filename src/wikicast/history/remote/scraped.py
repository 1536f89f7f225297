"""Converting a scrape's stored rows to parts."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from wikicast.history.blocks import ACTIONS, FOR_EVER_WORDS, BlockEvent, expiry, log_event
from wikicast.history.links import prefix_from_api
from wikicast.history.parts import column_batches, writing_part
from wikicast.history.readers.comments import comment_columns
from wikicast.history.readers.times import SECOND, iso_times, parse_time
from wikicast.history.remote.scrape import BLOCK_LOG, REVISIONS, Row, Scrape, shards
from wikicast.io.files import StrPath, write_text

# Our name for each of the API's keys that is taken as it is.
_KEYS = {"user": "user", "page": "pageid", "title": "title", "namespace": "ns", "revision_id": "revid"}
_KEYS |= {"parent_id": "parentid", "size": "size", "is_minor": "minor"}
_KEYS |= {"comment": "comment", "time": "timestamp"}


def _edit(row: Row) -> tuple[Any, ...]:
    tags = row.get("tags", [])
    return (
        *map(row.get, _KEYS.values()),
        str(row["userid"]) if "userid" in row else None,
        row.get("anon") or None,
        "temporary" if row.get("temp") else None,
        "mw-reverted" in tags or None,  # only newer wikis set this tag, so its absence says nothing
        ",".join(tags),
    )


def _event(row: Row) -> BlockEvent:
    if "title" not in row or row.get("action") not in ACTIONS:
        raise ValueError("hidden")
    time, terms = parse_time(row["timestamp"]), row.get("params") or {}
    if terms.get("expiry", "infinity") in FOR_EVER_WORDS:
        end = expiry(time, str(terms.get("duration", "")))
    else:
        end = parse_time(terms["expiry"])
    return log_event(row["title"], time, row["action"], end, row["logid"], terms)


def plan_scrape(scrape: Scrape, folder: StrPath, cutoff: str | None, refresh: str | None) -> list[str]:
    """List the shards, and write a part with no rows that holds the metadata of the whole wiki."""
    record = scrape.plan(cutoff, refresh)
    with writing_part(folder, scrape.url) as part:
        part.metadata.sites = [record.site] if record.site else []
        part.metadata.page_prefix = prefix_from_api(scrape.url)
        part.metadata.bots, part.metadata.covers_until = record.bots, (record.end - 1) * SECOND
    write_text(Path(folder, "shards.txt"), "".join(f"{shard}\n" for shard in shards(record)))
    return shards(record)


def scrape_shard(scrape: Scrape, shard: str, folder: StrPath) -> None:
    """Fetch the missing rows of a shard, and write its part."""
    for listing in (REVISIONS, BLOCK_LOG):
        scrape.fetch(listing, shard)
    language = record.language if (record := scrape.record()) else None
    names = [*_KEYS, "user_id", "is_anonymous", "left_out", "is_reverted", "tags"]
    with writing_part(folder, scrape.url) as part:
        for batch in column_batches(map(_edit, scrape.rows(REVISIONS, shard)), names):
            batch["time"] = iso_times(pa.array(batch["time"]))
            part.add_edits(batch | comment_columns(batch["comment"], batch["tags"], language))
        for row in scrape.rows(BLOCK_LOG, shard):
            part.add_logged(_event, row)
