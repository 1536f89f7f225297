"""Fetching a history from a server: file downloads, git clones and a live wiki's API."""
