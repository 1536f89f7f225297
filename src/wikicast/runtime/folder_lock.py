"""The lock that allows one run at a time in a results folder."""

import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from wikicast.errors import WikicastError

if TYPE_CHECKING:
    from filelock import FileLock

# The prefix of the scratch folder in which each output is written before it is moved into place.
PARTIAL = ".partial-"


@cache  # keeps the lock until the process ends, however it ends
def claim_folder(results: str) -> "FileLock":
    """Lock the folder, and clear away what a killed run was writing."""
    from filelock import FileLock, Timeout

    lock = FileLock(Path(results, ".lock"), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise WikicastError(
            f"{results}: another run is writing here; wait for it, or use --directory"
        ) from None
    for leftover in list(Path(results).rglob(f"{PARTIAL}*")):
        shutil.rmtree(leftover, ignore_errors=True)
    return lock
