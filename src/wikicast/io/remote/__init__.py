"""Fetching that both halves use: manners, resumable transfers, and Wikimedia's snapshots."""
