"""What the tagging report is written from."""

from typing import NamedTuple

from wikicast.corpus.summary import CorpusSummary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.evaluation.members import PoolSummary
from wikicast.tagging.evaluation.record import TaggingMetrics


class Results(NamedTuple):
    """The content of corpus.json, metrics.json and members.json, and the model's vocabulary."""

    corpus: CorpusSummary
    metrics: TaggingMetrics
    members: PoolSummary
    vocabulary: Vocabulary

    @property
    def is_wiki(self) -> bool:
        return self.corpus.format == "mediawiki"

    @property
    def noun(self) -> str:
        return "page" if self.is_wiki else "document"

    def name(self, label: str) -> str:
        """With its notation, since a classification has many classes called "History"."""
        (name,), (notation,) = self.vocabulary.names([label]), self.vocabulary.notations([label])
        return name if notation in name or not self.vocabulary.closed else f"{notation} {name}"
