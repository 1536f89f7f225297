"""The feedback file: every decision of every project, in SQLite. Rows are added, and never deleted."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from wikicast.corpus.feedback.schema import FORMAT_VERSION, format_version, upgrade
from wikicast.corpus.settings import MIN_DECISIONS, CorpusSettings
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath

_LOCK_TIMEOUT_SECONDS = 30

KnownBy = Literal["id", "text"]
Row = TypeVar("Row")


class MissingFeedbackError(WikicastError):
    """A feedback file that was in use has been moved, deleted or emptied."""


class NewDecision(NamedTuple):
    """A decision to be stored: all the labels that one document should have.

    `known_by` is "text" if `document_id` does not tell the document from others, as with a row number.
    """

    text: str
    labels: Sequence[str]
    document_id: str | None = None
    known_by: KnownBy = "id"
    reviewer: str | None = None

    @property
    def unique_id(self) -> str | None:
        """The document's id, or None if only its text identifies it."""
        return self.document_id if self.document_id and self.known_by == "id" else None


class StoredDecision(NamedTuple):
    """A stored decision, with the SHA-256 `digest` of its text. Later decisions have higher numbers."""

    number: int
    time: str
    document_id: str | None
    known_by: KnownBy
    digest: bytes
    labels: list[str]
    reviewer: str | None = None

    @property
    def id(self) -> str:
        """The document's id, or else one made from its text."""
        return self.document_id or f"feedback-{self.digest.hex()[:12]}"


def digest_of(text: str) -> bytes:
    """Return the SHA-256 hash of a text."""
    return hashlib.sha256(text.encode()).digest()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _select_decisions(
    connection: sqlite3.Connection, version: int, where: str, values: Mapping[str, object]
) -> list[StoredDecision]:
    reviewer_column = "NULL" if version == 1 else "reviewer"
    query = (
        f"SELECT number, time, document_id, known_by, digest, labels, {reviewer_column} FROM decisions "
        f"WHERE undone IS NULL AND {where} ORDER BY number"
    )
    rows = connection.execute(query, values)
    return [StoredDecision._make([*row, json.loads(labels), reviewer]) for *row, labels, reviewer in rows]


