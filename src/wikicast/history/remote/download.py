"""Downloading a file once into `resources`. An incomplete file is never used."""

import shutil
from pathlib import Path

from wikicast.io.files import PARTIAL, StrPath
from wikicast.io.remote import web
from wikicast.io.remote.addresses import file_name, folder_name
from wikicast.io.remote.transfer import ResumableDownload


class DownloadRecord(web.StoreRecord):
    """The contents of download.json. `modified` is the server's Last-Modified header."""

    format_version: int = 1
    url: str
    modified: str | None = None


def _is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4096).lstrip().lower().startswith((b"<!doctype html", b"<html"))


def download(url: str, resources: StrPath, *, contact: str | None = None, refresh: str | None = None) -> Path:
    """Return the stored copy of a URL, fetching it if it is missing or `refresh` has a new value."""
    folder = Path(resources, "downloads", folder_name(file_name(url), url))
    target, record_path = folder / "file" / file_name(url), folder / "download.json"

    def is_stored() -> bool:
        record = DownloadRecord.load(record_path)
        return target.is_file() and (record.has_refreshed(refresh) if record else refresh is None)

    if is_stored():
        return target
    host = web.HostLimiter(url, resources)
    with host.turn():
        # Another community's job may have had its turn first.
        if is_stored():
            return target
        for abandoned in target.parent.glob(f"{PARTIAL}*"):
            shutil.rmtree(abandoned)
        record, transfer = DownloadRecord.load(record_path), ResumableDownload(url, folder / "unfinished")
        modified = record.modified if record and target.is_file() else None
        with host.connection(contact) as session:
            fetched = transfer.complete(session, unless_from=modified)
        if fetched:
            if _is_web_page(transfer.draft):
                transfer.discard()
                raise web.HttpError(
                    f"{url}: this is a web page; give the URL of a file, a wiki's api.php or a repository",
                    200,
                )
            transfer.keep_as(target)
            # Without a length it may be cut short, so a refresh must fetch it again.
            modified = fetched.modified if fetched.size else None
        DownloadRecord(url=url, modified=modified).save(record_path, record, refresh)
    return target
