"""Start the server: its socket, its models and its workers."""

import logging
import multiprocessing
import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from filelock import FileLock
from uvicorn.supervisors import Multiprocess

from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log
from wikicast.serve.access import TOKEN_VARIABLE, Access, is_loopback
from wikicast.serve.app import BASE, create_app
from wikicast.serve.reloading import Watched
from wikicast.serve.service import Service

_POLL_SECONDS = 0.5
_COPIES = "wikicast-serve-"
_IN_USE = "in-use.lock"


def _bound(host: str, port: int) -> socket.socket:
    """Bound before the models load, so that a taken port is found at once. It listens only after."""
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
def _folder_for_copies() -> Iterator[Path]:
    """A private one. Those that killed servers left are removed first, for each holds whole models."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_COPIES}*/{_IN_USE}"):
        with suppress(OSError):
            if lock.parent.lstat().st_uid == os.getuid():
                with FileLock(lock, timeout=0):
                    shutil.rmtree(lock.parent)
    with tempfile.TemporaryDirectory(prefix=_COPIES) as folder, FileLock(Path(folder, _IN_USE)):
        yield Path(folder)


def _service(folders: Sequence[Path], copies: Path | None, feedback: Path | None, access: Access) -> Service:
    models = [Watched(folder, copies and copies / str(at)) for at, folder in enumerate(folders)]
    return Service(models, feedback, access)


def _watch(service: Service) -> None:
    parent = multiprocessing.parent_process()
    while not parent or parent.is_alive():
        time.sleep(_POLL_SECONDS)
        for model in service.models.values():
            model.refresh()
    # A worker that outlived a killed server would keep its port.
    os.kill(os.getpid(), signal.SIGTERM)


def _watching_app(service: Service) -> FastAPI:
    threading.Thread(target=_watch, args=[service], daemon=True).start()
    return create_app(service)


def _worker_app(folders: Sequence[Path], copies: Path, feedback: Path | None, access: Access) -> FastAPI:
    logging.basicConfig(level=NOTICE, format="%(message)s")
    return _watching_app(_service(folders, copies, feedback, access))


def _announce(service: Service, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    log.log(
        NOTICE, "Serving %s at %s/ (Annif's API: %s/)", ", ".join(service.models), address, address + BASE
    )
    if not service.feedback:
        log.log(NOTICE, "Decisions cannot be saved without --feedback FILE")
    if not (service.access.on_loopback or service.access.token):
        log.log(
            NOTICE, "Only suggestions are served: off loopback, the rest needs a token in %s", TOKEN_VARIABLE
        )


def serve(folders: Sequence[Path], host: str, port: int, feedback: Path | None, workers: int) -> None:
    """Run until interrupted."""
    if workers < 1 or port not in range(2**16):
        raise WikicastError("--workers must be 1 or more, and --port from 0 to 65535")
    if feedback and any(feedback.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise WikicastError(
            f"{feedback}: retraining replaces the model's folder; keep the feedback elsewhere"
        )
    with _bound(host, port) as listener, _folder_for_copies() if workers > 1 else nullcontext() as copies:
        access = Access(is_loopback(listener.getsockname()[0]), os.environ.get(TOKEN_VARIABLE, "").strip())
        service = _service(folders, copies, feedback, access)
        if feedback:
            # A file that cannot be written should stop the server, and not its first reviewer.
            feedback.parent.mkdir(parents=True, exist_ok=True)
            FeedbackStore(feedback, "").add([])
        listener.listen()
        _announce(service, listener)
        config = uvicorn.Config(
            partial(_worker_app, folders, copies, feedback, access)
            if copies
            else partial(_watching_app, service),
            factory=True,
            workers=workers,
            log_level="warning",
            ws="none",
            # Longer than proxies keep a connection, so that none is closed just as it is reused.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
            timeout_worker_healthcheck=120,
        )
        del service  # the first models must not outlive a reload
        with suppress(KeyboardInterrupt):
            Multiprocess(config, [listener]).run() if copies else uvicorn.Server(config).run([listener])
