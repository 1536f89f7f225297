"""The index of communities: its figures, what it remembers, and its page."""

import json
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from browser import DESKTOP, PHONE
from forecast_support import simulated
from hypothesis import given
from hypothesis import strategies as st
from selenium.webdriver.common.keys import Keys

from wikicast import compare_communities
from wikicast.community.index.rows import CommunityFigures, IndexRow
from wikicast.community.index.store import compare_and_store
from wikicast.errors import WikicastError
from wikicast.report.index.build import write_index
from wikicast.report.index.links import has_outdated_links

SAMPLE = Path(__file__).with_name("index-format-1.json")
FIGURES = CommunityFigures(
    cutoff="2024-06-01",
    last_edit=date(2024, 5, 31),
    verdict="Too close to call",
    last=55,
    value=61,
    low=40.5,
    high=80,
    p_growth=0.6,
    trend=-0.125,
    newcomers=120,
    newcomer_retention=0.1,
    absence_factor=3,
    elephant_factor=None,
)


def row(name, **changes):
    figures = FIGURES.model_copy(update=changes)
    return IndexRow(name, "ok", figures.cutoff, figures.last_edit, figures, monthly_editors=range(24))


def test_the_health_figures_equal_pandass(tmp_path):
    edits = simulated()[0][["user", "timestamp"]].dropna()
    edits = edits[edits["user"].str.startswith("Editor") & (edits["timestamp"] < "2024-06-01")]
    table = compare_communities({"wiki": edits, "gone": "gone.csv"}, tmp_path, cutoff="2024-06-01")
    assert table["status"].tolist() == ["failed", "ok"] and "gone.csv" in table["cause"][0]
    found = table.iloc[1]

    month = edits["timestamp"].dt.strftime("%Y-%m")
    editors = edits.groupby(month)["user"].nunique()
    assert found["last"] == pytest.approx(editors[-12:].mean(), abs=0.01)
    assert found["trend"] == pytest.approx(editors[-12:].sum() / editors[-24:-12].sum() - 1, abs=1e-4)
    counts = edits[month >= "2023-06"]["user"].value_counts()
    assert found["absence_factor"] == (counts.cumsum() < counts.sum() / 2).sum() + 1
    first = edits.groupby("user")["timestamp"].transform("min")
    came_back = (edits["timestamp"] - first).dt.days.between(30, 59)
    # March is the last month whose newcomers have all had 60 days.
    joined = (first >= "2023-04-01") & (first < "2024-04-01")
    returned = came_back[joined].groupby(edits["user"]).any()
    assert found["newcomers"] == len(returned)
    assert found["newcomer_retention"] == pytest.approx(returned.mean(), abs=1e-4)
    assert (tmp_path / found["report"]).is_file() and found["report_is_current"]


def test_a_misspelt_setting_is_no_failure_of_a_community():
    with pytest.raises(WikicastError, match="nearest valid key is 'cutoff'"):
        compare_communities({"wiki": "edits.csv"}, cutof="2024-06-01")


@given(st.lists(st.sampled_from([None, 1, 2, 3]), min_size=1, max_size=8))
def test_the_previous_figures_are_the_last_different_ones(values):
    """None is a run in which the community failed."""
    with TemporaryDirectory() as folder:
        for value in values:
            now = row("wiki", value=value) if value else IndexRow("wiki", "failed")
            (compared,) = compare_and_store([now], Path(folder, "index.json"))
    different = [value for value in values if value not in (None, values[-1])]
    assert (compared.previous and compared.previous.value) == (different[-1] if different else None)


