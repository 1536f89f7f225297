"""Evaluate a forecast: backtests, baselines, metrics and feature importance."""
