import pandas as pd
import pytest
from browser import DESKTOP, PHONE, chromium
from forecast_support import CUTOFF, DAY
from support import snakemake
from workflow_support import BOTH_HALVES, changed

MARKUP = "=<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_report_in_a_browser(browser, reference, width):
    folder = reference / "results/forecast/wiki"
    browser.open(folder / "report.html", width)
    assert browser.faults() == []
    for words in ("Simulated data", "does not include future newcomers", "Retention", "weights", "left out"):
        assert words in browser.text()
    table = pd.read_parquet(folder / "forecast.parquet").set_index("user")
    browser.click("Most promising", "Chance of staying")
    chances = [table.at[row[0], "p_active"] for row in browser.rows("Most promising")]
    assert len(chances) > 3 and chances == sorted(chances, reverse=True)
    assert all(row[-1] for row in browser.rows("Most at risk"))


def test_names_stay_text_and_pseudonyms_hide_them(browser, fresh):
    edits = pd.read_parquet(fresh / "data/edits.parquet")
    edits = edits[~edits["is_anonymous"]].assign(user=MARKUP + edits["user"])
    edits.to_parquet(fresh / "data/edits.parquet")
    busy = edits["user"].value_counts().index[:150].tolist()
    wiki = {"history": "data/edits.parquet", "editors": busy, "quitter_share": "auto", "method": "herring"}
    config = {"communities": {"wiki": wiki}, "forecast": {"offsets": 1, "trees": 4, "backtests": 0}}
    folder = fresh / "results/forecast/wiki"
    snakemake(fresh, config)
    browser.open(folder / "report.html")
    assert browser.faults() == [] and browser.all("img") == []
    assert browser.rows("Most promising")[0][0].startswith(MARKUP)
    assert "Distribution ratio" in browser.text() and "untested" in browser.text()
    assert pd.read_csv(folder / "forecast.csv")["user"].str.startswith("'=").all()
    snakemake(fresh, changed(config, "forecast.pseudonyms", True))
    for name in ("report.html", "forecast.csv", "metrics.json"):
        assert "src=x" not in (folder / name).read_text()
    assert browser.open(folder / "report.html").rows("Most promising")[0][0].startswith("Person ")


def test_a_history_too_young_for_a_backtest_gets_a_report(browser, fresh):
    edits = pd.read_parquet(fresh / "data/edits.parquet")
    edits[edits["timestamp"].between(CUTOFF - 60 * DAY, CUTOFF)].to_parquet(fresh / "data/edits.parquet")
    config = changed(changed(BOTH_HALVES, "corpora", {}), "forecast.offsets", 1)
    snakemake(fresh, config)
    browser.open(fresh / "results/forecast/wiki/report.html")
    assert browser.faults() == [] and "rests on other communities alone" in browser.text()
    failed = snakemake(fresh, changed(config, "forecast.method", "herring"), "forecast", check=False)
    assert failed.returncode and "Traceback" not in failed.stdout
    assert "wikicast error: wiki: the history covers 60 days" in failed.stdout
