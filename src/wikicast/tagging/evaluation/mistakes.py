"""Find the weakest labels, and scored documents that show the model's mistakes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from wikicast.tagging.evaluation.heldout import HeldOutDocument
from wikicast.tagging.evaluation.record import LabelScores, TaggingMetrics
from wikicast.tagging.evaluation.scoring import LabelLists
from wikicast.tagging.outputs import TaggedDocument

MIN_DOCUMENTS = 5
_MAX_LABELS = 20
_MAX_EXAMPLES = 3


class ExampleDocument(NamedTuple):
    """A scored document: its row in its document table, its tags with their scores, and its true labels."""

    row: int
    tags: dict[str, float]
    true: list[str]


class Mistake(NamedTuple):
    """A label that was missed, a label that was wrongly given, or the one given in place of the other."""

    missed: str | None = None
    given: str | None = None


class Mistakes(NamedTuple):
    """The labels with the lowest F1, and up to three example documents for each mistake."""

    weakest: list[LabelScores]
    examples: dict[Mistake, list[ExampleDocument]]

    def rows(self) -> set[int]:
        """Return the rows of all the example documents."""
        return {example.row for examples in self.examples.values() for example in examples}


def predict_examples(tagged: Iterable[TaggedDocument], labels: LabelLists) -> Iterator[ExampleDocument]:
    """Yield the labelled documents to tag as examples."""
    for row, (document, true) in enumerate(zip(tagged, labels, strict=True)):
        if true is not None:
            yield ExampleDocument(row, dict(zip(document.labels, document.scores, strict=True)), list(true))


def held_out_examples(held_out: Iterable[HeldOutDocument], labels: LabelLists) -> Iterator[ExampleDocument]:
    """Yield the scored held-out training documents as examples."""
    for held in held_out:
        if held.scored:
            yield ExampleDocument(
                held.row, {tag: held.scores[tag] for tag in held.tags}, list(labels[held.row] or ())
            )


def _weakest(metrics: TaggingMetrics) -> list[LabelScores]:
    """List the labels with the lowest F1. A rare label's is mostly luck, so common labels are preferred."""
    imperfect = [row for row in metrics.per_label if row.f1 is not None and row.f1 < 1]
    common = [row for row in imperfect if max(row.documents, row.tagged) >= MIN_DOCUMENTS]
    return sorted(common or imperfect, key=lambda row: (row.f1, -row.documents - row.tagged))[:_MAX_LABELS]


def find_mistakes(metrics: TaggingMetrics, scored: Iterable[ExampleDocument]) -> Mistakes:
    """Find examples for the weakest labels and the confusions. A wrong tag's are those it scored highest."""
    weakest = _weakest(metrics)
    wanted = {
        candidate for row in weakest for candidate in (Mistake(missed=row.label), Mistake(given=row.label))
    }
    wanted |= {Mistake(pair.missed, pair.given) for pair in metrics.confusions}
    examples: dict[Mistake, list[ExampleDocument]] = defaultdict(list)
    for document in scored:
        made = product(
            [None, *set(document.true) - document.tags.keys()],
            [None, *document.tags.keys() - set(document.true)],
        )
        for mistake in map(Mistake._make, wanted.intersection(made)):
            found = sorted(
                [*examples[mistake], document],
                key=lambda candidate: -candidate.tags.get(mistake.given or "", 0),
            )
            examples[mistake] = found[:_MAX_EXAMPLES]
    return Mistakes(weakest, dict(examples))
