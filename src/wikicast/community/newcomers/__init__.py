"""Whom to welcome: the latest arrivals, their chance of coming back, and what went with staying."""
