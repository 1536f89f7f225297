"""Merge the spellings of a label that was typed by hand: Sport, sport and SPORT."""

from collections import Counter
from collections.abc import Iterable

from wikicast.io.unicode import normalize

# What a word processor makes of typed apostrophes, quotation marks and hyphens.
TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013", "''\"\"--")


def _folded(label: str) -> str:
    # A URI is never typed, and its letter case counts.
    return label if "://" in label else normalize("NFKC", label).casefold().translate(TYPOGRAPHY)


class Spellings:
    """The commonest spelling of each label. Two spellings on one document are different labels."""

    def __init__(self, label_lists: Iterable[Iterable[str] | None]) -> None:
        uses: Counter[str] = Counter()
        distinct = set()
        for labels in label_lists:
            uses.update(labels or ())
            distinct |= {key for key, count in Counter(map(_folded, labels or ())).items() if count > 1}
        self.usual = {
            key: label for label, _ in reversed(uses.most_common()) if (key := _folded(label)) not in distinct
        }
        self.merged = {label: self.of(label) for label in sorted(uses) if self.of(label) != label}

    def of(self, label: str) -> str:
        """Return the commonest spelling of a label."""
        return self.usual.get(_folded(label), label)

    def canonical_labels(self, labels: list[str] | None) -> list[str] | None:
        """Replace each of a document's labels by its commonest spelling, without repeats."""
        return labels and list(dict.fromkeys(map(self.of, labels)))
