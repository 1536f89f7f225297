"""The settings `cohorts` and `events`, which name what was tried and when."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from wikicast.history.settings import Day, Moment
from wikicast.runtime.settings import Settings


def _check_people(given: Any) -> Any:
    if not given or not isinstance(given, str | list):
        raise ValueError("give a list of names, or the path of a file with one name on each line")
    return given


def _empty_if_null(given: Any) -> Any:
    return {} if given is None else given


class CohortSettings(Settings):
    """One entry of `cohorts`: some people, and the date from which their activity is compared."""

    date: Moment = Field(description="count from here; for a one-day event, give the day after it")
    people: Annotated[list[str] | str, BeforeValidator(_check_people)] = Field(
        description="a list of names, or a file of them"
    )


CohortsByName = Annotated[dict[str, CohortSettings], BeforeValidator(_empty_if_null)]
EventsByDate = Annotated[dict[Day, str], BeforeValidator(_empty_if_null)]
