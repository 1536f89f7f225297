import forecast_oracle
import numpy as np
import pandas as pd
import pytest
from forecast_support import CUTOFF, DAY, SECOND, edits_at, simulated
from hypothesis import given, settings
from hypothesis import strategies as st

from wikicast.errors import WikicastError
from wikicast.forecast.api import read_timeline
from wikicast.forecast.features import definition
from wikicast.forecast.features.samples import draw_samples
from wikicast.forecast.timeline.cutoff import cut_timeline, edits_after
from wikicast.history.ingest import ingest


def described(edits, blocks=None, lag=0, horizon=153, **options):
    timeline = read_timeline(edits, CUTOFF, blocks=blocks, **options)
    samples = draw_samples(timeline, lag, horizon)
    table = pd.DataFrame(samples.features.T, timeline.names()[samples.editors], definition.COLUMNS)
    return table.assign(future=samples.future)


def check_against_pandas(folder, edits, blocks, lag):
    ingest(edits, folder, blocks=blocks)
    kept, blocks_kept = (pd.read_parquet(folder / f"{name}.parquet") for name in ("edits", "blocks"))
    end = CUTOFF - lag * DAY
    expected = forecast_oracle.published(kept, blocks_kept, end).join(forecast_oracle.added(kept, end))
    found = described(edits, blocks, lag)
    assert sorted(expected.columns) == sorted(definition.COLUMNS)
    assert sorted(found.index) == sorted(expected.index)
    np.testing.assert_allclose(found.loc[expected.index, expected.columns], expected, rtol=1e-5, atol=1e-6)
    return found


@pytest.mark.parametrize("lag", [0, 513])
def test_every_feature_matches_pandas(tmp_path, lag, monkeypatch):
    monkeypatch.setattr("wikicast.forecast.features.compute._BLOCK_EDITORS", 50)
    edits, blocks = simulated()
    blocked = pd.DataFrame({"user": edits["user"].dropna().unique()[::9], "start": CUTOFF - 600 * DAY})
    found = check_against_pandas(tmp_path, edits, pd.concat([blocks, blocked]).drop_duplicates("user"), lag)
    assert (found[["blocked", "minor_total", "auto_total", "namespace_1_28d"]].max() > 0).all()


@settings(max_examples=5)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 800), st.integers(-1, 1)), max_size=40))
def test_edits_at_the_edges_of_days_match_pandas(tmp_path_factory, rows):
    rows = [(user, CUTOFF - days * DAY + seconds * SECOND) for user, days, seconds in [("a", 1, 0), *rows]]
    check_against_pandas(
        tmp_path_factory.mktemp("edges"), pd.DataFrame(rows, columns=["user", "timestamp"]), None, 0
    )


def test_both_ends_of_every_window():
    spans = {f"log_edits_{days}d": (days, 0) for days in definition.WINDOWS}
    spans |= {f"edits_153d_ending_{lag}d_ago": (lag + 153, lag) for lag in definition.SERIES_LAGS}
    spans |= {f"active_days_{days}d": (days, 0) for days in definition.PERIOD_WINDOWS}
    spans |= {f"{kind}_{days}d": (days, 0) for kind in ("pages", "minor") for days in (153, 28)}
    probes = {}
    for column, (start, stop) in spans.items():
        start, stop = CUTOFF - start * DAY, CUTOFF - stop * DAY
        for number, time in enumerate((start - SECOND, start, stop - SECOND, stop)):
            probes[f"{column} {number}"] = [time, CUTOFF - 300 * DAY]
        probes[f"{column} none"] = [CUTOFF - 300 * DAY]
    edits = edits_at(**probes)
    crowded_days = sorted(set(edits["timestamp"].dt.date))
    found = described(edits.assign(page=range(len(edits)), is_minor=True), campaigns=crowded_days)
    for column in spans:
        counted = [
            found.at[f"{column} {number}", column] > found.at[f"{column} none", column] for number in range(4)
        ]
        assert counted == [False, True, True, False], column


def test_who_is_sampled_and_what_their_target_counts():
    end = CUTOFF - 183 * DAY
    edits = edits_at(
        lapsed=[end - 365 * DAY - SECOND, end],
        just_in=[end - 365 * DAY, end, end + 153 * DAY - SECOND, end + 153 * DAY, CUTOFF - DAY],
        newest=[end - SECOND],
        too_new=[end],
    )
    assert described(edits, lag=183)["future"].to_dict() == {"just_in": 2, "newest": 0}


def test_the_truth_includes_the_cutoff_and_excludes_the_horizon(tmp_path):
    a, b, c = [CUTOFF - SECOND, CUTOFF, CUTOFF + DAY - SECOND, CUTOFF + DAY], [CUTOFF], [CUTOFF - SECOND]
    ingest(edits_at(a=a, b=b, c=c), tmp_path)
    timeline = cut_timeline(tmp_path, int(CUTOFF.timestamp()))
    assert dict(zip(timeline.names(), edits_after(tmp_path, timeline, 1), strict=True)) == {"a": 2, "c": 0}
    assert edits_after(tmp_path, timeline, 2) is None


def test_blocks_count_as_they_stood_at_the_end_date():
    end = CUTOFF - 200 * DAY
    blocks = pd.DataFrame(
        [
            ("later", end, None),
            ("lifted", end - 9 * DAY, end - SECOND),
            ("lifted_later", end - 9 * DAY, end),
            ("renewed", end - 20 * DAY, end - 10 * DAY),
            ("renewed", end - 10 * DAY, None),
        ],
        columns=["user", "start", "end"],
    )
    edits = edits_at(
        **dict.fromkeys(blocks["user"], (end - 30 * DAY, end - 15 * DAY, end - DAY, CUTOFF - DAY))
    )
    found = described(edits, blocks, lag=200)[["blocked", "blocked_days", "edits_since_block"]]
    assert found.T.to_dict("list") == {
        "later": [0, 0, 0],
        "lifted": [0, 0, 0],
        "lifted_later": [1, 9, 1],
        "renewed": [1, 20, 2],
    }


def test_cutoff_defaults_to_just_after_the_last_edit_and_must_follow_the_first():
    edits = edits_at(a=[CUTOFF - 50 * DAY, CUTOFF])
    assert read_timeline(edits).cutoff == CUTOFF.timestamp() + 1
    assert len(read_timeline(edits, CUTOFF + 30 * DAY).times) == 2
    with pytest.raises(WikicastError, match="not after the first edit"):
        read_timeline(edits, CUTOFF - 50 * DAY)


def test_the_published_families_are_all_there():
    assert (len(definition.PUBLISHED), definition.PUBLISHED_COUNT) == (19, 175)
