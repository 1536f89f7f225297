"""Choose which of a record's fields are its id, its text and its labels."""

from collections.abc import Sequence
from typing import NamedTuple

from wikicast.corpus.readers.exports import (
    dublin_core_text,
    exported_labels,
    named_in_any_language,
    without_language,
    zotero_id,
)
from wikicast.corpus.readers.source import DocumentSource
from wikicast.errors import WikicastError
from wikicast.io.table_rows import named

ID_NAMES = ("id", "document_id", "doc_id", "article_id", "identifier")
TEXT_NAMES = ("title", "abstract", "abstract_note", "text")
OTHER_TEXT_NAMES = ("headline", "summary", "description", "body", "content")
METADATA = "metadata"  # where Annif keeps titles and abstracts
LABEL_NAMES = ("labels", "label", "tags", "subjects", "subject_uris", "categories", "category", "topics")


class DocumentFields(NamedTuple):
    """The chosen fields, as the file spells them. `flags` maps each flag column to its label."""

    id: list[str]
    text: list[str]
    labels: list[str]
    flags: dict[str, str]

    def names(self) -> list[str]:
        """Return all the chosen fields."""
        return [*self.id, *self.text, *self.labels, *self.flags]


def choose_fields(source: DocumentSource, names: Sequence[str]) -> DocumentFields:
    """Choose among `names` by the settings, or else by the usual names.

    A file to tag may have the standard `id`, `text` and `labels`, whatever the training file had.
    """
    settings = source.settings

    def configured(columns: Sequence[str], standard: str) -> list[str]:
        found = named_in_any_language(names, columns)
        return found or named(names, [] if source.labels == "required" else [standard])

    if settings.id_column:
        ids = configured([settings.id_column], "id")
    else:
        ids = named(names, ID_NAMES)[:1] or zotero_id(names)
    if settings.text_columns:
        text = configured(settings.text_columns, "text")
    else:
        usual = TEXT_NAMES if named(names, ["text"]) else TEXT_NAMES + OTHER_TEXT_NAMES
        text = named(names, (f"{within}{name}" for name in usual for within in ("", f"{METADATA}.")))
        text = text or dublin_core_text(names)
    if source.labels == "ignored":
        return DocumentFields(ids, text, [], {})
    if settings.label_columns or settings.flag_columns or source.label_columns:
        labels = configured(
            settings.label_columns or list(map(without_language, source.label_columns)), "labels"
        )
    else:
        labels = named(names, ["labels"]) or named(names, LABEL_NAMES) or exported_labels(names)
    flags = {name: label for label in settings.flag_columns for name in named(names, [label])}
    return DocumentFields(ids, text, labels, flags)


def field_problems(source: DocumentSource, names: Sequence[str]) -> list[str]:
    """List the reasons why a file with these fields cannot be read, each with its remedy."""
    settings, fields = source.settings, choose_fields(source, names)
    is_training = source.labels == "required"
    needed = {"text_columns": settings.text_columns}
    if is_training:
        needed |= {"label_columns": settings.label_columns, "flag_columns": settings.flag_columns}
        needed["id_column"] = (settings.id_column,) if settings.id_column else ()
    elif fields.text and not named_in_any_language(names, settings.text_columns):
        needed = {}
    has = f"the file has {', '.join(repr(name[:40]) for name in names[:12])}"
    problems = [
        f"no column '{column}'; {has}; correct {setting}"
        for setting, columns in needed.items()
        for column in columns
        if not named_in_any_language(names, [column])
    ]
    if not fields.text:
        problems.append(f"no column 'text'; {has}; add a header, or name yours in text_columns")
    if is_training and not (fields.labels or fields.flags):
        problems.append(
            f"no column 'labels'; {has}; name yours in label_columns, or flag_columns for 1s and 0s"
        )
    if is_training and len(named(fields.labels, LABEL_NAMES)) > 1 and not settings.label_columns:
        listed = " or ".join(f"'{name}'" for name in fields.labels)
        problems.append(f"the labels could be in {listed}; name one or several in label_columns")
    return problems


def check_fields(source: DocumentSource, names: Sequence[str]) -> None:
    """Raise WikicastError if a file with these fields cannot be read."""
    for problem in field_problems(source, names):
        raise WikicastError(f"{source.path}: {problem}")
