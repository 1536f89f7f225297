"""What the routes share: the projects, the feedback file, and the checks made before a body is read."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute

from wikicast.corpus.feedback.latest import Latest
from wikicast.corpus.feedback.store import FeedbackStore, Verdict
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log
from wikicast.serve.access import Access
from wikicast.serve.problems import Refusal
from wikicast.serve.project import Project
from wikicast.serve.queues import Queues
from wikicast.serve.reloading import Watched

FORM = "application/x-www-form-urlencoded"
Result = TypeVar("Result")
# More threads only fight over the interpreter. With two, a long document does not hold up all the others.
_MODEL_THREADS = ThreadPoolExecutor(2)


class _Decided:
    """A project's decisions, kept between requests. Other workers write to the same file."""

    def __init__(self) -> None:
        self._latest, self._lock = Latest(), threading.Lock()

    def latest(self, feedback: FeedbackStore | None) -> Latest:
        with self._lock:
            self._latest = self._latest.caught_up(feedback) if feedback else Latest()
            return self._latest


class Served(NamedTuple):
    """A project as one request sees it, whatever is reloaded meanwhile."""

    id: str
    project: Project
    queues: Queues
    feedback: FeedbackStore | None
    decided: _Decided

    def latest(self) -> Latest:
        return self.decided.latest(self.feedback)

    def check_language(self, language: str) -> None:
        if language and not self.project.subjects.has_language(language):
            raise HTTPException(400, f'language "{language}" not supported by vocabulary')

    def store(self) -> FeedbackStore:
        if not self.feedback:
            detail = (
                f"Project '{self.id}' is not configured to allow learning via API; serve it with --feedback"
            )
            raise Refusal(403, "Learning not allowed", detail)
        return self.feedback

    def keep(self, verdicts: Sequence[Verdict]) -> list[int]:
        numbers = self.store().add(verdicts)
        subjects = self.project.subjects
        labels = subjects.respelt(sorted({label for verdict in verdicts for label in verdict.labels}))
        if unknown := [label for label in labels if label not in subjects]:
            log.log(
                NOTICE,
                "%s: %d decided subjects are unknown, such as %.80r",
                self.id,
                len(unknown),
                min(unknown),
            )
        return numbers


class Service:
    def __init__(self, models: Sequence[Watched], feedback: Path | None, access: Access) -> None:
        self.feedback, self.access = feedback, access
        self.models: dict[str, Watched] = {}
        for model in models:
            if (other := self.models.setdefault(model.id, model)) is not model:
                raise WikicastError(
                    f"{other.folder} and {model.folder} are both the project '{model.id}'; serve one of them"
                )
        self._queues = {model.id: Queues(model.folder) for model in models}
        self._decided = {model.id: _Decided() for model in models}

    def __getitem__(self, id: str) -> Served:
        if id not in self.models:
            raise Refusal(404, "Project not found", f"Project '{id}' not found")
        feedback = FeedbackStore(self.feedback, id) if self.feedback else None
        return Served(id, self.models[id].project, self._queues[id], feedback, self._decided[id])


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _served(request: Request, project_id: str) -> Served:
    return request.app.state.service[project_id]


TheService = Annotated[Service, Depends(_service)]
TheProject = Annotated[Served, Depends(_served)]


async def in_model_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    return await asyncio.wrap_future(_MODEL_THREADS.submit(work, *arguments))


def require_right(request: Request) -> None:
    if objection := request.app.state.service.access.objection(request.headers):
        raise HTTPException(403, objection)


class OpenRoute(APIRoute):
    """Refuses a body of the wrong type, as Annif does."""

    def check(self, request: Request) -> None:
        wanted = "application/json" if self.body_field else FORM
        given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if request.method == "POST" and given not in (wanted, ""):
            raise HTTPException(415, f"Invalid Content-type ({given[:100]}), expected {wanted}")

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            self.check(request)
            return await handle(request)

        return checked


class GuardedRoute(OpenRoute):
    """For what writes decisions or reads stored documents."""

    def check(self, request: Request) -> None:
        require_right(request)
        super().check(request)
