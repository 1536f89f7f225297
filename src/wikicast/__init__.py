"""Forecast how much editors will edit, and tag documents."""

from importlib import import_module
from typing import Any

# Imported on first use: every job loads this file, and few need pandas or scikit-learn.
_HOMES = {"Forecaster": "wikicast.forecast.api", "Tagger": "wikicast.tagging.estimator"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wikicast' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
