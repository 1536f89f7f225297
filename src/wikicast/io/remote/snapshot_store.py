"""Storing a wiki's snapshot under `resources`. It is fetched file by file, and replaced only on a refresh.

    wikimedia/DATASET/WIKI/snapshot.json          the format's version, and the chosen snapshot's files
    wikimedia/DATASET/WIKI/DATE/FILE              whole and checked
    wikimedia/DATASET/WIKI/DATE/unfinished/FILE/  a transfer that can go on

Mirrors hold the same files, so nothing here depends on which one is asked.
"""

import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, size_mb
from wikicast.io.remote import web
from wikicast.io.remote.addresses import CONTENT, WIKIMEDIA, Dataset
from wikicast.io.remote.listing import Mirror, open_mirror
from wikicast.io.remote.settings import MirrorAccess
from wikicast.io.remote.snapshots import CHECKSUMS, Snapshot, checksums, folder_on_mirror, newest_snapshot
from wikicast.io.remote.transfer import ResumableDownload, require_room
from wikicast.io.wording import data_size, plural
from wikicast.runtime.jobs import NOTICE, log

_BZIP2_END = f"{0x177245385090:048b}"


class SnapshotRecord(web.StoreRecord):
    """The contents of snapshot.json: the snapshot in use."""

    format_version: int = 1
    snapshot: Snapshot


def _ends_as_bzip2(path: Path) -> bool:
    """Look for bzip2's end-of-stream marker, which may start at any bit. Unpacking would take minutes."""
    with path.open("rb") as file:
        file.seek(-min(path.stat().st_size, 11), os.SEEK_END)
        return _BZIP2_END in f"{int.from_bytes(file.read()):088b}"[:56]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class SnapshotStore:
    """The stored snapshot of one of Wikimedia's data sets for one wiki."""

    def __init__(self, dataset: Dataset, wiki: str, access: MirrorAccess, resources: StrPath) -> None:
        self.dataset, self.wiki, self.name = dataset, wiki, WIKIMEDIA + wiki
        self.folder = Path(resources, "wikimedia", dataset, wiki)
        self._access, self._resources = access, resources
        self._record, self._lock = self.folder / "snapshot.json", FileLock(self.folder / "snapshot.lock")

    def choose(self, refreshes: Sequence[str] = ()) -> Snapshot:
        """Return the snapshot in use. Only the first call, or a new value of `refresh`, asks the mirror."""
        with self._lock:
            earlier = SnapshotRecord.load(self._record)
            if earlier and all(map(earlier.has_refreshed, refreshes)):
                self._announce(earlier.snapshot)
                return earlier.snapshot
            with open_mirror(self._access, self._resources) as mirror:
                snapshot = newest_snapshot(
                    mirror, self.dataset, self.wiki, earlier.snapshot.date if earlier else None
                )
            if (
                earlier
                and snapshot.date <= earlier.snapshot.date
                and not self._missing_files(earlier.snapshot)
            ):
                snapshot = earlier.snapshot
                log.log(NOTICE, "%s: the mirror has nothing newer than snapshot %s", self.name, snapshot.date)
            self._announce(snapshot)
            SnapshotRecord(snapshot=snapshot).save(self._record, earlier, *refreshes)
            return snapshot

    def fetch(self, date: str, name: str) -> Path:
        """Return the stored copy of one of a snapshot's files, downloading it if needed."""
        target = self.folder / date / name
        if not target.is_file():
            with FileLock(self.folder / date / "locks" / f"{name}.lock"):
                # Another run may have had the lock first.
                if not target.is_file():
                    with open_mirror(self._access, self._resources) as mirror:
                        self._download(mirror, date, name).keep_as(target)
        self._drop_replaced(date)
        return target

    def _transfer(self, date: str, name: str) -> ResumableDownload:
        url = f"{self._access.mirror}/{folder_on_mirror(self.dataset, self.wiki, date)}{name}"
        return ResumableDownload(url, self.folder / date / "unfinished" / name, is_fixed=True)

    def _download(self, mirror: Mirror, date: str, name: str) -> ResumableDownload:
        transfer, expected = self._transfer(date, name), None
        gone = WikicastError(
            f"{transfer.url}: the mirror no longer has this file of snapshot {date}; to move on to the "
            "newest, give `refresh` a new value such as today's date, or else set a `mirror` that has it"
        )
        if self.dataset == CONTENT:
            expected = checksums(mirror, folder_on_mirror(self.dataset, self.wiki, date)).get(name)
            if not expected:
                raise gone
        try:
            transfer.complete(mirror.session)
        except web.HttpError as refusal:
            raise (gone if refusal.is_missing else refusal) from None
        if expected and _sha256(transfer.draft) != expected:
            problem = f"its checksum is not the one in {CHECKSUMS}"
        elif not _ends_as_bzip2(transfer.draft):
            problem = "this is not a whole bz2 file"
        else:
            return transfer
        transfer.discard()
        raise WikicastError(
            f"{transfer.url}: {problem}, so it was not kept; run again, or set another `mirror`"
        )

    def _missing_files(self, snapshot: Snapshot) -> list[str]:
        return [name for name in snapshot.files if not (self.folder / snapshot.date / name).is_file()]

    def _others(self, snapshot: Snapshot) -> list[Path]:
        return sorted(path for path in self.folder.glob("????-??*") if path.name != snapshot.date)

    def _announce(self, snapshot: Snapshot) -> None:
        """Log what is still to be downloaded, and raise if the disk cannot hold it."""
        if not (lacking := self._missing_files(snapshot)):
            return
        sizes = [snapshot.files[name] for name in lacking]
        held = sum(self._transfer(snapshot.date, name).held() for name in lacking)
        size, remedy = max(sum(filter(None, sizes)) - held, 0), "make room"
        if others := self._others(snapshot):
            taken = data_size(sum(map(size_mb, others)) * 2**20)
            remedy += f" (what it replaces takes {taken} in {', '.join(map(str, others))})"
        free = require_room(self.folder, size, f"{self.name}, snapshot {snapshot.date}", remedy)
        amount = data_size(size) if None not in sizes else "a size that the mirror does not tell"
        log.log(
            NOTICE,
            "%s: downloading %s of snapshot %s, %s, into %s (%s free)",
            *(self.name, plural(len(lacking), "file"), snapshot.date, amount, self.folder, data_size(free)),
        )
        if not self._access.contact:
            log.log(
                NOTICE, "Wikimedia asks whom to reach about a download; set `contact: YOUR E-MAIL ADDRESS`"
            )

    def _drop_replaced(self, date: str) -> None:
        """Delete older snapshots once the new one is complete. Mirrors do not keep them for long."""
        if not (choice := SnapshotRecord.load(self._record)) or not self._others(choice.snapshot):
            return
        with self._lock:
            if (
                SnapshotRecord.load(self._record) == choice
                and choice.snapshot.date == date
                and not self._missing_files(choice.snapshot)
            ):
                for folder in self._others(choice.snapshot):
                    shutil.rmtree(folder)
                    log.log(
                        NOTICE, "%s: removed snapshot %s, which %s replaces", self.name, folder.name, date
                    )
