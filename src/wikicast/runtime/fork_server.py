"""A process that imports libraries once, and forks for each script that it is asked to run.

Importing is most of a short job. Each job is still a process of its own, so it can crash, be killed or be
measured alone. `ForkClient` in `fork_client.py` starts this program, and sends it a socket for each job. On
that socket it writes a `JobRequest`, and reads lines of JSON that each set fields of a `JobReport`.
"""

import atexit
import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import NamedTuple, NoReturn

# Of the modules that jobs import as they run, only these are imported here for later jobs. Others, such as
# PyTorch's, may start threads or open devices, which a fork would not inherit.
_FORK_SAFE = {"duckdb", "filelock", "llvmlite", "numba", "numpy", "pandas", "pyarrow", "scipy", "sklearn"}


class JobRequest(NamedTuple):
    """A script to run, with the modules to import before the fork."""

    script: str
    modules: list[str]
    environment: dict[str, str]


@dataclass
class JobReport:
    """What is known of a job so far."""

    pid: int | None = None
    modules: list[str] = field(default_factory=list)  # imported by the job, and safe to share
    exit_code: int | None = None  # negative for a signal, as in `subprocess`


def _report(connection: socket.socket, **fields: object) -> None:
    with suppress(OSError):  # the workflow may have been killed
        connection.sendall(json.dumps(fields).encode() + b"\n")


def _preload(modules: list[str]) -> None:
    had_numba = "numba" in sys.modules
    for module in modules:
        # A job that needs this module will meet the same error, and report it.
        with suppress(Exception):
            import_module(module)
    if "numba" in sys.modules and not had_numba:
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()  # or each job would, before its first kernel
    gc.freeze()  # a job's collections would copy every page of these objects


def _run_script(script: str) -> int:
    """Run a script as `python SCRIPT` does, and return its exit code."""
    sys.argv = [script]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def _become_job(request: JobRequest, connection: socket.socket) -> NoReturn:
    """Run the request in this forked process, and exit without the slow teardown of every module."""
    exit_code = 1
    try:
        os.environ.clear()
        os.environ.update(request.environment)
        tempfile.tempdir = None
        gc.enable()
        _report(connection, pid=os.getpid())
        inherited = set(sys.modules)
        exit_code = _run_script(request.script)
        imported = [name for name in list(sys.modules) if name not in inherited]
        _report(connection, modules=[name for name in imported if name.partition(".")[0] in _FORK_SAFE])
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(exit_code)


def _reap(jobs: dict[int, socket.socket]) -> None:
    """Report and forget the jobs that have ended."""
    for pid in list(jobs):
        has_ended, status = os.waitpid(pid, os.WNOHANG)
        if has_ended:
            with jobs.pop(pid) as connection:
                _report(connection, exit_code=os.waitstatus_to_exitcode(status))


def serve(control: socket.socket) -> None:
    """Fork a job for each socket that arrives on `control`, until the client closes it or dies."""
    gc.disable()
    # Ctrl-C stops the jobs, whose ends must still be reported.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    jobs: dict[int, socket.socket] = {}
    while True:
        if signals in select.select([control, signals], [], [])[0]:
            signals.recv(4096)
            _reap(jobs)
            continue
        if not (descriptors := socket.recv_fds(control, 1, 1)[1]):
            return
        connection = socket.socket(fileno=descriptors[0])
        connection.set_inheritable(False)
        with connection.makefile("rb") as lines:
            if not (line := lines.readline()).endswith(b"\n"):
                return
        request = JobRequest(*json.loads(line))
        _preload(request.modules)
        if not (pid := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGINT, on_interrupt)
            for other in (control, signals, wakeup, *jobs.values()):
                other.close()
            _become_job(request, connection)
        jobs[pid] = connection


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
