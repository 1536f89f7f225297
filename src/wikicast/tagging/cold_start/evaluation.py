"""Evaluate a tagger that started from a vocabulary. It has no held-out documents to be scored on."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import islice
from typing import NamedTuple

from wikicast.corpus.documents import Documents
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io.files import StrPath, write_json
from wikicast.tagging.evaluation.record import rounded
from wikicast.tagging.evaluation.results import MAX_QUOTED_ROWS, Excerpt, excerpts
from wikicast.tagging.evaluation.saved import FileScores, score_documents
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import TaggedDocument


class ColdStartResults(NamedTuple):
    """What the report of such a tagger shows."""

    corpus: CorpusSummary
    vocabulary: Vocabulary
    scores: FileScores | None  # None unless some documents to tag have labels
    sample: list[tuple[Excerpt, TaggedDocument]]  # evenly spread over the documents to tag

    def save_metrics(self, path: StrPath) -> None:
        """Write metrics.json. It has the keys of `wikicast eval` if any document was scored."""
        scores = asdict(self.scores) if self.scores else {"documents": 0, "simulated": self.corpus.simulated}
        scores["also_in_train"] = self.corpus.predict.left_out_of_scores
        scored_on = "predict" if self.scores else None
        write_json(path, rounded(scores) | {"scored_on": scored_on, "acceptance": [], "unread": None})


def evaluate_cold_start(
    model: TaggingModel,
    corpus: CorpusSummary,
    batches: Callable[[], Iterable[Documents]],
    tags: Iterable[TaggedDocument],
) -> ColdStartResults:
    """Score the documents to tag that have labels, and take a sample of all for the report."""
    counts = corpus.predict
    step = max(-(-counts.documents // MAX_QUOTED_ROWS), 1)
    quoted = excerpts(batches(), range(0, counts.documents, step)).values()
    return ColdStartResults(
        corpus=corpus,
        vocabulary=model.vocabulary,
        scores=score_documents(model, batches(), origin="predict")
        if counts.labelled > counts.left_out_of_scores
        else None,
        sample=list(zip(quoted, islice(tags, 0, None, step), strict=True)),
    )
