from pathlib import Path

import numpy as np
import pytest

from wikicast.errors import WikicastError
from wikicast.forecast.settings import ForecastSettings
from wikicast.runtime.settings import SeedSettings
from wikicast.tagging.settings import TaggingSettings

GROUPS = (SeedSettings, ForecastSettings, TaggingSettings)


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("random_state", "seed"),
        ("random_seed", "seed"),
        ("n_estimators", "trees"),
        ("Horizon", "horizon_days"),
        ("horizon-days", "horizon_days"),
        ("fats", "fast"),
        ("n_jobs", None),
        ("verbose", None),
        ("learning_rate", None),
        ("max_depth", None),
    ],
)
def test_only_a_plausible_key_is_suggested(key, meant):
    with pytest.raises(WikicastError, match=f"^Model: unknown key '{key}'") as error:
        TaggingSettings.from_keywords({key: 1}, "Model", siblings=GROUPS)
    assert (
        f"nearest valid key is '{meant}'" in str(error.value) if meant else "nearest" not in str(error.value)
    )


def test_each_group_takes_its_own_keywords_as_python_gives_them():
    keywords = {"seed": np.int64(3), "trees": np.int32(5), "editors": Path("names.txt")}
    assert SeedSettings.from_keywords(keywords, "Model", siblings=GROUPS).seed == 3
    found = ForecastSettings.from_keywords(keywords, "Model", siblings=GROUPS)
    assert found == ForecastSettings(trees=5, editors="names.txt")
    with pytest.raises(WikicastError, match=r"^Model: trees: .*not -1$"):
        ForecastSettings.from_keywords({"trees": -1}, "Model")
