"""The top of the report: the outlook's headline, and its charts.

The outlook predicts the average of the next twelve months, and also each month. The two differ, since an
average includes bursts that no single month's median does. So each has its own chart, under its own caption.
"""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from wikicast.community.outlook.features import MONTHS
from wikicast.community.outlook.forecast import Outlook, YearAhead
from wikicast.community.periods import MEASURES
from wikicast.community.terms import CommunityTerms
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Line, line_chart
from wikicast.report.components.page import file_link, folded, paragraph, side_by_side
from wikicast.report.components.table import Column, table

# A rise or a fall is announced only if it is at least this likely.
MIN_CONFIDENCE = 0.8
SHOWN_MONTHS = 36
_PEAK_RATIO = 1.5  # to the median month
MONTH_AXIS = Axis("Month", format=lambda day: str(day)[:7])
MEASURE_NAMES = dict(zip(MEASURES, ("Editors", "Active editors", "Newcomers", "Edits"), strict=True))
_DEFINITIONS = {
    "editors": "People with at least one edit in the month.",
    "active_editors": "People with {active_edits} or more edits in the month.",
    "newcomers": "People who made their first edit.",
    "edits": "By everyone, future newcomers and returners included.",
}
_NUMBERS_COLUMNS = [Column("Period"), Column("Kind"), Column("Number", str), Column("80% range", str)]


class MonthSpan(NamedTuple):
    """A run of calendar months, both ends included."""

    first: np.datetime64
    last: np.datetime64

    def __str__(self) -> str:
        first, last = (f"{month.item():%B %Y}" for month in self)
        return f"in {first}" if first == last else f"from {first} to {last}"


def whole_months(monthly: pd.DataFrame) -> pd.DataFrame:
    """Select the months that had ended, indexed by their first day. Part of one would look like a slump."""
    ended = monthly[~monthly["partial"]]
    return ended.set_axis(ended["month"].to_numpy("datetime64[M]"))


def mean_text(mean: float) -> str:
    """Format a monthly average, with one decimal place below 100."""
    return formats.count(mean) if mean >= 100 else f"{mean:.1f}".removesuffix(".0")


def range_text(year: YearAhead) -> str:
    """Format the 80% range of a twelve-month average."""
    return f"{mean_text(year.low)} to {mean_text(year.high)}"


def _year_ahead(outlook: Outlook) -> MonthSpan:
    first = np.datetime64(outlook.cutoff[:7])
    return MonthSpan(first, first + MONTHS - 1)


def _year_behind(outlook: Outlook) -> MonthSpan:
    following = _year_ahead(outlook).first
    return MonthSpan(following - min(outlook.history_months, MONTHS), following - 1)


def outlook_direction(year: YearAhead) -> str:
    """Give a measure's verdict: "Up", "Down", "Too close to call", or why there is none.

    Less than one more person is no rise to speak of, and staying at nobody is no fall.
    """
    if year.is_mostly_zero:
        return "No verdict, since most months have none"
    if year.last is not None and year.p_growth is not None:
        if year.p_growth >= MIN_CONFIDENCE and year.value >= year.last + 1:
            return "Up"
        if round(1 - year.p_growth, 2) >= MIN_CONFIDENCE and year.value < year.last:
            return "Down"
    return "Too close to call"


def headline(outlook: Outlook, terms: CommunityTerms) -> str:
    """State the outlook for editors in one sentence, with the periods that it compares."""
    year = outlook.year["editors"]
    value = mean_text(year.value)
    editors = terms.editor if value == "1" else f"{terms.editor}s"
    comparison = (
        "with no whole month yet to compare"
        if year.last is None
        else f"against {mean_text(year.last)} {_year_behind(outlook)}"
    )
    return (
        f"{outlook_direction(year)}: about {value} {editors} a month {_year_ahead(outlook)} "
        f"(80% range {range_text(year)}), {comparison}."
    )


def yearly_peaks(outlook: Outlook, monthly: pd.DataFrame) -> pd.DataFrame:
    """Select the rows of outlook.csv for editors in the months that stand out, and did a year earlier."""
    ahead = outlook.table[outlook.table["measure"] == "editors"]
    last_year = whole_months(monthly)["editors"].tail(MONTHS).to_numpy()
    if len(last_year) < MONTHS:
        return ahead[:0]
    stands_out = ahead["value"] > max(_PEAK_RATIO * ahead["value"].median(), ahead["high"].median())
    return ahead[stands_out & (last_year > _PEAK_RATIO * np.median(last_year))]


def peak_finding(outlook: Outlook, monthly: pd.DataFrame, terms: CommunityTerms) -> str:
    """Name the coming months with a yearly peak of editors, which an average hides. Empty without one."""
    peaks = [
        f"{terms.editors(row.value)} in {pd.Timestamp(row.month):%B %Y} ({row.low:,} to {row.high:,})"
        for row in yearly_peaks(outlook, monthly).itertuples()
    ]
    if not peaks:
        return ""
    usual = outlook.table.loc[outlook.table["measure"] == "editors", "value"].median()
    return (
        f"Last year's {'peak is' if len(peaks) == 1 else 'peaks are'} expected again: about "
        f"{' and '.join(peaks)}, against {formats.count(usual)} in a usual month. The averages include this."
    )


