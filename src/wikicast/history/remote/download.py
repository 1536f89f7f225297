"""Files from URLs: stored once under `resources`, whole or not at all."""

import os
import shutil
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

from wikicast.errors import WikicastError
from wikicast.history.remote import web
from wikicast.history.sources import file_name, folder_name
from wikicast.io.files import StrPath, atomic

RETRY = Retry(total=4, backoff_factor=1, status_forcelist=[429, 500, 502, 503, 504], raise_on_status=False)


class DownloadRecord(web.StoreRecord):
    format_version: int = 1
    url: str
    modified: str | None = None


def _fetch(url: str, target: Path, contact: str | None, modified: str | None) -> str | None:
    """Store the file, unless it is unchanged since `modified`. Returns its time, if it is surely whole."""
    with web.new_session(contact) as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        headers = {"If-Modified-Since": modified} if modified else {}
        with session.get(url, headers=headers, stream=True, timeout=web.TIMEOUT_SECONDS) as reply:
            if reply.status_code == 304:
                return modified
            if reply.status_code == 403:
                raise WikicastError(f"{url}: {web.FORBIDDEN}")
            if reply.status_code != 200:
                raise WikicastError(
                    f"{url}: the server answers {reply.status_code} {reply.reason}; check the URL"
                )
            with atomic(target) as draft, draft.open("wb") as file:
                for block in reply.iter_content(1 << 20):
                    if not file.tell() and block.lstrip().lower().startswith((b"<!doctype html", b"<html")):
                        raise WikicastError(
                            f"{url}: this is a web page; "
                            "give a file's URL, a wiki's api.php, or a clone's folder"
                        )
                    file.write(block)
            return reply.headers.get("Last-Modified") if "Content-Length" in reply.headers else None


def download(url: str, resources: StrPath, *, contact: str | None = None, refresh: str | None = None) -> Path:
    """The stored copy of a URL. Only a new value of `refresh` asks the server again."""
    folder = Path(resources, "downloads", folder_name(file_name(url), url))
    target, record_path = folder / "file" / file_name(url), folder / "download.json"

    def is_stored() -> bool:
        record = DownloadRecord.load(record_path)
        return target.is_file() and (record.has_had(refresh) if record else refresh is None)

    if is_stored():
        return target
    with web.Host(url, resources).turn():
        # Another community's job may have had its turn first.
        if not is_stored():
            record = DownloadRecord.load(record_path)
            for abandoned in target.parent.glob(".partial-*"):
                shutil.rmtree(abandoned)
            try:
                modified = _fetch(
                    url, target, contact, record.modified if record and target.is_file() else None
                )
            except requests.RequestException as error:
                raise WikicastError(
                    f"{url}: the download failed ({type(error).__name__}), and no part of it was kept; "
                    "check the URL and the connection, and run again"
                ) from None
            DownloadRecord(url=url, modified=modified).save(record_path, record, refresh)
    return target


def link(stored: Path, name: StrPath) -> None:
    """The workflow gets a link, because it deletes a job's outputs when the job fails or is forced."""
    Path(name).unlink(missing_ok=True)
    Path(name).symlink_to(os.path.relpath(stored.resolve(), Path(name).parent.resolve()))
