"""Moved. This file goes once its importers have followed."""

from wikicast.tagging.cross_validation.holdout import MIN_GROUPS

FEWEST_GROUPS = MIN_GROUPS
