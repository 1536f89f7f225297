"""Restricting a forecast to the editors in the `editors` setting."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wikicast.errors import WikicastError
from wikicast.history.name_lists import USER_TITLES
from wikicast.io.unicode import normalize
from wikicast.runtime.jobs import NOTICE, log

EditorList = str | Sequence[str] | None  # a file of names, the names, or everyone


class MatchedEditors(NamedTuple):
    """The result of matching a list of names against the active editors."""

    rows: np.ndarray  # positions among the active editors, ascending
    inactive: list[str]  # listed, but with no edit in the year before the cutoff


def _loosely(name: str) -> str:
    """Normalise a name's case, accents, underscores and `User:` prefix."""
    return " ".join(normalize("NFC", name).replace("_", " ").casefold().removeprefix("user:").split())


def _as_texts(names: object) -> list[str]:
    """Convert names to text. Accounts may be given by number, also as the floats that pandas makes."""
    from wikicast.io.table_rows import cell_text

    return [cell_text(name) or "" for name in (names if isinstance(names, Sequence) else [names])]


def choose_editors(names: Iterable[str], active: np.ndarray, wanted: EditorList) -> MatchedEditors:
    """Find the `wanted` names among the editors at the ascending positions `active`.

    A name with no exact match may differ in case, underscores or a `User:` prefix.
    """
    if wanted is None:
        return MatchedEditors(np.arange(len(active)), [])
    from wikicast.io.tables import read_names

    entries = read_names(wanted if isinstance(wanted, str) else _as_texts(wanted), USER_TITLES)
    spellings: dict[str, dict[str, int]] = {_loosely(listed): {} for listed in entries}
    for editor, name in enumerate(names):
        if (matches := spellings.get(_loosely(name))) is not None:
            matches[name] = editor
    rows, inactive = [], []
    for listed in entries:
        matches = spellings[_loosely(listed)]
        if len(matches) > 1 and listed not in matches:
            one, other, *_ = matches
            raise WikicastError(f"editors: '{listed}' could be '{one}' or '{other}'; spell it as one is")
        editor = matches.get(listed, next(iter(matches.values()), -1))
        row = np.searchsorted(active, editor)
        if row < len(active) and active[row] == editor:
            rows.append(row)
        else:
            inactive.append(listed)
    return MatchedEditors(np.unique(np.array(rows, np.int64)), inactive)


def check_chosen(chosen: MatchedEditors, wanted: EditorList) -> None:
    """Log the listed editors who get no forecast, and raise if that is all of them."""
    source = wanted if isinstance(wanted, str) else "editors"
    if wanted is not None and not len(chosen.rows):
        raise WikicastError(
            f"{source}: nobody on this list edited in the year before the cutoff; "
            "spell the names as the history does, one on each line"
        )
    if chosen.inactive:
        examples = ", ".join(map(repr, chosen.inactive[:5]))
        count = len(chosen.inactive)
        log.log(
            NOTICE, "%s: no edit in the last year, so no forecast, for %d listed: %s", source, count, examples
        )
