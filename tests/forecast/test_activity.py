import numpy as np
import pytest
from forecast_support import CUTOFF, DAY, SECOND, edits_at

from wikicast.forecast.api import read_timeline
from wikicast.forecast.community import activity


@pytest.fixture(scope="module")
def timeline():
    ago = {"early": [125, 100, 70, 10], "brief": [110], "returner": [80, 20, 19], "newest": [5]}
    edits = edits_at(**{user: [CUTOFF - days * DAY for days in times] for user, times in ago.items()})
    edits.loc[len(edits)] = ["newest", CUTOFF - SECOND]
    return read_timeline(edits, CUTOFF)


def test_activity_counts_whole_periods(timeline):
    _, edits, editors = activity.activity(timeline, 30)
    assert (edits.tolist(), editors.tolist()) == ([2, 2, 0, 5], [2, 2, 0, 3])
    returner = timeline.names().tolist().index("returner")
    assert activity.edits_by_period(timeline, np.array([returner]), 30, 3).tolist() == [[1, 0, 2]]
    assert activity.share_from_outside(timeline, 30) == 2 / 5


def test_retention_by_cohort(timeline):
    period, _, sizes, active = activity.retention(timeline)
    assert (period, sizes.tolist()) == ("month", [1, 1, 1])
    np.testing.assert_array_equal(active, [[1, 1, 0, 1], [0, 0, 0, np.nan], [0, 1, np.nan, np.nan]])
