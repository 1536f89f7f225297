"""The whole evaluation of a tagger, as one record from which the report is written."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from wikicast.corpus.documents import Documents
from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.evaluation.members import EnsembleSummary
from wikicast.tagging.evaluation.mistakes import Mistakes
from wikicast.tagging.evaluation.record import TaggingMetrics
from wikicast.tagging.evaluation.review import LabelReview
from wikicast.tagging.outputs import TaggedDocument

MAX_QUOTED_ROWS = 200  # for each list of documents
_EXCERPT_CHARACTERS = 140


class Excerpt(NamedTuple):
    """A document's id and the start of its text. A feature vector has an empty text."""

    id: str
    text: str


class Results(NamedTuple):
    """The evaluation of a tagger.

    Attributes
    ----------
    corpus : CorpusSummary
        What was read and what was left out, as in corpus.json.
    metrics : TaggingMetrics
        The scores, the baselines' scores and the acceptance thresholds, as in metrics.json.
    members : PoolSummary
        Each ensemble member's held-out score, as in members.json.
    vocabulary : Vocabulary
        The model's vocabulary, which gives the labels' names.
    review : LabelReview
        The labels that training documents seem to lack, and those that seem wrong.
    mistakes : Mistakes
        The weakest labels, and scored documents that show each mistake.
    sample : dict of int to TaggedDocument
        The tags of up to 200 documents to tag, evenly spread, by their row.
    train_excerpts, predict_excerpts : dict of int to Excerpt
        The training documents and the documents to tag that the report quotes, by their row.
    """

    corpus: CorpusSummary
    metrics: TaggingMetrics
    members: EnsembleSummary
    vocabulary: Vocabulary
    review: LabelReview
    mistakes: Mistakes
    sample: dict[int, TaggedDocument]
    train_excerpts: dict[int, Excerpt]
    predict_excerpts: dict[int, Excerpt]

    def __repr__(self) -> str:
        metrics = self.metrics
        scores = f"mean_f1={metrics.mean_f1:.3f}, micro_f1={metrics.micro_f1:.3f}"
        return f"Results({scores}, scored_on={metrics.scored_on!r}, documents={metrics.documents})"

    @property
    def is_wiki(self) -> bool:
        """Whether the corpus is a wiki's dump, whose documents are pages and whose labels are categories."""
        return self.corpus.format == "mediawiki"

    @property
    def noun(self) -> str:
        """What the report calls a document: "page" or "document"."""
        return "page" if self.is_wiki else "document"

    def name(self, label: str) -> str:
        """Return a label's name with its notation, since a classification repeats names such as "History"."""
        (name,), (notation,) = self.vocabulary.names([label]), self.vocabulary.notations([label])
        return name if notation in name or not self.vocabulary.closed else f"{notation} {name}"


def excerpts(batches: Iterable[Documents], rows: Collection[int]) -> dict[int, Excerpt]:
    """Quote the start of each of these rows of a document table."""
    found, start = {}, 0
    for batch in batches:
        wanted = [row for row in rows if start <= row < start + len(batch)]
        chosen = batch.take([row - start for row in wanted])
        for row, document_id, text in zip(wanted, chosen.ids, chosen.texts, strict=True):
            # A wiki page's text starts with its title, which is also its id.
            words = " ".join((text or "").removeprefix(f"{document_id}\n").split())
            if len(words) > _EXCERPT_CHARACTERS:
                words = f"{words[:_EXCERPT_CHARACTERS]}\N{HORIZONTAL ELLIPSIS}"
            found[row] = Excerpt(document_id, words)
        start += len(batch)
    return found
