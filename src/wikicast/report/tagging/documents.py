"""The sections of the tag report that list documents: their tags, and the training labels to check."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from wikicast.io.wording import plural
from wikicast.report.components.formats import count
from wikicast.report.components.page import Section, chips, code, paragraph
from wikicast.report.components.table import Column, meter, table
from wikicast.report.tagging.formats import score_text
from wikicast.tagging.evaluation.results import MAX_QUOTED_ROWS, Excerpt, Results
from wikicast.tagging.evaluation.review import LabelIssue
from wikicast.tagging.outputs import TaggedDocument

_WORDS_PER_TAG = 3


def scored_chips(results: Results, tags: Iterable[tuple[str, float]]) -> Markup:
    """Show each tag by its name, with its score."""
    return chips(f"{results.name(label)} ({score_text(score)})" for label, score in tags)


def _tags_marked(results: Results, tagged: TaggedDocument, *, accepted: bool) -> Markup:
    tags = zip(tagged.labels, tagged.scores, tagged.accepted or (), strict=True)
    return scored_chips(results, ((label, score) for label, score, mark in tags if mark == accepted))


def _columns(results: Results, *middle: Column) -> list[Column]:
    """Put the id first and the text last, so that a phone shows the labels without scrolling."""
    text = [Column("Text", wide=True)] if results.corpus.content == "text" else []
    return [Column(results.noun.title()), *middle, *text]


def _row(results: Results, excerpt: Excerpt, *middle: object) -> list[object]:
    text = [excerpt.text] if results.corpus.content == "text" else []
    return [excerpt.id, *middle, *text]


def tags_section(results: Results) -> Section:
    """List an even sample of the tagged documents, so that it shows doubtful tags as well as sure ones."""
    total = results.corpus.predict.documents
    title = "Suggested categories" if results.is_wiki else "Tags"
    if not total:
        return Section(title, [f"Every {results.noun} has labels already, so there was none to tag."])
    marks = ({"Accepted": True} if results.metrics.unread else {}) | {"To review": False}
    is_explained = any(tagged.words for tagged in results.sample.values())
    rows = []
    for row, tagged in results.sample.items():
        cells: list[object] = [_tags_marked(results, tagged, accepted=mark) for mark in marks.values()]
        if is_explained:
            words = (word for words in tagged.words or () for word in words[:_WORDS_PER_TAG])
            cells.append(", ".join(dict.fromkeys(words)))
        rows.append(_row(results, results.predict_excerpts[row], *cells, min(tagged.scores, default=None)))
    reasons = [Column("Because of")] if is_explained else []
    columns = _columns(results, *map(Column, marks), *reasons, Column("Lowest score", score_text))
    spread = f"{count(len(rows))} of {count(total)}, evenly spread. " if len(rows) < total else ""
    return Section(
        title, [table(f"Tagged {results.noun}s", columns, rows, note=f"{spread}All are in tags.csv.")]
    )


def _findings_table(
    results: Results, title: str, findings: Sequence[LabelIssue], *, label_heading: str, others_heading: str
) -> Markup:
    rows = [
        _row(
            results,
            results.train_excerpts[finding.row],
            chips([results.name(finding.label)]),
            meter(finding.score, score_text),
            chips(map(results.name, finding.others)),
        )
        for finding in findings[:MAX_QUOTED_ROWS]
    ]
    columns = _columns(results, Column(label_heading), Column("Score", score_text), Column(others_heading))
    note = f"The surest {count(len(rows))} of {count(len(findings))}." if len(rows) < len(findings) else ""
    return table(title, columns, rows, note=note, first=5)


def review_section(results: Results) -> Section:
    """List the labels that training documents seem to lack, and those that seem wrong."""
    review, kind = results.review, "categories" if results.is_wiki else "labels"
    summary = paragraph(
        f"{plural(review.documents, f'training {results.noun}')} were each tagged by models that had not "
        f"seen them. That points to {count(len(review.missing))} {kind} that may be missing (",
        code("missing_labels.csv"),
        f") and {count(len(review.doubtful))} that may be wrong (",
        code("doubtful_labels.csv"),
        "). The model errs too, so read each before changing it.",
    )
    missing = _findings_table(
        results, f"Likely missing {kind}", review.missing, label_heading="Add", others_heading="Has now"
    )
    doubtful = _findings_table(
        results,
        f"{kind.title()} that look wrong",
        review.doubtful,
        label_heading="Has",
        others_heading="Expected",
    )
    return Section(f"{kind.title()} to check", [summary, missing, doubtful])
