"""Monitoring: Prometheus's metrics and the request log, both fed with one record of each request.

A record has no text of the request's own, which could be a token or a document, forge a line of the log, or
add time series without end. It names the route in place of the path, and only a project that is served.
"""

import ipaddress
import json
import logging
import sys
import time
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from http import HTTPMethod, HTTPStatus
from logging.handlers import WatchedFileHandler
from pathlib import Path
from typing import NamedTuple

import prometheus_client as prometheus
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikicast.errors import WikicastError
from wikicast.io.pipes import STANDARD
from wikicast.serve.schemas import SuggestResponse

METRICS_MEDIA_TYPE = prometheus.CONTENT_TYPE_PLAIN_0_0_4
# Prometheus's client reads this when it is imported, and then keeps each process's values in that folder.
METRICS_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_OTHER = "other"
_DOCUMENT_COUNTS = "wikicast.document_counts"
_LATENCY_BUCKETS = 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30


class RequestRecord(NamedTuple):
    """One answered request. The fields are the keys of the request log."""

    time: str
    client: str | None
    method: str
    route: str
    project: str | None
    status: int
    seconds: float
    documents: int
    unfamiliar: int


class ServerMetrics:
    """The server's metrics. With `folder`, those of all the workers that keep their values there."""

    def __init__(self, projects: Collection[str], folder: Path | None = None) -> None:
        prometheus.disable_created_metrics()  # which several workers could not give
        own = self._registry = prometheus.CollectorRegistry()
        if folder:
            self._registry = prometheus.CollectorRegistry()
            MultiProcessCollector(self._registry, str(folder))
        self._requests = prometheus.Counter(
            "wikicast_http_requests", "Requests answered.", ["method", "route", "status"], registry=own
        )
        self._latency = prometheus.Histogram(
            "wikicast_http_request_duration_seconds",
            "Time from a request's headers to the end of its answer.",
            ["method", "route"],
            registry=own,
            buckets=_LATENCY_BUCKETS,
        )
        self._documents = prometheus.Counter(
            "wikicast_documents", "Documents that subjects were suggested for.", ["project"], registry=own
        )
        self._unfamiliar = prometheus.Counter(
            "wikicast_unfamiliar_documents",
            "Those of the documents that were unlike the training set.",
            ["project"],
            registry=own,
        )
        for project in projects:  # start at zero, or a rate would miss the first documents
            self._documents.labels(project)
            self._unfamiliar.labels(project)

    def observe(self, record: RequestRecord) -> None:
        """Count a request."""
        self._requests.labels(record.method, record.route, record.status).inc()
        self._latency.labels(record.method, record.route).observe(record.seconds)
        if record.documents:
            self._documents.labels(record.project).inc(record.documents)
            self._unfamiliar.labels(record.project).inc(record.unfamiliar)

    def exposition(self) -> bytes:
        """Write the metrics in Prometheus's text format."""
        return prometheus.generate_latest(self._registry)


class RequestLog:
    """Appends a line of JSON for each request to a file, or to standard output for `-`.

    Several workers may share the file, and it is opened again once it has been rotated.
    """

    def __init__(self, path: Path) -> None:
        try:
            is_piped = str(path) == STANDARD
            self._handler = logging.StreamHandler(sys.stdout) if is_piped else WatchedFileHandler(path)
        except OSError as error:
            raise WikicastError(f"{path}: {error.strerror}; give --request-log another file") from None

    def write(self, record: RequestRecord) -> None:
        """Log a request."""
        self._handler.handle(logging.makeLogRecord({"msg": json.dumps(record._asdict())}))


def count_documents(scope: Scope, answers: Sequence[SuggestResponse]) -> None:
    """Note, for the request's record, the documents that it was given suggestions for."""
    scope[_DOCUMENT_COUNTS] = len(answers), sum(answer.unfamiliar for answer in answers)


def _client_address(scope: Scope) -> str | None:
    """Read the client's IP address. From a proxy on this machine, uvicorn takes any X-Forwarded-For."""
    try:
        return str(ipaddress.ip_address(scope["client"][0].partition("%")[0]))
    except (TypeError, ValueError):
        return None


class MonitoringMiddleware:
    """Records every request in the metrics and, if there is one, in the request log."""

    def __init__(
        self, app: ASGIApp, projects: Collection[str], metrics: ServerMetrics, log: RequestLog | None
    ) -> None:
        self._app, self._projects, self._metrics, self._log = app, projects, metrics, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Time a request, and note the status of its answer."""
        start, status = time.perf_counter(), HTTPStatus.INTERNAL_SERVER_ERROR.value

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noting_status)
        finally:
            if scope["type"] == "http":
                self._record(scope, status, time.perf_counter() - start)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        project = scope.get("path_params", {}).get("project_id")
        documents, unfamiliar = scope.get(_DOCUMENT_COUNTS, (0, 0))
        record = RequestRecord(
            time=datetime.now(UTC).isoformat(timespec="milliseconds"),
            client=_client_address(scope),
            method=scope["method"] if scope["method"] in HTTPMethod.__members__ else _OTHER,
            route=getattr(scope.get("route"), "name", _OTHER),
            project=project if project in self._projects else None,
            status=status,
            seconds=round(seconds, 6),
            documents=documents,
            unfamiliar=unfamiliar,
        )
        self._metrics.observe(record)
        if self._log:
            self._log.write(record)
