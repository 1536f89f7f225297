"""Forecast how much a community's editors will edit next, and tag documents with several labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wikicast.communities import compare_communities
    from wikicast.forecast.estimator import Forecaster
    from wikicast.tagging.estimator import Tagger

__all__ = ["Forecaster", "Tagger", "compare_communities"]
# Imported on first use: every job loads this file, and few need pandas or scikit-learn.
_MODULES = {
    "Forecaster": "wikicast.forecast.estimator",
    "Tagger": "wikicast.tagging.estimator",
    "compare_communities": "wikicast.communities",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wikicast' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