def test_format_1_opens(tmp_path):
    store = shutil.copyfile(SAMPLE, tmp_path / "index.json")
    table = write_index(tmp_path, [row("wiki")], store)
    assert table["previous_cutoff"][0] == "2024-05-01"
    assert table["moved"][0] == "Verdict: Up to Too close to call; Chance of growth: 85% to 60%"


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "damaged"), ("[]", "damaged"), (json.dumps({"format_version": 2}), "a later release")],
)
def test_a_damaged_or_newer_store_is_refused_and_kept(tmp_path, content, message):
    (tmp_path / "index.json").write_text(content)
    with pytest.raises(WikicastError, match=message):
        write_index(tmp_path, [row("wiki")], tmp_path / "index.json")
    assert (tmp_path / "index.json").read_text() == content


@pytest.fixture
def page(tmp_path):
    """An index in its second month, with every kind of row."""
    for name, files in {"wiki-1": "outlook.json report.html", "wiki-2": "report.html"}.items():
        (tmp_path / name).mkdir()
        for file in files.split():
            (tmp_path / name / file).write_text("<title>A report</title>")
    rows = [row(f"wiki-{number}", last=10.0 * number) for number in range(1, 41)]
    write_index(tmp_path, rows, tmp_path / "index.json")
    rows[0] = replace(row("wiki-1", verdict="Down", p_growth=0.1), caution="the outlook did worse")
    rows[1] = IndexRow("wiki-2", "failed", cause="=1+1 <script>alert(1)</script>.csv: no such file")
    rows[2] = row("wiki-3", last=12345.0, last_edit=date(2023, 1, 1), trend=None, newcomer_retention=None)
    write_index(tmp_path, rows, tmp_path / "index.json")
    return tmp_path / "index.html"


def test_the_table_keeps_text_as_text_and_knows_its_links(page):
    table = pd.read_csv(page.with_name("communities.csv"), index_col="community")
    assert table["cause"]["wiki-2"].startswith("'=1+1") and "<script>alert" not in page.read_text()
    assert table["report_is_current"].dropna().to_dict() == {"wiki-2": False, "wiki-1": True}
    assert not has_outdated_links(page.parent)
    (page.parent / "wiki-1/report.html").unlink()
    assert has_outdated_links(page.parent)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_page_is_sound_and_puts_trouble_first(browser, page, width):
    assert browser.open(page, width).unfold().faults() == []
    assert bool(browser.all(".cards", browser.all("main")[0])) == (width == PHONE)
    for finding in ("1 down (wiki-1), 38 too close to call. Failed: wiki-2.", "two months behind: wiki-3."):
        assert finding in browser.text()
    failed, down, *_ = browser.rows("All communities")
    assert failed[:2] == ["wiki-2 (older report)", "Failed"] and not any(failed[2:])
    assert down[:3] == ["wiki-1", "Down*", "10%"]
    assert [cells[0] for cells in browser.rows("Changes")] == ["wiki-1", "wiki-3"]
    assert [cells[0] for cells in browser.search("All communities", "wiki-40")] == ["wiki-40"]


def test_the_page_works_by_keyboard(browser, page):
    browser.open(page)

    def tab_to(is_wanted):
        for _ in range(40):
            browser.driver.switch_to.active_element.send_keys(Keys.TAB)
            if is_wanted(focused := browser.driver.switch_to.active_element):
                return focused
        pytest.fail("the keyboard never got there")

    tab_to(lambda element: element.tag_name == "input").send_keys("wiki-1")
    tab_to(lambda element: element.text == "Editors a month").send_keys(Keys.ENTER)
    assert [cells[0] for cells in browser.rows("All communities")][:3] == ["wiki-1", "wiki-19", "wiki-18"]
    tab_to(lambda element: element.text == "wiki-1").send_keys(Keys.ENTER)
    assert browser.driver.title == "A report"


def test_the_page_prints_every_community(browser, page, tmp_path):
    assert browser.open(page).print_faults(tmp_path / "index.pdf") == []
    printed = " ".join(line for sheet in browser.pdf(tmp_path / "index.pdf") for line in sheet).split()
    assert {f"wiki-{number}" for number in range(1, 41)} <= set(printed)
