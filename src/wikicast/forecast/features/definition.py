"""The names, order and families of the features. `kernels.py` computes them.

PUBLISHED are the 19 families of Herring (2011), and ADDED those that only `blend` uses. A sample describes an
editor at an end date, and "the last X days" is [end - X days, end).
"""

from typing import NamedTuple

WINDOWS = (1, 4, 7, 14, 28, 56, 112, 153, 365, 730, 1460, 3650)
HALF_LIVES = (1, 2, 4, 8, 16, 32, 40, 50, 64, 80, 90, 110, 120, 128, 256, 512, 1024)
RANKS = (1, 2, 3, 4, 5, 8, 10, 13, 16, 20, 25, 28, *(2**power for power in range(5, 19)))
SERIES_LAGS = tuple(range(0, 15 * 30, 30))
LONG_DAYS, SHORT_DAYS = 153, 28
# Stands for "never" in a number of days.
NEVER_DAYS = 100_000

PERIOD_DAYS = (1, 7, 30)
PERIOD_WINDOWS = (14, 30, 90, 180, 365, 730)
PERIOD_HALF_LIVES = (8, 32, 128, 512)
ACTIVE_DAY_RANKS = (2, 3, 5, 10)


class FeatureFamily(NamedTuple):
    """A group of related feature columns, with the description that the manual shows."""

    name: str
    meaning: str
    columns: tuple[str, ...]
    source: str | None = None  # the optional column of the edit table that it comes from


def _each(pattern: str, values: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(pattern.format(value) for value in values)


def _count_columns(what: str) -> tuple[str, ...]:
    return tuple(f"{what}_{how}" for how in ("share", "total", "per_day", f"{LONG_DAYS}d", f"{SHORT_DAYS}d"))


def _commas(values: tuple[int, ...]) -> str:
    return ", ".join(map(str, values))


def _periods(unit: str) -> tuple[str, ...]:
    return (
        *_each(f"active_{unit}_{{}}d", PERIOD_WINDOWS),
        f"active_{unit}_total",
        *_each(f"active_{unit}_decayed_{{}}d", PERIOD_HALF_LIVES),
        *_each(f"log_edits_by_{unit}_decayed_{{}}d", PERIOD_HALF_LIVES),
    )


_COUNT_MEANING = (
    f"as a share of all edits, in total, per day of age, and in the last {LONG_DAYS} and {SHORT_DAYS} days"
)

PUBLISHED = (
    FeatureFamily("age", "days since the first edit, and its log", ("age_days", "log_age_days")),
    FeatureFamily(
        "edit rate",
        f"edits per day in the last {_commas(WINDOWS)} days, and the log of each count",
        (*_each("edits_per_day_{}d", WINDOWS), *_each("log_edits_{}d", WINDOWS)),
    ),
    FeatureFamily(
        "edit rate since joining",
        "the same rates, over the editor's age where that is shorter than the window",
        _each("edits_per_day_present_{}d", WINDOWS),
    ),
    FeatureFamily(
        "decayed edits",
        f"edits weighted by half-lives of {_commas(HALF_LIVES)} days",
        _each("decayed_edits_{}d", HALF_LIVES),
    ),
    FeatureFamily(
        "decayed edits since joining",
        "the same, divided by the share of the decay curve that falls after the first edit",
        _each("decayed_edits_present_{}d", HALF_LIVES),
    ),
    FeatureFamily(
        "recency",
        f"days since the Xth latest edit, for X = {_commas(RANKS[:13])} and on by doubling to {RANKS[-1]}",
        _each("days_since_edit_{}", RANKS),
    ),
    FeatureFamily(
        "time series",
        f"edits in {LONG_DAYS}-day windows that end 0, 30, ... {SERIES_LAGS[-1]} days ago",
        _each("edits_153d_ending_{}d_ago", SERIES_LAGS),
    ),
    FeatureFamily("mean edit time", "how many days ago the average edit was made", ("mean_days_ago",)),
    FeatureFamily("spread of edit times", "their standard deviation, in days", ("spread_days",)),
    FeatureFamily("sigma edit time", "the mean edit time in standard deviations", ("mean_sigmas_ago",)),
    FeatureFamily(
        "distinct pages", f"different pages edited, {_COUNT_MEANING}", _count_columns("pages"), "page"
    ),
    FeatureFamily(
        "namespaces",
        "edits in each of namespaces 0 to 5, in the same five ways",
        tuple(column for number in range(6) for column in _count_columns(f"namespace_{number}")),
        "namespace",
    ),
    FeatureFamily(
        "new pages", "edits that created a page, in the same five ways", _count_columns("new"), "is_new"
    ),
    FeatureFamily(
        "minor edits", "edits marked minor, in the same five ways", _count_columns("minor"), "is_minor"
    ),
    FeatureFamily(
        "comments",
        "edits with a summary, in the same five ways, and the mean length of those summaries",
        (*_count_columns("comment"), "mean_comment_length"),
        "comment_length",
    ),
    FeatureFamily(
        "automatic comments",
        "summaries written by software, in the same five ways",
        _count_columns("auto"),
        "is_auto",
    ),
    FeatureFamily("blocked", "whether a block stood at the end date", ("blocked",)),
    FeatureFamily("days blocked", "days since that block began", ("blocked_days",)),
    FeatureFamily("edits while blocked", "edits since that block began", ("edits_since_block",)),
)

ADDED = (
    FeatureFamily(
        "active days",
        f"days with an edit in the last {_commas(PERIOD_WINDOWS)} days and in total; the same days, and the "
        f"log of their edits, weighted by half-lives of {_commas(PERIOD_HALF_LIVES)} days",
        _periods("days"),
    ),
    FeatureFamily(
        "active weeks", "the same for 7-day periods, counted back from the end date", _periods("weeks")
    ),
    FeatureFamily("active months", "the same for 30-day periods", _periods("months")),
    FeatureFamily(
        "gaps",
        f"days since the Xth latest active day, for X = {_commas(ACTIVE_DAY_RANKS)}; the days from the first "
        "edit to the last; the mean and the longest gap between active days",
        (
            *_each("days_since_active_day_{}", ACTIVE_DAY_RANKS),
            "span_days",
            "mean_gap_days",
            "longest_gap_days",
        ),
    ),
)

FAMILIES = PUBLISHED + ADDED
COLUMNS = tuple(column for family in FAMILIES for column in family.columns)
PUBLISHED_COUNT = sum(len(family.columns) for family in PUBLISHED)
POSITION = {column: position for position, column in enumerate(COLUMNS)}
