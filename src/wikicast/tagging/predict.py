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
    """Tag a file of any size. `reading` overrides how the model's training file was read."""
    from wikicast.corpus.readers.read import read_documents
    from wikicast.corpus.settings import ReadSettings

    tagger = Model.load(model, explain)
    batches = read_documents(input, ReadSettings(**tagger.about.reading), tagger.about.feature_names, reading)
    write_predictions(tagger, batches, output, explain)
