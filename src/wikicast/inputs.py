"""The rule that no output replaces an input, for the commands and for the workflow."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wikicast.history.sources import find_sources
from wikicast.io.files import StrPath, files_below, is_within

# These settings take globs, and folders whose top-level files are read.
_PATTERNS = {"history", "blocks", "train"}
# These take folders that are read at any depth.
_FOLDERS = {"train", "predict", "model", "embeddings"}


def input_files(settings: Mapping[str, Any]) -> Iterator[Path]:
    """Yield every existing file that some settings name, at any depth of lists and mappings.

    Any text that is a file's path counts, so a new setting is protected without being listed here.
    """
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from input_files(value)
        elif isinstance(value, list | tuple):
            for item in value:
                yield from input_files({key: item})
        elif isinstance(value, str) and value:
            yield from _files_named(key, value)


def _files_named(key: str, text: str) -> Iterable[Path]:
    # os.path's tests are false, where pathlib's raise, for text that cannot be a path.
    path = os.path.expanduser(text)  # noqa: PTH111
    if os.path.isfile(path):  # noqa: PTH113
        return [Path(path)]
    if key in _FOLDERS and os.path.isdir(path):  # noqa: PTH112
        return files_below(path)
    if key in _PATTERNS:
        with suppress(OSError):  # a folder that cannot be read fails its own community or corpus, later
            sources = find_sources([text]).values()
            return (Path(source.location) for source in sources if source.kind == "file")
    return []


def overwritten_input(output: StrPath, settings: Mapping[str, Any]) -> Path | None:
    """Find an input that writing the file or folder `output` would replace, if there is one."""
    if not os.path.exists(os.path.realpath(output)):  # noqa: PTH110
        return None
    return next((path for path in input_files(settings) if is_within(path, output)), None)
