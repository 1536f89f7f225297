"""Evaluation of a tagger: scores, baselines, acceptance thresholds, and training labels to check."""
