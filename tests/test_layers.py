"""Imports run one way, and the names in the package are unambiguous."""

import re
from collections import Counter

import pytest
from support import ROOT

PACKAGE = ROOT / "src/wikicast"
BASE = {"errors", "runtime", "io", "stats"}
MAY_IMPORT = {
    "runtime": {"errors"},
    **dict.fromkeys(["io", "stats", "history", "corpus"], BASE),
    "forecast": BASE | {"history"},
    "community": BASE | {"history", "forecast"},
    "tagging": BASE | {"corpus"},
    "report": BASE | {"history", "forecast", "community", "corpus", "tagging", "config"},
    "serve": BASE | {"corpus", "tagging", "report"},
}
# What users call stands above every layer of its half.
ENTRY_POINTS = {
    "forecast/estimator.py": {"community", "report"},
    "forecast/api.py": {"community"},
    "forecast/community/outlook_training.py": {"community"},
    "tagging/estimator.py": {"report"},
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    for path in (PACKAGE / package).rglob("*.py"):
        source, name = path.read_text(), path.relative_to(PACKAGE).as_posix()
        allowed = {package} | MAY_IMPORT[package] | ENTRY_POINTS.get(name, set())
        assert set(re.findall(r"^ *from wikicast\.(\w+)", source, re.MULTILINE)) <= allowed, name
        assert not re.search(r"^ *(from|import) snakemake", source, re.MULTILINE), name


def test_no_two_public_classes_share_a_name():
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    names = Counter(re.findall(r"^class ([A-Z]\w*)", source, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []
