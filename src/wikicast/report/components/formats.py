"""Numbers as a reader wants them. Each function takes one number and gives its text."""

import math
from collections.abc import Callable
from typing import Any

Format = Callable[[Any], str]
MISSING = "\N{EN DASH}"


def is_missing(value: Any) -> bool:
    return value is None or (
        not isinstance(value, str) and (value != value or value in (math.inf, -math.inf))
    )


def shown(value: Any, style: Format) -> str:
    return MISSING if is_missing(value) else style(value)


def count(value: float) -> str:
    """12,345"""
    return f"{value:z,.0f}"


def number(value: float) -> str:
    """Three significant digits, but every digit before the point: 0.0123, 1.5, 12,345."""
    return count(value) if abs(value) >= 100 else f"{value:z.3g}"


def compact(value: float) -> str:
    """For axes: 0.25, 500, 12.5k, 3M."""
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= unit:
            return f"{value / unit:.4g}{suffix}"
    return f"{value:z.5g}"


def decimal(value: float, places: int = 3) -> str:
    """0.620"""
    return f"{value:z,.{places}f}"


def percent(share: float, places: int = 0) -> str:
    """0.62 is 62%. What is not quite none or all is never rounded to it."""
    step = 10.0 ** -(places + 2)
    if 0 < share <= step / 2:
        return f"<{step:.{places}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{places}%}"
    return f"{share:z.{places}%}"
