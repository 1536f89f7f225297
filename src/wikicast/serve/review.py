"""The routes behind the review page: the subject search, the queues, decisions and their export."""

import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, HTTPException, Query, Response
from fastapi import Path as PathParameter
from fastapi.responses import JSONResponse

from wikicast.corpus.feedback.latest import DocumentKey, LatestDecisions
from wikicast.corpus.feedback.saving import OutdatedDecisionError, save_decisions, save_if_unchanged
from wikicast.corpus.feedback.store import NewDecision, StoredDecision
from wikicast.corpus.readers.records import clean_text
from wikicast.serve import review_schemas as schemas
from wikicast.serve.access import SESSION_HEADER
from wikicast.serve.annif import ReviewerQuery, distinct_labels
from wikicast.serve.export import write_decisions
from wikicast.serve.leases import SessionLeases
from wikicast.serve.problems import PROBLEM_MEDIA_TYPE, error_responses
from wikicast.serve.project import Project
from wikicast.serve.queues import QueueItem
from wikicast.serve.registry import ProjectContext
from wikicast.serve.routing import ProjectDep, TokenRoute, VocabularyRoute
from wikicast.serve.sheets import build_sheet, describe_decision

_UNNAMED_REVIEWER = "Another reviewer"
_EXPORT_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
_CONFLICT_RESPONSE: dict[int | str, dict[str, Any]] = {
    409: {
        "model": schemas.DecisionConflict,
        "content": {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/DecisionConflict"}}},
    }
}

SessionHeader = Annotated[
    str,
    Header(
        alias=SESSION_HEADER,
        max_length=100,
        description="any name for the reviewer's session, under which the document is leased to it",
    ),
]

search_router = APIRouter(route_class=VocabularyRoute, prefix="/projects/{project_id}", tags=["Review"])
review_router = APIRouter(
    route_class=TokenRoute,
    prefix="/projects/{project_id}",
    tags=["Review"],
    responses=error_responses(400, 403, 404, 413, 415, 503),
)


@search_router.get("/subjects", responses=error_responses(400, 403, 404))
def search_subjects(
    context: ProjectDep,
    query: Annotated[str, Query(max_length=500)],
    limit: Annotated[int, Query(ge=0, le=100)] = 10,
    language: str = "",
) -> list[schemas.SubjectMatch]:
    """Search names in every language, alternative names and notations. Case and accents do not count."""
    context.check_language(language)
    return context.project.subjects.search(query, limit, language)


def _key_of(document: schemas.ReviewedDocument) -> DocumentKey:
    unique_id = document.document_id if document.known_by == "id" else None
    return DocumentKey.of(unique_id or None, document.text)


@review_router.post("/sheet")
def review_text(
    context: ProjectDep, document: schemas.ReviewedDocument, language: str = ""
) -> schemas.ReviewSheet:
    """Suggest subjects for a text, with the decision on it if there is one. Nothing is stored."""
    context.check_language(language)
    key = _key_of(document)
    document.text, document.known_by = clean_text([document.text]), "id" if key.id else "text"
    return build_sheet(context, document, context.latest_decisions().get(key), language)


def _progress(
    context: ProjectContext, queues: Mapping[schemas.QueueName, list[QueueItem]]
) -> list[schemas.QueueProgress]:
    counts = context.decision_cache.count_decided(context.feedback, queues.values())
    return [
        schemas.QueueProgress(name=name, size=len(queue), decided=decided)
        for (name, queue), decided in zip(queues.items(), counts, strict=True)
    ]


@review_router.get("/queues")
def list_queues(context: ProjectDep) -> list[schemas.QueueProgress]:
    """List the queues. There are none unless the model is in the folder where the workflow wrote it."""
    return _progress(context, context.queues.current())


def _next_available(
    queue: Sequence[QueueItem], start: int, latest: LatestDecisions, leases: SessionLeases
) -> int | None:
    """Find the first position from `start` on, wrapping round, that is neither decided nor leased."""
    for position in chain(range(start, len(queue)), range(min(start, len(queue)))):
        key = queue[position].key
        if not latest.get(key) and leases.other_holder(key) is None:
            return position
    return None


@review_router.get("/queues/{name}")
def show_queue(
    context: ProjectDep,
    name: schemas.QueueName,
    position: Annotated[int, Query(ge=0)] = 0,
    undecided: Annotated[
        bool, Query(description="move on to the next undecided document that nobody else has open")
    ] = False,
    language: str = "",
    reviewer: ReviewerQuery = "",
    session: SessionHeader = "",
) -> schemas.QueuePosition:
    """Open one document of a queue, and lease it to the session so that no other reviewer is given it."""
    context.check_language(language)
    queues = context.queues.current()
    queue = queues.get(name, [])
    with context.leases.locked(context.id, session) as leases:
        # Read under the lock: a reviewer who gave up a lease a moment ago had saved before that.
        latest = context.latest_decisions()
        found = _next_available(queue, position, latest, leases) if undecided else position
        item = queue[found] if found is not None and found < len(queue) else None
        leases.hold(item.key if item else None, reviewer or _UNNAMED_REVIEWER)
        open_by = leases.other_holder(item.key) if item else None
        decision = latest.get(item.key) if item else None
    progress = _progress(context, queues)
    if item is None:
        return schemas.QueuePosition(queues=progress, position=None, sheet=None)
    document = schemas.ReviewedDocument.model_construct(
        text=item.text.as_py(), document_id=item.id, known_by="id" if item.key.id else "text"
    )
    sheet = build_sheet(context, document, decision, language, item.check)
    return schemas.QueuePosition(queues=progress, position=found, sheet=sheet, open_by=open_by)


@review_router.put("/lease", status_code=204)
def renew_lease(
    context: ProjectDep,
    document: schemas.ReviewedDocument,
    reviewer: ReviewerQuery = "",
    session: SessionHeader = "",
) -> None:
    """Keep a document leased to the session for another 150 seconds, unless another session holds it."""
    key = _key_of(document)
    with context.leases.locked(context.id, session) as leases:
        leases.hold(key, reviewer or _UNNAMED_REVIEWER)


@review_router.delete("/lease", status_code=204)
def release_lease(context: ProjectDep, session: SessionHeader = "") -> None:
    """Let other reviewers have the document that the session had open."""
    with context.leases.locked(context.id, session) as leases:
        leases.hold(None, _UNNAMED_REVIEWER)


def _conflict(project: Project, current: StoredDecision | None, language: str) -> Response:
    if current:
        change = f"{current.reviewer or _UNNAMED_REVIEWER} decided this document"
    else:
        change = "The decision on this document was undone"
    conflict = schemas.DecisionConflict(
        title="Conflict",
        status=409,
        detail=f"{change} after you opened it",
        decision=describe_decision(project, current, language) if current else None,
    )
    return JSONResponse(conflict.model_dump(), conflict.status, media_type=PROBLEM_MEDIA_TYPE)


@review_router.post(
    "/decisions", status_code=201, response_model=schemas.SavedDecision, responses=_CONFLICT_RESPONSE
)
def decide(
    context: ProjectDep, request: schemas.DecisionRequest, language: str = ""
) -> schemas.SavedDecision | Response:
    """Save a decision on one document. Sending the same one again stores nothing, and gives its number."""
    context.check_language(language)
    feedback = context.require_feedback()
    if not (text := clean_text([request.text])):
        raise HTTPException(400, "text: there is nothing to learn from an empty one")
    new = NewDecision(
        text=text,
        labels=distinct_labels(request.subjects),
        document_id=request.document_id,
        known_by=request.known_by,
        reviewer=request.reviewer or None,
    )
    try:
        if "based_on" in request.model_fields_set:
            number = save_if_unchanged(feedback, new, request.based_on)
        else:
            (number,) = save_decisions(feedback, [new])
    except OutdatedDecisionError as error:
        return _conflict(context.project, error.current, language)
    context.log_unknown_subjects([new])
    return schemas.SavedDecision(number=number)


@review_router.delete("/decisions/{number}", status_code=204)
def undo(
    context: ProjectDep,
    number: Annotated[int, PathParameter(ge=1, le=schemas.MAX_DECISION_NUMBER)],
    reviewer: ReviewerQuery = "",
) -> None:
    """Withdraw a decision. The one before it on the same document counts again."""
    if not context.require_feedback().undo(number, reviewer or None):
        raise HTTPException(404, f"Project '{context.id}' has no decision {number}")


@review_router.get(
    "/decisions",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _EXPORT_MEDIA_TYPES.values()}}},
)
def export_decisions(
    context: ProjectDep, format: Literal["csv", "jsonl"] = "jsonl", language: str = ""
) -> Response:
    """Export the decision that counts for each document, as a file that `train:` can read."""
    context.check_language(language)
    names = partial(context.project.subjects.names, language=language)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"decisions.{format}")
        write_decisions(path, context.require_feedback(), names)
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), headers=headers, media_type=_EXPORT_MEDIA_TYPES[format])
