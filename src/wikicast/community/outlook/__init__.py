"""The twelve-month forecast of a whole community."""
