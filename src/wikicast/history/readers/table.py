"""Reading edits and blocks from tables, including those of the 2011 Wikipedia Participation Challenge."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.errors import WikicastError
from wikicast.history.blocks import FOR_EVER_WORDS
from wikicast.history.parts import PartWriter, column_batches
from wikicast.history.readers import cells
from wikicast.history.readers.comments import comment_columns
from wikicast.history.readers.times import FindOrder, infer_date_order
from wikicast.history.settings import DateOrder, ReadOptions
from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary
from wikicast.io.table_rows import EXTRA, Columns, Rows, empty_as_null, plain_name

# Reads a table's batches from the start, each time it is called.
Table = Callable[[Columns], Iterator[Rows]]

_USER_NAMES = (
    "user_login user_username author_login author_username actor_login editor_login "
    "user_name user_text contributor_name actor_name rev_user_text event_user_text "
    "event_user_text_historical editor_name author_name editor contributor author actor login account name"
)
_USER_IDS = "user_id contributor_id rev_user event_user_id editor_id author_id actor_id rev_actor account_id"
_EDIT_ALIASES = {
    "user": f"{_USER_NAMES} {_USER_IDS}",
    "user_id": _USER_IDS,
    "timestamp": "rev_timestamp revision_timestamp event_timestamp edit_timestamp timestamp_utc datetime "
    "edited_at edit_time edit_date author_date created_at date time ts when",
    "time_of_day": "time edit_time",
    "page_id": "rev_page article_id",
    "page": "",
    "title": "page_title page_name article article_title",
    "revision_id": "rev_id edit_id commit commit_id commit_hash",
    "parent_id": "rev_parent_id revision_parent_id",
    "namespace": "ns page_ns page_namespace namespace_id",
    "is_new": "new",
    "is_minor": "minor minor_edit rev_minor_edit revision_minor_edit",
    "is_auto": "auto",
    "is_anonymous": "anonymous anon is_anon event_user_is_anonymous",
    "is_temporary": "is_temp user_is_temp event_user_is_temporary",
    "is_bot": "bot",
    "is_reverted": "reverted revision_is_identity_reverted",
    "comment": "summary edit_summary rev_comment comment_text event_comment message",
    "comment_length": "comment_len",
    "tags": "revision_tags",
    "size_change": "delta size_diff bytes_diff revision_text_bytes_diff",
    "event_entity": "",
}
_EMAIL_COLUMNS = ("email", "author_email", "user_email", "email_address", "mail")
_MAX_EXTRA_CHARACTERS = 200  # enough for a group's name, and a column of whole texts is not copied
_BLOCK_ALIASES = {
    "user": f"target blocked_user {_USER_NAMES} {_USER_IDS}",
    "start": "block_start start_date start_time from since begin blocked_at timestamp date",
    "end": "block_end end_date end_time to until expiry expires expires_at",
}


def _edit_columns(options: ReadOptions) -> Columns:
    mapping = {ours: theirs for ours, theirs in options.columns.items() if theirs}
    ignored = options.columns.keys() - mapping.keys()
    # A column that the user names is not overruled by one that we happen to know.
    for named, rival in (("page", "page_id"), ("comment", "comment_length")):
        if named in options.columns and rival not in mapping:
            ignored.add(rival)
    aliases = {ours: names.split() for ours, names in _EDIT_ALIASES.items() if ours not in ignored}
    return Columns(aliases, required=("user", "timestamp"), mapping=mapping, extras=True)


def _date_order(table: Table, columns: Columns, names: list[str], options: ReadOptions) -> FindOrder:
    """Make a function that finds the order of day and month, scanning the table at most once."""

    @cache
    def order() -> DateOrder | None:
        texts = (text for rows in table(columns) for name in names for text in rows.text(name).to_pylist())
        return options.date_order or infer_date_order(texts)

    return order


def _times(rows: Rows, order: FindOrder) -> pa.Array:
    """Read the timestamps, joining a date column with a separate time of day."""
    if "time_of_day" in rows and rows.titles["time_of_day"] != rows.titles["timestamp"]:
        dates, clocks = cells.values(rows, "timestamp"), cells.values(rows, "time_of_day")
        days = pc.replace_substring_regex(dates, r"[T ]00:00:00(\.0+)?$", "")
        apart = pc.and_not(pc.match_substring_regex(clocks, r"^\d\d?:\d\d"), pc.match_substring(days, ":"))
        joined = pc.if_else(apart.fill_null(False), pc.binary_join_element_wise(days, clocks, " "), dates)
        return cells.times(rows, "timestamp", order, joined)
    return cells.times(rows, "timestamp", order)


def _editors(rows: Rows) -> dict[str, pa.Array]:
    # A column of ids with gaps is often written as floats.
    ids = pc.replace_substring_regex(cells.values(rows, "user_id"), r"^(-?\d+)\.0$", r"\1")
    only_ids = rows.titles["user"] == rows.titles.get("user_id")
    if only_ids:
        ids = pc.coalesce(ids, cells.names(rows, "user"))
    return {"user_id": ids} | ({} if only_ids else {"user": cells.names(rows, "user")})


def _pages(rows: Rows) -> dict[str, pa.Array]:
    if "page" in rows and pa.types.is_integer(rows["page"].type) and "page_id" not in rows:
        return {"page": cells.codes(rows, "page"), "title": cells.names(rows, "title")}
    titles = cells.names(rows, "title" if "title" in rows else "page")
    if "page_id" in rows:
        return {"page": cells.codes(rows, "page_id"), "title": titles}
    if "page" in rows:
        return {"page": cells.codes(rows, "page", cells.names(rows, "page")), "title": titles}
    # A database's titles lack the namespace, so an article and its talk page have the same one.
    namespaces = cells.integers(rows, "namespace", pa.int32()).fill_null(0).cast(pa.string())
    full = pc.binary_join_element_wise(namespaces, titles, ":")
    return {"page": cells.codes(rows, "title", full), "title": titles}


def _summaries(rows: Rows) -> dict[str, pa.Array]:
    found = {}
    if "comment" in rows or "tags" in rows:
        tags = rows["tags"]
        tags = pc.binary_join(tags, ",") if pa.types.is_list(tags.type) else rows.text("tags")
        found = comment_columns(rows.text("comment").fill_null(""), tags)
        if "comment" not in rows:
            del found["comment_length"]
    if "comment_length" in rows:
        found["comment_length"] = cells.integers(rows, "comment_length", pa.int32())
    if "is_auto" in rows:
        found["is_auto"] = cells.flags(rows, "is_auto")
    return found


def _extra_texts(rows: Rows) -> dict[str, pa.Array]:
    """Read as text the table's own columns, by their plain names. Those of nested values are passed over."""
    texts = {}
    for name in rows.titles:
        if name.startswith(EXTRA) or name == "tags":
            column = rows[name]
            with suppress(pa.ArrowException):
                if pa.types.is_floating(column.type):
                    column = pc.if_else(pc.is_nan(column), None, column)
                elif pa.types.is_list(column.type):
                    column = pc.binary_join(column, ",")
                start = pc.utf8_slice_codeunits(column.cast(pa.string()), 0, _MAX_EXTRA_CHARACTERS)
                texts[name.removeprefix(EXTRA)] = empty_as_null(pc.utf8_trim_whitespace(start))
    return texts


