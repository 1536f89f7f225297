from types import SimpleNamespace

import numpy as np
import pytest

from wikicast.forecast.timeline import fingerprint as marks
from wikicast.forecast.timeline.fingerprint import fingerprint_keys, fingerprint_of, recognise

DAY, START = 86_400, 1_500_000_000


def history(seed, editors=20, sessions=75, days=1200):
    """Each editor's times: bursts of edits in the daytime."""
    rng = np.random.default_rng(seed)
    starts = START + rng.integers(days, size=(editors, sessions)) * DAY
    starts += rng.integers(DAY // 2, size=starts.shape)
    bursts = [np.repeat(own, rng.geometric(0.2, sessions)) for own in starts]
    return [np.sort(times + rng.integers(1800, size=len(times))) for times in bursts]


def timeline(editors):
    editors = [times for times in editors if len(times)]
    edits = SimpleNamespace(times=np.concatenate(editors), starts=np.cumsum([0, *map(len, editors)]))
    return SimpleNamespace(shards=lambda: [edits])


def known(editors, **marked):
    return recognise(timeline(editors), {name: fingerprint_of(timeline(own)) for name, own in marked.items()})


def each(change):
    return lambda editors: list(map(change, editors))


CHANGES = {
    "in reverse": lambda editors: editors[::-1],
    "among bots' edits": lambda editors: editors + history(99, 5, 2000),
    "a quarter of the editors": lambda editors: editors[::4],
    "without a tenth of the edits": each(lambda times: times[np.arange(len(times)) % 10 > 0]),
    "its first weeks": each(lambda times: times[times < START + 45 * DAY]),
    "two months": each(lambda times: times[abs(times - START - 500 * DAY) < 30 * DAY]),
    "in local time": each(lambda times: times + 19_800),
    "without seconds": each(lambda times: times // 60 * 60),
    "without a clock": each(lambda times: times // DAY * DAY),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("seed", range(3))
def test_a_history_is_known_in_any_form_and_a_stranger_is_not(change, seed):
    assert known(CHANGES[change](history(seed)), own=history(seed), other=history(seed + 10)) == {"own"}


@pytest.mark.parametrize("change", ["without seconds", "without a clock"])
def test_a_coarser_mark_knows_the_exact_history(change):
    assert known(history(0), own=CHANGES[change](history(0)), other=CHANGES[change](history(1))) == {"own"}


def test_a_far_busier_stranger_is_not_known():
    assert known(history(1, 3000, 20, days=100), small=history(0, 20, 20, days=100)) == set()


def test_jobs_that_run_on_the_hour_join_no_histories():
    hourly = np.arange(START // 3600, START // 3600 + 1200 * 24, 12) * 3600
    assert known([*history(0), hourly], other=[*history(1), hourly]) == set()


def test_a_mark_is_short_and_the_same_in_any_blocks(monkeypatch):
    whole = fingerprint_of(timeline(history(0)), 1, 3)
    monkeypatch.setattr(marks, "_BLOCK_EDITS", 500)
    assert fingerprint_of(timeline(history(0)[::-1]), 1, 3) == whole and len(fingerprint_keys(whole)) <= 2 * (
        4 + 15
    )


def test_a_history_of_one_edit_has_an_empty_mark():
    assert known([np.array([START])], own=[np.array([START])], other=history(0)) == set()
