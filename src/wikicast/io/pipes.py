"""Standard input and output as files, since readers go through their input more than once."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wikicast.errors import WikicastError
from wikicast.runtime.jobs import log

STANDARD = "-"


class Pipes:
    """Temporary files that stand in for a command's pipes. `result` is the one for standard output."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._names: dict[str, str] = {}
        self.result: Path | None = None

    def _scratch(self, name: str, ending: str = "") -> Path:
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="wikicast-"))
        path = Path(folder, f"piped{ending}")
        self._names[str(path)] = name
        return path

    def reading(self, path: str) -> str:
        """Copy standard input, or a named pipe such as a shell's <(...), to a file. Other paths are kept."""
        if path != STANDARD and not (os.path.exists(path) and Path(path).is_fifo()):  # noqa: PTH110
            return path
        if path == STANDARD and sys.stdin.isatty():
            raise WikicastError("standard input is the terminal; pipe a file in, or name it")
        stream = sys.stdin.buffer if path == STANDARD else self._stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
        copy = self._scratch("standard input" if path == STANDARD else path)
        with copy.open("wb") as kept:
            shutil.copyfileobj(stream, kept)
        return str(copy)

    def writing(self, ending: str) -> Path:
        """Name the temporary file whose content will go to standard output."""
        self.result = self._scratch("standard output", f".{ending}")
        return self.result

    def renamed(self, message: str) -> str:
        """Replace the temporary files' paths in a message with the names of their pipes."""
        for path, name in self._names.items():
            message = message.replace(path, name)
        return message

    def filter(self, record: logging.LogRecord) -> bool:
        """Apply `renamed` to a log record, as a `logging` filter."""
        record.msg, record.args = self.renamed(record.getMessage()), None
        return True


def _send(path: Path) -> None:
    try:
        with path.open("rb") as stream:
            shutil.copyfileobj(stream, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def piped() -> Iterator[Pipes]:
    """Run a command with pipes. Standard output gets the whole result, or nothing if the command fails."""
    with ExitStack() as stack:
        pipes = Pipes(stack)
        log.addFilter(pipes)
        stack.callback(log.removeFilter, pipes)
        try:
            yield pipes
        except WikicastError as error:
            raise WikicastError(pipes.renamed(str(error))) from None
        if pipes.result:
            _send(pipes.result)
