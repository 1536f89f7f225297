"""Dynamic batching: the requests that arrive while a model is busy are answered together, in one prediction.

A lone request is answered at once. Only a server that has several clients pauses between batches.
"""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from wikicast.serve.project import Project, SuggestQuery
from wikicast.serve.schemas import SuggestResponse

# Larger batches save next to nothing, and keep their first requests waiting.
MAX_BATCH_TEXTS = 64
MAX_BATCH_CHARACTERS = 100_000
# The longest pause after a batch: in seconds, and as a share of the time that the batch took.
_MAX_PAUSE_SECONDS = 0.05
_MAX_PAUSE_SHARE = 0.25


class _Request(NamedTuple):
    project: Project  # not its id: a request keeps its model through a reload
    queries: Sequence[SuggestQuery]
    characters: int
    answers: Future[list[SuggestResponse]]


def _outcomes(batch: Sequence[_Request]) -> list[list[SuggestResponse] | Exception]:
    """Predict for requests to one project. If that fails, try each alone: only the one at fault must fail."""
    try:
        answers = iter(batch[0].project.suggest([query for request in batch for query in request.queries]))
    except Exception as error:
        return [error] if len(batch) == 1 else [_outcomes([request])[0] for request in batch]
    return [list(islice(answers, len(request.queries))) for request in batch]


class _RequestQueue:
    """Waiting requests, and the one thread that answers them, oldest first."""

    def __init__(self) -> None:
        self._waiting: list[_Request] = []
        self._arrival, self._thread = threading.Condition(), ThreadPoolExecutor(1)

    def put(self, request: _Request) -> None:
        with self._arrival:
            self._waiting.append(request)
            self._arrival.notify()
        self._thread.submit(self._answer_next_batch)

    def _take_batch(self) -> list[_Request]:
        """Take the oldest request, and as many of the next ones to its project as fit."""
        batch: list[_Request] = []
        texts = characters = 0
        with self._arrival:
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
        batch = [request for request in self._take_batch() if request.answers.set_running_or_notify_cancel()]
        if not batch:
            return
        start = time.monotonic()
        outcomes = _outcomes(batch)
        pause = min(_MAX_PAUSE_SHARE * (time.monotonic() - start), _MAX_PAUSE_SECONDS)
        n_clients = len(batch) + len(self._waiting)  # before any that is answered can ask again
        for request, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                request.answers.set_exception(outcome)
            else:
                request.answers.set_result(outcome)
        # Give these clients a moment to ask again, or they and the others would take turns in half batches.
        if 1 < n_clients <= MAX_BATCH_TEXTS:
            with self._arrival:
                self._arrival.wait_for(lambda: len(self._waiting) >= n_clients, pause)


class Batcher:
    """Runs a worker's predictions in batches. Long requests have their own thread, and hold up no others."""

    def __init__(self) -> None:
        self._short, self._long = _RequestQueue(), _RequestQueue()

    def submit(self, project: Project, queries: Sequence[SuggestQuery]) -> Future[list[SuggestResponse]]:
        """Ask for `project.suggest(queries)`. A request that is cancelled while it waits is never run."""
        request = _Request(project, queries, sum(query.characters for query in queries), Future())
        (self._long if request.characters > MAX_BATCH_CHARACTERS else self._short).put(request)
        return request.answers
