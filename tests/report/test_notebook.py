"""`Forecaster`'s summary, plots and report."""

import csv
import html
import io
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from browser import PHONE
from forecast_support import CUTOFF, SMALL, edits_at, fitted, simulated
from markupsafe import Markup

from wikicast import Forecaster
from wikicast.errors import WikicastError
from wikicast.forecast.api import community_name
from wikicast.io.files import read_json
from wikicast.report.components.downloads import charts_in

SECTIONS = ("health", "groups", "events", "retention")
EVENT = "<img src=x> edits"


@pytest.fixture(scope="module")
def untrained():
    return Forecaster(events={"2023-06-01": EVENT}, by="area", simulated=True).read(simulated()[0], CUTOFF)


@pytest.fixture(scope="module")
def page(untrained, tmp_path_factory):
    return untrained.report(tmp_path_factory.mktemp("page") / "outlook.html", files=True).path


def test_the_summary_has_the_words_of_the_report_and_the_figures_of_its_files(untrained, page):
    summary, outlook = untrained.summary(), read_json(page.parent / "outlook.json")
    text = html.unescape(page.read_text())
    assert f'content="{summary.headline}"' in text and summary.headline.startswith("Simulated data: ")
    assert all(sentence in Markup(text).striptags() for sentence in [*summary.health, summary.trust])
    assert summary.p_growth == outlook["editors"]["p_growth"] and summary.verdict in summary.headline
    for measure, row in summary.table.drop(columns="verdict").iterrows():
        assert row.to_dict().items() <= outlook[measure].items()
    assert summary.headline in str(summary) and untrained._repr_html_() == summary._repr_html_()
    assert Forecaster()._repr_html_() is None


def test_every_plot_is_a_chart_of_the_report(untrained, page):
    plots = [
        untrained.plot("outlook"),
        untrained.plot("outlook", by_month=True),
        *map(untrained.plot, SECTIONS),
    ]
    assert {chart for plot in plots for chart in plot} <= set(charts_in(page.read_text()))
    assert untrained.plot() == plots[0][:1] and "&lt;img src=x&gt; edits (2023-06-01)" in plots[0][0].svg
    assert plots[0]._repr_html_().count("<img") == 4 and plots[0]._repr_svg_() is None


def test_a_saved_plot_holds_the_outlook(untrained, tmp_path):
    plot = untrained.plot("edits", by_month=True)
    plot.save(tmp_path / "edits.csv")
    plot.save(tmp_path / "edits.SVG")
    columns = ["month", "value", "low", "high"]
    saved = pd.read_csv(tmp_path / "edits.csv").dropna()[columns]
    assert (
        saved.to_numpy().tolist() == untrained.outlook().query("measure == 'edits'")[columns].values.tolist()
    )
    assert (tmp_path / "edits.SVG").read_text() == plot._repr_svg_()


def test_the_linked_files_replace_earlier_results_and_nothing_else(untrained, page, tmp_path):
    (tmp_path / "events.csv").write_text("user,timestamp\n")
    with pytest.raises(WikicastError, match=r"events\.csv: this is not an earlier result"):
        untrained.report(tmp_path / "page.html", files=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["user,timestamp\n"]
    monthly = (page.parent / "monthly.csv").read_bytes()
    (page.parent / "monthly.csv").write_bytes(monthly[:300])
    untrained.report(page, files=True)
    assert (page.parent / "monthly.csv").read_bytes() == monthly


def test_a_caller_cannot_change_what_later_calls_give(untrained):
    for method in (untrained.monthly, untrained.outlook):
        method().pop("month")
        assert "month" in method()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda read, _: read.predict(), r"not fitted yet; call fit\(history\) first"),
        (lambda read, _: Forecaster().summary(), r"or read\(history\)"),
        (lambda read, _: read.plot("pie"), "no chart 'pie'; choose one of editors"),
        (lambda read, folder: read.plot().save(folder / "a.png"), "saved as .svg or .csv"),
        (lambda read, folder: read.plot("outlook").save(folder / "a.svg"), "4 charts; choose one"),
        (lambda read, folder: read.report(folder), "this is a folder"),
    ],
)
def test_a_mistake_is_named(untrained, tmp_path, call, message):
    with pytest.raises(WikicastError, match=message):
        call(untrained, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("history", "name"),
    [
        (Path("data/tldr.csv.gz"), "tldr"),
        ("kkwiki/*.xml.gz", "kkwiki"),
        ("wikimedia:simplewiki", "simplewiki"),
        ("linux/.git/", "linux"),
        ("https://wiki.example.org/w/api.php", "wiki.example.org"),
        ("https://example.org/team/tool.git", "tool"),
        (["a.csv", "b.csv"], "this community"),
    ],
)
def test_the_title_names_the_history(history, name):
    assert community_name(history) == name


