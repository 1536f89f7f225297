"""The routes of Annif's REST API, with its parameters, status codes and error bodies."""

import asyncio
import re
from collections.abc import Iterable
from importlib import metadata
from typing import Annotated
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Body, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import FailFast, ValidationError
from simplemma import LanguageDetector
from simplemma.strategies import DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from wikicast.corpus.feedback.saving import save_decisions
from wikicast.corpus.feedback.store import NewDecision
from wikicast.corpus.readers.labels import cell_to_text
from wikicast.io.unicode import stream_safe
from wikicast.serve import schemas
from wikicast.serve.batching import MAX_BATCH_CHARACTERS
from wikicast.serve.monitoring import count_documents
from wikicast.serve.problems import error_responses
from wikicast.serve.project import SuggestQuery
from wikicast.serve.registry import ProjectContext
from wikicast.serve.routing import (
    FORM_MEDIA_TYPE,
    ProjectDep,
    PublicRoute,
    RegistryDep,
    TokenRoute,
    require_token,
)

TITLE = "wikicast, with the Annif REST API"
_MAX_FORM_FIELDS = 1000
_DETECTED_CHARACTERS = 100_000
_METADATA_PREFIX = "metadata_"
_SUGGEST_ERRORS = error_responses(400, 403, 404, 413, 415, 503)

ReviewerQuery = Annotated[schemas.ReviewerName, Query(description="the reviewer's name, for the record")]

public_router = APIRouter(route_class=PublicRoute, tags=["Annif"])
learn_router = APIRouter(route_class=TokenRoute, tags=["Annif"])


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Drop empty and repeated labels."""
    return list(dict.fromkeys(filter(None, labels)))


def _project_info(context: ProjectContext) -> schemas.ProjectInfo:
    project, subjects = context.project, context.project.subjects
    return schemas.ProjectInfo(
        project_id=context.id,
        name=context.id,
        language=subjects.language,
        backend=schemas.BackendInfo(backend_id=f"wikicast-{project.method}"),
        vocab=schemas.VocabularyInfo(vocab_id=context.id, languages=subjects.languages, size=len(subjects)),
        vocab_language=subjects.language,
        modification_time=project.modified,
        metadata_fields=project.metadata_fields,
        acceptance=project.thresholds,
        simulated=project.simulated,
        learns=context.feedback is not None,
    )


@public_router.get("/")
async def show_info() -> schemas.ApiInfo:
    """Give the server's name and version."""
    return schemas.ApiInfo(title=TITLE, version=metadata.version("wikicast"))


@public_router.get("/vocabs")
async def list_vocabs(registry: RegistryDep) -> schemas.VocabularyList:
    """List the vocabularies: one for each project."""
    return schemas.VocabularyList(vocabs=[_project_info(registry[id]).vocab for id in registry.watchers])


@public_router.get("/projects")
async def list_projects(registry: RegistryDep) -> schemas.ProjectList:
    """List the projects: one for each served model."""
    return schemas.ProjectList(projects=[_project_info(registry[id]) for id in registry.watchers])


@public_router.get("/projects/{project_id}", responses=error_responses(404))
async def show_project(context: ProjectDep) -> schemas.ProjectInfo:
    """Describe one project."""
    return _project_info(context)


async def _suggestions(
    request: Request, context: ProjectContext, options: schemas.SuggestOptions, queries: list[SuggestQuery]
) -> list[schemas.SuggestResponse]:
    context.check_language(options.language)
    if options.similar:
        require_token(request)
    answers = await asyncio.wrap_future(context.suggest(queries))
    count_documents(request.scope, answers)
    return answers


def _unquoted(field: bytes) -> str:
    """Percent-decode a form field in pieces: all at once, urllib needs eighty times a long text's size."""
    pieces = re.findall(rb"(?s).{1,65536}[^%]*", field.replace(b"+", b" "))
    return b"".join(map(unquote_to_bytes, pieces)).decode(errors="replace")


