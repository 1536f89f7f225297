"""Parse one file of a wiki's dump into a table of its pages. This slow step needs no other file."""

import re
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.corpus.readers.wiki_titles import CATEGORY, TEMPLATE, Titles
from wikicast.corpus.readers.wikitext import ParsedPage, parse
from wikicast.io.files import StrPath, atomic
from wikicast.io.mediawiki_xml import Dump, Element, Page, open_dump
from wikicast.runtime.jobs import NOTICE, PROGRESS_SECONDS, log

# The word is the wiki's own, and dumps before schema 0.4 mark redirects in no other way.
REDIRECT = re.compile(r"\s*#(\w+)\s*:?\s*\[\[:?([^\]|]+)")
_PAGES_AT_ONCE = 1024


class DumpPage(NamedTuple):
    """The newest revision of a page in one file."""

    namespace: int
    title: str
    timestamp: str
    revision: int
    wikitext: str  # only of a template or a category
    skipped: str  # why it is no article, or empty if it is one
    text: str
    categories: list[str]
    templates: list[str]


_TEXT, _NAMES = pa.large_string(), pa.list_(pa.string())
PAGES = pa.schema(
    zip(
        DumpPage._fields,
        [pa.int64(), _TEXT, _TEXT, pa.int64(), _TEXT, _TEXT, _TEXT, _NAMES, _NAMES],
        strict=True,
    )
)


def _dump_header(path: Path) -> Dump:
    """Read what a dump says about its wiki: its name, language and namespaces."""
    with open_dump(path) as dump:
        next(dump.entries(), None)
    return dump


def site_of(path: Path) -> str | None:
    """Return the name of the wiki that a dump is from, if it gives one."""
    return _dump_header(path).site


def titles_of(path: Path) -> Titles:
    """Read how a dump's wiki writes the titles of its pages."""
    dump = _dump_header(path)
    return Titles(
        dump.namespaces, dump.language or "", dump.site or "", capitalised=not dump.is_case_sensitive
    )


def _as_int64(number: int) -> int:
    return max(-(2**63), min(number, 2**63 - 1))


def _age(dump: Dump, revision: Element) -> tuple[str, int]:
    """Return a revision's timestamp and id, which sort from the oldest to the newest."""
    number = (dump.text(revision, "id") or "").strip()
    return dump.text(revision, "timestamp") or "", _as_int64(int(number)) if number.isdecimal() else 0


def _newest_entries(path: Path) -> set[int]:
    """Find the position of each page's newest revision. Pages may repeat, and revisions come in any order."""
    newest: dict[tuple[int, str], tuple[str, int, int]] = {}
    with open_dump(path) as dump:
        for position, (page, revision) in enumerate(dump.entries()):
            if page:
                key, found = (page.namespace, page.title), (*_age(dump, revision), position)
                newest[key] = max(newest.get(key, found), found)
    return {position for _, _, position in newest.values()}


def _parse_page(
    dump: Dump, page: Page, revision: Element, titles: Titles, namespaces: Collection[int]
) -> DumpPage:
    text, parsed, skipped = dump.text(revision, "text") or "", ParsedPage(), ""
    redirect = REDIRECT.match(text)
    if page.namespace not in namespaces:
        skipped = "other_namespace"
    elif page.is_redirect or (redirect and redirect[1].upper() == "REDIRECT"):
        skipped = "redirect"
    elif (dump.text(revision, "model") or "wikitext") != "wikitext":
        skipped = "not_wikitext"
    elif not text.strip():
        skipped = "no_text"
    elif not (parsed := parse(text, titles)).is_readable:
        skipped = "unreadable"
    return DumpPage(
        _as_int64(page.namespace),
        page.title,
        *_age(dump, revision),
        wikitext=text if page.namespace in (TEMPLATE, CATEGORY) else "",
        skipped=skipped,
        text=parsed.text,
        categories=parsed.categories,
        templates=parsed.templates,
    )


def _parse_pages(path: Path, titles: Titles, namespaces: Collection[int]) -> Iterator[DumpPage]:
    newest, last_logged = _newest_entries(path), time.monotonic()
    with open_dump(path) as dump:
        entries = ((page, own) for at, (page, own) in enumerate(dump.entries()) if page and at in newest)
        for done, (page, revision) in enumerate(entries, 1):
            yield _parse_page(dump, page, revision, titles, namespaces)
            if time.monotonic() - last_logged > PROGRESS_SECONDS:
                log.log(NOTICE, "%s: page %d of %d", path, done, len(newest))
                last_logged = time.monotonic()


def parse_part(path: Path, titles: Titles, namespaces: Collection[int]) -> Iterator[pa.Table]:
    """Yield a file's pages in batches, with the columns of `PAGES`. Those in `namespaces` are parsed."""
    pages = _parse_pages(path, titles, namespaces)
    while batch := list(islice(pages, _PAGES_AT_ONCE)):
        yield pa.table(list(map(list, zip(*batch, strict=True))), schema=PAGES)


def save_part(output: StrPath, pages: Iterable[pa.Table]) -> None:
    """Write what `parse_part` yields as Parquet."""
    with atomic(output) as draft, pq.ParquetWriter(draft, PAGES, compression="zstd") as writer:
        for batch in pages:
            writer.write_table(batch)
