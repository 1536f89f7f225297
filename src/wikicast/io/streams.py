"""Opening users' files, compressed or not, as bytes or as text."""

import codecs
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log

_SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
_ZIP = b"PK\x03\x04"
_BZIP2 = re.compile(rb"BZh[1-9]")
_DEFLATE64 = 9  # how Windows packs large files
_BLOCK = 1 << 16
MAX_LINE_CHARACTERS = 50_000_000


def cut_short(path: StrPath) -> WikicastError:
    """Make the error for a truncated or damaged file."""
    return WikicastError(f"{path}: this file is cut short or damaged; download or copy it again")


def _only_member(path: StrPath, names: list[str]) -> str:
    names = [name for name in names if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise WikicastError(
            f"{path}: this archive holds {len(names)} files; unpack it and name those to read"
        )
    return names[0]


class _Deflate64(io.RawIOBase):
    """A stream of a Deflate64 member of a zip file, which `zipfile` cannot decompress.

    The member is marked as stored, so that `zipfile` returns its compressed bytes for `inflate64`.
    """

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        import inflate64

        self._inflate, self._ready = inflate64.Inflater().inflate, io.BytesIO()
        self._checksum, self._expected = 0, member.CRC
        member.compress_type, member.file_size = zipfile.ZIP_STORED, member.compress_size
        del member.CRC
        self._packed = archive.open(member)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._ready.readinto(buffer)) and (block := self._packed.read(_BLOCK)):
            try:
                plain = self._inflate(block)
            except ValueError:
                raise zipfile.BadZipFile from None
            self._ready, self._checksum = io.BytesIO(plain), zlib.crc32(plain, self._checksum)
        if not size and self._checksum != self._expected:
            raise zipfile.BadZipFile
        return size


def _open_member(path: StrPath, archive: zipfile.ZipFile) -> IO[bytes]:
    member = archive.getinfo(_only_member(path, archive.namelist()))
    try:
        if member.compress_type == _DEFLATE64:
            return io.BufferedReader(_Deflate64(archive, member))
        return archive.open(member)
    except RuntimeError:
        raise WikicastError(f"{path}: this archive has a password or a rare compression; unpack it") from None


class _Bzip2(io.RawIOBase):
    """A stream of indexed_bzip2 that raises `EOFError` for damage. It is several times as fast as `bz2`."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except (RuntimeError, ValueError):
            raise EOFError from None


@contextmanager
def _open_7z(path: StrPath) -> Iterator[IO[bytes]]:
    """Stream the one file of a 7z archive. py7zr can only write, so a thread writes it into a pipe."""
    from concurrent.futures import ThreadPoolExecutor

    import py7zr

    class PipeWriter(py7zr.io.NullIO, py7zr.io.WriterFactory):
        def create(self, filename: str) -> Any:
            return self

        def write(self, data: Any) -> int:
            return inlet.write(data)

    def unpack() -> None:
        with inlet, py7zr.SevenZipFile(Path(path)) as archive:
            _only_member(path, [entry.filename for entry in archive.list() if not entry.is_directory])
            archive.extractall(factory=PipeWriter())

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
            elif _BZIP2.match(magic):
                import indexed_bzip2

                with indexed_bzip2.open(os.fspath(path), parallelization=1) as unpacked:
                    yield io.BufferedReader(_Bzip2(unpacked))
            elif magic.startswith(_ZIP):
                with zipfile.ZipFile(raw) as archive:
                    yield _open_member(path, archive)
            else:
                # Given a stream and not a name, xopen goes by the content.
                with xopen(raw, "rb", threads=0) as stream:
                    yield stream
        except Exception as error:
            if _is_damage(error):
                raise cut_short(path) from None
            raise


def _is_damage(error: Exception) -> bool:
    """Tell whether a decompressor raised this error. bz2 and gzip raise an OSError that has no number."""
    return (
        isinstance(error, EOFError | zlib.error | lzma.LZMAError | zipfile.BadZipFile)
        or (isinstance(error, OSError) and error.errno is None)
        or type(error).__name__ in ("ZstdError", "IsalError")
    )


@lru_cache(maxsize=64)
def _detect_encoding(path: str, version: int) -> str:
    """Detect a file's encoding from its first block that is not ASCII. `version` only keys the cache."""
    with open_binary(path) as stream:
        blocks = iter(partial(stream.read, _BLOCK), b"")
        sample = next((block + stream.readline(_BLOCK) for block in blocks if not block.isascii()), None)
    if sample is None:
        return "utf-8"
    import chardet

    found = chardet.detect(sample, prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    encoding = found["encoding"] or "utf-8"  # bytes that are no text fail when they are read
    if not encoding.lower().startswith("utf"):
        words = (
            word for word in re.findall(r"[^\s,;]+", sample.decode(encoding, "replace")) if not word.isascii()
        )
        log.log(
            NOTICE,
            "%s: read as %s, giving %s; if that is wrong, set `encoding` or save the file as UTF-8",
            path,
            encoding,
            ", ".join(repr(word[:30]) for word in list(dict.fromkeys(words))[:3]),
        )
    return encoding


@contextmanager
def open_text(path: StrPath, encoding: str | None = None) -> Iterator[IO[str]]:
    """Stream a file's text, in the given encoding or a guessed one. Line ends are left as they are."""
    if encoding == "marc-8":  # set for a corpus's MARC records, it says nothing about its other files
        encoding = None
    with open_binary(path) as stream:
        encoding = codecs.lookup(encoding or _detect_encoding(str(path), Path(path).stat().st_ctime_ns)).name
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")
        except UnicodeError:
            raise WikicastError(
                f"{path}: this is not text in one encoding, {encoding}; set `encoding`, or save it as UTF-8"
            ) from None


def numbered_lines(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its number from 1 and without its line end."""
    with open_text(path, encoding) as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise WikicastError(
                    f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters; "
                    "give one record a line"
                )
            if not line.isspace():
                yield number, line.rstrip("\r\n")