def _as_maps(texts: dict[str, pa.Array], rows: int) -> pa.Array:
    """Turn columns into one map for each row, which holds its filled cells."""
    is_filled = np.column_stack([np.asarray(column.is_valid()) for column in texts.values()])
    row, column = np.nonzero(is_filled)
    offsets = np.append(0, np.cumsum(is_filled.sum(axis=1))).astype(np.int32)
    values = pa.concat_arrays(list(texts.values())).take(column * rows + row)
    return pa.MapArray.from_arrays(offsets, pa.array(list(texts)).take(column), values)


def _groupings(rows: Rows, part: PartWriter) -> dict[str, pa.Array]:
    """Read what edits can be grouped by, and note the columns' names in the part's metadata."""
    if not (texts := _extra_texts(rows)):
        return {}
    part.metadata.extra_columns = sorted({*part.metadata.extra_columns, *texts})
    found = {"extra": _as_maps(texts, len(rows))}
    emails = [texts[name] for name in map(plain_name, _EMAIL_COLUMNS) if name in texts]
    if emails and not texts.keys() & {"organisation", "organization"}:
        domains = pc.extract_regex(pc.utf8_lower(emails[0]), r"@(?P<domain>[^@\s>]+)>?$")
        found["email_domain"] = pc.struct_field(domains, "domain")
    return found


