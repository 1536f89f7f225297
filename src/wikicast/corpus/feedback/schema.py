"""The format of the feedback file, and the migration from its earlier version.

Format 2 adds the columns `reviewer` and `undone_by`. Reading never migrates a file; the first write does.
"""

import sqlite3
from pathlib import Path

from wikicast.errors import WikicastError

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"wkfb")
_FORMAT_1_COLUMNS = "number, project, time, undone, document_id, known_by, digest, labels, text"
# The text comes last, so that reading the other columns never walks through a long one.
_CREATE_TABLE = """CREATE TABLE {name} (
    number INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    time TEXT NOT NULL,
    reviewer TEXT,
    undone TEXT,
    undone_by TEXT,
    document_id TEXT,
    known_by TEXT NOT NULL CHECK (known_by IN ('id', 'text')),
    digest BLOB NOT NULL,
    labels TEXT NOT NULL,
    text TEXT NOT NULL
)"""
_CREATE = (_CREATE_TABLE.format(name="decisions"),)
_MIGRATE_FROM_FORMAT_1 = (
    _CREATE_TABLE.format(name="migrated"),
    f"INSERT INTO migrated ({_FORMAT_1_COLUMNS}) SELECT {_FORMAT_1_COLUMNS} FROM decisions",
    "DROP TABLE decisions",
    # A user's own view of `decisions` would otherwise make the renaming fail.
    "PRAGMA legacy_alter_table = ON",
    "ALTER TABLE migrated RENAME TO decisions",
)
_FINISH = (
    "CREATE INDEX decisions_of_project ON decisions (project) WHERE undone IS NULL",
    "CREATE INDEX decisions_by_id ON decisions (project, document_id)",
    "CREATE INDEX decisions_by_text ON decisions (project, digest)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def format_version(connection: sqlite3.Connection, path: Path) -> int:
    """Return the file's format, or 0 for an empty file. Refuse a foreign database and a newer format."""
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise WikicastError(f"{path}: this is another program's database; name a new file")
    if version > FORMAT_VERSION:
        raise WikicastError(
            f"{path}: the feedback has format {version}, and this release reads up to format "
            f"{FORMAT_VERSION}; upgrade wikicast"
        )
    return version if tables else 0


def upgrade(connection: sqlite3.Connection, version: int) -> None:
    """Bring a file of format `version` to the current format, within the caller's transaction."""
    if version < FORMAT_VERSION:
        for statement in (*(_MIGRATE_FROM_FORMAT_1 if version else _CREATE), *_FINISH):
            connection.execute(statement)