def _month_under_way(monthly: pd.DataFrame, outlook: Outlook, measure: str) -> list[Line]:
    """Draw the count so far as a point of its own, if the cutoff falls within a month."""
    partial = monthly[monthly["partial"]]
    if partial.empty:
        return []
    last_day = pd.Timestamp(outlook.cutoff) - pd.Timedelta(seconds=1)
    name = f"{last_day:%B} so far (day {last_day.day} of {last_day.days_in_month})"
    return [Line(name, partial["month"].to_numpy("datetime64[M]"), partial[measure], colour=1)]


def _counted_rows(monthly: pd.DataFrame, measure: str) -> list[list[str]]:
    """List the counts that a chart shows, newest first."""
    shown = monthly.tail(SHOWN_MONTHS + monthly["partial"].sum())[::-1]
    return [
        [month, "counted so far" if is_partial else "counted", formats.count(count), ""]
        for month, is_partial, count in shown[["month", "partial", measure]].to_numpy()
    ]


def expected_months(name: str, rows: pd.DataFrame) -> Line:
    """Make the dashed line and the band of some rows of outlook.csv."""
    months = rows["month"].to_numpy("datetime64[M]")
    return Line(name, months, rows["value"], rows["low"], rows["high"], dashed=True, colour=0)


def average_chart(
    outlook: Outlook,
    monthly: pd.DataFrame,
    measure: str,
    terms: CommunityTerms,
    marks: Mapping[date, str] | None = None,
) -> Markup:
    """Draw the months so far, their recent average, and the expected average with its range."""
    year, past, ahead = outlook.year[measure], whole_months(monthly).tail(SHOWN_MONTHS), _year_ahead(outlook)
    value, low, high = ([level, level] for level in (year.value, year.low, year.high))
    expected = f"Expected average: {mean_text(year.value)} ({range_text(year)})"
    lines = [Line(expected, np.array(ahead), value, low, high, dashed=True, colour=0)]
    rows = [[f"{ahead.first} to {ahead.last}", "expected average", mean_text(year.value), range_text(year)]]
    if year.last is not None:
        behind = _year_behind(outlook)
        name = f"Average of the last {plural(min(outlook.history_months, MONTHS), 'month')}"
        lines.append(Line(f"{name}: {mean_text(year.last)}", np.array(behind), [year.last] * 2, colour=0))
        rows.append([f"{behind.first} to {behind.last}", "average", mean_text(year.last), ""])
    lines.append(Line("Each month", past.index, past[measure], colour=GREY))
    chance = "" if year.p_growth is None else f": the chance of growth is {formats.percent(year.p_growth)}"
    definition = _DEFINITIONS[measure].format(active_edits=outlook.active_edits)
    title = terms.translate(f"{MEASURE_NAMES[measure]} a month")
    return line_chart(
        title,
        lines + _month_under_way(monthly, outlook, measure),
        x=MONTH_AXIS,
        y=Axis(format=formats.count),
        note=terms.translate(f"{definition} {outlook_direction(year)}{chance}."),
        numbers=table(title, _NUMBERS_COLUMNS, rows + _counted_rows(monthly, measure), first=14, search=""),
        marks=marks,
    )


def fan_chart(
    outlook: Outlook,
    monthly: pd.DataFrame,
    measure: str,
    terms: CommunityTerms,
    marks: Mapping[date, str] | None = None,
) -> Markup:
    """Draw the months so far, and the median and range of each coming month, as in outlook.csv."""
    past, ahead = whole_months(monthly).tail(SHOWN_MONTHS), outlook.table[outlook.table["measure"] == measure]
    lines = [
        expected_months("Expected, with its range", ahead),
        Line("Each month", past.index, past[measure], colour=GREY),
        *_month_under_way(monthly, outlook, measure),
    ]
    rows = [
        [row.month, "expected", formats.count(row.value), f"{row.low:,} to {row.high:,}"]
        for row in ahead.itertuples()
    ]
    title = terms.translate(f"{MEASURE_NAMES[measure]}, month by month")
    return line_chart(
        title,
        lines,
        x=MONTH_AXIS,
        y=Axis(format=formats.count),
        numbers=table(
            title, _NUMBERS_COLUMNS, rows + _counted_rows(monthly, measure), first=MONTHS, search=""
        ),
        marks=marks,
    )


def outlook_blocks(
    outlook: Outlook, monthly: pd.DataFrame, terms: CommunityTerms, marks: Mapping[date, str] | None = None
) -> list[str]:
    """Build what follows the headline: what a range means, the averages, and the single months.

    The single months are folded away, unless a yearly peak is expected.
    """
    averages = {measure: average_chart(outlook, monthly, measure, terms, marks) for measure in MEASURES}
    fans = {measure: fan_chart(outlook, monthly, measure, terms, marks) for measure in MEASURES}
    about_months = paragraph(
        "A single month is harder to predict than a year's average, so its range is wider. Each line shows "
        "what is typical of that month. It has the peaks that come every year, but not the bursts that can "
        "come at any time, so it need not add up to the average above. These figures are in ",
        file_link("outlook.csv"),
        ".",
    )
    peak = peak_finding(outlook, monthly, terms)
    in_the_open = [fans.pop("editors"), fans.pop("newcomers")] if peak else []
    return [
        "An 80% range, shaded in the charts, should hold the actual figure four times in five.",
        side_by_side(averages["editors"], averages["edits"]),
        peak,
        side_by_side(*in_the_open),
        folded(
            terms.translate("The outlook for active editors and newcomers"),
            side_by_side(averages["active_editors"], averages["newcomers"]),
        ),
        folded("The outlook for each month", about_months, side_by_side(*fans.values())),
    ]
