"""Moved. This file goes once its importers have followed."""

from wikicast.tagging.models.label_tree import fit_label_tree  # noqa: F401
