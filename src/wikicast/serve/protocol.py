"""Uvicorn's HTTP protocol, with the limits on incomplete requests that uvicorn lacks."""

import asyncio
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

REQUEST_TIMEOUT_SECONDS = 20.0
MIN_BODY_BYTES_PER_SECOND = 5_000
MAX_HEADER_BYTES = 65_536


class TimeoutProtocol(HttpToolsProtocol):
    """Closes a connection whose request arrives too slowly, as Apache's mod_reqtimeout does.

    The headers must arrive within `timeout_seconds`. Each byte of the body then extends the deadline, by as
    much as a client that sends `MIN_BODY_BYTES_PER_SECOND` needs, but never past `timeout_seconds` from now.
    """

    def __init__(self, *args: Any, timeout_seconds: float = REQUEST_TIMEOUT_SECONDS, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._timeout_seconds = timeout_seconds
        self._timer: asyncio.TimerHandle | None = None
        self._request_deadline = 0.0
        self._header_bytes = 0  # received since the parser last produced anything
        self._is_in_body = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start the clock, for a client may connect and send nothing."""
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop the clock."""
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        """Parse a piece of a request, and refuse headers that do not end."""
        self._start_timer()
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES:
            self._close_with(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)

    def on_message_begin(self) -> None:
        """Start the clock for a request that came in one piece with the end of the previous one."""
        self._start_timer()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        """Note that the body begins."""
        super().on_headers_complete()
        self._is_in_body, self._header_bytes = True, 0

    def on_body(self, body: bytes) -> None:
        """Extend the deadline for a body that keeps arriving."""
        extended = self._request_deadline + len(body) / MIN_BODY_BYTES_PER_SECOND
        self._request_deadline = min(extended, self.loop.time() + self._timeout_seconds)
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        """Stop the clock: the time that the server takes to answer does not count."""
        self._stop_timer()
        self._is_in_body = False
        super().on_message_complete()

    def _start_timer(self) -> None:
        if self._timer is None:
            self._request_deadline = self.loop.time() + self._timeout_seconds
            self._timer = self.loop.call_at(self._request_deadline, self._check_deadline)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _check_deadline(self) -> None:
        if self.flow.read_paused:  # the server is behind, not the client
            self._request_deadline = self.loop.time() + self._timeout_seconds
        if self.loop.time() < self._request_deadline:
            self._timer = self.loop.call_at(self._request_deadline, self._check_deadline)
        else:
            self._close_with(HTTPStatus.REQUEST_TIMEOUT)

    def _close_with(self, status: HTTPStatus) -> None:
        if self.transport.is_closing():
            return
        if self._is_in_body:
            may_answer = not self.cycle.response_started
        else:
            may_answer = self.cycle is None or self.cycle.response_complete
        if may_answer:
            head = (
                f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
            )
            self.transport.write(head.encode())
        self.transport.close()
