"""Writing files whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]
PARTIAL = ".partial-"


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path with the same name; the file or folder made there then replaces `path`."""
    target = Path(path)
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
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: StrPath, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: StrPath) -> Any:
    return json.loads(Path(path).read_bytes())


def size_mb(path: StrPath) -> float:
    """The size of a file, or of all that a folder holds."""
    inside = (file for file in Path(path).rglob("*") if file.is_file())
    return sum(file.stat().st_size for file in (Path(path), *inside)) / 2**20


def is_within(path: StrPath, other: StrPath) -> bool:
    """Whether `path` exists and is `other`, or lies in it, through any link or letter case."""
    # os.path.exists is false, where pathlib raises, for text that cannot be a path.
    if not (os.path.exists(path) and os.path.exists(other)):  # noqa: PTH110
        return False
    named = (Path(path).resolve(), Path(path).parent.resolve())
    return any(place.samefile(other) for start in named for place in (start, *start.parents))
