"""A simulated community, for the demo and for measuring speed. It says nothing about accuracy.

Editors arrive at a steady rate. Most leave after one session. The rest edit in spells of heavy-tailed
length and pace, and some come back after a break. There are about 50 edits an editor. In each of the last
four years about 30% of editors are active, of whom about 84% make no edit in the next 153 days.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from wikicast.io.files import StrPath, atomic
from wikicast.stats.links import sigmoid

DEMO_EDITORS = 2000
END = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
_SECONDS_A_DAY = 86_400
_COHORT = 20_000  # editors drawn at a time, each cohort from its own stream
_SPELLS = 5
_NAMESPACES = np.repeat(np.array([0, 1, 2, 3, 4, 5, 6, 10, 14], np.int32), [62, 9, 7, 9, 5, 2, 2, 2, 2])
_TIME = pa.timestamp("s", "UTC")


def _sessions(
    rng: np.random.Generator, engagement: np.ndarray, is_bot: np.ndarray, days: float
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the editor and the day of every editing session."""
    count = len(engagement)
    # Arrivals rise over the first year, and then hold.
    share = rng.random(count) * (days - 365 / 2)
    start = np.where(share < 365 / 2, np.sqrt(2 * 365 * share), share + 365 / 2)
    editors, times = [], []
    who = np.arange(count)
    for _ in range(_SPELLS):
        keen, bot = engagement[who], is_bot[who]
        stays = bot | (rng.random(len(who)) < sigmoid(1.7 * keen - 1.5))
        length = np.where(bot, 700, rng.lognormal(3.3 + 1.05 * keen, 1.2)) * stays
        length = np.minimum(length, days - start)
        pace = np.where(bot, 0.3, np.minimum(rng.lognormal(-3.2 + 0.95 * keen, 0.8), 2.5))
        spell = np.repeat(np.arange(len(who)), rng.poisson(pace * length))
        editors += [who, who[spell]]
        # Interest fades as a spell goes on.
        times += [start, start[spell] + length[spell] * rng.random(len(spell)) ** 1.25]
        start = start + length + rng.lognormal(5.2, 1.0, len(who))
        returns = (rng.random(len(who)) < sigmoid(0.8 * keen - 1.7)) & (start < days)
        who, start = who[returns], start[returns]
    return np.concatenate(editors), np.concatenate(times)


def _names(numbers: np.ndarray, is_bot: np.ndarray, is_anonymous: np.ndarray) -> pa.Array:
    # 2001:db8::/32 is reserved for examples.
    return pa.array(
        f"2001:db8::{n >> 16:x}:{n & 0xFFFF:x}" if anonymous else f"TidyBot {n}" if bot else f"Editor {n}"
        for n, bot, anonymous in zip(numbers.tolist(), is_bot, is_anonymous, strict=True)
    )


