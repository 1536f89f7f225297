import pandas as pd
from support import jobs_run, snakemake
from workflow_support import EVERYTHING, changed

from wikicast import Forecaster


def test_cohorts_and_events_equal_pythons_and_retrain_nothing(finished):
    names, results = finished / "data/mentees.txt", finished / "results/forecast/wiki"
    names.write_text("".join(f"Editor {number}\n" for number in range(20, 400, 5)))
    cohorts = {"mentees": {"date": "2023-09-01", "people": str(names)}}
    events = {pd.Timestamp("2023-03-01").date(): "New policy"}
    config = changed(
        changed(EVERYTHING, "communities.wiki.cohorts", cohorts), "communities.wiki.events", events
    )
    assert set(jobs_run(snakemake(finished, config, "--dry-run"))) & {"build_matrix", "apply_model"} == set()
    snakemake(finished, config, "results/forecast/wiki/report.html")

    wiki = Forecaster(cohorts=cohorts, events=events).read(
        finished / "data/edits.parquet", "2024-06-01", blocks=finished / "data/blocks.csv"
    )
    for name, table in {
        "cohorts": wiki.cohorts(),
        "events": wiki.events(),
        "newcomers": wiki.newcomers(),
    }.items():
        assert len(table) and (results / f"{name}.csv").read_text() == table.to_csv(index=False)

    names.write_text("Editor 20\n")
    planned = jobs_run(snakemake(finished, config, "results/forecast/wiki/report.html", "--dry-run"))
    assert set(planned) == {"compare_cohorts", "report_forecast"}
