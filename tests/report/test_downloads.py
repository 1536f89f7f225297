"""Each chart can be saved as SVG and CSV."""

import csv
import io
import re
from datetime import date
from importlib import resources
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import PHONE
from hypothesis import given, settings
from hypothesis import strategies as st
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from wikicast.io.spreadsheet import unguarded
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Bars, Line, bar_chart, line_chart
from wikicast.report.components.downloads import PALETTE, charts_in, with_source
from wikicast.report.components.page import link, write_page
from wikicast.report.components.table import heatmap

SVG = "{http://www.w3.org/2000/svg}"
MONTHS = np.arange("2020-01", "2020-05", dtype="datetime64[M]")


def every_kind(name):
    line = Line(name, MONTHS, [1, -2.5, np.nan, 1234567], [0, -3, 0, 1], [2, 0, 0, 2e6])
    return [
        line_chart(name, [line, Line("B", MONTHS[:1], [3])], note=name, marks={date(2020, 2, 1): name}),
        bar_chart(
            name, [name, "b"], [Bars(name, [0.123456, None], [0.1, None], [0.2, None])], axis=Axis(name)
        ),
        heatmap(name, [name], [name, "+2"], [[0.5, np.nan]], corner=name),
    ]


def rows_of(chart):
    return list(csv.reader(io.StringIO(chart.csv, newline="")))


def test_the_csv_holds_the_numbers_in_full_and_no_formula():
    lines, bars, grid = map(rows_of, charts_in("".join(every_kind("=A1"))))
    assert lines == [
        ["series", "date", "value", "low", "high"],
        ["'=A1", "2020-01-01", "1", "0", "2"],
        ["'=A1", "2020-02-01", "-2.5", "-3", "0"],
        ["'=A1", "2020-04-01", "1234567", "1", "2000000"],
        ["B", "2020-01-01", "3", "", ""],
    ]
    assert bars[1:] == [["'=A1", "'=A1", "0.123456", "0.1", "0.2"], ["'=A1", "b", "", "", ""]]
    assert grid == [["'=A1", "'=A1", "'+2"], ["'=A1", "0.5", ""]]


@settings(max_examples=25, derandomize=True)
@given(
    st.text(min_size=1) | st.sampled_from(['"><script>1</script>', '%3C/text%3E%3C/svg%3E" download', "\0"])
)
def test_any_name_stays_text_in_files_that_need_nothing_else(name):
    charts = charts_in(with_source("".join(every_kind(name)), name, simulated=True))
    assert [chart.title for chart in charts][:3] == [name] * 3 or not name.isprintable()
    assert len(charts) == 3 and unguarded(rows_of(charts[0])[1][0]) == name
    for chart in charts:
        drawing = ElementTree.fromstring(chart.svg)
        tags = {element.tag.removeprefix(SVG) for element in drawing.iter()}
        assert tags <= {"svg", "title", "g", "rect", "path", "circle", "text"}
        assert not {"class", "style", "href"} & {key for element in drawing.iter() for key in element.attrib}
        assert drawing[-1].text.startswith("Simulated data.")


def test_the_svg_draws_what_the_page_draws_in_its_colours():
    chart = line_chart("T", [Line("A", [0, 1, 4], [0, 5, 10])])
    [path] = ElementTree.fromstring(charts_in(chart)[0].svg).iterfind(f".//{SVG}path[@fill='none']")
    saved, shown = (
        np.array(re.findall(r"([\d.]+) ([\d.]+)", data), float)
        for data in (path.get("d"), re.search(r'class="line[^"]*" d="([^"]*)"', chart)[1])
    )
    assert saved / saved.max(axis=0) == pytest.approx(shown / 1000, abs=1e-3)
    style = (resources.files("wikicast.report.components") / "templates/page.css").read_text()
    assert tuple(re.findall(r"--colour-\d: (#\w+)", style)[: len(PALETTE)]) == PALETTE


def test_marks_keep_their_numbers_and_share_a_label_when_close():
    days = [date(2019, 1, 1), date(2020, 1, 10), date(2020, 1, 12), date(2020, 3, 20), date(2021, 1, 1)]
    marks = {day: f"event {day.day}" for day in reversed(days)}
    chart = line_chart("T", [Line("A", MONTHS, [1, 2, 3, 4])], marks=marks)
    assert re.findall('class="mark-label"[^>]*>([^<]*)', chart) == ["2\N{EN DASH}3", "4"]
    assert re.findall('class="mark" x1="([^"]*)"', chart) == ["9.89%", "12.09%", "86.81%"]
    assert "4: event 20 (2020-03-20)" in charts_in(chart)[0].svg and "2019" not in chart


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", " javascript:x", "data:text/html,x", "//host/x", ""]
)
def test_a_link_goes_only_to_the_web_or_to_a_nearby_file(address):
    assert link("<b>", address) == "&lt;b&gt;"
    assert "href" in link("a", "https://example.org/User:A") and "href" in link("a", "wiki/report.html")


@pytest.mark.slow
def test_the_keyboard_saves_both_files_of_every_chart(browser, tmp_path):
    charts = [every_kind(f"Chart {at}")[at] for at in range(3)]
    write_page(tmp_path / "page.html", title="Our wiki", headline="Up", simulated=False, lead=charts)
    saved = tmp_path / "saved"
    browser.open(tmp_path / "page.html", PHONE)
    browser.driver.execute_cdp_cmd(
        "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(saved)}
    )
    for _ in range(9):
        ActionChains(browser.driver).send_keys(Keys.TAB).perform()
        if browser.driver.switch_to.active_element.accessible_name.startswith("Save as"):
            ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
    names = {f"chart-{at}.{kind}" for at in range(3) for kind in ("svg", "csv")}
    WebDriverWait(browser.driver, 30).until(lambda _: {path.name for path in saved.glob("*")} == names)
    for at, chart in enumerate(charts_in((tmp_path / "page.html").read_text())):
        assert (saved / f"chart-{at}.csv").read_bytes() == chart.csv.encode()
        assert (saved / f"chart-{at}.svg").read_text() == chart.svg and ">Our wiki<" in chart.svg
    assert browser.faults() == []
    assert "Save as" not in str(browser.pdf(tmp_path / "page.pdf"))