def _cohort(seed: int, first: int, humans: int, pages: int, days: float) -> tuple[pa.Table, pa.Table]:
    """Draw the edits and blocks of `humans` people, and of some bots and anonymous editors."""
    rng = np.random.default_rng([seed, first])
    kind = np.repeat([0, 1, 2], [humans, 1 + humans // 1000, 1 + humans // 5])
    count, is_bot, is_anonymous = len(kind), kind == 1, kind == 2
    engagement = np.where(is_anonymous, -1.5, np.where(is_bot, 1.5, rng.standard_normal(count).clip(max=3.2)))
    session_editor, day = _sessions(rng, engagement, is_bot, days)

    burst = rng.geometric(1 / (1.3 + rng.lognormal(0.55 * engagement - 0.13, 0.5)[session_editor]))
    who = np.repeat(session_editor, burst)
    origin = END - int(days * _SECONDS_A_DAY)
    gaps = np.cumsum(1 + rng.exponential(240, len(who)).astype(np.int64))
    session_start = origin + (day * _SECONDS_A_DAY).astype(np.int64)
    times = np.repeat(session_start - gaps[np.cumsum(burst) - burst], burst) + gaps

    # A block follows a session. Newcomers are mostly blocked for ever, regulars for a while.
    some_day = np.zeros(count)
    np.maximum.at(some_day, session_editor, day * (rng.random(len(day)) < 0.3))
    np.maximum(some_day, day[:count], out=some_day)
    block_start = origin + (some_day * _SECONDS_A_DAY).astype(np.int64) + 1800
    blocked = (kind == 0) & (rng.random(count) < 0.04) & (block_start < END)
    for_ever = rng.random(count) < sigmoid(-1.5 * engagement)
    block_end = block_start + rng.choice([1, 3, 7, 30, 180], count) * _SECONDS_A_DAY
    barred = blocked[who] & (times >= block_start[who]) & (for_ever[who] | (times < block_end[who]))
    keep = ~barred & (times < END)
    who, times = who[keep], times[keep]

    def habit(mean: float) -> np.ndarray:
        """Each editor has a leaning of their own."""
        return rng.random(len(who), np.float32) < rng.beta(2 * mean, 2 * (1 - mean), count)[who]

    revisions = (first // _COHORT << 24) + np.arange(1, len(who) + 1)
    is_new, is_auto = habit(0.04), habit(0.1)
    reach = rng.random(len(who))
    own = (rng.integers(pages, size=count)[who] + (30 * reach**3).astype(np.int64)) % pages
    page = 1 + np.where(
        is_new, pages + revisions, np.where(habit(0.6), own, (pages * reach**3).astype(np.int64))
    )
    names = _names(2 * first + np.arange(1, count + 1), is_bot, is_anonymous)
    edits = {
        "user": names.take(who),
        "timestamp": pa.array(times, _TIME),
        "page": page,
        "revision_id": revisions,
        "namespace": _NAMESPACES[page * 37 % len(_NAMESPACES)],
        "is_new": is_new,
        "is_minor": habit(0.2) & ~is_new,
        "comment_length": ((20 + rng.exponential(25, len(who))) * (habit(0.7) | is_auto)).astype(np.int32),
        "is_auto": is_auto,
        "is_anonymous": is_anonymous[who],
        "is_bot": is_bot[who],
        "is_reverted": rng.random(len(who)) < (sigmoid(-2.2 - 0.7 * engagement) + 0.4 * blocked)[who],
        "size_change": np.where(is_new, 500 + 3000 * reach, rng.laplace(40, 150, len(who))).astype(np.int32),
    }
    blocks = {
        "user": names,
        "start": pa.array(block_start, _TIME),
        "end": pc.if_else(for_ever, None, pa.array(block_end, _TIME)),
    }
    return pa.table(edits), pa.table(blocks).filter(blocked)


def simulate(
    editors: int = DEMO_EDITORS, *, seed: int = 0, years: float = 4.5
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Yield tables of edits and blocks up to `END`, a cohort at a time, for `editors` registered people."""
    for first in range(0, editors, _COHORT):
        yield _cohort(seed, first, min(_COHORT, editors - first), pages=5 * editors, days=365 * years)


def write_simulated(
    edits: StrPath, blocks: StrPath, editors: int = DEMO_EDITORS, *, seed: int = 0, years: float = 4.5
) -> None:
    """Write the edits as Parquet and the blocks as CSV."""
    cohorts = simulate(editors, seed=seed, years=years)
    first_edits, first_blocks = next(cohorts)
    with (
        atomic(edits) as edits_path,
        atomic(blocks) as blocks_path,
        pq.ParquetWriter(edits_path, first_edits.schema, use_dictionary=["user"]) as edits_file,
        csv.CSVWriter(blocks_path, first_blocks.schema) as blocks_file,
    ):
        for some_edits, some_blocks in chain([(first_edits, first_blocks)], cohorts):
            edits_file.write_table(some_edits)
            blocks_file.write_table(some_blocks)
