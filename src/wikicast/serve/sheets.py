"""Building the review sheet of one document: the subjects to choose from, and the decision on it."""

from collections.abc import Iterator

from wikicast.corpus.feedback.store import StoredDecision
from wikicast.serve.project import Project, SuggestQuery
from wikicast.serve.queues import LabelCheck
from wikicast.serve.registry import ProjectContext
from wikicast.serve.review_schemas import (
    CurrentDecision,
    ReviewedDocument,
    ReviewSheet,
    SheetCaution,
    SubjectChoice,
)
from wikicast.serve.schemas import SuggestOptions, SuggestResponse

_SHOWN_SUGGESTIONS = 10


def _caution(suggestions: SuggestResponse) -> SheetCaution | None:
    return "unfamiliar" if suggestions.unfamiliar else None if suggestions.decided else "no_tags"


def _suggested_choices(suggestions: SuggestResponse) -> Iterator[SubjectChoice]:
    """For a new document: the model's tags, selected, among its next best suggestions."""
    for hit in suggestions.results:
        yield SubjectChoice(**dict(hit), selected=hit.decided, note="accepted" if hit.accepted else None)


def _checked_choices(
    project: Project, text: str, language: str, check: LabelCheck
) -> Iterator[SubjectChoice]:
    """For a training document: the labels that it has, selected, among those that it may lack."""
    notes = dict.fromkeys(check.assigned, "assigned")
    notes |= dict.fromkeys(check.missing, "missing") | dict.fromkeys(check.doubtful, "doubtful")
    labels = list(dict.fromkeys([*check.missing, *check.doubtful, *check.assigned, *check.scores]))
    words = project.explain(text, labels)
    for label, subject in zip(labels, project.subjects.describe(labels, language), strict=True):
        yield SubjectChoice(
            **dict(subject),
            score=check.scores.get(label),
            words=words.get(label, []),
            selected=label in check.assigned,
            note=notes.get(label),
        )


def describe_decision(project: Project, decision: StoredDecision, language: str) -> CurrentDecision:
    """Describe a stored decision in terms of today's vocabulary."""
    labels = project.subjects.resolve(decision.labels)
    return CurrentDecision(
        number=decision.number,
        time=decision.time,
        reviewer=decision.reviewer,
        subjects=labels,
        names=project.subjects.names(labels, language),
    )


def build_sheet(
    context: ProjectContext,
    document: ReviewedDocument,
    decision: StoredDecision | None,
    language: str,
    check: LabelCheck | None = None,
) -> ReviewSheet:
    """Build a document's sheet. If it has a decision, exactly that decision's subjects are selected."""
    project, broader = context.project, []
    if check:
        choices, caution = list(_checked_choices(project, document.text, language, check)), None
    else:
        options = SuggestOptions(limit=_SHOWN_SUGGESTIONS, language=language, explain=True)
        (suggestions,) = context.suggest([SuggestQuery(document.text, options, every_tag=True)]).result()
        choices, caution = list(_suggested_choices(suggestions)), _caution(suggestions)
        broader = suggestions.broader
    current = describe_decision(project, decision, language) if decision else None
    if current:
        listed = {choice.uri for choice in choices}
        unlisted = [label for label in current.subjects if label not in listed]
        for subject in project.subjects.describe(unlisted, language):
            choices.append(SubjectChoice(**dict(subject), score=None, words=[], selected=True, note=None))
        for choice in choices:
            choice.selected = choice.uri in current.subjects
    based_on = current.number if current else None
    return ReviewSheet(
        **dict(document),
        choices=choices,
        broader=broader,
        caution=caution,
        decision=current,
        based_on=based_on,
    )