def _parse_form(body: bytes) -> tuple[schemas.SuggestForm, dict[str, str]]:
    """Parse the form and its metadata. FastAPI's own parser would take an empty text for a missing one."""
    if body.count(b"&") >= _MAX_FORM_FIELDS:
        raise HTTPException(400, f"A form may have {_MAX_FORM_FIELDS} fields")
    pairs = (field.partition(b"=") for field in body.split(b"&"))
    given = {_unquoted(key): _unquoted(value) for key, _, value in pairs if value or key == b"text"}
    try:
        form = schemas.SuggestForm.model_validate(given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    return form, {
        key.removeprefix(_METADATA_PREFIX): given[key] for key in given if key.startswith(_METADATA_PREFIX)
    }


@public_router.post(
    "/projects/{project_id}/suggest",
    responses=_SUGGEST_ERRORS,
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {FORM_MEDIA_TYPE: {"schema": schemas.SuggestForm.model_json_schema()}},
        }
    },
)
async def suggest(request: Request, context: ProjectDep) -> schemas.SuggestResponse:
    """Suggest subjects for one text, best first."""
    body = await request.body()
    # Decoding a long form would hold up every other request, and a short one is not worth a thread.
    is_long = len(body) > MAX_BATCH_CHARACTERS
    form, fields = await asyncio.to_thread(_parse_form, body) if is_long else _parse_form(body)
    (answer,) = await _suggestions(request, context, form, [SuggestQuery(form.text, form, fields)])
    return answer


@public_router.post("/projects/{project_id}/suggest-batch", responses=_SUGGEST_ERRORS)
async def suggest_batch(
    request: Request,
    context: ProjectDep,
    batch: schemas.BatchRequest,
    options: Annotated[schemas.SuggestOptions, Query()],
) -> list[schemas.BatchSuggestResponse]:
    """Suggest subjects for several texts, in their order."""
    queries = [SuggestQuery(document.text, options, document.metadata) for document in batch.documents]
    answers = await _suggestions(request, context, options, queries)
    return [
        schemas.BatchSuggestResponse(**vars(answer), document_id=document.document_id)
        for document, answer in zip(batch.documents, answers, strict=True)
    ]


@learn_router.post("/projects/{project_id}/learn", status_code=204, responses=_SUGGEST_ERRORS)
def learn(
    context: ProjectDep,
    documents: Annotated[
        list[schemas.IndexedDocument], Body(max_length=schemas.MAX_LEARN_DOCUMENTS), FailFast()
    ],
    reviewer: ReviewerQuery = "",
) -> None:
    """Store each document's subjects, in place of its earlier ones. The next training learns from them."""
    feedback = context.require_feedback()
    decisions = [
        NewDecision(
            text=text,
            labels=distinct_labels(subject.uri for subject in document.subjects),
            document_id=cell_to_text(document.document_id),
            reviewer=reviewer or None,
        )
        for document in documents
        if document.text is not None and document.subjects is not None
        if (text := context.project.join_text(document.text, document.metadata))
    ]
    save_decisions(feedback, decisions)
    context.log_unknown_subjects(decisions)


@public_router.post("/detect-language", responses=error_responses(400, 413, 415))
def detect_language(request: schemas.DetectLanguageRequest) -> schemas.DetectedLanguages:
    """Give the share of the text's words that belong to each of the candidate languages."""
    text = stream_safe(cell_to_text(request.text[:_DETECTED_CHARACTERS]))
    languages = tuple(request.languages)
    if not SUPPORTED_LANGUAGES.issuperset(languages):
        raise HTTPException(400, "unsupported candidate languages")
    detector = LanguageDetector(languages, lemmatization_strategy=DefaultStrategy(low_memory=True))
    shares = detector.proportion_in_each_language(text)
    return schemas.DetectedLanguages(
        results=[
            schemas.DetectedLanguage(language=None if language == "unk" else language, score=share)
            for language, share in sorted(shares.items(), key=lambda pair: -pair[1])
        ]
    )
