"""The reasons shown beside a forecast: facts from the person's activity record, most telling first."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd

from wikicast.community.terms import CommunityTerms
from wikicast.forecast.contact_lists.records import MONTH_DAYS
from wikicast.forecast.evaluation.groups import NEWCOMER_DAYS
from wikicast.io.wording import plural

MAX_SIGNS = 2
NOTABLE_SHARE = 0.25
_SILENT_DAYS = 14
_MIN_EDITS_FOR_TREND = 10
_STEADY_MONTHS, _STEADY_DAYS = 9, 5  # of the last 12 and 30: fewer are a bad sign, and more a good one

ActivityRecord = Any  # a row of `records`, with the person's forecast


def _days_ago(days: float) -> str:
    return f"{plural(days // 1, 'day')} ago" if days >= 1 else "less than a day ago"


def _last_year(record: ActivityRecord, terms: CommunityTerms) -> str:
    return (
        f"{terms.edits(record.edits_last_year)} on {plural(record.active_days_365d, 'day')} in the last year"
    )


def _bad_signs(record: ActivityRecord, terms: CommunityTerms) -> Iterator[str]:
    if record.quiet_days >= _SILENT_DAYS:
        is_longest = record.active_days_365d >= 5 and record.quiet_days > record.longest_gap_days + 1
        silence = f"no {terms.edit} for {record.quiet_days // 1:.0f} days"
        yield f"{silence}, the longest break yet" if is_longest else silence
    recent, usual = record.edits_last_month, record.edits_usual_month
    if 0 < recent <= usual / 2:
        yield f"{terms.edits(recent)} in the last 30 days, down from a usual {usual:,} a month"
    best, year = record.edits_best_month, record.edits_last_year
    if record.active_days_365d <= 3:
        yield f"active on only {plural(record.active_days_365d, 'day')} in the last year"
    elif record.age_days > 2 * MONTH_DAYS and best >= max(0.6 * year, _MIN_EDITS_FOR_TREND):
        yield f"a burst: {best:,} of last year's {terms.edits(year)} came within 30 days"
    if record.is_newcomer:
        yield f"still new: first {terms.edit} {_days_ago(record.age_days)}"
    elif record.age_days >= 12 * MONTH_DAYS and 0 < record.active_months < _STEADY_MONTHS:
        yield f"active in only {record.active_months} of the last 12 months"
    if 0 < record.active_days_30d < _STEADY_DAYS and record.age_days >= MONTH_DAYS:
        yield f"active on only {record.active_days_30d:.0f} of the last 30 days"
    if record.edits_last_horizon >= _MIN_EDITS_FOR_TREND and record.edits <= 0.75 * record.edits_last_horizon:
        yield f"forecast to fall from {terms.edits(record.edits_last_horizon)} to about {record.edits:,.0f}"


def _good_signs(record: ActivityRecord, terms: CommunityTerms) -> Iterator[str]:
    weeks = max(record.age_days // 7 + 1, record.active_weeks_total)
    if record.age_days <= NEWCOMER_DAYS and record.active_weeks_total >= max(3, weeks / 3):
        yield f"active in {record.active_weeks_total:.0f} of {weeks:.0f} weeks since the first {terms.edit}"
    elif record.active_months >= _STEADY_MONTHS:
        yield f"active in {record.active_months} of the last 12 months"
    if record.active_days_30d >= _STEADY_DAYS:
        yield f"active on {record.active_days_30d:.0f} of the last 30 days"
    yield _last_year(record, terms)


def _reasons(record: ActivityRecord, is_at_risk: bool, terms: CommunityTerms) -> Iterator[str]:
    if record.share_last_year >= NOTABLE_SHARE:
        yield f"made {record.share_last_year:.0%} of all {terms.edit}s in the last year"
    if record.reverted_last_year >= NOTABLE_SHARE * record.edits_last_year:
        yield f"reverted: {record.reverted_last_year:,} of last year's {terms.edits(record.edits_last_year)}"
    if record.blocked:
        yield f"blocked {_days_ago(record.blocked_days)}"
    signs = list(islice((_bad_signs if is_at_risk else _good_signs)(record, terms), MAX_SIGNS))
    yield from signs or [_last_year(record, terms)]


def reasons(records: pd.DataFrame, is_at_risk: pd.Series, terms: CommunityTerms) -> list[str]:
    """Write each person's reasons: warning signs if they are at risk, and otherwise good signs."""
    rows = zip(records.itertuples(index=False), is_at_risk, strict=True)
    return ["; ".join(_reasons(record, at_risk, terms)) for record, at_risk in rows]
