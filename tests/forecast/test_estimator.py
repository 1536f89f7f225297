"""Forecaster's explicit keywords are the config's settings, with the same defaults."""

import inspect
import re

import pytest

from wikicast import Forecaster
from wikicast.errors import WikicastError
from wikicast.forecast.settings import ForecastSettings
from wikicast.history.settings import HistorySettings
from wikicast.runtime.settings import SeedSettings

FIELDS = SeedSettings.model_fields | HistorySettings.model_fields | ForecastSettings.model_fields
KEYWORDS = set(inspect.signature(Forecaster).parameters) - {"other"}
WITHOUT_EFFECT = {"history", "shards", "offsets_per_job", "trees_per_job", "submission"}


def test_every_setting_that_has_an_effect_is_a_documented_keyword():
    assert set(FIELDS) - WITHOUT_EFFECT == KEYWORDS
    documented = re.findall(r"^([\w, ]+) :", inspect.getdoc(Forecaster).split("Attributes")[0], re.MULTILINE)
    assert set(", ".join(documented).split(", ")) == KEYWORDS


def test_the_defaults_are_those_of_the_config():
    defaults = {name: value for group in Forecaster().settings for name, value in group}
    assert defaults == {name: field.default for name, field in FIELDS.items() if name != "history"}


def test_a_communitys_config_can_be_passed_whole():
    community = {"history": "edits.csv", "trees": 5, "offsets": 3, "shards": 2, "forecast": {"trees": 7}}
    assert Forecaster(**community).settings.forecast == ForecastSettings(trees=7, offsets=3, shards=2)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"random_state": 1}, "unknown key 'random_state'; the nearest valid key is 'seed'"),
        ({"forecast": 5}, "forecast: expected a dict"),
        ({"columns": {"usr": "Who"}}, "columns: unknown key 'usr'"),
        ({"quitter_share": "auto"}, "'quitter_share: auto' matches a list of editors"),
    ],
)
def test_an_error_names_the_keyword(keywords, message):
    with pytest.raises(WikicastError, match=f"^Forecaster: {message}"):
        Forecaster(**keywords)
