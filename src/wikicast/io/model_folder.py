"""Saved models: a folder of plain arrays and text, under a versioned manifest with checksums."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic, read_json, write_json

MANIFEST = "model.json"
_REMEDY = "restore it from a copy, or delete it and run the workflow again"


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def saving_model(folder: StrPath, kind: str, version: int) -> Iterator[Path]:
    """Yield an empty folder to fill. It replaces `folder` in one step, with its manifest."""
    target = Path(folder).resolve()
    replaceable = []
    with suppress(WikicastError):
        replaceable = [*read_manifest(target)["sha256"], MANIFEST, ".snakemake_timestamp"]
    for path in chain([target], target.rglob("*")):
        if path.is_file() and path.relative_to(target).as_posix() not in replaceable:
            raise WikicastError(f"{folder}: saving a model here would delete {path}; name a new folder")
    with atomic(target) as draft:
        draft.mkdir()
        yield draft
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        checksums = {path.relative_to(draft).as_posix(): _checksum(path) for path in files}
        write_json(draft / MANIFEST, {"kind": kind, "format_version": version, "sha256": checksums})


def read_manifest(folder: StrPath) -> dict[str, Any]:
    """Read a saved model's `kind`, `format_version` and the `sha256` of each file."""
    path = Path(folder) / MANIFEST
    if not path.is_file():
        raise WikicastError(f"{folder}: not a saved model; name a folder such as results/forecast/NAME/model")
    try:
        manifest = read_json(path)
        return {
            "kind": str(manifest["kind"]),
            "format_version": int(manifest["format_version"]),
            "sha256": dict(manifest["sha256"]),
        }
    except (ValueError, KeyError, TypeError):
        raise WikicastError(f"{path}: the model is damaged; {_REMEDY}") from None


def check_model(folder: StrPath, kind: str, newest_version: int) -> int:
    """Refuse a model of another kind, a newer format or with a changed file. Returns its format version."""
    manifest = read_manifest(folder)
    if manifest["kind"] != kind:
        raise WikicastError(f"{folder}: this is a {manifest['kind']} model; name a {kind} model")
    if manifest["format_version"] > newest_version:
        raise WikicastError(
            f"{folder}: the model has format {manifest['format_version']}, and this release reads up to "
            f"format {newest_version}; upgrade wikicast"
        )
    root = Path(folder)
    present = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    for name, checksum in manifest["sha256"].items():
        if name not in present or _checksum(present[name]) != checksum:
            raise WikicastError(f"{root / name}: the model is damaged; {_REMEDY}")
    return manifest["format_version"]
