import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, with_another_future
from support import snakemake
from workflow_support import EVERYTHING, PREDICTIONS, assert_same_predictions, changed

from wikicast import Forecaster
from wikicast.forecast.api import predict
from wikicast.io.files import read_json


def test_another_future_row_order_core_count_and_batch_size_give_the_same_results(fresh, reference):
    blocks = pd.read_csv(fresh / "data/blocks.csv")
    blocks = blocks.assign(**{name: pd.to_datetime(blocks[name], utc=True) for name in ("start", "end")})
    edits, blocks = with_another_future(pd.read_parquet(fresh / "data/edits.parquet"), blocks)
    edits.to_parquet(fresh / "data/edits.parquet")
    blocks.to_csv(fresh / "data/blocks.csv", index=False)
    herring = "results/forecast/other/forecast.csv"
    config = changed(changed(EVERYTHING, "forecast.trees_per_job", 3), "forecast.offsets_per_job", 1)
    snakemake(fresh, config, *PREDICTIONS, herring, cores=1)
    assert_same_predictions(fresh, reference)
    assert (fresh / herring).read_bytes() == (reference / herring).read_bytes()


@pytest.mark.parametrize("name", EVERYTHING["communities"])
def test_a_forecaster_gives_exactly_the_workflows_results(reference, tmp_path, monkeypatch, name):
    monkeypatch.chdir(reference)
    folder, settings = (
        reference / "results/forecast" / name,
        EVERYTHING["forecast"] | EVERYTHING["communities"][name],
    )
    history = settings.pop("history")
    forecaster = Forecaster(**settings).fit(history)
    assert forecaster.predict().equals(pd.read_parquet(folder / "forecast.parquet"))
    assert forecaster.total() == read_json(folder / "total.json")
    assert forecaster.outlook().equals(pd.read_csv(folder / "outlook.csv"))
    monthly = forecaster.monthly()
    assert monthly.equals(pd.read_csv(folder / "monthly.csv", dtype=monthly.dtypes.to_dict()))
    assert forecaster.importance().equals(pd.read_csv(folder / "importance.csv", keep_default_na=False))
    assert forecaster.metrics() == read_json(folder / "metrics.json")
    forecaster.report(tmp_path / "report.html", name=name, files=True)
    for file in tmp_path.iterdir():
        assert file.read_bytes() == (folder / file.name).read_bytes(), file.name
    forecaster.save(tmp_path / "model")
    assert read_json(tmp_path / "model/model.json") == read_json(folder / "model/model.json")


def test_the_saved_model_and_the_scores_agree_with_the_forecast(reference):
    folder = reference / "results/forecast/wiki"
    table, edits = pd.read_parquet(folder / "forecast.parquet"), pd.read_parquet(folder / "edits.parquet")
    data = reference / "data"
    assert predict(
        folder / "model", data / "edits.parquet", blocks=data / "blocks.csv", cutoff=CUTOFF
    ).equals(table)
    ahead = edits["timestamp"].between(CUTOFF, CUTOFF + 153 * DAY, inclusive="left")
    metrics = read_json(folder / "metrics.json")
    assert (
        metrics["forecast"]["calibration"]["actual_edits"]
        == (ahead & edits["user"].isin(table["user"])).sum()
    )
    assert metrics["simulated"] and metrics["backtest"]["cutoffs"] == ["2023-12-04"]


def test_snakemakes_own_report(finished):
    snakemake(finished, EVERYTHING, "--report", finished / "workflow.zip")
    names = (finished / "workflow.zip").read_bytes()
    assert b"forecast.csv" in names and b"missing_labels.csv" in names


def test_a_run_prints_a_few_lines_that_end_with_the_results(reference):
    lines = (reference / "printed.txt").read_text().splitlines()
    assert len(lines) <= 40 and lines[-4].startswith("news: Simulated data: ")
    assert lines[-2].startswith("All communities: ") and lines[-1] == "  Open results/forecast/index.html"
    reports = [f"results/{name}/report.html" for name in ("forecast/other", "forecast/wiki", "tags/news")]
    assert lines[-7:-2:2] == [f"  Open {report} (simulated data)" for report in reports]
    (log,) = (reference / ".snakemake/log").iterdir()
    assert "rule apply_model:" in log.read_text()
