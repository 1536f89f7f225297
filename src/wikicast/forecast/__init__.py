"""Forecast each editor's edits: samples, a training matrix, base models, their weights, and scores.

`pipeline.py` calls the stages in order, and `estimator.py` has the public class.
"""
