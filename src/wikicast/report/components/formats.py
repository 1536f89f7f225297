"""Number formats for reports. Each takes one number and returns its text."""

import math
from collections.abc import Callable
from typing import Any

Format = Callable[[Any], str]
MISSING = "\N{EN DASH}"


def is_missing(value: Any) -> bool:
    """Return whether a value is None, NaN or infinite."""
    return value is None or (
        not isinstance(value, str) and (value != value or value in (math.inf, -math.inf))
    )


def shown(value: Any, style: Format) -> str:
    """Format a value with `style`, or as a dash if it is missing."""
    return MISSING if is_missing(value) else style(value)


def count(value: float) -> str:
    """Format a whole number: 12,345."""
    return f"{value:z,.0f}"


def number(value: float) -> str:
    """Format to three significant digits, but keep every digit before the point: 0.0123, 1.5, 12,345."""
    return count(value) if abs(value) >= 100 else f"{value:z.3g}"


def compact(value: float) -> str:
    """Format briefly, for an axis: 0.25, 500, 12.5k, 3M."""
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= unit:
            return f"{value / unit:.4g}{suffix}"
    return f"{value:z.5g}"


def decimal(value: float, places: int = 3) -> str:
    """Format with a fixed number of decimal places: 0.620."""
    return f"{value:z,.{places}f}"


def percent(share: float, places: int = 0) -> str:
    """Format 0.62 as 62%. A share that is not quite 0 or 1 is never rounded to 0% or 100%."""
    step = 10.0 ** -(places + 2)
    if 0 < share <= step / 2:
        return f"<{step:.{places}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{places}%}"
    return f"{share:z.{places}%}"
