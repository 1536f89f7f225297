"""The sections of the tagging report that quote documents: the tags, and the labels to check."""

from collections.abc import Collection, Iterable

from markupsafe import Markup

from wikicast.corpus.documents import Documents
from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section, chips, code, paragraph
from wikicast.report.components.table import Column, meter, table
from wikicast.report.tagging.results import Results
from wikicast.tagging.evaluation.review import Finding, Review
from wikicast.tagging.outputs import TaggedDocument

_MOST_ROWS = 200
_EXCERPT_CHARACTERS = 140


def quotations(path: StrPath, rows: Collection[int]) -> dict[int, list[str]]:
    """The id of each of these rows of a document table, and the start of its text if it has one."""
    found, start = {}, 0
    for batch in Documents.batches(path):
        wanted = [row for row in rows if start <= row < start + len(batch)]
        chosen = batch.take([row - start for row in wanted])
        for row, name, text in zip(wanted, chosen.ids, chosen.texts, strict=True):
            # A wiki page's text starts with its title, which is also its id.
            words = " ".join((text or "").removeprefix(f"{name}\n").split())
            if len(words) > _EXCERPT_CHARACTERS:
                words = f"{words[:_EXCERPT_CHARACTERS]}\N{HORIZONTAL ELLIPSIS}"
            found[row] = [name] if text is None else [name, words]
        start += len(batch)
    return found


def _score(score: float) -> str:
    """To as many places as a line has."""
    return decimal(score, 4)


def scored_chips(results: Results, tags: Iterable[tuple[str, float]]) -> Markup:
    return chips(f"{results.name(label)} ({_score(score)})" for label, score in tags)


def _marked(results: Results, one: TaggedDocument, accepted: bool) -> Markup:
    marks = zip(one.labels, one.scores, one.accepted or (), strict=True)
    return scored_chips(results, ((label, score) for label, score, own in marks if own == accepted))


def _columns(results: Results, *middle: Column) -> list[Column]:
    """The text comes last, so that a phone shows the labels without scrolling."""
    text = [Column("Text", wide=True)] if results.corpus.content == "text" else []
    return [Column(results.noun.title()), *middle, *text]


def tags_section(results: Results, tagged: Iterable[TaggedDocument], predict_table: StrPath) -> Section:
    """An even sample through the documents to tag, so that it shows doubtful tags as well as sure ones."""
    total = results.corpus.predict.documents
    title = "Suggested categories" if results.is_wiki else "Tags"
    if not total:
        return Section(title, [f"Every {results.noun} has labels already, so there was none to tag."])
    wanted = {at * total // _MOST_ROWS for at in range(_MOST_ROWS)}
    sample = {row: one for row, one in enumerate(tagged) if row in wanted}
    quoted = quotations(predict_table, sample)
    marks = ({"Accepted": True} if results.metrics.unread else {}) | {"To review": False}
    has_words = any(one.words for one in sample.values())
    rows = [
        [
            quoted[row][0],
            *(_marked(results, one, accepted) for accepted in marks.values()),
            *[", ".join(dict.fromkeys(word for words in one.words or () for word in words[:3]))] * has_words,
            min(one.scores, default=None),
            *quoted[row][1:],
        ]
        for row, one in sample.items()
    ]
    reasons = [Column("Because of")] * has_words
    columns = _columns(results, *map(Column, marks), *reasons, Column("Lowest score", _score))
    spread = f"{count(len(rows))} of {count(total)}, evenly spread. " if len(rows) < total else ""
    note = f"{spread}All are in tags.csv."
    return Section(title, [table(f"Tagged {results.noun}s", columns, rows, note=note)])


def review_section(results: Results, review: Review, train_table: StrPath) -> Section:
    missing, doubtful = review.missing[:_MOST_ROWS], review.doubtful[:_MOST_ROWS]
    quoted = quotations(train_table, {finding.row for finding in [*missing, *doubtful]})

    def listed(title: str, findings: list[Finding], total: int, label: str, others: str) -> Markup:
        rows = [
            [
                quoted[row][0],
                chips([results.name(name)]),
                meter(score),
                chips(map(results.name, related)),
                *quoted[row][1:],
            ]
            for row, name, score, related in findings
        ]
        columns = _columns(results, Column(label), Column("Score", percent), Column(others))
        note = f"The surest {count(len(rows))} of {count(total)}." if len(rows) < total else ""
        return table(title, columns, rows, note=note, first=5)

    kind = "categories" if results.is_wiki else "labels"
    summary = paragraph(
        f"{plural(review.documents, f'training {results.noun}')} were each tagged by models that had not "
        f"seen them. That points to {count(len(review.missing))} {kind} that may be missing (",
        code("missing_labels.csv"),
        f") and {count(len(review.doubtful))} that may be wrong (",
        code("doubtful_labels.csv"),
        "). The model errs too, so read each before changing it.",
    )
    return Section(
        f"{kind.title()} to check",
        [
            summary,
            listed(f"Likely missing {kind}", missing, len(review.missing), "Add", "Has now"),
            listed(f"{kind.title()} that look wrong", doubtful, len(review.doubtful), "Has", "Expected"),
        ],
    )
