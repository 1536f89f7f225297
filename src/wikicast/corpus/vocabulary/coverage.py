"""How the training labels fared in the vocabulary."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from wikicast.corpus.summary import VocabularyCounts
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.editions import LabelsRead
from wikicast.corpus.vocabulary.matching import Match, match_labels
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic
from wikicast.io.spreadsheet import as_text

_LabelLists = Sequence[list[str] | None]


@dataclass(frozen=True)
class Coverage:
    """By each label as it is written. Empty where there is no vocabulary."""

    uses: Counter[str] = field(default_factory=Counter)
    matches: dict[str, Match] = field(default_factory=dict)
    stamp: str = ""  # of the vocabulary

    @classmethod
    def of(cls, label_lists: _LabelLists, concepts: Concepts, origin: str) -> "Coverage":
        uses = Counter(label for labels in label_lists for label in labels or ())
        matches = match_labels(concepts, uses)
        if uses and not any(match.id for match in matches.values()):
            raise WikicastError(
                f"{origin}: none of its labels, such as {uses.most_common(1)[0][0][:80]!r}, is a concept "
                f"of the vocabulary, such as {concepts.table['id'][0]}; "
                "write them as its URIs, notations or names"
            )
        return cls(uses, matches, concepts.stamp)

    def respelt(self, labels: list[str] | None) -> list[str] | None:
        """Those that are no concept stay as they are. With only such labels, a document has none."""
        if labels and not any(self.matches[label].id for label in labels):
            return None
        return labels and list(dict.fromkeys(self.matches[label].id or label for label in labels))

    def learnable(self, label_lists: _LabelLists) -> _LabelLists:
        """Labels that were respelt, without those that are no concept."""
        ids = {match.id for match in self.matches.values()}
        return [labels and [label for label in labels if label in ids] for labels in label_lists]

    def unmatched(self) -> list[str]:
        """Commonest first."""
        return [label for label, _ in self.uses.most_common() if self.matches[label].problem]

    def counts(self) -> VocabularyCounts:
        problems = Counter(match.problem for match in self.matches.values())
        return VocabularyCounts(
            matched=problems[None],
            replaced=sum(match.replaced for match in self.matches.values() if match.id),
            unknown=problems["unknown"],
            ambiguous=problems["ambiguous"],
            deprecated=problems["deprecated"],
            uses_left_out=sum(self.uses[label] for label in self.unmatched()),
        )

    def in_words(self) -> str:
        problems = Counter(self.matches[label].problem for label in self.unmatched())
        listed = ", ".join(f"{count:,} {problem}" for problem, count in problems.items())
        example = "".join(self.unmatched()[:1])[:60]
        return f"labels left out: {listed}, such as {example!r} (the workflow's unmatched_labels.csv has all)"

    def save(self, record: StrPath, unmatched: StrPath) -> None:
        ids = {label: match.id for label, match in self.matches.items()}
        LabelsRead(stamp=self.stamp, ids=ids).save(record)
        with atomic(unmatched) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
            table = csv.writer(stream)
            table.writerow(["label", "problem", "documents", "candidates"])
            for label in self.unmatched():
                match = self.matches[label]
                table.writerow(
                    map(as_text, [label, match.problem, self.uses[label], " ".join(match.candidates)])
                )
