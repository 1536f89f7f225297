"""Reading a git repository's commits as edits."""

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from wikicast.errors import WikicastError
from wikicast.history.parts import BATCH_ROWS, PartWriter, column_batches, hash_id
from wikicast.history.readers.comments import comment_columns
from wikicast.history.readers.times import SECOND
from wikicast.io.files import StrPath

TOP_LEVEL = "(top level)"  # the folder of files that are in none
_FIELDS = ["revision_id", "co_author_of", "user", "address", "email_domain", "is_bot"]
_FIELDS += ["left_out", "time", "comment", "page", "title", "folder", "is_new"]
_BOT_ADDRESS = re.compile(r"\[bot\]|^actions?@github\.com$|^\d+\+copilot@", re.IGNORECASE)
# Coding assistants name themselves as co-authors, under names that people have too.
_ASSISTANT_ADDRESS = re.compile(
    r"^(noreply@(anthropic\.com|openai\.com|aider\.chat)|(aider@aider\.chat|codex@openai\.com)"
    r"|cursoragent@cursor\.com|copilot@github\.com|openhands@all-hands\.dev|amp@ampcode\.com)$",
    re.IGNORECASE,
)
_CO_AUTHOR = re.compile(r"^[ \t]*co-authored-by:([^<>\n]*)<([^<>\n]*)>", re.IGNORECASE | re.MULTILINE)
# A commit starts with a field that no file's status can be. NUL ends every field, and occurs in none.
_START = "commit"
_HEADER = ["%H", "%P", "%at", "%ct", "%aN", "%aE", "%ae", "%s"]
# The user's git settings must not change what is listed, or make git run other programs.
_LOG = ["-c", "log.showRoot=true", "-c", "core.fsmonitor=false", "log", "-z"]
_LOG += ["--name-status", "--no-renames", "--no-show-signature", "--no-ext-diff", "--no-color"]
_LOG += ["--encoding=UTF-8", "-O/dev/null"]

_Contact = tuple[str, str]  # a name and an e-mail address


class _Commit(NamedTuple):
    """The fields of `_HEADER`, the message's body if it was asked for, and each file's status and path."""

    hash: str
    parents: str
    authored: str
    committed: str
    name: str
    address: str
    address_then: str  # before the mailmap, which gives today's address for a former employer's
    subject: str
    body: str
    changes: list[tuple[str, str]]

    def co_authors(self) -> list[_Contact]:
        """List the people in the `Co-authored-by` lines, as they are written."""
        found = () if " " in self.parents else _CO_AUTHOR.findall(self.body)
        return list(dict.fromkeys((name.strip(), address.strip()) for name, address in found))


def _fields(repository: StrPath, arguments: list[str], given: IO[bytes] | None = None) -> Iterator[str]:
    """Run git, and stream the NUL-separated fields of its output. `given` is a file of its input."""
    with tempfile.TemporaryFile() as errors:
        try:
            git = subprocess.Popen(
                ["git", "-C", repository, *arguments], stdin=given, stdout=subprocess.PIPE, stderr=errors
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


def _in_mailmap(repository: StrPath) -> set[str]:
    """List the addresses in the mailmap. Like git, take a bare clone's mailmap from HEAD."""
    text = ""
    with suppress(OSError, WikicastError):
        if Path(repository, ".git").exists():
            text = Path(repository, ".mailmap").read_text(encoding="utf-8", errors="replace")
        else:
            text = "".join(_fields(repository, ["cat-file", "blob", "HEAD:.mailmap"]))
    return set(re.findall(r"<([^>]*)>", re.sub(r"(?m)^#.*", "", text.lower())))


def _apply_mailmap(repository: StrPath, contacts: Collection[_Contact]) -> dict[_Contact, _Contact]:
    """Look up co-authors in the mailmap. Git does so by itself only for authors."""
    if not contacts:
        return {}
    with tempfile.TemporaryFile() as given:
        given.write("".join(f"{name} <{address}>\n" for name, address in contacts).encode())
        given.seek(0)
        lines = "".join(_fields(repository, ["check-mailmap", "--stdin"], given)).split("\n")[:-1]
    mapped = (line.removesuffix(">").rpartition("<")[::2] for line in lines)
    return dict(zip(contacts, mapped, strict=True))


def _commits(repository: StrPath, with_bodies: bool) -> Iterator[_Commit]:
    placeholders = [*_HEADER, "%b" if with_bodies else ""]
    fields = _fields(repository, [*_LOG, f"--format={'%x00'.join([_START, *placeholders])}", "HEAD", "--"])
    commit = None
    for field in fields:
        if field.strip() == _START:
            if commit:
                yield commit
            commit = _Commit._make([*islice(fields, len(placeholders)), []])
        elif commit and field.strip():
            commit.changes.append((field.strip(), next(fields)))
    if commit:
        yield commit


def _main_folder(paths: list[str]) -> str | None:
    """Find the top folder with the most of a commit's files. A tie goes to the first, but to a real one."""
    counts = Counter(path.partition("/")[0] if "/" in path else TOP_LEVEL for path in paths)
    return max(counts, key=lambda folder: (counts[folder], folder != TOP_LEVEL), default=None)


def _edits(
    commit: _Commit, mailmap: dict[_Contact, _Contact], decided: set[str]
) -> Iterator[tuple[Any, ...]]:
    """Yield a row of `_FIELDS` for a commit's author, and one for each of its co-authors."""

    def person(name: str, address: str, address_then: str, is_assistant: bool = False) -> tuple[Any, ...]:
        return (
            name.strip() or None,
            None if address.lower() in decided else address.lower(),
            address_then.rpartition("@")[2].lower() if "@" in address_then else None,
            is_assistant or bool(_BOT_ADDRESS.search(address)) or None,
        )

    # Nothing is written after it was committed, so a later date comes from a wrong clock.
    dates = (commit.authored, commit.committed)
    times = [int(time) for time in dates if time.isdecimal() and 0 < int(time) < 2**40]
    status, first = commit.changes[0] if commit.changes else (None, None)
    paths = [path for _, path in commit.changes]
    change = (
        "merge" if " " in commit.parents else None,
        min(times) * SECOND if times else None,
        commit.subject,
        first and hash_id(first),
        "\n".join(paths) or None,
        _main_folder(paths),
        status and status == "A",
    )
    revision = hash_id(commit.hash)
    yield revision, None, *person(commit.name, commit.address, commit.address_then), *change
    for written in commit.co_authors():
        name, address = mailmap[written]
        co_author = person(name, address, written[1], is_assistant=bool(_ASSISTANT_ADDRESS.match(address)))
        yield hash_id(" ".join([commit.hash, *written])), revision, *co_author, *change


def read_repository(repository: StrPath, part: PartWriter, *, co_authors: bool = False) -> None:
    """Read the commits of HEAD. The editor is the author after the mailmap, the page the first file.

    With `co_authors`, a commit is also an edit of each person in its `Co-authored-by` lines.
    """
    if "true" in "".join(_fields(repository, ["rev-parse", "--is-shallow-repository"])):
        raise WikicastError(f"{repository}: this is a shallow clone; run `git fetch --unshallow` in it")
    part.metadata.kind = "git"
    decided, unread = _in_mailmap(repository), _commits(repository, with_bodies=co_authors)
    while commits := list(islice(unread, BATCH_ROWS)):
        mailmap = _apply_mailmap(repository, {who for commit in commits for who in commit.co_authors()})
        rows = (row for commit in commits for row in _edits(commit, mailmap, decided))
        for batch in column_batches(rows, _FIELDS):
            part.add_edits(batch | comment_columns(batch["comment"]))
