"""What the tagging report is written from."""

from collections.abc import Mapping
from typing import NamedTuple

from wikicast.corpus.summary import CorpusSummary
from wikicast.tagging.evaluate.members import PoolSummary
from wikicast.tagging.evaluate.record import Metrics


class Results(NamedTuple):
    """The content of corpus.json, metrics.json, members.json and label_names.json."""

    corpus: CorpusSummary
    metrics: Metrics
    members: PoolSummary
    names: Mapping[str, str]

    @property
    def is_wiki(self) -> bool:
        return self.corpus.format == "mediawiki"

    @property
    def noun(self) -> str:
        return "page" if self.is_wiki else "document"

    def name(self, label: str) -> str:
        return self.names.get(label, label)
