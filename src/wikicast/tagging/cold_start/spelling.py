"""Spell names and texts so that the forms of a word, and its cognates, become alike."""

import re
import unicodedata
from string import ascii_lowercase

from wikicast.io.unicode import normalize
from wikicast.tagging.vectorizers.tokens import MAX_CHARACTERS

_ACCENTS = re.compile("[\u0300-\u036f]")
_RESPELLINGS = [("k", "c"), ("z", "c"), ("y", "i"), *((2 * letter, letter) for letter in ascii_lowercase)]
# The commonest inflections of western European languages, after four letters: e, i, s, en, er, es, ie, ies.
_INFLECTION = re.compile(r"[eis](?<=\w{5})(?:(?<=e)[nrs]|(?<=i)es?)?\b")
# German and English suffixes that correspond, as they are spelt by then.
_SUFFIXES = {
    "isierung": "ication",
    "isation": "ication",
    "ierung": "ation",
    "isch": "ic",
    "ical": "ic",
    "itat": "it",
    "ismu": "ism",
    "ung": "",
    "ing": "",
}
# The look-behind follows the first letter, so that the search can skip to that.
_SUFFIX = re.compile("|".join(rf"{suffix[0]}(?<=\w{{5}}){suffix[1:]}\b" for suffix in _SUFFIXES))


def fold(text: str) -> str:
    """Remove what related languages spell differently: Kommunikation and communication become alike."""
    bare = _ACCENTS.sub("", normalize("NFD", text[:MAX_CHARACTERS].casefold()))
    for old, new in _RESPELLINGS:
        bare = bare.replace(old, new)
    return unicodedata.normalize("NFC", bare)


def stem(text: str) -> str:
    """Fold a text, and also its words' endings: Digitalisierung and digitalizations become alike."""
    uninflected = _INFLECTION.sub("", fold(text))
    return _SUFFIX.sub(lambda suffix: _SUFFIXES[suffix[0]], uninflected).replace("ph", "f")
