"""Moved. This file goes once its importers have followed."""

from wikicast.tagging.cross_validation.splits import NO_LABEL, Order, Splits  # noqa: F401
