import ast
import os
import subprocess
import sys

import pytest
from support import ROOT

from wikicast.runtime.fingerprint import fingerprint, imported_names, stamp, stamp_files


@pytest.fixture
def script(tmp_path):
    (tmp_path / "job.py").write_text("def late():\n    from wikicast.runtime.kernels import kernel\n")
    return tmp_path / "job.py"


@pytest.mark.parametrize(("library", "is_used"), [("numba", True), ("lightgbm", False)])
def test_a_librarys_version_counts_where_it_is_imported(script, tmp_path, library, is_used):
    (tmp_path / f"{library}-99.dist-info").mkdir()
    (tmp_path / f"{library}-99.dist-info/METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    # `python -c` looks for packages in its working folder first.
    code = "from wikicast.runtime.fingerprint import *; print(fingerprint(Path('job.py')))"
    upgraded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip()
    assert (upgraded != fingerprint(script)) == is_used


def test_the_imports_found_are_those_that_python_parses():
    for path in [*ROOT.glob("src/**/*.py"), *ROOT.glob("workflow/scripts/**/*.py")]:
        source, expected = path.read_text(), set()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                expected.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                expected.update([node.module], (f"{node.module}.{alias.name}" for alias in node.names))
        assert set(imported_names(source)) == expected, path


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


def test_the_stamp_of_several_files_follows_their_names_and_order(tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    for path in (a, b, c):
        path.write_text("same")
    assert len({stamp_files(paths) for paths in ([a, b], [b, a], [a, c], [a])}) == 4
