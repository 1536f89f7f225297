"""A URL's stored copy, be it a file or a repository."""

from pathlib import Path

from wikicast.errors import WikicastError
from wikicast.history.remote.clone import GitFailure, clone, repository_of
from wikicast.history.remote.download import download
from wikicast.history.sources import is_git_url, may_be_git_url
from wikicast.io.files import StrPath
from wikicast.io.remote.web import Refusal


def fetch_url(
    url: str, resources: StrPath, *, contact: str | None = None, refresh: str | None = None
) -> Path:
    if is_git_url(url) or repository_of(url, resources).is_dir():
        return clone(url, resources, refresh)
    try:
        return download(url, resources, contact=contact, refresh=refresh)
    except Refusal as refusal:
        # At a repository's address a server shows a page, or to a stranger nothing.
        if not may_be_git_url(url) or refusal.status not in (200, 401, 403, 404):
            raise
        try:
            return clone(url, resources, refresh)
        except GitFailure as failure:
            raise WikicastError(f"{refusal}. Nor can git fetch it ({failure.said})") from None
