"""Errors as Annif words them: application/problem+json, and 400 for a request that is not valid."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from starlette.exceptions import HTTPException

from wikicast.corpus.readers.labels import plain
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import log
from wikicast.serve.schemas import MOST_BODY_BYTES, Problem

_MEDIA_TYPE = "application/problem+json"
_TOO_LARGE = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class Refusal(HTTPException):
    """An error whose title is not just its status's phrase."""

    def __init__(self, status: int, title: str, detail: str) -> None:
        super().__init__(status, detail)
        self.title = title


def declared(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's errors, for the OpenAPI document."""
    problem = {_MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    text = {"text/plain": {"schema": {"type": "string"}}}
    return {
        status: {
            "description": HTTPStatus(status).phrase,
            "content": text if status == _TOO_LARGE else problem,
        }
        for status in statuses
    }


def _problem(status: int, detail: str, title: str = "", headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem(title=title or HTTPStatus(status).phrase, status=status, detail=plain(detail))
    return JSONResponse(problem.model_dump(), status, headers, _MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        if error.status_code == _TOO_LARGE:
            return PlainTextResponse(f"A request may hold {MOST_BODY_BYTES:,} bytes", _TOO_LARGE)
        return _problem(error.status_code, error.detail, getattr(error, "title", ""), error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return _problem(400, f"{'.'.join(map(str, fault['loc']))[:200]}: {fault['msg']}")

    @app.exception_handler(WikicastError)
    async def unavailable(_: Request, error: WikicastError) -> Response:
        # The message names files, which are the operator's business.
        log.error("%s", error)
        return _problem(503, "This cannot be done now; the server's log says why", "Service unavailable")

    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> Response:
        return _problem(500, "The server failed; its log says why")
