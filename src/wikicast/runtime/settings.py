"""The base of every group of settings."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from wikicast.errors import WikicastError


def refuse_unknown_keys(given: Iterable[object], valid: Iterable[str]) -> None:
    """Raise for the first key that is not valid, naming the nearest one that is."""
    known = list(valid)
    for key in given:
        if key not in known:
            nearest = get_close_matches(str(key).lower(), known, n=1, cutoff=0)[0]
            raise ValueError(f"unknown key '{key}'; the nearest valid key is '{nearest}'")


def explain(error: ValidationError) -> str:
    """The first fault, as `place: problem`."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        problem = "this key is required"
    else:
        problem = f"{fault['msg'][0].lower()}{fault['msg'][1:]}, not {fault['input']!r}"
    return f"{place}: {problem}" if place else problem


def _text_encoding(name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding; give one such as utf-8 or cp1250") from None
    return name


Encoding = Annotated[
    str | None,
    AfterValidator(_text_encoding),
    Field(description="of text files, such as cp1250; null guesses, and names any guess but Unicode"),
]


class Settings(BaseModel):
    """Frozen settings. Each field's description becomes its comment in config/config.yaml."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            refuse_unknown_keys(given, cls.model_fields)
            for key, value in given.items():
                # Pydantic would read YAML's `yes` as the number 1.
                if isinstance(value, bool) and "bool" not in str(cls.model_fields[key].annotation):
                    raise ValueError(f"'{key}' cannot be {str(value).lower()}")
        return given

    @classmethod
    def checked(cls, given: Mapping[str, Any], origin: str) -> Self:
        """Settings that a user wrote in `origin`, or a one-line error."""
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            raise WikicastError(f"{origin}: {explain(error)}") from None

    def pick(self, *names: str) -> dict[str, Any]:
        """The named settings as plain values, for a rule's `params`: only these then rerun it."""
        values = self.model_dump(mode="json", include=set(names))
        return {name: values[name] for name in names}
