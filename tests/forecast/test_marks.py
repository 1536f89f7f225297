from types import SimpleNamespace

import numpy as np
import pytest

from wikicast.forecast.timeline.marks import mark_of, marked_times, recognise

DAY, START = 86_400, 1_500_000_000


def history(seed, sessions=1500, days=1200):
    """Bursts of edits in the daytime."""
    rng = np.random.default_rng(seed)
    starts = START + rng.integers(days, size=sessions) * DAY + rng.integers(DAY // 2, size=sessions)
    times = np.repeat(starts, rng.geometric(0.2, sessions))
    return np.sort(times + rng.integers(1800, size=len(times)))


def known(times, **marked):
    marks = {name: mark_of(SimpleNamespace(times=own)) for name, own in marked.items()}
    return recognise(SimpleNamespace(times=times), marks)


CHANGES = {
    "in reverse": lambda times: times[::-1],
    "among bots' edits": lambda times: np.append(times, history(99, 9000)),
    "a tenth of the edits": lambda times: times[::10],
    "its first edits": lambda times: times[:10],
    "two months": lambda times: times[abs(times - START - 500 * DAY) < 30 * DAY],
    "in local time": lambda times: times + 19_800,
    "without seconds": lambda times: times // 60 * 60,
    "without a clock": lambda times: times // DAY * DAY,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("seed", range(3))
def test_a_history_is_known_in_any_form_and_a_stranger_is_not(change, seed):
    assert known(CHANGES[change](history(seed)), own=history(seed), other=history(seed + 10)) == {"own"}


def test_a_mark_without_seconds_knows_the_history_with_them():
    assert known(history(0), own=history(0) // 60 * 60, other=history(1) // 60 * 60) == {"own"}


def test_a_stranger_that_edits_nearly_every_second_is_not_known():
    busy = START + np.flatnonzero(np.random.default_rng(0).random(20 * DAY) < 0.8)
    assert known(busy, small=history(0, days=20)) == set()


def test_jobs_that_run_on_the_hour_join_no_histories():
    hourly = np.arange(START // 3600, START // 3600 + 1200 * 24, 12) * 3600
    assert known(np.append(history(0), hourly), other=np.append(history(1), hourly)) == set()


def test_a_mark_holds_few_times():
    times = history(0)
    marked = marked_times(mark_of(SimpleNamespace(times=times), per_period=1))
    assert set(marked) < set(times) and len(marked) <= 8 + 41
