import numpy as np
import pytest
from forecast_support import CUTOFF, DAY, SECOND, edits_at

from wikicast.community.health.retention import retention
from wikicast.forecast.api import read_timeline


@pytest.fixture(scope="module")
def timeline():
    ago = {"early": [125, 100, 70, 10], "brief": [110], "returner": [80, 20, 19], "newest": [5]}
    edits = edits_at(**{user: [CUTOFF - days * DAY for days in times] for user, times in ago.items()})
    edits.loc[len(edits)] = ["newest", CUTOFF - SECOND]
    return read_timeline(edits, CUTOFF)


def test_retention_by_cohort(timeline):
    period, _, sizes, active = retention(timeline)
    assert (period, sizes.tolist()) == ("month", [1, 1, 1])
    np.testing.assert_array_equal(active, [[1, 1, 0, 1], [0, 0, 0, np.nan], [0, 1, np.nan, np.nan]])
