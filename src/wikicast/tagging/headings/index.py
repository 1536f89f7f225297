"""Take labels apart into a thesaurus, a main heading and subdivisions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from wikicast.corpus.marc.content import split_heading
from wikicast.corpus.marc.thesauri import HeadingField, Headings
from wikicast.corpus.vocabulary.vocabulary import Vocabulary

# Labels count as subject headings if at least this share of their uses has a subdivision.
_MIN_SUBDIVIDED_SHARE = 0.1


class MainHeading(NamedTuple):
    """What the labels with one main heading have in common."""

    thesaurus: str  # its code in MARC; empty if unknown
    name: str  # case-folded


class HeadingIndex:
    """Looks up the parts of any label. One that no MARC record had is read as a heading by itself."""

    def __init__(self, *headings: Headings) -> None:
        """Join several files' headings, of which the first has priority."""
        self.names: dict[str, str] = {}
        self.fields: dict[str, HeadingField] = {}
        for own in reversed(headings):
            self.names |= own.names
            self.fields |= own.fields
        # A main heading that was only seen subdivided takes the field that most of those have.
        for own in headings:
            by_main: dict[str, list[HeadingField]] = {}
            for label, field in own.fields.items():
                if own.names.get(label, label) == label:
                    by_main.setdefault(self.parts(label)[0], []).append(field)
            for main, fields in by_main.items():
                usual = Counter((field.tag, field.source) for field in fields).most_common(1)[0][0]
                self.fields.setdefault(main, next(one for one in fields if (one.tag, one.source) == usual))

    @classmethod
    def of_model(cls, stored: Mapping[str, Any], vocabulary: Vocabulary, *others: Headings) -> "HeadingIndex":
        """Build the index from a model's `headings` and the names in its vocabulary, and `others`."""
        headings = Headings(**stored)
        labels = list(headings.fields)
        names = dict(zip(labels, vocabulary.names(labels), strict=True)) | headings.names
        return cls(headings.model_copy(update={"names": names}), *others)

    def parts(self, label: str) -> list[str]:
        """Return the main heading, and then each subdivision."""
        parts = [part.strip() for part in split_heading(self.names.get(label, label))]
        return parts if all(parts) else [self.names.get(label, label)]

    def is_subdivided(self, label: str) -> bool:
        """Tell whether a label has a subdivision."""
        return len(self.parts(label)) > 1

    def thesaurus(self, label: str) -> str:
        """Return the code of a label's thesaurus, without a language such as that of yso/fin."""
        return self.fields[label].source.partition("/")[0] if label in self.fields else ""

    def main_heading(self, label: str) -> MainHeading:
        """Return a label's main heading within its thesaurus."""
        return MainHeading(self.thesaurus(label), self.parts(label)[0].casefold())

    def has_subdivisions(self, uses: Mapping[str, int]) -> bool:
        """Tell whether labels that were used this often are subject headings with subdivisions."""
        subdivided = sum(count for label, count in uses.items() if self.is_subdivided(label))
        return subdivided >= max(_MIN_SUBDIVIDED_SHARE * sum(uses.values()), 1)

    def main_labels(self, labels: Sequence[str]) -> list[str]:
        """Choose the label that stands for each one's main heading. `labels` has the commonest first.

        That is a label without subdivisions if there is one, and otherwise the main heading's text. A heading
        with an identifier stays whole if nothing else has its main heading, whose own identifier is unknown.
        """
        chosen: dict[MainHeading, str] = {}
        for label in labels:
            if not self.is_subdivided(label):
                chosen.setdefault(self.main_heading(label), label)
        for label in labels:
            if self.names.get(label, label) == label:
                chosen.setdefault(self.main_heading(label), self.parts(label)[0])
        main_of = {label: chosen.get(self.main_heading(label), label) for label in labels}
        # A main heading's text may be a label of another thesaurus, which has its own main heading.
        return [main_of.get(main_of[label], main_of[label]) for label in labels]

    def with_implied(self, true: Sequence[str], suggested: Iterable[str]) -> list[str]:
        """Add to a record's `true` labels each suggested main heading that it has in any form."""
        mains = set(map(self.main_heading, true))
        bare = (label for label in suggested if not self.is_subdivided(label))
        return list(dict.fromkeys([*true, *(label for label in bare if self.main_heading(label) in mains)]))
