"""Reading edits and blocks from MediaWiki's XML dumps."""

from collections.abc import Iterator
from typing import Any

import phpserialize
import pyarrow as pa

from wikicast.errors import WikicastError
from wikicast.history.blocks import ACTIONS, BlockEvent, expiry, log_event
from wikicast.history.links import prefix_from_main_page
from wikicast.history.parts import PartWriter, column_batches, hash_id
from wikicast.history.readers import cells
from wikicast.history.readers.comments import comment_columns
from wikicast.history.readers.times import parse_time
from wikicast.history.sources import Role
from wikicast.io.files import StrPath
from wikicast.io.mediawiki_xml import Dump, Element, open_dump
from wikicast.io.table_rows import Rows

_FIELDS = ["page", "title", "namespace", "revision_id", "parent_id", "time", "user", "user_id"]
_FIELDS += ["is_anonymous", "is_minor", "comment", "size"]


def _block_event(dump: Dump, item: Element) -> BlockEvent:
    title, action = dump.text(item, "logtitle"), dump.text(item, "action")
    if not title or action not in ACTIONS:
        raise ValueError("hidden")
    time, params = parse_time(dump.text(item, "timestamp") or ""), dump.text(item, "params") or ""
    terms = {"5::duration": params.partition("\n")[0]}
    if params.startswith("a:"):
        terms = phpserialize.loads(params.encode(), decode_strings=True)
    end = None if action == "unblock" else expiry(time, str(terms.get("5::duration", "")))
    return log_event(title, time, action, end, int(dump.text(item, "id") or 0), terms)


def _revisions(dump: Dump, part: PartWriter) -> Iterator[tuple[Any, ...]]:
    """Yield a row of `_FIELDS` for each revision, and add block events straight to the part."""
    names = ("id", "parentid", "timestamp", "contributor", "minor", "comment", "text", "username", "ip")
    id_tag, parent_tag, time_tag, who_tag, minor_tag, comment_tag, text_tag, name_tag, ip_tag = (
        dump.prefix + name for name in names
    )
    for page, element in dump.entries():
        if page is None:
            if dump.text(element, "type") == "block":
                part.add_logged(_block_event, dump, element)
            continue
        revision = time = user = user_id = anonymous = size = None
        parent, minor = 0, False
        comment: str | None = ""
        try:
            for child in element:
                tag = child.tag
                if tag == id_tag:
                    revision = int(child.text or 0) or None
                elif tag == parent_tag:
                    parent = int(child.text or 0)
                elif tag == time_tag:
                    time = child.text
                elif tag == who_tag and not child.get("deleted"):
                    for detail in child:
                        tag = detail.tag
                        if tag == name_tag:
                            user = detail.text
                        elif tag == id_tag:
                            user_id = detail.text
                        elif tag == ip_tag:
                            user, anonymous = detail.text, True
                elif tag == comment_tag:
                    comment = None if child.get("deleted") else child.text or ""
                elif tag == text_tag:
                    given = child.get("bytes")
                    size = int(given) if given else len((child.text or "").encode()) or None
                    size = None if size == -1 else size  # hidden
                elif tag == minor_tag:
                    minor = True
        except ValueError:
            raise dump.error_at(element, "this revision's id or size is not a number") from None
        where = (page.id or hash_id(page.title), page.title, page.namespace)
        yield *where, revision, parent, time, user, user and user_id, anonymous, minor, comment, size


def _times(path: StrPath, revisions: dict[str, Any]) -> pa.Array:
    table = pa.table({"time": pa.array(revisions["time"], pa.string())})
    rows = Rows(str(path), table, revisions["revision_id"], {"time": "timestamp"}, "revision")
    return cells.times(rows, "time")


def read_dump(path: StrPath, part: PartWriter, role: Role) -> None:
    """Read a history dump's revisions, or a logging dump's blocks, into a part."""
    with open_dump(path) as dump:
        for batch in column_batches(_revisions(dump, part), _FIELDS):
            if role == "blocks":
                raise WikicastError(f"{path}: this dump holds edits; for `blocks`, name a pages-logging dump")
            part.metadata.kind = "dump"
            part.add_edits(
                batch
                | {"time": _times(path, batch)}
                | comment_columns(batch["comment"], language=dump.language)
            )
        part.metadata.sites = [dump.site] if dump.site else []
        part.metadata.page_prefix = prefix_from_main_page(dump.base)
        part.metadata.namespaces = {number: name for name, number in dump.namespaces.items()}
