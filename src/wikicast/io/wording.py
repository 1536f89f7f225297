"""Formatting of counts and sizes for messages."""


def plural(amount: float, noun: str) -> str:
    """Format a rounded count with its noun, as `1 day` or `1,200 days`."""
    return f"{amount:z,.0f} {noun}{'' if round(amount) == 1 else 's'}"


def data_size(size: float) -> str:
    """Format a number of bytes in decimal units, as `640 bytes`, `1.2 MB` or `130 GB`."""
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.{int(size < 10 * scale)}f} {unit}"
    return plural(size, "byte")
