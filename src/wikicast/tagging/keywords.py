"""Validate the keywords of `Tagger` against the same settings as the config's."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, Self, TypeVar, cast

from pydantic import model_validator

from wikicast.corpus.settings import LabelFilterSettings, PrepareSettings
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.runtime.settings import SeedSettings, refuse_unknown_keys
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.settings import TaggingSettings

Initializer = TypeVar("Initializer", bound=Callable[..., None])


class TaggerKeywords(TaggingSettings, PrepareSettings, LabelFilterSettings, SeedSettings):
    """The keywords of `Tagger`, except `model`. A test keeps its signature equal to these fields."""

    vocabulary: Any = None  # a path, or the concepts of a loaded model
    label_names: Any = None  # the same, or a mapping
    simulated: bool = False

    @model_validator(mode="after")
    def _check_one_source_of_names(self) -> Self:
        if self.vocabulary and self.label_names:
            raise ValueError("give 'vocabulary' or 'label_names', not both")
        return self

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Validate some or all of the keywords."""
        return cls.from_keywords(keywords, "Tagger")

    @staticmethod
    def check_names(names: Iterable[str]) -> None:
        """Raise an error that suggests the nearest keyword, if a name is not one."""
        try:
            refuse_unknown_keys(names, DEFAULTS)
        except ValueError as error:
            raise WikicastError(f"Tagger: {error}") from None


# The two settings left out are about files: a caller holds out test documents, and each row has its own id.
DEFAULTS = TaggerKeywords().model_dump(exclude={"test_share", "repeated_rows"})
# The keywords that apply to a fitted model at once.
FILTER_KEYWORDS = ("vocabulary", *LabelFilterSettings.model_fields)


def saved_keywords(model: TaggingModel) -> dict[str, Any]:
    """Return the keywords that a saved model was trained with. One of format 1 records only a few."""
    metadata, vocabulary = model.metadata, model.vocabulary
    concepts = vocabulary.concepts or None
    return {
        "method": metadata.method,
        "aim": metadata.aim,
        "simulated": metadata.simulated,
        "vocabulary": concepts if vocabulary.closed else None,
        "label_names": None if vocabulary.closed else concepts,
        **dict(vocabulary.settings),
        **metadata.settings,
    }


def defaults_from_saved_model(init: Initializer) -> Initializer:
    """Wrap `Tagger.__init__`: load the `model` first, and use its settings for the keywords not given.

    `__init__` itself cannot tell a keyword that was left out from one that was given its default value.
    """

    @wraps(init)
    def initialize(self: Any, model: StrPath | None = None, **keywords: Any) -> None:
        TaggerKeywords.check_names(keywords)
        init(self, model, **self._load_model(model) | keywords)

    return cast(Initializer, initialize)
