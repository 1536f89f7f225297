"""Recognising remote locations, and naming their copies. The DAG is built from this, so it imports little."""

import hashlib
import re
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

WIKIMEDIA = "wikimedia:"
WIKI_PATTERN = r"[a-z0-9_]{1,64}"
# Wikimedia's edits without their text, and its pages' latest text.
Dataset = Literal["mediawiki_history", "mediawiki_content_current"]
HISTORY: Dataset = "mediawiki_history"
CONTENT: Dataset = "mediawiki_content_current"


def is_url(location: str) -> bool:
    """Tell whether a location is an HTTP or HTTPS URL."""
    return location.lower().startswith(("http://", "https://"))


def wiki_of(location: str) -> str | None:
    """Return NAME for the location wikimedia:NAME, and None for any other."""
    if not location.lower().startswith(WIKIMEDIA):
        return None
    return location[len(WIKIMEDIA) :].strip().lower().replace("-", "_")


def last_name(location: str) -> str:
    """Return the last component of a path or a URL."""
    return Path(unquote(urlsplit(location).path) if is_url(location) else location).name


def file_name(url: str) -> str:
    """Make a safe file name from a URL, keeping its extension."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", last_name(url))[-100:].strip(".-") or "download"


def folder_name(readable: str, identity: str) -> str:
    """Make a safe, unique folder name from a readable text and a hash of `identity`."""
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:12]
    return f"{re.sub(r'[^A-Za-z0-9_.]+', '-', readable).strip('.-')[:60] or 'source'}-{digest}"
