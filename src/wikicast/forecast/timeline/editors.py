"""Narrowing a forecast to a list of editors."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wikicast.errors import WikicastError
from wikicast.history.name_lists import USER_TITLES
from wikicast.runtime.jobs import NOTICE, log

Listed = str | Sequence[str] | None  # a file of names, the names, or everyone


class Chosen(NamedTuple):
    rows: np.ndarray  # positions among the active editors, ascending
    inactive: list[str]  # listed, but with no edit in the year before the cutoff


def _loosely(name: str) -> str:
    return " ".join(
        unicodedata.normalize("NFC", name).replace("_", " ").casefold().removeprefix("user:").split()
    )


def _as_texts(names: object) -> list[str]:
    """Accounts may be given by number, also as the floats that pandas makes of them."""
    from wikicast.io.table_rows import cell_text

    return [cell_text(name) or "" for name in (names if isinstance(names, Sequence) else [names])]


def choose_editors(names: np.ndarray, active: np.ndarray, wanted: Listed) -> Chosen:
    """Find `wanted` among `names[active]`.

    A name that the history lacks may differ from one of its names in case, underscores or a `User:` prefix.
    """
    if wanted is None:
        return Chosen(np.arange(len(active)), [])
    from wikicast.io.tables import read_names

    spellings = defaultdict(list)
    for name in names:
        spellings[_loosely(name)].append(name)
    row_of = {name: row for row, name in enumerate(names[active])}
    rows, inactive = [], []
    for listed in read_names(wanted if isinstance(wanted, str) else _as_texts(wanted), USER_TITLES):
        matches = spellings.get(_loosely(listed), [listed])
        if len(matches) > 1 and listed not in matches:
            raise WikicastError(
                f"editors: '{listed}' could be '{matches[0]}' or '{matches[1]}'; spell it as one is"
            )
        name = listed if listed in matches else matches[0]
        if name in row_of:
            rows.append(row_of[name])
        else:
            inactive.append(listed)
    return Chosen(np.unique(np.array(rows, np.int64)), inactive)


def check_chosen(chosen: Chosen, wanted: Listed) -> None:
    """Tell the user who will get no forecast."""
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
