"""Evaluate by the structure of the labels: main headings, thesauri and broader classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from wikicast.corpus.marc.thesauri import Headings
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.io import storage
from wikicast.io.files import StrPath, read_json
from wikicast.tagging.classification.broader import BroaderClasses, BroaderScores, score_broader_classes
from wikicast.tagging.classification.hierarchy import Hierarchy
from wikicast.tagging.headings.index import HeadingIndex

if TYPE_CHECKING:
    from wikicast.tagging.model import TaggingModel


@dataclass(frozen=True)
class LabelStructure:
    """What a model knows of how its labels are built. By default, that is nothing."""

    index: HeadingIndex = field(default_factory=HeadingIndex)
    gives_main_headings: bool = False
    broader: BroaderClasses | None = None
    hierarchy: Hierarchy | None = None  # given with `broader`

    @classmethod
    def of(cls, model: "TaggingModel", *others: Headings) -> "LabelStructure":
        """Take it from a model. `others` describe the headings of records that it was not trained on."""
        return cls(
            index=HeadingIndex.of_model(model.metadata.headings, model.vocabulary, *others),
            gives_main_headings=model.headings is not None,
            broader=model.broader,
            hierarchy=Hierarchy(model.labels, model.vocabulary) if model.broader else None,
        )

    @classmethod
    def load(cls, folder: StrPath, vocabulary: Vocabulary, *others: Headings) -> "LabelStructure":
        """Read it from a model's folder, without loading the members."""
        stored, broader = read_json(Path(folder, "tagger.json")), Path(folder, "broader.npz")
        return cls(
            index=HeadingIndex.of_model(stored.get("headings", {}), vocabulary, *others),
            gives_main_headings=Path(folder, "headings.npz").exists(),
            broader=storage.load(broader) if broader.exists() else None,
            hierarchy=Hierarchy(stored["labels"], vocabulary) if broader.exists() else None,
        )

    def right_labels(self, true: Sequence[str], suggested: Iterable[str]) -> Sequence[str]:
        """Add to the `true` labels each suggested main heading that the document has with subdivisions."""
        return self.index.with_implied(true, suggested) if self.gives_main_headings else true

    def score_broader(
        self, given: Iterable[Sequence[str] | None], true: Sequence[Sequence[str] | None]
    ) -> BroaderScores | None:
        """Score the broader classes of the documents with `true` labels, or else return held-out scores."""
        if self.broader is None or self.hierarchy is None:
            return None
        pairs = [(classes or (), own) for classes, own in zip(given, true, strict=True) if own is not None]
        if not pairs:
            return self.broader.heldout
        return score_broader_classes([pair[0] for pair in pairs], [pair[1] for pair in pairs], self.hierarchy)
