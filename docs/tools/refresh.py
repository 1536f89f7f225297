"""Run the manual's commands, write their output into the pages, and take the pictures.

Needs Chromium and Graphviz.

python docs/tools/refresh.py [TUTORIAL.md ...]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from browser import chromium
from docs_support import DOCS, TUTORIALS, continuations, follow
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import BIN

IMAGES = DOCS / "images"
WIDTH, HEIGHT = 1200, 860


def draw_rules(folder, path):
    """Draw a project's rule graph, without the edges that other paths imply."""
    graph = subprocess.check_output([BIN / "wikicast", "run", "--rulegraph"], cwd=folder)
    reduced = subprocess.check_output(["tred"], input=graph)
    subprocess.run(["dot", "-Tsvg", "-Granksep=0.25", "-Nheight=0.3", "-o", path], input=reduced, check=True)


def refresh(tutorial, folder, browser):
    def wait_for(selector):
        WebDriverWait(browser.driver, 60).until(lambda _: browser.all(selector))

    def review(link):
        browser.open(f"{link}#tab=tagged", WIDTH)
        wait_for("body[aria-busy=false] #save:enabled")
        browser.screenshot(IMAGES / "review-page.png", HEIGHT)
        ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
        WebDriverWait(browser.driver, 60).until(lambda _: "Saved" in browser.text())

    def picture_report():
        report = next(folder.glob("results/*/*/report.html"))
        browser.open(report, WIDTH).screenshot(IMAGES / f"{tutorial.stem}-report.png", HEIGHT)

    tutorial.write_text(follow(tutorial, folder, review, picture_report))
    draw_rules(folder, IMAGES / f"{tutorial.stem}-rules.svg")
    for page in continuations(tutorial):
        page.write_text(follow(page, shutil.copytree(folder, folder.with_name(page.stem))))


if __name__ == "__main__":
    with chromium() as shared_browser:
        for path in [Path(name) for name in sys.argv[1:]] or TUTORIALS:
            with tempfile.TemporaryDirectory() as scratch:
                project = Path(scratch, "project")
                project.mkdir()
                refresh(path, project, shared_browser)
