"""The base class of every group of settings, and the validation of what users give."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from wikicast.errors import WikicastError

# What scikit-learn, statsforecast and pandas call some of our settings.
_SYNONYMS = {
    "random_state": "seed",
    "n_estimators": "trees",
    "cv": "folds",
    "n_splits": "folds",
    "h": "horizon_days",
    "n_windows": "backtests",
    "sep": "label_separator",
    "time": "timestamp",
    "date": "timestamp",
}
_MIN_SIMILARITY = 0.75  # difflib's ratio for a four-letter word with one letter wrong
_MAX_KEYS_LISTED = 12


def _nearest_key(key: str, valid: list[str]) -> str | None:
    """Find the key that was plausibly meant: a synonym, a near spelling, or one with a word more or less."""
    key = key.lower().replace("-", "_")
    if _SYNONYMS.get(key) in valid:
        return _SYNONYMS[key]
    if similar := get_close_matches(key, valid, n=1, cutoff=_MIN_SIMILARITY):
        return similar[0]
    related = [name for name in valid if key in name.split("_") or name in key.split("_")]
    return related[0] if len(related) == 1 else None


def refuse_unknown_keys(given: Iterable[object], valid: Iterable[str]) -> None:
    """Raise `ValueError` for the first key that is not valid, and suggest one if any is plausible."""
    known = list(valid)
    for key in given:
        if key in known:
            continue
        if nearest := _nearest_key(str(key), known):
            raise ValueError(f"unknown key '{key}'; the nearest valid key is '{nearest}'")
        if len(known) <= _MAX_KEYS_LISTED:
            raise ValueError(f"unknown key '{key}'; the valid keys are {', '.join(known)}")
        raise ValueError(f"unknown key '{key}'; the manual's reference lists the valid keys")


def _first_error(error: ValidationError) -> str:
    """Describe the first of Pydantic's errors, as `place: problem`."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        problem = "this key is required"
    else:
        problem = f"{fault['msg'][0].lower()}{fault['msg'][1:]}, not {fault['input']!r}"
    return f"{place}: {problem}" if place else problem


def plain_value(value: Any) -> Any:
    """Convert a Python argument to what YAML would give: paths to text, arrays and tuples to lists."""
    if isinstance(value, dict):
        return {key: plain_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain_value(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain_value, value), key=str)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _text_encoding(name: str | None) -> str | None:
    if name and name.lower().replace("_", "-") in ("marc-8", "marc8"):
        return "marc-8"  # for MARC records only; Python has no codec for it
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
    """An immutable group of settings. Each field's description becomes its comment in config/config.yaml."""

    # A job imports many groups and validates few, so each builds its validator on first use.
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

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
        """Validate what a user wrote. A fault raises a one-line `WikicastError` that starts with `origin`."""
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            raise WikicastError(f"{origin}: {_first_error(error)}") from None

    @classmethod
    def from_keywords(
        cls, keywords: Mapping[str, Any], origin: str, *, siblings: Iterable[type["Settings"]] = ()
    ) -> Self:
        """Validate the keyword arguments of a Python call, which may hold paths, tuples and NumPy values.

        Parameters
        ----------
        keywords : mapping
            The arguments, by name.
        origin : str
            What the user called, such as "Forecaster". An error message starts with it.
        siblings : iterable of Settings classes
            The other groups whose settings the same call takes. Their keys are skipped here, and are
            candidates when a misspelt key is reported.
        """
        groups: list[type[Settings]] = [cls, *siblings]
        valid = dict.fromkeys(name for group in groups for name in group.model_fields)
        try:
            refuse_unknown_keys(keywords, valid)
        except ValueError as error:
            raise WikicastError(f"{origin}: {error}") from None
        own = {name: plain_value(value) for name, value in keywords.items() if name in cls.model_fields}
        return cls.checked(own, origin)

    def pick(self, *names: str) -> dict[str, Any]:
        """Return the named settings as JSON values, for the `params` of a rule that depends on only these."""
        values = self.model_dump(mode="json", include=set(names))
        return {name: values[name] for name in names}


class SeedSettings(Settings):
    """The random seed, which the config and both estimators take."""

    seed: int = Field(0, ge=0, lt=2**31, description="decides every random choice")
