"""Moved. This file goes once its importers have followed."""

from wikicast.tagging.models.member import OutOfFoldPredictions  # noqa: F401
