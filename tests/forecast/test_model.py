import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, SECOND, edits_at, fitted_on_simulated, simulated
from support import ROOT

from wikicast.cli import main
from wikicast.errors import WikicastError
from wikicast.forecast.api import predict
from wikicast.forecast.features.matrix import TrainingMatrix
from wikicast.forecast.model import ForecastModel
from wikicast.io.files import read_json, write_json

pytestmark = pytest.mark.slow
FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture(scope="module")
def fit():
    return fitted_on_simulated().fit_


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    fitted_on_simulated().save(folder)
    return folder


@pytest.fixture
def wikicast(monkeypatch, capsys):
    """Runs the command, and returns what it complains of."""

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["wikicast", *map(str, arguments)])
        with pytest.raises(SystemExit, match="1") if fails else nullcontext():
            main()
        return capsys.readouterr().err

    return run


def test_a_saved_model_repeats_the_forecast_and_moves_on_with_the_history(saved):
    edits, blocks = simulated()
    assert predict(saved, edits, blocks=blocks, cutoff=CUTOFF).equals(fitted_on_simulated().predict())
    assert set(predict(saved, edits)["user"]) - set(fitted_on_simulated().predict()["user"])
    assert not any(b"Editor" in path.read_bytes() for path in saved.iterdir())


def test_the_command_reads_files_and_spares_its_input(wikicast, saved, tmp_path):
    edits, blocks = simulated()
    edits.rename(columns={"user": "Who"}).to_csv(tmp_path / "edits.csv", sep=";", index=False)
    blocks.to_csv(tmp_path / "blocks.csv", index=False)
    command = ["predict", saved, tmp_path / "edits.csv", "--blocks", tmp_path / "blocks.csv"]
    command += ["--cutoff", "2024-06-01", "--set", "columns={user: Who}", "-o"]
    assert wikicast(*command, tmp_path / "out.csv") == ""
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), fitted_on_simulated().predict())
    refused = wikicast(*command, tmp_path / "edits.csv", fails=True)
    assert refused.endswith("this is an input; give -o another name\n")


def test_a_model_counts_the_edits_that_its_training_did(fit, saved, tmp_path):
    edits, _ = simulated()
    replace(fit.model, history_settings=fit.model.history_settings | {"namespaces": [0]}).save(
        tmp_path / "model"
    )
    assert predict(tmp_path / "model", edits).equals(predict(saved, edits[edits["namespace"] == 0]))


def test_a_history_without_the_columns_that_were_learnt_from_is_refused(saved):
    with pytest.raises(WikicastError, match=r"learnt from .*namespace"):
        predict(saved, simulated()[0][["user", "timestamp"]])


def test_a_model_without_trees_needs_only_names_and_times(tmp_path):
    edits = simulated()[0].query("~is_anonymous and ~is_bot")
    fitted_on_simulated(trees=0, boosters=0).save(tmp_path / "model")
    assert predict(tmp_path / "model", edits[["user", "timestamp"]]).equals(
        predict(tmp_path / "model", edits)
    )


def test_every_damaged_or_missing_file_is_noticed(saved, tmp_path):
    for number, original in enumerate(saved.iterdir()):
        copy = shutil.copytree(saved, tmp_path / str(number))
        (copy / original.name).write_bytes(original.read_bytes()[:-9])
        with pytest.raises(WikicastError, match="damaged"):
            ForecastModel.load(copy)
        (copy / original.name).unlink()
        with pytest.raises(WikicastError, match=r"damaged|not a saved model"):
            ForecastModel.load(copy)


def test_a_newer_format_gets_one_line(wikicast, saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "model")
    write_json(copy / "model.json", read_json(copy / "model.json") | {"format_version": 99})
    (line,) = wikicast("predict", copy, "edits.csv", "-o", tmp_path / "out.csv", fails=True).splitlines()
    assert "format 99" in line and "upgrade wikicast" in line


