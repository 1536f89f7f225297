"""Histories that are fetched: downloads and a live wiki's API."""
