"""Decide whether a category is hidden, by expanding the templates that may add __HIDDENCAT__ to its page."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.parser import ParserError
from mwparserfromhell.wikicode import Wikicode

from wikicast.corpus.readers.wiki_titles import CATEGORY, TEMPLATE, Titles
from wikicast.corpus.readers.wikitext import as_included

_UNKNOWN = "\x7f"  # stands for what only the wiki could work out
_MAX_CALLS = 2000
_MAX_VALUE_CHARACTERS = 10_000
_INERT = re.compile(r"<!--.*?(-->|\Z)|<(nowiki|pre|includeonly)>.*?(</\2>|\Z)", re.DOTALL | re.IGNORECASE)

_Arguments = Mapping[str, str]


@lru_cache(maxsize=1024)
def _tree(wikitext: str) -> Wikicode:
    """Parse wikitext with only its braces taken as markup, as MediaWiki's preprocessor does."""
    return mwparserfromhell.parse(re.sub("[<>']", " ", _INERT.sub("", wikitext)), skip_style_tags=True)


class _Expansion:
    """One category page, with #if, #ifeq and #switch worked out. An unknown condition takes every branch."""

    def __init__(self, titles: Titles, template_text: Callable[[str], str]) -> None:
        self.titles = titles
        self.template_text = template_text
        self.open_templates: list[str] = []
        self.calls = 0

    def text(self, code: Wikicode, arguments: _Arguments) -> str:
        text = "".join(self.node(node, arguments) for node in code.nodes).strip()
        # Templates can double a text at each step, and only these words in it matter.
        return text if len(text) < _MAX_VALUE_CHARACTERS else " ".join([_UNKNOWN, *self.words_in(text)])

    def words_in(self, text: str) -> list[str]:
        return [word for word in self.titles.hiding_words if word in text]

    def node(self, node: nodes.Node, arguments: _Arguments) -> str:
        if isinstance(node, nodes.Argument):
            if (name := self.text(node.name, arguments)) in arguments:
                return arguments[name]
            return "{{{}}}" if node.default is None else self.text(node.default, arguments)
        if isinstance(node, nodes.Template):
            self.calls += 1
            return self.call(node, arguments) if self.calls < _MAX_CALLS else _UNKNOWN
        if isinstance(node, nodes.Text):
            return node.value
        return " ".join(self.text(child, arguments) for child in node.__children__())

    def call(self, call: nodes.Template, arguments: _Arguments) -> str:
        title = re.sub(r"(?i)^(safe)?subst:\s*", "", self.text(call.name, arguments))
        function, colon, first = (part.strip() for part in title.partition(":"))
        if function.startswith("#"):
            branches = self.branches(function.lower(), first, call, arguments)
            return "".join(self.text(branch, arguments) for branch in branches)
        if title == "NAMESPACE":
            return self.titles.names[CATEGORY]
        if title == "NAMESPACENUMBER":
            return str(CATEGORY)
        if colon and function.lower() == "ns":
            number = int(first) if re.fullmatch(r"\d{1,9}", first) else self.titles.split(f"{first}:")[0]
            return self.titles.names.get(number, _UNKNOWN)
        if colon and function.lower() in ("lc", "uc"):
            return first.lower() if function.lower() == "lc" else first.upper()
        namespace, name = self.titles.split(title)
        values = {self.text(own.name, arguments): self.text(own.value, arguments) for own in call.params}
        wikitext = self.template_text(name) if namespace in (0, TEMPLATE) else ""
        if not wikitext or name in self.open_templates:
            return _UNKNOWN + "".join(values.values())
        self.open_templates.append(name)
        text = self.text(_tree(as_included(wikitext)), values)
        self.open_templates.pop()
        return text

    def branches(
        self, function: str, test: str, call: nodes.Template, arguments: _Arguments
    ) -> Iterator[Wikicode]:
        values = [own.value for own in call.params]
        # Only in a #switch does = part a name from a value.
        whole = [_tree(str(own)) if own.showkey else own.value for own in call.params]
        cases = (
            [self.text(own.name if own.showkey else own.value, arguments) for own in call.params]
            if function == "#switch"
            else []
        )
        other = self.text(whole[0], arguments) if function == "#ifeq" and whole else ""
        if function not in ("#if", "#ifeq", "#switch") or _UNKNOWN in "".join([test, other, *cases]):
            yield from [_tree(_UNKNOWN), *values]
        elif function == "#if":
            yield from whole[:1] if test else whole[1:2]
        elif function == "#ifeq":
            yield from whole[1:2] if test == other else whole[2:3]
        else:
            start = next((cases.index(case) for case in (test, "#default") if case in cases), len(cases))
            unnamed_last = [own.value for own in call.params[-1:] if not own.showkey]
            yield from [*(own.value for own in call.params[start:] if own.showkey), *unnamed_last][:1]


def is_hidden(wikitext: str, titles: Titles, template_text: Callable[[str], str]) -> bool:
    """Return whether a category's page hides it.

    `template_text` gives a template's wikitext by its name, or an empty text if the dump lacks it.
    """
    expansion = _Expansion(titles, template_text)
    try:
        return bool(expansion.words_in(expansion.text(_tree(wikitext), {})))
    except (RecursionError, ParserError):
        return bool(expansion.words_in(wikitext))
