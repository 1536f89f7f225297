"""Merging git authors: names that share a personal e-mail address are one editor."""

from collections import Counter, defaultdict
from datetime import datetime

import pyarrow as pa

from wikicast.history.database import Database, each_row, first_row
from wikicast.history.readers.times import microseconds

MAX_NAMES = 3  # an address with more is a team's, or a mirror's
_PERSONAL = r"^[^@\s]+@[^@\s]+$"
_NOBODY = "root|admin|administrator|user|unknown|none|nobody|anonymous|anon|ubuntu|git|test|your ?name"
_PLACEHOLDER = (
    rf"^({_NOBODY}|no-?reply|do-?not-?reply|null|devnull|you|name|e-?mail|your[._-]?e?mail|info|team|dev)@"
    r"|@(localhost(\.localdomain)?|none|unknown|invalid|nowhere)$"
)


def _people(db: Database, cutoff: datetime | None) -> dict[str, str]:
    """Map each name that shares an address to the name under which that person made most commits."""
    pairs = each_row(
        db,
        f"""SELECT address, "user", count(DISTINCT revision_id) FROM written
        WHERE address NOT NULL AND "user" NOT NULL AND time < {microseconds(cutoff) if cutoff else 2**62}
        GROUP BY ALL HAVING NOT bool_or(is_bot IS TRUE) AND NOT named_like_bot("user")
            AND NOT is_in_bots("user") AND NOT regexp_full_match(lower("user"), '{_NOBODY}')
            AND (is_in_humans("user") OR NOT named_like_placeholder("user"))
            AND regexp_matches(address, '{_PERSONAL}') AND NOT regexp_matches(address, '{_PLACEHOLDER}')""",
    )
    commits: Counter[str] = Counter()
    names_at = defaultdict(set)
    for address, name, count in pairs:
        names_at[address].add(name)
        commits[name] += count
    aliases: dict[str, set[str]] = {}
    for names in names_at.values():
        if len(names) > 1 and len({name.casefold() for name in names}) <= MAX_NAMES:
            joined = names.union(*(aliases.get(name, ()) for name in names))
            aliases |= dict.fromkeys(joined, joined)
    return {name: min(names, key=lambda alias: (-commits[alias], alias)) for name, names in aliases.items()}


def join_authors(db: Database, cutoff: datetime | None, has_commits: bool) -> None:
    """Create the view `raw` from `written`, merging aliases by the commits before the cutoff.

    Someone who is named twice in a commit, as its author or as a co-author, is kept once.
    """
    query = "FROM written"
    if people := _people(db, cutoff) if has_commits else {}:
        db.register("aliases", pa.table({"alias": list(people), "person": list(people.values())}))
        query = """SELECT written.* REPLACE (coalesce(person, "user") AS "user")
            FROM written LEFT JOIN aliases ON "user" = alias"""
    if has_commits and first_row(db, "FROM written WHERE co_author_of NOT NULL"):
        query = f"""FROM ({query}) QUALIFY 1 = rank() OVER (
            PARTITION BY coalesce(co_author_of, revision_id), spelt("user")
            ORDER BY if(co_author_of IS NULL, NULL, revision_id) NULLS FIRST)"""
    db.execute(f"CREATE VIEW raw AS {query}")