class FeedbackTransaction:
    """Reads and writes of one project's decisions, during which no other process can write."""

    def __init__(self, connection: sqlite3.Connection, project: str) -> None:
        self._connection, self._project = connection, project

    def related_decisions(self, document_id: str | None, digest: bytes) -> list[StoredDecision]:
        """Return the decisions on this id, on this text, and on any other text that the id has had."""
        where = """number IN (
            SELECT number FROM decisions WHERE project = :project AND digest IN (
                SELECT :digest
                UNION SELECT digest FROM decisions WHERE project = :project AND document_id = :id
            )
        )"""
        values = {"project": self._project, "id": document_id, "digest": digest}
        return _select_decisions(self._connection, FORMAT_VERSION, where, values)

    def insert(self, new: NewDecision) -> int:
        """Store a decision, and return its number.

        The number is the time in microseconds. A counter would go back when the file is restored from a
        backup, and an open page could then undo another reviewer's decision by a number that was reused.
        """
        (highest,) = self._connection.execute("SELECT coalesce(max(number), 0) FROM decisions").fetchone()
        number = max(time.time_ns() // 1000, highest + 1)
        row = {
            "number": number,
            "project": self._project,
            "time": _now(),
            "reviewer": new.reviewer,
            "document_id": new.document_id or None,
            "known_by": "id" if new.unique_id else "text",
            "digest": digest_of(new.text),
            "labels": json.dumps(list(new.labels), ensure_ascii=False),
            "text": new.text,
        }
        placeholders = ", ".join(f":{column}" for column in row)
        self._connection.execute(f"INSERT INTO decisions ({', '.join(row)}) VALUES ({placeholders})", row)
        return number

    def undo(self, number: int, reviewer: str | None) -> bool:
        """Mark a decision as undone, unless it already is. Return False if there is no such decision."""
        update = (
            "UPDATE decisions SET undone_by = iif(undone IS NULL, ?, undone_by), "
            "undone = coalesce(undone, ?) WHERE project = ? AND number = ?"
        )
        return self._connection.execute(update, (reviewer, _now(), self._project, number)).rowcount > 0


class FeedbackStore:
    """One project's decisions in a feedback file.

    A file that does not exist holds no decisions, and the first write creates it. With `must_exist`, both
    raise `MissingFeedbackError` instead: a server must not start a new file when its own has been moved.
    """

    def __init__(self, path: StrPath, project: str, must_exist: bool = False) -> None:
        self.path, self.project, self._must_exist = Path(path), project, must_exist

    def _check_present(self, is_present: bool) -> None:
        if self._must_exist and not is_present:
            raise MissingFeedbackError(
                f"{self.path}: the feedback file has been moved, deleted or emptied; put it back, or "
                "restart the server with --feedback and the file's new name"
            )

    @contextmanager
    def _connect(self, write: bool) -> Iterator[tuple[sqlite3.Connection, int]]:
        """Open one transaction. Yields the connection and the file's format version."""
        self._check_present(self.path.exists())
        # Never read-only: the first to open the file after a crash has to roll its journal back.
        may_create = write and not self._must_exist
        uri = f"{self.path.resolve().as_uri()}?mode={'rwc' if may_create else 'rw'}"
        try:
            connection = sqlite3.connect(uri, _LOCK_TIMEOUT_SECONDS, isolation_level=None, uri=True)
            with closing(connection):
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                version = format_version(connection, self.path)
                self._check_present(version > 0)
                yield connection, version
                connection.execute("COMMIT")
        except sqlite3.Error as error:
            raise WikicastError(
                f"{self.path}: feedback cannot be kept or read here ({error}); check the name, the "
                "permissions and the free space, or restore the file from a copy"
            ) from None

    @contextmanager
    def transaction(self) -> Iterator[FeedbackTransaction]:
        """Write all or nothing. The changes are on the disk when the block ends.

        The journal stays SQLite's default. A write-ahead log would keep decisions out of the file that
        users copy, and cannot be read over a cluster's network file system.
        """
        with self._connect(write=True) as (connection, version):
            upgrade(connection, version)
            yield FeedbackTransaction(connection, self.project)

    def _read(self, select: Callable[[sqlite3.Connection, int], list[Row]]) -> list[Row]:
        if not (self._must_exist or self.path.exists()):
            return []
        with self._connect(write=False) as (connection, version):
            return select(connection, version) if version else []

    def _rows(self, query: str, *values: object) -> list[tuple]:
        return self._read(lambda connection, _: connection.execute(query, values).fetchall())

    def add(self, decisions: Iterable[NewDecision]) -> list[int]:
        """Store decisions in one transaction, whatever was decided before, and return their numbers."""
        with self.transaction() as transaction:
            return [transaction.insert(decision) for decision in decisions]

    def undo(self, number: int, reviewer: str | None = None) -> bool:
        """Withdraw a decision, so that the one before it counts again. Return False if there is none."""
        with self.transaction() as transaction:
            return transaction.undo(number, reviewer)

    def decisions(self, first: int = 0) -> list[StoredDecision]:
        """Return the decisions that were not undone, oldest first, from the number `first` on."""
        where, values = "project = :project AND number >= :first", {"project": self.project, "first": first}
        return self._read(lambda connection, version: _select_decisions(connection, version, where, values))

    def count(self, last: int) -> int:
        """Count the decisions that were not undone, up to the number `last`."""
        query = "SELECT count(*) FROM decisions WHERE project = ? AND undone IS NULL AND number <= ?"
        return sum(count for (count,) in self._rows(query, self.project, last))

    def texts(self, decisions: Iterable[StoredDecision]) -> dict[int, str]:
        """Return the text that each decision was made on, by the decision's number."""
        numbers = json.dumps([decision.number for decision in decisions])
        query = "SELECT number, text FROM decisions WHERE number IN (SELECT value FROM json_each(?))"
        return dict(self._rows(query, numbers))

    def projects(self) -> list[str]:
        """List all the projects that have decisions in the file."""
        query = "SELECT DISTINCT project FROM decisions WHERE undone IS NULL ORDER BY project"
        return [name for (name,) in self._rows(query)]

    def fingerprint(self) -> str | None:
        """Hash what training reads of this project's decisions. Return None if there are none.

        Numbers, times, reviewers and the file's format are left out, so that they cause no rerun.
        """
        decided = [(one.document_id, one.known_by, one.digest, one.labels) for one in self.decisions()]
        return digest_of(json.dumps(decided, default=bytes.hex)).hex()[:16] if decided else None


def starts_from_names(corpus: CorpusSettings, project: str) -> bool:
    """Tell whether a corpus has no `train`, and too few decided texts to train the ensemble on."""
    if corpus.train:
        return False
    decisions = FeedbackStore(corpus.feedback, project).decisions() if corpus.feedback else []
    latest = {decision.digest: decision.labels for decision in decisions}
    return sum(map(bool, latest.values())) < MIN_DECISIONS


def feedback_parameter(path: str, project: str, warn: Callable[[str], None]) -> dict[str, str] | None:
    """Return the rule parameter that reruns a corpus when its decisions change.

    It is None, as without the `feedback` setting, until something is decided.
    """
    feedback = FeedbackStore(path, project)
    if fingerprint := feedback.fingerprint():
        return {"path": path, "decisions": fingerprint}
    if not feedback.path.exists():
        warn(f"{path}: there is no such file yet, so {project} learns from no feedback")
    elif others := feedback.projects():
        warn(f"{path}: there are no decisions for {project} yet; it has some for {', '.join(others)}")
    return None
