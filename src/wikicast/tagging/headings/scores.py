"""Score subject headings for each thesaurus apart: as whole headings, and by their main headings alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wikicast.tagging.headings.index import HeadingIndex

LabelLists = Sequence[Sequence[str]]


@dataclass(frozen=True)
class HeadingScores:
    """The scores of one thesaurus, or of all together, counted over the headings of all scored records."""

    documents: int  # those that have a heading of it
    headings: int
    micro_f1: float  # of whole headings
    main_precision: float
    main_recall: float
    main_micro_f1: float


@dataclass(frozen=True)
class ThesaurusScores:
    """The key `headings` of metrics.json."""

    overall: HeadingScores
    by_thesaurus: dict[str, HeadingScores]  # commonest first; "" has the headings that name none
    baseline: HeadingScores | None = None  # the tuned baseline's, over all thesauri


def _score(true: LabelLists, tags: LabelLists, index: HeadingIndex) -> HeadingScores:
    def counts(true_sets: Sequence[set], given_sets: Sequence[set]) -> tuple[int, int, int]:
        hits = sum(len(own & given) for own, given in zip(true_sets, given_sets, strict=True))
        return hits, sum(map(len, true_sets)), sum(map(len, given_sets))

    def mains(label_lists: LabelLists) -> list[set]:
        return [set(map(index.main_heading, labels)) for labels in label_lists]

    hits, n_true, n_given = counts(list(map(set, true)), list(map(set, tags)))
    main_hits, n_true_mains, n_given_mains = counts(mains(true), mains(tags))
    return HeadingScores(
        documents=sum(map(bool, true)),
        headings=n_true,
        micro_f1=2 * hits / max(n_true + n_given, 1),
        main_precision=main_hits / max(n_given_mains, 1),
        main_recall=main_hits / max(n_true_mains, 1),
        main_micro_f1=2 * main_hits / max(n_true_mains + n_given_mains, 1),
    )


def score_thesauri(
    true: LabelLists, tags: LabelLists, index: HeadingIndex, baseline: LabelLists | None = None
) -> ThesaurusScores | None:
    """Score the `tags` of documents. The result is None for labels of one thesaurus without subdivisions."""
    uses = Counter(label for labels in true for label in labels)
    thesauri = Counter(map(index.thesaurus, uses.elements()))
    if len(thesauri) < 2 and not index.has_subdivisions(uses):
        return None

    def within(thesaurus: str, label_lists: LabelLists) -> LabelLists:
        return [[label for label in labels if index.thesaurus(label) == thesaurus] for labels in label_lists]

    return ThesaurusScores(
        overall=_score(true, tags, index),
        by_thesaurus={
            thesaurus: _score(within(thesaurus, true), within(thesaurus, tags), index)
            for thesaurus, _ in thesauri.most_common()
        },
        baseline=None if baseline is None else _score(true, baseline, index),
    )
