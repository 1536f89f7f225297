"""The config that `wikicast init` writes for a name, a URL or a path."""

import glob
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from wikicast.config import ConfigEntry, default_yaml
from wikicast.corpus.settings import CorpusSettings
from wikicast.errors import WikicastError
from wikicast.history.settings import HistorySettings
from wikicast.history.sources import find_sources, has_data_ending, is_git_url, remote_kind
from wikicast.io.remote.addresses import WIKIMEDIA, last_name, wiki_of


def is_source(argument: str) -> bool:
    """Tell whether an argument of `init` names data, and so cannot be the project's folder."""
    path = Path(argument)
    if remote_kind(argument) or path.is_file():
        return True
    if path.is_dir():
        return (path / "HEAD").is_file()  # a bare clone
    return glob.has_magic(argument) or has_data_ending(argument)


def _name(source: str) -> str:
    """Derive the name of a community or corpus from its source."""
    kind = remote_kind(source)
    if kind == "wikimedia":
        name = wiki_of(source) or ""
    elif kind == "api":
        name = urlsplit(source).hostname or ""
    elif kind:
        name = last_name(source).rpartition(":")[2].partition(".")[0]
    else:
        parts = reversed(Path(source).expanduser().resolve().parts)
        name = next(part for part in parts if not glob.has_magic(part)).partition(".")[0]
    return re.sub(r"[^\w.-]+", "-", name).strip(".-")[:100] or "main"


def _from_folder(source: str, folder: Path) -> str:
    """Check that a local source exists, and return its path as seen from `folder`."""
    path = Path(source).expanduser()
    if not any(Path(own.location).exists() for own in find_sources([source]).values()):
        hint = (
            f", or write {WIKIMEDIA}{source} for Wikimedia's wiki"
            if re.fullmatch(r"\w+wik\w+", source)
            else ""
        )
        raise WikicastError(f"{source}: no file matches; correct the path{hint}")
    if path.is_dir() and path.resolve() == folder.resolve() and not (path / ".git").exists():
        raise WikicastError(f"{source}: the config would be read as one of its files; name another folder")
    return (
        str(path)
        if path.is_absolute()
        else os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
    )


def starting_config(source: str, folder: Path, *, is_corpus: bool, **access: str | None) -> str:
    """Write a config of every setting, with one community or corpus that reads `source`."""
    kind = remote_kind(source)
    if is_corpus and kind not in (None, "wikimedia"):
        what = "a repository is a history" if is_git_url(source) else "download it first"
        raise WikicastError(
            f"a corpus is read from files, or from {WIKIMEDIA}NAME, and not from a URL; {what}"
        )
    if kind == "api" and not access.get("contact"):
        raise WikicastError("a wiki's API must know whom to reach; add --contact YOUR_E-MAIL_ADDRESS")
    given = {"train" if is_corpus else "history": source if kind else _from_folder(source, folder)}
    given |= {key: value for key, value in access.items() if value}
    (CorpusSettings if is_corpus else HistorySettings).checked(given, "init")
    return default_yaml(ConfigEntry("corpora" if is_corpus else "communities", _name(source), given))
