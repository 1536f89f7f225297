"""Annif's REST API."""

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

from wikicast.corpus.feedback.store import Verdict
from wikicast.corpus.readers.labels import clean_label, plain
from wikicast.serve import schemas
from wikicast.serve.problems import declared
from wikicast.serve.project import Asking
from wikicast.serve.service import (
    FORM,
    GuardedRoute,
    OpenRoute,
    Served,
    TheProject,
    TheService,
    in_model_thread,
    require_right,
)

TITLE = "wikicast, with the Annif REST API"
_MOST_FORM_FIELDS = 1000
_DETECTED_CHARACTERS = 100_000
_METADATA = "metadata_"
_SUGGEST_ERRORS = declared(400, 403, 404, 413, 415, 503)

suggesting = APIRouter(route_class=OpenRoute, tags=["Annif"])
learning = APIRouter(route_class=GuardedRoute, tags=["Annif"])


def cleaned_labels(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(clean_label, labels))))


def _described(served: Served) -> schemas.ProjectInfo:
    project, subjects = served.project, served.project.subjects
    return schemas.ProjectInfo(
        project_id=served.id,
        name=served.id,
        language=subjects.language,
        backend=schemas.Backend(backend_id=f"wikicast-{project.method}"),
        vocab=schemas.Vocabulary(vocab_id=served.id, languages=subjects.languages, size=len(subjects)),
        vocab_language=subjects.language,
        modification_time=project.modified,
        metadata_fields=project.metadata_fields,
        acceptance=project.lines,
        simulated=project.simulated,
        learns=served.feedback is not None,
    )


@suggesting.get("/")
async def show_info() -> schemas.ApiInfo:
    return schemas.ApiInfo(title=TITLE, version=metadata.version("wikicast"))


@suggesting.get("/vocabs")
async def list_vocabs(service: TheService) -> schemas.VocabularyList:
    return schemas.VocabularyList(vocabs=[_described(service[id]).vocab for id in service.models])


@suggesting.get("/projects")
async def list_projects(service: TheService) -> schemas.ProjectList:
    return schemas.ProjectList(projects=[_described(service[id]) for id in service.models])


@suggesting.get("/projects/{project_id}", responses=declared(404))
async def show_project(served: TheProject) -> schemas.ProjectInfo:
    return _described(served)


def _suggestions(
    request: Request, served: Served, documents: list[schemas.BatchDocument], options: schemas.SuggestOptions
) -> list[schemas.BatchSuggestions]:
    served.check_language(options.language)
    if options.similar:
        require_right(request)
    project = served.project
    texts = [project.text_of(document.text, document.metadata) for document in documents]
    answers = project.suggest(
        texts, Asking(options.limit, options.threshold, options.language, options.similar, options.explain)
    )
    return [
        schemas.BatchSuggestions(
            results=hits,
            decided=decided,
            acceptance=project.line,
            similar=similar,
            document_id=one.document_id,
        )
        for one, (hits, decided, similar) in zip(documents, answers, strict=True)
    ]


def _unquoted(field: bytes) -> str:
    """In pieces that end between escapes: all at once, urllib needs eighty times a long text's size."""
    pieces = re.findall(rb"(?s).{1,65536}[^%]*", field.replace(b"+", b" "))
    return b"".join(map(unquote_to_bytes, pieces)).decode(errors="replace")


def _form(body: bytes) -> tuple[schemas.SuggestForm, dict[str, str]]:
    """The form and its metadata. FastAPI's own reader would take an empty text for a missing one."""
    if body.count(b"&") >= _MOST_FORM_FIELDS:
        raise HTTPException(400, f"A form may have {_MOST_FORM_FIELDS} fields")
    pairs = (field.partition(b"=") for field in body.split(b"&"))
    given = {_unquoted(key): _unquoted(value) for key, _, value in pairs if value or key == b"text"}
    try:
        form = schemas.SuggestForm.model_validate(given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    return form, {key.removeprefix(_METADATA): given[key] for key in given if key.startswith(_METADATA)}


@suggesting.post(
    "/projects/{project_id}/suggest",
    responses=_SUGGEST_ERRORS,
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {FORM: {"schema": schemas.SuggestForm.model_json_schema()}},
        }
    },
)
async def suggest(request: Request, served: TheProject) -> schemas.Suggestions:
    """The best subjects for one text, best first."""

    def answer(body: bytes) -> schemas.Suggestions:
        form, fields = _form(body)
        return _suggestions(request, served, [schemas.BatchDocument(text=form.text, metadata=fields)], form)[
            0
        ]

    return await in_model_thread(answer, await request.body())


@suggesting.post("/projects/{project_id}/suggest-batch", responses=_SUGGEST_ERRORS)
async def suggest_batch(
    request: Request,
    served: TheProject,
    batch: schemas.Batch,
    options: Annotated[schemas.SuggestOptions, Query()],
) -> list[schemas.BatchSuggestions]:
    """The same for several texts, in their order."""
    return await in_model_thread(_suggestions, request, served, batch.documents, options)


@learning.post("/projects/{project_id}/learn", status_code=204, responses=_SUGGEST_ERRORS)
def learn(
    served: TheProject,
    documents: Annotated[list[schemas.IndexedDocument], Body(max_length=schemas.MOST_TO_LEARN), FailFast()],
) -> None:
    """Store each document's subjects, in place of its earlier ones. The next training learns from them."""
    verdicts = [
        Verdict(text, cleaned_labels(subject.uri for subject in one.subjects), plain(one.document_id))
        for one in documents
        if one.text is not None and one.subjects is not None
        if (text := served.project.text_of(one.text, one.metadata))
    ]
    served.keep(verdicts)


@suggesting.post("/detect-language", responses=declared(400, 413, 415))
def detect_language(question: schemas.LanguageQuestion) -> schemas.DetectedLanguages:
    """The share of the text's words that each of the languages has."""
    text, languages = plain(question.text[:_DETECTED_CHARACTERS]), tuple(question.languages)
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
