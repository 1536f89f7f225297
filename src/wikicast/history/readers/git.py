"""Reading a git repository's commits as edits."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from wikicast.errors import WikicastError
from wikicast.history.parts import PartWriter, column_batches, hash_id
from wikicast.history.readers.comments import comment_columns
from wikicast.history.readers.times import SECOND
from wikicast.io.files import StrPath

_FIELDS = (
    "revision_id",
    "left_out",
    "time",
    "user",
    "address",
    "is_bot",
    "comment",
    "page",
    "title",
    "is_new",
)
_BOT_ADDRESS = re.compile(r"\[bot\]|^actions?@github\.com$|^\d+\+copilot@", re.IGNORECASE)
# A commit starts with a field that no file's status can be. NUL ends every field, and occurs in none.
_START = "commit"
_FORMAT = "%x00".join([_START, "%H", "%P", "%at", "%ct", "%aN", "%aE", "%s"])
# The user's git settings must not change what is listed, or make git run other programs.
_LOG = ["-c", "log.showRoot=true", "-c", "core.fsmonitor=false", "log", "-z", f"--format={_FORMAT}"]
_LOG += ["--name-status", "--no-renames", "--no-show-signature", "--no-ext-diff", "--no-color"]
_LOG += ["--encoding=UTF-8", "-O/dev/null", "HEAD", "--"]


def _fields(repository: StrPath, arguments: list[str]) -> Iterator[str]:
    """Run git, and stream the NUL-separated fields of its output."""
    with tempfile.TemporaryFile() as errors:
        try:
            git = subprocess.Popen(
                ["git", "-C", repository, *arguments], stdout=subprocess.PIPE, stderr=errors
            )
        except FileNotFoundError:
            raise WikicastError(f"{repository}: reading a repository needs git; install it") from None
        with git:
            rest = b""
            for block in iter(partial(git.stdout.read, 1 << 16), b""):  # type: ignore[union-attr]
                *whole, rest = (rest + block).split(b"\0")
                yield from (field.decode(errors="replace") for field in whole)
            if rest:
                yield rest.decode(errors="replace")
        if git.returncode:
            errors.seek(0)
            said = " ".join(errors.read().decode(errors="replace").split())
            raise WikicastError(f"{repository}: git cannot list its commits ({said}); name a whole clone")


def _edit(header: list[str], changes: list[tuple[str, str]], decided: set[str]) -> tuple[Any, ...]:
    commit, parents, authored, committed, name, address, subject = header
    # Nothing is written after it was committed, so a later date comes from a wrong clock.
    times = [int(time) for time in (authored, committed) if time.isdecimal() and 0 < int(time) < 2**40]
    status, first = changes[0] if changes else (None, None)
    return (
        hash_id(commit),
        "merge" if " " in parents else None,
        min(times) * SECOND if times else None,
        name.strip() or None,
        None if address.lower() in decided else address.lower(),
        bool(_BOT_ADDRESS.search(address)) or None,
        subject,
        first and hash_id(first),
        "\n".join(path for _, path in changes) or None,
        status and status == "A",
    )


def _in_mailmap(repository: StrPath) -> set[str]:
    """List the addresses in the mailmap. Like git, take a bare clone's mailmap from HEAD."""
    text = ""
    with suppress(OSError, WikicastError):
        if Path(repository, ".git").exists():
            text = Path(repository, ".mailmap").read_text(encoding="utf-8", errors="replace")
        else:
            text = "".join(_fields(repository, ["cat-file", "blob", "HEAD:.mailmap"]))
    return set(re.findall(r"<([^>]*)>", re.sub(r"(?m)^#.*", "", text.lower())))


def _commits(repository: StrPath) -> Iterator[tuple[Any, ...]]:
    decided, fields = _in_mailmap(repository), _fields(repository, _LOG)
    header: list[str] = []
    changes: list[tuple[str, str]] = []
    for field in fields:
        if field.strip() == _START:
            if header:
                yield _edit(header, changes, decided)
            header, changes = [next(fields) for _ in range(_FORMAT.count("%x00"))], []
        elif field.strip():
            changes.append((field.strip(), next(fields)))
    if header:
        yield _edit(header, changes, decided)


def read_repository(repository: StrPath, part: PartWriter) -> None:
    """Read the commits of HEAD. The editor is the author after the mailmap, the page the first file."""
    if "true" in "".join(_fields(repository, ["rev-parse", "--is-shallow-repository"])):
        raise WikicastError(f"{repository}: this is a shallow clone; run `git fetch --unshallow` in it")
    part.metadata.kind = "git"
    for batch in column_batches(_commits(repository), _FIELDS):
        part.add_edits(batch | comment_columns(batch["comment"]))
