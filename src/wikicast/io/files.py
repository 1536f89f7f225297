"""Atomic writes, and questions about paths."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wikicast.runtime.folder_lock import PARTIAL

StrPath = str | os.PathLike[str]


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path with the same name; the file or folder made there then replaces `path`."""
    target = Path(path).parent.resolve() / Path(path).name
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=PARTIAL, dir=target.parent))
    try:
        draft = scratch / target.name
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(scratch / f"{target.name}.replaced")
        draft.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: StrPath, content: Any) -> None:
    """Write indented JSON atomically. NaN and infinity raise `ValueError`."""
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: StrPath) -> Any:
    """Read a JSON file that wikicast wrote."""
    return json.loads(Path(path).read_bytes())


def size_mb(path: StrPath) -> float:
    """Return the size of a file, or of all that a folder holds, in mebibytes."""
    inside = (file for file in Path(path).rglob("*") if file.is_file())
    return sum(file.stat().st_size for file in (Path(path), *inside)) / 2**20


def files_below(path: StrPath) -> list[Path]:
    """List a file itself, or the files in a folder at any depth, in order."""
    if not Path(path).is_dir():
        return [Path(path)]
    return sorted(file for file in Path(path).rglob("*") if file.is_file())


def is_within(path: StrPath, other: StrPath) -> bool:
    """Tell whether `path` leads to an existing file or folder that is `other`, or lies in it.

    Paths are compared by what they reach, so links, letter case and `..` make no difference. That holds for
    a `..` after a folder that does not exist too, since writing would create that folder.
    """
    real, real_other = Path(os.path.realpath(path)), Path(os.path.realpath(other))
    # os.path.exists is false, where pathlib raises, for text that cannot be a path.
    if not (os.path.exists(real) and os.path.exists(real_other)):  # noqa: PTH110
        return False
    folder_of_link = Path(path).parent.resolve()
    places = {real, *real.parents, folder_of_link, *folder_of_link.parents}
    return any(place.exists() and place.samefile(real_other) for place in places)
