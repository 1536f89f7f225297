"""The routes put together, with the headers that tell browsers what they may do."""

from importlib import metadata, resources
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikicast.serve import annif, review, schemas
from wikicast.serve.problems import answer_with_problems
from wikicast.serve.service import Service

BASE = "/v1"
_PAGE = Path(__file__).with_name("page")
_OPEN = annif.suggesting, review.searching
_GUARDED = annif.learning, review.reviewing
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_PAGE_POLICY = (
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class _BrowserRules:
    """Pages of any origin may call the open routes, as with Annif, and no others."""

    def __init__(self, app: ASGIApp) -> None:
        self.closed = app
        self.open = CORSMiddleware(
            app, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"]
        )
        routes = (route for router in _OPEN for route in router.routes)
        self.open_paths = [route.path_regex for route in routes if isinstance(route, APIRoute)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        path = scope.get("path", "").removeprefix(BASE) or "/"
        is_open = scope.get("path") != "/" and any(pattern.match(path) for pattern in self.open_paths)
        await (self.open if is_open else self.closed)(scope, receive, send_with_headers)


def _amended(document: dict[str, Any]) -> None:
    """FastAPI promises a 422 where we answer 400, and cannot see that guarded routes take a token."""
    for name in ("HTTPValidationError", "ValidationError"):
        del document["components"]["schemas"][name]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        operation["responses"].pop("422", None)
        if "403" in operation["responses"]:
            operation["security"] = [{}, {"token": []}]


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title=annif.TITLE,
        version=metadata.version("wikicast"),
        openapi_url=f"{BASE}/openapi.json",
        docs_url=f"{BASE}/ui/",
        redoc_url=None,
        static_url=f"{BASE}/ui/static",
        swagger_ui_parameters={"validatorUrl": None},  # or it would send the document's address out
        generate_unique_id_function=lambda route: route.name,
        max_body_size=schemas.MOST_BODY_BYTES,
    )
    app.state.service = service
    answer_with_problems(app)
    app.add_middleware(_BrowserRules)
    for router in (*_OPEN, *_GUARDED):
        app.include_router(router, prefix=BASE)

    @app.get("/health", tags=["Server"])
    async def health() -> schemas.Health:
        return schemas.Health(
            projects=[
                schemas.ProjectHealth(
                    project_id=id, modification_time=one.project.modified, current=one.is_current
                )
                for id, one in service.models.items()
            ]
        )

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/page/report.css", include_in_schema=False)
    async def report_style() -> FileResponse:
        return FileResponse(str(resources.files("wikicast.report.components") / "templates/page.css"))

    app.mount("/page", StaticFiles(directory=_PAGE))
    _amended(app.openapi())
    return app
