"""Opening users' files, compressed or not, as bytes or as text."""

import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath

_SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
_ZIP = b"PK\x03\x04"
_BLOCK = 1 << 16
MAX_LINE_CHARACTERS = 50_000_000


def cut_short(path: StrPath) -> WikicastError:
    return WikicastError(f"{path}: this file is cut short or damaged; download or copy it again")


def _only_member(path: StrPath, names: list[str]) -> str:
    names = [name for name in names if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise WikicastError(
            f"{path}: this archive holds {len(names)} files; unpack it and name those to read"
        )
    return names[0]


@contextmanager
def _open_7z(path: StrPath) -> Iterator[IO[bytes]]:
    """py7zr can only push bytes, so a thread pushes them through a pipe."""
    import py7zr

    class Sink(py7zr.io.NullIO, py7zr.io.WriterFactory):
        def create(self, filename: str) -> Any:
            return self

        def write(self, data: Any) -> int:
            return inlet.write(data)

    def unpack() -> None:
        with inlet, py7zr.SevenZipFile(Path(path)) as archive:
            _only_member(path, [entry.filename for entry in archive.list() if not entry.is_directory])
            archive.extractall(factory=Sink())

    reading, writing = os.pipe()
    inlet = os.fdopen(writing, "wb")
    with ThreadPoolExecutor(1) as pool:
        unpacking = pool.submit(unpack)
        try:
            with os.fdopen(reading, "rb") as stream:
                yield stream
        finally:
            # A broken pipe only means that the reader had enough.
            if (error := unpacking.exception()) and not isinstance(error, BrokenPipeError):
                raise error if isinstance(error, WikicastError) else cut_short(path)


@contextmanager
def open_binary(path: StrPath) -> Iterator[IO[bytes]]:
    """Stream a file's content: plain, gz, bz2, xz, zst, or the one file in a zip or 7z archive."""
    if not Path(path).is_file():
        raise WikicastError(
            f"{path}: " + ("this is a folder; name a file" if Path(path).is_dir() else "no such file")
        )
    with Path(path).open("rb") as raw:
        magic = raw.peek(len(_SEVEN_ZIP))
        try:
            if magic.startswith(_SEVEN_ZIP):
                with _open_7z(path) as stream:
                    yield stream
            elif magic.startswith(_ZIP):
                with zipfile.ZipFile(raw) as archive:
                    yield archive.open(_only_member(path, archive.namelist()))
            else:
                # Given a stream and not a name, xopen goes by the content.
                with xopen(raw, "rb", threads=0) as stream:
                    yield stream
        except Exception as error:
            if _is_damage(error):
                raise cut_short(path) from None
            raise


def _is_damage(error: Exception) -> bool:
    """Whether a decompressor raised this. bz2 and gzip raise an OSError that has no number."""
    return (
        isinstance(error, EOFError | zlib.error | lzma.LZMAError | zipfile.BadZipFile)
        or (isinstance(error, OSError) and error.errno is None)
        or type(error).__name__ in ("ZstdError", "IsalError")
    )


def _encoding(path: StrPath) -> str:
    """Judge by the first block that is more than ASCII."""
    with open_binary(path) as stream:
        blocks = iter(lambda: stream.read(_BLOCK), b"")
        telling = next((block for block in blocks if not block.isascii()), None)
        if telling is None:
            return "utf-8"
        import chardet

        found = chardet.detect(telling + stream.readline(_BLOCK), prefer_superset=True)
    # A few accented letters fit many code pages. Spreadsheets in the West write this one.
    return found["encoding"] if found["encoding"] and found["confidence"] > 0.1 else "cp1252"


@contextmanager
def open_text(path: StrPath, encoding: str | None = None) -> Iterator[IO[str]]:
    """Stream a file's text, in any common encoding. Line ends are left as they are."""
    encoding = encoding or _encoding(path)
    with open_binary(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding=encoding, newline="")
        except UnicodeError:
            raise WikicastError(f"{path}: this is not text in one encoding; save it as UTF-8") from None


def numbered_lines(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    with open_text(path, encoding) as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise WikicastError(
                    f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters; "
                    "give one record a line"
                )
            if not line.isspace():
                yield number, line.rstrip("\r\n")
