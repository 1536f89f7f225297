"""Tag a file of documents with a saved model, as `wikicast predict` does."""

from collections.abc import Mapping
from typing import Any

from wikicast.corpus.marc.forms import detect_form, ending_of, form_for_ending
from wikicast.corpus.readers.read import format_of, read_documents, source_to_tag
from wikicast.corpus.settings import LabelFilterSettings, ReadSettings
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.tagging.label_filter import TopK
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import log_untagged, write_tags


class _Overrides(LabelFilterSettings, ReadSettings):
    """The settings that --set may change for a saved model."""

    vocabulary: str | None = None


def open_model(
    folder: StrPath, explain: bool, overrides: Mapping[str, Any]
) -> tuple[TaggingModel, dict[str, Any]]:
    """Load a model, and apply the `overrides` that concern its vocabulary.

    Returns the model and the remaining overrides, which say how to read the input.
    """
    given, model = _Overrides.checked(overrides, "--set"), TaggingModel.load(folder, explain)
    reading = {key: value for key, value in overrides.items() if key in ReadSettings.model_fields}
    if len(reading) == len(overrides):
        return model, reading
    concepts, closed = model.vocabulary.concepts, model.vocabulary.closed
    if given.vocabulary:
        from wikicast.corpus.vocabulary.read import read_vocabulary

        concepts, closed = read_vocabulary(given.vocabulary, given.encoding), True
    changed = given.pick(*overrides.keys() & LabelFilterSettings.model_fields)
    settings, origin = (
        LabelFilterSettings(**model.vocabulary.settings.filter_settings() | changed),
        given.vocabulary or "--set",
    )
    return model.with_vocabulary(Vocabulary.checked(concepts, closed, settings, origin), origin), reading


def predict_file(
    model: StrPath,
    input: StrPath,
    output: StrPath,
    *,
    explain: bool = False,
    reading: Mapping[str, Any] | None = None,
    cut: TopK | None = None,
) -> None:
    """Tag a file or folder of any size, and write the tags in the format that `output`'s ending names.

    `reading` overrides the corpus's settings that the model keeps. `cut` gives each document's best labels in
    place of the decided set, and `explain` adds the most influential words and similar training documents.
    """
    tagger, reading = open_model(model, explain, reading or {})
    trained, form = ReadSettings(**tagger.metadata.reading), form_for_ending(output)
    if not form:
        batches = read_documents(input, trained, tagger.metadata.feature_names, reading)
        write_tags(output, log_untagged(tagger.tag(batches, explain, cut)))
        return
    from wikicast.tagging.subject_fields import tag_records

    if format_of(source := source_to_tag(input, trained, reading)) != "marc":
        raise WikicastError(
            f"{output}: this ending is for MARC records, and {input} holds none; write .jsonl or .csv"
        )
    if explain:
        raise WikicastError(
            f"{output}: MARC has no place for --explain; leave it out, or write .jsonl or .csv"
        )
    tag_records(tagger, source, output, form, cut)


def default_ending(input: StrPath, reading: Mapping[str, Any]) -> str:
    """Choose the format for standard output: MARC records go out as they came, other tags as JSON Lines."""
    given = {key: value for key, value in reading.items() if key in ReadSettings.model_fields}
    is_marc = format_of(source_to_tag(input, ReadSettings(), given)) == "marc"
    return ending_of(detect_form(input)) if is_marc else "jsonl"
