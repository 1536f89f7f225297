"""What the review page asks for beyond Annif's API: names, queues, decisions and their export."""

import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi import Path as InPath

from wikicast.corpus.feedback.latest import Identity, Latest
from wikicast.corpus.feedback.store import Verdict
from wikicast.corpus.readers.records import clean_text
from wikicast.serve import schemas
from wikicast.serve.annif import cleaned_labels
from wikicast.serve.export import write_decisions
from wikicast.serve.problems import declared
from wikicast.serve.project import Asking, Project
from wikicast.serve.queues import Checked, Waiting
from wikicast.serve.service import GuardedRoute, OpenRoute, Served, TheProject

_SHOWN = 10
_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
_ERRORS = declared(400, 403, 404, 413, 415, 503)

searching = APIRouter(route_class=OpenRoute, prefix="/projects/{project_id}", tags=["Review"])
reviewing = APIRouter(
    route_class=GuardedRoute, prefix="/projects/{project_id}", tags=["Review"], responses=_ERRORS
)


@searching.get("/subjects", responses=declared(400, 404))
def search_subjects(
    served: TheProject,
    query: Annotated[str, Query(max_length=500)],
    limit: Annotated[int, Query(ge=0, le=100)] = _SHOWN,
    language: str = "",
) -> list[schemas.FoundSubject]:
    """Search names in every language, alternative names and notations. Case and accents do not count."""
    served.check_language(language)
    return served.project.subjects.search(query, limit, language)


def _for_new(project: Project, text: str, language: str) -> Iterator[schemas.Choice]:
    """The model's tags, selected, among its next best guesses."""
    (answer,) = project.suggest([text], Asking(schemas.MOST_SUBJECTS, language=language, explain=True))
    for place, hit in enumerate(answer.hits):
        if hit.decided or place < _SHOWN:
            yield schemas.Choice(**dict(hit), selected=hit.decided, note="accepted" if hit.accepted else None)


def _for_training(project: Project, text: str, language: str, checked: Checked) -> Iterator[schemas.Choice]:
    """The labels that the document has, selected. Only the reviewer changes them."""
    notes = dict.fromkeys(checked.assigned, "assigned")
    notes |= dict.fromkeys(checked.missing, "missing") | dict.fromkeys(checked.doubtful, "doubtful")
    labels = list(dict.fromkeys([*checked.missing, *checked.doubtful, *checked.assigned, *checked.scores]))
    words = project.words_behind(text, labels)
    for label, subject in zip(labels, project.subjects.describe(labels, language), strict=True):
        yield schemas.Choice(
            **dict(subject),
            score=checked.scores.get(label),
            words=words.get(label, []),
            selected=label in checked.assigned,
            note=notes.get(label),
        )


def _sheet(
    served: Served,
    language: str,
    latest: Latest,
    text: str,
    identity: Identity,
    id: str | None = None,
    checked: Checked | None = None,
) -> schemas.Sheet:
    project, standing = served.project, None
    choices = list(
        _for_training(project, text, language, checked) if checked else _for_new(project, text, language)
    )
    if decision := latest.on(identity):
        labels, shown = project.subjects.respelt(decision.labels), {choice.uri for choice in choices}
        standing = schemas.StandingDecision(number=decision.number, time=decision.time, subjects=labels)
        added = project.subjects.describe([label for label in labels if label not in shown], language)
        choices += [
            schemas.Choice(**dict(one), score=None, words=[], selected=True, note=None) for one in added
        ]
        for choice in choices:
            choice.selected = choice.uri in labels
    known_by = "text" if identity.id is None else "id"
    return schemas.Sheet(text=text, document_id=id, known_by=known_by, choices=choices, decision=standing)


@reviewing.post("/sheet")
def review_text(served: TheProject, pasted: schemas.Pasted, language: str = "") -> schemas.Sheet:
    """Suggestions for a text, with the decision on it if there is one. Nothing is stored."""
    served.check_language(language)
    text = clean_text([pasted.text])
    return _sheet(served, language, served.latest(), text, Identity.of(None, text))


def _progress(queues: Mapping[schemas.QueueName, list[Waiting]], latest: Latest) -> list[schemas.Progress]:
    return [
        schemas.Progress(
            name=name, size=len(queue), decided=sum(bool(latest.on(one.identity)) for one in queue)
        )
        for name, queue in queues.items()
    ]


@reviewing.get("/queues")
def list_queues(served: TheProject) -> list[schemas.Progress]:
    """Empty unless the model is in the folder where the workflow wrote it."""
    return _progress(served.queues.current(), served.latest())


@reviewing.get("/queues/{name}")
def show_queue(
    served: TheProject,
    name: schemas.QueueName,
    position: Annotated[int, Query(ge=0)] = 0,
    undecided: Annotated[bool, Query(description="move on to the next undecided one, round the end")] = False,
    language: str = "",
) -> schemas.QueuePlace:
    """One document of a queue, and the progress of all."""
    served.check_language(language)
    latest, queues = served.latest(), served.queues.current()
    queue, progress = queues.get(name, []), _progress(queues, latest)
    onwards = range(position, len(queue))
    places = chain(onwards, range(min(position, len(queue)))) if undecided else onwards
    at = next((at for at in places if not (undecided and latest.on(queue[at].identity))), None)
    if at is None:
        return schemas.QueuePlace(queues=progress, position=None, sheet=None)
    one = queue[at]
    sheet = _sheet(served, language, latest, one.text.as_py(), one.identity, one.id, one.checked)
    return schemas.QueuePlace(queues=progress, position=at, sheet=sheet)


@reviewing.post("/decisions", status_code=201)
def decide(served: TheProject, decision: schemas.NewDecision) -> schemas.Saved:
    """As `learn` for one document, but it can be undone."""
    if not (text := clean_text([decision.text])):
        raise HTTPException(400, "text: there is nothing to learn from an empty one")
    (number,) = served.keep(
        [Verdict(text, cleaned_labels(decision.subjects), decision.document_id, decision.known_by)]
    )
    return schemas.Saved(number=number)


@reviewing.delete("/decisions/{number}", status_code=204)
def undo(served: TheProject, number: Annotated[int, InPath(ge=1, le=2**53)]) -> None:
    """Withdraw a decision. The one before it on the same document counts again."""
    if not served.store().undo(number):
        raise HTTPException(404, f"Project '{served.id}' has no decision {number}")


@reviewing.get(
    "/decisions",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def export_decisions(
    served: TheProject, format: Literal["csv", "jsonl"] = "jsonl", language: str = ""
) -> Response:
    """The decision that counts for each document, as a file that `train:` can read."""
    served.check_language(language)
    subjects = served.project.subjects
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"decisions.{format}")
        write_decisions(path, served.store(), partial(subjects.names, language=language))
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), headers=headers, media_type=_MEDIA_TYPES[format])
