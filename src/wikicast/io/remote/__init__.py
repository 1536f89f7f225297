"""HTTP for both histories and corpora: rate limits, resumable downloads and Wikimedia's snapshots."""
