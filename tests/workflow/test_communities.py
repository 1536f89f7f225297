"""Many communities in one run, of which some fail."""

import os
import re

import pandas as pd
from forecast_support import simulated
from support import JOB_LOG, snakemake
from workflow_support import EVERYTHING

from wikicast import compare_communities

MANY = {"many": {"history": "data/*.parquet", "each": True}}


def write_history(folder, name, seed=0, before="2100-01-01"):
    edits, _ = simulated(seed=seed)
    (folder / "data").mkdir(exist_ok=True)
    edits[edits["timestamp"] < before].to_parquet(folder / f"data/{name}.parquet")


def index_of(folder):
    return pd.read_csv(folder / "results/forecast/communities.csv", index_col="community")


def touched(result):
    return set(re.findall(r"wildcards: community=(\w+)", result.stdout))


def test_failures_stop_no_other_community_and_are_named(tmp_path, monkeypatch):
    write_history(tmp_path, "sound")
    write_history(tmp_path, "old", before="2023-01-01")
    (tmp_path / "data/damaged.parquet").write_bytes(b"PAR1 and no more")
    others = {"missing": {"history": "gone.csv"}, "empty": {"history": "none/*", "each": True}}
    config = {"cutoff": "2024-06-01", "communities": MANY | others}
    result = snakemake(tmp_path, config, "outlook", check=False)

    index = index_of(tmp_path)
    assert result.returncode and "Traceback" not in result.stdout
    assert result.stdout.count("days after the history ends") == 1
    assert "Failed: damaged, empty, missing. Stale: old." in result.stdout
    failed = dict.fromkeys(["damaged", "empty", "missing"], "failed")
    assert index["status"].to_dict() == failed | {"old": "stale", "sound": "ok"}
    for name, cause in {"damaged": "damaged.parquet", "empty": "none/*", "missing": "gone.csv"}.items():
        assert cause in index["cause"][name]
    assert index["last_edit"]["old"].startswith("2022-12") and index["days_behind"]["old"] > 500
    assert index["value"].dropna().index.tolist() == ["sound"]
    assert not list(tmp_path.glob("results/forecast/*/matrix.npz"))

    monkeypatch.chdir(tmp_path)
    table = compare_communities(config["communities"], cutoff=config["cutoff"]).set_index("community")
    written = index_of(tmp_path).astype(table.dtypes.to_dict())
    assert table["status"].to_dict() == written["status"].to_dict()
    assert table.loc["sound"].equals(written.loc["sound"])


def test_month_after_month(tmp_path):
    write_history(tmp_path, "a", before="2024-03-01")
    write_history(tmp_path, "b", seed=1, before="2024-03-01")
    config = {"communities": MANY}
    snakemake(tmp_path, config, "outlook")
    first = index_of(tmp_path)

    write_history(tmp_path, "a", before="2024-09-01")
    assert touched(snakemake(tmp_path, config, "outlook", JOB_LOG)) == {"a"}
    second = index_of(tmp_path)
    assert second["moved"].dropna().index.tolist() == ["a"]
    assert second["previous_cutoff"]["a"] == first["cutoff"]["a"] != second["cutoff"]["a"]

    # An old date hides the damage from Snakemake once it has recorded the failed job.
    source = tmp_path / "data/b.parquet"
    sound = source.read_bytes()
    source.write_bytes(sound[:1000])
    os.utime(source, (0, 0))
    for _ in range(2):
        assert snakemake(tmp_path, config, "outlook", check=False).returncode
        row = index_of(tmp_path).loc["b"]
        assert row["status"] == "failed" and row[["verdict", "value", "last_edit"]].isna().all()

    source.write_bytes(sound)
    assert touched(snakemake(tmp_path, config, "outlook", JOB_LOG)) == {"b"}
    assert index_of(tmp_path).equals(second)
    assert "Nothing to be done" in snakemake(tmp_path, config, "outlook").stdout


def test_the_default_target_names_a_late_failure_and_links_the_reports(finished):
    before = index_of(finished)
    assert before["report"].to_dict() == {name: f"{name}/report.html" for name in ("other", "wiki")}
    assert before["report_is_current"].all()

    editors = finished / "data/editors.txt"
    away = editors.rename(finished / "away.txt")
    assert snakemake(finished, EVERYTHING, check=False).returncode
    index = index_of(finished)
    assert index["status"].to_dict() == {"other": "failed", "wiki": "ok"}
    assert "editors.txt: no such file" in index["cause"]["other"] and not index["report_is_current"]["other"]

    away.rename(editors)
    assert touched(snakemake(finished, EVERYTHING, JOB_LOG)) == set()
    assert index_of(finished).equals(before)

    (finished / "results/forecast/wiki/report.html").unlink()
    snakemake(finished, EVERYTHING, "outlook")
    assert index_of(finished)["report"].dropna().index.tolist() == ["other"]
