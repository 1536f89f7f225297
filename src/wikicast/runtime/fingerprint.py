"""Digests of the code and the users' files behind a job, so that changing one reruns that job."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

_SOURCE = Path(__file__).parents[2]
# Left out of fingerprints, since they compute no result. Settings reach a job through its params.
_UNWATCHED = (
    "settings.py",
    "wikicast/config.py",
    "errors.py",
    "io/files.py",
    "fingerprint.py",
    "runtime/jobs.py",
)
# The libraries that are not installed under the name that they are imported by.
_DISTRIBUTIONS = {
    "arff": "liac-arff",
    "dateutil": "python-dateutil",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_DIGESTED_BYTES = 2**24
# Parsing every file would be a sixth of a run with nothing to do. The formatter gives each import a line.
_IMPORT = re.compile(r"^( *)(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


def imported_names(source: str, *, top_level_only: bool = False) -> list[str]:
    """List what a program imports: each module, and as `module.name` each name that is taken from one."""
    names: list[str] = []
    for indent, module, listed in _IMPORT.findall(source):
        if not (indent and top_level_only):
            taken = [
                entry.split()[0] for entry in re.sub(r"#.*|[()]", "", listed).split(",") if entry.strip()
            ]
            names += [module, *(f"{module}.{name}" for name in taken)] if module else taken
    return names


@cache
def _watched_files(module: str) -> list[Path]:
    """Find the file of a module of this package, unless it is unwatched or the name is no module's."""
    stem = _SOURCE.joinpath(*module.split("."))
    candidates = (stem.with_suffix(".py"), stem / "__init__.py")
    return [file for file in candidates if file.is_file() and not any(map(file.match, _UNWATCHED))]


@cache
def _imports(path: Path) -> tuple[set[Path], set[str]]:
    """Find the files of this package, and the other libraries, that `path` imports."""
    names = set(imported_names(path.read_text(encoding="utf-8")))
    files = {file for name in names if name.startswith("wikicast.") for file in _watched_files(name)}
    libraries = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"wikicast"}
    return files, libraries


@cache
def library_version(library: str) -> str | None:
    """Return the installed version of the library that is imported under this name, if there is one."""
    try:
        return metadata.version(_DISTRIBUTIONS.get(library, library))
    except metadata.PackageNotFoundError:
        return None


@cache
def fingerprint(script: Path, *resources: str) -> str:
    """Digest the package's files that match the `resources` globs, and all that they or `script` import."""
    matched: set[Path] = set()
    for pattern in resources:
        if not (files := list((_SOURCE / "wikicast").glob(pattern))):
            raise FileNotFoundError(
                f"the fingerprint of {script.name}: no file of wikicast matches {pattern}"
            )
        matched.update(files)
    reached: set[Path] = set()
    frontier = {script} | {path for path in matched if path.suffix == ".py"}
    while frontier:
        reached |= frontier
        frontier = {module for path in frontier for module in _imports(path)[0]} - reached
    libraries = sorted({library for path in reached for library in _imports(path)[1]})
    digest = hashlib.sha256(repr([(library, library_version(library)) for library in libraries]).encode())
    for path in sorted((reached | matched) - {script}):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _content_digest(file: Path, size: int, modified_ns: int, changed_ns: int, inode: int) -> str:
    """Digest a file. Its status is in the cache's key, so a file that many jobs name is read once."""
    with file.open("rb") as stream:
        if size <= _DIGESTED_BYTES:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
        stream.seek(size - _DIGESTED_BYTES // 16)
        return f"{size} {modified_ns} {hashlib.sha256(stream.read()).hexdigest()[:16]}"


def stamp(path: str | os.PathLike[str]) -> str | None:
    """Digest a user's file, or return None if it cannot be read. Snakemake itself notices only a later date.

    A file over 16 MiB is known by its size, its date and its last MiB, where compressed formats keep their
    checksum.
    """
    file = Path(path)
    if not (os.access(file, os.R_OK) and file.is_file()):
        return None
    status = file.stat()
    return _content_digest(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def stamp_files(paths: Iterable[str | os.PathLike[str]]) -> str:
    """Digest the names, the order and the contents of files."""
    stamps = [(os.fspath(path), stamp(path)) for path in paths]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
