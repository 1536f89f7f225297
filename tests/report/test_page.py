import datetime
import re

import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE
from hypothesis import given
from hypothesis import strategies as st

from wikicast.report.components import formats
from wikicast.report.components.axes import Axis, Scale
from wikicast.report.components.charts import Bars, Line, bar_chart, line_chart
from wikicast.report.components.page import (
    Section,
    Tile,
    bullets,
    chips,
    folded,
    notice,
    paragraph,
    side_by_side,
    strong,
    write_page,
)
from wikicast.report.components.table import Column, heatmap, meter, sparkline, table

MARKUP = '"><img src=x onerror=alert(1)></script><b>&amp;'


def write_sample(path):
    months = np.arange("2015-01", "2020-06", dtype="datetime64[M]")
    edits = 20_000 + 6000 * np.sin(np.arange(len(months)) / 5)
    ahead = edits[-6:]
    activity = line_chart(
        "Edits a month",
        [
            Line(MARKUP, months[:-5], edits[:-5]),
            Line("Outlook", months[-6:], ahead, ahead * 0.8, ahead * 1.2, dashed=True),
        ],
        y=Axis("Edits", formats.count),
    )
    series = [Bars(MARKUP, [0.8, 0.5, 0.3], [0.7, 0.4, 0.2], [0.9, 0.6, 0.4]), Bars("B", [0.9, None, -0.1])]
    rows = [
        [
            f"Editor {at}",
            None if at == 3 else at * 100,
            sparkline(np.arange(12) % (at + 1)),
            meter(at / 30),
            "",
        ]
        for at in range(30)
    ]
    rows[1][0], rows[2][0], rows[1][4] = MARKUP, "W" * 200, chips([MARKUP, "עברית"])
    rows[4][0] = "Editor"
    columns = [Column("Name"), Column("Edits", formats.count), Column("Recent"), Column("Chance", str)]
    blocks = [
        MARKUP,
        activity,
        side_by_side(
            bar_chart("Errors", ["New", MARKUP, "Core"], series, axis=Axis("Error")),
            line_chart("Shares", [Line("A", [0, 1], [0.2, 0.4], markers=True)]),
        ),
        table("Editors", [*columns, Column(MARKUP, wide=True)], rows, note=MARKUP),
        heatmap("Retention", ["2018", MARKUP], ["1", MARKUP], [[0.5, 0.25], [0.4, np.nan]], corner=MARKUP),
        folded(MARKUP, bullets([MARKUP])),
    ]
    write_page(
        path,
        title=MARKUP,
        subtitle=MARKUP,
        headline=MARKUP,
        simulated=True,
        tiles=[Tile("Editors", "1,234", MARKUP), Tile("Error", "0.81", "lower is better", "good")],
        lead=[notice(MARKUP), paragraph(strong(MARKUP), MARKUP)],
        sections=[Section(MARKUP, blocks), Section("Nothing", [None, table("None", columns, [])]), None],
    )


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    write_sample(path)
    return path


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_page_is_sound_and_names_stay_text(browser, page, width):
    browser.open(page, width)
    assert browser.faults() == []
    assert browser.all("img, b") == []
    assert browser.all("h1")[0].text == MARKUP
    assert browser.rows("Editors")[1][0] == MARKUP
    assert browser.text().startswith("Simulated data.")
    assert len(browser.all("section")) == 1


def test_table_sorts_all_its_rows_by_number_with_gaps_last(browser, page):
    browser.open(page)
    assert len(browser.rows("Editors")) == 10
    browser.click("Editors", "Edits")
    assert [row[1] for row in browser.rows("Editors")[:2]] == ["2,900", "2,800"]
    browser.click("Editors", "Edits")
    browser.click("Editors", "Show all")
    expected = [f"{at * 100:,}" for at in range(30) if at != 3]
    assert [row[1] for row in browser.rows("Editors")] == [*expected, formats.MISSING]
    assert [header.get_attribute("aria-sort") for header in browser.all("[aria-sort]")] == ["ascending"]


def test_search_reaches_hidden_rows(browser, page):
    assert [row[0] for row in browser.open(page).search("Editors", "éditor_27")] == ["Editor 27"]


def test_an_exact_name_comes_first_however_many_others_hold_it(browser, page):
    browser.open(page).click("Editors", "Edits")
    assert browser.search("Editors", "editor")[0][0] == "Editor"


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_controls_stand_above_their_table_and_keep_the_readers_place(browser, page, width):
    figure = browser.open(page, width).figure("Editors")
    controls = browser.all(".controls", figure)[0]
    assert controls.rect["y"] < browser.all("table", figure)[0].rect["y"]
    place = "return arguments[0].getBoundingClientRect().top"
    browser.driver.execute_script("arguments[0].scrollIntoView()", controls)
    before = browser.driver.execute_script(place, controls)
    for button in ("Show all", "Edits", "Show fewer"):
        browser.click("Editors", button)
        assert browser.driver.execute_script(place, controls) == before
    assert browser.search("Editors", "nobody") == []
    assert browser.driver.execute_script(place, controls) == before


