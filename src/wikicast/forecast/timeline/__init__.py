"""The cutoff, and all that a forecast may know before it."""
