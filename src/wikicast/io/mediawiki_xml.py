"""A streaming parser for MediaWiki's XML dumps, from schema 0.3 on, in constant memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO, Any, NamedTuple
from xml.parsers import expat

from lxml import etree

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import cut_short, open_binary

_BLOCK = 1 << 16

Element = Any


class Page(NamedTuple):
    """The metadata of a `<page>` element."""

    id: int | None
    title: str
    namespace: int
    is_redirect: bool


class _RootFound(Exception):
    pass


class Dump:
    """An open MediaWiki XML dump.

    `site` (the wiki's database name), `base` (its main page's URL) and `namespaces` are set before `entries`
    yields its first. An element's tag is `prefix`, the XML namespace, followed by its name.
    """

    def __init__(self, path: StrPath, stream: IO[bytes]) -> None:
        self.path = path
        self.prefix = ""
        self.site: str | None = None
        self.base: str | None = None
        self.language: str | None = None
        self.namespaces: dict[str, int] = {}
        self.is_case_sensitive = False  # else a title's first letter is always a capital
        start = stream.read(_BLOCK).lstrip()
        self._read_root(start)
        self._blocks = chain([start], iter(partial(stream.read, _BLOCK), b""))

    def _read_root(self, start: bytes) -> None:
        """Check the prolog before the real parser sees it. Entities can be declared only in a DOCTYPE."""

        def refuse(*_: object) -> None:
            raise WikicastError(
                f"{self.path}: this has a DOCTYPE, as web pages do and dumps never do, "
                "and entity expansion is refused; give the dump as MediaWiki wrote it"
            )

        def stop(name: str, attributes: dict[str, str]) -> None:
            namespace, _, name = name.rpartition("}")
            if name != "mediawiki":
                raise WikicastError(f"{self.path}: this XML is <{name}>, not <mediawiki>; name a wiki's dump")
            self.prefix = f"{{{namespace}}}" if namespace else ""
            self.language = attributes.get("http://www.w3.org/XML/1998/namespace}lang")
            raise _RootFound

        prolog = expat.ParserCreate(namespace_separator="}")
        prolog.StartDoctypeDeclHandler, prolog.StartElementHandler = refuse, stop
        try:
            prolog.Parse(start)
        except _RootFound:
            return
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise WikicastError(
                f"{self.path}: not valid XML ({error}); export or download it again"
            ) from None
        raise cut_short(self.path)

    def error_at(self, element: Element, problem: str) -> WikicastError:
        """Make an error that names the file and the element's line."""
        return WikicastError(
            f"{self.path}, line {element.sourceline}: {problem}; export or download it again"
        )

    def text(self, element: Element, name: str) -> str | None:
        """Return the text of an element's child, or None if it has no such child."""
        return element.findtext(self.prefix + name)

    def _closed_elements(self) -> Iterator[Element]:
        parser = etree.XMLPullParser(
            tag=[self.prefix + name for name in ("siteinfo", "page", "revision", "upload", "logitem")],
            remove_blank_text=True,
            remove_comments=True,
            remove_pis=True,
            resolve_entities=False,
            collect_ids=False,
            huge_tree=True,
        )
        for block in self._blocks:
            try:
                parser.feed(block)
            except etree.XMLSyntaxError as error:
                raise WikicastError(
                    f"{self.path}: not valid XML ({error.msg}); export or download it again"
                ) from None
            for _, element in parser.read_events():
                yield element
        try:
            parser.close()
        except etree.XMLSyntaxError:
            raise cut_short(self.path) from None
        for _, element in parser.read_events():
            yield element

    def _page(self, element: Element) -> Page:
        head: dict[str, str] = {}
        for child in element:
            if (name := child.tag.removeprefix(self.prefix)) == "revision":
                break
            head[name] = child.text or ""
        title = head.get("title", "")
        # Before schema 0.6 only the title tells, and only up to a colon: "User interface" is an article.
        start, colon, _ = title.partition(":")
        try:
            namespace = int(head.get("ns") or (self.namespaces.get(start, 0) if colon else 0))
            return Page(int(head.get("id") or 0) or None, title, namespace, "redirect" in head)
        except ValueError:
            raise self.error_at(element, "this page's id or namespace is not a number") from None

    def _read_siteinfo(self, element: Element) -> None:
        self.site = self.text(element, "dbname") or None
        self.base = self.text(element, "base")
        self.is_case_sensitive = self.text(element, "case") == "case-sensitive"
        for namespace in element.iter(self.prefix + "namespace"):
            if (key := namespace.get("key", "")).removeprefix("-").isdecimal():
                self.namespaces[namespace.text or ""] = int(key)

    def entries(self) -> Iterator[tuple[Page | None, Element]]:
        """Yield each `<revision>` with its page, and each `<logitem>` with None.

        An element is cleared when the next is asked for.
        """
        revision, logitem, page_tag = (self.prefix + name for name in ("revision", "logitem", "page"))
        page_element, page = None, None
        for element in self._closed_elements():
            tag, parent = element.tag, element.getparent()
            if parent is not page_element and parent.tag == page_tag:
                page_element, page = parent, self._page(parent)
            if tag == revision and parent is page_element:
                yield page, element
            elif tag == logitem:
                yield None, element
            elif tag == self.prefix + "siteinfo":
                self._read_siteinfo(element)
            element.clear()
            while element.getprevious() is not None:
                del parent[0]


@contextmanager
def open_dump(path: StrPath) -> Iterator[Dump]:
    """Open a MediaWiki XML dump, compressed or not."""
    with open_binary(path) as stream:
        yield Dump(path, stream)
