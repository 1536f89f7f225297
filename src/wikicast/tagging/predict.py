"""Stream documents through a saved model."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wikicast.corpus.settings import OfferSettings, ReadSettings
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log
from wikicast.tagging.model import Model
from wikicast.tagging.offer import Cut
from wikicast.tagging.outputs import Tagged, write_tags


class _Overrides(OfferSettings, ReadSettings):
    vocabulary: str | None = None


def counted(tags: Iterable[Tagged]) -> Iterator[Tagged]:
    """The same tags, and at their end a notice of the documents that got none."""
    total = untagged = 0
    for tagged in tags:
        total, untagged = total + 1, untagged + (not tagged.labels)
        yield tagged
    if untagged:
        log.log(NOTICE, "%d of %d documents are empty or fit no label, and get no tag", untagged, total)


def open_model(folder: StrPath, explain: bool, overrides: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
    """The model under the `overrides` of its vocabulary, and the other overrides, which are for reading."""
    given, model = _Overrides.checked(overrides, "--set"), Model.load(folder, explain)
    reading = {key: value for key, value in overrides.items() if key in ReadSettings.model_fields}
    if len(reading) == len(overrides):
        return model, reading
    concepts, closed = model.vocabulary.concepts, model.vocabulary.closed
    if given.vocabulary:
        from wikicast.corpus.vocabulary.read import read_vocabulary

        concepts, closed = read_vocabulary(given.vocabulary, given.encoding), True
    changed = given.pick(*overrides.keys() & OfferSettings.model_fields)
    settings, origin = (
        OfferSettings(**model.vocabulary.settings.offering() | changed),
        given.vocabulary or "--set",
    )
    return model.offering(Vocabulary.checked(concepts, closed, settings, origin), origin), reading


def predict_file(
    model: StrPath,
    input: StrPath,
    output: StrPath,
    *,
    explain: bool = False,
    reading: Mapping[str, Any] | None = None,
    cut: Cut | None = None,
) -> None:
    """Tag a file of any size. `reading` overrides the corpus's settings that the model keeps."""
    from wikicast.corpus.readers.read import read_documents

    tagger, reading = open_model(model, explain, reading or {})
    batches = read_documents(input, ReadSettings(**tagger.about.reading), tagger.about.feature_names, reading)
    write_tags(output, counted(tagger.tag(batches, explain, cut)))
