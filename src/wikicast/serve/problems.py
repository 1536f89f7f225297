"""Error responses in Annif's form: RFC 9457 problem details, with status 400 for an invalid request."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from wikicast.corpus.feedback.store import MissingFeedbackError
from wikicast.corpus.readers.labels import cell_to_text
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import log
from wikicast.serve.schemas import MAX_BODY_BYTES, ProblemDetails

PROBLEM_MEDIA_TYPE = "application/problem+json"
_TOO_LARGE = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class ProblemError(HTTPException):
    """An HTTP error with a title of its own, in place of its status's phrase."""

    def __init__(self, status: int, title: str, detail: str) -> None:
        super().__init__(status, detail)
        self.title = title


def error_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe a route's errors for the OpenAPI document."""
    problem = {PROBLEM_MEDIA_TYPE: {"schema": ProblemDetails.model_json_schema()}}
    text = {"text/plain": {"schema": {"type": "string"}}}
    return {
        status: {
            "description": HTTPStatus(status).phrase,
            "content": text if status == _TOO_LARGE else problem,
        }
        for status in statuses
    }


def _problem(status: int, detail: str, title: str = "", headers: Mapping[str, str] | None = None) -> Response:
    problem = ProblemDetails(
        title=title or HTTPStatus(status).phrase, status=status, detail=cell_to_text(detail)
    )
    return JSONResponse(problem.model_dump(), status, headers, PROBLEM_MEDIA_TYPE)


def add_error_handlers(app: FastAPI) -> None:
    """Turn every exception of the app's routes into a problem response."""

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        if error.status_code == _TOO_LARGE:
            return PlainTextResponse(f"A request may hold {MAX_BODY_BYTES:,} bytes", _TOO_LARGE)
        return _problem(error.status_code, error.detail, getattr(error, "title", ""), error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return _problem(400, f"{'.'.join(map(str, fault['loc']))[:200]}: {fault['msg']}")

    @app.exception_handler(ClientDisconnect)
    async def disconnected(_: Request, error: ClientDisconnect) -> Response:
        return _problem(400, "The request ended before its body did")

    @app.exception_handler(WikicastError)
    async def unavailable(_: Request, error: WikicastError) -> Response:
        # The message names files, which are the operator's business.
        log.error("%s", error)
        if isinstance(error, MissingFeedbackError):
            detail = "The feedback file has been moved or deleted. Ask whoever runs the server to put it back"
        else:
            detail = "This cannot be done now; the server's log says why"
        return _problem(503, detail, "Service unavailable")

    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> Response:
        return _problem(500, "The server failed; its log says why")
