"""Counts in sentences."""


def plural(amount: float, noun: str) -> str:
    """1 day, 1,200 days"""
    return f"{amount:z,.0f} {noun}{'' if round(amount) == 1 else 's'}"
