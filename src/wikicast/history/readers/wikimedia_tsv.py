"""Reading edits and blocks from Wikimedia's mediawiki_history files, which have no header or quoting."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from wikicast.errors import WikicastError
from wikicast.history.links import prefix_from_wikimedia_name
from wikicast.history.parts import PartWriter
from wikicast.history.readers import cells
from wikicast.history.readers.comments import comment_columns
from wikicast.history.sources import Role
from wikicast.io.files import StrPath
from wikicast.io.mediawiki_history_layouts import LAYOUTS, describe_unknown_layout, field_positions
from wikicast.io.streams import open_binary
from wikicast.io.table_rows import Rows

FIRST_LINE = re.compile(rb"[^\t\n]+\t([^\t\n]*\t)?(revision|user|page)\t[a-z_-]+\t(\d{4}-\d\d-\d\d |\t)")
_ADDRESS = r"^[\dA-Fa-f]*[.:][\dA-Fa-f.:]+$"


def _batches(path: StrPath) -> Iterator[Rows]:
    with open_binary(path) as stream:
        width = stream.readline(1 << 20).count(b"\t") + 1
    if width not in LAYOUTS:
        raise WikicastError(
            f"{path}, line 1: this mediawiki_history file {describe_unknown_layout(width)}; upgrade "
            "wikicast, or give the files of an earlier month instead. As the history, wikimedia:NAME "
            "fetches the newest month that can be read"
        )
    fields = {name: f"f{position}" for name, position in field_positions(width).items()}
    done, titles = 0, {name: name for name in fields}
    with open_binary(path) as stream:
        try:
            for batch in csv.open_csv(
                stream,
                csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=1 << 22),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                csv.ConvertOptions(
                    include_columns=list(fields.values()),
                    column_types=dict.fromkeys(fields.values(), pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            ):
                table = pa.table(batch.columns, names=list(fields))
                yield Rows(str(path), table, np.arange(len(batch)) + done + 1, titles)
                done += len(batch)
        except pa.ArrowInvalid as error:
            raise WikicastError(
                f"{path}: this file is cut short or damaged ({str(error)[:100]}); download it again"
            ) from None


def _edits(rows: Rows) -> dict[str, Any]:
    def has(column: str, word: str) -> pa.Array:
        return pc.match_substring(rows[column], word).fill_null(False)

    def namespaces(column: str) -> pa.Array:
        return cells.integers(rows, column, pa.int32())

    # A language's wiki is named after it. Commons, Meta and the like have longer names, and speak English.
    site = re.match(r"([a-z]{2,3})(_[a-z_]+)?wik", rows["site"][0].as_py() or "") if len(rows) else None
    language = site[1] if site else None
    hidden, is_anonymous = has("hidden", "user"), cells.flags(rows, "anonymous")
    comments = pc.replace_substring_regex(rows["comment"].fill_null(""), r"\\[tnr]", " ")
    left_out = pc.if_else(cells.flags(rows, "cross_wiki"), "imported", None)
    left_out = pc.coalesce(left_out, pc.if_else(cells.flags(rows, "temporary"), "temporary", None))
    user = pc.coalesce(rows["user"], rows["user_then"])
    # No result tells addresses apart, and a large wiki has several for each account.
    is_address = pc.and_(is_anonymous, pc.match_substring_regex(user, _ADDRESS))
    user = pc.if_else(is_address.fill_null(False), "0.0.0.0", user)
    return {
        "time": cells.times(rows, "time"),
        "user": pc.if_else(hidden, None, user),
        "user_id": pc.if_else(hidden, None, rows["user_id"]),
        "page": cells.codes(rows, "page"),
        "title": pc.coalesce(rows["title"], rows["title_then"]),
        "namespace": pc.coalesce(namespaces("namespace"), namespaces("namespace_now")),
        "revision_id": cells.codes(rows, "revision_id"),
        "parent_id": cells.codes(rows, "parent_id"),
        "size_change": cells.integers(rows, "size_change", pa.int64()),
        "is_minor": cells.flags(rows, "minor"),
        "is_reverted": cells.flags(rows, "reverted"),
        "is_anonymous": pc.if_else(pc.and_not(is_anonymous, hidden), True, None),
        # Wikimedia's own rule for names takes Talbot for a bot, so only the group is believed.
        "is_bot": pc.if_else(has("bot_by", "group"), True, None),
        "left_out": left_out,
        **comment_columns(pc.if_else(has("hidden", "comment"), None, comments), rows["tags"], language),
    }


def _blocks(rows: Rows) -> dict[str, Any]:
    """Convert `alterblocks` rows to block events. An expiry is a row too, with no administrator."""
    rows = rows.filter(pc.and_(rows["target"].is_valid(), rows["time"].is_valid()))
    is_made = pc.coalesce(rows["user_id"], rows["user_then"], rows["user"]).is_valid()
    return {
        "user": rows["target"],
        "time": cells.times(rows, "time"),
        "action": pc.if_else(
            rows["target_blocks"].is_valid(), "listed", pc.if_else(is_made, "unlisted", "lapsed")
        ),
        "log_id": rows.numbers,
    }


def read_wikimedia_tsv(path: StrPath, part: PartWriter, role: Role) -> None:
    """Read one mediawiki_history file into a part."""
    for rows in _batches(path):
        part.metadata.sites = sorted({*part.metadata.sites, *rows["site"].drop_null().unique().to_pylist()})
        if role == "edits":
            part.add_edits(_edits(rows.where("entity", "revision")))
        if len(blocks := rows.where("type", "alterblocks")):
            part.add_blocks(_blocks(blocks.where("entity", "user")))
    part.metadata.page_prefix = prefix_from_wikimedia_name(min(part.metadata.sites, default=""))
