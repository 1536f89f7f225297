"""Vectorizers, which turn documents into the sparse feature sets that members learn from.

The workflow's rules and files, and a saved model's folder, call a feature set a view.
"""
