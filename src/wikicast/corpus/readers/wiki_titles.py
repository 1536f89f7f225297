"""Normalise page titles by one wiki's rules, which depend on its language."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from wikicast.io.files import read_json
from wikicast.io.unicode import normalize

FILE, TEMPLATE, CATEGORY = 6, 10, 14
_ON_EVERY_WIKI = {"file": FILE, "image": FILE, "template": TEMPLATE, "category": CATEGORY}
# Wikimedia's own short names for the category namespace (wgNamespaceAliases), and the wikis that take each.
_SHORTCUTS = {
    "cat": "aswiki commonswiki enwikibooks enwikinews enwiktionary eswiki eswikibooks ganwiki guwiki itwiki "
    "itwikiversity thwikibooks thwikisource yuewiktionary zh_classicalwiki zhwiki zhwikibooks zh",
    "kat": "azwiki shwiki svwiktionary trwiki trwikibooks trwikiquote trwikisource trwikivoyage trwiktionary",
    "kt": "hrwiki shwiki",
    "ct": "hrwiki",
    "к": "ruwiki ruwikibooks ruwikiquote ruwikisource ruwiktionary ukwikinews ukwikivoyage",
    "קט": "hewiki hewikinews hewikisource",
}


class _Language(NamedTuple):
    """An entry of wiki_languages.json, which services/mediawiki-languages.php writes."""

    category: Sequence[str]  # the namespace's names, the one that a dump lists first
    hidden: Sequence[str] = ()  # its other spellings of __HIDDENCAT__
    dotted_i: bool = False  # the capital of i is İ


@cache
def _all_languages() -> dict[str, _Language]:
    table = read_json(Path(__file__).with_name("wiki_languages.json"))
    return {code: _Language(**facts) for code, facts in table["languages"].items()}


def _languages(code: str, category: str) -> list[_Language]:
    """Return the language that the dump declares or, if that does not fit, all that use its category name."""
    known = _all_languages()
    declared = known.get(code) or known.get(code.partition("-")[0])
    if declared and category in ("Category", *declared.category):
        return [declared]
    return [language for language in known.values() if language.category[0] == category]


def _spaced(title: str) -> str:
    visible = re.sub("[\u200e\u200f\u202a-\u202e]", "", normalize("NFC", title))
    return " ".join(visible.replace("_", " ").split())


def _prefix(name: str) -> str:
    return _spaced(name).replace("İ", "i").casefold()


class Titles:
    """One wiki's namespaces with their aliases, and its rules for capital letters in titles."""

    def __init__(
        self, namespaces: Mapping[str, int], language: str = "", site: str = "", *, capitalised: bool = True
    ) -> None:
        self.capitalised = capitalised
        self.names = {number: name for name, number in namespaces.items()}
        code = language.lower()
        languages = _languages(code, self.names.setdefault(CATEGORY, "Category"))
        self.hiding_words = {"__HIDDENCAT__", *(word for own in languages for word in own.hidden)}
        self.has_dotted_i = bool(languages) and all(own.dotted_i for own in languages)
        aliases = [name for own in languages for name in own.category]
        aliases += (
            name for name, sites in _SHORTCUTS.items() if {site, code.partition("-")[0]} & {*sites.split()}
        )
        given = dict.fromkeys(aliases, CATEGORY) | dict(namespaces)
        self.numbers = _ON_EVERY_WIKI | {_prefix(name): number for name, number in given.items() if name}

    def split(self, title: str) -> tuple[int, str]:
        """Return a title's namespace number, and the rest of it as the wiki stores it."""
        name = _spaced(title.partition("#")[0])
        prefix, colon, rest = name.partition(":")
        namespace = self.numbers.get(_prefix(prefix), 0) if colon else 0
        name = rest.strip() if namespace else name
        first = "İ" if self.has_dotted_i and name.startswith("i") else name[:1].upper()
        # Georgian has capitals only in Unicode, and ß has none of one letter.
        keeps_case = not self.capitalised or len(first) != 1 or "\u10d0" <= name[0] <= "\u10ff"
        return namespace, name if keeps_case else first + name[1:]
