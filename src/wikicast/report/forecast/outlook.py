"""Where the whole community is heading: the opening sentence, the fan charts and the outlook's own tests."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from wikicast.community.outlook.features import MONTHS
from wikicast.community.outlook.forecast import Outlook, OutlookBacktest, YearAhead
from wikicast.community.periods import ACTIVE_EDITS, MEASURES
from wikicast.community.terms import Terms
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Line, line_chart
from wikicast.report.components.page import folded
from wikicast.report.components.table import Column, table

# The chance, either way, from which a direction is called.
CALLED = 0.8
SHOWN_MONTHS = 36
MONTH_AXIS = Axis("Month", format=lambda day: str(day)[:7])
_NAMES = dict(zip(MEASURES, ("Editors", "Active editors", "Newcomers", "Edits"), strict=True))
_MEANINGS = {
    "editors": "People with at least one edit in the month.",
    "active_editors": f"People with {ACTIVE_EDITS} or more edits in the month.",
    "newcomers": "People who made their first edit.",
    "edits": "By everyone, future newcomers and returners included.",
}


def whole_months(monthly: pd.DataFrame) -> pd.DataFrame:
    """The months that had ended, by their first day. A split month would look like a slump."""
    ended = monthly[~monthly["partial"]]
    return ended.set_axis(ended["month"].to_numpy("datetime64[M]"))


def mean_text(mean: float) -> str:
    return formats.count(mean) if mean >= 100 else f"{mean:.1f}".removesuffix(".0")


def _direction(year: YearAhead) -> str:
    """Less than one more person is no rise to speak of, and staying at nobody is no fall."""
    if year.last is not None and year.p_growth is not None:
        if year.p_growth >= CALLED and year.value >= year.last + 1:
            return "Up"
        if round(1 - year.p_growth, 2) >= CALLED and year.value < year.last:
            return "Down"
    return "Too close to call"


def _range(year: YearAhead) -> str:
    return f"{mean_text(year.low)} to {mean_text(year.high)}"


def _against(outlook: Outlook, year: YearAhead) -> str:
    if year.last is None:
        return "with no whole month yet to compare"
    months = outlook.history_months
    span = f"the last {MONTHS}" if months >= MONTHS else f"the {plural(months, 'month')} so far"
    return f"against {mean_text(year.last)} in {span}"


def headline(outlook: Outlook, words: Terms) -> str:
    year = outlook.year["editors"]
    value = mean_text(year.value)
    return (
        f"{_direction(year)}: about {value} {words.editor}{'s' * (value != '1')} a month "
        f"in the next {MONTHS} months (80% range {_range(year)}), {_against(outlook, year)}."
    )


def _fan_chart(outlook: Outlook, past: pd.DataFrame, measure: str, words: Terms) -> Markup:
    ahead, year = outlook.table[outlook.table["measure"] == measure], outlook.year[measure]
    # The fan opens from the last month that is known.
    months = np.r_[past.index[-1:], ahead["month"].to_numpy("datetime64[M]")]
    value, low, high = (np.r_[past[measure].tail(1), ahead[end]] for end in ("value", "low", "high"))
    note = (
        f"{_MEANINGS[measure]} Next {MONTHS} months: about {mean_text(year.value)} a month ({_range(year)}), "
    )
    note += _against(outlook, year)
    note += "." if year.p_growth is None else f"; the chance of growth is {formats.percent(year.p_growth)}."
    return line_chart(
        words.translate(f"{_NAMES[measure]} a month"),
        [
            Line("So far", past.index, past[measure], colour=0),
            Line("Outlook, with its 80% range", months, value, low, high, dashed=True, colour=0),
        ],
        x=MONTH_AXIS,
        y=Axis(format=formats.count),
        note=words.translate(note),
    )


def fan_charts(outlook: Outlook, monthly: pd.DataFrame, words: Terms) -> list[Markup]:
    """For each of the MEASURES. The first is the headline's."""
    past = whole_months(monthly).tail(SHOWN_MONTHS)
    return [_fan_chart(outlook, past, measure, words) for measure in MEASURES]


def _tests_table(title: str, tests: list[OutlookBacktest], words: Terms) -> Markup:
    titles = ("It said", "80% range", "There were", "Within the range", "Months within their own range")
    rows = [
        [
            test.cutoff[:10],
            mean_text(test.value),
            _range(test),
            mean_text(test.actual),
            "yes" if test.low <= test.actual <= test.high else "no",
            f"{test.months_in_band} of {MONTHS}",
        ]
        for test in tests
    ]
    return table(words.translate(title), [Column("As of"), *(Column(title, str) for title in titles)], rows)


def outlook_tests(outlook: Outlook, words: Terms) -> list[str]:
    if not outlook.backtests:
        return [
            words.translate(
                "The outlook could not be tested on this community: that takes more than a year of history. "
                "Its ranges rest mostly on how other young communities fared."
            )
        ]
    first, *others = (
        _tests_table(
            f"{_NAMES[measure]} a month, over the {MONTHS} months that followed",
            [test for test in outlook.backtests if test.measure == measure],
            words,
        )
        for measure in MEASURES
    )
    return [
        "The outlook was also made as of earlier dates, from the history up to each. "
        "About one result in five should fall outside an 80% range.",
        first,
        folded(words.translate("The same for active editors, newcomers and edits"), *others),
    ]
