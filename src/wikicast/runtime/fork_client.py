"""Run scripts in forks of a process that has their libraries imported. See `fork_server.py`."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from threading import Lock

from wikicast.runtime.fork_server import JobReport, JobRequest

# Numerical libraries read these as they load.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "GOTO_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_TEMPORARY_VARIABLES = ("TMPDIR", "TMP", "TEMPDIR", "TEMP")


def can_fork() -> bool:
    """Tell whether jobs may be forked. On macOS, the system's own libraries do not survive it."""
    return sys.platform == "linux" and os.environ.get("WIKICAST_FORK") != "0"


def job_environment(threads: int, temporary_folder: str | None = None) -> dict[str, str]:
    """Return this process's environment, with a job's threads and temporary folder as Snakemake sets them."""
    folders = dict.fromkeys(_TEMPORARY_VARIABLES, temporary_folder) if temporary_folder else {}
    return {**os.environ, **dict.fromkeys(_THREAD_VARIABLES, str(threads)), **folders}


class ForkClient:
    """Starts a fork server when it is first needed, and has it run scripts. Threads may share one client."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._unshared_modules: list[str] = []  # imported by finished jobs, and not yet by the server

    def run(
        self,
        script: str,
        modules: Sequence[str],
        environment: Mapping[str, str],
        watch: Callable[[int], AbstractContextManager[object]] = nullcontext,
    ) -> int | None:
        """Run a script in the server's working folder, and wait for its end.

        Parameters
        ----------
        script : str
            The path of a Python file.
        modules : sequence of str
            What the server imports first, for this script and all later ones.
        environment : mapping
            The script's environment variables. Libraries that the server imported keep to one thread.
        watch : callable
            Takes the job's process id, and returns a context to hold while it runs.

        Returns
        -------
        int or None
            The exit code, which is negative for a signal. None if the server died before the script started.
        """
        report = JobReport()
        with ExitStack() as stack, suppress(ConnectionError):
            connection = stack.enter_context(self._submit(script, modules, environment))
            for line in stack.enter_context(connection.makefile("rb")):
                fields = json.loads(line)
                report = replace(report, **fields)
                if "pid" in fields:
                    stack.enter_context(watch(fields["pid"]))
        with self._lock:
            self._unshared_modules += report.modules
        if report.pid is not None and report.exit_code is None:
            return 1  # the server died while the job ran, so nobody knows how that ended
        return report.exit_code

    def close(self) -> None:
        """End the server, and wait for it, so that the jobs' CPU time counts as this process's children's."""
        if self._server:
            process, control = self._server
            self._server = None
            control.close()
            process.wait()

    def _submit(self, script: str, modules: Sequence[str], environment: Mapping[str, str]) -> socket.socket:
        """Send a request, and return the socket on which its reports arrive."""
        ours, theirs = socket.socketpair()
        with self._lock, ExitStack() as on_error:
            on_error.enter_context(ours)
            with theirs:
                socket.send_fds(self._control(), [b"j"], [theirs.fileno()])
            request = JobRequest(script, [*self._unshared_modules, *modules], dict(environment))
            ours.sendall(json.dumps(request).encode() + b"\n")
            self._unshared_modules = []
            on_error.pop_all()
        return ours

    def _control(self) -> socket.socket:
        """Return the socket of a running server. One that was killed is replaced."""
        if self._server and self._server[0].poll() is not None:
            self.close()
        if not self._server:
            ours, theirs = socket.socketpair()
            with theirs:
                # -P keeps the working folder's files from passing for libraries.
                command = [sys.executable, "-P", "-m", "wikicast.runtime.fork_server", str(theirs.fileno())]
                process = subprocess.Popen(
                    command, pass_fds=[theirs.fileno()], env=job_environment(threads=1)
                )
            self._server = process, ours
        return self._server[1]
