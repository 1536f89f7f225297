"""The weakest labels, and scored documents that show the model's mistakes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from wikicast.tagging.evaluation.heldout import HeldOut
from wikicast.tagging.evaluation.record import LabelScores, TaggingMetrics
from wikicast.tagging.evaluation.summary import LabelLists
from wikicast.tagging.outputs import TaggedDocument

FEWEST_DOCUMENTS = 5
_MOST_LABELS = 20
_MOST_EXAMPLES = 3


class Example(NamedTuple):
    """`row` is its place in the table of the scored documents."""

    row: int
    tags: dict[str, float]
    true: list[str]


class Mistake(NamedTuple):
    """A label that was missed, one that was wrongly given, or one for the other."""

    missed: str | None = None
    given: str | None = None


class Mistakes(NamedTuple):
    weakest: list[LabelScores]
    examples: dict[Mistake, list[Example]]

    def rows(self) -> set[int]:
        """Return the rows of all the example documents."""
        return {example.row for examples in self.examples.values() for example in examples}


def new_examples(tagged: Iterable[TaggedDocument], labels: LabelLists) -> Iterator[Example]:
    for row, (one, true) in enumerate(zip(tagged, labels, strict=True)):
        if true is not None:
            yield Example(row, dict(zip(one.labels, one.scores, strict=True)), list(true))


def held_out_examples(held_out: Iterable[HeldOut], labels: LabelLists) -> Iterator[Example]:
    for held in held_out:
        if held.scored:
            yield Example(
                held.row, {tag: held.scores[tag] for tag in held.tags}, list(labels[held.row] or ())
            )


def _weakest(metrics: TaggingMetrics) -> list[LabelScores]:
    """A rare label's F1 is mostly luck, so those are listed only where all are rare."""
    erring = [row for row in metrics.per_label if row.f1 is not None and row.f1 < 1]
    common = [row for row in erring if max(row.documents, row.tagged) >= FEWEST_DOCUMENTS]
    return sorted(common or erring, key=lambda row: (row.f1, -row.documents - row.tagged))[:_MOST_LABELS]


def find_mistakes(metrics: TaggingMetrics, scored: Iterable[Example]) -> Mistakes:
    """For the weakest labels and the confusions. A wrong tag's examples are those with the highest scores."""
    weakest = _weakest(metrics)
    wanted = {own for row in weakest for own in (Mistake(missed=row.label), Mistake(given=row.label))}
    wanted |= {Mistake(pair.missed, pair.given) for pair in metrics.confusions}
    examples: dict[Mistake, list[Example]] = defaultdict(list)
    for one in scored:
        made = product([None, *set(one.true) - one.tags.keys()], [None, *one.tags.keys() - set(one.true)])
        for mistake in map(Mistake._make, wanted.intersection(made)):
            found = sorted([*examples[mistake], one], key=lambda own: -own.tags.get(mistake.given or "", 0))
            examples[mistake] = found[:_MOST_EXAMPLES]
    return Mistakes(weakest, dict(examples))
