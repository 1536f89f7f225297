"""Hot reloading: a new model replaces the served one once it has loaded and made one prediction."""

import ctypes
import hashlib
import os
import shutil
import weakref
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from wikicast.errors import WikicastError
from wikicast.io.model_folder import MANIFEST
from wikicast.runtime.jobs import NOTICE, log
from wikicast.serve.project import Project
from wikicast.tagging.model import copy_uncompressed


def files_version(*paths: Path) -> str:
    """Return a fingerprint that changes whenever one of these files is written, replaced or removed."""
    states = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            states.append((path.name, status.st_ino, status.st_size, status.st_ctime_ns))
    return hashlib.sha256(repr(states).encode()).hexdigest()[:16]


class ModelWatcher:
    """Keeps the latest working model of a folder loaded, as `project`.

    With `copies`, the arrays are memory-mapped from a copy in that folder, which all workers share. The
    model's own files cannot be mapped: whatever overwrote them would change the model in use.
    """

    def __init__(self, folder: Path, copies: Path | None = None) -> None:
        self.folder, self._copies = folder, copies
        self._served, self.project = self._last_copy() or self._load(self._version())
        self._seen = self._tried = self._served
        self._retired: weakref.ref[Project] | None = None
        # A model that does not know its corpus is called after its folder: results/tags/NAME/model.
        place = Path(os.path.abspath(folder))  # noqa: PTH100 (a link keeps its name when its target changes)
        self.id = self.project.corpus or (place.parent if place.name == "model" else place).name

    @property
    def is_current(self) -> bool:
        """Whether the served model is the one that is in the folder."""
        return self._seen == self._served

    def _version(self) -> str:
        # Snakemake touches a hidden file in the folder.
        return files_version(*sorted(path for path in self.folder.rglob("[!.]*") if not path.is_dir()))

    def _last_copy(self) -> tuple[str, Project] | None:
        """Load what the other workers serve, for one that starts late may find the folder damaged."""
        if self._copies:
            with FileLock(f"{self._copies}.lock"):
                for copy in self._copies.glob("[!.]*"):
                    return copy.name, Project(copy, mapped=True)
        return None

    def _load(self, version: str) -> tuple[str, Project]:
        if self._copies and (self.folder / MANIFEST).is_file():
            return version, self._load_shared(self._copies / version)
        project = Project(self.folder)
        if self._version() != version:
            raise WikicastError(f"{self.folder}: it changed while it was read; wait until it is written")
        return version, project

    def _load_shared(self, copy: Path) -> Project:
        with FileLock(f"{copy.parent}.lock"):
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy_uncompressed(self.folder, copy)
            try:
                project = Project(copy, mapped=True)
            except Exception as error:
                shutil.rmtree(copy)
                raise WikicastError(str(error).replace(str(copy), str(self.folder))) from error
            # A file that is still mapped outlives its name.
            for older in set(copy.parent.iterdir()) - {copy}:
                shutil.rmtree(older)
            return project

    def _release_retired(self) -> None:
        """Return the previous model's memory to the system, once its last request has ended."""
        if self._retired and not self._retired():
            self._retired = None
            pa.default_memory_pool().release_unused()
            with suppress(AttributeError):  # only glibc has it
                ctypes.CDLL(None).malloc_trim(0)

    def refresh(self) -> None:
        """Poll the folder. A changed model is tried once, when two polls in a row find it the same."""
        self._release_retired()
        try:
            before, self._seen = self._seen, self._version()
            if self._seen != before or self._seen in (self._tried, self._served):
                return
            self._tried = self._seen
            # Snakemake removes the folder when it starts on the next model.
            if self.folder.exists():
                retired = weakref.ref(self.project)
                self._served, self.project = self._load(self._seen)
                self._retired = retired
                log.log(NOTICE, "%s: now serving the model of %s", self.id, self.project.modified)
        except Exception as error:
            log.error("%s: still serving the previous model: %s", self.id, error)
