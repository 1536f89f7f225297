from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, fitted, fitted_on_simulated, simulated
from support import shared

from wikicast.errors import WikicastError
from wikicast.forecast.api import build_prior, predict, read_timeline
from wikicast.forecast.pipeline import train
from wikicast.forecast.prior import training
from wikicast.forecast.prior.network import SHIPPED, Prior
from wikicast.io.files import read_json, write_json
from wikicast.stats.links import softplus

SAMPLES = Path(__file__).parent


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A prior from two simulated communities."""
    folder = tmp_path_factory.mktemp("prior")
    for seed in (1, 2):
        simulated(400, seed)[0].to_parquet(folder / f"{seed}.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "RUNS", 1)
        patch.setattr(training, "STEPS", 400)
        build_prior([folder / "2.parquet", folder / "1.parquet"]).save(folder / "prior.json")
    return folder / "prior.json"


def sources_used(fit):
    return fit.model.ensemble.encoder.prior.network.sources


def test_a_prior_learnt_elsewhere_forecasts_a_new_community(built):
    matrix, timeline = fitted_on_simulated().fit_.matrix, fitted_on_simulated().timeline_
    network = Prior.load(built).held_out_from(timeline).network
    assert network.sources == ["1.parquet", "2.parquet"]
    assert (
        np.mean((softplus(network.logit(matrix.log_features)) - matrix.target) ** 2)
        < 0.5 * matrix.target.var()
    )


def test_a_source_is_forecast_and_backtested_only_by_a_network_that_never_saw_it(built):
    edits, _ = simulated(400, 1)
    disguised = edits.assign(user="New " + edits["user"], is_bot=False)[["timestamp", "user"]][::-2]
    forecaster = fitted(disguised, cutoff=CUTOFF - 300 * DAY, prior=built)
    backtest = train(
        "", forecaster.timeline_, forecaster.settings.forecast, forecaster.fit_.model.history_settings, 0, 360
    )
    assert sources_used(forecaster.fit_) == sources_used(backtest) == ["2.parquet"]


def test_a_saved_model_changes_its_network_for_a_source(built, tmp_path):
    forecaster, source = fitted(simulated(400, 1)[0], prior=built), simulated(400, 2)[0]
    forecaster.save(tmp_path / "model")
    assert predict(tmp_path / "model", simulated(400, 1)[0], cutoff=CUTOFF).equals(forecaster.predict())
    moved = forecaster.fit_.model.held_out_from(read_timeline(source))
    assert moved.ensemble.encoder.prior.network.sources == ["1.parquet"]


def test_a_history_that_every_network_saw_gets_no_prior(built, caplog):
    caplog.set_level("INFO", "wikicast")
    both = pd.concat(simulated(400, seed)[0][["user", "timestamp"]] for seed in (1, 2))
    assert fitted(both, prior=built).predict().equals(fitted(both, prior="none").predict())
    assert "not used, since all its networks learnt from this history" in caplog.text


def test_the_shipped_prior_can_leave_out_each_of_its_sources():
    prior = Prior.load(SHIPPED)
    assert prior.network.sources == list(prior.fingerprints) and len(prior.fingerprints) == 12
    assert not set.intersection(*(set(network.sources) for network in prior.networks))
    assert prior.held_out_from(fitted_on_simulated().timeline_).network is prior.network


def test_the_shipped_prior_knows_a_real_source():
    timeline = read_timeline(shared("histories/supertux.parquet"), "2006-01-01")
    assert "supertux.parquet" not in Prior.load(SHIPPED).held_out_from(timeline).network.sources


@pytest.mark.parametrize("sample", ["format-1/model/prior.json", "format-2/prior.json"])
def test_every_format_still_opens(sample):
    """The samples were learnt from simulated data."""
    assert sources_used(fitted(*simulated(), prior=SAMPLES / sample).fit_)[0].startswith("simulated")


@pytest.mark.parametrize(
    "change",
    [
        {"format_version": 3},
        {"inputs": None},
        {"networks": []},
        {"marks": {"a": "?"}},
        {"marks": ["a"]},
        {"hidden": [[1]]},
        {"calibration": [1]},
    ],
)
def test_a_bad_prior_is_refused(built, tmp_path, change):
    content = read_json(built)
    content["networks"][-1] |= change
    write_json(tmp_path / "prior.json", content | change)
    with pytest.raises(WikicastError, match=r"prior\.json: .*(upgrade wikicast|wikicast prior)"):
        Prior.load(tmp_path / "prior.json")