def test_search_does_not_join_cells(browser, page):
    # The row of Editor 12 goes on with 1,200.
    assert browser.open(page).search("Editors", "editor 121") == []


def test_the_numbers_of_a_chart_over_time_start_with_the_latest(browser, page):
    [numbers] = browser.open(page).all(".sortable", browser.figure("Edits a month"))
    assert browser.all("tbody th", numbers)[0].get_attribute("textContent") == "2020-05-01"


def test_a_printed_table_has_its_rows_whole_and_its_heading_on_every_sheet(browser, tmp_path):
    columns = [Column("Person"), Column("Labels"), Column("Sentence", wide=True), Column("List")]
    rows = [[f"name{at}", chips(["Thermodynamics", "W" * 90]), "word " * 40, "fading"] for at in range(130)]
    section = Section("People", [table("Everyone", columns, rows, first=5)])
    write_page(tmp_path / "page.html", title="Wiki", headline="Up", simulated=False, sections=[section])
    browser.open(tmp_path / "page.html", PHONE)
    sheets = browser.pdf(tmp_path / "page.pdf")
    text = " ".join(line for sheet in sheets for line in sheet)
    assert re.findall(r"name(\d+)", text) == list(map(str, range(100))) and "Rows printed: 100 of 130" in text
    assert text.count("fading") == text.count("Thermodynamics") == 100 and len(sheets) > 2
    assert all("Person Labels Sentence List" in sheet for sheet in sheets if "fading" in " ".join(sheet))
    assert len(browser.rows("Everyone")) == 5


def test_no_heading_ends_a_printed_sheet(browser, tmp_path):
    def section(at):
        rows = [[f"row{row}"] for row in range(at % 7 + 1)]
        listing = table(f"Caption {at}.", [Column("Name")], rows, note=f"Note {at}." * (at % 2))
        return Section(f"Heading {at}.", [folded(f"Summary {at}.", listing) if at % 3 else listing])

    sections = map(section, range(60))
    write_page(tmp_path / "page.html", title="Wiki", headline="Up", simulated=False, sections=sections)
    sheets = browser.open(tmp_path / "page.html").pdf(tmp_path / "page.pdf")
    assert len(sheets) > 8 and [sheet[-1] for sheet in sheets[:-1] if not sheet[-1].startswith("row")] == []


def test_bars_are_as_long_as_their_values(browser, page):
    browser.open(page)
    lengths = np.array([bar.rect["width"] for bar in browser.all("rect", browser.figure("Errors"))])
    assert lengths / lengths[0] * 0.8 == pytest.approx([0.8, 0.9, 0.5, 0.3, 0.1], abs=0.01)


def test_real_data_has_no_banner(tmp_path):
    write_page(tmp_path / "report.html", title="Wiki", headline="Up", simulated=False)
    assert "imulated data" not in (tmp_path / "report.html").read_text()


def test_line_breaks_at_a_gap_and_marks_a_lone_point():
    chart = line_chart("T", [Line("A", [0, 1, 2, 3, 4], [0, 5, np.nan, 10, None])])
    assert re.findall(r'class="line[^"]*" d="([^"]*)"', chart) == ["M0.0 1000.0L250.0 500.0M750.0 0.0"]
    assert chart.count("<circle") == 1


def test_nothing_to_draw_gives_no_figure():
    assert not line_chart("T", [Line("A", [], [])])
    assert not bar_chart("T", [], [Bars("A", [])])
    assert not heatmap("T", ["a"], ["b"], [[np.nan]])


@given(st.lists(st.floats(-1e12, 1e12).map(lambda value: round(value, 6)), min_size=1), st.booleans())
def test_scale_holds_every_value(values, from_zero):
    scale = Scale(Axis(low=0 if from_zero else None), [values])
    assert ((scale.places(values) > -1e-6) & (scale.places(values) < 1 + 1e-6)).all()
    assert 2 <= len(scale.ticks) <= 7


@pytest.mark.parametrize(
    ("dates", "ticks"),
    [
        (pd.to_datetime(["2020-02-27", "2020-03-01"], utc=True), ["27 Feb", "28 Feb", "29 Feb", "1 Mar"]),
        ([datetime.date(2019, 11, 15), datetime.date(2020, 11, 1)], ["Jan 2020", "Mar 2020", "May 2020"]),
        (np.array(["2001-05", "2024-01"], "datetime64[M]"), ["2005", "2010", "2015", "2020"]),
    ],
)
def test_date_ticks(dates, ticks):
    assert [tick.text for tick in Scale(Axis(), [dates]).ticks][: len(ticks)] == ticks


def test_formats():
    assert [formats.percent(share) for share in (0, 0.001, 0.62, 0.999, 1)] == [
        "0%",
        "<1%",
        "62%",
        ">99%",
        "100%",
    ]
    assert [formats.number(value) for value in (0.01234, 1.5, 12345.6)] == ["0.0123", "1.5", "12,346"]
    assert [formats.compact(value) for value in (0.25, 1500, 12500, 3e6)] == ["0.25", "1.5k", "12.5k", "3M"]
