"""What the code imports, pyproject.toml, the pins and the conda environments agree."""

import ast
import sys
import tomllib
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT

from wikicast.runtime.fingerprint import library_version

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIREMENTS = [*PROJECT["dependencies"], *(line for extra in EXTRAS.values() for line in extra)]


def name_of(requirement):
    return canonicalize_name(Requirement(requirement).name)


PINS = {name_of(line): line for line in (ROOT / "envs/constraints.txt").read_text().split()}


@pytest.fixture(scope="module")
def imported():
    """The libraries that the package and the workflow's scripts import."""
    modules = set()
    for path in [*(ROOT / "src").rglob("*.py"), *(ROOT / "workflow").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules |= {getattr(node, "module", alias.name).split(".")[0] for alias in node.names}
    return modules - {*sys.stdlib_module_names, "wikicast", *map(name_of, EXTRAS["embeddings"])}


def test_every_imported_library_is_declared(imported):
    declared, providers = set(map(name_of, PROJECT["dependencies"])), metadata.packages_distributions()
    assert {
        name for name in imported if declared.isdisjoint(map(canonicalize_name, providers[name]))
    } == set()


def test_every_imported_library_has_a_version_for_fingerprints(imported):
    assert {name for name in imported if library_version(name) is None} == set()


def test_every_requirement_has_a_lower_bound_that_its_pin_meets():
    for line in REQUIREMENTS:
        bounds, pin = Requirement(line).specifier, PINS.get(name_of(line))
        assert any(bound.operator == ">=" for bound in bounds), line
        assert line in EXTRAS["embeddings"] or pin.partition("==")[2] in bounds, line


def test_the_conda_environments_have_every_dependency_at_its_pinned_version():
    listed, with_extra = (
        yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"][-1]["pip"]
        for name in ("wikicast", "embeddings")
    )
    needed = map(name_of, PROJECT["dependencies"])
    assert listed == [PINS[package] for package in needed if not package.startswith("snakemake")]
    assert with_extra[:-2] == listed and list(map(name_of, with_extra[-2:])) == ["torch", "transformers"]