@pytest.mark.slow
def test_a_forum_has_posts_and_members_in_its_page_charts_and_files(tmp_path):
    edits = simulated()[0].assign(user=lambda rows: rows["user"].str.replace("Editor", "User"))
    cohorts = {"class": {"date": "2023-09-01", "people": [f"User {at}" for at in range(1, 60)]}}
    forum = Forecaster(
        **SMALL, terms="forum", backtests=1, by="area", cohorts=cohorts, events={"2023-03-01": "Move"}
    )
    forum.fit(edits, CUTOFF)
    forum.issue(tmp_path / "store")
    page = forum.report(tmp_path / "report.html", name="ours", files=True).path.read_text()
    words = [Markup(page.partition("<body>")[2].partition("<script>")[0]).striptags()]
    words += [Markup(chart.svg).striptags() + chart.csv for chart in charts_in(page)]
    words += [row["reasons"] for row in csv.DictReader(io.StringIO((tmp_path / "contacts.csv").read_text()))]
    assert re.findall(r"(?i).{0,30}\b(?:edit(?:s|ed|ing|ors?)?|an (?:post|member))\b", " ".join(words)) == []
    assert "members a month" in words[0] and "Posts a month" in words[0]
    assert all((tmp_path / file).is_file() for file in re.findall(r'href="([\w.]+)"', page))


@pytest.mark.slow
@pytest.mark.parametrize(("horizon_days", "has_peak"), [(153, True), (122, False)])
def test_each_editors_forecast_says_that_it_misses_a_yearly_peak(tmp_path, horizon_days, has_peak):
    regulars = {f"regular {at}": pd.date_range(end=CUTOFF, periods=70, freq="20D") for at in range(10)}
    days = pd.to_datetime(["2021-10-09", "2022-10-09", "2023-10-09"], utc=True)
    crowd = {f"{day} {at}": [day] for day in days for at in range(60)}
    forecaster = fitted(edits_at(**regulars, **crowd), horizon_days=horizon_days, backtests=0, boosters=0)
    page = forecaster.report(tmp_path / "report.html").path.read_text()
    assert "in October 2024" in forecaster.summary().peak
    assert ("A yearly peak falls in this period" in page) == has_peak


@pytest.mark.slow
def test_a_history_can_be_read_in_jupyter_without_its_widgets():
    # DuckDB takes a program with no file, and such a module, for a Jupyter kernel.
    program = """
import sys, types, pandas
shell = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules.update(IPython=types.SimpleNamespace(get_ipython=lambda: shell), ipywidgets=None)
from wikicast import Forecaster
edits = pandas.DataFrame({"user": "Ada", "timestamp": pandas.date_range("2024-01-01", periods=99)})
print(Forecaster().read(edits).monthly()["edits"][0])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "31\n"


@pytest.mark.slow
def test_the_report_works_in_a_notebooks_frame(browser, untrained, page, tmp_path):
    assert browser.open(page, PHONE).unfold().faults() == [] and browser.all("img") == []
    (tmp_path / "notebook.html").write_text(untrained.report(tmp_path / "page.html")._repr_html_())
    driver = browser.open(tmp_path / "notebook.html").driver
    driver.switch_to.frame(0)
    browser.all("nav a")[-1].click()
    assert driver.execute_script("return scrollY") > 0 and browser.all(".sortable.ready")
    driver.switch_to.default_content()
