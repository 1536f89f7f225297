"""Stream documents through a saved model."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wikicast.corpus.documents import Documents
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import NOTICE, log
from wikicast.tagging.model import Model
from wikicast.tagging.outputs import Tagged, write_tags


def write_predictions(
    model: Model, batches: Iterable[Documents], output: StrPath, explain: bool = False
) -> None:
    def counted() -> Iterator[Tagged]:
        total = untagged = 0
        for tagged in model.tag(batches, explain):
            total, untagged = total + 1, untagged + (not tagged.labels)
            yield tagged
        if untagged:
            log.log(NOTICE, "%d of %d documents are empty or fit no label, and get no tag", untagged, total)

    write_tags(output, counted())


def predict_file(
    model: StrPath,
    input: StrPath,
    output: StrPath,
    *,
    explain: bool = False,
    reading: Mapping[str, Any] | None = None,
) -> None:
    """Tag a file of any size. `reading` overrides the column names that the model was trained with."""
    from wikicast.corpus.readers.read import read_documents
    from wikicast.corpus.settings import ReadSettings

    tagger = Model.load(model, explain)
    settings = ReadSettings(**{**tagger.about.reading, **(reading or {})})
    write_predictions(tagger, read_documents(input, settings, tagger.about.feature_names), output, explain)
