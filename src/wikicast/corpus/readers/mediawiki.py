"""Read a MediaWiki XML dump as a corpus: each article's newest text, labelled by its categories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.documents import Document
from wikicast.corpus.readers.dump_parts import PAGES, REDIRECT, parse_part, titles_of
from wikicast.corpus.readers.records import clean_text
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.readers.wiki_hidden import is_hidden
from wikicast.corpus.readers.wiki_titles import CATEGORY, TEMPLATE, Titles
from wikicast.corpus.readers.wikitext import ParsedPage, parse_template
from wikicast.corpus.stored import ScratchFile, open_parquet
from wikicast.errors import WikicastError


@dataclass
class _WikiIndex:
    """A wiki's templates and categories, which turn the categories of its articles into labels."""

    titles: Titles
    texts: dict[tuple[int, str], str]  # of templates and categories
    _templates: dict[str, ParsedPage] = field(default_factory=dict)
    _categories: dict[str, str | None] = field(default_factory=dict)

    def _target(self, namespace: int, name: str) -> str:
        if redirect := REDIRECT.match(self.texts.get((namespace, name), "")):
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
        for name in (name for name in categories if name not in self._categories):
            target = self._target(CATEGORY, name)
            hidden = is_hidden(self.texts.get((CATEGORY, target), ""), self.titles, self._template_text)
            self._categories[name] = None if hidden else target
        return list(dict.fromkeys(filter(None, map(self._categories.get, categories))))


class _NewestPages:
    """The pages of a dump's parsed files. Of a page that several files have, the newest revision counts."""

    def __init__(self, parts: Sequence[Path | ScratchFile]) -> None:
        self._parts = parts
        order = ["namespace", "title", "timestamp", "revision"]
        pages = pa.concat_tables([PAGES.empty_table().select(order), *self._batches(order)])
        # The sort is stable, so of two equal revisions the later one is last.
        rows = pc.sort_indices(pages, [(name, "ascending") for name in order])
        is_last = np.arange(len(rows)) == len(rows) - 1
        for name in ("namespace", "title"):
            column = pages[name].take(rows)
            is_last[:-1] |= pc.not_equal(column[:-1], column[1:]).to_numpy()
        self._is_newest = np.zeros(len(rows), bool)
        self._is_newest[rows.to_numpy()] = is_last

    def _batches(self, columns: list[str]) -> Iterator[pa.Table]:
        for part in self._parts:
            with open_parquet(part) as file:
                for group in range(file.num_row_groups):
                    yield file.read_row_group(group, columns, use_threads=False)

    def rows(self, *columns: str) -> Iterator[tuple[Any, ...]]:
        """Yield these fields of `DumpPage` for each page, in the dump's order."""
        start = 0
        for batch in self._batches(list(columns)):
            newest = batch.filter(self._is_newest[start : start + len(batch)])
            yield from zip(*(newest[name].to_pylist() for name in columns), strict=True)
            start += len(batch)

    def articles(self, *columns: str) -> Iterator[list[Any]]:
        """Like `rows`, without the pages that are skipped."""
        return (fields for skipped, *fields in self.rows("skipped", *columns) if not skipped)


def _parsed(source: DocumentSource, path: Path, titles: Titles) -> Path | ScratchFile:
    if path in source.parsed_parts:
        return source.parsed_parts[path]
    scratch = ScratchFile(source.scratch)
    scratch.write(parse_part(path, titles, source.settings.namespaces), PAGES)
    return scratch


def read_mediawiki(source: DocumentSource) -> Iterator[Document]:
    """Read each article as a document whose id is its title and whose labels are its categories."""
    titles = titles_of(source.path)
    pages = _NewestPages([_parsed(source, path, titles) for path in (source.path, *source.dump_parts)])
    source.skipped.update(reason for (reason,) in pages.rows("skipped") if reason)
    if next(pages.articles(), None) is None:
        raise WikicastError(
            f"{source.path}: no page in namespaces {list(source.settings.namespaces)} has text; give a "
            "pages-articles dump and not a stub or a log, or correct namespaces"
        )
    if source.labels == "ignored":
        yield from (
            Document(title, clean_text([title, text])) for title, text in pages.articles("title", "text")
        )
        return
    texts = {titles.split(title): text for title, text in pages.rows("title", "wikitext") if text}
    wiki = _WikiIndex(titles, texts)
    # A category that only templates give, such as Stubs, is not one that people should add.
    by_hand = {label for (categories,) in pages.articles("categories") for label in wiki.labels(categories)}
    for title, text, categories, templates in pages.articles("title", "text", "categories", "templates"):
        given = [name for template in wiki.included(templates) for name in template.categories]
        labels = [label for label in wiki.labels(categories + given) if label in by_hand]
        yield Document(title, clean_text([title, text]), labels=labels)
