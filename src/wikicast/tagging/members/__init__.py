"""Moved. This file goes once its importers have followed."""
