"""Starting the server: its socket, its token, its models and its worker processes."""

import ipaddress
import logging
import multiprocessing
import os
import secrets
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import uvicorn
from filelock import FileLock
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log
from wikicast.serve.access import AccessPolicy, parse_origin
from wikicast.serve.app import API_PREFIX, create_app
from wikicast.serve.leases import LeaseFile
from wikicast.serve.monitoring import METRICS_FOLDER_VARIABLE, RequestLog
from wikicast.serve.protocol import TimeoutProtocol
from wikicast.serve.registry import ProjectRegistry
from wikicast.serve.reloading import ModelWatcher

TOKEN_VARIABLE = "WIKICAST_TOKEN"
_POLL_SECONDS = 0.5
_SCRATCH_PREFIX = "wikicast-serve-"
_SCRATCH_LOCK = "in-use.lock"


class _WorkerSettings(NamedTuple):
    """All that a worker process needs to build the same registry as every other."""

    folders: Sequence[Path]
    feedback: Path | None
    access: AccessPolicy
    scratch: Path
    share_models: bool
    request_log: Path | None

    def load_registry(self) -> ProjectRegistry:
        watchers = [
            ModelWatcher(folder, copies=self.scratch / str(index) if self.share_models else None)
            for index, folder in enumerate(self.folders)
        ]
        leases = LeaseFile(self.scratch / "leases.sqlite")
        return ProjectRegistry(watchers, self.feedback, self.access, leases)


def _bind(host: str, port: int) -> socket.socket:
    """Bind before the models load, so that a taken port is found at once. The socket listens only after."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda one: one[0])  # IPv4, if it has both
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise WikicastError(
            f"{host}, port {port}: {error.strerror}; choose another --host or --port"
        ) from None
    return listener


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Make a private folder. Those that killed servers left are removed first, for they may hold models."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*/{_SCRATCH_LOCK}"):
        with suppress(OSError):
            if lock.parent.lstat().st_uid == os.getuid():
                with FileLock(lock, timeout=0):
                    shutil.rmtree(lock.parent)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX) as folder, FileLock(Path(folder, _SCRATCH_LOCK)):
        yield Path(folder)


def _prepare_feedback(path: Path) -> None:
    """Create or migrate the file now: one that cannot be written should stop the server, not a reviewer."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # The token would be no use if the machine's other users could read the texts from the file.
        path.touch(mode=0o600)
        log.log(NOTICE, "Created %s, a new feedback file with no decisions", path)
    FeedbackStore(path, project="").add([])


def _watch_models(registry: ProjectRegistry) -> None:
    parent = multiprocessing.parent_process()
    while not parent or parent.is_alive():
        time.sleep(_POLL_SECONDS)
        for watcher in registry.watchers.values():
            watcher.refresh()
    # A worker that outlived a killed server would keep its port.
    os.kill(os.getpid(), signal.SIGTERM)


def _reloading_app(
    registry: ProjectRegistry, request_log: RequestLog | None, metrics_folder: Path | None = None
) -> ASGIApp:
    threading.Thread(target=_watch_models, args=[registry], daemon=True).start()
    return create_app(registry, request_log, metrics_folder)


def _worker_app(settings: _WorkerSettings) -> ASGIApp:
    logging.basicConfig(level=NOTICE, format="%(message)s")
    request_log = RequestLog(settings.request_log) if settings.request_log else None
    return _reloading_app(settings.load_registry(), request_log, metrics_folder=settings.scratch)


def _announce(registry: ProjectRegistry, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    is_everywhere = ipaddress.ip_address(host).is_unspecified
    if is_everywhere:  # browsers refuse a link to 0.0.0.0
        host = "::1" if ":" in host else "127.0.0.1"
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    # As in Jupyter, a token that the user set is not printed: it outlives this process, and so do logs.
    if registry.access.is_new_token:
        link = f"{address}/?token={registry.access.token}"
    else:
        link = f"{address}/ (it asks for the token in {TOKEN_VARIABLE})"
    lines = [
        f"Serving {', '.join(registry.watchers)}" + " on every address of this machine" * is_everywhere,
        f"  Review page: {link}",
        f"  Annif's API: {address}{API_PREFIX}/",
    ]
    if not registry.feedback:
        lines.append("Decisions cannot be saved without --feedback FILE")
    log.log(NOTICE, "%s", "\n".join(lines))


def serve(
    folders: Sequence[Path],
    *,
    host: str = "127.0.0.1",
    port: int = 5000,
    feedback: Path | None = None,
    workers: int = 1,
    allowed_origins: Sequence[str] = (),
    request_log: Path | None = None,
) -> None:
    """Serve the tagging models in `folders` until interrupted. The keywords are the command's options."""
    if workers < 1 or port not in range(2**16):
        raise WikicastError("--workers must be 1 or more, and --port from 0 to 65535")
    for what, path in (("feedback", feedback), ("request log", request_log)):
        if path and any(path.resolve().is_relative_to(folder.resolve()) for folder in folders):
            raise WikicastError(f"{path}: retraining replaces the model's folder; keep the {what} elsewhere")
    if feedback and request_log and feedback.resolve() == request_log.resolve():
        raise WikicastError(f"{request_log}: this is the feedback file; give --request-log another")
    opened_log = RequestLog(request_log) if request_log else None
    given_token = os.environ.get(TOKEN_VARIABLE, "").strip()
    access = AccessPolicy(
        token=given_token or secrets.token_hex(24),
        allowed_origins=tuple(map(parse_origin, allowed_origins)),
        host_names=(host.lower(), socket.gethostname().lower()),
        is_new_token=not given_token,
    )
    with _bind(host, port) as listener, _scratch_folder() as scratch:
        settings = _WorkerSettings(folders, feedback, access, scratch, workers > 1, request_log)
        registry = settings.load_registry()
        if feedback:
            _prepare_feedback(feedback)
        listener.listen()
        _announce(registry, listener)
        config = uvicorn.Config(
            partial(_worker_app, settings) if workers > 1 else partial(_reloading_app, registry, opened_log),
            factory=True,
            workers=workers,
            log_level="warning",
            http=TimeoutProtocol,
            ws="none",
            # Longer than proxies keep a connection, so that none is closed just as it is reused.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
            timeout_worker_healthcheck=120,
        )
        del registry  # the first models must not outlive a reload
        # Uvicorn raises SIGTERM again once it has shut down. Unhandled, that would leave the scratch folder.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            if workers > 1:
                os.environ[METRICS_FOLDER_VARIABLE] = str(scratch)
                Multiprocess(config, [listener]).run()
            else:
                uvicorn.Server(config).run([listener])
