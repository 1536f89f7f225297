"""The lines that a run prints when it ends."""

import html
import re
from collections.abc import Container, Iterable
from pathlib import Path

from wikicast.config import INDEX_PAGE, Config

_HEADLINE = re.compile(r'<meta name="description" content="([^"]*)"')
_REPORTS = ("report.html", "outlook.html")
_OTHER_RESULTS = ("forecast.csv", "tags.csv", "outlook.csv", "history.json", "corpus.json")


def _first_new(files: Iterable[Path], since: float) -> Path | None:
    return next((file for file in files if file.is_file() and file.stat().st_mtime >= since), None)


def _lines(name: str, file: Path, *, simulated: bool = False) -> list[str]:
    with file.open(encoding="utf-8", errors="replace") as stream:
        headlines = [f"{name}: {html.unescape(text)}" for text in _HEADLINE.findall(stream.read(4096))]
    return [*headlines, f"  Open {file}" + (" (simulated data)" if simulated else "")]


def closing_lines(config: Config, since: float, failed: Container[str] = ()) -> list[str]:
    """List the headline and path of each report written `since` a Unix time, and last of the index.

    A community or corpus that has no new report gets the path of its furthest new result instead, unless the
    index stands for it. The index of a single community is left out if that has a new report. The communities
    that `failed` get no line.
    """
    index = _first_new([config.results / "forecast" / INDEX_PAGE], since)
    lines, reported = [], 0
    for folder, entry in config.folders().items():
        is_community = folder.parent.name == "forecast"
        if is_community and folder.name in failed:
            continue
        is_indexed = is_community and index and len(config.communities) > 1
        names = _REPORTS if is_indexed else (*_REPORTS, *_OTHER_RESULTS)
        if file := _first_new((folder / name for name in names), since):
            lines += _lines(folder.name, file, simulated=entry.simulated)
            reported += is_community and file.name in _REPORTS
    if index and not reported == len(config.communities) == 1:
        lines += _lines("All communities", index)
    return lines
