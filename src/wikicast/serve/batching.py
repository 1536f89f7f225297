"""Dynamic batching: the requests that arrive while a model is busy are answered together, in one prediction.

Nothing waits for a batch to fill, so a lone request is answered at once.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from wikicast.serve.project import Project, SuggestQuery
from wikicast.serve.schemas import SuggestResponse

# Larger batches save next to nothing, and keep their first requests waiting.
MAX_BATCH_TEXTS = 64
MAX_BATCH_CHARACTERS = 100_000


class _Request(NamedTuple):
    project: Project  # not its id: a request keeps its model through a reload
    queries: Sequence[SuggestQuery]
    characters: int
    answers: Future[list[SuggestResponse]]


def _answer(batch: Sequence[_Request]) -> None:
    """Answer requests to one project. If that fails, try each alone, so that only the one at fault fails."""
    try:
        answers = iter(batch[0].project.suggest([query for request in batch for query in request.queries]))
    except Exception as error:
        if len(batch) == 1:
            batch[0].answers.set_exception(error)
        else:
            for request in batch:
                _answer([request])
    else:
        for request in batch:
            request.answers.set_result(list(islice(answers, len(request.queries))))


class _RequestQueue:
    """Waiting requests, and the one thread that answers them, oldest first."""

    def __init__(self) -> None:
        self._waiting: list[_Request] = []
        self._lock, self._thread = threading.Lock(), ThreadPoolExecutor(1)

    def put(self, request: _Request) -> None:
        with self._lock:
            self._waiting.append(request)
        self._thread.submit(self._answer_next_batch)

    def _take_batch(self) -> list[_Request]:
        """Take the oldest request, and as many of the next ones to its project as fit."""
        batch: list[_Request] = []
        texts = characters = 0
        with self._lock:
            for request in self._waiting:
                if request.project is self._waiting[0].project:
                    texts, characters = texts + len(request.queries), characters + request.characters
                    if batch and (texts > MAX_BATCH_TEXTS or characters > MAX_BATCH_CHARACTERS):
                        break
                    batch.append(request)
            taken = {request.answers for request in batch}
            self._waiting = [request for request in self._waiting if request.answers not in taken]
        return batch

    def _answer_next_batch(self) -> None:
        if batch := [one for one in self._take_batch() if one.answers.set_running_or_notify_cancel()]:
            _answer(batch)


class Batcher:
    """Runs a worker's predictions in batches. Long requests have their own thread, and hold up no others."""

    def __init__(self) -> None:
        self._short, self._long = _RequestQueue(), _RequestQueue()

    def submit(self, project: Project, queries: Sequence[SuggestQuery]) -> Future[list[SuggestResponse]]:
        """Ask for `project.suggest(queries)`. A request that is cancelled while it waits is never run."""
        request = _Request(project, queries, sum(query.characters for query in queries), Future())
        (self._long if request.characters > MAX_BATCH_CHARACTERS else self._short).put(request)
        return request.answers