def read_edits(table: Table, part: PartWriter, options: ReadOptions) -> None:
    """Read a table of edits into a part, recognising its columns by their usual names."""
    columns = _edit_columns(options)
    order = _date_order(table, columns, ["timestamp"], options)
    for rows in table(columns):
        if "event_entity" in rows:
            rows = rows.where("event_entity", "revision")
        edits = {"time": _times(rows, order), **_editors(rows), **_pages(rows), **_summaries(rows)}
        for flag in ("is_new", "is_minor", "is_reverted", "is_anonymous", "is_bot"):
            edits[flag] = cells.flags(rows, flag)
        revisions = cells.codes(rows, "revision_id")
        # Exports write 0 where there is no id, and such rows are not one revision.
        edits["revision_id"] = pc.if_else(pc.is_in(revisions, pa.array([0, -1])), None, revisions)
        if "parent_id" in rows:
            edits["parent_id"] = cells.codes(rows, "parent_id").fill_null(0)
        edits["namespace"] = cells.integers(rows, "namespace", pa.int32())
        edits["size_change"] = cells.integers(rows, "size_change", pa.int64())
        edits["left_out"] = pc.if_else(cells.flags(rows, "is_temporary"), "temporary", None)
        part.add_edits(edits | _groupings(rows, part))


def read_blocks(table: Table, part: PartWriter, options: ReadOptions) -> None:
    """Read a table of user, start and end into a part."""
    part.metadata.kind = "blocks"
    aliases = {ours: names.split() for ours, names in _BLOCK_ALIASES.items()}
    columns = Columns(aliases, required=("user", "start"), others=True)
    order = _date_order(table, columns, ["start", "end"], options)
    for rows in table(columns):
        # Ends under a name that we do not know would make every block last for ever.
        if "end" not in rows and rows.titles.keys() - {"user", "start", "reason"}:
            raise WikicastError(f"{rows.path}: no 'end' column; add one, and leave it empty for ever")
        ends = cells.values(rows, "end")
        ends = pc.if_else(pc.is_in(pc.utf8_lower(ends), pa.array(FOR_EVER_WORDS)), None, ends)
        users, start = cells.names(rows, "user"), cells.times(rows, "start", order)
        end = cells.times(rows, "end", order, ends)
        for wrong, column, problem in (
            (users.is_null(), "user", "is empty; name who was blocked"),
            (start.is_null(), "start", "is not a time; give the block's start"),
            (pc.less(end, start), "end", "is before the block's start; correct it"),
        ):
            if (at := pc.index(wrong, True).as_py()) >= 0:
                raise rows.error_at(at, column, problem)
        part.add_blocks({"user": users, "time": start, "end": end, "action": ["interval"] * len(rows)})


def read_contest_comments(path: StrPath, part: PartWriter) -> None:
    """Read the contest's comments.tsv: a revision id, a tab, and an unquoted summary on each line."""
    part.metadata.kind = "comments"

    def comments() -> Iterator[tuple[int, str]]:
        with open_binary(path) as lines:
            next(lines)
            for number, line in enumerate(lines, 2):
                revision, _, comment = line.rstrip(b"\r\n").partition(b"\t")
                if revision.isdigit():
                    yield int(revision), comment.decode(errors="replace")
                elif line.strip():
                    raise WikicastError(f"{path}, line {number}: expected a revision id, a tab and a comment")

    for batch in column_batches(comments(), ["revision_id", "comment"]):
        part.add_edits({"revision_id": batch["revision_id"], **comment_columns(batch["comment"])})
