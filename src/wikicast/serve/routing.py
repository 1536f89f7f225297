"""What routes are built from: their dependencies, and the checks made before a request's body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute

from wikicast.serve.registry import ProjectContext, ProjectRegistry

FORM_MEDIA_TYPE = "application/x-www-form-urlencoded"


async def _registry(request: Request) -> ProjectRegistry:
    return request.app.state.registry


async def _project_context(request: Request, project_id: str) -> ProjectContext:
    return request.app.state.registry[project_id]


RegistryDep = Annotated[ProjectRegistry, Depends(_registry)]
ProjectDep = Annotated[ProjectContext, Depends(_project_context)]


def require_token(request: Request) -> None:
    """Answer 403 unless the request carries the server's token."""
    if not request.app.state.registry.access.has_token(request.headers):
        raise HTTPException(
            403,
            "This needs the server's token, which is in the link that it printed when it started, or in "
            "WIKICAST_TOKEN. Send it as `Authorization: Bearer TOKEN`",
        )


class PublicRoute(APIRoute):
    """A route that needs no token. It refuses other origins and, as Annif does, a body of the wrong type."""

    needs_token = False
    checks_host = False  # see AccessPolicy.origin_error

    def _check(self, request: Request) -> None:
        if self.needs_token:
            require_token(request)
        if error := request.app.state.registry.access.origin_error(request.headers, self.checks_host):
            raise HTTPException(403, error)
        expected = "application/json" if self.body_field else FORM_MEDIA_TYPE
        given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if request.method == "POST" and given not in (expected, ""):
            raise HTTPException(415, f"Invalid Content-type ({given[:100]}), expected {expected}")

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Put the checks before FastAPI's handler, which would read the body first."""
        handle = super().get_route_handler()

        async def check_and_handle(request: Request) -> Response:
            self._check(request)
            return await handle(request)

        return check_and_handle


class VocabularyRoute(PublicRoute):
    """A route that shows labels in answer to a GET, where only `Host` gives DNS rebinding away."""

    checks_host = True


class TokenRoute(PublicRoute):
    """A route that writes decisions or reads stored documents."""

    needs_token = True
