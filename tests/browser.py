"""Headless Chromium, for testing reports as a reader sees them."""

import base64
import os
import re
import shutil
import subprocess
import unicodedata
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.by import By
from support import require

DESKTOP, PHONE = 1200, 390
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# What is cut off or drawn over something else, and words that are broken though a line could hold them.
_LAYOUT_FAULTS = r"""
const faults = [], width = document.documentElement.clientWidth;
if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
for (const figure of document.querySelectorAll("figure.chart")) {
  const frame = figure.getBoundingClientRect();
  const texts = [...figure.querySelectorAll("svg text")]
    .map((text) => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width);
  for (const [at, [text, box]] of texts.entries()) {
    if (box.left < frame.left || box.right > frame.right) faults.push(`${text} leaves its figure`);
    for (const [other, next] of texts.slice(at + 1))
      if (box.left < next.right && next.left < box.right && box.top < next.bottom && next.top < box.bottom)
        faults.push(`${text} overlaps ${other}`);
  }
}
for (const frame of document.querySelectorAll(".sortable .scroll"))
  if (frame.scrollWidth > frame.clientWidth) faults.push(`${frame.ariaLabel} is cut off`);
for (const name of document.querySelectorAll("tbody tr:not([hidden]) th")) {
  if (name.firstChild?.nodeType !== Node.TEXT_NODE) continue;
  for (const word of name.firstChild.data.matchAll(/[^\s-]+/g)) {
    const range = new Range();
    range.setStart(name.firstChild, word.index);
    range.setEnd(name.firstChild, word.index + word[0].length);
    if (word[0].length < 24 && range.getClientRects().length > 1) faults.push(`${word[0]} is broken`);
  }
}
return faults;
"""
# The headings and captions, and the text in the rows of tables, as the page is while it is printed.
_PRINTED_TEXT = r"""
dispatchEvent(new Event("beforeprint"));
const printed = (selector) => [...document.querySelectorAll(selector)]
  .filter((element) => !element.closest(".chart details"))
  .map((element) => element.innerText.replace(/\s+/g, " "));
const texts = [printed("h2, summary, figcaption"), printed("tbody tr:not([hidden]) > :not(:has(svg))")];
dispatchEvent(new Event("afterprint"));
return texts;
"""


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=DESKTOP, dark=False):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        self.driver.get(path if isinstance(path, str) else path.resolve().as_uri())
        return self

    def unfold(self):
        self.driver.execute_script(
            "for (const details of document.querySelectorAll('details')) details.open = true"
        )
        # A table is fitted when its toggle event arrives.
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        return self

    def all(self, selector, within=None):
        return (within or self.driver).find_elements(By.CSS_SELECTOR, selector)

    def text(self):
        return self.driver.execute_script("return document.body.innerText")

    def figure(self, title):
        """The first figure or table whose caption starts with `title`."""
        script = """return [...document.querySelectorAll("figure")]
            .find((figure) => figure.firstElementChild.textContent.startsWith(arguments[0]))"""
        return self.driver.execute_script(script, title)

    def rows(self, title):
        """The visible rows of a table, as lists of text."""
        script = """return [...arguments[0].querySelectorAll("tbody tr:not([hidden])")]
            .map((row) => [...row.cells].map((cell) => cell.textContent))"""
        return self.driver.execute_script(script, self.figure(title))

    def click(self, title, button):
        """Press a table's button, such as the heading of a column."""
        next(found for found in self.all("button", self.figure(title)) if found.text == button).click()

    def search(self, title, text):
        box = self.all("input", self.figure(title))[0]
        box.clear()
        box.send_keys(text)
        return self.rows(title)

    def faults(self):
        """Script errors, blocked or attempted loads, and broken layout. A sound page has none."""
        loads = self.driver.execute_script("return performance.getEntriesByType('resource').map(e => e.name)")
        errors = [entry["message"] for entry in self.driver.get_log("browser")]
        return errors + loads + self.driver.execute_script(_LAYOUT_FAULTS)

    def pdf(self, path):
        """Print the page on A4 paper. Returns each sheet's lines of text, with runs of spaces made one."""
        require(shutil.which("pdftotext"), "needs pdftotext: apt install poppler-utils")
        printed = self.driver.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})
        path.write_bytes(base64.b64decode(printed["data"]))
        text = subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True)
        return [
            [
                " ".join(line.split())
                for line in unicodedata.normalize("NFKC", sheet).splitlines()
                if line.strip()
            ]
            for sheet in text.split("\f")[:-1]
        ]

    def print_faults(self, path):
        """Print the page, and list headings that end a sheet and words of tables that are split or lost."""
        sheets = self.pdf(path)
        headings, cells = self.driver.execute_script(_PRINTED_TEXT)
        printed = set(re.findall(r"\w+", " ".join(line for sheet in sheets for line in sheet)))
        words = set(re.findall(r"\w+", unicodedata.normalize("NFKC", " ".join(cells)), re.ASCII))
        stranded = [sheet[-1] for sheet in sheets if any(text.endswith(sheet[-1]) for text in headings)]
        return [f"{line} ends a sheet" for line in stranded] + [
            f"{word} is split" for word in sorted(words - printed) if len(word) < 24
        ]

    def screenshot(self, path, height=None):
        """Save the whole page, or its top, as a PNG file."""
        width, whole = self.driver.execute_script(
            "return [innerWidth, document.documentElement.scrollHeight]"
        )
        metrics = {"width": width, "height": height or whole, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.save_screenshot(str(path))


@contextmanager
def chromium():
    """A Browser. It takes a second or two to start, so share one through a module's fixture."""
    program, driver_program = shutil.which("chromium"), shutil.which("chromedriver")
    require(program and driver_program, "needs Chromium and its driver: apt install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    # Chromium's sandbox cannot start as root.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for argument in ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars"]:
        options.add_argument(argument)
    for argument in _OFFLINE + as_root:
        options.add_argument(argument)
    # Given the driver's path, selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver_program)) as driver:
        yield Browser(driver)
