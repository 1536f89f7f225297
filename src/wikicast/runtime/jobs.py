"""Logging for jobs and commands: details go to the log, notices and errors to the terminal too."""

import atexit
import errno
import gc
import logging
import os
import re
import resource
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from wikicast.errors import StaleHistoryError, WikicastError

ERROR_PREFIX = "wikicast error: "
NOTICE = logging.WARNING  # which Python shows even where nobody has set up logging
PROGRESS_SECONDS = 15
# Lines of a job's log that the workflow reads.
_FINISHED, _STALE = "finished", "the history is stale"

log = logging.getLogger("wikicast")
Item = TypeVar("Item")


@contextmanager
def logged(path: str | Path | None = None) -> Iterator[None]:
    """Set up logging for a job. A failure ends the process with one line; a traceback goes to the log."""
    # Collecting the libraries' own objects, as they load and at exit, would be a third of a short job.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.raiseExceptions = False  # a full disk must not bury the job's own error
    terminal = logging.StreamHandler()
    terminal.setLevel(NOTICE)
    terminal.setFormatter(logging.Formatter(f"{clear_line()}%(message)s"))
    handlers: list[logging.Handler] = [terminal]
    if path:
        handlers.append(logging.FileHandler(path, mode="w", encoding="utf-8"))
        handlers[-1].setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.setLevel(logging.INFO)
    log.handlers = handlers
    try:
        # Snakemake gives a job fewer threads than its rule asks for if `--cores` is less, and says so here.
        log.info("threads: %s", os.environ.get("OMP_NUM_THREADS", "not limited"))
        yield
        log.info("used %.1f CPU seconds, and %d MB at most", time.process_time(), _peak_megabytes())
        log.info(_FINISHED)
    except Exception as error:
        # Each library wraps this failure in its own type.
        if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
            message = (
                f"the disk is full; make room and run again, which redoes only what is missing ({error})"
            )
        elif isinstance(error, WikicastError | OSError):
            message = str(error)
        elif path:
            log.info("unexpected failure", exc_info=True)
            message = f"{type(error).__name__}: {error} (details in {path})"
        else:
            raise
        if isinstance(error, StaleHistoryError):
            log.info(_STALE)
        log.error("%s%s", ERROR_PREFIX, message)
        sys.exit(1)
    finally:
        log.handlers = []


def _peak_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (2**20 if sys.platform == "darwin" else 2**10)


def progress(items: Collection[Item], what: str) -> Iterator[Item]:
    """Yield the items, and log how many are done every `PROGRESS_SECONDS`."""
    last_logged = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_logged > PROGRESS_SECONDS:
            log.log(NOTICE, "%s: %d of %d", what, done, len(items))
            last_logged = time.monotonic()
        yield item


def clear_line() -> str:
    """Return the escape sequence that erases the progress bar, or nothing if there is no terminal."""
    return "\r\x1b[K" if sys.stderr.isatty() else ""


def _messages_in(path: str | Path, levels: str) -> list[str]:
    try:
        text = Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return []
    return re.findall(rf"^\S+ \S+ (?:{levels}) (.*)", text, re.MULTILINE)


def notices_in(path: str | Path) -> list[str]:
    """Read the notices and errors from a job's log."""
    return _messages_in(path, "WARNING|ERROR")


def has_failed(path: str | Path) -> bool:
    """Tell from a job's log whether its last attempt failed or was killed. Without a log, it has not."""
    return Path(path).exists() and _FINISHED not in _messages_in(path, "INFO")


class JobFailure(NamedTuple):
    """Why a job failed, and whether that is because its history is stale."""

    cause: str
    is_stale: bool = False


def failure_of(rule: str, logs: Collection[str]) -> JobFailure:
    """Read why a job of this rule failed from its logs. A job that was killed has said nothing there."""
    for path in logs:
        if errors := _messages_in(path, "ERROR"):
            return JobFailure(errors[-1].removeprefix(ERROR_PREFIX), _STALE in _messages_in(path, "INFO"))
    places = ", ".join([*logs, ".snakemake/log/"])
    return JobFailure(f"{rule} failed with no message; it may have run out of memory or time: see {places}")


def never_import(module: str) -> None:
    """Make importing `module` fail in this process, to shorten a job's start.

    Arrow and DuckDB import pandas if they can, only to test for its types.
    """

    class ImportBlocker:
        def find_spec(self, name: str, *_: object) -> None:
            if name == module:
                raise ModuleNotFoundError(name, name=name)

    sys.meta_path.insert(0, ImportBlocker())
