"""Digests of the code and the users' files behind a job: changing one reruns that job and no other."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

from wikicast.io.files import StrPath

_SOURCE = Path(__file__).parents[2]
# These compute nothing. Settings reach a job through its params.
_INERT = (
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


def _imported(node: ast.AST) -> Iterator[str]:
    """The names that statements import, at any depth. Expressions hold none, and are most of the tree."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            yield from (f"{child.module}", *(f"{child.module}.{alias.name}" for alias in child.names))
        elif not isinstance(child, ast.expr):
            yield from _imported(child)


@cache
def _imports(path: Path) -> tuple[set[Path], set[str]]:
    """The files of this package, and the other libraries, that `path` imports."""
    names = set(_imported(ast.parse(path.read_bytes())))
    stems = [_SOURCE.joinpath(*name.split(".")) for name in names if name.startswith("wikicast.")]
    candidates = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    libraries = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"wikicast"}
    return {file for file in candidates if file.is_file() and not any(map(file.match, _INERT))}, libraries


@cache
def _version(library: str) -> str | None:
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
    digest = hashlib.sha256(repr([(library, _version(library)) for library in libraries]).encode())
    for path in sorted((reached | matched) - {script}):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def stamp(path: StrPath) -> str | None:
    """Changes with a file's content, whichever way its date moves. Snakemake notices only a later date.

    A large file is known by its size, its date and its end, where compressed formats keep their checksum.
    """
    file = Path(path)
    if not file.is_file():
        return None
    status = file.stat()
    with file.open("rb") as stream:
        if status.st_size <= _DIGESTED_BYTES:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
        stream.seek(status.st_size - _DIGESTED_BYTES // 16)
        return f"{status.st_size} {status.st_mtime_ns} {hashlib.sha256(stream.read()).hexdigest()[:16]}"
