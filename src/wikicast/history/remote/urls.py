"""Fetching a URL that may be a file's or a git repository's."""

from pathlib import Path

from wikicast.errors import WikicastError
from wikicast.history.remote.clone import GitFetchError, clone, repository_of
from wikicast.history.remote.download import download
from wikicast.history.sources import is_git_url, may_be_git_url
from wikicast.io.files import StrPath
from wikicast.io.remote.web import HttpError


def fetch_url(
    url: str, resources: StrPath, *, contact: str | None = None, refresh: str | None = None
) -> Path:
    """Return the stored file or clone for a URL. If a download is refused, try it as a repository."""
    if is_git_url(url) or repository_of(url, resources).is_dir():
        return clone(url, resources, refresh)
    try:
        return download(url, resources, contact=contact, refresh=refresh)
    except HttpError as refusal:
        # At a repository's address a server shows a page, or to a stranger nothing.
        if not may_be_git_url(url) or refusal.status not in (200, 401, 403, 404):
            raise
        try:
            return clone(url, resources, refresh)
        except GitFetchError as failure:
            raise WikicastError(f"{refusal}. Nor can git fetch it ({failure.said})") from None
