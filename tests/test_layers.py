"""Imports run one way."""

import re

import pytest
from support import ROOT

BASE = {"errors", "runtime", "io", "stats"}
MAY_IMPORT = {
    **dict.fromkeys(["runtime", "io", "stats", "history", "corpus"], BASE),
    "forecast": BASE | {"history", "community", "config"},
    "community": BASE | {"history", "forecast"},
    "tagging": BASE | {"corpus", "config"},
    "report": BASE | {"history", "forecast", "community", "corpus", "tagging", "config"},
    "serve": BASE | {"corpus", "tagging", "report"},
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    source = "".join(path.read_text() for path in (ROOT / "src/wikicast" / package).rglob("*.py"))
    assert set(re.findall(r"^ *from wikicast\.(\w+)", source, re.MULTILINE)) <= MAY_IMPORT[package] | {
        package
    }
    assert not re.search(r"^ *(from|import) snakemake", source, re.MULTILINE)
