"""The feedback file: every decision of every project, in SQLite. Rows are added, and never deleted."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"wkfb")
_PATIENCE_SECONDS = 30
# The text comes last, so that reading the other columns never walks through a long one.
_SCHEMA = (
    """CREATE TABLE decisions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        project TEXT NOT NULL,
        time TEXT NOT NULL,
        undone TEXT,
        document_id TEXT,
        known_by TEXT NOT NULL CHECK (known_by IN ('id', 'text')),
        digest BLOB NOT NULL,
        labels TEXT NOT NULL,
        text TEXT NOT NULL
    )""",
    "CREATE INDEX decisions_of_project ON decisions (project) WHERE undone IS NULL",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)

KnownBy = Literal["id", "text"]


class Verdict(NamedTuple):
    """All the labels of one document. `known_by` is "text" for an id that does not tell it from others."""

    text: str
    labels: Sequence[str]
    document_id: str | None = None
    known_by: KnownBy = "id"


class Decision(NamedTuple):
    """A stored verdict, without its text. Later ones have higher numbers."""

    number: int
    time: str
    document_id: str | None
    known_by: KnownBy
    digest: bytes
    labels: list[str]

    @property
    def id(self) -> str:
        """The document's, or else one made from its text."""
        return self.document_id or f"feedback-{self.digest.hex()[:12]}"


def digest_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class FeedbackStore:
    """One project's part of a feedback file. A file that does not exist yet holds no decisions."""

    def __init__(self, path: StrPath, project: str) -> None:
        self.path, self.project = Path(path), project

    @contextmanager
    def _connection(self, mode: str) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.resolve().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(address, _PATIENCE_SECONDS, isolation_level=None, uri=True)) as link:
                yield link
        except sqlite3.Error as error:
            raise WikicastError(
                f"{self.path}: feedback cannot be kept or read here ({error}); check the name, the "
                "permissions and the free space, or restore the file from a copy"
            ) from None

    def _has_schema(self, link: sqlite3.Connection) -> bool:
        application, version, tables = link.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION_ID:
            raise WikicastError(f"{self.path}: this is another program's database; name a new file")
        if version > FORMAT_VERSION:
            raise WikicastError(
                f"{self.path}: the feedback has format {version}, and this release reads up to format "
                f"{FORMAT_VERSION}; upgrade wikicast"
            )
        return bool(tables)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, on the disk when this returns.

        The journal stays SQLite's default. A write-ahead log would keep decisions out of the file that
        users copy, and cannot be read over a cluster's network file system.
        """
        with self._connection("rwc") as link:
            link.execute("PRAGMA synchronous = EXTRA")
            link.execute("BEGIN IMMEDIATE")
            for statement in () if self._has_schema(link) else _SCHEMA:
                link.execute(statement)
            yield link
            link.execute("COMMIT")

    def _rows(self, query: str, *values: object) -> list[tuple]:
        if not self.path.exists():
            return []
        # Not read-only: the first to open the file after a crash has to roll its journal back.
        with self._connection("rw") as link:
            return link.execute(query, values).fetchall() if self._has_schema(link) else []

    def add(self, verdicts: Iterable[Verdict]) -> list[int]:
        """Store all or none. Returns their numbers."""
        insert = (
            "INSERT INTO decisions (project, time, document_id, known_by, digest, labels, text) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)"
        )
        numbers = []
        with self._writing() as link:
            for text, labels, id, known_by in verdicts:
                identity = id or None, known_by if id else "text", digest_of(text)
                row = self.project, _now(), *identity, json.dumps(list(labels), ensure_ascii=False), text
                numbers.append(link.execute(insert, row).lastrowid or 0)
        return numbers

    def undo(self, number: int) -> bool:
        """Withdraw a decision, so that the one before it counts again. False if there is no such decision."""
        update = "UPDATE decisions SET undone = coalesce(undone, ?) WHERE project = ? AND number = ?"
        with self._writing() as link:
            return link.execute(update, (_now(), self.project, number)).rowcount > 0

    def decisions(self, first: int = 0) -> list[Decision]:
        """Those that were not undone, oldest first, from the number `first` on."""
        rows = self._rows(
            "SELECT number, time, document_id, known_by, digest, labels FROM decisions "
            "WHERE project = ? AND undone IS NULL AND number >= ? ORDER BY number",
            self.project,
            first,
        )
        return [Decision._make([*row, json.loads(labels)]) for *row, labels in rows]

    def count(self, last: int) -> int:
        """Of those that were not undone, up to the number `last`."""
        query = "SELECT count(*) FROM decisions WHERE project = ? AND undone IS NULL AND number <= ?"
        return sum(count for (count,) in self._rows(query, self.project, last))

    def texts(self, decisions: Iterable[Decision]) -> dict[int, str]:
        """By the decisions' numbers."""
        numbers = json.dumps([decision.number for decision in decisions])
        query = "SELECT number, text FROM decisions WHERE number IN (SELECT value FROM json_each(?))"
        return dict(self._rows(query, numbers))

    def projects(self) -> list[str]:
        """All that have decisions in the file."""
        query = "SELECT DISTINCT project FROM decisions WHERE undone IS NULL ORDER BY project"
        return [name for (name,) in self._rows(query)]

    def stamp(self) -> str | None:
        """Changes with this project's decisions and with nothing else in the file. None without any."""
        decided = [(one.document_id, one.known_by, one.digest, one.labels) for one in self.decisions()]
        return digest_of(json.dumps(decided, default=bytes.hex)).hex()[:16] if decided else None


def watched_feedback(path: str, project: str, warn: Callable[[str], None]) -> dict[str, str] | None:
    """What a corpus's training depends on. None, as without the setting, until something is decided."""
    feedback = FeedbackStore(path, project)
    if stamp := feedback.stamp():
        return {"path": path, "decisions": stamp}
    if not feedback.path.exists():
        warn(f"{path}: there is no such file yet, so {project} learns from no feedback")
    elif others := feedback.projects():
        warn(f"{path}: there are no decisions for {project} yet; it has some for {', '.join(others)}")
    return None
