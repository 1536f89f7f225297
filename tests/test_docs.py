"""The manual is true: its commands run, its generated pages are current, and its paths exist."""

import re
import runpy
import shutil

import pytest
from docs_support import DOCS, TUTORIALS, continuations, follow
from support import ROOT

SOURCE_FOLDERS = ("src", "workflow", "benchmarks", "config", "envs", "profiles", "services", "slurm", ".ci")
PAGES = [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]


def without_figures(page):
    """Mask what differs a little between types of CPU: numbers, their padding, and the words behind a tag."""
    masked = re.sub(r'\d+([.,]\d+)*|"words": \[\[.*?\]\]', "...", page)
    return re.sub(" +", " ", masked)


@pytest.mark.slow
@pytest.mark.parametrize("tutorial", TUTORIALS, ids=lambda path: path.stem)
def test_a_tutorial_and_its_how_to_pages_print_what_they_show(tutorial, tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    for page in [tutorial, *continuations(tutorial)]:
        start = folder if page == tutorial else shutil.copytree(folder, tmp_path / page.stem)
        shown = page.read_text()
        assert "\n$ " in shown
        assert without_figures(follow(page, start)) == without_figures(shown), "run docs/tools/refresh.py"


def test_every_console_block_is_run():
    followed = {page for tutorial in TUTORIALS for page in [tutorial, *continuations(tutorial)]}
    assert {page for page in PAGES if "```console" in page.read_text()} == followed


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(DOCS / "tools/generate.py")["pages"]().items():
        assert path.read_text() == text, f"{path.name} is stale: run `make generated`"


def test_every_path_of_the_docs_that_the_source_names_exists():
    files = [ROOT / "Makefile", ROOT / "Snakefile", ROOT / "pyproject.toml", *PAGES]
    files += [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*")]
    named = {
        (name, path.name)
        for path in files
        if path.is_file() and path.suffix not in (".pyc", ".nbi", ".nbc")
        for name in re.findall(r"(?<![\w/])docs/[\w/-]+\.\w+", path.read_text(errors="replace"))
    }
    assert named
    assert [(name, place) for name, place in named if not (ROOT / name).exists()] == []


def test_every_script_and_module_that_the_docs_name_exists():
    text = "".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")
    named = {name for name in re.findall(r"\w+/[\w/-]+\.(?:py|sh)\b", text) if "NAME" not in name}
    assert named
    assert [
        name for name in named if not any((top / name).exists() for top in (ROOT, ROOT / "src/wikicast"))
    ] == []
