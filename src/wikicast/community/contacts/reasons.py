"""Why someone may drop or stay: the signs in their record, most telling first."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd

from wikicast.community.contacts.records import MONTH_DAYS
from wikicast.community.terms import Terms
from wikicast.forecast.evaluation.groups import NEWCOMER_DAYS
from wikicast.io.wording import plural

MOST_SIGNS = 2
NOTABLE_SHARE = 0.25
_SILENT_DAYS = 14
_FEWEST_FOR_TREND = 10
_STEADY_MONTHS, _STEADY_DAYS = 9, 5  # of the last 12 and 30: fewer are a bad sign, and more a good one

Record = Any  # a row of `records`, with the person's forecast


def _days_ago(days: float) -> str:
    return f"{plural(days // 1, 'day')} ago" if days >= 1 else "less than a day ago"


def _former_pace(record: Record) -> float | None:
    """Edits a month before the last one, where there were enough to speak of a pace."""
    months = min(record.age_days / MONTH_DAYS - 1, 5)
    edits = record.edits_five_months_before
    return edits / months if months >= 1 and edits >= _FEWEST_FOR_TREND else None


def _last_year(record: Record, words: Terms) -> str:
    return (
        f"{words.edits(record.edits_last_year)} on {plural(record.active_days_365d, 'day')} in the last year"
    )


def _bad_signs(record: Record, words: Terms) -> Iterator[str]:
    if record.quiet_days >= _SILENT_DAYS:
        is_longest = record.active_days_365d >= 5 and record.quiet_days > record.longest_gap_days + 1
        yield (
            f"no {words.edit} for {record.quiet_days // 1:.0f} days" + is_longest * ", the longest break yet"
        )
    pace = _former_pace(record)
    if pace and 0 < record.edits_last_month <= pace / 2:
        yield f"{words.edits(record.edits_last_month)} in the last 30 days, down from {pace:,.0f} a month"
    best, year = record.edits_best_month, record.edits_last_year
    if record.active_days_365d <= 3:
        yield f"active on only {plural(record.active_days_365d, 'day')} in the last year"
    elif record.age_days > 2 * MONTH_DAYS and best >= max(0.6 * year, _FEWEST_FOR_TREND):
        yield f"a burst: {best:,} of last year's {words.edits(year)} came within 30 days"
    if record.is_newcomer:
        yield f"still new: first {words.edit} {_days_ago(record.age_days)}"
    elif record.age_days >= 12 * MONTH_DAYS and 0 < record.active_months < _STEADY_MONTHS:
        yield f"active in only {record.active_months} of the last 12 months"
    if 0 < record.active_days_30d < _STEADY_DAYS and record.age_days >= MONTH_DAYS:
        yield f"active on only {record.active_days_30d:.0f} of the last 30 days"
    if record.edits_last_horizon >= _FEWEST_FOR_TREND and record.edits <= 0.75 * record.edits_last_horizon:
        yield f"forecast to fall from {words.edits(record.edits_last_horizon)} to about {record.edits:,.0f}"


def _good_signs(record: Record, words: Terms) -> Iterator[str]:
    weeks = max(record.age_days // 7 + 1, record.active_weeks_total)
    if record.age_days <= NEWCOMER_DAYS and record.active_weeks_total >= max(3, weeks / 3):
        yield f"active in {record.active_weeks_total:.0f} of {weeks:.0f} weeks since the first {words.edit}"
    elif record.active_months >= _STEADY_MONTHS:
        yield f"active in {record.active_months} of the last 12 months"
    if record.active_days_30d >= _STEADY_DAYS:
        yield f"active on {record.active_days_30d:.0f} of the last 30 days"
    yield _last_year(record, words)


def _reasons(record: Record, worrying: bool, words: Terms) -> Iterator[str]:
    if record.share_last_year >= NOTABLE_SHARE:
        yield f"made {record.share_last_year:.0%} of all {words.edit}s in the last year"
    if record.blocked:
        yield f"blocked {_days_ago(record.blocked_days)}"
    signs = list(islice((_bad_signs if worrying else _good_signs)(record, words), MOST_SIGNS))
    yield from signs or [_last_year(record, words)]


def reasons(records: pd.DataFrame, worrying: pd.Series, words: Terms) -> list[str]:
    """For each of the `records`, the bad signs where the forecast is `worrying`, and else the good ones."""
    rows = zip(records.itertuples(index=False), worrying, strict=True)
    return ["; ".join(_reasons(record, worries, words)) for record, worries in rows]
