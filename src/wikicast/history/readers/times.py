"""Parsing dates and times as people and programs write them, to microseconds since 1970 in UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from wikicast.history.settings import DateOrder

SECOND = 1_000_000
MICROSECONDS_A_DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SPREADSHEET_EPOCH_DAYS = 25_569

_NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?")
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])\.?")
_YEAR_FIRST = re.compile(r"^(\d{4})[./年-] ?(\d\d?)[./月-] ?(\d\d?)(?!\d)[.日]?")
_DOTTED_CLOCK = re.compile(r"(?<= )(\d\d?)[.h](\d\d)(?:\.(\d\d))?$")
# Abbreviations with one meaning. CST and IST have several.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "UT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2}
_ZONE_HOURS |= {"EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7}
_ZONE_HOURS |= {"MDT": -6, "PST": -8, "PDT": -7}

# Tells the order of day and month, which may take a pass over a whole file.
FindOrder = Callable[[], DateOrder | None]


class AmbiguousTimeError(ValueError):
    """A time cannot be read without more information. The message gives the cause and the remedy."""


_AMBIGUOUS = (
    "is ambiguous, as no date in the file shows which is the day and which the month; "
    "set `date_order: dmy` (day first) or `date_order: mdy` (month first)"
)
_ODD_ZONE = "is not a whole date or time, as its time zone is unknown or impossible; write that like +01:00"


def microseconds(moment: datetime) -> int:
    """Convert a time to microseconds since 1970. One without a zone is UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // _MICROSECOND


def unix_seconds(moment: datetime | str) -> int:
    """Convert a time, or its ISO 8601 text, to whole seconds since 1970. One without a zone is UTC."""
    return microseconds(datetime.fromisoformat(moment) if isinstance(moment, str) else moment) // SECOND


def moment_of(time: int) -> datetime:
    """Convert microseconds since 1970 to a time in UTC."""
    return EPOCH + timedelta(microseconds=time)


def iso(time: int) -> str:
    """Format microseconds since 1970 in ISO 8601."""
    return moment_of(time).isoformat().replace("+00:00", "Z")


def iso_times(texts: pa.Array) -> pa.Array | None:
    """Parse a whole column of ISO 8601 at once. Return None if any value is written another way."""
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            texts[:100].cast(pa.timestamp("us", zone))  # failing is slow, so a few go first
            return texts.cast(pa.timestamp("us", zone)).cast(pa.int64())
    return None


def infer_date_order(texts: Iterable[str | None]) -> DateOrder | None:
    """Infer the order of day and month from the first unambiguous date, such as 31/01/2024."""
    for text in texts:
        if text and (date := _NUMERIC_DATE.search(text)):
            first, second = int(date[1]), int(date[3])
            may_start_with_year = date[2] == "-" and len(date[4]) == 2
            if max(first, second) > 12 and not may_start_with_year:
                return "dmy" if first > 12 else "mdy"
    return None


def _from_number(whole: str, fraction: str) -> int:
    """Parse a compact date, a spreadsheet's day number or a Unix time, by its number of digits."""
    digits = len(whole)
    if digits in (8, 12, 14) and whole.startswith(("19", "20")):
        return microseconds(datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}"))
    if digits == 5:
        return round((float(f"{whole}.{fraction}") - _SPREADSHEET_EPOCH_DAYS) * 86_400) * SECOND
    if digits not in (9, 10, 12, 13, 15, 16, 18, 19):
        raise ValueError(whole)
    return int((whole + fraction).ljust(16, "0")[: 15 + (digits % 3)])


def _year_first(date: re.Match[str], order: FindOrder) -> str:
    """Rewrite a date such as 01/02/2024 in ISO 8601."""
    first, second, last = int(date[1]), int(date[3]), int(date[4])
    short = len(date[4]) == 2
    chosen = order() or ("dmy" if first == second and not short else None)
    if chosen is None:
        raise AmbiguousTimeError(_AMBIGUOUS)
    year, month, day = {
        "dmy": (last, second, first),
        "mdy": (last, first, second),
        "ymd": (first, second, last),
    }[chosen]
    if year < 100:
        year += 1900 if year >= 70 else 2000
    return datetime(year, month, day).date().isoformat()


def _zone(name: str | None, offset: int | None) -> int:
    if offset is None and name and name not in _ZONE_HOURS:
        raise AmbiguousTimeError(_ODD_ZONE)
    return offset if offset is not None else _ZONE_HOURS[name or "UTC"] * 3600


def _from_words(text: str) -> datetime:
    """Parse a time with a month's or a zone's name in it."""
    from dateutil import parser

    # The parser reads GMT+2 as POSIX does, two hours west; people mean east.
    text = re.sub(r"\(?(?:GMT|UTC) ?([+-][\d:]+)\)?( \(.*\))?", r"\1", text).replace("(UTC)", "UTC")
    zone = re.search(r":\d\d(?:\.\d+)?(?: \d{4})? ?[+-](\d+):?\d\d(?: \d{4})?$", text)
    if zone and int(zone[1]) > 23:
        raise AmbiguousTimeError(_ODD_ZONE)
    # It also fills gaps from a default: two defaults give one answer only if the date is whole.
    first, second = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    if first != second:
        raise ValueError(text)
    return first


def parse_time(text: str, order: FindOrder = lambda: None) -> int:
    """Parse one time to microseconds, or raise ValueError. `order` is called for dates like 01/02/2024."""
    if number := _NUMBER.fullmatch(text):
        return _from_number(number[1], number[2] or "")
    with suppress(ValueError):
        if text[4:5] == "-" or text[8:9] == "T":
            return microseconds(datetime.fromisoformat(text))
    text = " ".join(text.split())
    if date := _YEAR_FIRST.match(text):
        day = datetime(*map(int, date.groups())).date().isoformat()  # type: ignore[arg-type]
    elif date := _NUMERIC_DATE.search(text):
        day = _year_first(date, order)
    elif not re.search(r"[^\W\d]{3}", text):
        raise ValueError(text)
    if date:
        text = f"{day} {text.replace(date[0], '', 1).strip(' ,T')}".strip()
        text = _DOTTED_CLOCK.sub(lambda clock: ":".join(filter(None, clock.groups())), text)
        with suppress(ValueError):
            return microseconds(datetime.fromisoformat(text))
    try:
        return microseconds(_from_words(text))
    except OverflowError:
        raise ValueError(text) from None
