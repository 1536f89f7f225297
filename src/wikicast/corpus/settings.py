"""The settings of a corpus: where its files are, how to read them, and which labels may be given."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from wikicast.corpus.shards import MAX_SHARDS
from wikicast.io.remote.addresses import wiki_of
from wikicast.io.remote.settings import MirrorAccess, Refresh, check_wiki_names
from wikicast.runtime.settings import Encoding, Settings

Format = Literal[
    "jsonl", "table", "annif", "fasttext", "libsvm", "arff", "mediawiki", "marc", "dublin_core", "full_texts"
]
RepeatedRows = Literal["merge", "last"]
MIN_DECISIONS = 50  # that the whole ensemble trains on, in a corpus without `train`
SUBJECT_FIELDS = ("600", "610", "611", "630", "647", "648", "650", "651")


def _as_list(given: Any) -> Any:
    items = [given] if isinstance(given, str | int | Path) else [] if given is None else given
    return [str(own) if isinstance(own, Path) else own for own in items] if isinstance(items, list) else items


_ONE_OR_MORE = BeforeValidator(_as_list)
Texts = Annotated[tuple[str, ...], _ONE_OR_MORE]


class ReadSettings(Settings):
    """How to read a file of documents."""

    format: Format | None = Field(
        None,
        description="the file's format, if its ending does not show it; default: detected from its content",
    )
    encoding: Encoding = None
    id_column: str | None = Field(None, description="default: id; without one, documents are numbered")
    text_columns: Texts = Field(
        (), description="the columns of the text, joined in this order; default: title, abstract, text"
    )
    label_columns: Texts = Field((), description="columns that list labels; default: labels")
    flag_columns: Texts = Field((), description="columns that are a label each, and hold 1 or 0")
    label_separator: str | None = Field(
        None, min_length=1, description="what separates the labels in a cell, or none; default: detected"
    )
    namespaces: Annotated[tuple[int, ...], _ONE_OR_MORE] = Field(
        (0,), min_length=1, description="the namespaces to read from a wiki's dump"
    )
    arff_labels: str | None = Field(
        None, description="Mulan's XML list of labels; default: the one beside the ARFF file"
    )
    marc_text: Texts = Field(
        ("245abnp", "520ab", "505at"),
        min_length=1,
        description="MARC fields of the text, with their subfields",
    )
    marc_subjects: Texts = Field(SUBJECT_FIELDS, min_length=1, description="MARC fields that hold the labels")
    marc_source: str | None = Field(
        None, min_length=1, description="only subjects with this $2, such as gnd or lcsh; new ones get it too"
    )

    @field_validator("marc_text", "marc_subjects")
    @classmethod
    def _as_marc_fields(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        listed = (own for item in given for own in item.split(","))
        fields = tuple(re.sub(r"[\s$]", "", own) for own in listed)
        for own in fields:
            if not re.fullmatch(r"(?!00)\d{3}[a-z\d]*", own):
                raise ValueError(
                    f"'{own}' is no data field; write one as 650 or 245ab, or in quotes as '072'"
                )
        return fields


class PrepareSettings(Settings):
    """How the documents that were read become a training set."""

    exact_labels: bool = Field(False, description="keep labels apart that differ only in letter case")
    keep_unlabelled: bool = Field(False, description="an empty list of labels means none apply, not unknown")
    repeated_rows: RepeatedRows | None = Field(
        None,
        description="for rows with the same id and text but other labels: merge, or last; default: detected",
    )
    time_ordered: bool = Field(False, description="the documents are listed oldest first")
    test_share: float = Field(
        0, ge=0, le=0.9, description="without predict: hold out this share of train, to tag and score"
    )


class LabelFilterSettings(Settings):
    """Which labels a model may give, and the language of their names. A change retrains nothing."""

    language: str | None = Field(
        None, description="the language of the labels' names, such as de; default: English"
    )
    exclude: Texts = Field((), description="labels that are never given: a list, or a file with one a line")
    exclude_type: Texts = Field((), description="types of concept that are never given, such as ex:Place")
    exclude_collection: Texts = Field(
        (), description="collections or concept schemes whose concepts are never given"
    )

    @field_validator("language")
    @classmethod
    def _as_a_tag(cls, given: str | None) -> str | None:
        tag = given and given.lower().replace("_", "-")
        if tag and not re.fullmatch(r"[a-z]{2,3}(-[a-z\d]+)*", tag):
            raise ValueError(f"'{given}' is not a language's code; give one such as de or pt-BR")
        return tag

    @model_validator(mode="before")
    @classmethod
    def _norwegian(cls, given: Any) -> Any:
        """Restore the language code `no`, which YAML reads as false."""
        return (
            given | {"language": "no"}
            if isinstance(given, dict) and given.get("language") is False
            else given
        )

    def filter_settings(self) -> dict[str, Any]:
        """Return the LabelFilterSettings as plain values."""
        return self.pick(*LabelFilterSettings.model_fields)


class CorpusSettings(MirrorAccess, LabelFilterSettings, PrepareSettings, ReadSettings):
    """All settings of one entry under `corpora` in the config."""

    train: Texts = Field(
        (),
        description="labelled documents or a dump: a file, glob, folder, wikimedia:NAME or a list",
    )
    refresh: Refresh = Field(None, description="any new value, such as today's date, fetches a newer export")
    predict: str | None = Field(
        None,
        description="a file or folder to tag, scored too if labelled; default: train's unlabelled documents",
    )
    vocabulary: str | None = Field(
        None, description="SKOS or a table; only its live concepts are given; enough without train"
    )
    label_names: str | None = Field(
        None, description="in place of a vocabulary: a table of each label and its name"
    )
    feedback: str | None = Field(None, description="the decisions that `wikicast serve --feedback` collected")
    first_id: int = Field(
        1, ge=0, description="the number of the first document in predict, if it has no ids"
    )
    shards: int | None = Field(
        None,
        ge=1,
        le=MAX_SHARDS,
        description="how many jobs share the counting and the tagging; no result changes; default: by size",
    )
    baseline: bool = Field(True, description="score a tuned SVM too, or with many labels a label tree")
    simulated: bool = Field(False, description="mark every result as coming from simulated data")

    @model_validator(mode="after")
    def _one_thing_to_tag(self) -> Self:
        if not self.train and not self.vocabulary:
            raise ValueError("'train' is missing; give labelled documents, or a 'vocabulary' to start from")
        if not self.train and self.test_share:
            raise ValueError("'test_share' holds out a part of 'train'; give that too")
        if self.predict and self.test_share:
            raise ValueError("give 'predict' or 'test_share', not both")
        if self.vocabulary and self.label_names:
            raise ValueError("give 'vocabulary' or 'label_names', not both")
        return self

    @model_validator(mode="after")
    def _names_a_wiki_to_learn_from(self) -> Self:
        check_wiki_names(self.train)
        if self.predict and wiki_of(self.predict) is not None:
            raise ValueError(
                "a wiki's name goes under 'train' alone; its pages without a category are tagged"
            )
        return self

    def reading(self) -> dict[str, Any]:
        """Return the ReadSettings as plain values."""
        return self.pick(*ReadSettings.model_fields)

    def kept_by_model(self) -> dict[str, Any]:
        """Return the ReadSettings that a saved model keeps. An encoding would garble a later UTF-8 file."""
        return self.pick(
            *(name for name in ReadSettings.model_fields if name not in ("encoding", "arff_labels"))
        )

    def preparing(self) -> dict[str, Any]:
        """Return the PrepareSettings as plain values. `time_ordered` matters here only with `test_share`."""
        return self.pick(*PrepareSettings.model_fields) | ({} if self.test_share else {"time_ordered": False})


def exclusion_file(settings: LabelFilterSettings) -> str | None:
    """Return the file that `exclude` names, or None if it is itself the list of labels."""
    only = settings.exclude[0] if len(settings.exclude) == 1 else ""
    is_file = "://" not in only and re.search(
        r"\.(txt|csv|tsv|xlsx|ods|jsonl?|list|key)$", only, re.IGNORECASE
    )
    return only if is_file else None


def mulan_labels(path: str | Path, settings: ReadSettings) -> list[Path]:
    """Find the XML list of labels for an ARFF file, if any: bibtex.xml for bibtex-train.arff."""
    if settings.arff_labels:
        return [Path(settings.arff_labels)]
    stem, arff, _ = Path(path).name.replace(".ARFF", ".arff").partition(".arff")
    names = [stem, re.sub(r"[-_.](train|test|tra|tst)\w*$", "", stem, flags=re.IGNORECASE)] if arff else []
    return [file for name in names if (file := Path(path).with_name(f"{name}.xml")).is_file()][:1]
