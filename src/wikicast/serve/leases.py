"""Leases on the documents that reviewers have open, so that no two are handed the same one.

They are kept in a scratch SQLite file, which all of the server's workers share. They are not in the feedback
file, so that looking at a document never writes to it. A lease only steers the queue: what keeps one
reviewer from overwriting another is the check when a decision is saved.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from wikicast.corpus.feedback.latest import DocumentKey

# The page renews its lease twice a minute, and browsers slow a hidden tab's timers to once a minute.
LEASE_SECONDS = 150.0
_LOCK_TIMEOUT_SECONDS = 30
_CREATE_TABLE = """CREATE TABLE IF NOT EXISTS leases (
    session TEXT PRIMARY KEY, project TEXT, document TEXT, reviewer TEXT, expires REAL
)"""


def _lease_key(document: DocumentKey) -> str:
    return f"id {document.id}" if document.id else f"text {document.digest.hex()}"


class SessionLeases:
    """One project's leases as one session (a browser tab) sees them. A session holds at most one."""

    def __init__(self, connection: sqlite3.Connection, project: str, session: str, expires: float) -> None:
        self._connection, self._project, self._session, self._expires = connection, project, session, expires
        query = "SELECT document, reviewer FROM leases WHERE project = ? AND session != ?"
        self._held_by_others: dict[str, str] = dict(connection.execute(query, (project, session)))

    def other_holder(self, document: DocumentKey) -> str | None:
        """Name the other reviewer who has the document open. Return None if nobody has."""
        return self._held_by_others.get(_lease_key(document))

    def hold(self, document: DocumentKey | None, reviewer: str) -> None:
        """Give up this session's lease, and take one on `document` unless another session holds it."""
        self._connection.execute("DELETE FROM leases WHERE session = ?", (self._session,))
        if self._session and document and self.other_holder(document) is None:
            lease = self._session, self._project, _lease_key(document), reviewer, self._expires
            self._connection.execute("INSERT INTO leases VALUES (?, ?, ?, ?, ?)", lease)


class LeaseFile:
    """The file of leases. Each expires `seconds` after it was last taken."""

    def __init__(self, path: Path, seconds: float = LEASE_SECONDS) -> None:
        self._path, self._seconds = path, seconds

    @contextmanager
    def locked(self, project: str, session: str) -> Iterator[SessionLeases]:
        """Read and take leases while no other thread or worker can."""
        with closing(sqlite3.connect(self._path, _LOCK_TIMEOUT_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("BEGIN IMMEDIATE")
            connection.execute(_CREATE_TABLE)
            now = time.time()
            connection.execute("DELETE FROM leases WHERE expires <= ?", (now,))
            yield SessionLeases(connection, project, session, expires=now + self._seconds)
            connection.execute("COMMIT")
