"""The validation of `Forecaster`'s keywords, which are a community's settings."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from wikicast.errors import WikicastError
from wikicast.forecast.settings import ForecastSettings
from wikicast.history.ingest import IngestOptions
from wikicast.history.settings import Moment, OneOrMore, ServerAccess
from wikicast.io.remote.settings import Refresh
from wikicast.runtime.settings import SeedSettings


class FitSettings(ServerAccess, SeedSettings):
    """The seed, how servers are asked, and the defaults of `Forecaster.fit`'s arguments."""

    cutoff: Moment | None = None
    blocks: OneOrMore = []  # noqa: RUF012 (pydantic copies it)
    refresh: Refresh = None


class ForecasterSettings(NamedTuple):
    """A `Forecaster`'s validated keywords, in groups."""

    forecast: ForecastSettings
    history: IngestOptions
    fit: FitSettings

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Validate the keywords. Raises `WikicastError` for an unknown name or a bad value."""
        groups = (ForecastSettings, IngestOptions, FitSettings)
        settings = cls(
            forecast=ForecastSettings.from_keywords(keywords, "Forecaster", siblings=groups),
            history=IngestOptions.from_keywords(keywords, "Forecaster", siblings=groups),
            fit=FitSettings.from_keywords(keywords, "Forecaster", siblings=groups),
        )
        try:
            settings.forecast.check_complete()
        except ValueError as error:
            raise WikicastError(f"Forecaster: {error}") from None
        return settings
