"""Match the training labels to a vocabulary, and report those that it lacks."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from wikicast.corpus.summary import VocabularyCounts
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.matching import ConceptMatch, match_labels
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic
from wikicast.io.spreadsheet import as_text

_LabelLists = Sequence[list[str] | None]


@dataclass(frozen=True)
class VocabularyCoverage:
    """The uses and the concept of each training label as it is written. Empty without a vocabulary."""

    uses: Counter[str] = field(default_factory=Counter)
    matches: dict[str, ConceptMatch] = field(default_factory=dict)

    @classmethod
    def of(cls, label_lists: _LabelLists, concepts: Concepts, origin: str) -> "VocabularyCoverage":
        """Match every document's labels. Raises WikicastError, naming `origin`, if none is a concept."""
        uses = Counter(label for labels in label_lists for label in labels or ())
        matches = match_labels(concepts, uses)
        if uses and not any(match.id for match in matches.values()):
            raise WikicastError(
                f"{origin}: none of its labels, such as {uses.most_common(1)[0][0][:80]!r}, is a concept "
                f"of the vocabulary, such as {concepts.table['id'][0]}; "
                "write them as its URIs, notations or names"
            )
        return cls(uses, matches)

    def to_concept_ids(self, labels: list[str] | None) -> list[str] | None:
        """Replace a document's labels by their concepts' ids.

        A label that is no concept stays as it is. A document with only such labels becomes unlabelled.
        """
        if labels and not any(self.matches[label].id for label in labels):
            return None
        return labels and list(dict.fromkeys(self.matches[label].id or label for label in labels))

    def learnable(self, label_lists: _LabelLists) -> _LabelLists:
        """Drop the labels that are no concept, from lists that already hold concepts' ids."""
        ids = {match.id for match in self.matches.values()}
        return [labels and [label for label in labels if label in ids] for labels in label_lists]

    def unmatched(self) -> list[str]:
        """List the labels that match no live concept, commonest first."""
        return [label for label, _ in self.uses.most_common() if self.matches[label].problem]

    def counts(self) -> VocabularyCounts:
        """Count the labels by their outcome, for corpus.json."""
        problems = Counter(match.problem for match in self.matches.values())
        return VocabularyCounts(
            matched=problems[None],
            replaced=sum(match.replaced for match in self.matches.values() if match.id),
            unknown=problems["unknown"],
            ambiguous=problems["ambiguous"],
            deprecated=problems["deprecated"],
            uses_left_out=sum(self.uses[label] for label in self.unmatched()),
        )

    def describe(self) -> str:
        """Describe the unmatched labels in one line."""
        problems = Counter(self.matches[label].problem for label in self.unmatched())
        listed = ", ".join(f"{count:,} {problem}" for problem, count in problems.items())
        example = "".join(self.unmatched()[:1])[:60]
        return f"labels left out: {listed}, such as {example!r} (the workflow's unmatched_labels.csv has all)"

    def save(self, unmatched: StrPath) -> None:
        """Write the unmatched labels as CSV, each with its problem and the concepts that it may mean."""
        with atomic(unmatched) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
            table = csv.writer(stream)
            table.writerow(["label", "problem", "documents", "candidates"])
            for label in self.unmatched():
                match = self.matches[label]
                table.writerow(
                    map(as_text, [label, match.problem, self.uses[label], " ".join(match.candidates)])
                )
