"""What reviewers decided: its store, and how it changes a corpus."""
