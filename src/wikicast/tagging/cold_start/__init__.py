"""Tagging by the names of a vocabulary, while there are few labelled documents or none."""
