"""The ASGI application: the API's routes, the review page, and the headers that restrict browsers."""

from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikicast.serve import annif, review, schemas
from wikicast.serve.monitoring import METRICS_MEDIA_TYPE, MonitoringMiddleware, RequestLog, ServerMetrics
from wikicast.serve.problems import add_error_handlers, error_responses
from wikicast.serve.registry import ProjectRegistry
from wikicast.serve.routing import require_token

API_PREFIX = "/v1"
_PAGE = Path(__file__).with_name("page")
_ROUTERS = annif.public_router, annif.learn_router, review.search_router, review.review_router
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_PAGE_POLICY = (
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class _BrowserHeaders:
    """Middleware that adds the security headers to every response, and CORS for the allowed origins."""

    def __init__(self, app: ASGIApp, allowed_origins: Sequence[str]) -> None:
        self.app = CORSMiddleware(
            app,
            allow_origins=allowed_origins,
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["*"],
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self.app(scope, receive, send_with_headers)


def _correct_openapi(document: dict[str, Any]) -> None:
    """Drop the 422 that FastAPI promises where we answer 400, and say which routes take the token."""
    for name in ("HTTPValidationError", "ValidationError"):
        del document["components"]["schemas"][name]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        operation["responses"].pop("422", None)
        if "403" in operation["responses"]:
            operation["security"] = [{}, {"token": []}]


def create_app(
    registry: ProjectRegistry, request_log: RequestLog | None = None, metrics_folder: Path | None = None
) -> ASGIApp:
    """Build the application that serves the registry's projects. Workers share their `metrics_folder`."""
    server_metrics = ServerMetrics(registry.watchers, metrics_folder)
    app = FastAPIOffline(
        title=annif.TITLE,
        version=metadata.version("wikicast"),
        openapi_url=f"{API_PREFIX}/openapi.json",
        docs_url=f"{API_PREFIX}/ui/",
        redoc_url=None,
        static_url=f"{API_PREFIX}/ui/static",
        swagger_ui_parameters={"validatorUrl": None},  # or it would send the document's address out
        generate_unique_id_function=lambda route: route.name,
        max_body_size=schemas.MAX_BODY_BYTES,
    )
    app.state.registry = registry
    add_error_handlers(app)
    app.add_middleware(_BrowserHeaders, allowed_origins=registry.access.allowed_origins)
    for router in _ROUTERS:
        app.include_router(router, prefix=API_PREFIX)

    @app.get("/health", tags=["Server"])
    async def health() -> schemas.ServerHealth:
        """Answer 200 while the server runs, with the state of each model."""
        return schemas.ServerHealth(
            projects=[
                schemas.ProjectHealth(
                    project_id=id, modification_time=watcher.project.modified, current=watcher.is_current
                )
                for id, watcher in registry.watchers.items()
            ]
        )

    @app.get("/metrics", tags=["Server"], response_class=PlainTextResponse, responses=error_responses(403))
    def metrics(request: Request) -> Response:
        """Give Prometheus the metrics of all workers. This needs the token if WIKICAST_TOKEN is set."""
        # Prometheus could not be configured with a token that changes at every start.
        if not registry.access.is_new_token:
            require_token(request)
        return Response(server_metrics.exposition(), media_type=METRICS_MEDIA_TYPE)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/page/report.css", include_in_schema=False)
    async def report_style() -> FileResponse:
        return FileResponse(str(resources.files("wikicast.report.components") / "templates/page.css"))

    app.mount("/page", StaticFiles(directory=_PAGE))
    _correct_openapi(app.openapi())
    # Outside FastAPI's own middleware, to see the answers that it gives.
    return MonitoringMiddleware(app, registry.watchers, server_metrics, request_log)
