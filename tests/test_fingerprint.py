import ast
import os
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from support import ROOT

from wikicast.runtime import fingerprint as digests
from wikicast.runtime.fingerprint import fingerprint, stamp


@pytest.fixture
def script(tmp_path):
    (tmp_path / "job.py").write_text("def late():\n    from wikicast.runtime.kernels import kernel\n")
    yield tmp_path / "job.py"
    digests._version.cache_clear()


@pytest.mark.parametrize(("library", "is_used"), [("numba", True), ("numpy", True), ("lightgbm", False)])
def test_a_librarys_version_counts_where_it_is_imported(script, tmp_path, monkeypatch, library, is_used):
    before = fingerprint.__wrapped__(script)
    (tmp_path / f"{library}-99.dist-info").mkdir()
    (tmp_path / f"{library}-99.dist-info/METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    monkeypatch.syspath_prepend(tmp_path)
    digests._version.cache_clear()
    assert (fingerprint.__wrapped__(script) != before) == is_used


def test_every_library_that_we_import_has_a_version():
    modules = set()
    for path in (ROOT / "src/wikicast").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules |= {getattr(node, "module", alias.name).split(".")[0] for alias in node.names}
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    modules -= {*sys.stdlib_module_names, *(Requirement(line).name for line in extras["embeddings"])}
    assert not [name for name in modules if digests._version(name) is None]


def test_a_pattern_must_match(script):
    with pytest.raises(FileNotFoundError, match="forecast/models/gone"):
        fingerprint(script, "forecast/models/gone.py")


@pytest.mark.parametrize("padding", [0, 2**24])
def test_a_stamp_follows_the_content_under_the_same_size_and_date(tmp_path, padding):
    def stamped(ending):
        (tmp_path / "input").write_bytes(bytes(padding) + ending)
        os.utime(tmp_path / "input", (0, 0))
        return stamp(tmp_path / "input")

    assert stamped(b"old") == stamped(b"old") != stamped(b"new")
