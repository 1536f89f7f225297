"""Reviewers' decisions: the SQLite file that stores them, and how they change a training corpus."""
