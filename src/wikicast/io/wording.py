"""Counts in sentences."""


def plural(amount: float, noun: str) -> str:
    """1 day, 1,200 days"""
    return f"{amount:z,.0f} {noun}{'' if round(amount) == 1 else 's'}"


def data_size(size: float) -> str:
    """640 bytes, 1.2 MB, 130 GB"""
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.{int(size < 10 * scale)}f} {unit}"
    return plural(size, "byte")
