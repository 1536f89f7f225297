"""Trained members become one calibrated ensemble."""
