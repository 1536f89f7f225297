"""MediaWiki's standard namespaces, and matching titles against the `pages` setting."""

from collections.abc import Iterable

from wikicast.io.unicode import normalize

_SUBJECTS = {2: "User", 4: "Project", 6: "File", 8: "MediaWiki", 10: "Template", 12: "Help", 14: "Category"}
_SUBJECTS |= {100: "Portal", 118: "Draft", 828: "Module"}
STANDARD = {1: "Talk"} | _SUBJECTS | {number + 1: f"{name} talk" for number, name in _SUBJECTS.items()}
_NUMBERS = {name.lower(): number for number, name in STANDARD.items()}
_NUMBERS |= {"main": 0, "(main)": 0, "article": 0, "wikipedia": 4, "wikipedia talk": 5, "image": 6}


def spaced(name: str) -> str:
    """Spell a name as MediaWiki does, with composed accents and with spaces for underscores."""
    return normalize("NFC", name.replace("_", " ").replace("\xa0", " ")).strip()


def namespace_number(name: str) -> int:
    """Look up a standard namespace by its English name. Raise KeyError for any other."""
    return _NUMBERS[spaced(name).lower()]


def _capitalised(title: str) -> str:
    return title[:1].upper() + title[1:]


class PageList:
    """A list of page titles, or of a repository's files and folders. `found` collects those matched."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = {_capitalised(spaced(entry)) for entry in entries}
        self.found: set[str] = set()
        self._folders = tuple(entry for entry in self.entries if entry.endswith("/"))
        self._by_number = {}
        for entry in self.entries:
            prefix, colon, rest = entry.partition(":")
            if colon and (number := _NUMBERS.get(prefix.lower())):
                self._by_number[number, _capitalised(rest.strip())] = entry

    def holds(self, titles: str, namespace: int | None) -> bool:
        """Tell whether any of `titles`, one a line, is listed.

        Some sources prefix a title with its namespace's name, in any language, and others do not.
        """
        matches: set[str | None] = set()
        for title in (_capitalised(spaced(title)) for title in titles.split("\n")):
            if not namespace or ":" in title:
                matches.add(title)
                matches.update(folder for folder in self._folders if title.startswith(folder))
            if namespace:
                matches.update(
                    self._by_number.get((namespace, bare)) for bare in (title, title.partition(":")[2])
                )
        listed = self.entries.intersection(matches)
        self.found |= listed
        return bool(listed)
