"""Moved. This file goes once its importers have followed."""

from wikicast.tagging.ensemble.combine import Combination, OuterFold  # noqa: F401

Trial = OuterFold
