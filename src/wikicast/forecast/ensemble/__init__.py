"""Combine the trained base models into one weighted, calibrated ensemble."""