@pytest.mark.parametrize("array", ["feature", "child", "roots"])
def test_trees_that_point_outside_their_arrays_are_refused(fit, tmp_path, array):
    member = next(member for member in fit.model.ensemble.members if member.kind == "trees")
    forest = replace(member.predictor, **{array: getattr(member.predictor, array) + 30_000})
    ensemble = replace(fit.model.ensemble, members=[replace(member, predictor=forest)], weights=np.ones(1))
    replace(fit.model, ensemble=ensemble).save(tmp_path / "model")
    with pytest.raises(WikicastError, match="damaged"):
        ForecastModel.load(tmp_path / "model")


@pytest.mark.parametrize("sample", [FORMAT_1, FORMAT_1.with_name("format-2")])
def test_every_format_still_opens(sample):
    """The samples were trained on simulated data."""
    edits = edits_at(
        **{f"every {step}": [CUTOFF - days * DAY for days in range(step, 500, step)] for step in (2, 30, 300)}
    )
    table = predict(sample / "model", edits, cutoff=edits["timestamp"].max() + SECOND)
    then = pd.read_csv(sample / "forecast.csv")
    then["edits_high"] = np.ceil(then["edits_high"])
    pd.testing.assert_frame_equal(table[then.columns], then, atol=2e-4, check_dtype=False)
    assert table["p_drop"][0] < 0.5 < table["p_drop"][2]


@pytest.mark.parametrize("days", [30, 365, 700])
def test_the_newest_part_of_its_own_history_is_refused(saved, days):
    edits, _ = simulated()
    newest = edits[edits["timestamp"] > CUTOFF - days * DAY]
    with pytest.raises(WikicastError, match=r"the model was trained with.* give the whole history"):
        predict(saved, newest, cutoff=CUTOFF)
    assert len(predict(saved, newest, cutoff=CUTOFF, whole_history=True))


def test_a_history_with_an_old_year_missing_is_refused(saved):
    edits, _ = simulated()
    start = edits["timestamp"].min() + 200 * DAY
    with pytest.raises(WikicastError, match=r"lacks \d+ months .* between 2021-\d\d-\d\d and 2022"):
        predict(saved, edits[~edits["timestamp"].between(start, start + 365 * DAY)])


@pytest.mark.parametrize("version", [1, 2])
def test_only_what_came_after_its_training_is_refused(saved, version):
    edits, _ = simulated()
    with pytest.raises(WikicastError, match=r"starts on 2024-06-0\d and covers \d+ days"):
        predict(saved if version == 2 else FORMAT_1 / "model", edits[edits["timestamp"] > CUTOFF])


def test_a_model_applies_to_an_earlier_date_and_to_other_communities_even_young_ones(saved):
    assert len(predict(saved, simulated()[0], cutoff=CUTOFF - 700 * DAY))
    other, _ = simulated(400, 1)
    assert len(predict(saved, other))
    assert len(predict(saved, other[other["timestamp"].between(CUTOFF - 100 * DAY, CUTOFF)]))


@pytest.mark.parametrize("editors", [[7], (7.0,), 7, np.array([7]), pd.Series([7]), {"7"}])
def test_editors_may_be_given_by_number(editors):
    edits = edits_at(**{str(step): [CUTOFF - days * DAY for days in range(1, 500, step)] for step in (2, 7)})
    assert predict(FORMAT_1 / "model", edits, editors=editors)["user"].tolist() == ["7"]


def test_the_type_of_cpu_changes_nothing(fit, tmp_path):
    """NumPy is told to do without the vector instructions that this machine has."""
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    script = "import forecast_support as s; s.fitted(*s.simulated(), boosters=0).fit_.matrix.save('matrix')"
    path = os.pathsep.join([str(ROOT / "tests"), *sys.path])
    env = {"NPY_DISABLE_CPU_FEATURES": " ".join(extensions), "PYTHONPATH": path}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | env, check=True)
    plain = TrainingMatrix.load(tmp_path / "matrix")
    for name in ("editor", "bins", "log_features", "prior_forecast", "target"):
        np.testing.assert_array_equal(getattr(plain, name), getattr(fit.matrix, name), name)
