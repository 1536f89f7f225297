"""Convert wikitext to plain text, and collect the categories and templates that it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.definitions import is_parsable
from mwparserfromhell.parser import ParserError
from mwparserfromhell.wikicode import Wikicode

from wikicast.corpus.readers.wiki_titles import CATEGORY, FILE, TEMPLATE, Titles

_WORDLESS_TAGS = {"ref", "references", "gallery", "imagemap", "includeonly", "inputbox", "categorytree"}
_WORDLESS_TAGS |= {
    "math",
    "chem",
    "score",
    "timeline",
    "graph",
    "mapframe",
    "templatedata",
    "style",
    "script",
}
# These go before parsing. They are often left open, and the parser searches the page for each one's end.
_INLINE_TAG = re.compile(
    r"</?([bius]|em|strong|span|font|small|big|su[bp]|tt|code)(\s[^<>]*+)?>", re.IGNORECASE
)
_BLOCK_TAG = re.compile(
    r"</?(p|br|div|center|table|t[rdh]|[ou]l|li|blockquote)([\s/][^<>]*+)?>", re.IGNORECASE
)
_MEDIA = re.compile(r"\.(jpe?g|png|gif|svg|webp|tiff?|og[gav]|webm|mp[34]|pdf|djvu)\s*$", re.IGNORECASE)
_LANGUAGE = re.compile(r"([a-z]{2,3}(-[a-z]+)*|simple):\S")
_LEFTOVERS = re.compile(r"''+|__[^\W\d]{3,80}__|https?://\S+")


@dataclass
class ParsedPage:
    """A page's plain text, and its categories and templates in order, without their namespace."""

    text: str = ""
    categories: list[str] = field(default_factory=list)
    templates: list[str] = field(default_factory=list)
    is_readable: bool = True


def _literal(code: Wikicode) -> str:
    """Return a title's text, or an empty text if it depends on a template or an argument."""
    return "" if code.filter_templates() or code.filter_arguments() else code.strip_code(collapse=False)


class _TextExtractor:
    def __init__(self, titles: Titles, enter_templates: bool) -> None:
        self.titles = titles
        self.enter_templates = enter_templates
        self.found = ParsedPage()

    def text(self, code: Wikicode | None) -> str:
        return "".join(part for node in code.nodes for part in self.parts(node)) if code else ""

    def parts(self, node: nodes.Node) -> Iterator[str]:
        if isinstance(node, nodes.Text):
            yield node.value
        elif isinstance(node, nodes.HTMLEntity):
            yield node.normalize()
        elif isinstance(node, nodes.Heading | nodes.ExternalLink):
            yield self.text(node.title)
        elif isinstance(node, nodes.Wikilink):
            yield self.link(node)
        elif isinstance(node, nodes.Template):
            yield from self.template(node)
        elif isinstance(node, nodes.Tag) and (name := str(node.tag).strip().lower()) not in _WORDLESS_TAGS:
            gap = "" if name == "nowiki" else " "
            # Markup shown as an example would give the answer away just the same.
            quoted = not is_parsable(name)
            yield (
                gap
                + (parse(str(node.contents), self.titles).text if quoted else self.text(node.contents))
                + gap
            )

    def link(self, link: nodes.Wikilink) -> str:
        title = _literal(link.title).strip()
        namespace, name = self.titles.split(title.removeprefix(":"))
        if namespace == CATEGORY:
            if title.startswith(":"):
                return self.text(link.text)
            self.found.categories += filter(None, [name])
            return " "
        if namespace == FILE or _MEDIA.search(title):
            # The caption comes last. Options are one word in any language, or name=value.
            caption = self.text(link.text).rpartition("|")[2]
            return f" {caption} " if " " in caption.strip() and "=" not in caption else " "
        return self.text(link.text) or ("" if _LANGUAGE.match(title) else name and title.removeprefix(":"))

    def template(self, template: nodes.Template) -> Iterator[str]:
        """Record a template, and yield its values: an infobox may hold most of what a page says."""
        namespace, name = self.titles.split(_literal(template.name))
        if namespace in (0, TEMPLATE) and name and ":" not in name:
            self.found.templates.append(name)
        for parameter in template.params if self.enter_templates else ():
            value = self.text(parameter.value)
            yield " " if _MEDIA.search(value) else f" {value} "


def parse(wikitext: str, titles: Titles, *, enter_templates: bool = True) -> ParsedPage:
    """Parse a page. With `enter_templates`, the values given to templates count as its text too."""
    reader = _TextExtractor(titles, enter_templates)
    # MediaWiki lets an unclosed comment run to the end of the page, and the parser does not.
    if wikitext.rfind("<!--") > wikitext.rfind("-->") and "nowiki>" not in wikitext:
        wikitext += "-->"
    wikitext = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", wikitext))
    # Unbalanced bold and italics are common, and would hide the markup around them.
    try:
        visible = reader.text(mwparserfromhell.parse(wikitext, skip_style_tags=True))
    except (RecursionError, ParserError):
        return ParsedPage(is_readable=False)
    words = _LEFTOVERS.sub("", visible)
    reader.found.text = "\n".join(filter(None, (" ".join(line.split()) for line in words.splitlines())))
    return reader.found


def as_included(wikitext: str) -> str:
    """Return the part of a template's page that is transcluded into other pages."""
    only = re.findall(r"<onlyinclude>(.*?)(?:</onlyinclude>|\Z)", wikitext, re.DOTALL)
    return re.sub(
        r"(?is)<noinclude>.*?(</noinclude>|\Z)|</?includeonly>|<noinclude ?/>", "", "".join(only) or wikitext
    )


def parse_template(wikitext: str, titles: Titles) -> ParsedPage:
    """Parse what a template adds to every page that uses it, whatever its arguments."""
    return parse(as_included(wikitext), titles, enter_templates=False)
