"""Read a MediaWiki XML dump as a corpus: each article's newest text, labelled by its categories."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.readers.wiki_hidden import is_hidden
from wikicast.corpus.readers.wiki_titles import CATEGORY, TEMPLATE, Titles
from wikicast.corpus.readers.wikitext import ParsedPage, parse, parse_template
from wikicast.errors import WikicastError
from wikicast.io.mediawiki_xml import Dump, Element, Page, open_dump
from wikicast.runtime.jobs import NOTICE, PROGRESS_SECONDS, log

# The word is the wiki's own, and dumps before schema 0.4 mark redirects in no other way.
_REDIRECT = re.compile(r"\s*#(\w+)\s*:?\s*\[\[:?([^\]|]+)")


class _RevisionEntry(NamedTuple):
    """A revision in the dump. These sort from the oldest to the newest."""

    timestamp: str
    id: int
    position: int  # among the dump's entries
    text: str


@dataclass
class _WikiIndex:
    """The result of a first pass over a dump, in which pages may repeat and revisions come in any order."""

    titles: Titles
    newest: set[int]  # the position of each page's newest revision among the dump's entries
    texts: dict[tuple[int, str], str]  # of templates and categories
    _templates: dict[str, ParsedPage] = field(default_factory=dict)
    _categories: dict[str, str | None] = field(default_factory=dict)

    def _target(self, namespace: int, name: str) -> str:
        if redirect := _REDIRECT.match(self.texts.get((namespace, name), "")):
            target_namespace, target = self.titles.split(redirect[2])
            return target if target_namespace == namespace else name
        return name

    def _template_text(self, name: str) -> str:
        return self.texts.get((TEMPLATE, self._target(TEMPLATE, name)), "")

    def included(self, names: list[str]) -> list[ParsedPage]:
        """Parse these templates, and those that they use in turn."""
        queue = list(dict.fromkeys(names))
        seen = set(queue)
        for name in queue:
            if name not in self._templates:
                self._templates[name] = parse_template(self._template_text(name), self.titles)
            fresh = [inner for inner in dict.fromkeys(self._templates[name].templates) if inner not in seen]
            seen.update(fresh)
            queue += fresh
        return [self._templates[name] for name in queue]

    def labels(self, categories: list[str]) -> list[str]:
        """Turn categories into labels: follow redirects, and drop hidden categories."""
        for name in set(categories) - self._categories.keys():
            target = self._target(CATEGORY, name)
            hidden = is_hidden(self.texts.get((CATEGORY, target), ""), self.titles, self._template_text)
            self._categories[name] = None if hidden else target
        return list(dict.fromkeys(filter(None, map(self._categories.get, categories))))


def _dump_header(path: Path) -> Dump:
    """Read what a dump says about its wiki: its name, language and namespaces."""
    with open_dump(path) as dump:
        next(dump.entries(), None)
    return dump


def site_of(path: Path) -> str | None:
    """Return the name of the wiki that a dump is from, if it gives one."""
    return _dump_header(path).site


def _entries(source: DocumentSource) -> Iterator[tuple[Dump, Page | None, Element]]:
    for path in (source.path, *source.dump_parts):
        with open_dump(path) as dump:
            yield from ((dump, page, revision) for page, revision in dump.entries())


def _index_dump(source: DocumentSource) -> _WikiIndex:
    newest: dict[tuple[int, str], _RevisionEntry] = {}
    for position, (dump, page, revision) in enumerate(_entries(source)):
        if page:
            number = (dump.text(revision, "id") or "").strip()
            text = dump.text(revision, "text") if page.namespace in (TEMPLATE, CATEGORY) else ""
            found = _RevisionEntry(
                dump.text(revision, "timestamp") or "",
                int(number) if number.isdecimal() else 0,
                position,
                text or "",
            )
            key = page.namespace, page.title
            newest[key] = max(newest.get(key, found), found)
    dump = _dump_header(source.path)
    titles = Titles(
        dump.namespaces, dump.language or "", dump.site or "", capitalised=not dump.is_case_sensitive
    )
    texts = {titles.split(title): own.text for (_, title), own in newest.items() if own.text}
    return _WikiIndex(titles, {own.position for own in newest.values()}, texts)


def _articles(source: DocumentSource, wiki: _WikiIndex) -> Iterator[tuple[str, ParsedPage]]:
    last_logged, count = time.monotonic(), 0
    for position, (dump, page, revision) in enumerate(_entries(source)):
        if not page or position not in wiki.newest:
            continue
        text = dump.text(revision, "text") or ""
        redirect = _REDIRECT.match(text)
        if page.namespace not in source.settings.namespaces:
            source.skipped["other_namespace"] += 1
        elif page.is_redirect or (redirect and redirect[1].upper() == "REDIRECT"):
            source.skipped["redirect"] += 1
        elif (dump.text(revision, "model") or "wikitext") != "wikitext":
            source.skipped["not_wikitext"] += 1
        elif not text.strip():
            source.skipped["no_text"] += 1
        elif not (parsed := parse(text, wiki.titles)).is_readable:
            source.skipped["unreadable"] += 1
        else:
            count += 1
            yield page.title, parsed
        if time.monotonic() - last_logged > PROGRESS_SECONDS:
            log.log(
                NOTICE, "%s: page %d of %d", source.path, count + source.skipped.total(), len(wiki.newest)
            )
            last_logged = time.monotonic()
    if not count:
        raise WikicastError(
            f"{source.path}: no page in namespaces {list(source.settings.namespaces)} has text; give a "
            "pages-articles dump and not a stub or a log, or correct namespaces"
        )


def _document(title: str, page: ParsedPage, labels: list[str] | None = None) -> Document:
    return Document(title, clean_text([title, page.text]), labels=labels)


def read_mediawiki(source: DocumentSource) -> Iterator[Document]:
    """Read each article as a document whose id is its title and whose labels are its categories."""
    wiki = _index_dump(source)
    if source.labels == "ignored":
        yield from (_document(title, page) for title, page in _articles(source, wiki))
        return
    articles = list(_articles(source, wiki))
    # A category that only templates give, such as Stubs, is not one that people should add.
    by_hand = {label for _, page in articles for label in wiki.labels(page.categories)}
    for title, page in articles:
        given = [name for template in wiki.included(page.templates) for name in template.categories]
        labels = [label for label in wiki.labels(page.categories + given) if label in by_hand]
        yield _document(title, page, labels)
