"""Moved. This file goes once its importers have followed."""

from wikicast.tagging.models.base import LearningTask

Task = LearningTask
