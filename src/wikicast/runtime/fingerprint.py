"""A digest of the library code behind a job, so that editing it reruns that job and no other."""

import ast
import hashlib
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).parents[2]
# These compute nothing. Settings reach a job through its params.
_INERT = {"config", "settings", "errors", "files", "jobs"}


@cache
def _imports(path: Path) -> frozenset[Path]:
    """The files of this package that `path` imports, at the top or inside a function."""
    modules = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    stems = [_SOURCE.joinpath(*name.split(".")) for name in modules if name.startswith("wikicast.")]
    candidates = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return frozenset(file for file in candidates if file.stem not in _INERT and file.is_file())


@cache
def fingerprint(script: Path, *resources: str) -> str:
    """Digest the package's files that match the `resources` globs, and all that they or `script` import."""
    reached: set[Path] = set()
    matched = {path for pattern in resources for path in (_SOURCE / "wikicast").glob(pattern)}
    frontier = set(_imports(script)) | {path for path in matched if path.suffix == ".py"}
    while frontier:
        reached |= frontier
        frontier = {module for path in frontier for module in _imports(path)} - reached
    digest = hashlib.sha256()
    for path in sorted(reached | matched):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
